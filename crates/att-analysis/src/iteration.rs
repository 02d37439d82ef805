//! What the mean iteration of a loop is made of.

use std::collections::BTreeMap;

use att_stream::isa::{Unit, stem};
use att_stream::{Code, Pc};
use serde::{Deserialize, Serialize};

use crate::dataflow::{ExecutedCode, Purposes};
use crate::measures::phases::{Phase, phases};
use crate::model::{effects, mnemonic};
use crate::{Loop, Overview};

/// The mean iteration of a loop, with the loops within it. Cycles are latency and idle cycles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct IterationFigures {
    /// Its phases, in order from the loop's head.
    pub phases: Vec<PhaseFigures>,
    /// Its instructions by mnemonic, costliest first. An `s_nop` stands with the instruction whose result it waits
    /// for, as in `s_nop after v_cmp_gt_f32`.
    pub opcodes: Vec<IterationPart>,
    /// Its vector and scalar instructions and its `s_nop`s by what they are there for, costliest first.
    pub purposes: Vec<IterationPart>,
    /// The share of its vector instructions' cycles, after their stalls, in which the matrix unit was at work too.
    /// `None` without vector or without matrix instructions.
    pub vector_beside_matrix_share: Option<f64>,
}

/// Some of the instructions of an iteration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct IterationPart {
    /// What they have in common.
    pub name: String,
    /// How many of them an iteration executes.
    pub executions: f64,
    /// Their cycles in an iteration.
    pub cycles: f64,
}

/// One phase of an iteration. Its name is `matrix`, `memory`, `lds`, `vector`, `scalar` or `barrier`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PhaseFigures {
    /// The address of its first instruction.
    pub first: u64,
    /// The address of its last.
    pub last: u64,
    /// Its name, instructions and cycles.
    #[serde(flatten)]
    pub part: IterationPart,
}

/// Describes the iterations of one dispatch's loops.
pub struct IterationDescriber<'a> {
    overview: &'a Overview,
    executed: ExecutedCode<'a>,
    phases: Vec<Phase>,
    purposes: Purposes,
}

impl<'a> IterationDescriber<'a> {
    /// For an `overview` that has totals, flow and exposure.
    pub fn new(overview: &'a Overview, code: &'a Code) -> Self {
        let executed = ExecutedCode { code, flow: &overview.flow, generation: overview.generation };
        Self {
            overview,
            executed,
            phases: phases(&overview.flow, code, overview.generation),
            purposes: Purposes::of(&executed.dataflow()),
        }
    }

    /// The mean iteration of one of those loops.
    pub fn describe(&self, found: &Loop) -> IterationFigures {
        let first = self.phases.partition_point(|phase| phase.pcs[0] < found.body[0]);
        let near = self.phases[first..]
            .iter()
            .take_while(|phase| Some(&phase.pcs[0]) <= found.body.last());
        let mut phases =
            Vec::from_iter(near.filter(|phase| found.body.binary_search(&phase.pcs[0]).is_ok()));
        phases.sort_by_key(|phase| phase.pcs[0] < found.head);
        let describe = |phase: &Phase| PhaseFigures {
            first: phase.pcs[0].address,
            last: phase.pcs[phase.pcs.len() - 1].address,
            part: self.part(phase.kind.to_owned(), &phase.pcs, found),
        };
        let purposes = self.purposes.within(self.executed, found);
        IterationFigures {
            phases: phases.into_iter().map(describe).collect(),
            opcodes: self.parts(found.body.iter().map(|&pc| (pc, self.opcode(pc))), found),
            purposes: self.parts(
                purposes.into_iter().map(|(pc, purpose)| (pc, purpose.name().to_owned())),
                found,
            ),
            vector_beside_matrix_share: self.vector_beside_matrix(found),
        }
    }

    fn opcode(&self, pc: Pc) -> String {
        let name = |pc: Pc| stem(&mnemonic(self.executed.code, pc)).to_owned();
        match self.purposes.hazards.get(&pc) {
            Some(&(source, _)) => format!("s_nop after {}", name(source)),
            None => name(pc),
        }
    }

    fn part(&self, name: String, pcs: &[Pc], found: &Loop) -> IterationPart {
        let iterations = found.iterations.max(1) as f64;
        let executions: f64 =
            pcs.iter().map(|pc| self.overview.flow.nodes[pc].executions as f64).sum();
        let cycles: f64 =
            pcs.iter().map(|&pc| self.overview.profile.sums(pc).total_cycles() as f64).sum();
        IterationPart { name, executions: executions / iterations, cycles: cycles / iterations }
    }

    fn parts(&self, named: impl Iterator<Item = (Pc, String)>, found: &Loop) -> Vec<IterationPart> {
        let mut groups = BTreeMap::<String, Vec<Pc>>::new();
        named.for_each(|(pc, name)| groups.entry(name).or_default().push(pc));
        let mut parts =
            Vec::from_iter(groups.into_iter().map(|(name, pcs)| self.part(name, &pcs, found)));
        parts.sort_by(|one, other| other.cycles.total_cmp(&one.cycles));
        parts
    }

    fn vector_beside_matrix(&self, found: &Loop) -> Option<f64> {
        let mut working = 0.0;
        let mut beside = 0.0;
        for &pc in &found.body {
            if effects(self.executed.code, pc, self.executed.generation).unit == Some(Unit::Vector)
            {
                let sums = self.overview.profile.sums(pc);
                working += sums.latency.saturating_sub(sums.stall) as f64;
                beside +=
                    self.overview.exposure.get(&pc).map_or(0, |exposure| exposure.beside_matrix)
                        as f64;
            }
        }
        (working > 0.0 && found.matrix_instructions > 0).then(|| (beside / working).min(1.0))
    }
}

impl std::fmt::Debug for IterationDescriber<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IterationDescriber").finish_non_exhaustive()
    }
}
