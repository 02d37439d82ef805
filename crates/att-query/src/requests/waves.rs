//! `att waves`

use std::fmt;

use att_analysis::{Overview, Parts};
use att_analysis::{TimeClass, TimeSplit, WaitReport};
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::Plan;
use crate::info::DispatchInfo;
use crate::request::Request;
use crate::{Error, Inspector};
use att_analysis::figures::{Location, Spread};

const HISTOGRAM_BINS: usize = 12;

/// Asks for the lifetimes of waves, the outliers among them, and occupancy over time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Waves {}

/// The answer to [`Waves`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchWaves {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// The waves on the traced compute units.
    pub waves: u64,
    /// The lifetimes of those whose launch and end are both in the trace.
    pub lifetime_cycles: Spread,
    /// The same in bins of equal width.
    pub histogram: Vec<LifetimeBin>,
    /// The ten longest, longest first.
    pub longest: Vec<LongWave>,
    /// The waves on all compute units.
    pub occupancy: Residency,
}

/// A bin of the histogram of lifetimes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LifetimeBin {
    /// The least lifetime in it.
    pub from_cycles: u64,
    /// The least that is beyond it.
    pub below_cycles: u64,
    /// How many waves it has.
    pub waves: u64,
}

/// One of the longest waves. It prints as `wave 3 on SE 0 SIMD 1 slot 0`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LongWave {
    /// Its shader engine.
    pub engine: Option<u32>,
    /// Its number among the traced waves of that engine's stream.
    pub wave: u64,
    /// Its compute unit.
    pub cu: u8,
    /// Its SIMD.
    pub simd: u8,
    /// Its slot.
    pub slot: u8,
    /// When it was launched.
    pub begin_cycles: i64,
    /// How long it lived.
    pub lifetime_cycles: i64,
    /// Whether that is far longer than the others did.
    pub is_outlier: bool,
    /// Where its time went, if it has instruction records.
    pub time_cycles: Option<TimeSplit>,
    /// The instructions with most of its long delays.
    pub costliest: Vec<CostlyInstruction>,
    /// The class in which it spent the most cycles more than the mean wave, and how many.
    #[serde(skip)]
    pub excess: Option<(TimeClass, i64)>,
}

att_analysis::equal_as_json!(LongWave);

impl LongWave {
    fn of(wave: &att_analysis::LongWave, all: &WaitReport, dispatch: &JoinedDispatch) -> Self {
        let placed = wave.costliest.iter().filter(|(pc, _)| !pc.is_null());
        let excess = wave.time.and_then(|time| {
            let mean = |class: TimeClass| all.time[class] / all.waves.max(1) as i64;
            let each = TimeClass::ALL.iter().map(|&class| (class, time[class] - mean(class)));
            each.max_by_key(|&(_, cycles)| cycles)
        });
        Self {
            engine: wave.engine,
            wave: wave.info.id,
            cu: wave.info.cu,
            simd: wave.info.simd,
            slot: wave.info.slot,
            begin_cycles: wave.info.begin,
            lifetime_cycles: wave.lifetime(),
            is_outlier: wave.is_outlier,
            time_cycles: wave.time,
            costliest: placed
                .map(|&(pc, total_cycles)| CostlyInstruction {
                    at: dispatch.location(pc),
                    total_cycles,
                })
                .collect(),
            excess,
        }
    }
}

impl fmt::Display for LongWave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "wave {}",
            att_analysis::words::wave_in_words(self.wave, self.engine, self.simd, self.slot)
        )
    }
}

/// An instruction at which one wave was delayed for 128 cycles or more at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CostlyInstruction {
    /// The instruction.
    #[serde(flatten)]
    pub at: Location,
    /// The sum of those delays.
    pub total_cycles: i64,
}

/// How many waves were resident, on all compute units of the traced engines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Residency {
    /// The waves whose launch is in the trace.
    pub launched_waves: Option<u64>,
    /// The SIMDs that ran any.
    pub simds: u64,
    /// The mean number of waves that a SIMD held while it held any.
    pub mean_waves_per_simd: Option<f64>,
    /// The most that one held.
    pub peak_waves_per_simd: Option<u32>,
    /// The length of the steps of `resident_waves`.
    pub step_cycles: i64,
    /// The mean number of waves in each step. Each engine's time counts from its first launch.
    pub resident_waves: Vec<f64>,
}

impl Residency {
    /// `resident_waves` in at most `most` longer steps, each with the cycle at which it begins.
    pub fn in_steps(&self, most: usize) -> Vec<(i64, f64)> {
        let joined = self.resident_waves.len().div_ceil(most.max(1)).max(1);
        let step = self.step_cycles.saturating_mul(joined as i64);
        let means = self
            .resident_waves
            .chunks(joined)
            .map(|part| part.iter().sum::<f64>() / part.len() as f64);
        (0..).map(|index| step.saturating_mul(index)).zip(means).collect()
    }
}

impl Request for Waves {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchWaves;

    fn plan(&self, _: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error> {
        Ok(Plan::measures(Parts::WAVES | Parts::OCCUPANCY))
    }

    fn weight(&self, Overview { waves, residency, .. }: &Overview) -> i64 {
        waves.waits.time.total().max((waves.waves + residency.waves > 0).into())
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        overview: &Overview,
    ) -> DispatchWaves {
        let Overview { waves, residency, .. } = overview;
        let bins = waves.lifetimes.histogram(HISTOGRAM_BINS).into_iter();
        let bins = bins.map(|(range, waves)| LifetimeBin {
            from_cycles: range.start,
            below_cycles: range.end,
            waves,
        });
        DispatchWaves {
            info,
            waves: waves.waves,
            lifetime_cycles: Spread::of(&waves.lifetimes),
            histogram: bins.collect(),
            longest: waves
                .longest
                .iter()
                .map(|wave| LongWave::of(wave, &waves.waits, dispatch))
                .collect(),
            occupancy: Residency {
                launched_waves: residency.is_known(dispatch.seen.waves).then_some(residency.waves),
                simds: residency.simds,
                mean_waves_per_simd: residency.mean_per_simd,
                peak_waves_per_simd: residency
                    .is_known(dispatch.seen.waves)
                    .then_some(residency.peak_per_simd),
                step_cycles: residency.step_cycles,
                resident_waves: residency.over_time.clone(),
            },
        }
    }
}
