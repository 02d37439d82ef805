//! Cutting the waves of one dispatch down to a window.

use std::collections::HashMap;
use std::ops::Range;

use att_records::raw::{PieceParts, Timing};
use att_stream::{Code, Generation, WaveInfo, WavePiece};

use super::Window;
use crate::model::{Iterations, LoopShape, Retimer};

/// A wave that stays outside the window for more instructions than this has left it for good.
const MAX_HELD: usize = 1 << 16;

/// Whether some instructions of a wave count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    /// They count for nothing, but tell what was in flight.
    Before,
    /// They are within the window.
    Within,
}

/// A wave that has entered the window.
#[derive(Debug, Default)]
struct Clipped {
    begin: i64,
    delivered: u64,
    /// The instructions since its last one within the window. They count only if another follows, as the
    /// work of an outer loop does between two iterations of an inner one.
    timings: Vec<Timing>,
    sites: Vec<u32>,
}

/// Cuts the waves of one dispatch in one stream down to a window.
#[derive(Debug)]
pub struct Clipper<'a> {
    /// A wait has to have its true length before it is cut.
    retimer: Retimer,
    waves: ClippedWaves<'a>,
}

#[derive(Debug)]
struct ClippedWaves<'a> {
    window: &'a Window,
    iterations: Option<Iterations>,
    numbers: Vec<Option<u64>>,
    /// For each instruction of the latest piece, the latest end of those before it.
    befores: Vec<i64>,
    /// The same for the next instruction of each wave.
    ends: HashMap<u64, i64>,
    /// `None` for a wave that has left the window for good.
    entered: HashMap<u64, Option<Clipped>>,
    has_lost_any: bool,
}

impl<'a> Clipper<'a> {
    /// For a stream of this `generation` that ran `code`. Iterations are those of the `hottest_loop`.
    pub fn new(
        window: &'a Window,
        code: &Code,
        generation: Generation,
        hottest_loop: Option<&LoopShape>,
    ) -> Self {
        let waves = ClippedWaves {
            window,
            iterations: hottest_loop.cloned().map(Iterations::new),
            numbers: Vec::new(),
            befores: Vec::new(),
            ends: HashMap::new(),
            entered: HashMap::new(),
            has_lost_any: false,
        };
        Self { retimer: Retimer::new(code, generation), waves }
    }

    /// Gives `take` what the window has of `piece`, if there is anything new to say.
    pub fn clip(&mut self, piece: &WavePiece<'_>, mut take: impl FnMut(Counting, &WavePiece<'_>)) {
        if self.waves.window.has_wave(piece.info().id) {
            self.waves.clip(&self.retimer.retime(piece), &mut take);
        }
    }

    /// Whether a wave has come back to the window after it was taken to have left for good.
    pub fn has_lost_any(&self) -> bool {
        self.waves.has_lost_any
    }
}

impl ClippedWaves<'_> {
    fn clip(&mut self, piece: &WavePiece<'_>, take: &mut dyn FnMut(Counting, &WavePiece<'_>)) {
        let info = piece.info();
        let parts = PieceParts::of(piece);
        let within = self.find_within(piece);
        if !self.entered.contains_key(&info.id) {
            let count = within.as_ref().map_or(parts.timings.len(), |within| within.start);
            let last = parts.last && within.is_none();
            let before = PieceParts {
                timings: &parts.timings[..count],
                sites: &parts.sites[..count],
                last,
                ..parts
            };
            take(Counting::Before, &before.into_piece());
        }
        let (mut wave, from) = match (self.entered.remove(&info.id), &within) {
            (Some(Some(wave)), _) => (wave, 0),
            (None, Some(within)) => (
                Clipped { begin: self.begin(piece, within.start), ..Clipped::default() },
                within.start,
            ),
            (None, None) => return,
            (Some(None), _) => {
                self.has_lost_any |= within.is_some();
                return self.keep(piece, None);
            }
        };
        // What was held, and this piece up to its last instruction within the window.
        let due = within.map_or(0, |within| wave.timings.len() + within.end - from);
        wave.timings.extend(&parts.timings[from..]);
        wave.sites.extend(&parts.sites[from..]);
        let is_last = piece.is_last() || wave.timings.len() - due > MAX_HELD;
        let cycles = self.window.cycles();
        let mut info = WaveInfo::clone(info);
        info.begin = wave.begin;
        if let Some(next) = wave.timings.get(due) {
            info.end = next.time;
            info.complete = true;
        }
        info.end = info.end.min(cycles.end);
        wave.timings[..due].iter_mut().for_each(|timing| trim(timing, &cycles));
        let clipped = PieceParts {
            info: &info,
            first: wave.delivered == 0,
            last: is_last,
            first_index: wave.delivered,
            timings: &wave.timings[..due],
            sites: &wave.sites[..due],
            timeline: &[],
            ..parts
        };
        take(Counting::Within, &clipped.into_piece());
        wave.delivered += due as u64;
        wave.timings.drain(..due);
        wave.sites.drain(..due);
        self.keep(piece, (!is_last).then_some(wave));
    }

    /// The indices from the first instruction of `piece` that is within the window to the last. An instruction is
    /// within a stretch of time if any of its cycles is, the idle ones before it included.
    fn find_within(&mut self, piece: &WavePiece<'_>) -> Option<Range<usize>> {
        let info = piece.info();
        let timings = PieceParts::of(piece).timings;
        match &mut self.iterations {
            Some(iterations) => iterations.number(piece, &mut self.numbers),
            None => self.numbers.resize(timings.len(), None),
        }
        let joined = timings.first().filter(|_| piece.first_index() > 0).map(|first| first.time);
        let mut end = self.ends.remove(&info.id).or(joined).unwrap_or(info.begin);
        self.befores.clear();
        self.befores.extend(timings.iter().map(|timing| {
            let before = end;
            end = end.max(timing.end());
            before
        }));
        if !piece.is_last() {
            self.ends.insert(info.id, end);
        }
        let cycles = self.window.cycles();
        let is_within = |&index: &usize| {
            let timing = &timings[index];
            let has_begun = self.befores[index].min(timing.time) < cycles.end;
            let is_over = timing.end() <= cycles.start && timing.time < cycles.start;
            has_begun && !is_over && self.window.has_iteration(self.numbers[index])
        };
        Some((0..timings.len()).find(is_within)?..(0..timings.len()).rfind(is_within)? + 1)
    }

    /// An iteration begins with its first instruction. Otherwise the idle cycles before that count too.
    fn begin(&self, piece: &WavePiece<'_>, first: usize) -> i64 {
        let time = PieceParts::of(piece).timings[first].time;
        let begin = if self.window.has_iterations() { time } else { self.befores[first].min(time) };
        let cycles = self.window.cycles();
        begin.clamp(cycles.start, cycles.end)
    }

    fn keep(&mut self, piece: &WavePiece<'_>, wave: Option<Clipped>) {
        if !piece.is_last() {
            self.entered.insert(piece.info().id, wave);
        }
    }
}

/// Leaves an instruction only those of its cycles that are among `cycles`.
fn trim(timing: &mut Timing, cycles: &Range<i64>) {
    if timing.time < cycles.start || timing.end() > cycles.end {
        let within = |time: i64| time.clamp(cycles.start, cycles.end);
        let time = within(timing.time);
        let issue = within(timing.time + i64::from(timing.stall()));
        *timing = Timing::new(timing.category(), time, within(timing.end()) - time, issue - time);
    }
}
