//! Taking waves piece by piece, and delivering them with their PCs.

use std::collections::{HashMap, HashSet};

use att_records::raw::{self, Anchor, StitchedPiece, Timing};
use att_records::{
    Category, Diagnostic, DiagnosticKind, Distrust, Generation, Limit, Notice, Pc, RawPiece, Sink,
    Wants, WaveInfo,
};

use crate::barrier::{Filled, HeldSpans};
use crate::graph::{Graph, NOWHERE};
use crate::latest_end::LatestEnd;
use crate::walk::{Findings, ISSUE_SLOT_CYCLES, Walk, WalkProgress};
use crate::{InstructionSource, LineClass};

/// How many pairs of a dispatch and a missing code object are remembered, so that each is named once.
const MAX_MISSING_OBJECTS: usize = 1024;

/// What a wave keeps from one piece to the next.
#[derive(Clone, Debug, Default)]
struct Carried {
    progress: WalkProgress,
    /// The records that have not been delivered, and the index of the first.
    timings: Vec<Timing>,
    base: u64,
    timeline: HeldSpans,
    /// How many records have been delivered, inserted ones included.
    delivered: u64,
    has_delivered: bool,
    /// Whether it has been reported for a stretch of time that its records cannot hold.
    is_saturated: bool,
    /// Whether its first anchor, once there is one, lies in a code object.
    starts_in_object: Option<bool>,
    /// The first delivered record that each cause casts doubt on.
    after_loss: Option<u64>,
    after_mismatch: Option<u64>,
    after_lost_jump: Option<u64>,
}

/// The waves that have had a piece, but not their last, by their ids.
#[derive(Clone, Debug, Default)]
pub struct UnfinishedWaves(HashMap<u64, Carried>);

impl UnfinishedWaves {
    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        let lists = |wave: &Carried| {
            let anchors = wave.progress.anchors.len() * size_of::<Anchor>();
            size_of_val(&*wave.timings) + anchors + wave.timeline.bytes()
        };
        self.0.capacity() * size_of::<(u64, Carried)>() + self.0.values().map(lists).sum::<usize>()
    }

    /// No record that they have yet to deliver begins earlier.
    fn horizon(&self) -> i64 {
        self.0.values().map(Carried::horizon).min().unwrap_or(i64::MAX)
    }
}

impl Carried {
    fn horizon(&self) -> i64 {
        let held = self.timings.first().map_or(i64::MAX, |first| first.time);
        // A barrier wait can be made up right after the last delivered record.
        held.min(self.progress.previous_end.unwrap_or(i64::MAX))
    }
}

/// What stitching yields, for the methods of a [`Sink`] that have these names.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Stitched {
    Piece(StitchedPiece),
    Diagnostic(Diagnostic),
    Notice(Notice),
}

/// The part of stitching a piece that needs neither code nor earlier pieces, so that any thread can do it ahead.
#[derive(Clone, Copy, Debug)]
pub struct Preparation(LatestEnd);

impl Preparation {
    /// Makes room in `piece` for its sites, and finds when its records end.
    pub fn of(piece: &mut RawPiece) -> Self {
        piece.buffers.sites.clear();
        piece.buffers.sites.resize(piece.buffers.timings.len(), NOWHERE);
        Self(LatestEnd::of(piece))
    }
}

/// Where what is found about one wave goes.
struct StitchOutput<'a> {
    take: &'a mut dyn FnMut(Stitched),
    dispatch: Option<u32>,
    byte_offset: u64,
}

impl StitchOutput<'_> {
    fn diagnose(&mut self, kind: DiagnosticKind) {
        let mut diagnostic = raw::diagnostic(kind, self.byte_offset);
        diagnostic.dispatch = self.dispatch;
        (self.take)(Stitched::Diagnostic(diagnostic));
    }
}

/// Gives the instructions of one stream's waves their program counters.
///
/// It remembers the code that it has looked up, so use another for a stream with other code. A wave of another
/// generation stays unplaced, and gives a diagnostic.
#[derive(Clone, Debug)]
pub struct Stitcher {
    generation: Generation,
    places: bool,
    has_timelines: bool,
    graph: Graph,
    unfinished: UnfinishedWaves,
    findings: Findings,
    filled: Filled,
    notices: Vec<Notice>,
    missing_objects: HashSet<(Option<u32>, u64)>,
    instructions: u64,
    placed: u64,
}

