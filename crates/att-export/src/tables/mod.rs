//! A stream's records as the rows of tables, for Parquet and for whatever else takes columns. Not a stable
//! interface.

mod batch;

use std::collections::HashMap;
use std::sync::Arc;

use att_analysis::model::{Iterations, LoopShape, Walker};
use att_analysis::{Analysis, Totals};
use att_stream::{
    Category, Code, CounterSample, Instruction, Occupancy, Sink, StreamInfo, StreamSummary, Wants,
    WavePiece,
};

use crate::listing::source_text;
use batch::row;
pub use batch::{Batch, Column, NULL, Table};

/// A batch is handed over once it has about so many rows.
pub const BATCH_ROWS: usize = 1 << 17;

/// One that has so many is likely to fill, and growing it step by step would copy it again and again.
const LIKELY_TO_FILL: usize = BATCH_ROWS / 16;

const COUNTERS_PER_BANK: usize = 4;
const COUNTER_BANKS: usize = 2;

/// Room for every [`Category::code`].
const CATEGORY_CODES: u8 = 16;

/// The indices of the columns of text whose texts are known beforehand.
const TRACE_COLUMN: usize = 0;
const CATEGORY_COLUMN: usize = 3;
const COUNTER_COLUMN: usize = 3;

/// The name of the counter with this index.
pub fn counter_name(names: &[String], index: usize) -> String {
    names.get(index).cloned().unwrap_or_else(|| format!("counter {index}"))
}

/// What the rows of a stream are made with.
#[allow(missing_debug_implementations)]
pub struct Origin<'a> {
    /// The `trace` of every row.
    pub name: Arc<str>,
    /// The code that it ran.
    pub code: &'a Code,
    /// The tables to fill.
    pub tables: &'a [Table],
    /// The names of the streamed counters, in order.
    pub counter_names: &'a [String],
    /// The loop whose iterations are numbered in each dispatch.
    pub loop_of: &'a (dyn Fn(Option<u32>) -> Option<LoopShape> + Sync),
}

/// A sink that hands `take` the rows of one stream in batches. The last ones come when it is dropped.
#[allow(missing_debug_implementations)]
pub struct Rows<'a, F: FnMut(Batch)> {
    origin: Origin<'a>,
    take: F,
    /// By the number of the table. `None` for one that is not wanted.
    batches: [Option<Batch>; Table::ALL.len()],
    totals: Totals,
    walker: Option<Walker>,
    /// By dispatch.
    iterations: HashMap<Option<u32>, Option<Iterations>>,
    numbers: Vec<Option<u64>>,
    /// For each wave that has more pieces to come, the latest end of its placed instructions.
    ends: HashMap<u64, i64>,
}

impl Origin<'_> {
    fn batch(&self, table: Table) -> Batch {
        let mut batch = Batch::new(table);
        batch.columns[TRACE_COLUMN].texts = vec![self.name.clone()];
        if table == Table::Instructions {
            let name = |code| Category::from_code(code).unwrap_or_default().name().into();
            batch.columns[CATEGORY_COLUMN].texts = (0..CATEGORY_CODES).map(name).collect();
        } else if table == Table::Counters {
            let indices = 0..COUNTER_BANKS * COUNTERS_PER_BANK;
            let names = indices.map(|index| counter_name(self.counter_names, index));
            batch.columns[COUNTER_COLUMN].texts = names.map(Into::into).collect();
        }
        batch
    }
}

impl<'a, F: FnMut(Batch)> Rows<'a, F> {
    /// The sink for one stream.
    pub fn new(origin: Origin<'a>, take: F) -> Self {
        Self {
            batches: Table::ALL
                .map(|table| origin.tables.contains(&table).then(|| origin.batch(table))),
            origin,
            take,
            totals: Totals::default(),
            walker: None,
            iterations: HashMap::new(),
            numbers: Vec::new(),
            ends: HashMap::new(),
        }
    }

    /// Hands over the batches that have at least so many rows.
    fn deliver(&mut self, rows: usize) {
        for batch in self.batches.iter_mut().flatten().filter(|batch| batch.rows() >= rows) {
            let next = self.origin.batch(batch.table);
            (self.take)(std::mem::replace(batch, next));
        }
    }

    /// Sees to it that the batch of instructions can take `rows` more without being moved, if it is large.
    fn make_room(&mut self, rows: usize) {
        let Some(batch) = &mut self.batches[Table::Instructions as usize] else { return };
        let wanted = batch.rows() + rows;
        if wanted > BATCH_ROWS && batch.rows() > 0 {
            (self.take)(std::mem::replace(batch, self.origin.batch(batch.table)));
        }
        if wanted >= LIKELY_TO_FILL {
            let missing = BATCH_ROWS.saturating_sub(batch.rows());
            batch.columns.iter_mut().for_each(|column| column.values.reserve_exact(missing));
        }
    }

