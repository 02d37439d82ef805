//! A stream's records as Arrow tables, for Parquet and for whatever else takes columns.

mod chosen;
mod instructions;
mod origins;
mod row_builder;
mod schema;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use arrow_array::ArrayRef;
pub use arrow_array::RecordBatch;
use att_analysis::model::{Retimer, SampleOwners, Walker};
use att_analysis::window::{Clipper, Counting, Window};
use att_analysis::words::counter_name;
use att_analysis::{Analysis, Totals};
use att_stream::{
    Code, CounterSample, Dispatch, Generation, Occupancy, Sink, StreamInfo, StreamSummary, Wants,
    WavePiece,
};

use crate::listing::source_text;
use chosen::ChosenRows;
use instructions::InstructionRows;
pub use origins::DispatchLabel;
use origins::{Label, Origins};
use row_builder::{RowBuilder, row};
pub use schema::Table;

/// A batch is handed over once it has about so many rows.
pub const BATCH_ROWS: usize = 1 << 17;

/// What the rows of a stream are made with.
#[derive(Clone, Copy)]
pub struct TableSource<'a> {
    /// The name of its trace.
    pub trace: &'a str,
    /// Its shader engine.
    pub engine: Option<u32>,
    /// The code that it ran.
    pub code: &'a Code,
    /// The part of each dispatch that has rows. Only the totals of the code are cut to it, and other rows stay whole.
    pub window: &'a Window,
    /// The names of the streamed counters, in order.
    pub counter_names: &'a [String],
    /// The label of the dispatch with this index in the stream, or of the waves from before the first.
    pub label_of: &'a (dyn Fn(Option<u32>) -> Option<Arc<DispatchLabel>> + Sync),
}

/// A sink that hands over the rows of one stream in batches. The last ones come when it is dropped.
pub struct TableRows<'a> {
    source: TableSource<'a>,
    tables: &'a [Table],
    take: &'a mut dyn FnMut(Table, RecordBatch),
    instructions: Option<InstructionRows>,
    /// The other tables, by their number. `None` for one that is not wanted.
    builders: [Option<RowBuilder>; Table::ALL.len()],
    /// By the index of the dispatch.
    totals: BTreeMap<Option<u32>, Totals>,
    /// Likewise, if there is a window.
    clippers: BTreeMap<Option<u32>, Clipper<'a>>,
    chosen: ChosenRows,
    generation: Generation,
    walker: Option<(Retimer, Walker)>,
    /// It has each dispatch, if there is a table of counters.
    sample_owners: SampleOwners,
}

impl<'a> TableRows<'a> {
    /// The sink that fills `tables` for one stream.
    pub fn new(
        source: TableSource<'a>,
        tables: &'a [Table],
        take: &'a mut dyn FnMut(Table, RecordBatch),
    ) -> Self {
        let is_built_by_row = |table| table != Table::Instructions && tables.contains(&table);
        Self {
            source,
            tables,
            take,
            instructions: tables.contains(&Table::Instructions).then(InstructionRows::new),
            builders: Table::ALL
                .map(|table| is_built_by_row(table).then(|| RowBuilder::new(table))),
            totals: BTreeMap::new(),
            clippers: BTreeMap::new(),
            chosen: ChosenRows::default(),
            generation: Generation::Gfx9,
            walker: None,
            sample_owners: SampleOwners::default(),
        }
    }

    fn hand_over(&mut self, table: Table, (origins, own): (Origins, Vec<ArrayRef>)) {
        let mut columns = origins.into_columns(self.source.engine, self.source.trace);
        columns.extend(own);
        let batch = RecordBatch::try_new(table.schema(), columns)
            .expect("the columns are those of the schema");
        (self.take)(table, batch);
    }

    /// Hands over those batches that are filled row by row and have at least so many.
    fn hand_over_built(&mut self, rows: usize) {
        for table in Table::ALL {
            if let Some(builder) = &mut self.builders[table as usize]
                && builder.origins.rows >= rows
            {
                let finished = builder.finish();
                self.hand_over(table, finished);
            }
        }
    }

    /// Hands over the instructions if `more` of them would not fit into their batch.
    fn make_room(&mut self, more: Option<usize>) {
        if let Some(instructions) = &mut self.instructions
            && instructions.rows() > 0
            && more.is_none_or(|more| instructions.rows() + more > BATCH_ROWS)
        {
            let finished = instructions.finish(more.is_some());
            self.hand_over(Table::Instructions, finished);
        }
    }

    fn add_totals(&mut self, label: &Label, piece: &WavePiece<'_>) {
        let TableSource { window, code, .. } = self.source;
        let dispatch = piece.info().dispatch;
        let totals = self.totals.entry(dispatch).or_default();
        if window.is_whole() {
            return totals.wave(piece);
        }
        let hottest_loop = label.as_ref().and_then(|label| label.hottest_loop.as_ref());
        let new = || Clipper::new(window, code, self.generation, hottest_loop);
        self.clippers.entry(dispatch).or_insert_with(new).clip(piece, |counting, clipped| {
            if counting == Counting::Within {
                totals.wave(clipped);
            }
        });
    }

