//! One engine's wave states and counters during one dispatch, in a bounded number of cells.

use std::collections::{BTreeMap, HashMap};

use att_decoder::{CounterSample, Sink, Wants, WavePiece, WaveState};
use serde_json::{Value, json};

const COUNTERS: usize = 8;
const COUNTER_BINS: usize = 512;
const MAX_COUNTER_POINTS: usize = 1 << 14;

/// The states that are drawn, in the order of the page's legend.
const STATES: [WaveState; 4] =
    [WaveState::Exec, WaveState::Stall, WaveState::Wait, WaveState::Idle];

/// A mix of states is sent in so many parts.
const PARTS: i64 = 9;

/// A stretch of one slot's time, with the cycles of each state in it.
#[derive(Clone, Copy)]
struct Cell {
    begin: i64,
    end: i64,
    cycles: [i64; 4],
}

impl Cell {
    /// Four decimal digits, each a state's parts of the cell.
    fn code(&self) -> i64 {
        let (total, mut sum, mut given) =
            (i128::from(self.cycles.iter().sum::<i64>().max(1)), 0, 0);
        self.cycles.iter().fold(0, |code, &cycles| {
            sum += i128::from(cycles);
            let until = ((sum * i128::from(PARTS) + total / 2) / total) as i64;
            code * 10 + until - std::mem::replace(&mut given, until)
        })
    }
}

#[derive(Default)]
struct Lane {
    cells: Vec<Cell>,
    /// Launch, end and number of each wave, while there is room.
    waves: Vec<[i64; 3]>,
}

impl Lane {
    /// Returns whether it took a cell of its own.
    fn add(&mut self, cell: Cell, resolution: i64) -> bool {
        match self
            .cells
            .last_mut()
            .filter(|last| (0..=resolution).contains(&cell.end.saturating_sub(last.begin)))
        {
            Some(last) => {
                last.end = last.end.max(cell.end);
                last.cycles.iter_mut().zip(cell.cycles).for_each(|(own, more)| *own += more);
                false
            }
            None => {
                self.cells.push(cell);
                true
            }
        }
    }
}

pub(super) struct Timeline {
    dispatch: Option<u32>,
    max_cells: usize,
    cells: usize,
    waves: usize,
    /// Cells that together are no longer than this are joined.
    pub(super) resolution: i64,
    lanes: BTreeMap<(u8, u8), Lane>,
    times: HashMap<u64, i64>,
    /// For each counter the sum and number of its samples, by their time less `counter_shift` bits.
    counters: BTreeMap<i64, [[u64; 2]; COUNTERS]>,
    counter_shift: u32,
}

impl Timeline {
    pub(super) fn new(dispatch: Option<u32>, max_cells: usize) -> Self {
        let (lanes, times, counters) = Default::default();
        Self {
            dispatch,
            max_cells,
            cells: 0,
            waves: 0,
            resolution: 0,
            lanes,
            times,
            counters,
            counter_shift: 0,
        }
    }

    fn coarsen(&mut self) {
        while self.cells > self.max_cells && self.resolution < i64::MAX {
            (self.resolution, self.cells) = (self.resolution.saturating_mul(2).max(8), 0);
            for lane in self.lanes.values_mut() {
                let mut cells = std::mem::take(&mut lane.cells);
                cells.sort_by_key(|cell| cell.begin);
                self.cells +=
                    cells.into_iter().filter(|&cell| lane.add(cell, self.resolution)).count();
            }
        }
    }

    /// Times count from the launch of its first traced wave.
    pub(super) fn json(&self, name: &str, counter_names: &[String]) -> Option<Value> {
        let cells = || self.lanes.values().flat_map(|lane| &lane.cells);
        let (origin, end) =
            (cells().map(|cell| cell.begin).min()?, cells().map(|cell| cell.end).max()?);
        let lanes = self.lanes.iter().map(|((simd, slot), lane)| {
            let mut time = origin;
            let steps = lane.cells.iter().flat_map(|cell| [cell.begin - std::mem::replace(&mut time, cell.end), cell.end - cell.begin, cell.code()]);
            let waves = lane.waves.iter().map(|[begin, end, id]| [begin - origin, end.saturating_sub(origin), *id]);
            json!({ "name": format!("SIMD {simd} slot {slot}"), "cells": steps.collect::<Value>(), "waves": Vec::from_iter(waves) })
        });
        let counters = (0..COUNTERS).filter_map(|index| {
            let name = counter_names.get(index).cloned().unwrap_or(format!("counter {index}"));
            self.counter(index, origin, end)
                .map(|(step, values)| json!({ "name": name, "step": step, "values": values }))
        });
        Some(
            json!({ "name": name, "cycles": end - origin, "lanes": lanes.collect::<Value>(), "counters": counters.collect::<Value>() }),
        )
    }

    /// The step in cycles, and the mean of the samples in each. A step without any repeats the last.
    fn counter(&self, index: usize, origin: i64, end: i64) -> Option<(i64, Vec<f32>)> {
        let within = self.counters.range(origin >> self.counter_shift..=end >> self.counter_shift);
        let (step, mut bins) = ((end - origin) / COUNTER_BINS as i64 + 1, [[0; 2]; COUNTER_BINS]);
        for (time, counts) in within {
            add(
                &mut bins[(((time << self.counter_shift) - origin).max(0) / step) as usize],
                counts[index],
            );
        }
        let mean = |last: &mut f32, &[sum, count]: &[u64; 2]| {
            *last = if count == 0 { *last } else { sum as f32 / count as f32 };
            Some(*last)
        };
        let used = &bins[..=((end - origin) / step) as usize];
        used.iter().any(|[sum, _]| *sum > 0).then(|| (step, used.iter().scan(0.0, mean).collect()))
    }
}

fn add(total: &mut [u64; 2], [sum, count]: [u64; 2]) {
    *total = [total[0] + sum, total[1] + count];
}

impl Sink for Timeline {
    fn wants(&self) -> Wants {
        Wants::WAVES | Wants::COUNTERS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let Some(info) = Some(piece.info()).filter(|info| info.dispatch == self.dispatch) else {
            return;
        };
        let (lane, mut end) = (
            self.lanes.entry((info.simd, info.slot)).or_default(),
            self.times.remove(&info.id).unwrap_or(info.begin),
        );
        for span in piece.timeline().iter().filter(|span| span.duration > 0) {
            let (begin, cycles) = (
                end,
                STATES.map(|state| if state == span.state { span.duration.into() } else { 0 }),
            );
            end += i64::from(span.duration);
            self.cells += usize::from(
                span.state != WaveState::Empty
                    && lane.add(Cell { begin, end, cycles }, self.resolution),
            );
        }
        if !piece.is_last() {
            self.times.insert(info.id, end);
        } else if self.waves < self.max_cells / 16 {
            self.waves += 1;
            lane.waves.push([info.begin, end, info.id as i64]);
        }
        self.coarsen();
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        for sample in batch {
            let counts = self.counters.entry(sample.time >> self.counter_shift).or_default();
            let bank = counts.iter_mut().skip(4 * usize::from(sample.bank));
            bank.zip(sample.values).for_each(|(sum, value)| add(sum, [value.into(), 1]));
            while self.counters.len() > MAX_COUNTER_POINTS {
                self.counter_shift += 1;
                for (time, counts) in std::mem::take(&mut self.counters) {
                    self.counters
                        .entry(time >> 1)
                        .or_default()
                        .iter_mut()
                        .zip(counts)
                        .for_each(|(sum, more)| add(sum, more));
                }
            }
        }
    }
}
