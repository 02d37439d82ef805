//! `att schedule`: one wave or one iteration, instruction by instruction.
//!
//! It takes three passes: for the hottest loop, to choose a stretch, and to record that.

use std::collections::HashMap;
use std::sync::Arc;

use att_analysis::figures::Location;
use att_analysis::measures::schedule::{
    Candidates, ChosenStretch, RecordedStretch, ScheduleRecorder,
};
use att_analysis::model::{effects, mnemonic};
use att_analysis::named::Name;
use att_analysis::words::unit_name;
use att_decoder::Instruction;
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::{HottestLoops, Plan, gather};
use crate::info::DispatchInfo;
use crate::pass::Pass;
use crate::request::Request;
use crate::{Error, Inspector};

/// Asks for one stretch of one wave, beside the other waves of its SIMD.
///
/// That is the median iteration of the hottest loop or, without a loop, the median wave. With a [`Window`](crate::Window)
/// it is what the window has of a wave, and the median one if it has several.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Schedule {}

/// The answer to [`Schedule`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchSchedule {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// `None` if no wave has an instruction to show.
    pub stretch: Option<ScheduledStretch>,
    /// Its instructions, in order.
    pub instructions: Vec<ScheduledInstruction>,
    /// How many more it has than can be listed.
    pub instructions_left_out: u64,
}

/// The part of a wave that a schedule shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScheduledStretch {
    /// The shader engine, if the name of its trace has one.
    pub engine: Option<u32>,
    /// The wave's number in that trace.
    pub wave: u64,
    /// Its SIMD.
    pub simd: u8,
    /// Its slot.
    pub slot: u8,
    /// The iteration of the hottest loop, from 0, if the stretch was chosen as one.
    pub iteration: Option<u64>,
    /// When its first instruction began, on the clock of its trace.
    pub begin_cycles: i64,
    /// From then until the instruction after its last, or the end of the wave.
    pub length_cycles: i64,
    /// Of how many stretches it is the median.
    pub median_of: u64,
    /// The numbers of the other waves that the SIMD ran meanwhile.
    pub other_waves: Vec<u64>,
}

/// One execution of an instruction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScheduledInstruction {
    /// Its place among the records of its wave, from 0.
    pub position: u64,
    /// The instruction, if it has a place in the code.
    pub at: Option<Location>,
    /// The name of its unit or, without a place, of its record's category.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub unit: Name,
    /// Its first attempt to issue, from the beginning of the stretch.
    pub start_cycles: i64,
    /// From then until the issue.
    pub stall_cycles: u32,
    /// From then until its end.
    pub duration_cycles: i32,
    /// For a wait, the memory instructions that it waited for, oldest first.
    pub waited_for: Vec<ScheduledAccess>,
    /// For each of the [other waves](ScheduledStretch::other_waves), what that was doing at the issue.
    pub beside: Vec<Option<Beside>>,
}

/// An execution of a memory instruction that a wait waited for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScheduledAccess {
    /// Its place among the records of its wave.
    pub position: u64,
    /// The id of its code object.
    pub code_object: u64,
    /// Its address there.
    pub address: u64,
    /// When it was issued. That is negative if it was before the stretch.
    pub issue_cycles: i64,
}

/// The latest instruction that another wave had begun.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Beside {
    /// Its address, if it has a place.
    pub address: Option<u64>,
    /// Its mnemonic or, without a place, its record's category.
    pub mnemonic: String,
    /// Whether it had yet to issue.
    pub is_stalled: bool,
}

impl Request for Schedule {
    type Analysis = ScheduleRecorder;
    type Answer = DispatchSchedule;

    fn plan(&self, inspector: &Inspector) -> Result<Plan<'_, ScheduleRecorder>, Error> {
        let loops = HottestLoops::find(inspector)?;
        let choosing = Plan::new(|trace| {
            Candidates::new(
                trace.name(),
                trace.engine(),
                inspector.window.clone(),
                loops.of(trace).clone(),
            )
        });
        // By the name of the trace, and the position of the dispatch.
        let mut chosen = HashMap::<Arc<str>, Arc<HashMap<u64, ChosenStretch>>>::new();
        let keep = |stretch: Option<ChosenStretch>| {
            if let Some(stretch) = stretch {
                Arc::make_mut(chosen.entry(stretch.trace.clone()).or_default())
                    .insert(stretch.position, stretch);
            }
            Ok(())
        };
        gather(
            &Pass::with_any_window(inspector)?,
            &choosing.ignoring_window(),
            |_, stretch| stretch.clone(),
            keep,
        )?;
        let recording = Plan::new(move |trace| {
            ScheduleRecorder::new(
                trace.code().clone(),
                chosen.get(trace.name()).cloned().unwrap_or_default(),
            )
        });
        Ok(recording.ignoring_window())
    }

    fn weight(&self, recording: &Option<RecordedStretch>) -> i64 {
        recording.as_ref().map_or(0, |recording| recording.stretch.weight.max(1))
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        recording: &Option<RecordedStretch>,
    ) -> DispatchSchedule {
        let Some(recording) = recording else {
            return DispatchSchedule {
                info,
                stretch: None,
                instructions: Vec::new(),
                instructions_left_out: 0,
            };
        };
        let stretch = &recording.stretch;
        let numbered = (stretch.first..).zip(&recording.own);
        let instructions =
            numbered.map(|(position, one)| describe(dispatch, recording, position, one));
        DispatchSchedule {
            info,
            instructions: instructions.collect(),
            instructions_left_out: (stretch.last + 1 - stretch.first)
                .saturating_sub(recording.own.len() as u64),
            stretch: Some(ScheduledStretch {
                engine: stretch.engine,
                wave: stretch.wave,
                simd: stretch.simd,
                slot: stretch.slot,
                iteration: stretch.iteration,
                begin_cycles: stretch.begin,
                length_cycles: stretch.end - stretch.begin,
                median_of: stretch.median_of,
                other_waves: recording.others.keys().copied().collect(),
            }),
        }
    }
}

fn describe(
    dispatch: &JoinedDispatch,
    recording: &RecordedStretch,
    position: u64,
    instruction: &Instruction,
) -> ScheduledInstruction {
    let code = dispatch.code();
    let origin = recording.stretch.begin;
    let issue = instruction.time + i64::from(instruction.stall);
    let beside = recording.others.values().map(|other| {
        let one = other.at(issue)?;
        Some(Beside {
            address: one.is_placed().then_some(one.pc.address),
            mnemonic: match one.is_placed() {
                true => mnemonic(code, one.pc).into_owned(),
                false => one.category.name().to_owned(),
            },
            is_stalled: one.time + i64::from(one.stall) > issue,
        })
    });
    let awaited = recording.awaited.get(&position).into_iter().flatten().map(|(pc, access)| {
        ScheduledAccess {
            position: access.position,
            code_object: pc.code_object,
            address: pc.address,
            issue_cycles: access.issued - origin,
        }
    });
    let generation = dispatch.trace().generation().filter(|_| instruction.is_placed());
    let unit = generation.and_then(|generation| effects(code, instruction.pc, generation).unit);
    ScheduledInstruction {
        position,
        at: instruction.is_placed().then(|| dispatch.location(instruction.pc)),
        unit: unit.map_or(instruction.category.name(), unit_name),
        start_cycles: instruction.time - origin,
        stall_cycles: instruction.stall,
        duration_cycles: instruction.duration,
        waited_for: awaited.collect(),
        beside: beside.collect(),
    }
}
