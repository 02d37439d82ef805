//! One pass over the selected traces: threads, progress, cancellation and health.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use att_decoder::Trace;
use att_stream::{
    CounterSample, Diagnostic, Sink, Stop, StreamInfo, StreamSummary, Threads, Tuning, Wants,
};

use crate::filter::{Chooser, Filter, Positions, Selected};
use crate::health::TraceHealth;
use crate::{Error, Health, Inspector, Level, Progress};
use att_analysis::Shortfalls;
use att_analysis::measures::ActiveUnits;
use att_decoder::Group;

/// A stream gets at most one thread for so many of its chunks. With fewer, starting one does not pay.
const CHUNKS_PER_THREAD: usize = 2;

/// What a stream of unknown length counts as. It may well be a long one.
const UNKNOWN_BYTES: u64 = 256 << 20;

/// So many traces for each thread are worked on between two deliveries of results. It bounds the results
/// that wait, and leaves threads idle only at the end of each round.
pub(crate) const TRACES_PER_THREAD: usize = 8;

/// A shorter beginning of a trace is not worth reading.
const MIN_BEGINNING_BYTES: u64 = 64 << 10;

/// How many diagnostics of one kind are kept for one trace. The decoder gives one for each dispatch.
const MAX_DIAGNOSTICS_PER_KIND: u32 = 1024;

pub(crate) const MATCHED_NOTHING: &str =
    "nothing matches the selection; `att scan` lists the dispatches and engines";

/// A selected trace.
pub(crate) struct Job<'a> {
    pub(crate) trace: &'a Trace,
    /// The index of that in the capture.
    pub(crate) trace_index: usize,
    /// Its index among the pass's jobs.
    pub(crate) index: usize,
    /// How much of it is read, if not all.
    pub(crate) most_bytes: Option<u64>,
    positions: Positions,
}

/// The selected traces of one [`Group`].
pub(crate) struct JobGroup<'a> {
    /// Its index in the capture.
    pub(crate) index: usize,
    pub(crate) group: &'a Group,
    pub(crate) jobs: Vec<&'a Job<'a>>,
}

/// What is learnt from the dispatches, and said at the end.
#[derive(Debug)]
pub(crate) struct Remarks {
    pub(crate) shortfalls: Shortfalls,
    /// The indices of the window's ranges of waves that no dispatch has had a wave of.
    pub(crate) unmatched_waves: Vec<usize>,
}

pub(crate) struct Pass<'a> {
    pub(crate) inspector: &'a Inspector,
    /// In the order of the capture.
    pub(crate) jobs: Vec<Job<'a>>,
    /// For each trace of the capture, the index of its job.
    job_of_trace: Vec<Option<usize>>,
    chooser: Chooser<'a>,
    remarks: Mutex<Remarks>,
    bytes: AtomicU64,
    total_bytes: Option<u64>,
    /// `None` if there is one thread, or no other is to be had.
    #[cfg(feature = "threads")]
    pool: std::sync::OnceLock<Option<rayon::ThreadPool>>,
}

impl<'a> Pass<'a> {
    /// For what takes whole dispatches.
    pub(crate) fn new(inspector: &'a Inspector) -> Result<Self, Error> {
        inspector.refuse_window()?;
        Self::with_any_window(inspector)
    }

    pub(crate) fn with_any_window(inspector: &'a Inspector) -> Result<Self, Error> {
        let traces = inspector.capture().traces();
        let chooser = Chooser::new(&inspector.selection, traces);
        let mut jobs = Vec::new();
        let mut job_of_trace = Vec::new();
        for (trace_index, trace) in traces.iter().enumerate() {
            let positions = chooser.admit(trace);
            job_of_trace.push(positions.is_some().then_some(jobs.len()));
            if let Some(positions) = positions {
                jobs.push(Job {
                    trace,
                    trace_index,
                    index: jobs.len(),
                    most_bytes: None,
                    positions,
                });
            }
        }
        if jobs.is_empty() && !traces.is_empty() {
            return Err(Error::nothing(MATCHED_NOTHING).after(inspector.health()));
        }
        Ok(Self {
            inspector,
            total_bytes: jobs.iter().map(|job| job.trace.size()).sum(),
            jobs,
            job_of_trace,
            chooser,
            remarks: Mutex::new(Remarks {
                shortfalls: Shortfalls::new(),
                unmatched_waves: (0..inspector.window.waves().len()).collect(),
            }),
            bytes: AtomicU64::new(0),
            #[cfg(feature = "threads")]
            pool: std::sync::OnceLock::new(),
        })
    }

