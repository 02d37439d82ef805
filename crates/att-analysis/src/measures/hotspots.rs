//! Adding up the cycles of instructions by line, function, opcode, block or phase, and ranking the sums.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use att_stream::{Code, Generation, Pc, SourceFrame};
use serde::{Deserialize, Serialize};

use super::phases::phases;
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
    /// [Phase](crate::measures::phases) of the code.
    Phase,
    /// Function, with all that was inlined into it. An instruction counts for each function that it is within.
    Function,
    /// Source line, with all that was inlined there. An instruction counts for its own line and for each call.
    CallSite,
}

impl Grouping {
    /// Whether it has to know which way the waves went, which a table of totals does not say.
    pub fn needs_flow(self) -> bool {
        matches!(self, Self::Block | Self::Phase)
    }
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
    /// The first instruction of the phase, and its kind.
    Phase(Pc, &'static str),
    /// The function's name.
    Function(String),
}

/// The totals of a group of instructions.
#[derive(Clone, Debug, Default)]
pub struct Spot {
    /// How many instructions it has.
    pub instructions: usize,
    /// The last of them.
    pub last: Pc,
    /// How often they were executed, or the block was.
    pub executions: u64,
    /// Their cycles.
    pub sums: Sums,
    /// Those of them that no other wave hid.
    pub exposed: i64,
    /// The part of their latency and idle cycles that is not of code inlined into the line or function.
    pub own_cycles: i64,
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
    /// The format of the trace.
    pub generation: Generation,
}

impl HotspotInputs<'_> {
    /// The totals of all instructions that `is_meant`.
    pub fn total(&self, is_meant: impl Fn(Pc) -> bool) -> Spot {
        let mut spot = Spot::default();
        for &pc in self.profile.instructions.keys().filter(|&&pc| is_meant(pc)) {
            self.add(&mut spot, pc, true);
        }
        spot
    }

    /// Every group of the instructions that `is_meant`, costliest first.
    pub fn spots(
        &self,
        grouping: Grouping,
        ranking: Ranking,
        is_meant: impl Fn(Pc) -> bool,
    ) -> Vec<(SpotKey, Spot)> {
        let pcs = self.profile.instructions.keys().copied().filter(|&pc| is_meant(pc));
        let mut spots = match grouping {
            Grouping::Instruction => {
                let alone = |pc| {
                    let mut spot = Spot::default();
                    self.add(&mut spot, pc, true);
                    (SpotKey::Place(pc), spot)
                };
                pcs.map(alone).collect()
            }
            _ => self.groups(grouping, pcs),
        };
        spots.sort_by_key(|(_, spot)| Reverse(ranking.measure(spot)));
        spots
    }

    fn groups(&self, grouping: Grouping, pcs: impl Iterator<Item = Pc>) -> Vec<(SpotKey, Spot)> {
        let starts = self.starts(grouping);
        let mut spots = BTreeMap::<SpotKey, Spot>::new();
        for pc in pcs {
            let keys = match starts.range(..=pc).next_back() {
                Some((_, key)) => vec![key.clone()],
                None => self.keys(pc, grouping),
            };
            for (depth, key) in keys.into_iter().enumerate() {
                let spot = spots.entry(key).or_default();
                // A function can be inlined into itself.
                if spot.last != pc {
                    self.add(spot, pc, depth == 0);
                }
                if grouping == Grouping::Block {
                    // Each instruction of a block is executed as often as the block.
                    spot.executions = self.executions(pc);
                }
            }
        }
        Vec::from_iter(spots)
    }

    fn executions(&self, pc: Pc) -> u64 {
        self.flow.nodes.get(&pc).map_or(0, |node| node.executions)
    }

    fn add(&self, spot: &mut Spot, pc: Pc, is_own: bool) {
        let sums = self.profile.sums(pc);
        let exposed = self.exposures.get(&pc).map_or(0, |exposure| exposure.exposed);
        spot.executions += self.executions(pc);
        spot.exposed = spot.exposed.saturating_add(exposed.min(sums.total_cycles()));
        if is_own {
            spot.own_cycles = spot.own_cycles.saturating_add(sums.total_cycles());
        }
        spot.sums += sums;
        spot.instructions += 1;
        spot.last = pc;
    }

    /// Where each group begins, if groups are stretches of the code.
    fn starts(&self, grouping: Grouping) -> BTreeMap<Pc, SpotKey> {
        match grouping {
            Grouping::Block => {
                self.flow.block_starts().into_iter().map(|pc| (pc, SpotKey::Place(pc))).collect()
            }
            Grouping::Phase => {
                let phases = phases(self.flow, self.code, self.generation).into_iter();
                phases
                    .map(|phase| (phase.pcs[0], SpotKey::Phase(phase.pcs[0], phase.kind)))
                    .collect()
            }
            _ => BTreeMap::new(),
        }
    }

    /// The groups that an instruction counts for, the innermost first.
    fn keys(&self, pc: Pc, grouping: Grouping) -> Vec<SpotKey> {
        let frames = || {
            let mut frames = self.code.source(pc);
            frames.iter_mut().for_each(|frame| frame.column = 0);
            frames
        };
        match grouping {
            Grouping::Instruction | Grouping::Block | Grouping::Phase => vec![SpotKey::Place(pc)],
            Grouping::Opcode => vec![SpotKey::Opcode(self.printed_mnemonic(pc))],
            Grouping::Line => vec![SpotKey::Line(frames())],
            Grouping::CallSite => match frames() {
                none if none.is_empty() => vec![SpotKey::Line(none)],
                frames => frames.into_iter().map(|frame| SpotKey::Line(vec![frame])).collect(),
            },
            Grouping::Function => {
                let mut inlined = frames();
                // The outermost frame is of the symbol, whose name is known even without source lines.
                let outermost = inlined.pop().and_then(|frame| frame.function);
                let symbol =
                    self.code.function_extent(pc).map(|function| function.demangled.to_owned());
                // A listing has only the files of inlined code.
                let names = inlined
                    .into_iter()
                    .map(|frame| frame.function.unwrap_or(format!("code in {}", frame.file)));
                let own = symbol.or(outermost).unwrap_or_else(|| "unknown function".to_owned());
                names.chain([own]).map(SpotKey::Function).collect()
            }
        }
    }

    /// The first word of the instruction's text, which for an unknown one is `.long`.
    fn printed_mnemonic(&self, pc: Pc) -> String {
        match self.code.text(pc) {
            Some((text, _)) => text.split(' ').next().unwrap_or_default().to_owned(),
            None => mnemonic(self.code, pc).into_owned(),
        }
    }
}
