//! One traced wave: pairing its ISSUE and INST tokens into instructions.

use std::hint::{cold_path, select_unpredictable};

use att_machine::{Stream, Track};
use att_records::raw::{self, Timing};
use att_records::{Category, Limit, Pc, WaveState};
use att_tokens::gfx9::Issue;

use crate::ops::{JUMP_TO_PC, OPS, TRAP, replayed_op};

/// How far a wave may get past an instruction that waits for its type. Real ones get a few.
pub const MAX_UNTYPED: usize = 4096;

/// The cycles of one issue round, and so of the shortest instruction.
const ROUND: i64 = 4;

/// Only the last stall before an issue counts, so older ones can be overwritten.
const STALLS: usize = 16;

/// Outside `Normal`, the tokens of a slot belong to the trap handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Normal,
    SaveRequested,
    Saved,
    AwaitingPc,
}

#[derive(Debug)]
pub(crate) struct Wave {
    pub(crate) track: Track,
    pub(crate) mode: Mode,
    state: WaveState,
    /// The timeline accounts for the time up to here.
    mark: i64,
    /// No instruction before this position waits for its type.
    typed: usize,
    /// A ring of the times at which stalls began.
    stalls: [i64; STALLS],
    stalls_taken: usize,
    stalls_added: usize,
    /// For each type, one more than the index of its latest instruction.
    latest: [u64; 32],
}

impl Wave {
    pub(crate) fn new(track: Track) -> Self {
        Self {
            mark: track.info.begin,
            track,
            mode: Mode::Normal,
            state: WaveState::Idle,
            typed: 0,
            stalls: [0; STALLS],
            stalls_taken: 0,
            stalls_added: 0,
            latest: [0; 32],
        }
    }

    /// Takes this slot's status from an ISSUE token.
    #[inline(always)]
    pub(crate) fn issue(&mut self, status: u32, time: i64) {
        match status {
            Issue::INST => {
                self.track.buffers.timings.push(Timing::new(Category::Untyped, time, 0, 0));
                self.switch(WaveState::Exec, time);
            }
            Issue::STALL => {
                self.stalls[self.stalls_added % STALLS] = time;
                self.stalls_added += 1;
                self.stalls_taken += usize::from(self.stalls_added - self.stalls_taken > STALLS);
                self.switch(WaveState::Stall, time);
            }
            _ => self.immediate(time),
        }
    }

    #[inline(always)]
    fn switch(&mut self, state: WaveState, time: i64) {
        if time > self.mark {
            self.track.credit(self.state, time - self.mark);
            self.mark = time;
        }
        self.state = state;
    }

    /// An immediate absorbs all the time since the instruction before it ended.
    #[inline(always)]
    fn immediate(&mut self, time: i64) {
        let timings = &mut self.track.buffers.timings;
        let begin = match timings.last_mut() {
            Some(last) if !last.is(Category::Untyped) => {
                trim(last, time);
                last.end().min(time)
            }
            _ => time,
        };
        let cycles = time + ROUND - begin;
        self.typed += usize::from(self.typed == timings.len());
        timings.push(Timing::new(Category::Immediate, begin, cycles, cycles));
        self.switch(WaveState::Exec, begin);
        self.track.buffers.timeline.push(raw::span(WaveState::Wait, cycles));
        self.mark = time + ROUND;
    }

    /// The position of the oldest instruction that waits for its type.
    #[inline(always)]
    fn oldest_untyped(&mut self) -> Option<usize> {
        while !self.track.buffers.timings.get(self.typed)?.is(Category::Untyped) {
            self.typed += 1;
        }
        Some(self.typed)
    }

    /// Takes an INST token. `phase` is the stream's count of overlaps, which shifts the lag.
    #[inline(always)]
    pub(crate) fn give_type(&mut self, op: u8, time: i64, simd: u8, phase: &mut u8) {
        let Some(position) = self.oldest_untyped() else { return };
        let timings = &mut self.track.buffers.timings[..];
        let issued = timings[position].time;
        if let [.., before_last, _] = timings {
            *phase = phase.wrapping_add((issued < before_last.end()).into());
        }
        let mut previous_end = 0;
        if let Some(previous) = timings[..position].last_mut() {
            trim(previous, issued);
            previous_end = previous.end();
        }
        self.latest[usize::from(op) % 32] = self.track.sent + position as u64 + 1;
        let meaning = OPS[usize::from(op) % 32];
        if meaning.is_special {
            cold_path();
            if meaning.category == Category::None {
                return self.take_back(position, op, time);
            }
            self.leave_program(position, op);
        }
        let lag = i64::from((phase.wrapping_add(simd) % 4 + meaning.lag) & !3);
        let end = (issued + ROUND).max(time + ROUND - lag);
        let (stalled, since) = self.take_stalls_before(issued);
        let begin = select_unpredictable(stalled, since.max(previous_end), issued);
        self.track.buffers.timings[position] =
            Timing::new(meaning.category, begin, (end - begin).max(ROUND), (issued - begin).max(0));
        self.typed = position + 1;
    }

