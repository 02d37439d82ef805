//! The rows of the tables, in the order of the traces.

use std::collections::HashMap;
use std::sync::Arc;

use att_analysis::model::position_of;
use att_analysis::{Overview, Parts};
use att_decoder::{Sink, Threads, Trace, Wants, WavePiece};
use att_export::tables::{DispatchLabel, RecordBatch, Table, TableRows, TableSource};
use att_records::raw::ANY_WAVES;
use att_stream::Recording;

use super::conclude_with_counters;
use crate::dispatch::JoinedDispatch;
use crate::driver::{Plan, gather};
use crate::health::TraceHealth;
use crate::pass::{Job, Pass};
use crate::recording::Recordings;
use crate::{Error, Health, Inspector, Window};

type TakeBatch<'a> = dyn FnMut(Table, RecordBatch) + 'a;

/// The rows of a trace take about 30 times its size. Those of traces up to this size wait in memory, so
/// that several can be decoded at once.
const MAX_HELD_TRACE_BYTES: u64 = 1 << 20;

/// The records of a trace take about five times its size.
const MAX_RECORDED_TRACE_BYTES: u64 = 4 << 20;

impl Inspector {
    /// Gives `take` the rows that the table has in Parquet, as Arrow batches. With a [window](Self::within), those
    /// are the instructions and waits that begin in it, its waves, the occupancy and counters of its time, and the
    /// totals that [`Stats`](crate::Stats) has for it.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if there is no stream.
    pub fn read_table(
        &self,
        table: Table,
        mut take: impl FnMut(RecordBatch),
    ) -> Result<Health, Error> {
        let inspector = self.ready_for(&[table])?;
        let pass = Pass::with_any_window(&inspector)?;
        conclude_with_counters(&pass, &write_batches(&pass, &[table], &mut |_, batch| take(batch))?)
    }

    /// The same capture, with what spares `tables` some work. Naming the dispatches takes a pass of its own.
    pub(super) fn ready_for(&self, tables: &[Table]) -> Result<Self, Error> {
        let mut ready = self.clone();
        if tables.contains(&Table::Instructions) {
            ready.recordings =
                record(&Pass::with_any_window(self)?, Table::wants(tables) | Wants::OCCUPANCY)?
                    .into();
        }
        Ok(ready)
    }
}

/// Records the traces of `pass`, if they are small enough together. One that fails is left to be decoded
/// again, and so to give its error.
fn record(pass: &Pass<'_>, wants: Wants) -> Result<Recordings, Error> {
    let mut recordings = Recordings::default();
    let token_bytes = |trace: &Trace| trace.size().filter(|_| trace.has_tokens());
    let bytes: Option<u64> = pass.jobs.iter().map(|job| token_bytes(job.trace)).sum();
    if bytes.is_none_or(|bytes| bytes > MAX_RECORDED_TRACE_BYTES) {
        return Ok(recordings);
    }
    pass.in_parallel(
        |job, threads| {
            let mut recording = Recording::new(wants);
            job.trace.decode_on(threads, &mut recording).ok().map(|_| recording)
        },
        |job, recording| recording.into_iter().for_each(|one| recordings.insert(job.trace, one)),
    )?;
    Ok(recordings)
}

/// The label of each selected dispatch, by the index of its trace in the capture and its position there.
/// Whatever is wrong with the traces is left for the pass that follows to report.
fn labels(
    inspector: &Inspector,
    tables: &[Table],
) -> Result<HashMap<(usize, u64), Arc<DispatchLabel>>, Error> {
    let parts = if tables.contains(&Table::Instructions) || inspector.window.has_iterations() {
        Parts::FLOW | Parts::OCCUPANCY
    } else {
        Parts::OCCUPANCY
    };
    let label = |dispatch: &JoinedDispatch, overview: &Overview| {
        let info = dispatch.info();
        let hottest_loop = overview.flow.hottest_loop().map(|found| found.shape());
        let label =
            DispatchLabel { run: info.run, name: info.dispatch, kernel: info.kernel, hottest_loop };
        (dispatch.traces.clone(), info.position, Arc::new(label))
    };
    let mut labels = HashMap::new();
    gather(
        &Pass::new(&inspector.within(Window::new()))?,
        &Plan::light_measures(parts),
        label,
        |(traces, position, label)| {
            labels.extend(traces.into_iter().map(|trace| ((trace, position), label.clone())));
            Ok(())
        },
    )?;
    Ok(labels)
}

/// Notes which of the window's waves there are, so that the others can be reported.
struct NamedWaves<'a>(&'a Pass<'a>);

impl Sink for NamedWaves<'_> {
    fn wants(&self) -> Wants {
        if self.0.inspector.window.waves().is_empty() { Wants::NOTHING } else { ANY_WAVES }
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let named = self.0.inspector.window.waves();
        self.0.remarks().unmatched_waves.retain(|&index| !named[index].contains(piece.info().id));
    }
}

/// Gives `take` the rows of `tables`, and returns the health of each job.
pub(crate) fn write_batches(
    pass: &Pass<'_>,
    tables: &[Table],
    take: &mut TakeBatch<'_>,
) -> Result<Vec<TraceHealth>, Error> {
    let labels = labels(pass.inspector, tables)?;
    let mut groups = vec![None; pass.jobs.len()];
    for group in pass.groups() {
        group.jobs.iter().for_each(|job| groups[job.index] = Some(group.group));
    }
    let decode = |job: &Job<'_>, threads: Threads, take: &mut TakeBatch<'_>| {
        let group = groups[job.index].filter(|_| tables.contains(&Table::Counters));
        let source = TableSource {
            trace: job.trace.name(),
            engine: job.trace.engine(),
            code: job.trace.code(),
            window: &pass.inspector.window,
            counter_names: &group
                .map(|group| pass.inspector.counter_names(group))
                .unwrap_or_default(),
            label_of: &|dispatch| labels.get(&(job.trace_index, position_of(dispatch))).cloned(),
        };
        pass.decode(job, threads, &mut (TableRows::new(source, tables, take), NamedWaves(pass)))
    };

    let is_small =
        |job: &Job<'_>| job.trace.size().is_some_and(|size| size <= MAX_HELD_TRACE_BYTES);
    let mut healths = Vec::new();
    let alike = pass.jobs.chunk_by(|one, next| is_small(one) && is_small(next));
    for round in alike.flat_map(|jobs| jobs.chunks(pass.inspector.threads)) {
        if let [job] = round {
            healths.push(decode(job, pass.all_threads(job), take));
        } else {
            let held = pass.map(Vec::from_iter(round), |job| {
                let mut batches = Vec::new();
                let health =
                    decode(job, Threads::One, &mut |table, batch| batches.push((table, batch)));
                (health, batches)
            });
            for (health, batches) in held {
                healths.push(health);
                batches.into_iter().for_each(|(table, batch)| take(table, batch));
            }
        }
        pass.check_cancelled()?;
    }
    Ok(healths)
}
