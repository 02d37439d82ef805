//! Why no wave of a dispatch was traced, and what to trace instead.

use std::collections::BTreeSet;

use att_analysis::measures::ActiveUnits;
use att_decoder::Severity;

use super::CheckFinding;

/// Compute units from this number on are in the second shader array.
const SECOND_ARRAY: u8 = 0x80;

const TRACE_MORE: &str =
    "trace more engines with --att-shader-engine-mask, or launch a larger grid";

pub(super) fn explain_absence(units: &ActiveUnits) -> CheckFinding {
    let active_cus: BTreeSet<u8> = units.active.iter().map(|&(cu, _)| cu).collect();
    let (message, remedy) = cause_and_remedy(units, &active_cus);
    CheckFinding::new("no_traced_waves", Severity::Note, message, remedy)
        .with("traced_cu", units.traced.first().copied())
        .with("active_cus", Vec::from_iter(active_cus))
}

fn cause_and_remedy(units: &ActiveUnits, active_cus: &BTreeSet<u8>) -> (String, String) {
    let traced = units.traced.first().copied().unwrap_or(0);
    let selectable = units.active.iter().filter(|(cu, _)| *cu < SECOND_ARRAY);
    let Some(&(cu, simd)) = selectable.min_by_key(|(cu, _)| *cu != traced) else {
        let message = match units.active.is_empty() {
            true => "no wave ran on the traced engines",
            false => {
                "waves ran only in the second shader array, which cannot be selected for tracing"
            }
        };
        return (message.to_owned(), TRACE_MORE.to_owned());
    };
    if let Some(traced_simd) = units.traced_simd
        && cu == traced
    {
        return (
            format!(
                "no wave ran on the traced SIMD {traced_simd} of CU {cu}, but some did on its SIMD {simd}"
            ),
            format!(
                "trace that with rocprofv3's --att-simd-select {simd}, or launch a larger grid"
            ),
        );
    }
    let listed = Vec::from_iter(active_cus.range(..SECOND_ARRAY).map(u8::to_string)).join(", ");
    let select = match units.traced_simd {
        Some(_) => format!(" --att-simd-select {simd}"),
        None => String::new(),
    };
    (
        format!("no wave was traced on CU {traced}; waves ran on CUs {listed}"),
        format!(
            "trace a CU that runs waves with rocprofv3's --att-target-cu {cu}{select}, {TRACE_MORE}"
        ),
    )
}
