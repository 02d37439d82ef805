//! The figures of the listing for a range of time or a wave.

use std::collections::BTreeMap;

use att_analysis::window::{Clipper, Counting};
use att_analysis::{Analysis, Flow, HiddenLatency, Totals};
use att_decoder::{Generation, OtherSimd, Sink, StreamInfo, Wants, WavePiece};
use att_query::{NumberRange, Window};
use serde::{Deserialize, Serialize};

use super::indexed::IndexedDispatch;
use super::{Refusal, time_range};
use crate::keys::key;
use crate::listing::Figures;

/// How much may be decoded for a listing, or to find an instruction.
pub(super) const MAX_SEARCHED_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
pub(super) struct TotalsQuestion {
    from: i64,
    to: i64,
    wave: Option<u64>,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct RangeTotals {
    /// `None` if they could not be added up.
    figures: Option<BTreeMap<String, Figures>>,
    /// What is missing, and why.
    note: Option<&'static str>,
    /// Whether there will be some later.
    is_pending: bool,
}

/// Gives an analysis what a window has of each wave.
struct WithinWindow<'a, A> {
    clipper: Clipper<'a>,
    analysis: A,
}

impl<A: Sink> Sink for WithinWindow<'_, A> {
    fn wants(&self) -> Wants {
        self.analysis.wants()
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.analysis.begin(stream);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.clipper.clip(piece, |counting, clipped| {
            if counting == Counting::Within {
                self.analysis.wave(clipped);
            }
        });
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        self.analysis.other_simd(batch);
    }
}

/// The figures that `--time` and `--wave` give.
pub(super) fn add_up(
    subject: &IndexedDispatch,
    question: &TotalsQuestion,
) -> Result<RangeTotals, Refusal> {
    /// A gap that reaches into the range is known only from the instructions at its ends.
    const MARGIN_CYCLES: i64 = 20_000;

    let times = time_range(question.from, question.to);
    let decoded = times.start - MARGIN_CYCLES..times.end + MARGIN_CYCLES;
    let Some(bytes) = subject.cost(&decoded) else {
        let is_pending = subject.indexed.index.get().is_none();
        return Ok(RangeTotals {
            figures: None,
            note: Some("The trace is not yet indexed."),
            is_pending,
        });
    };
    let is_too_long = bytes >= MAX_SEARCHED_BYTES;
    if is_too_long && question.wave.is_none() {
        let note = Some("That is too long to add up here. `att annotate` takes --time.");
        return Ok(RangeTotals { note, ..RangeTotals::default() });
    }
    let window = Window::new().time(NumberRange::new(times.start as u64, times.end as u64 - 1));
    let window = question.wave.into_iter().fold(window, Window::wave);
    let trace = &subject.indexed.trace;
    let code = trace.code();
    let generation = trace.generation().unwrap_or(Generation::Gfx9);
    let mut sink = WithinWindow {
        clipper: Clipper::new(&window, code, generation, None),
        analysis: (Totals::default(), (Flow::new(code.clone()), HiddenLatency::new(code.clone()))),
    };
    match question.wave {
        Some(id) if is_too_long => subject.decode_wave(id, &mut sink)?,
        _ => subject.decode(decoded, &mut sink)?,
    }
    let (profile, (flow, exposure)) = sink.analysis.finish();
    let figures = flow.nodes.iter().map(|(&pc, node)| {
        let sums = profile.sums(pc);
        let exposed = exposure.get(&pc).map_or(0, |sums| sums.exposed).min(sums.total_cycles());
        (key(pc), (node.executions, sums.total_cycles(), sums.stall, Some(exposed)))
    });
    Ok(RangeTotals { figures: Some(figures.collect()), ..RangeTotals::default() })
}
