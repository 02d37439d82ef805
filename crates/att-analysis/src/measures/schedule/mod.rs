//! One stretch of one wave, beside the other waves of its SIMD. It takes a pass to choose the stretch, and one
//! to record it.

mod choice;
mod recorder;

pub use choice::{Candidates, ChosenStretch};
pub use recorder::{Neighbour, RecordedStretch, ScheduleRecorder};
