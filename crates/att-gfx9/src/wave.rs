//! One traced wave: pairing its ISSUE and INST tokens into instructions.

use std::mem;

use att_machine::{Stream, Track};
use att_records::raw::Timing;
use att_records::{Category, Limit, Pc, WaveState};

use crate::ops::{JUMP_TO_PC, OPS, ROUND, TRAP, replayed_op};
use crate::stalls::{NEVER, Stalls};

/// How far a wave may get past an instruction that waits for its type. Real ones get a few.
pub const MAX_UNTYPED: usize = 4096;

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
    /// The first and the last issue that the timeline does not show yet. Issues in a row add up to
    /// one span, so it is enough to catch up when something else happens.
    first_issue: i64,
    last_issue: i64,
    /// No instruction before this position waits for its type.
    typed: usize,
    /// The end of the instruction before that position, or [`NEVER`] if it has to be looked up.
    previous_end: i64,
    stalls: Stalls,
    /// For each type, the position of its latest instruction, or one far beyond the last.
    latest: [usize; 32],
}

impl Wave {
    pub(crate) fn new(track: Track) -> Self {
        Self {
            mark: track.info.begin,
            track,
            mode: Mode::Normal,
            state: WaveState::Idle,
            first_issue: NEVER,
            last_issue: 0,
            typed: 0,
            previous_end: 0,
            stalls: Stalls::default(),
            latest: [usize::MAX; 32],
        }
    }

    /// Adds an instruction whose type is still to come.
    #[inline(always)]
    pub(crate) fn issue<const TIMELINE: bool>(&mut self, time: i64) {
        if TIMELINE {
            (self.first_issue, self.last_issue) = (self.first_issue.min(time), time);
        }
        self.track.push(Timing::new(Category::Untyped, time, 0, 0));
    }

    /// Brings the timeline up to the last issue. It must be called before the clock steps back.
    #[inline(always)]
    pub(crate) fn catch_up(&mut self) {
        if self.first_issue != NEVER {
            self.switch(WaveState::Exec, self.first_issue);
            self.first_issue = NEVER;
            self.switch(WaveState::Exec, self.last_issue);
        }
    }

    /// The same, followed by a switch to `state` at `time`.
    #[inline(always)]
    fn catch_up_and_switch(&mut self, state: WaveState, mut time: i64) {
        if self.first_issue != NEVER {
            self.switch(WaveState::Exec, self.first_issue);
            (self.first_issue, time) = (NEVER, time.max(self.last_issue));
        }
        self.switch(state, time);
    }

    #[inline(always)]
    fn switch(&mut self, state: WaveState, time: i64) {
        if time > self.mark {
            let Track { span, buffers, .. } = &mut self.track;
            span.credit(&mut buffers.timeline, self.state, time - self.mark);
            self.mark = time;
        }
        self.state = state;
    }

    #[inline(always)]
    pub(crate) fn stall<const TIMELINE: bool>(&mut self, time: i64) {
        self.stalls.add(time);
        if TIMELINE {
            self.show_stall(time);
        }
    }

    #[inline(never)]
    fn show_stall(&mut self, time: i64) {
        self.catch_up_and_switch(WaveState::Stall, time);
    }

    /// Adds a span that is not merged with the one before.
    #[inline(always)]
    fn add_span(&mut self, state: WaveState, cycles: i64) {
        let Track { span, buffers, .. } = &mut self.track;
        span.close(&mut buffers.timeline);
        span.credit(&mut buffers.timeline, state, cycles);
    }

    /// An immediate absorbs all the time since the instruction before it ended.
    #[inline(never)]
    pub(crate) fn immediate<const TIMELINE: bool>(&mut self, time: i64) {
        let timings = &mut self.track.buffers.timings;
        let begin = match timings.last_mut() {
            Some(last) if !last.is(Category::Untyped) => {
                trim(last, time);
                last.end().min(time)
            }
            _ => time,
        };
        let cycles = time + ROUND - begin;
        let immediate = Timing::new(Category::Immediate, begin, cycles, cycles);
        if self.typed == timings.len() {
            (self.typed, self.previous_end) = (self.typed + 1, immediate.end());
        }
        timings.push(immediate);
        if TIMELINE {
            self.catch_up_and_switch(WaveState::Exec, begin);
            self.add_span(WaveState::Wait, cycles);
            self.mark = time + ROUND;
        }
    }

    /// Moves on to the oldest instruction that waits for its type, if there is one.
    fn find_untyped(&mut self) -> Option<usize> {
        while !self.track.buffers.timings.get(self.typed)?.is(Category::Untyped) {
            (self.typed, self.previous_end) = (self.typed + 1, NEVER);
        }
        Some(self.typed)
    }