    /// Whether any stall began before `time`, and when the last of them did.
    #[inline(always)]
    fn take_stalls_before(&mut self, time: i64) -> (bool, i64) {
        let is_due = |wave: &Self| {
            (wave.stalls_taken != wave.stalls_added)
                & (wave.stalls[wave.stalls_taken % STALLS] < time)
        };
        // The first is taken without a branch, since there is rarely a second.
        let stalled = is_due(self);
        self.stalls_taken += usize::from(stalled);
        while is_due(self) {
            self.stalls_taken += 1;
        }
        (stalled, self.stalls[self.stalls_taken.wrapping_sub(1) % STALLS])
    }

    /// Removes an issue that was a replay or no instruction. A replay lengthens its original.
    fn take_back(&mut self, position: usize, op: u8, time: i64) {
        let Track { buffers, sent, .. } = &mut self.track;
        let latest = replayed_op(op).map(|op| std::mem::take(&mut self.latest[usize::from(op)]));
        if let Some(original) = latest.and_then(|latest| latest.checked_sub(*sent + 1))
            && original + 1 < position as u64
        {
            let original = &mut buffers.timings[original as usize];
            let extra = (time + ROUND - original.end()).max(0);
            original.duration = original.duration.wrapping_add(extra as i32);
            original.set_stall(i64::from(original.stall()) + extra);
        }
        buffers.timings.remove(position);
        let index = *sent + position as u64;
        for anchor in buffers.anchors.iter_mut().rev().take_while(|anchor| anchor.index > index) {
            anchor.index -= 1;
        }
    }

    /// Prepares for the PC token that follows an indirect jump or a trap.
    fn leave_program(&mut self, position: usize, op: u8) {
        if op == JUMP_TO_PC {
            return self.track.anchor(self.track.sent + position as u64 + 1, Pc::NULL);
        }
        self.enter_trap();
        let last = self.track.count() - 1;
        let anchors = self.track.buffers.anchors.iter_mut().rev();
        for anchor in anchors.take_while(|anchor| anchor.index >= last) {
            anchor.index = last + 1;
        }
    }

    fn enter_trap(&mut self) {
        self.mode = Mode::AwaitingPc;
        self.track.circumstances.trapped = true;
    }

    /// Takes an INST token outside [`Mode::Normal`], or when no instructions are kept.
    #[inline]
    pub(crate) fn follow_mode(&mut self, op: u8, time: i64) {
        match (self.mode, op) {
            (Mode::Normal, TRAP) => self.enter_trap(),
            (Mode::AwaitingPc, JUMP_TO_PC) => {
                self.mode = Mode::Normal;
                self.track.anchor(self.track.count(), Pc::NULL);
                let last = self.track.buffers.timings.last_mut();
                if let Some(away) = last.filter(|last| last.is(Category::Context)) {
                    away.duration = (time + ROUND - away.time) as i32;
                }
            }
            _ => {}
        }
    }

    /// Takes a WAVE_START that marks a context save or restore.
    pub(crate) fn switch_context(&mut self, time: i64) {
        match self.mode {
            Mode::SaveRequested => {
                self.mode = Mode::Saved;
                self.track.circumstances.trapped = true;
                self.track.info.contexts = self.track.info.contexts.saturating_add(1);
                self.track.buffers.timings.push(Timing::new(Category::Context, time, ROUND, 0));
            }
            Mode::Saved => self.mode = Mode::AwaitingPc,
            Mode::Normal | Mode::AwaitingPc => {}
        }
    }

    pub(crate) fn end(&mut self, time: i64) {
        let Track { buffers, info, .. } = &mut self.track;
        (info.end, info.complete) = (time + ROUND, true);
        if !buffers.timings.is_empty() && !buffers.timeline.is_empty() && info.end > self.mark {
            buffers.timeline.push(raw::span(self.state, info.end - self.mark));
        }
    }

    /// Bounds what the wave holds. It is called between blocks.
    pub(crate) fn checkpoint(&mut self, stream: &mut Stream) {
        self.oldest_untyped();
        let length = self.track.buffers.timings.len();
        if length - self.typed > MAX_UNTYPED {
            self.typed = length;
            stream.limit_reached(Limit::UntypedInstructions, self.track.circumstances.byte_offset);
        }
        self.typed -= self.track.offer_piece(stream, self.typed);
    }
}

/// Ends `instruction` by `time`, but leaves it at least one round.
#[inline(always)]
fn trim(instruction: &mut Timing, time: i64) {
    if instruction.end() > time {
        let duration = (time - instruction.time).max(ROUND);
        instruction.duration = duration as i32;
        instruction.set_stall(i64::from(instruction.stall()).min(duration));
    }
}
