//! The parts of reports. Each serialises to the JSON of the command with the same name, and fields that
//! only the text of `att` shows are left out of that.
//!
//! Cycles are those of the shader clock. A share is a fraction from 0 to 1.

pub use att_analysis::NextOccupancy;
pub use att_analysis::advice::{Advice, Figure, Outlook, PoorSample, Rates, Traffic, UnitFigures};
pub use att_analysis::compare::{
    AdviceChange, CaptureVerdict, Change, Conclusion, InstructionPair, KernelChange, LoopPair,
    PairWarning,
};
pub use att_analysis::figures::{Location, LoopFigures, SourceLine, Spread};
pub use att_analysis::iteration::{IterationFigures, IterationPart, PhaseFigures};
pub use att_capture::{Gpu, Launch, OtherLaunches};

pub use crate::check::{
    Check, CheckFinding, DispatchVerdict, FileVerdict, Judgement, StreamFigures, Verdict,
};
pub use crate::diff::{DiffReport, Pair, Side};
pub use crate::info::DispatchInfo;
pub use crate::markers::{KernelMarkers, MarkerReport};
pub use crate::requests::answers::*;
pub use crate::scan::{ScanReport, ScannedDispatch, ScannedEvent};
pub use att_analysis::markers::{MarkerRow, NamedMarker};
pub use att_capture::recapture::Recapture;