impl Stitcher {
    /// A stitcher for waves that ran on a GPU of this generation.
    pub fn new(generation: Generation) -> Self {
        Self::with_wants(generation, Wants::WAVES)
    }

    /// Places the instructions of `piece` in the code of `source`, and gives `sink` one piece for it.
    ///
    /// The pieces of a wave must come in order. The last few instructions of one can be held back until
    /// the next. Where code is missing or does not match, the sink also gets diagnostics and notices.
    pub fn stitch(
        &mut self,
        piece: RawPiece,
        source: &mut dyn InstructionSource,
        sink: &mut dyn Sink,
    ) {
        let mut yielded = Vec::new();
        self.place(piece, None, source, &mut |found| yielded.push(found));
        for found in yielded {
            match found {
                Stitched::Piece(piece) => sink.wave(&piece.parts(self.pcs()).into_piece()),
                Stitched::Diagnostic(diagnostic) => sink.diagnostic(&diagnostic),
                Stitched::Notice(notice) => sink.notice(notice),
            }
        }
    }
}

/// For the decoder, which delivers pieces later, and on another thread.
#[doc(hidden)]
impl Stitcher {
    /// A stitcher that reads code only if `wants` asks for PCs.
    pub fn with_wants(generation: Generation, wants: Wants) -> Self {
        Self {
            generation,
            places: wants.contains(Wants::INSTRUCTIONS),
            has_timelines: wants.contains(Wants::TIMINGS),
            graph: Graph::new(generation),
            unfinished: UnfinishedWaves::default(),
            findings: Findings::default(),
            filled: Filled::default(),
            notices: Vec::new(),
            missing_objects: HashSet::new(),
            instructions: 0,
            placed: 0,
        }
    }

    /// How many instructions have been delivered, and how many of them with a PC.
    pub fn counts(&self) -> (u64, u64) {
        (self.instructions, self.placed)
    }

    /// The PC of every site so far.
    pub fn pcs(&self) -> &[Pc] {
        &self.graph.pcs
    }

    /// Whether it has looked up all the places that `piece` names, and so will likely need no source.
    pub fn knows(&self, piece: &RawPiece) -> bool {
        let version = piece.info.code_version;
        let is_known =
            |anchor: &Anchor| anchor.pc.is_null() || self.graph.has_anchor(version, anchor.pc);
        !self.places || piece.buffers.anchors.iter().all(is_known)
    }

    /// Frees what it remembers of the versions of the code that no more wave will have.
    pub fn keep_versions(&mut self, is_kept: impl Fn(u32) -> bool) {
        self.graph.keep_versions(is_kept);
    }

    pub fn unfinished(&self) -> &UnfinishedWaves {
        &self.unfinished
    }

    /// Goes on from the place in the stream where these waves were unfinished.
    pub fn resume(&mut self, unfinished: UnfinishedWaves) {
        self.unfinished = unfinished;
    }