    /// Keeps to about the first so many `bytes` of its groups. The engines of a group share them evenly.
    pub(crate) fn keep_to_beginning(&mut self, mut bytes: u64) {
        for group in self.inspector.capture().groups() {
            let each = bytes / group.traces().len().max(1) as u64;
            for &trace in group.traces() {
                let Some(index) = self.job_of_trace[trace] else { continue };
                let job = &mut self.jobs[index];
                job.most_bytes = Some(each);
                bytes -= job.trace.size().map_or(each, |size| size.min(each));
                if each < MIN_BEGINNING_BYTES {
                    self.job_of_trace[trace] = None;
                }
            }
        }
    }

    /// The job of the trace with this index in the capture, if that is selected.
    pub(crate) fn job_of(&self, trace_index: usize) -> Option<&Job<'a>> {
        Some(&self.jobs[self.job_of_trace[trace_index]?])
    }

    /// The groups that have any selected trace, in order.
    pub(crate) fn groups(&self) -> impl Iterator<Item = JobGroup<'_>> {
        let groups = self.inspector.capture().groups().iter().enumerate().map(|(index, group)| {
            let indices = group.traces().iter().filter_map(|&trace| self.job_of_trace[trace]);
            JobGroup { index, group, jobs: indices.map(|index| &self.jobs[index]).collect() }
        });
        groups.filter(|group| !group.jobs.is_empty())
    }

    pub(crate) fn filter<'b>(&'b self, job: &'b Job<'b>) -> Filter<'b> {
        self.chooser.filter(job.trace, &job.positions)
    }

    pub(crate) fn remarks(&self) -> MutexGuard<'_, Remarks> {
        self.remarks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn matched_nothing(&self) -> bool {
        self.chooser.matched_nothing()
    }

    pub(crate) fn check_cancelled(&self) -> Result<(), Error> {
        if self.inspector.cancellation.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Starts the count of bytes again, for another round over the same traces.
    pub(crate) fn restart_progress(&self) {
        self.bytes.store(0, Ordering::Relaxed);
    }

    /// Applies `work` to all `items` at once, as far as there are threads.
    pub(crate) fn map<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> T + Sync,
    ) -> Vec<T> {
        map_by_index(items, work, |count, task| self.run_all(count, task))
    }

    /// The same for work on results, which starts no thread of its own.
    pub(crate) fn map_results<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> T + Sync,
    ) -> Vec<T> {
        #[cfg(feature = "task-log")]
        if let Some(log) = &self.inspector.task_log {
            return map_by_index(items, work, |count, task| log.time_each(count, task));
        }
        self.map(items, work)
    }

    fn run_all(&self, count: usize, task: &IndexedTask<'_>) {
        #[cfg(feature = "threads")]
        if count > 1 && self.inspector.threads > 1 {
            use rayon::prelude::*;
            let build =
                || rayon::ThreadPoolBuilder::new().num_threads(self.inspector.threads).build();
            if let Some(pool) = self.pool.get_or_init(|| build().ok()) {
                return pool.install(|| (0..count).into_par_iter().with_max_len(1).for_each(task));
            }
        }
        (0..count).for_each(task);
    }

    /// How many threads each of `traces` gets, if they are decoded at once: its share of their bytes.
    pub(crate) fn share_threads<'t>(
        &self,
        traces: impl Iterator<Item = &'t Trace>,
    ) -> Vec<Threads> {
        let sizes: Vec<u64> = traces.map(|trace| trace.size().unwrap_or(UNKNOWN_BYTES)).collect();
        let total = sizes.iter().sum::<u64>().max(1) as f64;
        let forced = Tuning::default().forced_chunk_bytes();
        let chunk_bytes = forced.unwrap_or(usize::MAX).clamp(1, Tuning::CHUNK_BYTES);
        let threads_for = |size: u64| {
            let count = (self.inspector.threads as f64 * size as f64 / total + 0.25) as usize;
            let useful =
                usize::try_from(size).unwrap_or(usize::MAX) / CHUNKS_PER_THREAD / chunk_bytes;
            match count.min(useful) {
                0 | 1 => Threads::One,
                count => Threads::Count(count),
            }
        };
        sizes.iter().copied().map(threads_for).collect()
    }

    /// The threads of a trace that is decoded while no other is.
    pub(crate) fn all_threads(&self, job: &Job<'_>) -> Threads {
        self.share_threads([job.trace].into_iter())[0]
    }

    /// Runs `work` on several traces at once, and gives `take` the results in the traces' order.
    pub(crate) fn in_parallel<'b, T: Send>(
        &'b self,
        work: impl Fn(&Job<'_>, Threads) -> T + Sync,
        mut take: impl FnMut(&'b Job<'a>, T),
    ) -> Result<(), Error> {
        for round in self.jobs.chunks(self.inspector.threads * TRACES_PER_THREAD) {
            let threads = self.share_threads(round.iter().map(|job| job.trace));
            let shared = Vec::from_iter(round.iter().zip(threads));
            let results = self.map(shared, |(job, threads)| work(job, threads));
            self.check_cancelled()?;
            round.iter().zip(results).for_each(|(job, result)| take(job, result));
        }
        Ok(())
    }

    pub(crate) fn watch(&self) -> Watch<'_> {
        Watch {
            pass: self,
            health: TraceHealth::default(),
            bytes: 0,
            enough_bytes: None,
            kept: HashMap::new(),
        }
    }

    /// Gives `sink` the selected records of one trace.
    pub(crate) fn decode(
        &self,
        job: &Job<'_>,
        threads: Threads,
        sink: &mut dyn Sink,
    ) -> TraceHealth {
        let mut watch = self.watch();
        let mut sinks = (&mut watch, Selected::new(self.filter(job), sink));
        let error = match self.inspector.recordings.of(job.trace) {
            Some(recording) => {
                recording.play(&mut sinks);
                None
            }
            None => job.trace.decode_on(threads, &mut sinks).err(),
        };
        watch.finish(error)
    }

    /// Gives `sink` the selected dispatches of one trace, and its pipeline events. `all` gets every dispatch.
    pub(crate) fn scan(
        &self,
        job: &Job<'_>,
        sink: &mut dyn Sink,
        all: &mut dyn Sink,
    ) -> TraceHealth {
        let mut watch = self.watch();
        let mut sinks = (&mut watch, Selected::new(self.filter(job), sink), all);
        let outcome = job.trace.scan(&mut sinks);
        watch.finish(outcome.err())
    }

    /// All that was found wrong, given what each job found.
    pub(crate) fn health(&self, found: &[TraceHealth]) -> Health {
        let mut health = self.inspector.health();
        health.add_traces(self.jobs.iter().map(|job| job.trace).zip(found));
        for warning in self.inspector.capture().side_file_warnings() {
            health.say(Level::Warning, warning);
        }
        self.remarks()
            .shortfalls
            .iter()
            .for_each(|shortfall| health.say(Level::Warning, shortfall));
        if !self.matched_nothing() {
            self.mention_idle_choices(&mut health);
        } else if health.status == crate::Status::Done {
            health.fail(MATCHED_NOTHING);
        }
        health
    }

    /// Says how to name counters, if any that were found have no names.
    pub(crate) fn mention_unnamed_counters(&self, found: &[TraceHealth], health: &mut Health) {
        let mut with_counters = self
            .groups()
            .filter(|group| group.jobs.iter().any(|job| found[job.index].has_counters));
        if with_counters.any(|group| self.inspector.counter_names(group.group).is_empty()) {
            let note = "the counters have no names; give them with --counter-names, or put rocprofv3's results.db \
                        beside the traces";
            health.say(Level::Note, note);
        }
    }

    pub(crate) fn mention_idle_choices(&self, health: &mut Health) {
        for choice in self.chooser.idle_choices() {
            health.say(Level::Warning, format!("the selection has no dispatch {choice}"));
        }
        for text in self.chooser.idle_kernels() {
            health.say(
                Level::Warning,
                format!("the selection has no kernel whose name contains `{text}`"),
            );
        }
        for &index in &self.remarks().unmatched_waves {
            health.say(
                Level::Warning,
                format!("the selection has no wave {}", self.inspector.window.waves()[index]),
            );
        }
        for range in &self.inspector.selection.engines {
            let has = |job: &Job<'_>| range.contains(job.trace.engine().unwrap_or(0).into());
            if !self.jobs.iter().any(has) {
                health.say(Level::Warning, format!("the selection has no shader engine {range}"));
            }
        }
    }
}

