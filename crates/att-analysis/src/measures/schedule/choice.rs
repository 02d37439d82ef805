//! Choosing the stretch that a schedule shows.

use std::collections::HashMap;
use std::sync::Arc;

use att_stream::{Sink, Wants, WavePiece};

use crate::Analysis;
use crate::model::{Iterations, LoopShape, position_of};
use crate::window::Window;

/// Of more stretches than this in one stream, the median is that of an even sample.
const MAX_CANDIDATES: usize = 1 << 14;

/// Instructions of one wave in a row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChosenStretch {
    /// The name of its trace.
    pub trace: Arc<str>,
    /// The shader engine of that.
    pub engine: Option<u32>,
    /// The position of its dispatch there.
    pub position: u64,
    /// The number of its wave.
    pub wave: u64,
    /// The wave's SIMD.
    pub simd: u8,
    /// The wave's slot.
    pub slot: u8,
    /// The iteration, if it was chosen as one.
    pub iteration: Option<u64>,
    /// The place of its first instruction in the wave.
    pub first: u64,
    /// The place of its last.
    pub last: u64,
    /// When its first instruction began.
    pub begin: i64,
    /// When the instruction after its last did.
    pub end: i64,
    /// Among how many it was chosen.
    pub median_of: u64,
    /// The cycles of all those.
    pub weight: i64,
}

/// An even sample of the stretches of one kind.
#[derive(Debug, Default)]
struct StretchSample {
    stretches: Vec<ChosenStretch>,
    count: u64,
    cycles: i64,
    /// One in two to this power is kept.
    halvings: u32,
}

impl StretchSample {
    fn add(&mut self, stretch: ChosenStretch) {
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

    fn median(mut self) -> Option<ChosenStretch> {
        self.stretches.sort_by_key(|one| (one.end - one.begin, one.engine, one.wave, one.first));
        let median = self.stretches.get(self.stretches.len().saturating_sub(1) / 2)?;
        Some(ChosenStretch { median_of: self.count, weight: self.cycles, ..median.clone() })
    }
}

/// The stretches of a wave that are not over yet.
#[derive(Debug, Default)]
struct OpenStretches {
    /// What the window has of it so far. It ends where the next instruction begins.
    within: Option<ChosenStretch>,
    iteration: Option<ChosenStretch>,
    /// Whether its latest instruction was outside the loop. If the next is the head, it has entered anew.
    is_outside: bool,
}

/// Chooses the median iteration of the hottest loop or, without a loop or with a window, the median wave.
#[derive(Debug)]
pub struct Candidates {
    window: Window,
    /// The hottest loop of each dispatch of the stream, by its position.
    loops: Arc<HashMap<u64, LoopShape>>,
    engine: Option<u32>,
    name: Arc<str>,
    counter: Option<Iterations>,
    numbers: Vec<Option<u64>>,
    open: HashMap<u64, OpenStretches>,
    waves: StretchSample,
    /// Those that ran from the loop's head back to it.
    iterations: StretchSample,
}

impl Candidates {
    /// For one dispatch of the trace with this `name`.
    pub fn new(
        name: &str,
        engine: Option<u32>,
        window: Window,
        loops: Arc<HashMap<u64, LoopShape>>,
    ) -> Self {
        Self {
            window,
            loops,
            engine,
            name: name.into(),
            counter: None,
            numbers: Vec::new(),
            open: HashMap::new(),
            waves: StretchSample::default(),
            iterations: StretchSample::default(),
        }
    }
}

impl Sink for Candidates {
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
            self.counter = self.loops.get(&position).cloned().map(Iterations::new);
        }
        match &mut self.counter {
            Some(counter) => counter.number(piece, &mut self.numbers),
            None => self.numbers.resize(piece.instructions().len(), None),
        }
        let mut open = self.open.remove(&info.id).unwrap_or_default();
        let numbered = (piece.first_index()..).zip(piece.instructions()).zip(&self.numbers);
        for ((index, instruction), &iteration) in numbered {
            let time = instruction.time;
            let begin = |iteration| ChosenStretch {
                trace: self.name.clone(),
                engine: self.engine,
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
                    self.iterations.add(ChosenStretch { last: index - 1, end: time, ..ended });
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

impl Analysis for Candidates {
    type Output = Option<ChosenStretch>;

    fn merge(&mut self, other: Self) {
        self.waves.merge(other.waves);
        self.iterations.merge(other.iterations);
    }

    fn finish(self) -> Option<ChosenStretch> {
        let iteration = self.iterations.median().filter(|_| self.window.is_whole());
        iteration.or_else(|| self.waves.median())
    }
}
