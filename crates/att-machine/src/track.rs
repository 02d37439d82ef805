//! The records of a wave in flight, and when they leave.

use att_records::raw::{ANY_WAVES, Anchor, Buffers, Circumstances, Timing};
use att_records::{Limit, Pc, Wants, WaveInfo};
use att_tokens::bulk::prefetch_to_write;

use crate::{OpenSpan, Stream};

/// A wave sends a piece once it has this many records besides its margin.
pub const PIECE_RECORDS: usize = 2048;

/// How many of its latest records a wave keeps, because later tokens can still change them.
pub const MARGIN_RECORDS: usize = 256;

/// How many records a wave holds back while a later token may still give one of its PCs.
pub const HOLD_RECORDS: usize = 1 << 15;

/// How many records a wave may have in one piece when the sink wants it whole.
pub const MAX_WHOLE_WAVE_RECORDS: usize = 1 << 26;

/// A traced wave's records since its last piece.
#[derive(Debug)]
pub struct Track {
    /// The records.
    pub buffers: Buffers,
    /// The end of the timeline.
    pub span: OpenSpan,
    /// How many instructions have been sent.
    pub sent: u64,
    /// Where and when the wave runs.
    pub info: WaveInfo,
    /// What stitching needs besides.
    pub circumstances: Circumstances,
    has_anchor: bool,
}

impl Track {
    /// Begins the wave whose first token is at `byte_offset`, and gives it its id.
    pub fn begin(stream: &mut Stream, mut info: WaveInfo, byte_offset: u64) -> Self {
        info.id = stream.summary.waves;
        stream.summary.waves += 1;
        let mut track = Self {
            buffers: stream.outbox.spare.take(),
            span: OpenSpan::default(),
            sent: 0,
            info,
            circumstances: Circumstances { byte_offset, ..Circumstances::default() },
            has_anchor: false,
        };
        if !info.entry.is_null() {
            track.anchor(0, info.entry);
        }
        track
    }

    /// How many instructions the wave has had.
    #[inline]
    pub fn count(&self) -> u64 {
        self.sent + self.buffers.timings.len() as u64
    }

    /// Adds an instruction.
    #[inline(always)]
    pub fn push(&mut self, timing: Timing) {
        // Dozens of waves grow at once, which is more than the processor follows by itself.
        prefetch_to_write(&self.buffers.timings, self.buffers.timings.len() + 8);
        self.buffers.timings.push(timing);
    }

    /// Says that the instruction with this index is at `pc`. With the null PC, a token is to come.
    pub fn anchor(&mut self, index: u64, pc: Pc) {
        self.has_anchor = true;
        self.buffers.anchors.push(Anchor { index, pc });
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

    /// Sends a piece if the wave has grown long enough, of no more than `settled` instructions.
    /// Returns how many went.
    #[inline]
    pub fn offer_piece(&mut self, stream: &mut Stream, settled: usize) -> usize {
        let Buffers { timings, timeline, anchors } = &mut self.buffers;
        let longest = timings.len().max(timeline.len() / 4).max(anchors.len());
        let mut is_unknown =
            |anchor: &Anchor| stream.registers.resolve_late(anchor.pc).code_object == 0;
        let whole = stream.wants.contains(Wants::WHOLE_WAVES);
        let enough = if whole { MAX_WHOLE_WAVE_RECORDS } else { PIECE_RECORDS + MARGIN_RECORDS };
        if longest < enough || longest < HOLD_RECORDS && anchors.iter().any(&mut is_unknown) {
            return 0;
        }
        if whole {
            stream.limit_reached(Limit::InstructionsPerWave, self.circumstances.byte_offset);
        }
        let count = settled.saturating_sub(MARGIN_RECORDS);
        self.send_piece(stream, count);
        count
    }

    fn send_piece(&mut self, stream: &mut Stream, count: usize) {
        let kept = stream.outbox.spare.take();
        let mut piece = std::mem::replace(&mut self.buffers, kept);
        self.sent += count as u64;
        let due = piece.anchors.iter().take_while(|anchor| anchor.index < self.sent).count();
        // Only a flood of PC tokens leaves this many anchors for so few instructions.
        let anchors = due.max(piece.anchors.len().saturating_sub(PIECE_RECORDS));
        let spans = piece.timeline.len().saturating_sub(MARGIN_RECORDS);
        self.buffers.timings.extend(piece.timings.drain(count..));
        self.buffers.timeline.extend(piece.timeline.drain(spans..));
        self.buffers.anchors.extend(piece.anchors.drain(anchors..));
        if stream.wants.contains(ANY_WAVES) {
            stream.send_piece(self, piece, false);
        }
    }

    /// A time before which none of the instructions that it has yet to send begins.
    pub fn horizon(&self) -> i64 {
        self.buffers.timings.first().map_or(self.info.begin, |first| first.time)
    }

    /// Sends the last piece.
    pub fn finish(&mut self, stream: &mut Stream) {
        stream.summary.unfinished_waves += u64::from(!self.info.complete);
        if stream.wants.contains(ANY_WAVES) {
            self.span.close(&mut self.buffers.timeline);
            let buffers = std::mem::take(&mut self.buffers);
            stream.send_piece(self, buffers, true);
        }
    }
}
