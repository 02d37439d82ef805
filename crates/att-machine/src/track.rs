//! The records of a wave in flight, and when they leave.

use att_records::raw::{self, ANY_WAVES, Anchor, Buffers, Circumstances, Timing};
use att_records::{AddressTable, Category, Generation, Limit, Pc, Wants, WaveInfo, WaveState};

use crate::registers::Registers;
use crate::{Item, Jumps, OPENING_BYTES, Stream, Timeline};

/// How many of its latest records a wave keeps, because later tokens can still change them.
pub const MARGIN_RECORDS: usize = 256;

/// A wave sends a piece only if it has this many records besides its margin.
const MIN_PIECE_RECORDS: usize = 128;

/// How many vector instructions in a row are left for the next piece, rather than end one.
const MAX_VECTOR_TAIL: usize = 32;

/// How many records a wave holds back while a later token may still give one of its PCs.
pub const HOLD_RECORDS: usize = 1 << 15;

/// How many records a wave may have in one piece when the sink wants it whole.
pub const MAX_WHOLE_WAVE_RECORDS: usize = 1 << 26;

/// How many anchors may stay behind when a piece leaves.
const MAX_KEPT_ANCHORS: usize = 2048;

/// So many spans count as one record, where the length of a wave is measured.
const SPANS_PER_RECORD: usize = 4;

/// The `end` of a draft, until one of its tokens sets that.
const END_UNKNOWN: i64 = i64::MIN;

/// A traced wave's records since its last piece.
#[derive(Clone, Debug)]
pub struct Track {
    /// The records.
    pub buffers: Buffers,
    /// What follows the spans in `buffers`.
    pub timeline: Timeline,
    /// How many instructions have been sent.
    pub sent: u64,
    /// Where and when the wave runs.
    pub info: WaveInfo,
    /// What stitching needs besides.
    pub circumstances: Circumstances,
    /// None of the instructions that it has yet to send begins earlier.
    pub horizon: i64,
    has_anchor: bool,
    /// The code objects that were loaded at its launch. A draft has none.
    objects: Option<AddressTable>,
}

impl Track {
    /// Begins the wave whose first token is at `byte_offset`, and gives it its id.
    pub fn begin(stream: &mut Stream, mut info: WaveInfo, byte_offset: u64) -> Self {
        info.id = stream.summary.waves;
        stream.summary.waves += 1;
        info.engine = stream.info.engine;
        let circumstances = Circumstances {
            byte_offset,
            // The first records of a wave whose launch was lost need not be those of whole instructions.
            lost_from: (stream.has_gap && info.entry.is_null()).then_some(0),
            follows_gap: stream.doubtful_dispatches > 0,
            generation: Some(stream.info.generation),
            ..Circumstances::default()
        };
        let mut track = Self {
            info,
            circumstances,
            objects: Some(stream.registers.table()),
            ..Self::draft(stream.outbox.spare.take(), info.begin, stream.has_timelines())
        };
        if !info.entry.is_null() {
            track.anchor(0, info.entry);
        }
        track
    }

    /// The track of a wave of which nothing is known but that it was there at `begin`.
    pub fn draft(buffers: Buffers, begin: i64, has_timeline: bool) -> Self {
        Self {
            buffers,
            timeline: Timeline::new(begin, has_timeline),
            sent: 0,
            info: att_records::record!(WaveInfo { begin, end: END_UNKNOWN }),
            circumstances: Circumstances::default(),
            horizon: begin,
            has_anchor: false,
            objects: None,
        }
    }

    /// How many instructions the wave has had.
    #[inline]
    pub fn count(&self) -> u64 {
        self.sent + self.buffers.timings.len() as u64
    }

    /// Notes that something has been lost that its further records depend on.
    pub fn distrust_the_rest(&mut self) {
        let count = self.count();
        self.circumstances.lost_from.get_or_insert(count);
    }

