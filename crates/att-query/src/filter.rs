//! Applying a selection to the records of one trace.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};

use att_analysis::model::{SampleOwners, position_of};
use att_decoder::{
    CounterSample, Diagnostic, Dispatch, Event, Notice, Occupancy, OtherSimd, Pc, Realtime,
    ShaderData, Sink, Stop, StreamInfo, StreamSummary, Trace, Wants, WavePiece,
};

use crate::{DispatchChoice, NumberRange, Selection};

/// For how many entry points it is remembered whether their kernel is selected.
const MAX_KNOWN_ENTRIES: usize = 1 << 16;

/// For how many dispatches it is remembered that they are selected. Far fewer can run at once.
const MAX_KNOWN_DISPATCHES: usize = 1 << 16;

/// A selection, held against the traces of a capture.
pub(crate) struct Chooser<'a> {
    selection: &'a Selection,
    /// For each choice of dispatches, whether some file has its number. If none has, it means a position.
    names_file: Vec<bool>,
    /// For each of them, whether it has let anything through.
    has_matched: Vec<AtomicBool>,
    /// The same for each choice of kernels.
    has_matched_kernel: Vec<AtomicBool>,
    has_any_match: AtomicBool,
}

/// The positions that are chosen within one trace, each with the index of its choice unless a report named it.
pub(crate) type Positions = Vec<(Option<usize>, NumberRange)>;

impl<'a> Chooser<'a> {
    pub(crate) fn new(selection: &'a Selection, traces: &[Trace]) -> Self {
        let names_file = |choice: &DispatchChoice| {
            traces.iter().filter_map(Trace::dispatch_number).any(|own| choice.numbers.contains(own))
        };
        Self {
            selection,
            names_file: selection.dispatches.iter().map(names_file).collect(),
            has_matched: selection.dispatches.iter().map(|_| AtomicBool::new(false)).collect(),
            has_matched_kernel: selection.kernels.iter().map(|_| AtomicBool::new(false)).collect(),
            has_any_match: AtomicBool::new(false),
        }
    }

    /// What is chosen within `trace`, or `None` if nothing in it can be.
    pub(crate) fn admit(&self, trace: &Trace) -> Option<Positions> {
        let engines = &self.selection.engines;
        let engine = trace.engine().unwrap_or(0).into();
        if !engines.is_empty() && !engines.iter().any(|range| range.contains(engine)) {
            return None;
        }
        let mut positions = Positions::new();
        for (index, choice) in self.selection.dispatches.iter().enumerate() {
            let chosen = match (trace.dispatch_number(), choice.positions) {
                (Some(own), within) if choice.numbers.contains(own) => {
                    within.unwrap_or(NumberRange::ALL)
                }
                (None, None) => choice.numbers,
                // The only dispatch of a numbered file goes by that number alone.
                (Some(_), None)
                    if !self.names_file[index]
                        && (choice.numbers.first() > 1 || has_several_dispatches(trace)) =>
                {
                    choice.numbers
                }
                _ => continue,
            };
            positions.push((Some(index), chosen));
        }
        for (traces, position) in &self.selection.reported {
            if traces.iter().any(|name| name == trace.name()) {
                positions.push((None, (*position).into()));
            }
        }
        (!self.selection.has_dispatches() || !positions.is_empty()).then_some(positions)
    }

    pub(crate) fn filter(&'a self, trace: &'a Trace, positions: &'a Positions) -> Filter<'a> {
        Filter { chooser: self, trace, positions, known: HashMap::new() }
    }

    /// Whether dispatches were asked for, and none was found.
    pub(crate) fn matched_nothing(&self) -> bool {
        self.selection.picks_dispatches() && !self.has_any_match.load(Ordering::Relaxed)
    }

    /// The choices of kernels that have let nothing through.
    pub(crate) fn idle_kernels(&self) -> impl Iterator<Item = &String> {
        let choices = self.selection.kernels.iter().zip(&self.has_matched_kernel);
        choices.filter(|(_, matched)| !matched.load(Ordering::Relaxed)).map(|(text, _)| text)
    }

    /// The choices of dispatches that have let nothing through.
    pub(crate) fn idle_choices(&self) -> impl Iterator<Item = &DispatchChoice> {
        let choices = self.selection.dispatches.iter().zip(&self.has_matched);
        choices.filter(|(_, matched)| !matched.load(Ordering::Relaxed)).map(|(choice, _)| choice)
    }
}

fn has_several_dispatches(trace: &Trace) -> bool {
    struct Several(bool);
    impl Sink for Several {
        fn dispatch(&mut self, dispatch: &Dispatch) {
            self.0 |= dispatch.index > 0;
        }

        fn should_stop(&mut self) -> Option<Stop> {
            self.0.then_some(Stop::Enough)
        }
    }
    let mut several = Several(false);
    // The decode that follows reports any failure.
    let _ = trace.scan(&mut several);
    several.0
}

/// The selection within one trace.
pub(crate) struct Filter<'a> {
    chooser: &'a Chooser<'a>,
    trace: &'a Trace,
    positions: &'a Positions,
    /// Whether the kernel at each entry point is selected.
    known: HashMap<Pc, bool>,
}