    /// Takes an INST token. `phase` is the stream's count of overlaps, which shifts the lag.
    #[inline(always)]
    pub(crate) fn give_type(&mut self, op: u8, time: i64, simd: u8, phase: &mut u8) {
        let (timings, position) = (&mut self.track.buffers.timings, self.typed);
        let (meaning, length) = (&OPS[usize::from(op) % 32], timings.len());
        match timings.get_mut(position) {
            Some(oldest)
                if oldest.is(Category::Untyped)
                    && oldest.time >= self.previous_end
                    && length - position <= 2
                    && !meaning.is_special =>
            {
                let end = meaning.end(oldest.time, time, phase.wrapping_add(simd));
                let timing = match self.stalls.next < oldest.time {
                    true => self.stalls.take(meaning.category, oldest.time, end, self.previous_end),
                    false => Timing::new(meaning.category, oldest.time, end - oldest.time, 0),
                };
                *oldest = timing;
                self.latest[usize::from(op) % 32] = position;
                (self.typed, self.previous_end) = (position + 1, timing.end());
            }
            _ => self.give_type_slowly(op, time, simd, phase),
        }
    }

    /// The same for overlaps and special types too.
    #[inline(never)]
    fn give_type_slowly(&mut self, op: u8, time: i64, simd: u8, phase: &mut u8) {
        let Some(position) = self.find_untyped() else { return };
        let timings = &mut self.track.buffers.timings[..];
        let issued = timings[position].time;
        if let [.., before_last, _] = timings {
            *phase = phase.wrapping_add((issued < before_last.end()).into());
        }
        self.previous_end = timings[..position].last_mut().map_or(0, |previous| {
            trim(previous, issued);
            previous.end()
        });
        let meaning = &OPS[usize::from(op) % 32];
        if meaning.category == Category::None {
            return self.take_back(position, op, time);
        }
        let end = meaning.end(issued, time, phase.wrapping_add(simd));
        timings[position] = self.stalls.take(meaning.category, issued, end, self.previous_end);
        self.latest[usize::from(op) % 32] = position;
        (self.typed, self.previous_end) = (position + 1, timings[position].end());
        if meaning.is_special {
            self.leave_program(position, op);
        }
    }

    /// Removes an issue that was a replay or no instruction. A replay lengthens its original.
    fn take_back(&mut self, position: usize, op: u8, time: i64) {
        let Track { buffers, sent, .. } = &mut self.track;
        let latest =
            replayed_op(op).map(|op| mem::replace(&mut self.latest[usize::from(op)], usize::MAX));
        if let Some(original) = latest.filter(|&original| original < position.saturating_sub(1)) {
            let original = &mut buffers.timings[original];
            let extra = (time + ROUND - original.end()).max(0);
            let duration = i64::from(original.duration()) + extra;
            original.set_cycles(duration, i64::from(original.stall()) + extra);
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
    #[inline(always)]
    pub(crate) fn follow_mode(&mut self, op: u8, time: i64) {
        if 1u32 << (op % 32) & (1 << TRAP | 1 << JUMP_TO_PC) != 0 {
            self.change_mode(op, time);
        }
    }

    #[cold]
    #[inline(never)]
    fn change_mode(&mut self, op: u8, time: i64) {
        match (self.mode, op) {
            (Mode::Normal, TRAP) => self.enter_trap(),
            (Mode::AwaitingPc, JUMP_TO_PC) => {
                (self.mode, self.previous_end) = (Mode::Normal, NEVER);
                self.track.anchor(self.track.count(), Pc::NULL);
                let last = self.track.buffers.timings.last_mut();
                if let Some(away) = last.filter(|last| last.is(Category::Context)) {
                    away.set_duration(time + ROUND - away.time);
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
                self.track.push(Timing::new(Category::Context, time, ROUND, 0));
            }
            Mode::Saved => self.mode = Mode::AwaitingPc,
            Mode::Normal | Mode::AwaitingPc => {}
        }
    }

    pub(crate) fn end(&mut self, time: i64) {
        self.catch_up();
        let Track { span, buffers, info, .. } = &mut self.track;
        (info.end, info.complete) = (time + ROUND, true);
        span.close(&mut buffers.timeline);
        if !buffers.timings.is_empty() && !buffers.timeline.is_empty() && info.end > self.mark {
            self.add_span(self.state, time + ROUND - self.mark);
        }
    }

    /// Bounds what the wave holds. It is called between blocks.
    pub(crate) fn checkpoint(&mut self, stream: &mut Stream) {
        self.find_untyped();
        let length = self.track.buffers.timings.len();
        if length - self.typed > MAX_UNTYPED {
            (self.typed, self.previous_end) = (length, NEVER);
            stream.limit_reached(Limit::UntypedInstructions, self.track.circumstances.byte_offset);
        }
        let sent = self.track.offer_piece(stream, self.typed);
        if sent > 0 {
            self.typed -= sent;
            self.latest =
                self.latest.map(|position| position.checked_sub(sent).unwrap_or(usize::MAX));
        }
    }
}

/// Ends `instruction` by `time`, but leaves it at least one round.
#[inline(always)]
fn trim(instruction: &mut Timing, time: i64) {
    if instruction.end() > time {
        let duration = (time - instruction.time).max(ROUND);
        instruction.set_cycles(duration, i64::from(instruction.stall()).min(duration));
    }
}
