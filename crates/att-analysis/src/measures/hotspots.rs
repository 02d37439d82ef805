//! Adding up the cycles of instructions by line, opcode or block, and ranking the sums.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use att_stream::{Code, Pc, SourceFrame};
use serde::{Deserialize, Serialize};

use crate::model::mnemonic;
use crate::{Exposure, FlowGraph, Profile, Sums};

/// What hotspots are added up by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Grouping {
    /// Each instruction stands alone.
    #[default]
    Instruction,
    /// Source line, apart for each place that it was inlined at.
    Line,
    /// Mnemonic.
    Opcode,
    /// Basic block.
    Block,
}

/// What hotspots are ranked by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ranking {
    /// Cycles that other work on the SIMD did not hide.
    #[default]
    Exposed,
    /// Latency and idle cycles.
    Total,
    /// Stall cycles.
    Stall,
    /// Idle cycles.
    Idle,
}

/// What the instructions of a [`Spot`] have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SpotKey {
    /// The instruction, or the first of the block.
    Place(Pc),
    /// The source line, with the calls through which it was inlined.
    Line(Vec<SourceFrame>),
    /// The mnemonic.
    Opcode(String),
}

/// The totals of a group of instructions.
#[derive(Clone, Debug, Default)]
pub struct Spot {
    /// Its instructions.
    pub pcs: Vec<Pc>,
    /// How often they were executed, or the block was.
    pub executions: u64,
    /// Their cycles.
    pub sums: Sums,
    /// Those of them that no other wave hid.
    pub exposed: i64,
}

impl Ranking {
    /// The cycles that it ranks by.
    pub fn measure(self, spot: &Spot) -> i64 {
        match self {
            Self::Exposed => spot.exposed,
            Self::Total => spot.sums.total_cycles(),
            Self::Stall => spot.sums.stall,
            Self::Idle => spot.sums.idle,
        }
    }
}

/// The results of the analyses that hotspots are made from.
#[derive(Clone, Copy, Debug)]
pub struct HotspotInputs<'a> {
    /// The totals of each instruction.
    pub profile: &'a Profile,
    /// How many of those cycles were hidden.
    pub exposures: &'a BTreeMap<Pc, Exposure>,
    /// The blocks and executions.
    pub flow: &'a FlowGraph,
    /// The code that ran.
    pub code: &'a Code,
}

impl HotspotInputs<'_> {
    /// Every group, costliest first.
    pub fn spots(&self, grouping: Grouping, ranking: Ranking) -> Vec<(SpotKey, Spot)> {
        let block_starts = self.flow.block_starts();
        let mut spots = BTreeMap::<SpotKey, Spot>::new();
        for (&pc, &sums) in &self.profile.instructions {
            let key = match grouping {
                Grouping::Instruction => SpotKey::Place(pc),
                Grouping::Block => {
                    SpotKey::Place(block_starts.range(..=pc).next_back().copied().unwrap_or(pc))
                }
                Grouping::Opcode => SpotKey::Opcode(self.printed_mnemonic(pc)),
                Grouping::Line => {
                    let mut frames = self.code.source(pc);
                    frames.iter_mut().for_each(|frame| frame.column = 0);
                    SpotKey::Line(frames)
                }
            };
            let spot = spots.entry(key).or_default();
            // A block is executed as often as its first instruction.
            if grouping != Grouping::Block || spot.pcs.is_empty() {
                spot.executions += self.flow.nodes.get(&pc).map_or(0, |node| node.executions);
            }
            let exposed = self.exposures.get(&pc).map_or(0, |exposure| exposure.exposed);
            spot.exposed += exposed.min(sums.total_cycles());
            spot.sums += sums;
            spot.pcs.push(pc);
        }
        let mut spots = Vec::from_iter(spots);
        spots.sort_by_key(|(_, spot)| Reverse(ranking.measure(spot)));
        spots
    }

    /// The first word of the instruction's text, which for an unknown one is `.long`.
    fn printed_mnemonic(&self, pc: Pc) -> String {
        match self.code.text(pc) {
            Some((text, _)) => text.split(' ').next().unwrap_or_default().to_owned(),
            None => mnemonic(self.code, pc).into_owned(),
        }
    }
}