    /// Yields as much of a wave as `piece` settles, in the piece's own buffers.
    ///
    /// `preparation` is that of the piece, if it has been made ahead.
    pub fn place(
        &mut self,
        mut piece: RawPiece,
        preparation: Option<Preparation>,
        source: &mut dyn InstructionSource,
        take: &mut dyn FnMut(Stitched),
    ) {
        let RawPiece { info, circumstances, last, horizon, .. } = piece;
        let mut output =
            StitchOutput { take, dispatch: info.dispatch, byte_offset: circumstances.byte_offset };
        let fresh = || Carried { timeline: HeldSpans::new(info.begin), ..Carried::default() };
        let mut wave = self.unfinished.0.remove(&info.id).unwrap_or_else(fresh);
        let Preparation(latest_end) = preparation.unwrap_or_else(|| Preparation::of(&mut piece));
        wave.progress.latest_end.merge(latest_end);
        // The piece's buffer stays the large one, so that it is worth recycling.
        piece.buffers.timings.splice(..0, wave.timings.drain(..));
        let first_anchor = piece.buffers.anchors.first().map(|anchor| anchor.pc.code_object != 0);
        wave.starts_in_object = wave.starts_in_object.or(first_anchor);

        let other_generation = circumstances.generation.filter(|&own| own != self.generation);
        if let Some(generation) = other_generation.filter(|_| !wave.has_delivered) {
            output.diagnose(raw::other_generation(info.id, generation));
            wave.progress.give_up();
        }

        let was_full = self.graph.is_full;
        let settled = self.walk(&mut wave, &mut piece, source);
        wave.timings.extend(piece.buffers.timings.drain(settled..));
        piece.buffers.sites.truncate(settled);
        self.report_code(was_full, &mut output);
        if !wave.is_saturated && exceeds_cycles(&piece.buffers.timings, &wave, &info, last) {
            wave.is_saturated = true;
            output.diagnose(DiagnosticKind::LimitReached(Limit::Cycles));
        }
        if circumstances.follows_gap && wave.progress.mismatch.is_some() {
            // It most likely runs a kernel whose address was lost, so none of its places is to be believed.
            piece.circumstances.lost_from = Some(0);
            piece.buffers.sites.fill(NOWHERE);
            self.findings.placed = 0;
            self.findings.gaps.clear();
            wave.after_loss = Some(0);
            wave.progress.give_up();
        }
        self.note_doubts(&mut wave, &piece, &mut output);
        if last {
            self.send_notice(&wave, &piece, &mut output);
        }
        self.add_barrier_waits(&mut wave, &mut piece);
        wave.progress.latest_end.close(&mut piece);

        let buffers = piece.buffers;
        let is_all_placed = self.findings.placed == settled && !self.findings.has_context;
        let (instructions, placed) = count(&buffers.timings, &buffers.sites, is_all_placed);
        self.instructions += instructions;
        self.placed += placed;
        let horizon = horizon.min(wave.horizon()).min(self.unfinished.horizon());
        let stitched = StitchedPiece {
            info: piece.info,
            first: !wave.has_delivered,
            last,
            first_index: wave.delivered,
            // A scaled MFMA can still move a record back.
            horizon: horizon.saturating_sub(ISSUE_SLOT_CYCLES),
            site_count: self.graph.pcs.len(),
            buffers,
        };
        wave.has_delivered = true;
        wave.delivered += stitched.buffers.timings.len() as u64;
        wave.base += settled as u64;
        (output.take)(Stitched::Piece(stitched));
        if last {
            report_doubts(&wave, info.id, &mut output);
        } else {
            self.unfinished.0.insert(info.id, wave);
        }
    }
}

impl Stitcher {
    /// Fills the piece's sites and `self.findings`, and returns how many records are settled.
    fn walk(
        &mut self,
        wave: &mut Carried,
        piece: &mut RawPiece,
        source: &mut dyn InstructionSource,
    ) -> usize {
        let buffers = &mut piece.buffers;
        buffers.sites.resize(buffers.timings.len(), NOWHERE);
        self.findings.gaps.clear();
        self.findings.has_context = false;
        self.findings.placed = 0;
        if !self.places {
            return buffers.timings.len();
        }
        // A later piece may be walked on a thread that cannot ask the source about anchors.
        for anchor in buffers.anchors.iter().filter(|anchor| !piece.last && !anchor.pc.is_null()) {
            self.graph.anchor(piece.info.code_version, anchor.pc, source);
        }
        wave.progress.anchors.extend(&buffers.anchors);
        let walk = Walk {
            graph: &mut self.graph,
            source,
            position: wave.progress.index.saturating_sub(wave.base) as usize,
            progress: &mut wave.progress,
            findings: &mut self.findings,
            generation: self.generation,
            info: &piece.info,
            barrier_waits_excluded: piece.circumstances.barrier_waits_excluded,
            last: piece.last,
            base: wave.base,
            timings: &mut buffers.timings,
            sites: &mut buffers.sites,
        };
        walk.run()
    }

    /// Makes up the waits that the walk has found missing, among the instructions and in the timeline.
    fn add_barrier_waits(&mut self, wave: &mut Carried, piece: &mut RawPiece) {
        let buffers = &mut piece.buffers;
        let previous_end = wave.progress.previous_end;
        wave.progress.previous_end = buffers.timings.last().map(Timing::end).or(previous_end);
        if !self.findings.gaps.is_empty() {
            let timeline = self.has_timelines.then_some(&mut wave.timeline);
            self.filled.fill(buffers, &self.findings.gaps, previous_end, timeline);
        }
        if piece.circumstances.barrier_waits_excluded {
            let reached = buffers.timings.last().map_or(i64::MIN, |timing| timing.time);
            wave.timeline.settle(&mut buffers.timeline, (!piece.last).then_some(reached));
        }
    }