    /// Whether [`push`](Self::push) needs no allocation. A hot loop that checks this has no call in it.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.buffers.timings.len() != self.buffers.timings.capacity()
    }

    /// Adds an instruction.
    #[inline(always)]
    pub fn push(&mut self, timing: Timing) {
        self.buffers.timings.push(timing);
    }

    /// See [`Timeline::switch`].
    #[inline(always)]
    pub fn switch(&mut self, state: WaveState, time: i64) {
        self.timeline.switch(&mut self.buffers.timeline, state, time);
    }

    /// See [`Timeline::catch_up`].
    pub fn catch_up(&mut self) {
        self.timeline.catch_up(&mut self.buffers.timeline);
    }

    /// Says that the instruction with this index is at `pc`. With the null PC it is a blank, which a
    /// PC token is to fill.
    pub fn anchor(&mut self, index: u64, pc: Pc) {
        self.has_anchor = true;
        self.buffers.anchors.push(Anchor { index, pc });
    }

    /// Whether the wave has had an anchor. Until then, PC tokens are ignored.
    pub fn has_anchor(&self) -> bool {
        self.has_anchor
    }

    /// Where the wave of `track` lands if it jumps to `address`: in the code of its launch, or else in what has been
    /// loaded since.
    pub fn jump_target(track: Option<&mut Self>, registers: &mut Registers, address: u64) -> Pc {
        let at_launch = track
            .and_then(|track| track.objects.as_mut())
            .map(|objects| objects.translate(address));
        at_launch.filter(|pc| pc.code_object != 0).unwrap_or_else(|| registers.jump_target(address))
    }

    /// Takes a PC token. It fills the oldest blank that no filled anchor follows, and otherwise
    /// places the next instruction.
    pub fn supply_pc(&mut self, pc: Pc) {
        let latest = self.buffers.anchors.iter_mut().rev().take(MARGIN_RECORDS);
        match latest.take_while(|anchor| anchor.pc.is_null()).last() {
            Some(blank) => blank.pc = pc,
            None if self.has_anchor => self.anchor(self.count(), pc),
            None => {}
        }
    }

    /// Sends a piece of no more than `settled` instructions, if the wave has grown long enough. It is
    /// called at the end of a section, which is at `byte_offset`. Returns how many went.
    pub fn offer_piece(&mut self, stream: &mut Stream, settled: usize, byte_offset: u64) -> usize {
        self.catch_up();
        let Buffers { timings, timeline, anchors, .. } = &self.buffers;
        let length = timings.len().max(timeline.len() / SPANS_PER_RECORD).max(anchors.len());
        let is_whole = stream.wants.contains(Wants::WHOLE_WAVES);
        let enough =
            if is_whole { MAX_WHOLE_WAVE_RECORDS } else { MIN_PIECE_RECORDS + MARGIN_RECORDS };
        // The markers of code objects that were loaded before the trace can come after the first waves.
        let mut is_awaited = |anchor: &Anchor| {
            let is_unknown = stream.registers.resolve_late(anchor.pc).code_object == 0;
            is_unknown && (anchor.pc.is_null() || byte_offset < OPENING_BYTES)
        };
        if length < enough || length < HOLD_RECORDS && anchors.iter().any(&mut is_awaited) {
            return 0;
        }
        if is_whole {
            stream.limit_reached(Limit::InstructionsPerWave, self.circumstances.byte_offset);
        }
        let most = settled.saturating_sub(MARGIN_RECORDS);
        // Stitching a vector instruction can take the record after it, so a piece had best end with another kind.
        let candidates = self.buffers.timings[..most].iter().rev().take(MAX_VECTOR_TAIL);
        let tail = candidates.map(Timing::category).position(|kind| kind != Category::Valu);
        let count = most - tail.unwrap_or(0);
        self.send_piece(stream, count);
        count
    }

    fn send_piece(&mut self, stream: &mut Stream, count: usize) {
        let kept = stream.outbox.spare.take();
        let mut piece = std::mem::replace(&mut self.buffers, kept);
        self.sent += count as u64;
        let due = piece.anchors.iter().take_while(|anchor| anchor.index < self.sent).count();
        // Only a flood of PC tokens leaves this many anchors for so few instructions.
        let anchors = due.max(piece.anchors.len().saturating_sub(MAX_KEPT_ANCHORS));
        // Only a replay on gfx1250 takes spans back.
        let can_rewind = stream.info.generation == Generation::Gfx1250;
        let spans =
            piece.timeline.len().saturating_sub(if can_rewind { MARGIN_RECORDS } else { 1 });
        self.buffers.timings.extend(piece.timings.drain(count..));
        self.buffers.timeline.extend(piece.timeline.drain(spans..));
        self.buffers.anchors.extend(piece.anchors.drain(anchors..));
        self.horizon = self.buffers.timings.first().map_or(self.horizon, |first| first.time);
        self.send(stream, piece, false);
    }

    /// Sends the last piece.
    pub fn finish(&mut self, stream: &mut Stream) {
        stream.summary.unfinished_waves += u64::from(!self.info.complete);
        self.catch_up();
        self.timeline.close(&mut self.buffers.timeline);
        let buffers = std::mem::take(&mut self.buffers);
        self.send(stream, buffers, true);
    }

    /// Sends some of the records, with their anchors resolved as far as they can be.
    fn send(&self, stream: &mut Stream, mut buffers: Buffers, last: bool) {
        if !stream.wants.contains(ANY_WAVES) {
            return;
        }
        for anchor in &mut buffers.anchors {
            anchor.pc = stream.registers.resolve_late(anchor.pc);
        }
        let mut info = self.info;
        info.entry = stream.registers.resolve_late(info.entry);
        stream.send(Item::Wave(raw::piece(
            info,
            self.circumstances,
            buffers,
            last,
            stream.horizon,
        )));
    }
}

