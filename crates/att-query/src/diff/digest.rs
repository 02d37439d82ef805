//! The little that is kept of a dispatch until it has found its partner.

use att_analysis::{Loop, Outline, Overview, TimeSplit};
use att_decoder::{Code, Pc};

use crate::gather::Joined;
use crate::reports::DispatchInfo;
use crate::request::Query;
use crate::requests::Summary;

#[derive(Clone, Debug)]
pub(super) struct Digest {
    pub(super) info: DispatchInfo,
    pub(super) code: Code,
    /// Traced waves.
    pub(super) waves: u64,
    /// Those of them that have instruction records, and the cycles of their lives.
    pub(super) waves_with_instructions: u64,
    pub(super) wave_cycles: i64,
    pub(super) mean_lifetime: Option<f64>,
    pub(super) time: TimeSplit,
    pub(super) executions: u64,
    /// The executed instructions in order, and the latency and idle cycles of each.
    pcs: Vec<Pc>,
    cycles: Vec<i64>,
    pub(super) loops: Vec<Loop>,
}

impl Digest {
    pub(super) fn outline(&self) -> Outline<'_> {
        Outline { pcs: &self.pcs, loops: &self.loops, code: &self.code }
    }

    pub(super) fn has_code(&self) -> bool {
        !self.pcs.is_empty()
    }

    pub(super) fn cycles_at(&self, pc: Pc) -> i64 {
        self.pcs.binary_search(&pc).map_or(0, |index| self.cycles[index])
    }
}

pub(super) struct Digests<'a> {
    /// What the capture is called.
    pub(super) name: &'a str,
}

impl Query for Digests<'_> {
    type Analysis = att_analysis::Summary;
    type Answer = Digest;

    fn analysis(&self, trace: &att_decoder::Trace) -> Self::Analysis {
        Summary::new().analysis(trace)
    }

    fn weight(&self, overview: &Overview) -> i64 {
        Summary::new().weight(overview)
    }

    fn answer(&self, dispatch: &Joined<'_>, info: DispatchInfo, overview: Overview) -> Digest {
        let Overview { waves, profile, flow, .. } = overview;
        Digest {
            info,
            code: dispatch.code().clone(),
            waves: waves.waves,
            waves_with_instructions: profile.waves,
            wave_cycles: flow.cycles,
            mean_lifetime: waves.lifetimes.mean(),
            time: waves.waits.time,
            executions: flow.nodes.values().map(|node| node.executions).sum(),
            pcs: flow.nodes.keys().copied().collect(),
            cycles: flow.nodes.keys().map(|&pc| profile.sums(pc).total_cycles()).collect(),
            loops: flow.loops,
        }
    }

    fn lack(&self) -> String {
        format!("{}: no wave was traced; `att check` says why", self.name)
    }
}
