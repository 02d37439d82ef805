//! What can keep a measure from being whole, which is mostly a cap. Each that applies is said in the answer's health.

use std::collections::BTreeSet;
use std::fmt;

/// A cap that was reached, or a part of a dispatch that its traces lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Shortfall {
    /// Loops lie more than 16 deep.
    LoopDepth,
    /// An instruction is reached from more than 64 others.
    WaysIn,
    /// A wave has more than 256 calls open.
    OpenCalls,
    /// A stream has more than 262,144 distinct instructions.
    TimedSites,
    /// A wait waits for more than 512 different instructions.
    WaitSources,
    /// Too many passages of barriers wait for the records of other waves.
    Meetings,
    /// A wave stays outside the chosen iterations for more than 65,536 instructions.
    WindowGap,
    /// More than 32 other waves run beside a schedule.
    OtherWaves,
    /// All traced waves end, but some on other compute units never do.
    RunningWaves,
}

/// Those of one analysis.
pub type Shortfalls = BTreeSet<Shortfall>;

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LoopDepth => "loops that lie more than 16 deep count as part of the loop around them",
            Self::WaysIn => "an instruction is reached from more than 64 others, so loops through it may be missed",
            Self::OpenCalls => "a wave has more than 256 calls open, so its returns may be taken for loops",
            Self::TimedSites => "there are more than 262,144 distinct instructions, and loops among the later ones are not timed",
            Self::WaitSources => "a wait waits for more than 512 different instructions, and the last stands for the rest",
            Self::Meetings => "a wave stands still for so long that some barriers' skews were taken without it",
            Self::WindowGap => "a wave comes back to the chosen iterations after more than 65,536 other instructions, and only its earlier part counts",
            Self::OtherWaves => "more than 32 other waves ran beside the schedule, and the later ones are left out",
            Self::RunningWaves => "a trace lacks the ends of some waves on other compute units, so launches, occupancy and the span fall short",
        })
    }
}
