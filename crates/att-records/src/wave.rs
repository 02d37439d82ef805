//! Waves, as a sink receives them.

use crate::{Instruction, Pc, coded_enum};

coded_enum! {
    /// What a wave is doing during one span of its timeline.
    WaveState {
        /// The slot holds no wave.
        #[default]
        Empty = 0 "empty",
        /// Launched, but nothing has issued yet.
        Idle = 1 "idle",
        /// Issuing instructions.
        Exec = 2 "exec",
        /// In a wait instruction or at a barrier.
        Wait = 3 "wait",
        /// Ready, but the unit it needs is busy.
        Stall = 4 "stall",
    }
}

/// One span of a wave's timeline. Spans lie end to end from the wave's `begin`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct StateSpan {
    /// What the wave was doing.
    pub state: WaveState,
    /// For how many cycles. It saturates, as [`Instruction::duration`] does.
    pub duration: i32,
}

/// Where and when a traced wave ran.
///
/// `end`, `contexts` and `complete` are final only in a wave's [last](WavePiece::is_last) piece.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct WaveInfo {
    /// Counts the stream's traced waves from 0 in order of launch.
    pub id: u64,
    /// The [shader engine](crate::StreamInfo::engine) of its stream.
    #[cfg_attr(feature = "serde", serde(default))]
    pub engine: Option<u32>,
    /// How often the decoder's source of instructions had been changed when it was launched. Its PCs refer to
    /// the code as it was then.
    #[cfg_attr(feature = "serde", serde(default))]
    pub code_version: u32,
    /// The [`index`](crate::Dispatch::index) of the latest dispatch on its micro engine and pipe.
    pub dispatch: Option<u32>,
    /// The address it was launched at, or [`Pc::NULL`] if the trace lacks its launch.
    pub entry: Pc,
    /// Its compute unit. From gfx10 on, the workgroup processor plus 128 times the shader array.
    pub cu: u8,
    /// Its SIMD.
    pub simd: u8,
    /// Its slot on that SIMD.
    pub slot: u8,
    /// The micro engine that launched it.
    pub me: u8,
    /// The pipe that launched it.
    pub pipe: u8,
    /// The hardware's number for its workgroup, where the launch token has one. Numbers are reused.
    pub workgroup: Option<u8>,
    /// How many waves its dispatch had launched on its compute unit before it, on any SIMD. The waves
    /// of a workgroup follow each other.
    pub launch_order: u32,
    /// How many lanes it was launched with. 0, and from gfx10 on a number above 64, mean unknown.
    pub lanes: u8,
    /// Its cluster on gfx1250, or 0.
    pub cluster: u8,
    /// How many context saves (gfx9), or saves and restores (later), it went through.
    pub contexts: u8,
    /// When it was launched.
    pub begin: i64,
    /// When it ended. If it is not `complete`, a time just after its last instruction, or 0.
    pub end: i64,
    /// Whether the trace holds its end.
    pub complete: bool,
}

/// A run of one wave's instructions and timeline, lent to a [`Sink`](crate::Sink).
///
/// A short wave is one piece. A long one comes in consecutive pieces, between which come the pieces
/// of other waves; [`WaveInfo::id`] tells them apart. A piece's instructions and timeline need not
/// cover the same stretch of time, and either can be empty.
#[derive(Clone, Copy, Debug)]
pub struct WavePiece<'a> {
    pub(crate) parts: crate::raw::PieceParts<'a>,
    /// What holds the parts, if that can be shared.
    pub(crate) owner: Option<&'a std::sync::Arc<crate::kept::SharedPiece>>,
}

impl<'a> WavePiece<'a> {
    /// The wave that this piece belongs to.
    pub fn info(&self) -> &'a WaveInfo {
        self.parts.info
    }

    /// Whether no piece of this wave came before.
    pub fn is_first(&self) -> bool {
        self.parts.first
    }

    /// Whether no piece of this wave comes after.
    pub fn is_last(&self) -> bool {
        self.parts.last
    }

    /// How many instructions the wave's earlier pieces held.
    pub fn first_index(&self) -> u64 {
        self.parts.first_index
    }

    /// The instructions, in program order.
    #[inline]
    pub fn instructions(
        &self,
    ) -> impl ExactSizeIterator<Item = Instruction> + DoubleEndedIterator + Clone + use<'a> {
        self.parts.instructions(0..self.parts.timings.len().min(self.parts.sites.len()))
    }

    /// The spans of the timeline that follow those of the wave's earlier pieces.
    pub fn timeline(&self) -> &'a [StateSpan] {
        self.parts.timeline
    }

    /// The program counter of every [`Site`](crate::Site) so far, by its index. It only ever grows
    /// within a stream, and can hold sites that no wave executed. Where code is replaced, the old and the new
    /// have different sites with the same program counter.
    pub fn pcs(&self) -> &'a [Pc] {
        self.parts.pcs
    }

    /// No later piece, of any wave, has an instruction that begins before this time.
    ///
    /// A sink that relates waves to each other can forget what lies further back. The bound holds
    /// as long as the stream's clock does not step backwards. Unless whole waves are wanted, it holds
    /// for records of the [other SIMD](crate::OtherSimd) too.
    pub fn horizon(&self) -> i64 {
        self.parts.horizon
    }
}
