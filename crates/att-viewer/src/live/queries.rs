//! The page's questions about a stretch of one trace.

use std::collections::BTreeMap;
use std::ops::Range;

use att_analysis::{Analysis, Flow, HiddenLatency, Totals};
use att_decoder::{Generation, OtherSimd, Pc, Sink, StreamInfo, Wants, WavePiece};
use serde::{Deserialize, Serialize};

use super::Refusal;
use super::indexed::Indexed;
use crate::detail::Detail;
use crate::keys::{key, parse_key};
use crate::lanes::Lanes;
use crate::listing::Figures;
use crate::timeline::{Picture, Timeline};
use att_analysis::model::position_of;
use att_analysis::window::{Clipper, Counting};
use att_query::{NumberRange, Window};

/// A window that takes more tokens than this is drawn from the zoomed-out timeline, to answer at once.
const MAX_DRAWN_BYTES: u64 = 3 << 20;

/// How much may be decoded for a listing, or to find an instruction.
const MAX_SEARCHED_BYTES: u64 = 64 << 20;

/// The class of a wait depends on the loads before it, so decoding begins this much earlier.
const LEAD_CYCLES: i64 = 20_000;

const MAX_COLUMNS: usize = 4096;
const MAX_WAVES: usize = 4000;
const MAX_INSTRUCTIONS: u64 = 100_000;

/// No trace has a later time, and sums of such times cannot overflow.
const MAX_TIME: i64 = 1 << 60;

fn range(from: i64, to: i64) -> Range<i64> {
    let from = from.clamp(0, MAX_TIME);
    from..to.clamp(from + 1, MAX_TIME + 1)
}

#[derive(Deserialize)]
pub(super) struct TimelineQuestion {
    /// Without them, all that has been read.
    from: Option<i64>,
    to: Option<i64>,
    columns: usize,
}

pub(super) fn timeline(indexed: &Indexed, question: &TimelineQuestion) -> Result<Picture, Refusal> {
    let columns = question.columns.clamp(1, MAX_COLUMNS);
    let is_growing = indexed.signals.get().is_none();
    let extent = indexed.overview().extent.clone();
    let known = extent.clone().unwrap_or(0..1);
    let times = range(question.from.unwrap_or(known.start), question.to.unwrap_or(known.end));
    let decoded = times.start - LEAD_CYCLES..times.end;
    let mut picture = match indexed.cost(&decoded) {
        Some(..=MAX_DRAWN_BYTES) => {
            let detail = Detail::new(times.clone(), MAX_WAVES, MAX_INSTRUCTIONS);
            let mut timeline = Timeline::new(&indexed.trace, Lanes::fixed(&times, columns), detail);
            // Each slot keeps its lane, whether or not it has a wave here.
            timeline.lanes.add_those_of(&indexed.overview().lanes);
            indexed.decode(decoded, &mut timeline)?;
            if timeline.detail.is_partial {
                timeline.detail.shrink(0);
            }
            timeline.picture(&times, columns)
        }
        _ => indexed.overview().picture(&times, columns),
    };
    if let Some(signals) = indexed.signals.get() {
        picture.signals = signals.stretch(&times, &indexed.counter_names, columns);
    }
    picture.note = match indexed.index.get() {
        None => Some(
            "The trace is being indexed. Single instructions follow when that is done.".to_owned(),
        ),
        Some(Err(cause)) => Some(format!("Single instructions cannot be shown: {cause}")),
        Some(Ok(_)) => None,
    };
    Ok(Picture { extent: extent.map(|extent| [extent.start, extent.end]), is_growing, ..picture })
}

