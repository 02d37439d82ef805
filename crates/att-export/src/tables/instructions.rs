//! The table of instructions. It has nearly all rows, so it is filled column by column, in tight loops.

use std::collections::HashMap;
use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::builder::NullBufferBuilder;
use arrow_array::{ArrayRef, DictionaryArray, Int64Array, StringArray, UInt32Array};
use att_records::raw::PieceParts;
use att_stream::{Category, WavePiece};

use super::BATCH_ROWS;
use super::chosen::ChosenRows;
use super::origins::{Label, Origins};

/// A batch with so many rows is likely to fill, and growing it step by step would copy it again and again.
const LIKELY_TO_FILL: usize = BATCH_ROWS / 16;

/// Room for every [`Category::code`].
const CATEGORY_CODES: u8 = 16;

#[derive(Debug)]
struct InstructionColumns {
    origins: Origins,
    wave: Vec<i64>,
    position: Vec<i64>,
    category: Vec<u32>,
    time: Vec<i64>,
    stall: Vec<i64>,
    duration: Vec<i64>,
    idle: Vec<i64>,
    code_object: Vec<i64>,
    address: Vec<i64>,
    iteration: Vec<i64>,
    /// Which rows have `idle`, `code_object` and `address`.
    placed: NullBufferBuilder,
    in_loop: NullBufferBuilder,
}

impl InstructionColumns {
    fn with_capacity(rows: usize) -> Self {
        let numbers = || Vec::with_capacity(rows);
        Self {
            origins: Origins::default(),
            wave: numbers(),
            position: numbers(),
            category: Vec::with_capacity(rows),
            time: numbers(),
            stall: numbers(),
            duration: numbers(),
            idle: numbers(),
            code_object: numbers(),
            address: numbers(),
            iteration: numbers(),
            placed: NullBufferBuilder::new(rows),
            in_loop: NullBufferBuilder::new(rows),
        }
    }
}

#[derive(Debug)]
pub(super) struct InstructionRows {
    columns: InstructionColumns,
    /// For each wave that has more pieces to come, the latest end of its placed instructions.
    ends: HashMap<u64, i64>,
    /// The idle cycles before each instruction of the latest piece.
    idle: Vec<i64>,
}

impl InstructionRows {
    pub(super) fn new() -> Self {
        Self {
            columns: InstructionColumns::with_capacity(LIKELY_TO_FILL),
            ends: HashMap::new(),
            idle: Vec::new(),
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.columns.origins.rows
    }

    /// Adds the instructions of `piece` that are among the `chosen`.
    pub(super) fn add(&mut self, label: &Label, piece: &WavePiece<'_>, chosen: &ChosenRows) {
        // As in AMD's totals, only placed instructions end an idle stretch.
        let info = piece.info();
        let mut end = self.ends.remove(&info.id).unwrap_or(info.begin);
        self.idle.clear();
        self.idle.extend(piece.instructions().map(|one| {
            let cycles = (one.time - end).max(0);
            end = if one.is_placed() { end.max(one.end()) } else { end };
            cycles
        }));
        if !piece.is_last() {
            self.ends.insert(info.id, end);
        }
        let whole = PieceParts::of(piece);
        for run in &chosen.runs {
            let part = PieceParts {
                first_index: whole.first_index + run.start as u64,
                timings: &whole.timings[run.clone()],
                sites: &whole.sites[run.clone()],
                ..whole
            };
            self.columns.idle.extend_from_slice(&self.idle[run.clone()]);
            self.add_run(label, &part.into_piece(), &chosen.iterations[run.clone()]);
        }
    }

    fn add_run(&mut self, label: &Label, piece: &WavePiece<'_>, iterations: &[Option<u64>]) {
        let info = piece.info();
        let each = || piece.instructions();
        let count = each().len();
        let columns = &mut self.columns;
        columns.origins.add(label, count);
        columns.wave.extend(repeat_n(info.id as i64, count));
        columns.position.extend((piece.first_index() as i64..).take(count));
        columns.category.extend(each().map(|one| u32::from(one.category.code() % CATEGORY_CODES)));
        columns.time.extend(each().map(|one| one.time));
        columns.stall.extend(each().map(|one| i64::from(one.stall)));
        columns.duration.extend(each().map(|one| i64::from(one.duration)));
        columns.code_object.extend(each().map(|one| one.pc.code_object as i64));
        columns.address.extend(each().map(|one| one.pc.address as i64));
        append_presence(&mut columns.placed, each().map(|one| one.is_placed()));
        columns.iteration.extend(iterations.iter().map(|number| number.unwrap_or(0) as i64));
        append_presence(&mut columns.in_loop, iterations.iter().map(Option::is_some));
    }

    /// Takes out all rows.
    pub(super) fn finish(&mut self, has_more: bool) -> (Origins, Vec<ArrayRef>) {
        let next = InstructionColumns::with_capacity(if has_more { BATCH_ROWS } else { 0 });
        let mut full = std::mem::replace(&mut self.columns, next);
        let placed = full.placed.finish();
        let numbers = |values: Vec<i64>, nulls| -> ArrayRef {
            Arc::new(Int64Array::new(values.into(), nulls))
        };
        let name = |code| Category::from_code(code).unwrap_or_default().name();
        let names = Arc::new(StringArray::from_iter_values((0..CATEGORY_CODES).map(name)));
        let arrays = vec![
            numbers(full.wave, None),
            numbers(full.position, None),
            Arc::new(DictionaryArray::new(UInt32Array::from(full.category), names)),
            numbers(full.time, None),
            numbers(full.stall, None),
            numbers(full.duration, None),
            numbers(full.idle, placed.clone()),
            numbers(full.code_object, placed.clone()),
            numbers(full.address, placed),
            numbers(full.iteration, full.in_loop.finish()),
        ];
        (full.origins, arrays)
    }
}

/// Rows that have a value, and rows that have none, come in long runs.
fn append_presence(nulls: &mut NullBufferBuilder, presence: impl Iterator<Item = bool>) {
    let mut append = |is_present, length| {
        if is_present {
            nulls.append_n_non_nulls(length);
        } else if length > 0 {
            nulls.append_n_nulls(length);
        }
    };
    let mut is_present = true;
    let mut length = 0;
    for next in presence {
        if next != is_present {
            append(is_present, length);
            is_present = next;
            length = 0;
        }
        length += 1;
    }
    append(is_present, length);
}
