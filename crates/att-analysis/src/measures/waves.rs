//! How long waves live, and where the longest lose their time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use att_stream::{Code, Dispatch, Pc, Sink, StreamInfo, StreamSummary, Wants, WaveInfo, WavePiece};

use crate::measures::stretches::Stretches;
use crate::measures::waits::WaveAccount;
use crate::{Analysis, Distribution, TimeSplit, WaitReport, Waits};

const MAX_LONGEST: usize = 10;

/// A launch token that counts more lanes does not know.
const MAX_LANES: u8 = 64;

/// An outlier lives this many times as long as the median wave.
const OUTLIER_MEDIANS: f64 = 1.5;

/// It also lies this many quartile ranges past the third quartile.
const OUTLIER_QUARTILE_RANGES: f64 = 3.0;

/// One of the longest waves.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LongWave {
    /// Where and when it ran.
    pub info: WaveInfo,
    /// What [`Waves::with_engine`] was given.
    pub engine: Option<u32>,
    /// Whether it lived half as long again as the median, and three quartile ranges past the third
    /// quartile.
    pub is_outlier: bool,
    /// Where its time went, if it has instruction records.
    pub time: Option<TimeSplit>,
    /// The instructions with most of its delays of 128 cycles or more, costliest first.
    pub costliest: Vec<(Pc, i64)>,
}

impl LongWave {
    /// Cycles from its launch to its end.
    pub fn lifetime(&self) -> i64 {
        self.info.end - self.info.begin
    }
}

/// How one SIMD was used by the waves that have instruction records, added up over engines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimdUse {
    /// Cycles in which it held any.
    pub occupied_cycles: i64,
    /// The cycles of their lives.
    pub wave_cycles: i64,
    unplaced_cycles: i64,
    matrix_cycles: u64,
    has_unknown_matrix_cycles: bool,
}

impl SimdUse {
    /// The fraction of the waves' time in which it is known which instruction ran.
    pub fn placed_share(&self) -> f64 {
        (self.wave_cycles - self.unplaced_cycles) as f64 / self.wave_cycles.max(1) as f64
    }

    /// The part of `occupied_cycles` that placed instructions account for, if any do.
    pub fn seen_cycles(&self) -> Option<f64> {
        Some(self.occupied_cycles as f64 * self.placed_share()).filter(|&cycles| cycles > 0.0)
    }

    /// The cycles for which the matrix unit was held, if those of every matrix instruction are known.
    pub fn matrix_cycles(&self) -> Option<u64> {
        (!self.has_unknown_matrix_cycles).then_some(self.matrix_cycles)
    }

    /// The fraction of the [seen cycles](Self::seen_cycles) in which the matrix unit was held, if the cycles of every matrix instruction are known.
    pub fn matrix_busy(&self) -> Option<f64> {
        // The last matrix instructions can still be running when their wave ends.
        Some((self.matrix_cycles()? as f64 / self.seen_cycles()?).min(1.0))
    }

    fn add(&mut self, other: Self) {
        self.occupied_cycles = self.occupied_cycles.saturating_add(other.occupied_cycles);
        self.wave_cycles = self.wave_cycles.saturating_add(other.wave_cycles);
        self.unplaced_cycles = self.unplaced_cycles.saturating_add(other.unplaced_cycles);
        self.matrix_cycles += other.matrix_cycles;
        self.has_unknown_matrix_cycles |= other.has_unknown_matrix_cycles;
    }
}

/// The result of [`Waves`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaveReport {
    /// The waves on the traced compute units.
    pub waves: u64,
    /// The lifetimes of those whose launch and end are both in the trace.
    pub lifetimes: Distribution,
    /// The longest of these, longest first.
    pub longest: Vec<LongWave>,
    /// The most lanes that a wave was launched with, or 0 if none says.
    pub lanes: u8,
    /// By the number of the SIMD.
    pub simds: BTreeMap<u8, SimdUse>,
    /// What the waves waited for.
    pub waits: WaitReport,
}

impl WaveReport {
    /// The use of all SIMDs together.
    pub fn all_simds(&self) -> SimdUse {
        let mut all = SimdUse::default();
        self.simds.values().for_each(|&one| all.add(one));
        all
    }
}