type IndexedTask<'a> = dyn Fn(usize) + Sync + 'a;

/// Has `run` do the `work` on each item as a task that knows only its index. So the code that shares tasks among
/// threads is compiled once, and not for each type of item.
fn map_by_index<I: Send, T: Send>(
    items: Vec<I>,
    work: impl Fn(I) -> T + Sync,
    run: impl FnOnce(usize, &IndexedTask<'_>),
) -> Vec<T> {
    let inputs = Vec::from_iter(items.into_iter().map(|item| Mutex::new(Some(item))));
    let outputs = Vec::from_iter(inputs.iter().map(|_| Mutex::new(None)));
    run(inputs.len(), &|index| {
        let input = inputs[index].lock().unwrap_or_else(PoisonError::into_inner).take();
        *outputs[index].lock().unwrap_or_else(PoisonError::into_inner) = input.map(&work);
    });
    outputs
        .into_iter()
        .filter_map(|output| output.into_inner().unwrap_or_else(PoisonError::into_inner))
        .collect()
}

impl Inspector {
    /// For work that takes whole dispatches.
    ///
    /// # Errors
    ///
    /// Fails if it keeps to a [window](Self::within).
    pub fn refuse_window(&self) -> Result<(), Error> {
        if self.window.is_whole() {
            return Ok(());
        }
        Err(Error::wrong("this takes whole dispatches, not some waves, cycles or iterations"))
    }

    /// Finds out quickly whether the selection matches any dispatch, for work that begins later.
    ///
    /// # Errors
    ///
    /// Fails if it does not, or the work is cancelled.
    pub fn check_selection(&self) -> Result<(), Error> {
        let pass = Pass::with_any_window(self)?;
        let can_look = pass.jobs.iter().all(|job| job.trace.totals().is_none());
        if !self.selection.picks_dispatches() || !can_look {
            return Ok(());
        }
        for job in &pass.jobs {
            // Waves can know the kernel where the dispatch does not.
            pass.decode(job, pass.all_threads(job), &mut ActiveUnits::default());
            pass.check_cancelled()?;
            if !pass.matched_nothing() {
                return Ok(());
            }
        }
        Err(Error::nothing(MATCHED_NOTHING).after(self.health()))
    }

    /// The indices of the selected traces in the [capture](Self::capture).
    ///
    /// # Errors
    ///
    /// Fails if the selection admits none.
    pub fn selected_traces(&self) -> Result<Vec<usize>, Error> {
        Ok(Pass::with_any_window(self)?.jobs.iter().map(|job| job.trace_index).collect())
    }
}

/// Keeps what is found wrong in one trace, reports its progress, and stops it when the pass is cancelled.
pub(crate) struct Watch<'a> {
    pass: &'a Pass<'a>,
    health: TraceHealth,
    bytes: u64,
    /// After so many it has enough.
    pub(crate) enough_bytes: Option<u64>,
    /// How many diagnostics of each kind have come.
    kept: HashMap<&'static str, u32>,
}