impl Filter<'_> {
    fn takes_all(&self) -> bool {
        !self.chooser.selection.picks_dispatches()
    }

    pub(crate) fn takes(&mut self, dispatch: Option<u32>, entry: Pc) -> bool {
        if self.takes_all() {
            return true;
        }
        let position = position_of(dispatch);
        let positions = self.positions;
        let mut choices = positions.iter().filter(|(_, range)| range.contains(position)).peekable();
        let is_chosen = positions.is_empty() || choices.peek().is_some();
        if !is_chosen || !self.takes_kernel(entry) {
            return false;
        }
        choices
            .filter_map(|&(index, _)| index)
            .for_each(|index| self.chooser.has_matched[index].store(true, Ordering::Relaxed));
        self.chooser.has_any_match.store(true, Ordering::Relaxed);
        true
    }

    fn takes_kernel(&mut self, entry: Pc) -> bool {
        let kernels = &self.chooser.selection.kernels;
        if kernels.is_empty() {
            return true;
        }
        if self.known.len() == MAX_KNOWN_ENTRIES {
            self.known.clear();
        }
        *self.known.entry(entry).or_insert_with(|| {
            let name = self.trace.kernel_at(entry);
            let mangled = self.trace.symbol_at(entry);
            let mut is_taken = false;
            for (text, has_matched) in kernels.iter().zip(&self.chooser.has_matched_kernel) {
                if name.contains(text) || mangled.is_some_and(|name| name.contains(text)) {
                    has_matched.store(true, Ordering::Relaxed);
                    is_taken = true;
                }
            }
            is_taken
        })
    }
}

/// Passes on the records of the dispatches that a filter takes, and those that belong to no dispatch.
pub(crate) struct Selected<'a> {
    filter: Filter<'a>,
    sink: &'a mut dyn Sink,
    /// The latest dispatches of which anything was taken.
    taken: BTreeSet<Option<u32>>,
    /// It has every dispatch, if counter samples have to be told apart.
    sample_owners: SampleOwners,
}

impl<'a> Selected<'a> {
    pub(crate) fn new(filter: Filter<'a>, sink: &'a mut dyn Sink) -> Self {
        Self { filter, sink, taken: BTreeSet::new(), sample_owners: SampleOwners::default() }
    }

    fn takes(&mut self, dispatch: Option<u32>, entry: Pc) -> bool {
        let is_taken = self.filter.takes(dispatch, entry);
        if is_taken
            && !self.filter.takes_all()
            && self.taken.insert(dispatch)
            && self.taken.len() > MAX_KNOWN_DISPATCHES
        {
            self.taken.pop_first();
        }
        is_taken
    }

    /// The same for a record that names its dispatch but no kernel.
    fn has_taken(&self, dispatch: Option<u32>) -> bool {
        self.filter.takes_all() || self.taken.contains(&dispatch)
    }
}

macro_rules! forward {
    ($($method:ident($type:ty);)*) => {
        $(fn $method(&mut self, argument: $type) {
            self.sink.$method(argument);
        })*
    };
}

impl Sink for Selected<'_> {
    fn wants(&self) -> Wants {
        self.sink.wants()
    }

    fn should_stop(&mut self) -> Option<Stop> {
        self.sink.should_stop()
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        if !self.filter.takes_all() && self.sink.wants().contains(Wants::COUNTERS) {
            self.sample_owners.add(dispatch);
        }
        if self.takes(Some(dispatch.index), dispatch.entry) {
            self.sink.dispatch(dispatch);
        }
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        if self.takes(piece.info().dispatch, piece.info().entry) {
            self.sink.wave(piece);
        }
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        if self.filter.takes_all() {
            return self.sink.occupancy(batch);
        }
        let mut taken = batch.to_vec();
        taken.retain(|record| self.takes(record.dispatch, record.pc));
        if !taken.is_empty() {
            self.sink.occupancy(&taken);
        }
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        let mut taken = batch.to_vec();
        taken.retain(|sample| self.has_taken(self.sample_owners.of(sample)));
        if !taken.is_empty() {
            self.sink.counters(&taken);
        }
    }

    fn shader_data(&mut self, batch: &[ShaderData]) {
        if self.filter.takes_all() {
            return self.sink.shader_data(batch);
        }
        let mut taken = batch.to_vec();
        taken.retain(|record| self.has_taken(record.dispatch));
        if !taken.is_empty() {
            self.sink.shader_data(&taken);
        }
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        if diagnostic.dispatch.is_none() || self.has_taken(diagnostic.dispatch) {
            self.sink.diagnostic(diagnostic);
        }
    }

    forward! {
        begin(&StreamInfo);
        dispatch_end(u32);
        event(&Event);
        other_simd(&[OtherSimd]);
        realtime(&[Realtime]);
        realtime_frequency(u64);
        notice(Notice);
        progress(u64);
        end(&StreamSummary);
    }
}
