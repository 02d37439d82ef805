//! What comes with a trace itself, in its container or in the note of a cut or an export, rather than in a profiler's side files.

use att_records::record;
use att_stream::{Realtime, Sink};
use serde::{Deserialize, Serialize};

use crate::gpu::Gpu;
use crate::launches::LaunchRow;

/// What made a capture, which decides how to make a better one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tool {
    /// It is also taken to have made any loose `.att` file.
    #[default]
    Rocprofv3,
    /// One of those that write `.rgp` files: Mesa, Radeon Developer Panel or tinygrad.
    Rgp,
    /// tinygrad's own profiler, which writes a pickle.
    Tinygrad,
}

/// What is known of a stream's constant-rate clock that is not in the stream.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OuterClock {
    pub(crate) hertz: Option<u64>,
    /// For a cut, the nearest readings on either side of it, each as its cycle and its ticks.
    pub(crate) earlier: Vec<(i64, u64)>,
    pub(crate) later: Vec<(i64, u64)>,
}

impl OuterClock {
    /// A clock with this rate, which was read at those times before the stream and after it.
    pub fn new(hertz: Option<u64>, earlier: &[Realtime], later: &[Realtime]) -> Self {
        let pairs = |readings: &[Realtime]| {
            readings.iter().map(|reading| (reading.time, reading.ticks)).collect()
        };
        Self { hertz, earlier: pairs(earlier), later: pairs(later) }
    }

    /// Gives `sink` the rate and the earlier readings, which it needs before the stream.
    pub fn start(&self, sink: &mut dyn Sink) {
        if let Some(hertz) = self.hertz {
            sink.realtime_frequency(hertz);
        }
        if !self.earlier.is_empty() {
            sink.realtime(&readings(&self.earlier));
        }
    }

    /// The readings that follow those of the stream.
    pub fn later_readings(&self) -> Vec<Realtime> {
        readings(&self.later)
    }
}

fn readings(pairs: &[(i64, u64)]) -> Vec<Realtime> {
    pairs.iter().map(|&(time, ticks)| record!(Realtime { time, ticks })).collect()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Provenance {
    pub(crate) tool: Tool,
    pub(crate) clock: OuterClock,
    pub(crate) gpu: Option<Gpu>,
    pub(crate) counter_names: Vec<String>,
    /// The row that a side file had for the trace that a cut was made from.
    pub(crate) launch: Option<LaunchRow>,
}

/// What a viewer folder that we export keeps of its traces, beyond what AMD's format has a place for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ExportNote {
    pub(crate) kernel: Option<String>,
    #[serde(flatten)]
    pub(crate) provenance: Provenance,
}