#[derive(Deserialize)]
pub(super) struct TotalsQuestion {
    /// That of the dispatch in its trace. Others can run at the same time.
    position: u64,
    from: i64,
    to: i64,
    wave: Option<u64>,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct RangeTotals {
    figures: BTreeMap<String, Figures>,
    /// Why there are none.
    note: Option<&'static str>,
    /// Whether there will be some later.
    is_pending: bool,
}

/// Gives an analysis what a window has of each wave of one dispatch.
struct WithinWindow<'a, A> {
    position: u64,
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
        if position_of(piece.info().dispatch) != self.position {
            return;
        }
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
pub(super) fn totals(indexed: &Indexed, question: &TotalsQuestion) -> Result<RangeTotals, Refusal> {
    let times = range(question.from, question.to);
    let note = match indexed.cost(&times) {
        None => Some("The trace is still being indexed."),
        Some(MAX_SEARCHED_BYTES..) => {
            Some("That is too long to add up here. `att annotate` takes --time and --wave.")
        }
        Some(_) => None,
    };
    if note.is_some() {
        return Ok(RangeTotals {
            note,
            is_pending: indexed.index.get().is_none(),
            ..RangeTotals::default()
        });
    }
    let window = Window::new().time(NumberRange::new(times.start as u64, times.end as u64 - 1));
    let window = question.wave.into_iter().fold(window, Window::wave);
    let code = || indexed.trace.code().clone();
    let analyses = (Totals::default(), (Flow::new(code()), HiddenLatency::new(code())));
    let mut sink = WithinWindow {
        position: question.position,
        clipper: Clipper::new(
            &window,
            indexed.trace.code(),
            indexed.trace.generation().unwrap_or(Generation::Gfx9),
            None,
        ),
        analysis: analyses,
    };
    indexed.decode(times, &mut sink)?;
    let (profile, (flow, exposure)) = sink.analysis.finish();
    let figures = flow.nodes.iter().map(|(&pc, node)| {
        let sums = profile.sums(pc);
        let exposed = exposure.get(&pc).map_or(0, |sums| sums.exposed);
        (key(pc), (node.executions, sums.total_cycles(), sums.stall, Some(exposed)))
    });
    Ok(RangeTotals { figures: figures.collect(), ..RangeTotals::default() })
}

#[derive(Deserialize)]
pub(super) struct FindQuestion {
    position: u64,
    key: String,
    /// The execution to go on from: its time and wave.
    time: i64,
    after_wave: i64,
    is_backward: bool,
    /// Only this wave's executions, and only those that stall for so long.
    wave: Option<u64>,
    stall: u32,
}

/// Executions are in this order.
#[derive(Clone, Copy, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Execution {
    time: i64,
    wave: i64,
    duration: i32,
}

struct ExecutionSearch<'a> {
    question: &'a FindQuestion,
    pc: Pc,
    times: Range<i64>,
    nearest: Option<Execution>,
}

impl Sink for ExecutionSearch<'_> {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let FindQuestion { time, after_wave, is_backward, wave, stall, .. } = *self.question;
        let id = piece.info().id;
        if wave.is_some_and(|wanted| wanted != id)
            || position_of(piece.info().dispatch) != self.question.position
        {
            return;
        }
        let fits = piece.instructions().filter(|one| {
            one.pc == self.pc && one.stall >= stall && self.times.contains(&one.time)
        });
        let all =
            fits.map(|one| Execution { time: one.time, wave: id as i64, duration: one.duration });
        self.nearest = match is_backward {
            true => all
                .filter(|one| (one.time, one.wave) < (time, after_wave))
                .chain(self.nearest)
                .max(),
            false => all
                .filter(|one| (one.time, one.wave) > (time, after_wave))
                .chain(self.nearest)
                .min(),
        };
    }
}

/// The nearest execution of an instruction, looked for in ever wider windows.
pub(super) fn find(
    indexed: &Indexed,
    question: &FindQuestion,
) -> Result<Option<Execution>, Refusal> {
    const FIRST_CYCLES: i64 = 1 << 14;
    const WIDENING: i64 = 8;

    let pc = parse_key(&question.key).ok_or(Refusal::NotFound)?;
    let Some(extent) = indexed.overview().extent.clone() else { return Ok(None) };
    let time = question.time.clamp(extent.start - 1, extent.end + 1);
    let mut cycles = FIRST_CYCLES;
    loop {
        let times =
            if question.is_backward { time - cycles..time + 1 } else { time..time + cycles };
        if indexed.cost(&times).is_none_or(|bytes| bytes >= MAX_SEARCHED_BYTES) {
            return Ok(None);
        }
        let mut search = ExecutionSearch { question, pc, times: times.clone(), nearest: None };
        indexed.decode(times, &mut search)?;
        if search.nearest.is_some() || cycles > extent.end - extent.start {
            return Ok(search.nearest);
        }
        cycles = cycles.saturating_mul(WIDENING).min(MAX_TIME);
    }
}
