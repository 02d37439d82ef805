//! Pairing enters with exits.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use att_stream::{Code, Occupancy, ShaderData, Sink, StreamSummary, Wants};

use super::{FunctionMap, MarkerName, MarkerWords, MarkerWriter, Word};

/// How many scopes a wave can have open. One more is reported at once, as [`MarkerEnd::TooDeep`].
pub const MAX_DEPTH: usize = 256;

/// How many words of one marker's payload are kept.
pub const MAX_PAYLOAD_WORDS: usize = 1024;

/// How a marker came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MarkerEnd {
    /// A scope was left.
    Closed,
    /// It is a point, which has no length.
    Point,
    /// Its wave ended while the scope was open.
    Unclosed,
    /// The trace lacks the end of the scope and of its wave.
    Cut,
    /// It is an exit for which no scope was open. It has no length, and its id is 0.
    Unopened,
    /// It is an enter beyond [`MAX_DEPTH`], and has no length.
    TooDeep,
}

impl MarkerEnd {
    /// A short name in snake case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Closed => "closed",
            Self::Point => "point",
            Self::Unclosed => "unclosed",
            Self::Cut => "cut",
            Self::Unopened => "unopened",
            Self::TooDeep => "too_deep",
        }
    }
}

/// A scope or point, from where it begins.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scope {
    /// Its row of the map, or one of [`MarkerKind::Unknown`](super::MarkerKind::Unknown).
    pub name: Arc<MarkerName>,
    /// When it was entered.
    pub begin: i64,
    /// The words that followed it. There are fewer than its name says only if the trace was cut.
    pub payload: Vec<u32>,
    inner_cycles: i64,
}

/// A scope that has ended, or a point.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Marker<'a> {
    /// The wave that wrote it.
    pub writer: &'a MarkerWriter,
    /// The scopes around it, outermost first.
    pub parents: &'a [Scope],
    /// Its name, beginning and payload.
    pub scope: &'a Scope,
    /// When it ended, which is never before it began.
    pub end: i64,
    /// How it ended.
    pub ending: MarkerEnd,
}

impl Marker<'_> {
    /// Its length.
    pub fn cycles(&self) -> i64 {
        self.end.saturating_sub(self.scope.begin)
    }

    /// Its length outside the scopes within it.
    pub fn self_cycles(&self) -> i64 {
        self.cycles().saturating_sub(self.scope.inner_cycles).max(0)
    }
}

/// One wave's open scopes.
#[derive(Debug, Default)]
struct Stack {
    open: Vec<Scope>,
    /// Whether the last of `open` is a point that waits for its payload.
    has_point: bool,
    too_deep: u64,
    time: i64,
}

