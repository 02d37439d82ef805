//! Recording the chosen stretch, and what the other waves of its SIMD did meanwhile.

use std::collections::{BTreeMap, HashMap};

use att_analysis::Analysis;
use att_analysis::measures::{Awaited, Dependencies};
use att_decoder::{Generation, Instruction, Sink, Trace, Wants, WavePiece};

use super::choice::Stretch;
use crate::filter::position_of;

/// How many instructions a schedule lists.
const MAX_INSTRUCTIONS: usize = 20_000;

/// How many other waves stand beside it, and how many instructions are kept of each.
const MAX_OTHER_WAVES: usize = 32;
const MAX_OTHER_INSTRUCTIONS: usize = 4 * MAX_INSTRUCTIONS;

/// Another wave during the stretch.
#[derive(Default)]
pub(super) struct Other {
    /// From the last one that began before the stretch.
    instructions: Vec<Instruction>,
    /// From when on nothing is known of it.
    until: Option<i64>,
}

impl Other {
    /// The latest instruction that it had begun at `time`.
    pub(super) fn at(&self, time: i64) -> Option<&Instruction> {
        let begun = self.instructions.partition_point(|one| one.time <= time);
        self.instructions[..begun].last().filter(|_| self.until.is_none_or(|until| time < until))
    }
}

pub(super) struct Recording {
    pub(super) stretch: Stretch,
    pub(super) own: Vec<Instruction>,
    /// By the place of the wait in its wave.
    pub(super) awaited: HashMap<u64, Vec<Awaited>>,
    pub(super) others: BTreeMap<u64, Other>,
}

pub(super) struct Recorder<'a> {
    /// The stretches that were chosen in this trace, by the position of their dispatch.
    chosen: Option<&'a HashMap<u64, Stretch>>,
    dependencies: Dependencies,
    recording: Option<Recording>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(trace: &Trace, chosen: Option<&'a HashMap<u64, Stretch>>) -> Self {
        let generation = trace.generation().unwrap_or(Generation::Gfx9);
        Self {
            chosen,
            dependencies: Dependencies::new(trace.code().clone(), generation),
            recording: None,
        }
    }
}

impl Recording {
    fn add_own(&mut self, piece: &WavePiece<'_>, dependencies: &mut Dependencies) {
        let first = self.stretch.first;
        let listed = first..=self.stretch.last.min(first + MAX_INSTRUCTIONS as u64 - 1);
        let numbered = (piece.first_index()..).zip(piece.instructions());
        self.own.extend(numbered.filter(|(index, _)| listed.contains(index)).map(|(_, one)| one));
        dependencies.follow(piece, |access| {
            if listed.contains(&access.wait_index) {
                self.awaited.entry(access.wait_index).or_default().push(access);
            }
        });
    }

    fn add_other(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let Stretch { begin, end, .. } = self.stretch;
        let is_new = !self.others.contains_key(&info.id);
        if info.begin >= end || is_new && self.others.len() == MAX_OTHER_WAVES {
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

impl Sink for Recorder<'_> {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let Some(stretch) = self.chosen.and_then(|chosen| chosen.get(&position_of(info.dispatch)))
        else {
            return;
        };
        let recording = self.recording.get_or_insert_with(|| Recording {
            stretch: stretch.clone(),
            own: Vec::new(),
            awaited: HashMap::new(),
            others: BTreeMap::new(),
        });
        if info.id == stretch.wave {
            recording.add_own(piece, &mut self.dependencies);
        } else if info.simd == stretch.simd {
            recording.add_other(piece);
        }
    }
}

impl Analysis for Recorder<'_> {
    type Output = Option<Recording>;

    fn merge(&mut self, other: Self) {
        self.recording = self.recording.take().or(other.recording);
    }

    fn finish(self) -> Option<Recording> {
        self.recording
    }
}
