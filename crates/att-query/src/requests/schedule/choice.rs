//! Choosing the stretch that a schedule shows.

use std::collections::HashMap;
use std::sync::Arc;

use att_analysis::Analysis;
use att_analysis::measures::Iterations;
use att_decoder::{Sink, Trace, Wants, WavePiece};

use crate::Window;
use crate::filter::position_of;
use crate::gather::Joined;
use crate::reports::DispatchInfo;
use crate::request::Query;
use crate::window::HottestLoops;

/// Of more stretches than this in one stream, the median is that of an even sample.
const MAX_CANDIDATES: usize = 1 << 14;

/// Instructions of one wave in a row.
#[derive(Clone, Debug)]
pub(super) struct Stretch {
    pub(super) trace: Arc<str>,
    pub(super) engine: Option<u32>,
    /// That of its dispatch.
    pub(super) position: u64,
    pub(super) wave: u64,
    pub(super) simd: u8,
    pub(super) slot: u8,
    pub(super) iteration: Option<u64>,
    /// The places of its first and last instruction in the wave.
    pub(super) first: u64,
    pub(super) last: u64,
    pub(super) begin: i64,
    pub(super) end: i64,
    /// Once it has been chosen: among how many, and their cycles together.
    pub(super) median_of: u64,
    pub(super) weight: i64,
}

/// An even sample of the stretches of one kind.
#[derive(Default)]
struct Sample {
    stretches: Vec<Stretch>,
    count: u64,
    cycles: i64,
    /// One in two to this power is kept.
    halvings: u32,
}

impl Sample {
    fn add(&mut self, stretch: Stretch) {
        self.cycles = self.cycles.saturating_add(stretch.end - stretch.begin);
        if self.count.trailing_zeros() >= self.halvings {
            self.stretches.push(stretch);
        }
        self.count += 1;
        if self.stretches.len() > MAX_CANDIDATES {
            self.stretches = self.stretches.drain(..).step_by(2).collect();
            self.halvings += 1;
        }
    }

    fn merge(&mut self, other: Self) {
        self.stretches.extend(other.stretches);
        self.count += other.count;
        self.cycles = self.cycles.saturating_add(other.cycles);
    }

    fn median(mut self) -> Option<Stretch> {
        self.stretches.sort_by_key(|one| (one.end - one.begin, one.engine, one.wave, one.first));
        let median = self.stretches.get(self.stretches.len().saturating_sub(1) / 2)?;
        Some(Stretch { median_of: self.count, weight: self.cycles, ..median.clone() })
    }
}

pub(super) struct Choosing<'a> {
    pub(super) window: &'a Window,
    pub(super) loops: &'a HottestLoops,
}

/// The stretches of a wave that are not over yet.
#[derive(Default)]
struct Open {
    /// What the window has of it so far. It ends where the next instruction begins.
    within: Option<Stretch>,
    iteration: Option<Stretch>,
    /// Whether its latest instruction was outside the loop. If the next is the head, it has entered anew.
    is_outside: bool,
}

pub(super) struct Candidates<'a> {
    window: &'a Window,
    loops: &'a HottestLoops,
    trace: Trace,
    name: Arc<str>,
    counter: Option<Iterations>,
    numbers: Vec<Option<u64>>,
    open: HashMap<u64, Open>,
    waves: Sample,
    /// Those that ran from the loop's head back to it.
    iterations: Sample,
}

impl<'a> Query for Choosing<'a> {
    type Analysis = Candidates<'a>;
    type Answer = Option<Stretch>;

    fn analysis(&self, trace: &Trace) -> Candidates<'a> {
        Candidates {
            window: self.window,
            loops: self.loops,
            trace: trace.clone(),
            name: trace.name().into(),
            counter: None,
            numbers: Vec::new(),
            open: HashMap::new(),
            waves: Sample::default(),
            iterations: Sample::default(),
        }
    }

    fn weight(&self, stretch: &Option<Stretch>) -> i64 {
        stretch.is_some().into()
    }

    fn answer(&self, _: &Joined<'_>, _: DispatchInfo, stretch: Option<Stretch>) -> Option<Stretch> {
        stretch
    }
}

impl Sink for Candidates<'_> {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        if !self.window.has_wave(info.id) {
            return;
        }
        let position = position_of(info.dispatch);
        if self.counter.is_none() {
            self.counter = self.loops.of(&self.trace, position).cloned().map(Iterations::new);
        }
        match &mut self.counter {
            Some(counter) => counter.number(piece, &mut self.numbers),
            None => self.numbers.resize(piece.instructions().len(), None),
        }
        let mut open = self.open.remove(&info.id).unwrap_or_default();
        let numbered = (piece.first_index()..).zip(piece.instructions()).zip(&self.numbers);
        for ((index, instruction), &iteration) in numbered {
            let time = instruction.time;
            let begin = |iteration| Stretch {
                trace: self.name.clone(),
                engine: self.trace.engine(),
                position,
                wave: info.id,
                simd: info.simd,
                slot: info.slot,
                iteration,
                first: index,
                last: index,
                begin: time,
                end: time,
                median_of: 0,
                weight: 0,
            };
            if let Some(within) = open.within.as_mut().filter(|within| within.last + 1 == index) {
                within.end = time;
            }
            if self.window.has_instruction(time, iteration) {
                let within = open.within.get_or_insert_with(|| begin(None));
                within.last = index;
                within.end = instruction.end().max(time);
            }
            let current = open.iteration.as_ref().and_then(|current| current.iteration);
            if iteration.is_some() && iteration != current {
                let ended = open.iteration.replace(begin(iteration));
                if let Some(ended) = ended.filter(|_| !open.is_outside) {
                    self.iterations.add(Stretch { last: index - 1, end: time, ..ended });
                }
            }
            open.is_outside = iteration.is_none();
        }
        if !piece.is_last() {
            self.open.insert(info.id, open);
        } else if let Some(within) = open.within {
            self.waves.add(within);
        }
    }
}

impl Analysis for Candidates<'_> {
    type Output = Option<Stretch>;

    fn merge(&mut self, other: Self) {
        self.waves.merge(other.waves);
        self.iterations.merge(other.iterations);
    }

    fn finish(self) -> Option<Stretch> {
        let iteration = self.iterations.median().filter(|_| self.window.is_whole());
        iteration.or_else(|| self.waves.median())
    }
}
