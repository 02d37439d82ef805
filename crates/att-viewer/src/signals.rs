//! The counters and markers of one stream.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use att_analysis::markers::{Marker, MarkerName, Markers};
use att_analysis::words::counter_name;
use att_decoder::{Cancellation, CounterSample, Sink, StreamInfo, Trace, Wants};
use serde::Serialize;

use att_analysis::words::{counted, shorten};

const COUNTERS_PER_BANK: usize = 4;

/// Of more samples in one bank, neighbours are merged.
const MAX_SAMPLES: usize = 1 << 18;
const MAX_MARKERS: usize = 1 << 18;
const NAME_CHARACTERS: usize = 120;

/// The mean counts of some samples in a row, the last of which was taken at `time`.
#[derive(Clone, Copy, Debug)]
struct MergedSample {
    time: i64,
    count: u32,
    sums: [f64; COUNTERS_PER_BANK],
}

/// Merges runs of neighbours until there are at most `most`.
fn merged(samples: &[MergedSample], most: usize) -> Vec<MergedSample> {
    let add = |one: MergedSample, next: &MergedSample| MergedSample {
        time: next.time,
        count: one.count + next.count,
        sums: std::array::from_fn(|index| one.sums[index] + next.sums[index]),
    };
    let runs = samples.chunks(samples.len().div_ceil(most).max(1));
    runs.map(|run| run[1..].iter().fold(run[0], add)).collect()
}

#[derive(Debug, Default)]
struct CounterSamples {
    traced_cu: u8,
    /// The compute unit whose samples are kept: the traced one, or else the first that has any.
    cu: Option<u8>,
    banks: BTreeMap<u8, Vec<MergedSample>>,
}

impl Sink for CounterSamples {
    fn wants(&self) -> Wants {
        Wants::COUNTERS
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.traced_cu = stream.traced_cu;
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        for sample in batch {
            if self.cu.is_none_or(|cu| cu != sample.cu && sample.cu == self.traced_cu) {
                self.cu = Some(sample.cu);
                self.banks.clear();
            }
            if self.cu == Some(sample.cu) {
                let one = MergedSample {
                    time: sample.time,
                    count: 1,
                    sums: sample.values.map(f64::from),
                };
                self.banks.entry(sample.bank).or_default().push(one);
            }
        }
        for samples in self.banks.values_mut() {
            samples.sort_by_key(|sample| sample.time);
            if samples.len() > MAX_SAMPLES {
                *samples = merged(samples, MAX_SAMPLES / 2);
            }
        }
    }
}

#[derive(Debug)]
struct ShownScope {
    times: Range<i64>,
    simd: u8,
    slot: u8,
    depth: usize,
    name: Arc<MarkerName>,
}

#[derive(Debug, Default)]
pub(crate) struct Signals {
    counters: CounterSamples,
    /// Those of the traced compute unit.
    scopes: Vec<ShownScope>,
    scopes_left_out: u64,
}

/// A sample counts what happened since the one before. So each value holds up to its time.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct CounterCurve {
    name: String,
    cu: u8,
    times: Vec<i64>,
    values: Vec<f32>,
}

/// Its begin and end, SIMD, slot, depth and name.
type MarkerSlice = (i64, i64, u8, u8, usize, String);

/// The signals of a stretch of time.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct ShownSignals {
    counters: Vec<CounterCurve>,
    markers: Vec<MarkerSlice>,
    /// What is merged or left out of them.
    signals_note: Option<String>,
}

impl Signals {
    /// Takes a pass of its own, which skips the instructions. The pass for the summary reports any damage.
    pub(crate) fn read(trace: &Trace, cancellation: &Cancellation) -> Self {
        let mut counters = CounterSamples::default();
        let mut by_unit = BTreeMap::<u8, (Vec<ShownScope>, u64)>::new();
        let mut kept = 0;
        let markers = Markers::new(trace.code().clone(), |marker: &Marker<'_>| {
            let (scopes, left_out) = by_unit.entry(marker.writer.cu).or_default();
            if kept == MAX_MARKERS {
                return *left_out += 1;
            }
            kept += 1;
            scopes.push(ShownScope {
                times: marker.scope.begin..marker.end,
                simd: marker.writer.simd,
                slot: marker.writer.slot,
                depth: marker.parents.len(),
                name: marker.scope.name.clone(),
            });
        });
        let _ = trace.decode(&mut (&mut counters, markers, cancellation.clone()));
        let (scopes, scopes_left_out) = by_unit.remove(&counters.traced_cu).unwrap_or_default();
        Self { counters, scopes, scopes_left_out }
    }

    /// With at most `most` values for each counter, and as many markers.
    pub(crate) fn stretch(
        &self,
        times: &Range<i64>,
        names: &[String],
        most: usize,
    ) -> ShownSignals {
        let mut notes = Vec::new();
        let mut counters = Vec::new();
        for (&bank, samples) in &self.counters.banks {
            // The first sample past the end still covers some of the time.
            let first = samples.partition_point(|sample| sample.time < times.start);
            let end = samples.partition_point(|sample| sample.time < times.end) + 1;
            let shown = merged(&samples[first..end.min(samples.len()).max(first)], most);
            if shown.iter().any(|sample| sample.count > 1) && notes.is_empty() {
                notes.push("Counters show the means of neighbouring samples.".to_owned());
            }
            for index in 0..COUNTERS_PER_BANK {
                let number = COUNTERS_PER_BANK * usize::from(bank) + index;
                // A bank's samples have four values, however few counters were asked for.
                if !names.is_empty()
                    && number >= names.len()
                    && samples.iter().all(|one| one.sums[index] == 0.0)
                {
                    continue;
                }
                let name = counter_name(names, number);
                counters.push(CounterCurve {
                    name: shorten(&name, NAME_CHARACTERS).into_owned(),
                    cu: self.counters.cu.unwrap_or(0),
                    times: shown.iter().map(|sample| sample.time).collect(),
                    values: shown
                        .iter()
                        .map(|sample| (sample.sums[index] / f64::from(sample.count)) as f32)
                        .collect(),
                });
            }
        }

        let overlaps =
            |scope: &&ShownScope| scope.times.start < times.end && scope.times.end >= times.start;
        let mut scopes = Vec::from_iter(self.scopes.iter().filter(overlaps));
        scopes.sort_by_key(|scope| std::cmp::Reverse(scope.times.end - scope.times.start));
        if let left_out @ 1.. = self.scopes_left_out + scopes.len().saturating_sub(most) as u64 {
            notes.push(format!("{} left out, the shortest first.", counted(left_out, "marker")));
        }
        let row = |scope: &ShownScope| {
            let name = shorten(&scope.name.label(), NAME_CHARACTERS).into_owned();
            (scope.times.start, scope.times.end, scope.simd, scope.slot, scope.depth, name)
        };
        ShownSignals {
            counters,
            markers: scopes.into_iter().take(most).map(row).collect(),
            signals_note: (!notes.is_empty()).then(|| notes.join(" ")),
        }
    }
}
