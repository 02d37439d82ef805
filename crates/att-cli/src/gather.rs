//! Running an analysis for each dispatch, and joining the engines' parts.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use att_analysis::{Analysis, ByDispatch, DispatchPart};
use att_decoder::{Diagnostic, Dispatch, Pc, Trace};
use serde_json::{Value, json};

use crate::health::{self, TraceHealth};
use crate::input::Input;
use crate::outcome::{Outcome, Status};
use crate::select::kernel_name;
use crate::text::{complain, counted};

/// What tells one dispatch from another. Its engines' traces agree on all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) process: usize,
    pub(crate) number: Option<u64>,
    pub(crate) agent: Option<u64>,
    /// From 1, or 0 for waves from before the first dispatch.
    pub(crate) position: u64,
}

impl Key {
    pub(crate) fn of(trace: &Trace, dispatch: Option<&Dispatch>) -> Self {
        let position = dispatch.map_or(0, |dispatch| u64::from(dispatch.index) + 1);
        Self {
            process: trace.process(),
            number: trace.dispatch_number(),
            agent: trace.agent(),
            position,
        }
    }

    /// What `--dispatch` takes. `is_alone` says that its files hold no other dispatch.
    pub(crate) fn label(&self, is_alone: bool) -> String {
        match self.number {
            Some(number) if is_alone => number.to_string(),
            Some(number) => format!("{number}.{}", self.position),
            None => self.position.to_string(),
        }
    }
}

/// A dispatch, over all engines.
#[derive(Debug)]
pub(crate) struct Run<'a> {
    pub(crate) key: Key,
    pub(crate) label: String,
    /// Its traces, in order. They share their code.
    pub(crate) traces: Vec<&'a Trace>,
    pub(crate) record: Option<Dispatch>,
    pub(crate) entry: Pc,
    /// More than 1 where later dispatches of the kernel have been counted in.
    pub(crate) count: u64,
    pub(crate) waves: u64,
    pub(crate) unfinished_waves: u64,
    pub(crate) diagnostics: Vec<(&'a Trace, Diagnostic)>,
    /// Whether the input has several processes or GPUs.
    needs_origin: bool,
}

impl<'a> Run<'a> {
    pub(crate) fn trace(&self) -> &'a Trace {
        self.traces[0]
    }

    pub(crate) fn contradictions(&self) -> Vec<att_analysis::Contradiction> {
        let find =
            |record| att_analysis::Contradiction::find(self.trace().code(), self.entry, &record);
        self.record.filter(|_| self.waves > 0).map(find).unwrap_or_default()
    }

    pub(crate) fn kernel(&self) -> String {
        kernel_name(self.trace(), self.entry)
    }

    /// `dispatch 5: kernel`, with the file where that alone would be ambiguous.
    pub(crate) fn title(&self) -> String {
        let later = if self.count > 1 {
            format!(" and {}", counted(self.count - 1, "later one"))
        } else {
            String::new()
        };
        let origin =
            if self.needs_origin { format!(" of {}", self.trace().name()) } else { String::new() };
        format!(
            "dispatch {}{later}{origin}: {}",
            self.label,
            crate::text::shorten(&self.kernel(), 160)
        )
    }

    /// The fields that every command gives a dispatch, followed by `own`.
    pub(crate) fn json(&self, own: Value) -> Value {
        let mut object = json!({
            "dispatch": self.label,
            "number": self.key.number,
            "position": self.key.position,
            "process": self.key.process,
            "agent": self.key.agent,
            "dispatch_count": self.count,
            "kernel": self.kernel(),
            "code_object": self.entry.code_object,
            "address": self.entry.address,
            "traces": self.traces.iter().map(|trace| trace.name()).collect::<Vec<&str>>(),
        });
        crate::text::extend(&mut object, own);
        object
    }

    fn add<A>(&mut self, trace: &'a Trace, part: &mut DispatchPart<A>) {
        self.traces.push(trace);
        self.record = self.record.or(part.dispatch);
        if self.entry.is_null() || self.entry.code_object == 0 && part.entry.code_object != 0 {
            self.entry = part.entry;
        }
        self.count = self.count.max(part.count);
        self.waves += part.waves;
        self.unfinished_waves += part.unfinished_waves;
        self.diagnostics.extend(part.diagnostics.drain(..).map(|found| (trace, found)));
    }
}

/// The result of an analysis for each dispatch, and the health of each trace.
pub(crate) struct Gathered<'a, T> {
    pub(crate) runs: Vec<(Run<'a>, T)>,
    pub(crate) healths: Vec<TraceHealth>,
    input: &'a Input,
}

impl<T> Gathered<'_, T> {
    /// Prints the warnings. Without anything to report, it also says `lack`.
    pub(crate) fn conclude(&self, has_result: bool, lack: &str) -> Outcome {
        for (run, _) in &self.runs {
            if let Some(found) = run.contradictions().first() {
                complain("warning", &format!("{}: {found}", run.title()));
            }
        }
        let status = health::warn(self.input, &self.healths)?;
        if !has_result && self.healths.iter().any(|health| health.error.is_none()) {
            complain("error", &format!("{lack}; `att check` says why"));
        }
        Ok(status.max(if has_result { Status::Done } else { Status::Damaged }))
    }
}

impl Input {
    pub(crate) fn gather<A: Analysis>(
        &self,
        new: impl Fn(&Trace) -> A + Sync,
    ) -> Gathered<'_, A::Output> {
        let (mut runs, mut healths) = (BTreeMap::<Key, (Run<'_>, A)>::new(), Vec::new());
        let origin = |trace: &Trace| (trace.process(), trace.agent());
        let needs_origin = self.traces.iter().any(|trace| origin(trace) != origin(&self.traces[0]));
        let analyse = |job: &crate::jobs::Job<'_>| {
            let mut parts = ByDispatch::new(|| new(job.trace));
            (job.decode(&mut parts), parts.into_parts())
        };
        self.in_parallel(analyse, |trace, (health, parts)| {
            let has_dispatch = health.findings.summary.dispatches > 0;
            healths.push(health);
            // A few ends of earlier waves are no dispatch.
            for mut part in parts
                .into_iter()
                .filter(|part| part.dispatch.is_some() || part.waves > 0 || !has_dispatch)
            {
                let key = Key::of(trace, part.dispatch.as_ref());
                match runs.entry(key) {
                    Entry::Occupied(mut known) => {
                        known.get_mut().0.add(trace, &mut part);
                        known.get_mut().1.merge(part.analysis);
                    }
                    Entry::Vacant(place) => {
                        let (label, traces, diagnostics) = Default::default();
                        let mut run = Run {
                            key,
                            label,
                            traces,
                            record: None,
                            entry: Pc::NULL,
                            count: 1,
                            waves: 0,
                            unfinished_waves: 0,
                            diagnostics,
                            needs_origin,
                        };
                        run.add(trace, &mut part);
                        place.insert((run, part.analysis));
                    }
                }
            }
        });
        let keys: Vec<Key> = runs.keys().copied().collect();
        let labelled = runs.into_values().map(|(mut run, analysis)| {
            let is_sibling = |other: &Key| Key { position: run.key.position, ..*other } == run.key;
            let at = keys.partition_point(|other| *other < run.key);
            let has_sibling = keys[..at].last().into_iter().chain(keys.get(at + 1)).any(is_sibling);
            run.label = run.key.label(!has_sibling && run.key.position <= 1);
            (run, analysis.finish())
        });
        Gathered { runs: labelled.collect(), healths, input: self }
    }
}
