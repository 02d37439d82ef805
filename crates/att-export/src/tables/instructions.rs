//! The table of instructions. It has nearly all rows, so it is filled column by column, in tight loops.

use std::collections::HashMap;
use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::builder::NullBufferBuilder;
use arrow_array::{ArrayRef, DictionaryArray, Int64Array, StringArray, UInt32Array};
use att_analysis::model::Iterations;
use att_stream::{Category, WavePiece};

use super::BATCH_ROWS;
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
    /// By the index of the dispatch.
    iterations: HashMap<Option<u32>, Option<Iterations>>,
    /// The iterations of the latest piece.
    numbers: Vec<Option<u64>>,
}

impl InstructionRows {
    pub(super) fn new() -> Self {
        Self {
            columns: InstructionColumns::with_capacity(LIKELY_TO_FILL),
            ends: HashMap::new(),
            iterations: HashMap::new(),
            numbers: Vec::new(),
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.columns.origins.rows
    }

    pub(super) fn forget_dispatch(&mut self, index: u32) {
        self.iterations.remove(&Some(index));
    }

    pub(super) fn add(&mut self, label: &Label, piece: &WavePiece<'_>) {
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

        // As in AMD's totals, only placed instructions end an idle stretch.
        let mut end = self.ends.remove(&info.id).unwrap_or(info.begin);
        columns.idle.extend(each().map(|one| {
            let cycles = (one.time - end).max(0);
            end = if one.is_placed() { end.max(one.end()) } else { end };
            cycles
        }));
        if !piece.is_last() {
            self.ends.insert(info.id, end);
        }

        let new = || Some(Iterations::new(label.as_ref()?.hottest_loop.clone()?));
        match self.iterations.entry(info.dispatch).or_insert_with(new) {
            Some(iterations) => iterations.number(piece, &mut self.numbers),
            None => {
                self.numbers.clear();
                self.numbers.resize(count, None);
            }
        }
        columns.iteration.extend(self.numbers.iter().map(|number| number.unwrap_or(0) as i64));
        append_presence(&mut columns.in_loop, self.numbers.iter().map(Option::is_some));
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
