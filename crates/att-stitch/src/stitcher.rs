//! Taking waves piece by piece, and delivering them with their PCs.

use std::collections::{HashMap, HashSet};

use att_records::raw::{self, Buffers, Circumstances, PieceParts, RawPiece, Timing};
use att_records::{
    Category, DiagnosticKind, Distrust, Generation, Limit, Notice, Sink, Wants, WaveInfo,
};

use crate::barrier::{Filled, Timeline};
use crate::graph::{Graph, NOWHERE};
use crate::walk::{Findings, Progress, Walk};
use crate::{InstructionSource, LineClass};

/// How many pairs of a dispatch and a missing code object are remembered, so that each is named once.
const MAX_MISSING_OBJECTS: usize = 1024;

/// What a wave keeps from one piece to the next.
#[derive(Debug, Default)]
struct Carried {
    progress: Progress,
    /// The records that have not been delivered, and the index of the first.
    timings: Vec<Timing>,
    base: u64,
    timeline: Timeline,
    /// How many records have been delivered, inserted ones included.
    delivered: u64,
    has_delivered: bool,
    latest_end: Option<i64>,
    /// Whether it has been reported for a stretch of time that its records cannot hold.
    is_saturated: bool,
    /// Whether its first anchor, once there is one, lies in a code object.
    starts_in_object: Option<bool>,
    /// The first delivered record that each cause casts doubt on.
    doubts: [Option<u64>; 3],
}

/// Stitches the waves of one stream.
#[derive(Debug)]
pub struct Stitcher {
    generation: Generation,
    places: bool,
    has_timelines: bool,
    graph: Graph,
    unfinished: HashMap<u64, Carried>,
    sites: Vec<u32>,
    findings: Findings,
    filled: Filled,
    notices: Vec<Notice>,
    missing_objects: HashSet<(Option<u32>, u64)>,
    instructions: u64,
    placed: u64,
}

