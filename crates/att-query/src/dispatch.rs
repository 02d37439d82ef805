//! A dispatch, joined from what the streams of its shader engines have of it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use att_analysis::advice::{Advised, Assessment, RunFacts, advise};
use att_analysis::figures::Location;
use att_analysis::measures::{Contradiction, CounterTotals, launched_size};
use att_analysis::window::Window;
use att_analysis::{Overview, Shortfalls};
use att_capture::{Launch, Observed};
use att_decoder::{Code, Diagnostic, Dispatch, Group, Pc, Trace};

use crate::info::DispatchInfo;
use crate::opened::Opened;
use att_capture::recapture::Recapture;

/// What `--dispatch` takes. `is_alone` says that its files hold no other dispatch.
pub(crate) fn label(number: Option<u64>, position: u64, is_alone: bool) -> String {
    match number {
        Some(number) if is_alone => number.to_string(),
        Some(number) => format!("{number}.{position}"),
        None => position.to_string(),
    }
}

/// What the driver itself learns of a dispatch, from one stream or from all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Seen {
    /// `None` for the waves that were launched before any dispatch.
    pub(crate) record: Option<Dispatch>,
    pub(crate) entry: Pc,
    pub(crate) waves: u64,
    pub(crate) unfinished_waves: u64,
    /// Each with the index of its trace in the capture.
    pub(crate) diagnostics: Vec<(usize, Diagnostic)>,
    /// Whether one of its traces could not be read whole.
    pub(crate) is_unread: bool,
    /// On the engine that took longest. This and the counters are there only if the plan wants samples.
    pub(crate) span_microseconds: Option<f64>,
    pub(crate) counters: CounterTotals,
    pub(crate) shortfalls: Shortfalls,
    /// The indices of the window's ranges of waves that have any of its waves.
    pub(crate) named_waves: BTreeSet<usize>,
}

impl Seen {
    pub(crate) fn add(&mut self, other: Self) {
        self.record = self.record.or(other.record);
        self.entry = self.entry.or_better_entry(other.entry);
        self.waves += other.waves;
        self.unfinished_waves += other.unfinished_waves;
        self.diagnostics.extend(other.diagnostics);
        self.is_unread |= other.is_unread;
        self.shortfalls.extend(other.shortfalls);
        self.named_waves.extend(other.named_waves);
        self.span_microseconds =
            self.span_microseconds.into_iter().chain(other.span_microseconds).reduce(f64::max);
        for (total, more) in self.counters.iter_mut().zip(other.counters) {
            *total = total.iter().copied().chain(more).reduce(u64::saturating_add);
        }
    }
}

/// A dispatch, over all its selected shader engines.
#[derive(Clone)]
pub struct JoinedDispatch {
    pub(crate) opened: Arc<Opened>,
    /// The index of its group in the capture.
    pub(crate) group: usize,
    pub(crate) position: u64,
    /// Whether its files hold no other dispatch.
    pub(crate) is_alone: bool,
    /// The indices of its traces in the capture, in order. They share their code.
    pub(crate) traces: Vec<usize>,
    pub(crate) window: Window,
    pub(crate) seen: Seen,
}

impl JoinedDispatch {
    /// The fields that every report gives a dispatch.
    pub fn info(&self) -> DispatchInfo {
        let trace = self.trace();
        let entry = self.seen.entry;
        DispatchInfo {
            dispatch: label(trace.dispatch_number(), self.position, self.is_alone),
            number: trace.dispatch_number(),
            position: self.position,
            process: trace.process(),
            agent: trace.agent(),
            kernel: trace.kernel_at(entry),
            code_object: entry.code_object,
            address: entry.address,
            traces: self.traces().map(|trace| trace.name().to_owned()).collect(),
            run: self.group().run().map(str::to_owned),
            window: self.window.in_words(),
            weight: 0,
            sources: self.group().sources().clone(),
        }
    }