impl Watch<'_> {
    /// Whether the stream ends in the middle of something, or has nothing at all.
    pub(crate) fn has_seen_a_cut(&self) -> bool {
        use att_stream::DiagnosticKind::{AllZero, PartialToken, UnfinishedWaves};
        self.health
            .diagnostics
            .iter()
            .any(|found| matches!(found.kind, AllZero | PartialToken | UnfinishedWaves { .. }))
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.health
            .diagnostics
            .iter()
            .any(|found| found.kind == att_stream::DiagnosticKind::AllZero)
    }

    pub(crate) fn finish(mut self, error: Option<att_decoder::Error>) -> TraceHealth {
        let surplus =
            self.kept.values().map(|count| count.saturating_sub(MAX_DIAGNOSTICS_PER_KIND));
        self.health.summary.omitted_diagnostics += surplus.map(u64::from).sum::<u64>();
        self.health.diagnostics.shrink_to_fit();
        TraceHealth { error: error.map(Arc::new), ..self.health }
    }
}

impl Sink for Watch<'_> {
    fn wants(&self) -> Wants {
        Wants::NOTHING
    }

    fn should_stop(&mut self) -> Option<Stop> {
        if self.enough_bytes.is_some_and(|enough| self.bytes >= enough) {
            return Some(Stop::Enough);
        }
        self.pass.inspector.cancellation.is_cancelled().then_some(Stop::Cancelled)
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.health.stream = Some(*stream);
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let count = self.kept.entry(diagnostic.name()).or_default();
        *count = count.saturating_add(1);
        if *count <= MAX_DIAGNOSTICS_PER_KIND {
            self.health.diagnostics.push(diagnostic.clone());
        }
    }

    fn counters(&mut self, _: &[CounterSample]) {
        self.health.has_counters = true;
    }

    fn progress(&mut self, bytes: u64) {
        let more = bytes - std::mem::replace(&mut self.bytes, bytes);
        let Some(callback) = &self.pass.inspector.progress else { return };
        let bytes = self.pass.bytes.fetch_add(more, Ordering::Relaxed) + more;
        callback(Progress { bytes, total_bytes: self.pass.total_bytes });
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.health.summary = *summary;
    }
}
