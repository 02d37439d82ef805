//! Which instruction computes what for which, among those that were executed.
//!
//! A trace has no values, but the operands tell where each value comes from. That shows which work in a loop is
//! the same in every iteration, which only computes addresses, and which a compiler has added by itself.
//!
//! Instructions are taken in order of address, and in a loop from its head on. Each register is then taken to hold
//! the result of the last instruction before that wrote it. That is exact for code without branches, and what
//! follows from it is only ever used for advice and labels.

mod idioms;
mod purposes;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use att_stream::isa::{Operands, Register, Unit, stem};
use att_stream::{Code, Generation, Pc};
use smallvec::SmallVec;

use crate::model::effects;
use crate::{FlowGraph, Loop};
pub(crate) use idioms::Idiom;
pub(crate) use purposes::{Purpose, Purposes};

/// Where the value in a register comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The step with this index, which comes earlier.
    Earlier(u32),
    /// That step in the iteration before.
    Carried(u32),
}

impl Origin {
    pub(crate) fn index(self) -> usize {
        let (Self::Earlier(index) | Self::Carried(index)) = self;
        index as usize
    }
}

/// One instruction of a [`Dataflow`].
#[derive(Clone, Debug)]
pub(crate) struct FlowStep {
    pub(crate) pc: Pc,
    pub(crate) unit: Option<Unit>,
    pub(crate) executions: u64,
    /// Without its encoding. Two instructions that are issued together have both, as plain vector instructions.
    pub(crate) mnemonics: Rc<str>,
    /// Where what it computes with comes from. Values from before the first step are not among them.
    pub(crate) inputs: SmallVec<[Origin; 2]>,
}

impl FlowStep {
    /// Whether it has a mnemonic that begins with one of `starts`.
    pub(crate) fn is_any(&self, starts: &[&str]) -> bool {
        self.mnemonics.split(' ').any(|own| starts.iter().any(|start| own.starts_with(start)))
    }

    pub(crate) fn is_arithmetic(&self) -> bool {
        matches!(self.unit, Some(Unit::Vector | Unit::Scalar))
    }

    pub(crate) fn is_shuffle(&self) -> bool {
        self.is_any(&["ds_bpermute", "ds_permute", "ds_swizzle"])
    }

    pub(crate) fn is_access(&self) -> bool {
        matches!(self.unit, Some(Unit::VectorMemory | Unit::ScalarMemory | Unit::Lds))
            && !self.is_shuffle()
    }

    /// The indices of the earlier steps whose results it computes with.
    pub(crate) fn earlier_inputs(&self) -> impl Iterator<Item = usize> {
        self.inputs
            .iter()
            .filter(|origin| matches!(origin, Origin::Earlier(_)))
            .map(|origin| origin.index())
    }
}

/// Instructions in the order in which they run, each with the origins of its inputs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dataflow {
    pub(crate) steps: Vec<FlowStep>,
}

/// The executed code of a dispatch.
#[derive(Clone, Copy)]
pub(crate) struct ExecutedCode<'a> {
    pub(crate) code: &'a Code,
    pub(crate) flow: &'a FlowGraph,
    pub(crate) generation: Generation,
}

impl ExecutedCode<'_> {
    /// That of all of it.
    pub(crate) fn dataflow(self) -> Dataflow {
        self.follow(self.flow.nodes.keys().copied(), false)
    }

    /// That of one iteration.
    pub(crate) fn dataflow_of(self, found: &Loop) -> Dataflow {
        self.follow(found.round(), true)
    }

    fn follow(self, pcs: impl Iterator<Item = Pc>, goes_round: bool) -> Dataflow {
        let mut writers = HashMap::<Register, u32>::new();
        let mut unwritten = Vec::new();
        // A huge kernel has few mnemonics, so its steps share them.
        let mut known_mnemonics = HashSet::<Rc<str>>::new();
        let mut steps = Vec::new();
        for (index, pc) in (0..).zip(pcs) {
            let (text, _) = self.code.text(pc).unwrap_or_default();
            let operands = Operands::of(&text);
            let unit = effects(self.code, pc, self.generation).unit;
            let mut inputs = SmallVec::new();
            for register in operands.read {
                match writers.get(&register) {
                    Some(&writer) => inputs.push(Origin::Earlier(writer)),
                    None if goes_round => unwritten.push((steps.len(), register)),
                    None => {}
                }
            }
            inputs.dedup();
            writers.extend(operands.written.into_iter().map(|register| (register, index)));
            let halves = text.split(" :: ").map(|half| stem(half).replace("v_dual_", "v_"));
            let own = Rc::from(Vec::from_iter(halves).join(" "));
            let mnemonics = known_mnemonics.get(&own).cloned().unwrap_or(own);
            known_mnemonics.insert(mnemonics.clone());
            steps.push(FlowStep {
                pc,
                unit,
                executions: self.flow.nodes[&pc].executions,
                mnemonics,
                inputs,
            });
        }
        for (index, register) in unwritten {
            if let Some(&writer) = writers.get(&register) {
                steps[index].inputs.push(Origin::Carried(writer));
            }
        }
        Dataflow { steps }
    }
}

impl Dataflow {
    /// For each step of an iteration, whether all its inputs are the same in every iteration.
    pub(crate) fn has_fixed_inputs(&self) -> Vec<bool> {
        let mut is_fixed = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let is_steady = |origin: &Origin| match *origin {
                Origin::Carried(_) => false,
                Origin::Earlier(index) => {
                    let source = &self.steps[index as usize];
                    // Where a branch can skip the source, the register sometimes has another value.
                    source.is_arithmetic()
                        && is_fixed[index as usize]
                        && source.executions >= step.executions
                }
            };
            is_fixed.push(step.inputs.iter().all(is_steady));
        }
        is_fixed
    }

    /// For each step, whether its result reaches a step that `is_goal`, by way of steps that `may_pass`.
    pub(crate) fn feeds(
        &self,
        is_goal: impl Fn(&FlowStep) -> bool,
        may_pass: impl Fn(&FlowStep) -> bool,
    ) -> Vec<bool> {
        let mut feeds = vec![false; self.steps.len()];
        let mut open = Vec::from_iter(self.steps.iter().filter(|step| is_goal(step)));
        while let Some(step) = open.pop() {
            for index in step.inputs.iter().map(|origin| origin.index()) {
                if !std::mem::replace(&mut feeds[index], true) && may_pass(&self.steps[index]) {
                    open.push(&self.steps[index]);
                }
            }
        }
        feeds
    }

    /// For each step, whether it computes with what an earlier access has brought, directly or not.
    pub(crate) fn depends_on_access(&self) -> Vec<bool> {
        let mut depends = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let is_loaded = |origin: &Origin| {
                self.steps[origin.index()].is_access() || depends.get(origin.index()) == Some(&true)
            };
            depends.push(step.inputs.iter().any(is_loaded));
        }
        depends
    }

    /// For the `s_nop` at `index`, the step whose result is not yet safe to use, and the step that uses it.
    pub(crate) fn hazard_at(&self, index: usize) -> Option<(usize, usize)> {
        /// No hazard reaches over more instructions.
        const REACH: usize = 20;

        let mut users = (index + 1..self.steps.len()).take(REACH);
        users.find_map(|user| {
            let sources = self.steps[user].earlier_inputs();
            let source =
                sources.filter(|&source| source < index && index - source <= REACH).max()?;
            Some((source, user))
        })
    }
}
