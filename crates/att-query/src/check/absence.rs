//! Why no wave of a dispatch was traced, and what to trace instead.

use std::collections::BTreeSet;

use att_analysis::Overview;
use att_analysis::measures::ActiveUnits;
use att_decoder::{Severity, Trace};

use super::{CheckFinding, Recapture};
use crate::JoinedDispatch;
use att_capture::recapture::SECOND_ARRAY;

impl JoinedDispatch {
    /// Why none of its instructions was traced, if none was, and what to capture in its place.
    pub fn absence(&self, overview: &Overview) -> Option<CheckFinding> {
        if self.seen.waves == 0 {
            return Some(no_traced_waves(&overview.active_units, self.trace()));
        }
        (overview.profile.waves == 0).then(|| {
            CheckFinding::of_capture(
                "no_instructions",
                Severity::Note,
                "the waves were traced for occupancy only",
                Recapture::Instructions,
                self.trace(),
            )
        })
    }
}

fn no_traced_waves(units: &ActiveUnits, trace: &Trace) -> CheckFinding {
    let active_cus: BTreeSet<u8> = units.active.iter().map(|&(cu, _)| cu).collect();
    let (message, recapture) = cause_and_remedy(units, &active_cus);
    CheckFinding::of_capture("no_traced_waves", Severity::Note, message, recapture, trace)
        .with("traced_cu", units.traced.first().copied())
        .with("active_cus", Vec::from_iter(active_cus))
}

fn cause_and_remedy(units: &ActiveUnits, active_cus: &BTreeSet<u8>) -> (String, Recapture) {
    let traced = units.traced.first().copied();
    let selectable = units.active.iter().filter(|(cu, _)| *cu < SECOND_ARRAY);
    let Some(&(cu, simd)) = selectable.min_by_key(|(cu, _)| Some(*cu) != traced) else {
        let message = match units.active.is_empty() {
            true => "no wave ran on the traced engines",
            false => {
                "waves ran only in the second shader array, which cannot be selected for tracing"
            }
        };
        return (message.to_owned(), Recapture::MoreEngines);
    };
    let listed = Vec::from_iter(active_cus.range(..SECOND_ARRAY).map(u8::to_string)).join(", ");
    let message = match (traced, units.traced_simd) {
        (Some(traced), Some(traced_simd)) if traced == cu => {
            format!(
                "no wave ran on the traced SIMD {traced_simd} of CU {cu}, but some did on its SIMD {simd}"
            )
        }
        (Some(traced), _) => {
            format!("no wave was traced on CU {traced}; waves ran on CUs {listed}")
        }
        (None, _) => format!(
            "no wave was traced, and the folder does not say where one would have been; waves ran on CUs {listed}"
        ),
    };
    (message, Recapture::OtherUnit { cu, simd: units.traced_simd.map(|_| simd) })
}
