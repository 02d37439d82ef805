//! Cutting the waves of one dispatch down to a window.

use std::collections::HashMap;

use att_records::raw::{PieceParts, Timing};
use att_stream::{WaveInfo, WavePiece};

use super::Window;
use crate::model::{Iterations, LoopShape};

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
    window: &'a Window,
    iterations: Option<Iterations>,
    numbers: Vec<Option<u64>>,
    /// `None` for a wave that has left the window for good.
    waves: HashMap<u64, Option<Clipped>>,
}

impl<'a> Clipper<'a> {
    /// Iterations are those of the `hottest_loop`.
    pub fn new(window: &'a Window, hottest_loop: Option<&LoopShape>) -> Self {
        let iterations = hottest_loop.cloned().map(Iterations::new);
        Self { window, iterations, numbers: Vec::new(), waves: HashMap::new() }
    }

    /// Gives `take` what the window has of `piece`, if there is anything new to say.
    pub fn clip(&mut self, piece: &WavePiece<'_>, mut take: impl FnMut(Counting, &WavePiece<'_>)) {
        let info = piece.info();
        if !self.window.has_wave(info.id) {
            return;
        }
        let parts = PieceParts::of(piece);
        match &mut self.iterations {
            Some(iterations) => iterations.number(piece, &mut self.numbers),
            None => self.numbers.resize(parts.timings.len(), None),
        }
        let is_within = |&index: &usize| {
            self.window.has_instruction(parts.timings[index].time, self.numbers[index])
        };
        let first = (0..parts.timings.len()).find(is_within);
        let last = (0..parts.timings.len()).rfind(is_within);

        if !self.waves.contains_key(&info.id) {
            let count = first.unwrap_or(parts.timings.len());
            let last = parts.last && first.is_none();
            let before = PieceParts {
                timings: &parts.timings[..count],
                sites: &parts.sites[..count],
                last,
                ..parts
            };
            take(Counting::Before, &before.into_piece());
        }
        let (mut wave, from) = match (self.waves.remove(&info.id), first) {
            (Some(Some(wave)), _) => (wave, 0),
            (None, Some(first)) => {
                (Clipped { begin: self.begin(piece, first), ..Clipped::default() }, first)
            }
            (None, None) => return,
            (Some(None), _) => return self.keep(piece, None),
        };
        // What was held, and this piece up to its last instruction within the window.
        let due = last.map_or(0, |last| wave.timings.len() + last + 1 - from);
        wave.timings.extend(&parts.timings[from..]);
        wave.sites.extend(&parts.sites[from..]);
        let is_last = piece.is_last() || wave.timings.len() - due > MAX_HELD;
        let mut info: WaveInfo = *info;
        info.begin = wave.begin;
        if let Some(next) = wave.timings.get(due) {
            info.end = next.time;
            info.complete = true;
        }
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

    /// A wave whose very first instruction is within the window keeps what that has of its launch.
    fn begin(&self, piece: &WavePiece<'_>, first: usize) -> i64 {
        let time = PieceParts::of(piece).timings[first].time;
        if first > 0 || piece.first_index() > 0 || self.window.iterations.is_some() {
            return time;
        }
        let opens = self.window.time.map_or(i64::MIN, |range| range.first() as i64);
        piece.info().begin.max(opens).min(time)
    }

    fn keep(&mut self, piece: &WavePiece<'_>, wave: Option<Clipped>) {
        if !piece.is_last() {
            self.waves.insert(piece.info().id, wave);
        }
    }
}
