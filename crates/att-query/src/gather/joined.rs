//! A dispatch, joined from the parts that its engines' streams have of it.

use att_analysis::Analysis;
use att_analysis::measures::{Contradiction, launched_size};
use att_decoder::{Code, Diagnostic, Dispatch, Generation, Pc, Trace};

use super::running::Running;
use super::samples::CounterTotals;
use super::splitter::Part;
use crate::filter::kernel_name;
use crate::reports::{DispatchInfo, Launch, Location};
use crate::{Inspector, words};
use att_capture::Observed;
use att_decoder::Group;

/// What `--dispatch` takes. `is_alone` says that its files hold no other dispatch.
pub(crate) fn label(number: Option<u64>, position: u64, is_alone: bool) -> String {
    match number {
        Some(number) if is_alone => number.to_string(),
        Some(number) => format!("{number}.{position}"),
        None => position.to_string(),
    }
}

/// A dispatch, over all engines.
pub(crate) struct Joined<'a> {
    pub(crate) inspector: &'a Inspector,
    pub(crate) group: &'a Group,
    /// Where it stands among all dispatches: the index of its group, and its position.
    pub(crate) order: (usize, u64),
    /// Whether its files hold no other dispatch.
    pub(crate) is_alone: bool,
    /// Its traces, in order. They share their code.
    pub(crate) traces: Vec<&'a Trace>,
    pub(crate) record: Option<Dispatch>,
    pub(crate) entry: Pc,
    pub(crate) waves: u64,
    pub(crate) unfinished_waves: u64,
    pub(crate) diagnostics: Vec<(&'a Trace, Diagnostic)>,
    /// Whether one of its traces could not be read whole.
    pub(crate) is_unread: bool,
    /// On the engine that took longest. This and the counters are there only for a query that wants samples.
    pub(crate) span_microseconds: Option<f64>,
    pub(crate) counters: CounterTotals,
}

impl<'a> Joined<'a> {
    /// Adds the `parts`, and returns the analysis of all of them.
    pub(super) fn absorb<A: Analysis>(&mut self, parts: Vec<(&'a Trace, Part<A>)>) -> Option<A> {
        let mut all: Option<A> = None;
        for (trace, part) in parts {
            self.traces.push(trace);
            self.record = self.record.or(part.record);
            self.entry = self.entry.or_better_entry(part.entry);
            self.waves += part.waves;
            self.is_unread |= part.is_unread;
            self.unfinished_waves += part.unfinished_waves;
            self.diagnostics.extend(part.diagnostics.into_iter().map(|found| (trace, found)));
            self.span_microseconds =
                self.span_microseconds.into_iter().chain(part.span_microseconds).reduce(f64::max);
            for (total, more) in self.counters.iter_mut().zip(part.counters) {
                *total = total.iter().copied().chain(more).reduce(u64::saturating_add);
            }
            match (&mut all, part.analysis.and_then(Running::into_analysis)) {
                (Some(all), Some(analysis)) => all.merge(analysis),
                (None, analysis) => all = analysis,
                (Some(_), None) => {}
            }
        }
        all
    }

    pub(crate) fn trace(&self) -> &'a Trace {
        self.traces[0]
    }

    pub(crate) fn code(&self) -> &'a Code {
        self.trace().code()
    }

    pub(crate) fn generation(&self) -> Generation {
        self.trace().generation().unwrap_or(Generation::Gfx9)
    }

    /// The kernel's name as its symbol or its container has it, if there is one.
    pub(crate) fn symbol(&self) -> Option<&'a str> {
        let function = self.code().function_extent(self.entry);
        function.map(|function| function.name).or(self.trace().kernel_name())
    }

    /// What a side file says of it, given the cycles from its first launch to its last end.
    pub(crate) fn launch(&self, span_cycles: i64) -> Option<Launch> {
        // The number of a file with several dispatches is that of only one.
        if !self.is_alone {
            return None;
        }
        let top_clock_mhz =
            self.group.gpu().and_then(|gpu| gpu.max_clock_mhz).filter(|&mhz| mhz > 0);
        let at_top_clock = top_clock_mhz.map(|mhz| span_cycles as f64 / f64::from(mhz));
        let observed = Observed {
            kernel: self.symbol(),
            gpu_handle: self.trace().agent(),
            workgroup: self.record.as_ref().and_then(launched_size),
            microseconds: self.span_microseconds.or(at_top_clock),
        };
        self.group.launch(self.trace().dispatch_number()?, &observed)
    }

    pub(crate) fn contradictions(&self) -> Vec<Contradiction> {
        match self.record {
            Some(record) if self.waves > 0 => Contradiction::find(self.code(), self.entry, &record),
            _ => Vec::new(),
        }
    }

    /// The fields that every report gives a dispatch.
    pub(crate) fn info(&self) -> DispatchInfo {
        let trace = self.trace();
        let (_, position) = self.order;
        DispatchInfo {
            dispatch: label(trace.dispatch_number(), position, self.is_alone),
            number: trace.dispatch_number(),
            position,
            process: trace.process(),
            agent: trace.agent(),
            dispatch_count: 1,
            kernel: kernel_name(trace, self.entry),
            code_object: self.entry.code_object,
            address: self.entry.address,
            traces: self.traces.iter().map(|trace| trace.name().to_owned()).collect(),
            run: self.group.run().map(str::to_owned),
            window: self.inspector.window.in_words(),
            weight: 0,
            sources: self.group.sources().clone(),
        }
    }

    pub(crate) fn location(&self, pc: Pc) -> Location {
        Location::of(self.code(), pc)
    }

    pub(crate) fn address(&self, pc: Pc) -> String {
        words::address(pc, self.entry.code_object)
    }

    /// `s_barrier at 215c (gemm.py:12)`
    pub(crate) fn place(&self, pc: Pc) -> String {
        self.location(pc).in_words(self.entry.code_object)
    }
}
