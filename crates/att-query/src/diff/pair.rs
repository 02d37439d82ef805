//! Two dispatches side by side.

use att_analysis::compare::{
    AdviceChange, Change, Changes, Conclusion, Digest, InstructionPair, JudgedPair, LoopPair,
    PairWarning,
};
use att_analysis::named::Name;
use att_capture::Launch;
use serde::{Deserialize, Serialize};

use crate::info::DispatchInfo;

/// One dispatch of a pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Side {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// Its traced waves.
    pub waves: u64,
    /// What a side file says of it, and of the launches like it.
    pub launch: Option<Launch>,
}

/// A dispatch of A and its partner in B.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Pair {
    /// The dispatch to compare with.
    pub a: Side,
    /// The dispatch to judge.
    pub b: Side,
    /// What the caller calls the capture that B is from.
    pub variant: String,
    /// What it all comes to.
    pub conclusion: Conclusion,
    /// The reasons to distrust the figures.
    pub warnings: Vec<PairWarning>,
    /// The median duration of the launches like it that were not traced, where a side file has any.
    pub median_duration_microseconds: Change,
    /// Their mean, which counts only where some launches changed and the median did not follow.
    pub mean_duration_microseconds: Change,
    /// How long the dispatch took on the whole GPU, where a side file says.
    pub duration_microseconds: Change,
    /// From its first launch to its last end, unless the trace ends before that.
    pub span_cycles: Change,
    /// The same in real time, where the trace has a clock.
    pub span_microseconds: Change,
    /// The executions in the mean iteration of the hottest loop, by the name of their unit.
    #[serde(with = "att_analysis::named::in_order")]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, Change>"))]
    pub executions_per_iteration: Vec<(Name, Change)>,
    /// The kernel's vector registers per lane. If only one side has the kernel's metadata, the other has no figure.
    pub vgprs: Change,
    /// Its LDS per workgroup, likewise.
    pub lds_bytes: Change,
    /// Its scratch memory per lane, likewise. Spilled registers go there.
    pub scratch_bytes: Change,
    /// The advice for either. This, the loops and the instructions are there only if both have their code.
    pub advice: Vec<AdviceChange>,
    /// The mean lifetime of a wave.
    pub mean_lifetime_cycles: Change,
    /// The instructions that it executed.
    pub executions_per_wave: Change,
    /// Its cycles, by the [name](crate::TimeClass::name) of their class, in the order of [`TimeClass::ALL`](crate::TimeClass::ALL).
    #[serde(with = "att_analysis::named::in_order")]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, Change>"))]
    pub time_cycles_per_wave: Vec<(Name, Change)>,
    /// The loops.
    pub loops: Vec<LoopPair>,
    /// The executed instructions, those that changed most first.
    pub instructions: Vec<InstructionPair>,
}

impl Pair {
    pub(super) fn of(
        variant: &str,
        sides: [&Digest; 2],
        judged: &JudgedPair,
        [a, b]: [Side; 2],
    ) -> Self {
        let changes = Changes::between(sides);
        Self {
            a,
            b,
            variant: variant.to_owned(),
            conclusion: judged.conclusion(sides),
            warnings: judged.warnings(sides),
            median_duration_microseconds: changes.of(Digest::median_microseconds),
            mean_duration_microseconds: changes.of(Digest::mean_microseconds),
            duration_microseconds: changes.of(Digest::duration_microseconds),
            span_cycles: changes.of(|side| side.span_cycles),
            span_microseconds: changes.of(|side| side.circumstances.span_microseconds),
            executions_per_iteration: changes.executions_per_iteration(),
            vgprs: changes.of_resource(|resources| resources.vgprs),
            lds_bytes: changes.of_resource(|resources| resources.lds_bytes),
            scratch_bytes: changes.of_resource(|resources| resources.scratch_bytes),
            advice: changes.advice(),
            mean_lifetime_cycles: changes.of(|side| side.mean_lifetime),
            executions_per_wave: changes.executions_per_wave(),
            time_cycles_per_wave: changes.time_cycles_per_wave(),
            loops: changes.loops(),
            instructions: changes.instructions(),
        }
    }
}