    fn report_code(&mut self, was_full: bool, output: &mut StitchOutput<'_>) {
        if self.graph.is_full && !was_full {
            output.diagnose(DiagnosticKind::LimitReached(Limit::Sites));
        }
        for pc in self.findings.missing.drain(..) {
            if self.missing_objects.len() == MAX_MISSING_OBJECTS {
                self.missing_objects.clear();
            }
            if self.missing_objects.insert((output.dispatch, pc.code_object)) {
                output.diagnose(raw::missing_code(pc));
            }
        }
        for (pc, line) in self.findings.unknown.drain(..) {
            let has_format = line.class != LineClass::Unknown;
            output.diagnose(raw::unknown_instruction(pc, line.word, has_format));
        }
    }

    /// Turns the indices of what went wrong in these records into those of delivered records.
    fn note_doubts(&self, wave: &mut Carried, piece: &RawPiece, output: &mut StitchOutput<'_>) {
        let as_delivered = |index: u64| {
            let position = index.saturating_sub(wave.base) as usize;
            let inserted = self.findings.gaps.partition_point(|gap| gap.position <= position);
            let is_settled = position < piece.buffers.timings.len() || piece.last;
            is_settled.then_some(wave.delivered + (position + inserted) as u64)
        };
        let lost = piece.circumstances.lost_from;
        wave.after_loss = wave.after_loss.or_else(|| as_delivered(lost?));
        wave.after_lost_jump =
            wave.after_lost_jump.or_else(|| as_delivered(wave.progress.lost_jump?));
        // What follows a loss is no evidence against the code.
        if wave.after_mismatch.is_none()
            && let Some(found) = wave.progress.mismatch
            && lost.is_none_or(|lost| found.index < lost)
            && let Some(index) = as_delivered(found.index)
        {
            wave.after_mismatch = Some(index);
            output.diagnose(raw::mismatch(piece.info.id, index, found.pc, found.category));
        }
    }

    fn send_notice(&mut self, wave: &Carried, piece: &RawPiece, output: &mut StitchOutput<'_>) {
        let count = wave.base + piece.buffers.timings.len() as u64;
        let is_stitched = !self.places || wave.progress.reached(count);
        let notice = if !piece.info.complete && !piece.circumstances.trapped {
            Notice::WaveIncomplete
        } else if !is_stitched && wave.starts_in_object == Some(true) {
            Notice::StitchIncomplete
        } else {
            return;
        };
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
            (output.take)(Stitched::Notice(notice));
        }
    }
}

/// Whether one of `timings` has saturated, or a gap beside one is too long for a span of the timeline.
fn exceeds_cycles(timings: &[Timing], wave: &Carried, info: &WaveInfo, last: bool) -> bool {
    /// Nothing saturates within so few cycles, which spares nearly every piece the search.
    const SAFE_CYCLES: i64 = 1 << 23;
    let begin = wave.progress.previous_end.unwrap_or(info.begin);
    let end = match timings.last().map_or(begin, Timing::end) {
        end if last => end.max(info.end),
        end => end,
    };
    if end.saturating_sub(begin) < SAFE_CYCLES {
        return false;
    }
    let ends = [begin].into_iter().chain(timings.iter().map(Timing::end));
    let starts = timings.iter().map(|timing| timing.time).chain([end]);
    timings.iter().any(Timing::is_saturated)
        || ends.zip(starts).any(|(end, next)| next.saturating_sub(end) > i32::MAX.into())
}

fn report_doubts(wave: &Carried, id: u64, output: &mut StitchOutput<'_>) {
    for (first, cause) in [
        (wave.after_loss, Distrust::PacketLoss),
        (wave.after_mismatch, Distrust::Mismatch),
        (wave.after_lost_jump, Distrust::LostJump),
    ] {
        if let Some(first) = first.filter(|&first| first < wave.delivered) {
            output.diagnose(raw::untrusted(id, first..wave.delivered, cause));
        }
    }
}

/// How many records are instructions, and how many of those are placed.
fn count(timings: &[Timing], sites: &[u32], is_all_placed: bool) -> (u64, u64) {
    if is_all_placed {
        return (sites.len() as u64, sites.len() as u64);
    }
    let executed = timings.iter().zip(sites).filter(|(timing, _)| !timing.is(Category::Context));
    executed
        .fold((0, 0), |(all, placed), (_, &site)| (all + 1, placed + u64::from(site != NOWHERE)))
}