    /// This is nearly all of the work, so it goes column by column in tight loops.
    fn add_instructions(&mut self, piece: &WavePiece<'_>) {
        let Some(batch) = &mut self.batches[Table::Instructions as usize] else { return };
        let [
            trace,
            wave,
            position,
            category,
            time,
            stall,
            duration,
            idle,
            object,
            address,
            iteration,
        ] = &mut batch.columns[..]
        else {
            return;
        };
        let info = piece.info();
        let each = || piece.instructions();
        let placed = |one: Instruction, value: i64| if one.is_placed() { value } else { NULL };
        trace.values.extend(each().map(|_| 0));
        wave.values.extend(each().map(|_| info.id as i64));
        position.values.extend((piece.first_index() as i64..).take(each().len()));
        category.values.extend(each().map(|one| i64::from(one.category.code() % CATEGORY_CODES)));
        time.values.extend(each().map(|one| one.time));
        stall.values.extend(each().map(|one| i64::from(one.stall)));
        duration.values.extend(each().map(|one| i64::from(one.duration)));
        object.values.extend(each().map(|one| placed(one, one.pc.code_object as i64)));
        address.values.extend(each().map(|one| placed(one, one.pc.address as i64)));

        let mut end = self.ends.remove(&info.id).unwrap_or(info.begin);
        idle.values.extend(each().map(|one| {
            let cycles = (one.time - end).max(0);
            end = if one.is_placed() { end.max(one.end()) } else { end };
            placed(one, cycles)
        }));
        if !piece.is_last() {
            self.ends.insert(info.id, end);
        }

        let new = || (self.origin.loop_of)(info.dispatch).map(Iterations::new);
        match self.iterations.entry(info.dispatch).or_insert_with(new) {
            Some(counter) => {
                counter.number(piece, &mut self.numbers);
                iteration
                    .values
                    .extend(self.numbers.iter().map(|own| own.map_or(NULL, |own| own as i64)));
            }
            None => iteration.values.extend(each().map(|_| NULL)),
        }
    }

    fn add_waits(&mut self, piece: &WavePiece<'_>) {
        let Some(batch) = &mut self.batches[Table::Waits as usize] else { return };
        let Some(walker) = &mut self.walker else { return };
        walker.walk(piece, |executed| {
            let wait = executed.instruction;
            for access in executed.awaited {
                let pc = piece.pcs()[access.site.index()];
                let distance = wait.time - access.issued;
                row!(
                    batch,
                    piece.info().id,
                    executed.position,
                    wait.pc.code_object,
                    wait.pc.address,
                    access.position,
                    pc.code_object,
                    pc.address,
                    distance,
                    distance + i64::from(wait.stall),
                );
            }
        });
    }

    fn add_wave(&mut self, piece: &WavePiece<'_>) {
        let Some(batch) = &mut self.batches[Table::Waves as usize] else { return };
        let info = piece.info();
        let kernel =
            self.origin.code.function_extent(info.entry).map(|function| function.demangled);
        row!(
            batch,
            info.id,
            info.dispatch,
            kernel,
            info.cu,
            info.simd,
            info.slot,
            info.workgroup,
            info.begin,
            info.end,
            info.complete,
            piece.first_index() + piece.instructions().len() as u64,
            info.entry.code_object,
            info.entry.address,
        );
    }

    fn add_code(&mut self) {
        let Some(batch) = &mut self.batches[Table::Code as usize] else { return };
        let code = self.origin.code;
        for (pc, sums) in std::mem::take(&mut self.totals).finish().instructions {
            let text = code.text(pc).map(|(text, _)| text);
            let frame = code.source(pc).into_iter().next();
            let source = frame.as_ref().map(|_| source_text(code, pc));
            row!(
                batch,
                pc.code_object,
                pc.address,
                text.as_deref(),
                code.function_extent(pc).map(|function| function.demangled),
                frame.as_ref().map(|frame| &*frame.file),
                frame.as_ref().map(|frame| frame.line),
                source.as_deref(),
                sums.hits,
                sums.latency,
                sums.stall,
                sums.idle,
            );
        }
    }
}

impl<F: FnMut(Batch)> Sink for Rows<'_, F> {
    fn wants(&self) -> Wants {
        Table::wants(self.origin.tables)
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.walker = Some(Walker::new(self.origin.code.clone(), stream.generation));
    }

    fn dispatch_end(&mut self, index: u32) {
        self.iterations.remove(&Some(index));
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        if self.batches[Table::Code as usize].is_some() {
            self.totals.wave(piece);
        }
        self.make_room(piece.instructions().len());
        self.add_instructions(piece);
        self.add_waits(piece);
        if piece.is_last() {
            self.add_wave(piece);
        }
        self.deliver(BATCH_ROWS);
    }

    fn occupancy(&mut self, records: &[Occupancy]) {
        let Some(batch) = &mut self.batches[Table::Occupancy as usize] else { return };
        for &Occupancy { time, is_start, cu, simd, slot, dispatch, pc, .. } in records {
            row!(batch, time, is_start, cu, simd, slot, dispatch, pc.code_object, pc.address);
        }
        self.deliver(BATCH_ROWS);
    }

    fn counters(&mut self, samples: &[CounterSample]) {
        let Some(batch) = &mut self.batches[Table::Counters as usize] else { return };
        let counters = batch.columns[COUNTER_COLUMN].texts.len();
        for sample in samples {
            let indices = COUNTERS_PER_BANK * usize::from(sample.bank)..counters;
            for (index, value) in indices.zip(sample.values) {
                row!(batch, sample.time, sample.cu, index, value);
            }
        }
        self.deliver(BATCH_ROWS);
    }

    fn end(&mut self, _: &StreamSummary) {
        self.add_code();
    }
}

impl<F: FnMut(Batch)> Drop for Rows<'_, F> {
    fn drop(&mut self) {
        self.deliver(1);
    }
}
