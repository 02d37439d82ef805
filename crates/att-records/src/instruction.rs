//! Executed instructions.

use crate::{Pc, coded_enum};

coded_enum! {
    /// What the hardware reported an executed instruction to be.
    Category {
        /// No instruction.
        #[default]
        None = 0 "none",
        /// Scalar memory.
        Smem = 1 "smem",
        /// Scalar arithmetic, indirect jumps included.
        Salu = 2 "salu",
        /// Vector memory: buffer, global, scratch and image.
        Vmem = 3 "vmem",
        /// Flat memory.
        Flat = 4 "flat",
        /// Local data share.
        Lds = 5 "lds",
        /// Vector arithmetic, matrix instructions included.
        Valu = 6 "valu",
        /// A branch that was taken.
        Jump = 7 "jump",
        /// A branch that was not taken.
        Next = 8 "next",
        /// An instruction that needs no execution unit, such as a wait or `s_nop`.
        Immediate = 9 "immediate",
        /// Time spent in a trap handler or saved away.
        Context = 10 "context",
        /// A message: `s_sendmsg`, arrival at a barrier, or the end of the program.
        Message = 11 "message",
        /// Ray tracing.
        Bvh = 12 "bvh",
        /// Issued on gfx9, but the token with its type never came.
        Untyped = 14 "untyped",
    }
}

/// A small number that stands for one [`Pc`] throughout one stream.
///
/// Sites are dense, so a sink can keep totals per instruction in a vector instead of a hash map.
/// Their order means nothing, and another stream numbers its sites afresh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Site(pub(crate) u32);

impl Site {
    /// The site of every instruction that could not be placed. Its index is 0.
    pub const UNPLACED: Self = Self(0);

    /// The index into [`WavePiece::pcs`](crate::WavePiece::pcs).
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// One execution of one instruction by one wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Instruction {
    /// When the wave first tried to issue it.
    pub time: i64,
    /// Cycles from `time` to the end of issue (gfx9) or of execution (later), the stall included.
    /// Damaged traces and inserted barrier waits can make it zero or negative. It saturates after about
    /// a second, which [`Limit::Cycles`](crate::Limit::Cycles) reports.
    pub duration: i32,
    /// Cycles from `time` until it issued. It saturates with `duration`.
    pub stall: u32,
    /// Its kind.
    pub category: Category,
    /// Stands for `pc` in this stream.
    pub site: Site,
    /// Where it is, or [`Pc::NULL`] if it could not be placed.
    pub pc: Pc,
}

impl Instruction {
    /// `time` plus `duration`.
    #[inline]
    pub const fn end(&self) -> i64 {
        self.time.wrapping_add(self.duration as i64)
    }

    /// Whether its program counter is known.
    #[inline]
    pub const fn is_placed(&self) -> bool {
        self.site.0 != 0
    }
}