impl Stack {
    fn pop(&mut self, writer: &MarkerWriter, ending: MarkerEnd, take: &mut dyn FnMut(&Marker<'_>)) {
        let Some(scope) = self.open.pop() else { return };
        let marker = Marker { writer, parents: &self.open, scope: &scope, end: self.time, ending };
        take(&marker);
        let cycles = marker.cycles();
        if let Some(parent) = self.open.last_mut() {
            parent.inner_cycles = parent.inner_cycles.saturating_add(cycles);
        }
    }

    fn push(&mut self, name: Option<&Arc<MarkerName>>, id: u32) {
        let name = name.cloned().unwrap_or_else(|| Arc::new(MarkerName::unknown(id)));
        self.open.push(Scope { name, begin: self.time, payload: Vec::new(), inner_cycles: 0 });
    }

    /// Readies it for what happens at `time`.
    fn settle(&mut self, writer: &MarkerWriter, time: i64, take: &mut dyn FnMut(&Marker<'_>)) {
        if std::mem::take(&mut self.has_point) {
            self.pop(writer, MarkerEnd::Point, take);
        }
        self.time = self.time.max(time);
    }

    fn mark(
        &mut self,
        word: u32,
        writer: &MarkerWriter,
        map: &FunctionMap,
        take: &mut dyn FnMut(&Marker<'_>),
    ) {
        let id = word >> 2;
        let exits = word & 1 != 0;
        let enters = word & 2 != 0;
        if exits && self.too_deep > 0 {
            self.too_deep -= 1;
        } else if exits && self.open.is_empty() {
            self.push(None, 0);
            self.pop(writer, MarkerEnd::Unopened, take);
        } else if exits {
            self.pop(writer, MarkerEnd::Closed, take);
        }
        if enters || !exits && word != 0 {
            self.push(map.markers.get(&id), id);
            self.has_point = !enters;
        }
        if enters && self.open.len() > MAX_DEPTH {
            self.too_deep += 1;
            self.pop(writer, MarkerEnd::TooDeep, take);
        }
    }
}

/// The open scopes of every wave.
#[derive(Debug, Default)]
struct OpenScopes {
    by_seat: HashMap<[u8; 3], Stack>,
    foreign_words: u64,
    end_time: Option<i64>,
}

impl OpenScopes {
    fn take(&mut self, word: Word<'_>, take: &mut dyn FnMut(&Marker<'_>)) {
        let seat = |writer: &MarkerWriter| [writer.cu, writer.simd, writer.slot];
        match word {
            Word::Foreign(_) => self.foreign_words += 1,
            Word::Marker(record, writer, map) => {
                let stack = self.by_seat.entry(seat(writer)).or_default();
                stack.settle(writer, record.time, take);
                stack.mark(record.value as u32, writer, map, take);
            }
            Word::Payload(record, writer) => {
                let stack = self.by_seat.get_mut(&seat(writer));
                let stack = stack.filter(|stack| stack.too_deep == 0 || stack.has_point);
                if let Some(scope) = stack.and_then(|stack| stack.open.last_mut())
                    && scope.payload.len() < MAX_PAYLOAD_WORDS
                {
                    scope.payload.push(record.value as u32);
                }
            }
            Word::Gone(writer, end) => {
                let mut stack = self.by_seat.remove(&seat(writer)).unwrap_or_default();
                stack.settle(writer, end.or(self.end_time).unwrap_or(0), take);
                while !stack.open.is_empty() {
                    stack.pop(writer, end.map_or(MarkerEnd::Cut, |_| MarkerEnd::Unclosed), take);
                }
            }
        }
    }
}

/// A sink that calls a function with each [`Marker`], inner scopes before outer ones.
///
/// It cannot share a decode with a sink that wants [whole waves](Wants::WHOLE_WAVES).
pub struct Markers<F> {
    words: MarkerWords,
    stacks: OpenScopes,
    take: F,
}

impl<F: FnMut(&Marker<'_>)> Markers<F> {
    /// A sink for the streams that ran `code`.
    pub fn new(code: Code, take: F) -> Self {
        Self { words: MarkerWords::new(code), stacks: OpenScopes::default(), take }
    }

    /// How many words so far were no markers, mostly because their code object has no map.
    pub fn foreign_words(&self) -> u64 {
        self.stacks.foreign_words
    }

    /// The maps of the code objects that waves have begun in, each with the object's id.
    pub fn maps(&self) -> impl Iterator<Item = (u64, &FunctionMap)> {
        self.words.maps().map(|(id, map)| (id, &**map))
    }
}

impl<F: FnMut(&Marker<'_>)> Sink for Markers<F> {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY | Wants::SHADER_DATA
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.words.occupancy(batch, &mut |word| self.stacks.take(word, &mut self.take));
    }

    fn shader_data(&mut self, batch: &[ShaderData]) {
        self.words.shader_data(batch, &mut |word| self.stacks.take(word, &mut self.take));
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.words.occupancy(&[], &mut |word| self.stacks.take(word, &mut self.take));
        self.stacks.end_time = Some(summary.end_time);
        self.words.end(&mut |word| self.stacks.take(word, &mut self.take));
        self.stacks.end_time = None;
    }
}

impl<F> fmt::Debug for Markers<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Markers").field("stacks", &self.stacks).finish_non_exhaustive()
    }
}
