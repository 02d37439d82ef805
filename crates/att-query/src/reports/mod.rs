//! The parts of reports. Each serialises to the JSON of the command with the same name, and fields that
//! only the text of `att` shows are left out of that.
//!
//! Cycles are those of the shader clock. A share is a fraction from 0 to 1.

mod common;

pub use crate::advice::{Advice, Outlook, Traffic, UnitFigures};
pub use crate::check::{
    Check, CheckFinding, DispatchVerdict, FileVerdict, Judgement, StreamFigures, Verdict,
};
pub use crate::diff::{
    AdviceChange, CaptureVerdict, Change, Conclusion, InstructionPair, KernelChange, LoopPair,
    Pair, PairWarning, Side,
};
pub use crate::markers::{KernelMarkers, MarkerReport, MarkerRow, NamedMarker};
pub use crate::requests::reports::*;
pub use crate::scan::{ScanReport, ScannedDispatch, ScannedEvent};
pub use att_capture::{Gpu, Launch, OtherLaunches};
pub use common::{DispatchInfo, Location, LoopFigures, SourceLine, Spread};