/// Lifetimes and outliers, and all that [`Waits`] gives.
#[derive(Clone, Debug)]
pub struct Waves {
    pub(crate) waits: Waits,
    pub(crate) engine: Option<u32>,
    report: WaveReport,
    /// For each SIMD of this stream, when it held a wave.
    stretches: BTreeMap<u8, Stretches>,
}

impl Waves {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        Self {
            waits: Waits::new(code),
            engine: None,
            report: WaveReport::default(),
            stretches: BTreeMap::new(),
        }
    }

    /// Labels the waves that it will take with the number of their shader engine.
    #[must_use]
    pub fn with_engine(self, engine: Option<u32>) -> Self {
        Self { engine, ..self }
    }

    fn occupy(&mut self, info: &WaveInfo, tally: &WaveAccount) {
        let wave_cycles = tally.time.total();
        let life = info.begin..info.begin.saturating_add(wave_cycles);
        let added = SimdUse {
            occupied_cycles: self.stretches.entry(info.simd).or_default().add(life),
            wave_cycles,
            unplaced_cycles: tally.unplaced_cycles,
            matrix_cycles: tally.matrix_cycles,
            has_unknown_matrix_cycles: tally.has_unknown_matrix_cycles,
        };
        self.report.simds.entry(info.simd).or_default().add(added);
    }

    fn keep_longest(&mut self) {
        self.report
            .longest
            .sort_by_key(|wave| (Reverse(wave.lifetime()), wave.engine, wave.info.id));
        self.report.longest.truncate(MAX_LONGEST);
    }
}

impl Sink for Waves {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.waits.begin(stream);
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.waits.dispatch(dispatch);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = *piece.info();
        let tally = self.waits.take(piece);
        if let Some(tally) = &tally {
            self.occupy(&info, tally);
        }
        self.report.waves += u64::from(piece.is_last());
        if info.lanes <= MAX_LANES {
            self.report.lanes = self.report.lanes.max(info.lanes);
        }
        let lacks_launch = info.entry.is_null() && info.dispatch.is_none() && info.lanes == 0;
        if !piece.is_last() || !info.complete || lacks_launch {
            return;
        }
        self.report.lifetimes.add(info.end - info.begin);
        let last = self.report.longest.get(MAX_LONGEST - 1);
        if last.is_none_or(|last| info.end - info.begin >= last.lifetime()) {
            let (time, mut costliest) =
                tally.map(|tally| (Some(tally.time), tally.costly)).unwrap_or_default();
            costliest.sort_by_key(|&(pc, cycles)| (Reverse(cycles), pc));
            self.report.longest.push(LongWave {
                info,
                engine: self.engine,
                is_outlier: false,
                time,
                costliest,
            });
            self.keep_longest();
        }
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.waits.end(summary);
        self.stretches.clear();
    }
}

impl Analysis for Waves {
    type Output = WaveReport;

    fn merge(&mut self, other: Self) {
        let WaveReport { waves, lifetimes, longest, lanes, simds, .. } = other.report;
        self.waits.merge(other.waits);
        self.report.waves += waves;
        self.report.lanes = self.report.lanes.max(lanes);
        self.report.lifetimes.merge(lifetimes);
        self.report.longest.extend(longest);
        self.keep_longest();
        simds
            .into_iter()
            .for_each(|(simd, used)| self.report.simds.entry(simd).or_default().add(used));
    }

    fn finish(mut self) -> WaveReport {
        let [first, median, third] = [0.25, 0.5, 0.75]
            .map(|share| self.report.lifetimes.quantile(share).unwrap_or(0) as f64);
        let bound =
            (OUTLIER_MEDIANS * median).max(third + OUTLIER_QUARTILE_RANGES * (third - first));
        self.report
            .longest
            .iter_mut()
            .for_each(|wave| wave.is_outlier = wave.lifetime() as f64 > bound);
        WaveReport { waits: self.waits.finish(), ..self.report }
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        self.waits.prime(piece);
    }

    fn compact(&mut self) {
        self.waits.compact();
    }
}