    fn add_waits(&mut self, label: &Label, piece: &WavePiece<'_>) {
        let Some(builder) = &mut self.builders[Table::Waits as usize] else { return };
        let Some((retimer, walker)) = &mut self.walker else { return };
        walker.walk(&retimer.retime(piece), |executed| {
            let wait = executed.instruction;
            let index = executed.position.saturating_sub(piece.first_index()) as usize;
            let iteration = self.chosen.iterations.get(index).copied().flatten();
            if !self.source.window.has_instruction(wait.time, iteration) {
                return;
            }
            for access in executed.awaited {
                let pc = piece.pcs()[access.site.index()];
                row!(
                    builder,
                    label,
                    [
                        piece.info().id,
                        executed.position,
                        wait.pc.code_object,
                        wait.pc.address,
                        access.position,
                        pc.code_object,
                        pc.address,
                        wait.time - access.issued,
                        executed.step.issue() - access.issued,
                    ]
                );
            }
        });
    }

    fn add_wave(&mut self, label: &Label, piece: &WavePiece<'_>) {
        let Some(builder) = &mut self.builders[Table::Waves as usize] else { return };
        let info = piece.info();
        let entry = Some(info.entry).filter(|entry| !entry.is_null());
        row!(
            builder,
            label,
            [
                info.id,
                info.cu,
                info.simd,
                info.slot,
                info.workgroup,
                info.begin,
                info.end,
                info.complete,
                piece.first_index() + piece.instructions().len() as u64,
                entry.map(|entry| entry.code_object),
                entry.map(|entry| entry.address),
            ]
        );
    }

    fn add_code(&mut self, dispatch: Option<u32>, totals: Totals) {
        let Some(builder) = &mut self.builders[Table::Code as usize] else { return };
        let label = (self.source.label_of)(dispatch);
        let code = self.source.code;
        for (pc, sums) in totals.finish().instructions {
            let text = code.text(pc).map(|(text, _)| text);
            let frame = code.source(pc).into_iter().next();
            let source = frame.as_ref().map(|_| source_text(code, pc));
            row!(
                builder,
                &label,
                [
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
                ]
            );
        }
        self.hand_over_built(BATCH_ROWS);
    }
}

impl Sink for TableRows<'_> {
    fn wants(&self) -> Wants {
        Table::wants(self.tables)
    }

    fn begin(&mut self, stream: &StreamInfo) {
        let code = self.source.code;
        self.generation = stream.generation;
        self.walker = Some((
            Retimer::new(code, stream.generation),
            Walker::new(code.clone(), stream.generation),
        ));
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        if self.tables.contains(&Table::Counters) {
            self.sample_owners.add(dispatch);
        }
    }

    fn dispatch_end(&mut self, index: u32) {
        self.chosen.forget_dispatch(index);
        self.clippers.remove(&Some(index));
        if let Some(totals) = self.totals.remove(&Some(index)) {
            self.add_code(Some(index), totals);
        }
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let window = self.source.window;
        if !window.has_wave(info.id) {
            return;
        }
        let label = (self.source.label_of)(info.dispatch);
        if self.tables.contains(&Table::Code) {
            self.add_totals(&label, piece);
        }
        self.chosen.choose(&label, piece, window);
        self.make_room(Some(piece.instructions().len()));
        if let Some(instructions) = &mut self.instructions {
            instructions.add(&label, piece, &self.chosen);
        }
        self.add_waits(&label, piece);
        let cycles = window.cycles();
        if piece.is_last() && info.begin < cycles.end && info.end.max(info.begin) >= cycles.start {
            self.add_wave(&label, piece);
        }
        self.hand_over_built(BATCH_ROWS);
    }

    fn occupancy(&mut self, records: &[Occupancy]) {
        let Some(builder) = &mut self.builders[Table::Occupancy as usize] else { return };
        let cycles = self.source.window.cycles();
        for alike in records.chunk_by(|one, next| one.dispatch == next.dispatch) {
            let label = (self.source.label_of)(alike[0].dispatch);
            for &Occupancy { time, is_start, cu, simd, slot, pc, .. } in
                alike.iter().filter(|record| cycles.contains(&record.time))
            {
                let entry = Some(pc).filter(|entry| !entry.is_null());
                row!(
                    builder,
                    &label,
                    [
                        time,
                        is_start,
                        cu,
                        simd,
                        slot,
                        entry.map(|entry| entry.code_object),
                        entry.map(|entry| entry.address)
                    ]
                );
            }
        }
        self.hand_over_built(BATCH_ROWS);
    }

    fn counters(&mut self, samples: &[CounterSample]) {
        let Some(builder) = &mut self.builders[Table::Counters as usize] else { return };
        let cycles = self.source.window.cycles();
        for sample in samples.iter().filter(|sample| cycles.contains(&sample.time)) {
            let label = (self.source.label_of)(self.sample_owners.of(sample));
            for (index, value) in
                (CounterSample::PER_BANK * usize::from(sample.bank)..).zip(sample.values)
            {
                let name = counter_name(self.source.counter_names, index);
                row!(builder, &label, [sample.time, sample.cu, &*name, value]);
            }
        }
        self.hand_over_built(BATCH_ROWS);
    }

    fn end(&mut self, _: &StreamSummary) {
        while let Some((dispatch, totals)) = self.totals.pop_first() {
            self.add_code(dispatch, totals);
        }
    }
}

impl Drop for TableRows<'_> {
    fn drop(&mut self) {
        // A stream that fails may never say that it has ended.
        self.end(&StreamSummary::default());
        self.make_room(None);
        self.hand_over_built(1);
    }
}

impl fmt::Debug for TableSource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableSource").field("trace", &self.trace).finish_non_exhaustive()
    }
}

impl fmt::Debug for TableRows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableRows").field("source", &self.source).finish_non_exhaustive()
    }
}