    /// Its traces, one for each shader engine.
    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.traces.iter().map(|&index| &self.opened.capture.traces()[index])
    }

    /// The code that it ran.
    pub fn code(&self) -> &Code {
        self.trace().code()
    }

    /// Where its kernel begins.
    pub fn entry(&self) -> Pc {
        self.seen.entry
    }

    /// The instruction at `pc`, with its text and source lines.
    pub fn location(&self, pc: Pc) -> Location {
        Location::of(self.code(), pc)
    }

    /// The names of the streamed counters, in order.
    pub fn counter_names(&self) -> Vec<String> {
        self.opened.counter_names(self.group())
    }

    /// Sorts it among the dispatches of its capture.
    pub fn order(&self) -> (usize, u64) {
        (self.group, self.position)
    }

    pub(crate) fn trace(&self) -> &Trace {
        &self.opened.capture.traces()[self.traces[0]]
    }

    pub(crate) fn group(&self) -> &Group {
        &self.opened.capture.groups()[self.group]
    }

    pub(crate) fn diagnostics(&self) -> impl Iterator<Item = (&Trace, &Diagnostic)> + Clone {
        let traces = self.opened.capture.traces();
        self.seen.diagnostics.iter().map(move |(index, found)| (&traces[*index], found))
    }

    /// The kernel's name as its symbol or its container has it, if there is one.
    pub(crate) fn symbol(&self) -> Option<&str> {
        self.trace().symbol_at(self.entry())
    }

    /// What a side file says of it, given the cycles from its first launch to its last end.
    pub(crate) fn launch(&self, span_cycles: i64) -> Option<Launch> {
        // The number of a file with several dispatches is that of only one.
        if !self.is_alone {
            return None;
        }
        let top_clock_mhz =
            self.group().gpu().and_then(|gpu| gpu.max_clock_mhz).filter(|&mhz| mhz > 0);
        let at_top_clock = top_clock_mhz.map(|mhz| span_cycles as f64 / f64::from(mhz));
        let observed = Observed {
            kernel: self.symbol(),
            gpu_handle: self.trace().agent(),
            workgroup: self.seen.record.as_ref().and_then(launched_size),
            microseconds: self.seen.span_microseconds.or(at_top_clock),
        };
        self.group().launch(&observed)
    }

    pub(crate) fn contradictions(&self) -> Vec<Contradiction> {
        match self.seen.record {
            Some(record) if self.seen.waves > 0 => {
                Contradiction::find(self.code(), self.entry(), &record)
            }
            _ => Vec::new(),
        }
    }

    /// Lends `work` the dispatch as advice knows it.
    pub(crate) fn as_advised<T>(
        &self,
        overview: &Overview,
        work: impl FnOnce(Advised<'_>) -> T,
    ) -> T {
        let source_text =
            |path: &str| Some(self.group().sources().lines(path, self.entry()).ok()?.text());
        let gpu = self.group().gpu();
        let launch = self.launch(overview.residency.span_cycles);
        let run = RunFacts {
            product: gpu.and_then(|gpu| gpu.product.as_deref()),
            compute_units: gpu.and_then(|gpu| gpu.compute_units),
            shader_engines: gpu.and_then(|gpu| gpu.shader_engines),
            max_clock_mhz: gpu.and_then(|gpu| gpu.max_clock_mhz),
            traced_engines: self.traces.len() as u32,
            span_microseconds: self.seen.span_microseconds,
            duration_microseconds: launch.map(|launch| launch.duration_nanoseconds as f64 / 1e3),
            grid: launch.and_then(|launch| launch.workgroups()),
        };
        work(Advised {
            code: self.code(),
            entry: self.entry(),
            is_whole: self.window.is_whole(),
            run,
            source_text: &source_text,
        })
    }

    /// Its advice, from an `overview` that has all that this needs.
    pub(crate) fn assess(&self, overview: &Overview) -> Assessment {
        let mut assessment = self.as_advised(overview, |subject| advise(subject, overview));
        if let Some(sample) = &mut assessment.poor_sample {
            let recapture = Recapture::for_work_on(sample.busier_unit);
            sample.remedy = recapture.in_words(self.trace().tool(), Some(overview.generation));
        }
        assessment
    }
}

impl fmt::Debug for JoinedDispatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}
