//! What each vector and scalar instruction is there for.

use std::collections::{BTreeMap, HashMap};

use att_stream::Pc;

use super::{Dataflow, ExecutedCode, FlowStep, Idiom};
use crate::Loop;

const COPIES: [&str; 5] = ["v_mov_b", "v_pk_mov", "v_accvgpr", "s_mov_b", "s_movk"];
const FLOAT_TYPES: [&str; 4] = ["_f16", "_bf16", "_f32", "_f64"];

/// Why an instruction is there. The first that fits applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// The compiler has added it to an operation, or it is an `s_nop` that those additions need.
    Idiom(Idiom),
    /// Any other `s_nop`.
    Hazard,
    /// It moves a value to another register.
    Copy,
    /// Its result is the same in every iteration of the loop.
    Invariant,
    /// It computes the address of an access in the loop, from nothing that the loop loads.
    Address,
    /// It changes the type of a value.
    Conversion,
    /// It is what the kernel is there to compute, as far as can be told.
    Own,
}

impl Purpose {
    /// Its name in JSON.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Idiom(Idiom::Exp2Guard) => "exp2_guard",
            Self::Idiom(Idiom::ExpReduction) => "exp_reduction",
            Self::Idiom(Idiom::FloatDivision) => "float_division",
            Self::Idiom(Idiom::SquareRoot) => "square_root",
            Self::Idiom(Idiom::IntegerDivision) => "integer_division",
            Self::Idiom(Idiom::Bf16Rounding) => "bf16_rounding",
            Self::Hazard => "hazards",
            Self::Copy => "copies",
            Self::Invariant => "invariant",
            Self::Address => "addresses",
            Self::Conversion => "conversions",
            Self::Own => "other_arithmetic",
        }
    }
}

/// The purposes of executed instructions. Matrix instructions, accesses, waits and branches have none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Purposes {
    pub(crate) by_pc: BTreeMap<Pc, Purpose>,
    /// For each `s_nop` whose reason is found, the instruction whose result it waits for, and the one that uses that.
    pub(crate) hazards: HashMap<Pc, (Pc, Pc)>,
}

impl Purposes {
    /// Of all instructions, as far as that does not depend on a loop.
    pub(crate) fn of(dataflow: &Dataflow) -> Self {
        let idioms = dataflow.idioms();
        let mut purposes = Self::default();
        for (index, step) in dataflow.steps.iter().enumerate() {
            let mut idiom = idioms.get(&index);
            let is_pause = step.is_any(&["s_nop"]);
            if is_pause && let Some((source, user)) = dataflow.hazard_at(index) {
                purposes
                    .hazards
                    .insert(step.pc, (dataflow.steps[source].pc, dataflow.steps[user].pc));
                idiom = idioms.get(&source);
            }
            let purpose = match idiom {
                Some(&idiom) => Purpose::Idiom(idiom),
                None if is_pause => Purpose::Hazard,
                None if !step.is_arithmetic() => continue,
                None if step.is_any(&COPIES) => Purpose::Copy,
                None if step.is_any(&["v_cvt_"]) => Purpose::Conversion,
                None => Purpose::Own,
            };
            purposes.by_pc.insert(step.pc, purpose);
        }
        purposes
    }

    /// Those of the instructions of one loop.
    pub(crate) fn within(&self, executed: ExecutedCode<'_>, found: &Loop) -> BTreeMap<Pc, Purpose> {
        let round = executed.dataflow_of(found);
        let is_fixed = round.has_fixed_inputs();
        let is_loaded = round.depends_on_access();
        let is_of_integers = |step: &FlowStep| {
            step.is_arithmetic() && !FLOAT_TYPES.iter().any(|part| step.mnemonics.contains(part))
        };
        let feeds_access =
            round.feeds(FlowStep::is_access, |step| is_of_integers(step) || step.is_shuffle());

        let mut purposes = BTreeMap::new();
        for (index, step) in round.steps.iter().enumerate() {
            let Some(&general) = self.by_pc.get(&step.pc) else { continue };
            // Reading the time or a lane's mask has no inputs either.
            let is_invariant = is_fixed[index] && !step.is_any(&["s_get", "s_memtime"]);
            let purpose = match general {
                Purpose::Own | Purpose::Conversion if is_invariant => Purpose::Invariant,
                Purpose::Own
                    if feeds_access[index] && is_of_integers(step) && !is_loaded[index] =>
                {
                    Purpose::Address
                }
                other => other,
            };
            purposes.insert(step.pc, purpose);
        }
        purposes
    }
}