/// Joining a [draft](crate::Leap) to the true track.
impl Track {
    /// A copy with only the instructions from `position` on, and the anchors that a token can fill.
    pub fn tail(&self, position: usize) -> Self {
        let Buffers { timings, anchors, .. } = &self.buffers;
        let blanks = anchors.iter().rev().take_while(|anchor| anchor.pc.is_null());
        let first_anchor = anchors.len() - blanks.take(MARGIN_RECORDS + 1).count();
        let buffers = Buffers {
            timings: timings[position..].to_vec(),
            anchors: anchors[first_anchor..].to_vec(),
            ..Buffers::default()
        };
        let mut tail = Self { buffers, objects: None, ..*self };
        // The builder catches up at some tokens that come before a head.
        tail.catch_up();
        tail
    }

    /// Forgets what a draft can only have guessed. Its instructions are those of the joint.
    pub(crate) fn begin_draft(&mut self) {
        self.catch_up();
        self.timeline.begin_draft();
        self.buffers.timeline.clear();
        self.buffers.anchors.clear();
        self.info.end = END_UNKNOWN;
    }

    /// Whether it would go on as `draft` did from `joint`.
    pub(crate) fn meets(&mut self, joint: &Self, draft: &Self) -> bool {
        self.catch_up();
        let ends_in_blank = self.buffers.anchors.last().is_some_and(|last| last.pc.is_null());
        let has_pc_token = draft.buffers.anchors.iter().any(|anchor| !anchor.pc.is_null());
        self.buffers.timings == joint.buffers.timings
            && self.timeline.meets(&joint.timeline)
            && (self.has_anchor || !joint.has_anchor)
            && !(ends_in_blank && has_pc_token)
    }

    /// Appends what `draft` has made since `joint`, and returns the position of its first record.
    pub(crate) fn splice(&mut self, joint: &Self, draft: &mut Self, jumps: &Jumps) -> usize {
        self.catch_up();
        self.timeline.splice(draft.timeline, &mut draft.buffers.timeline);
        self.buffers.timeline.extend_from_slice(&draft.buffers.timeline);
        let position = self.buffers.timings.len() - joint.buffers.timings.len();
        self.buffers.timings.truncate(position);
        self.buffers.timings.extend_from_slice(&draft.buffers.timings);
        self.take_anchors_and_end(draft, position, jumps);
        position
    }

    /// The same for a wave without records, which the draft has known since its launch.
    pub(crate) fn fill_from(&mut self, draft: &mut Self, jumps: &Jumps) -> usize {
        self.timeline = draft.timeline;
        std::mem::swap(&mut self.buffers.timeline, &mut draft.buffers.timeline);
        std::mem::swap(&mut self.buffers.timings, &mut draft.buffers.timings);
        self.take_anchors_and_end(draft, 0, jumps);
        0
    }

    fn take_anchors_and_end(&mut self, draft: &Self, position: usize, jumps: &Jumps) {
        for anchor in &draft.buffers.anchors {
            self.anchor(self.sent + position as u64 + anchor.index, jumps.resolve(anchor.pc));
        }
        if draft.info.end != END_UNKNOWN {
            self.info.end = draft.info.end;
        }
    }
}
