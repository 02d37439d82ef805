//! `--dispatch`, `--kernel` and `--se`.

use std::collections::HashMap;
use std::num::ParseIntError;
use std::str::FromStr;

use att_decoder::{
    CounterSample, Diagnostic, Dispatch, Event, Notice, Occupancy, OtherSimd, Pc, Realtime,
    ShaderData, Sink, StreamInfo, StreamSummary, Trace, Wants, WavePiece,
};

use crate::args::InputOptions;
use crate::outcome::Failure;

/// How many entry points' verdicts are remembered.
const MAX_KNOWN_ENTRIES: usize = 1 << 16;

/// `N` or `N.POSITION`. Positions count from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DispatchChoice {
    number: u64,
    position: Option<u64>,
}

impl FromStr for DispatchChoice {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (number, position) = text.split_once('.').map_or((text, None), |(a, b)| (a, Some(b)));
        Ok(Self { number: number.parse()?, position: position.map(str::parse).transpose()? })
    }
}

/// The name of the kernel that begins at `entry`, demangled, or else where that is.
pub(crate) fn kernel_name(trace: &Trace, entry: Pc) -> String {
    match (trace.code().function(entry), trace.kernel_name()) {
        (Some((symbol, _)), _) => symbol.demangled().to_owned(),
        (None, Some(name)) => att_codeobj::demangle(name).into_owned(),
        (None, None) if entry.is_null() => "unknown kernel".to_owned(),
        (None, None) => format!("kernel at {entry}"),
    }
}

pub(crate) struct Selection {
    /// Each with whether some file has that number. If none has, it is a position in any file.
    dispatches: Vec<(DispatchChoice, bool)>,
    kernels: Vec<String>,
    engines: Vec<u32>,
}

impl Selection {
    pub(crate) fn new(options: &InputOptions, traces: &[Trace]) -> Self {
        let names_file =
            |number| traces.iter().any(|trace| trace.dispatch_number() == Some(number));
        let dispatches =
            options.dispatches.iter().map(|&choice| (choice, names_file(choice.number)));
        Self {
            dispatches: dispatches.collect(),
            kernels: options.kernels.clone(),
            engines: options.engines.clone(),
        }
    }

    /// Whether it picks among the dispatches of the traces that it admits.
    pub(crate) fn picks_dispatches(&self) -> bool {
        !self.dispatches.is_empty() || !self.kernels.is_empty()
    }

    pub(crate) fn matched_nothing(&self) -> Failure {
        Failure::nothing(
            "nothing matches the selection; `att scan` lists the dispatches and engines",
        )
    }

    pub(crate) fn admits(&self, trace: &Trace) -> bool {
        let has_engine =
            self.engines.is_empty() || self.engines.contains(&trace.engine().unwrap_or(0));
        has_engine && self.positions(trace).is_none_or(|positions| !positions.is_empty())
    }

    /// The chosen positions within `trace`, or `None` for all.
    fn positions(&self, trace: &Trace) -> Option<Vec<u64>> {
        let mut positions = Vec::new();
        for &(DispatchChoice { number, position }, names_file) in &self.dispatches {
            match (trace.dispatch_number(), position) {
                (Some(own), None) if own == number => return None,
                (Some(own), Some(position)) if own == number => positions.push(position),
                (None, None) => positions.push(number),
                // The only dispatch of a numbered file goes by that number alone.
                (Some(_), None) if !names_file && (number > 1 || has_several_dispatches(trace)) => {
                    positions.push(number);
                }
                _ => {}
            }
        }
        (!self.dispatches.is_empty()).then_some(positions)
    }

    pub(crate) fn filter<'a>(&'a self, trace: &'a Trace) -> Filter<'a> {
        let (positions, kernels) = (self.positions(trace), &self.kernels[..]);
        Filter { trace, positions, kernels, known: HashMap::new(), matched: false }
    }
}

fn has_several_dispatches(trace: &Trace) -> bool {
    struct Several(bool);
    impl Sink for Several {
        fn dispatch(&mut self, dispatch: &Dispatch) {
            self.0 |= dispatch.index > 0;
        }
    }
    let mut several = Several(false);
    // The decode that follows reports any failure.
    let _ = trace.scan(&mut several);
    several.0
}

/// The selection within one trace.
pub(crate) struct Filter<'a> {
    trace: &'a Trace,
    positions: Option<Vec<u64>>,
    kernels: &'a [String],
    known: HashMap<Pc, bool>,
    /// Whether it has let anything through.
    pub(crate) matched: bool,
}

impl Filter<'_> {
    fn takes_all(&self) -> bool {
        self.positions.is_none() && self.kernels.is_empty()
    }

    pub(crate) fn takes(&mut self, dispatch: Option<u32>, entry: Pc) -> bool {
        let position = dispatch.map_or(0, |index| u64::from(index) + 1);
        let is_taken =
            self.positions.as_ref().is_none_or(|positions| positions.contains(&position))
                && (self.kernels.is_empty() || self.takes_kernel(entry));
        self.matched |= is_taken;
        is_taken
    }

    fn takes_kernel(&mut self, entry: Pc) -> bool {
        if self.known.len() == MAX_KNOWN_ENTRIES {
            self.known.clear();
        }
        *self.known.entry(entry).or_insert_with(|| {
            let mangled = self.trace.code().function(entry).map(|(symbol, _)| symbol.name());
            let (name, mangled) =
                (kernel_name(self.trace, entry), mangled.or(self.trace.kernel_name()));
            self.kernels.iter().any(|text| {
                name.contains(text)
                    || mangled.is_some_and(|name| att_codeobj::name_contains(name, text))
            })
        })
    }
}

/// Passes on the dispatches, waves and occupancy that a filter takes, and all other records.
pub(crate) struct Selected<'a> {
    pub(crate) filter: Filter<'a>,
    pub(crate) sink: &'a mut dyn Sink,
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

    fn dispatch(&mut self, dispatch: &Dispatch) {
        if self.filter.takes(Some(dispatch.index), dispatch.entry) {
            self.sink.dispatch(dispatch);
        }
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        if self.filter.takes(piece.info().dispatch, piece.info().entry) {
            self.sink.wave(piece);
        }
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        if self.filter.takes_all() {
            return self.sink.occupancy(batch);
        }
        let taken = batch.iter().filter(|record| self.filter.takes(record.dispatch, record.pc));
        let taken: Vec<Occupancy> = taken.copied().collect();
        if !taken.is_empty() {
            self.sink.occupancy(&taken);
        }
    }

    forward! {
        begin(&StreamInfo);
        event(&Event);
        counters(&[CounterSample]);
        shader_data(&[ShaderData]);
        other_simd(&[OtherSimd]);
        realtime(&[Realtime]);
        realtime_frequency(u64);
        notice(Notice);
        diagnostic(&Diagnostic);
        end(&StreamSummary);
    }
}
