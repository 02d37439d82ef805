//! RecordedStretch the chosen stretch, and what the other waves of its SIMD did meanwhile.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use att_stream::{Code, Instruction, Pc, Sink, StreamInfo, Wants, WavePiece};

use super::choice::ChosenStretch;
use crate::model::{Outstanding, Retimer, Walker, position_of};
use crate::{Analysis, Shortfall, Shortfalls};

/// How many instructions a schedule lists.
const MAX_INSTRUCTIONS: usize = 20_000;

/// How many other waves stand beside it, and how many instructions are kept of each.
const MAX_OTHER_WAVES: usize = 32;
const MAX_OTHER_INSTRUCTIONS: usize = 4 * MAX_INSTRUCTIONS;

/// Another wave during the stretch.
#[derive(Debug, Default)]
pub struct Neighbour {
    /// From the last one that began before the stretch.
    instructions: Vec<Instruction>,
    /// From when on nothing is known of it.
    until: Option<i64>,
}

impl Neighbour {
    /// The latest instruction that it had begun at `time`.
    pub fn at(&self, time: i64) -> Option<&Instruction> {
        let begun = self.instructions.partition_point(|one| one.time <= time);
        self.instructions[..begun].last().filter(|_| self.until.is_none_or(|until| time < until))
    }
}

/// The result of a [`ScheduleRecorder`].
#[derive(Debug)]
#[non_exhaustive]
pub struct RecordedStretch {
    /// What was chosen.
    pub stretch: ChosenStretch,
    /// Its instructions, as far as they are listed.
    pub own: Vec<Instruction>,
    /// What each wait waited for, by the place of the wait in its wave.
    pub awaited: HashMap<u64, Vec<(Pc, Outstanding)>>,
    /// The other waves of the SIMD, by their numbers.
    pub others: BTreeMap<u64, Neighbour>,
    lacks_others: bool,
}

/// Records the stretch that was chosen for a dispatch.
#[derive(Debug)]
pub struct ScheduleRecorder {
    code: Code,
    /// The stretches that were chosen in this trace, by the position of their dispatch.
    chosen: Arc<HashMap<u64, ChosenStretch>>,
    /// It exists once the stream has begun.
    walker: Option<Walker>,
    retimer: Option<Retimer>,
    recording: Option<RecordedStretch>,
}

impl ScheduleRecorder {
    /// For one dispatch of a trace that ran `code`, and in which these stretches were `chosen`.
    pub fn new(code: Code, chosen: Arc<HashMap<u64, ChosenStretch>>) -> Self {
        Self { code, chosen, walker: None, retimer: None, recording: None }
    }
}

impl RecordedStretch {
    fn add_own(&mut self, piece: &WavePiece<'_>, walker: &mut Walker) {
        let first = self.stretch.first;
        let listed = first..=self.stretch.last.min(first + MAX_INSTRUCTIONS as u64 - 1);
        walker.walk(piece, |executed| {
            if !listed.contains(&executed.position) {
                return;
            }
            self.own.push(executed.instruction);
            if !executed.awaited.is_empty() {
                let placed = executed
                    .awaited
                    .iter()
                    .map(|&access| (piece.pcs()[access.site.index()], access));
                self.awaited.insert(executed.position, placed.collect());
            }
        });
    }

    fn add_other(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let ChosenStretch { begin, end, .. } = self.stretch;
        let is_new = !self.others.contains_key(&info.id);
        if info.begin >= end {
            return;
        }
        if is_new && self.others.len() == MAX_OTHER_WAVES {
            self.lacks_others = true;
            return;
        }
        let other = self.others.entry(info.id).or_default();
        for instruction in piece.instructions().filter(|one| one.time < end) {
            if instruction.time <= begin {
                other.instructions.clear();
            }
            if other.instructions.len() < MAX_OTHER_INSTRUCTIONS {
                other.instructions.push(instruction);
            } else {
                other.until.get_or_insert(instruction.time);
            }
        }
        if piece.is_last() {
            other.until.get_or_insert(info.end);
            if info.end <= begin || other.instructions.is_empty() {
                self.others.remove(&info.id);
            }
        }
    }
}

impl Sink for ScheduleRecorder {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.walker = Some(Walker::new(self.code.clone(), stream.generation));
        self.retimer = Some(Retimer::new(&self.code, stream.generation));
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let Some(stretch) = self.chosen.get(&position_of(info.dispatch)) else { return };
        let Some((walker, retimer)) = self.walker.as_mut().zip(self.retimer.as_mut()) else {
            return;
        };
        let piece = &retimer.retime(piece);
        let recording = self.recording.get_or_insert_with(|| RecordedStretch {
            stretch: stretch.clone(),
            own: Vec::new(),
            awaited: HashMap::new(),
            others: BTreeMap::new(),
            lacks_others: false,
        });
        if info.id == stretch.wave {
            recording.add_own(piece, walker);
        } else if info.simd == stretch.simd {
            recording.add_other(piece);
        }
    }
}

impl Analysis for ScheduleRecorder {
    type Output = Option<RecordedStretch>;

    fn merge(&mut self, other: Self) {
        self.recording = self.recording.take().or(other.recording);
    }

    fn shortfalls(recording: &Option<RecordedStretch>) -> Shortfalls {
        recording
            .iter()
            .filter(|recording| recording.lacks_others)
            .map(|_| Shortfall::OtherWaves)
            .collect()
    }

    fn finish(self) -> Option<RecordedStretch> {
        self.recording
    }
}
