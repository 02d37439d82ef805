//! Keeping an analysis for each dispatch of a stream.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;

use att_stream::{
    Diagnostic, DiagnosticKind, Dispatch, Limit, Occupancy, OtherSimd, Pc, Severity, Sink,
    StreamInfo, StreamSummary, Wants, WavePiece,
};

use crate::Analysis;

/// How many dispatches of one stream are kept apart. A later one joins the latest of its kernel.
pub const MAX_SEPARATE_DISPATCHES: usize = 1024;

/// How many analyses keep their working memory.
const WARM: usize = 4;

/// One dispatch's share of a stream.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DispatchPart<A> {
    /// The dispatch, or `None` for the waves that were launched before any.
    pub dispatch: Option<Dispatch>,
    /// The kernel's first instruction, as far as the dispatch or its waves tell.
    pub entry: Pc,
    /// How many dispatches it stands for: more than one only past [`MAX_SEPARATE_DISPATCHES`].
    pub count: u64,
    /// Its traced waves.
    pub waves: u64,
    /// Those of them whose end the stream lacks.
    pub unfinished_waves: u64,
    /// The findings about its waves, and about the stream while it was the latest dispatch.
    pub diagnostics: Vec<Diagnostic>,
    /// What it has taken.
    pub analysis: A,
}

/// Gives each dispatch of one stream an analysis of its own, which takes its waves and occupancy.
pub struct ByDispatch<A, F = fn() -> A> {
    new: F,
    stream: Option<StreamInfo>,
    /// Each with the number of its waves that are half delivered.
    parts: Vec<(DispatchPart<A>, usize)>,
    by_index: BTreeMap<Option<u32>, usize>,
    by_entry: HashMap<Pc, usize>,
    warm: VecDeque<usize>,
    /// The part of the last piece, and findings about the next.
    latest_part: usize,
    announced: Vec<Diagnostic>,
}

impl<A: Analysis, F: Fn() -> A> ByDispatch<A, F> {
    /// `new` makes each dispatch's analysis.
    pub fn new(new: F) -> Self {
        Self {
            new,
            stream: None,
            parts: Vec::new(),
            by_index: BTreeMap::new(),
            by_entry: HashMap::new(),
            warm: VecDeque::new(),
            latest_part: 0,
            announced: Vec::new(),
        }
    }

    /// The parts, in the order of their dispatches.
    pub fn into_parts(self) -> Vec<DispatchPart<A>> {
        let mut parts: Vec<DispatchPart<A>> =
            self.parts.into_iter().map(|(part, _)| part).collect();
        parts.sort_by_key(|part| part.dispatch.map(|dispatch| dispatch.index));
        parts
    }

    fn add(&mut self, dispatch: Option<Dispatch>) -> usize {
        if let Some(old) =
            self.parts.len().checked_sub(WARM + 1).filter(|old| !self.warm.contains(old))
        {
            self.parts[old].0.analysis.compact();
        }
        let mut analysis = (self.new)();
        self.stream.inspect(|stream| analysis.begin(stream));
        let entry = dispatch.map_or(Pc::NULL, |dispatch| dispatch.entry);
        self.parts.push((
            DispatchPart {
                dispatch,
                entry,
                count: 0,
                waves: 0,
                unfinished_waves: 0,
                diagnostics: Vec::new(),
                analysis,
            },
            0,
        ));
        self.parts.len() - 1
    }

    /// A dispatch that `by_index` lacks shares the part of the one before it.
    fn part_of(&mut self, dispatch: Option<u32>) -> usize {
        match self.by_index.range(..=dispatch).next_back() {
            Some((index, &part)) if index.is_some() == dispatch.is_some() => part,
            _ => {
                let part = self.add(None);
                self.by_index.insert(dispatch, part);
                part
            }
        }
    }

    fn keep_warm(&mut self, part: usize) {
        if !self.warm.contains(&part) {
            self.warm.push_back(part);
        }
        let is_idle = |&part: &usize| self.parts[part].1 == 0;
        if let Some(oldest) = self.warm.iter().position(is_idle).filter(|_| self.warm.len() > WARM)
            && let Some(part) = self.warm.remove(oldest)
        {
            self.parts[part].0.analysis.compact();
        }
    }
}

impl<A: Analysis, F: Fn() -> A> Sink for ByDispatch<A, F> {
    fn wants(&self) -> Wants {
        (self.new)().wants()
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.stream = Some(*stream);
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        let part = match self.by_entry.get(&dispatch.entry) {
            Some(&part) if self.parts.len() >= MAX_SEPARATE_DISPATCHES => part,
            None if self.parts.len() >= 4 * MAX_SEPARATE_DISPATCHES => self.parts.len() - 1,
            _ => {
                let part = self.add(Some(*dispatch));
                self.by_entry.insert(dispatch.entry, part);
                part
            }
        };
        if self.by_index.last_key_value().is_none_or(|(_, &last)| last != part) {
            self.by_index.insert(Some(dispatch.index), part);
        }
        self.parts[part].0.count += 1;
        self.parts[part].0.analysis.dispatch(dispatch);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let index = self.part_of(piece.info().dispatch);
        let (part, waves_in_flight) = &mut self.parts[index];
        part.entry = part.entry.or_better_entry(piece.info().entry);
        *waves_in_flight =
            *waves_in_flight + usize::from(piece.is_first()) - usize::from(piece.is_last());
        part.waves += u64::from(piece.is_last());
        part.unfinished_waves += u64::from(piece.is_last() && !piece.info().complete);
        part.diagnostics.append(&mut self.announced);
        part.analysis.wave(piece);
        self.latest_part = index;
        self.keep_warm(index);
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for run in batch.chunk_by(|a, b| a.dispatch == b.dispatch) {
            let part = self.part_of(run[0].dispatch);
            self.parts[part].0.analysis.occupancy(run);
        }
    }

    /// They belong to no dispatch, so all that may be running take them.
    fn other_simd(&mut self, batch: &[OtherSimd]) {
        let latest = self.parts.len().saturating_sub(WARM)..self.parts.len();
        for part in
            self.warm.iter().copied().filter(|part| !latest.contains(part)).chain(latest.clone())
        {
            self.parts[part].0.analysis.other_simd(batch);
        }
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let part = match diagnostic.kind {
            DiagnosticKind::Mismatch { .. }
            | DiagnosticKind::MissingCode { .. }
            | DiagnosticKind::UnknownInstruction { .. }
            | DiagnosticKind::LimitReached(Limit::Cycles) => {
                return self.announced.push(diagnostic.clone());
            }
            DiagnosticKind::Untrusted { .. } => self.parts.get_mut(self.latest_part),
            DiagnosticKind::UnfinishedWaves { .. } => {
                let cut_off = self.parts.iter_mut().filter(|(part, _)| part.unfinished_waves > 0);
                return cut_off.for_each(|(part, _)| part.diagnostics.push(diagnostic.clone()));
            }
            _ if diagnostic.severity() == Severity::Note => None,
            _ => self.by_index.last_key_value().and_then(|(_, &part)| self.parts.get_mut(part)),
        };
        part.into_iter().for_each(|(part, _)| part.diagnostics.push(diagnostic.clone()));
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.parts.iter_mut().for_each(|(part, _)| part.analysis.end(summary));
    }
}

impl<A, F> fmt::Debug for ByDispatch<A, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ByDispatch").field("parts", &self.parts.len()).finish_non_exhaustive()
    }
}
