//! Why no wave of a dispatch was traced, and what to trace instead.

use std::collections::BTreeSet;

use att_analysis::Analysis;
use att_decoder::{Occupancy, Severity, Sink, StreamInfo, Wants};

use super::CheckFinding;

/// Compute units from this number on are in the second shader array.
const SECOND_ARRAY: u8 = 0x80;

const TRACE_MORE: &str =
    "trace more engines with --att-shader-engine-mask, or launch a larger grid";

/// Which compute units were traced, and which ran waves.
#[derive(Default)]
pub(super) struct Units {
    traced: BTreeSet<u8>,
    traced_simd: Option<u8>,
    /// Each compute unit and SIMD that ran a wave.
    active: BTreeSet<(u8, u8)>,
}

impl Sink for Units {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.traced.insert(stream.traced_cu);
        self.traced_simd = stream.traced_simd;
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.active.extend(batch.iter().map(|record| (record.cu, record.simd)));
    }
}

impl Analysis for Units {
    type Output = Self;

    fn merge(&mut self, other: Self) {
        self.traced.extend(other.traced);
        self.active.extend(other.active);
    }

    fn finish(self) -> Self {
        self
    }
}

impl Units {
    pub(super) fn explain_absence(&self) -> CheckFinding {
        let active_cus: BTreeSet<u8> = self.active.iter().map(|&(cu, _)| cu).collect();
        let (message, remedy) = self.cause_and_remedy(&active_cus);
        CheckFinding::new("no_traced_waves", Severity::Note, message, remedy)
            .with("traced_cu", self.traced.first().copied())
            .with("active_cus", Vec::from_iter(active_cus))
    }

    fn cause_and_remedy(&self, active_cus: &BTreeSet<u8>) -> (String, String) {
        let traced = self.traced.first().copied().unwrap_or(0);
        let selectable = self.active.iter().filter(|(cu, _)| *cu < SECOND_ARRAY);
        let Some(&(cu, simd)) = selectable.min_by_key(|(cu, _)| *cu != traced) else {
            let message = match self.active.is_empty() {
                true => "no wave ran on the traced engines",
                false => {
                    "waves ran only in the second shader array, which cannot be selected for tracing"
                }
            };
            return (message.to_owned(), TRACE_MORE.to_owned());
        };
        if let Some(traced_simd) = self.traced_simd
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
        let select = match self.traced_simd {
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
}
