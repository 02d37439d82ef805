//! Waves as the trace gives them, before any instruction is placed in the code.

use crate::raw::{Anchor, Buffers, Circumstances, Timing};
use crate::{Category, Instruction, Pc, StateSpan, WaveInfo};

/// Times are kept so far from the ends of their type that adding cycles cannot overflow.
const MAX_TIME: i64 = 1 << 61;

/// A run of one wave's instructions and timeline, without program counters.
///
/// The hardware names an address only at a wave's launch and after its indirect jumps. These are the
/// wave's [anchors](Self::anchors), from which `att-stitch` works out all others. A long wave comes in
/// consecutive pieces, which [`WaveInfo::id`] ties together.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RawPiece {
    #[doc(hidden)]
    pub info: WaveInfo,
    #[doc(hidden)]
    pub circumstances: Circumstances,
    #[doc(hidden)]
    pub buffers: Buffers,
    #[doc(hidden)]
    pub last: bool,
    /// No instruction that the machine has yet to deliver, this piece's included, begins earlier.
    #[doc(hidden)]
    pub horizon: i64,
}

impl RawPiece {
    /// A whole wave that has no instruction yet. The first is at the `entry` of `info`, if it has one.
    pub fn new(mut info: WaveInfo) -> Self {
        info.begin = info.begin.clamp(-MAX_TIME, MAX_TIME);
        info.end = info.end.clamp(-MAX_TIME, MAX_TIME);
        let mut piece = Self { info, last: true, horizon: i64::MIN, ..Self::default() };
        if !info.entry.is_null() {
            piece.push_anchor(info.entry);
        }
        piece
    }

    /// Adds an instruction to a wave that [`new`](Self::new) has made. The arguments mean what the fields
    /// of [`Instruction`] do.
    pub fn push_instruction(&mut self, category: Category, time: i64, duration: i32, stall: u32) {
        let time = time.clamp(-MAX_TIME, MAX_TIME);
        self.buffers.timings.push(Timing::new(category, time, duration.into(), stall.into()));
    }

    /// Says that the next instruction to be [pushed](Self::push_instruction) is at `pc`.
    pub fn push_anchor(&mut self, pc: Pc) {
        self.buffers.anchors.push(Anchor { index: self.buffers.timings.len() as u64, pc });
    }

    /// The wave that this piece belongs to.
    pub fn info(&self) -> &WaveInfo {
        &self.info
    }

    /// Whether no piece of this wave comes after.
    pub fn is_last(&self) -> bool {
        self.last
    }

    /// The instructions in the order of their issue. None is [placed](Instruction::is_placed).
    pub fn instructions(&self) -> impl ExactSizeIterator<Item = Instruction> + Clone {
        self.buffers.timings.iter().map(Timing::unplaced)
    }

    /// The spans of the timeline that follow those of the wave's earlier pieces.
    pub fn timeline(&self) -> &[StateSpan] {
        &self.buffers.timeline
    }

    /// The addresses that the trace names, each with the index of its instruction in the whole wave.
    /// [`Pc::NULL`] marks a jump whose target the trace lacks.
    pub fn anchors(&self) -> impl ExactSizeIterator<Item = (u64, Pc)> + Clone {
        self.buffers.anchors.iter().map(|anchor| (anchor.index, anchor.pc))
    }
}
