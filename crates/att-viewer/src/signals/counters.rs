//! The streamed counters of one compute unit.

use std::collections::BTreeMap;
use std::ops::Range;

use att_analysis::words::{counter_name, shorten};
use att_decoder::CounterSample;
use serde::Serialize;

use super::NAME_CHARACTERS;

/// Of more samples, neighbours are merged.
const MAX_SAMPLES: usize = 1 << 19;

/// The counts of some samples in a row, the last of which was taken at `time`.
#[derive(Clone, Copy, Debug)]
struct MergedSample {
    time: i64,
    count: u32,
    sums: [f64; CounterSample::PER_BANK],
}

impl MergedSample {
    fn mean(&self, index: usize) -> f32 {
        (self.sums[index] / f64::from(self.count)) as f32
    }
}

/// Merges each `run` neighbours into one.
fn merged(samples: &[MergedSample], run: usize) -> Vec<MergedSample> {
    let add = |one: MergedSample, next: &MergedSample| MergedSample {
        time: next.time,
        count: one.count + next.count,
        sums: std::array::from_fn(|index| one.sums[index] + next.sums[index]),
    };
    samples.chunks(run.max(1)).map(|run| run[1..].iter().fold(run[0], add)).collect()
}

#[derive(Debug, Default)]
struct Bank {
    samples: Vec<MergedSample>,
    /// The greatest value of each counter.
    peaks: [u16; CounterSample::PER_BANK],
}

#[derive(Debug, Default)]
pub(super) struct CounterSamples {
    /// The compute unit whose samples are kept: the traced one, or else the first that has any.
    cu: Option<u8>,
    /// By era and bank.
    banks: BTreeMap<(usize, u8), Bank>,
    /// How many samples have come since neighbours were last merged.
    added: usize,
}

/// A sample counts what happened since the one before. So each value holds up to its time.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct CounterCurve {
    name: String,
    cu: u8,
    /// When the first value begins to hold.
    from: i64,
    times: Vec<i64>,
    values: Vec<f32>,
    /// Its greatest sample at any time.
    peak: u16,
}

impl CounterSamples {
    pub(super) fn add(&mut self, batch: &[CounterSample], era: usize, traced_cu: u8) {
        for sample in batch {
            if self.cu.is_none_or(|cu| cu != sample.cu && sample.cu == traced_cu) {
                self.cu = Some(sample.cu);
                self.banks.clear();
            }
            if self.cu != Some(sample.cu) {
                continue;
            }
            let bank = self.banks.entry((era, sample.bank)).or_default();
            let sums = sample.values.map(f64::from);
            bank.samples.push(MergedSample { time: sample.time, count: 1, sums });
            bank.peaks = std::array::from_fn(|index| bank.peaks[index].max(sample.values[index]));
            self.added += 1;
        }
        if self.added > MAX_SAMPLES {
            self.added = 0;
            self.finish();
            self.banks.values_mut().for_each(|bank| bank.samples = merged(&bank.samples, 2));
        }
    }

    /// Puts the samples in order.
    pub(super) fn finish(&mut self) {
        self.banks.values_mut().for_each(|bank| bank.samples.sort_by_key(|sample| sample.time));
    }

    pub(super) fn curves(
        &self,
        era: usize,
        times: &Range<i64>,
        names: &[String],
        most: usize,
        notes: &mut Vec<String>,
    ) -> Vec<CounterCurve> {
        let mut curves = Vec::new();
        let mut has_means = false;
        for (&(_, number), bank) in self.banks.range((era, 0)..=(era, u8::MAX)) {
            let samples = &bank.samples;
            let first = samples.partition_point(|sample| sample.time < times.start);
            // The first sample past the end still covers some of the time.
            let end = samples.partition_point(|sample| sample.time < times.end) + 1;
            let within = &samples[first..end.min(samples.len()).max(first)];
            let shown = merged(within, within.len().div_ceil(most));
            has_means |= shown.iter().any(|sample| sample.count > 1);
            for index in 0..CounterSample::PER_BANK {
                let counter = CounterSample::PER_BANK * usize::from(number) + index;
                // A bank's samples have four values, however few counters were asked for.
                if !names.is_empty() && counter >= names.len() && bank.peaks[index] == 0 {
                    continue;
                }
                curves.push(CounterCurve {
                    name: shorten(&counter_name(names, counter), NAME_CHARACTERS).into_owned(),
                    cu: self.cu.unwrap_or(0),
                    from: counted_from(samples, first),
                    times: shown.iter().map(|sample| sample.time).collect(),
                    values: shown.iter().map(|sample| sample.mean(index)).collect(),
                    peak: bank.peaks[index],
                });
            }
        }
        if has_means {
            notes.push("Counters show the means of neighbouring samples.".to_owned());
        }
        curves
    }
}

/// When the sample at `index` began to count. The very first is taken to cover as much as the second.
fn counted_from(samples: &[MergedSample], index: usize) -> i64 {
    match (samples[..index].last(), samples) {
        (Some(previous), _) => previous.time,
        (None, [first, second, ..]) => first.time - (second.time - first.time),
        (None, _) => 0,
    }
}
