//! `att schedule`: one wave or one iteration, instruction by instruction.
//!
//! It takes three passes: for the hottest loop, to choose a stretch, and to record that.

mod choice;
mod recorder;

use std::collections::HashMap;

use att_decoder::{Instruction, Trace};
use serde::Serialize;

use crate::gather::Joined;
use crate::reports::{DispatchInfo, Location};
use crate::request::{self, EMPTY_WINDOW, NO_INSTRUCTIONS, Order, Query, Tally};
use crate::window::HottestLoops;
use crate::words::unit_name;
use crate::{Error, Request, Window};
use choice::{Choosing, Stretch};
use recorder::{Recorder, Recording};

/// Asks for one stretch of one wave, beside the other waves of its SIMD.
///
/// That is the median iteration of the hottest loop or, without a loop, the median wave. With a [`Window`]
/// it is what the window has of a wave, and the median one if it has several.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Schedule {}

impl Schedule {
    /// The request.
    pub fn new() -> Self {
        Self::default()
    }
}

/// The answer to [`Schedule`].
#[derive(Clone, Debug, Serialize)]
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
#[derive(Clone, Debug, Serialize)]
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
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ScheduledInstruction {
    /// Its place among the records of its wave, from 0.
    pub position: u64,
    /// The instruction, if it has a place in the code.
    pub at: Option<Location>,
    /// The name of its unit or, without a place, of its record's category.
    pub unit: &'static str,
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
#[derive(Clone, Debug, Serialize)]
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
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Beside {
    /// Its address, if it has a place.
    pub address: Option<u64>,
    /// Its mnemonic or, without a place, its record's category.
    pub mnemonic: String,
    /// Whether it had yet to issue.
    pub is_stalled: bool,
}

impl AsRef<DispatchInfo> for DispatchSchedule {
    fn as_ref(&self) -> &DispatchInfo {
        &self.info
    }
}

impl Request for Schedule {
    type Answer = DispatchSchedule;

    fn run(&self, order: Order<'_, DispatchSchedule>) -> Result<Tally, Error> {
        let window = &order.inspector.window;
        let whole = order.inspector.within(Window::new());
        let loops = HottestLoops::find(&whole)?;
        let (stretches, _) = request::collect(&Choosing { window, loops: &loops }, &whole)?;
        let mut chosen = HashMap::<_, HashMap<_, _>>::new();
        for stretch in stretches.into_iter().flatten() {
            chosen.entry(stretch.trace.to_string()).or_default().insert(stretch.position, stretch);
        }
        let lack = if window.is_whole() { NO_INSTRUCTIONS } else { EMPTY_WINDOW };
        let Order { most, take, .. } = order;
        request::run(
            &Showing { chosen: &chosen, window, lack },
            Order { inspector: &whole, most, take },
        )
    }
}

struct Showing<'a> {
    /// By the name of the trace, and the position of the dispatch.
    chosen: &'a HashMap<String, HashMap<u64, Stretch>>,
    window: &'a Window,
    lack: &'static str,
}

impl<'a> Query for Showing<'a> {
    type Analysis = Recorder<'a>;
    type Answer = DispatchSchedule;

    fn analysis(&self, trace: &Trace) -> Recorder<'a> {
        Recorder::new(trace, self.chosen.get(trace.name()))
    }

    fn weight(&self, recording: &Option<Recording>) -> i64 {
        recording.as_ref().map_or(0, |recording| recording.stretch.weight.max(1))
    }

    fn answer(
        &self,
        dispatch: &Joined<'_>,
        info: DispatchInfo,
        recording: Option<Recording>,
    ) -> DispatchSchedule {
        let info = DispatchInfo { window: self.window.in_words(), ..info };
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
            numbered.map(|(position, one)| describe(dispatch, &recording, position, one));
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

    fn lack(&self) -> String {
        self.lack.to_owned()
    }
}

fn describe(
    dispatch: &Joined<'_>,
    recording: &Recording,
    position: u64,
    instruction: &Instruction,
) -> ScheduledInstruction {
    use att_analysis::measures::{effects, mnemonic};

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
    let awaited =
        recording.awaited.get(&position).into_iter().flatten().map(|access| ScheduledAccess {
            position: access.index,
            code_object: access.pc.code_object,
            address: access.pc.address,
            issue_cycles: access.issued - origin,
        });
    let unit = effects(code, instruction.pc, dispatch.generation())
        .unit
        .filter(|_| instruction.is_placed());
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