impl Stitcher {
    /// A stitcher that reads code only if `wants` asks for PCs.
    pub fn new(generation: Generation, wants: Wants) -> Self {
        Self {
            generation,
            places: wants.contains(Wants::INSTRUCTIONS),
            has_timelines: wants.contains(Wants::TIMINGS),
            graph: Graph::new(generation),
            unfinished: HashMap::new(),
            sites: Vec::new(),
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

    /// Delivers as much of a wave as `piece` settles, and returns the piece's buffers emptied.
    pub fn stitch(
        &mut self,
        piece: RawPiece,
        source: &mut dyn InstructionSource,
        sink: &mut dyn Sink,
    ) -> Buffers {
        let RawPiece { mut info, circumstances, mut buffers, last, horizon } = piece;
        let fresh = || Carried { timeline: Timeline::new(info.begin), ..Carried::default() };
        let mut wave = self.unfinished.remove(&info.id).unwrap_or_else(fresh);
        // The piece's buffer stays the large one, so that it is worth recycling.
        buffers.timings.splice(..0, wave.timings.drain(..));
        let first_anchor = buffers.anchors.first().map(|anchor| anchor.pc.code_object != 0);
        wave.starts_in_object = wave.starts_in_object.or(first_anchor);

        let was_full = self.graph.is_full;
        let settled = self.walk(&mut wave, &mut buffers, (&info, circumstances, last), source);
        wave.timings.extend(buffers.timings.drain(settled..));
        self.report_code(was_full, &info, circumstances.byte_offset, sink);
        if !wave.is_saturated && exceeds_cycles(&buffers.timings, &wave, &info, last) {
            wave.is_saturated = true;
            let kind = DiagnosticKind::LimitReached(Limit::Cycles);
            sink.diagnostic(&raw::diagnostic(kind, circumstances.byte_offset));
        }
        self.note_doubts(&mut wave, &info, circumstances, (settled, last), sink);
        if last {
            self.send_notice(&wave, &info, circumstances, settled, sink);
        }

        let (mut timings, mut sites) = (&buffers.timings[..], &self.sites[..settled]);
        let previous_end = wave.progress.previous_end;
        wave.progress.previous_end = timings.last().map(Timing::end).or(previous_end);
        if !self.findings.gaps.is_empty() {
            self.filled.fill(
                (timings, sites),
                &self.findings.gaps,
                previous_end,
                self.has_timelines.then_some(&mut wave.timeline),
            );
            (timings, sites) = (&self.filled.timings, &self.filled.sites);
        }
        if circumstances.barrier_waits_excluded {
            let reached = timings.last().map_or(i64::MIN, |timing| timing.time);
            wave.timeline.settle(&mut buffers.timeline, (!last).then_some(reached));
        }
        if !(last && info.complete) {
            wave.latest_end = wave.latest_end.max(timings.iter().map(Timing::end).max());
        }
        if let Some(end) = wave.latest_end.filter(|_| last && !info.complete) {
            info.end = info.end.max(end + 4);
        }
        let (instructions, placed) = count(timings, sites, self.findings.has_context);
        self.instructions += instructions;
        self.placed += placed;

        // A scaled MFMA can move a record four cycles back.
        let held = self.unfinished.values().chain([&wave]).flat_map(|wave| {
            wave.timings
                .first()
                .map(|first| first.time)
                .into_iter()
                .chain(wave.progress.previous_end)
        });
        let parts = PieceParts {
            info: &info,
            first: !wave.has_delivered,
            last,
            first_index: wave.delivered,
            horizon: held.fold(horizon, i64::min).saturating_sub(4),
            timings,
            sites,
            pcs: &self.graph.pcs,
            timeline: &buffers.timeline,
        };
        sink.wave(&parts.into_piece());
        wave.has_delivered = true;
        wave.delivered += timings.len() as u64;
        wave.base += settled as u64;
        if last {
            report_doubts(&wave, &info, circumstances, sink);
        } else {
            self.unfinished.insert(info.id, wave);
        }
        buffers.clear();
        buffers
    }

    /// Fills `self.sites` and `self.findings`, and returns how many records are settled.
    fn walk(
        &mut self,
        wave: &mut Carried,
        buffers: &mut Buffers,
        (info, circumstances, last): (&WaveInfo, Circumstances, bool),
        source: &mut dyn InstructionSource,
    ) -> usize {
        self.sites.clear();
        self.sites.resize(buffers.timings.len(), NOWHERE);
        self.findings.gaps.clear();
        self.findings.has_context = false;
        if !self.places {
            return buffers.timings.len();
        }
        wave.progress.anchors.extend(&buffers.anchors);
        let walk = Walk {
            graph: &mut self.graph,
            source,
            position: wave.progress.index.saturating_sub(wave.base) as usize,
            progress: &mut wave.progress,
            findings: &mut self.findings,
            generation: self.generation,
            info,
            barrier_waits_excluded: circumstances.barrier_waits_excluded,
            last,
            base: wave.base,
            timings: &mut buffers.timings,
            sites: &mut self.sites,
        };
        walk.run()
    }

    fn report_code(
        &mut self,
        was_full: bool,
        info: &WaveInfo,
        byte_offset: u64,
        sink: &mut dyn Sink,
    ) {
        if self.graph.is_full && !was_full {
            sink.diagnostic(&raw::diagnostic(
                DiagnosticKind::LimitReached(Limit::Sites),
                byte_offset,
            ));
        }
        for pc in self.findings.missing.drain(..) {
            if self.missing_objects.len() == MAX_MISSING_OBJECTS {
                self.missing_objects.clear();
            }
            if self.missing_objects.insert((info.dispatch, pc.code_object)) {
                sink.diagnostic(&raw::diagnostic(raw::missing_code(pc), byte_offset));
            }
        }
        for (pc, line) in self.findings.unknown.drain(..) {
            let kind = raw::unknown_instruction(pc, line.word, line.class != LineClass::Unknown);
            sink.diagnostic(&raw::diagnostic(kind, byte_offset));
        }
    }

    /// Turns the indices of what went wrong in these records into those of delivered records.
    fn note_doubts(
        &self,
        wave: &mut Carried,
        info: &WaveInfo,
        circumstances: Circumstances,
        (settled, last): (usize, bool),
        sink: &mut dyn Sink,
    ) {
        let lost = circumstances.lost_from;
        // What follows a loss is no evidence against the code.
        let mismatch = wave.progress.mismatch.filter(|m| lost.is_none_or(|lost| m.index < lost));
        let causes = [lost, mismatch.map(|mismatch| mismatch.index), wave.progress.lost_jump];
        let had_mismatch = wave.doubts[1].is_some();
        for (doubt, index) in wave.doubts.iter_mut().zip(causes) {
            let position = index.map(|index| index.saturating_sub(wave.base) as usize);
            if let Some(position) = position.filter(|&position| position < settled || last) {
                let inserted = self.findings.gaps.partition_point(|gap| gap.position <= position);
                doubt.get_or_insert(wave.delivered + (position + inserted) as u64);
            }
        }
        if let Some((index, found)) = wave.doubts[1].zip(mismatch).filter(|_| !had_mismatch) {
            let kind = raw::mismatch(info.id, index, found.pc, found.category);
            sink.diagnostic(&raw::diagnostic(kind, circumstances.byte_offset));
        }
    }

    fn send_notice(
        &mut self,
        wave: &Carried,
        info: &WaveInfo,
        circumstances: Circumstances,
        settled: usize,
        sink: &mut dyn Sink,
    ) {
        let is_stitched = !self.places || wave.progress.reached(wave.base + settled as u64);
        let notice = if !info.complete && !circumstances.trapped {
            Notice::WaveIncomplete
        } else if !is_stitched && wave.starts_in_object == Some(true) {
            Notice::StitchIncomplete
        } else {
            return;
        };
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
            sink.notice(notice);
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

fn report_doubts(
    wave: &Carried,
    info: &WaveInfo,
    circumstances: Circumstances,
    sink: &mut dyn Sink,
) {
    let causes = [Distrust::PacketLoss, Distrust::Mismatch, Distrust::LostJump];
    for (first, cause) in wave.doubts.into_iter().zip(causes) {
        if let Some(first) = first.filter(|&first| first < wave.delivered) {
            let kind = raw::untrusted(info.id, first..wave.delivered, cause);
            sink.diagnostic(&raw::diagnostic(kind, circumstances.byte_offset));
        }
    }
}

/// How many records are instructions, and how many of those are placed.
fn count(timings: &[Timing], sites: &[u32], has_context: bool) -> (u64, u64) {
    let unplaced = sites.iter().fold(0u32, |sum, &site| sum + u32::from(site == NOWHERE));
    if unplaced == 0 && !has_context {
        return (sites.len() as u64, sites.len() as u64);
    }
    let executed = timings.iter().zip(sites).filter(|(timing, _)| !timing.is(Category::Context));
    executed
        .fold((0, 0), |(all, placed), (_, &site)| (all + 1, placed + u64::from(site != NOWHERE)))
}
