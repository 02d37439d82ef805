//! The iterations of one wave in one loop, numbered as `--iterations` numbers them.

use std::ops::Range;
use std::sync::Arc;

use att_analysis::model::{Iterations, LoopShape};
use att_analysis::words::counted;
use att_decoder::{Sink, Wants, WavePiece};
use serde::{Deserialize, Serialize};

use super::dispatches::OpenedDispatch;
use super::indexed::IndexedDispatch;
use super::{Refusal, locked, time_range};

const MAX_ITERATIONS: usize = 1 << 20;

/// How many waves of a trace keep their iterations. To number them takes a decode of the whole wave.
const MAX_KEPT_WAVES: usize = 4;

/// Of more iterations in one answer, neighbours are merged.
const MAX_BANDS: usize = 1000;

#[derive(Deserialize)]
pub(super) struct IterationsQuestion {
    /// The index of the loop in the listing.
    loop_index: usize,
    wave: u64,
    from: i64,
    to: i64,
}

/// One iteration, or several in a row.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct IterationBand {
    first: usize,
    last: usize,
    begin: i64,
    end: i64,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct IterationBands {
    bands: Vec<IterationBand>,
    /// What is missing.
    note: Option<String>,
}

pub(super) struct WaveIterations {
    wave: u64,
    shape: LoopShape,
    /// By number. Each lasts until the next begins or, if the wave leaves the loop, until its last instruction ends.
    times: Vec<Range<i64>>,
}

struct IterationTimer {
    wave: u64,
    counter: Iterations,
    numbers: Vec<Option<u64>>,
    is_in_loop: bool,
    times: Vec<Range<i64>>,
}

impl Sink for IterationTimer {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        if piece.info().id != self.wave {
            return;
        }
        self.counter.number(piece, &mut self.numbers);
        for (instruction, number) in piece.instructions().zip(&self.numbers) {
            let was_in_loop = std::mem::replace(&mut self.is_in_loop, number.is_some());
            let Some(number) = number.map(|number| number as usize) else { continue };
            if let Some(own) = self.times.get_mut(number) {
                own.end = own.end.max(instruction.end());
            } else if number < MAX_ITERATIONS {
                if let Some(previous) = self.times.last_mut().filter(|_| was_in_loop) {
                    previous.end = instruction.time;
                }
                self.times.push(instruction.time..instruction.end());
            }
        }
    }
}

fn iterations_of(
    subject: &IndexedDispatch,
    wave: u64,
    shape: &LoopShape,
) -> Result<Arc<WaveIterations>, Refusal> {
    let kept = &subject.indexed.iterations;
    if let Some(known) = locked(kept).iter().find(|one| one.wave == wave && one.shape == *shape) {
        return Ok(known.clone());
    }
    let mut timer = IterationTimer {
        wave,
        counter: Iterations::new(shape.clone()),
        numbers: Vec::new(),
        is_in_loop: false,
        times: Vec::new(),
    };
    subject.decode_wave(wave, &mut timer)?;
    let found = Arc::new(WaveIterations { wave, shape: shape.clone(), times: timer.times });
    let mut kept = locked(kept);
    kept.truncate(MAX_KEPT_WAVES - 1);
    kept.push_front(found.clone());
    Ok(found)
}

pub(super) fn bands(
    subject: &IndexedDispatch,
    dispatch: &OpenedDispatch,
    question: &IterationsQuestion,
) -> Result<IterationBands, Refusal> {
    let shape = dispatch.loops.get(question.loop_index).ok_or(Refusal::NotFound)?;
    let times = time_range(question.from, question.to);
    if subject.cost(&times).is_none() {
        return Ok(IterationBands::default());
    }
    let all = &iterations_of(subject, question.wave, shape)?.times;
    let first = all.partition_point(|own| own.end <= times.start);
    let end = all.partition_point(|own| own.start < times.end).max(first);
    let together = (end - first).div_ceil(MAX_BANDS).max(1);
    let band = |first: usize| {
        let last = (first + together).min(end) - 1;
        IterationBand { first, last, begin: all[first].start, end: all[last].end }
    };
    let note = (all.len() == MAX_ITERATIONS).then(|| {
        format!("Only the wave's first {} are shown.", counted(all.len() as u64, "iteration"))
    });
    Ok(IterationBands { bands: (first..end).step_by(together).map(band).collect(), note })
}
