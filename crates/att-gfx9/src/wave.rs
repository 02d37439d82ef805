//! One traced wave: pairing its ISSUE and INST tokens into instructions.
//!
//! An ISSUE token says when an instruction issues, and a later INST token gives its type. In between,
//! the instruction is *untyped*.

use std::mem;

use att_machine::{Draftable, Jumps, Stream, Track};
use att_records::raw::Timing;
use att_records::{Category, Limit, Pc, WaveState};

use crate::ops::{JUMP_TO_PC, OpRule, PHASES, REPLAY_INDICES, ROUND, TRAP};
use crate::stalls::Stalls;

/// How far a wave may get past an instruction that waits for its type. Real ones get a few.
pub const MAX_UNTYPED: usize = 4096;

/// A wave that has got further past one is not joined to a draft.
const MAX_UNTYPED_AT_JOINT: usize = 64;

/// The value of `previous_end` when that has to be looked up. No instruction begins so late.
const UNKNOWN: i64 = i64::MAX;

/// A position beyond every instruction.
const NOWHERE: usize = usize::MAX;

/// Outside `Normal`, the tokens of a slot belong to the trap handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Normal,
    SaveRequested,
    Saved,
    AwaitingPc,
}

/// What a token means for one wave.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Input {
    /// From this time on, it cannot issue.
    Stall(i64),
    /// It issues an instruction whose type is still to come.
    Issue(i64),
    /// It finishes an instruction that needs no execution unit, and gets no INST token.
    Immediate(i64),
    /// An INST token.
    Type { op: u8, time: i64 },
    /// A PC token.
    Pc(Pc),
    /// The clock may be about to step back.
    CatchUp,
}

#[derive(Clone, Debug)]
pub(crate) struct Wave {
    pub(crate) track: Track,
    mode: Mode,
    /// Whether it is executing its own code, with no stall or untyped instruction pending.
    is_plain: bool,
    /// No instruction before this position waits for its type.
    typed: usize,
    /// The end of the instruction before that position.
    previous_end: i64,
    /// By [`OpRule::replay_index`], the position of the latest such instruction.
    latest: [usize; REPLAY_INDICES],
    stalls: Stalls,
}

/// The short cuts for a wave that [is plain](Wave::is_plain), and stays so.
impl Wave {
    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// Whether it is plain, and an instruction that issues at `time` overlaps no other.
    #[inline(always)]
    pub(crate) fn can_issue_plainly(&self, time: i64) -> bool {
        self.is_plain && time >= self.previous_end && self.track.has_room()
    }

    /// Takes an issue and its type at once.
    #[inline(always)]
    pub(crate) fn issue_plainly(&mut self, op: &OpRule, issued: i64, end: i64) {
        self.track.timeline.last_issue = issued;
        self.add_typed(op, Timing::brief(op.category, issued, end - issued, 0));
    }

    /// The same with the stall before it, which must have begun earlier.
    #[inline(always)]
    pub(crate) fn issue_after_stall(&mut self, op: &OpRule, stalled: i64, issued: i64, end: i64) {
        let begin = stalled.max(self.previous_end);
        self.add_typed(op, Timing::brief(op.category, begin, end - begin, issued - begin));
        self.track.switch(WaveState::Stall, stalled);
        self.track.switch(WaveState::Exec, issued);
    }

    #[inline(always)]
    fn add_typed(&mut self, op: &OpRule, timing: Timing) {
        let position = self.track.buffers.timings.len();
        self.track.push(timing);
        self.note_typed(op, position, timing.end());
    }

    /// Whether its one untyped instruction can take the type `op` before the wave's next issue or stall,
    /// which is at `time`, with the same result as after it.
    pub(crate) fn can_type_early(&self, op: &OpRule, time: i64) -> bool {
        let [oldest] = &self.track.buffers.timings[self.typed..] else { return false };
        self.mode == Mode::Normal
            && oldest.is(Category::Untyped)
            && (self.previous_end..=time).contains(&oldest.time)
            && !op.is_special
            && !self.stalls.is_nearly_full()
    }
}

impl Wave {
    pub(crate) fn new(track: Track) -> Self {
        Self {
            track,
            mode: Mode::Normal,
            is_plain: false,
            typed: 0,
            previous_end: 0,
            latest: [NOWHERE; _],
            stalls: Stalls::default(),
        }
    }

    /// Whether the tokens of its slot are its own, and not the trap handler's.
    pub(crate) fn runs_own_code(&self) -> bool {
        self.mode == Mode::Normal
    }

    /// How far it has got past the oldest instruction that waits for its type.
    pub(crate) fn untyped(&self) -> usize {
        self.track.buffers.timings.len() - self.typed
    }

    /// Takes any input. `phase` is the stream's count of overlaps, which shifts the lag of INST tokens.
    #[inline(never)]
    pub(crate) fn take(&mut self, input: Input, phase: &mut u8) {
        match input {
            Input::CatchUp => self.track.catch_up(),
            Input::Type { op, time } if self.mode != Mode::Normal => self.follow_mode(op, time),
            _ if self.mode != Mode::Normal => {}
            Input::Stall(time) => {
                self.stalls.add(time);
                self.track.switch(WaveState::Stall, time);
            }
            Input::Issue(time) => {
                self.track.push(Timing::new(Category::Untyped, time, 0, 0));
                self.track.switch(WaveState::Exec, time);
            }
            Input::Immediate(time) => self.immediate(time),
            Input::Type { op, time } => self.give_type(op, time, phase),
            Input::Pc(pc) => self.track.supply_pc(pc),
        }
        self.update_plainness();
    }

    fn update_plainness(&mut self) {
        self.is_plain = self.mode == Mode::Normal
            && self.untyped() == 0
            && self.stalls.is_empty()
            && self.track.timeline.state == WaveState::Exec;
    }

    /// An immediate absorbs all the time since the instruction before it ended.
    #[inline(always)]
    pub(crate) fn immediate(&mut self, time: i64) {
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
            self.typed += 1;
            self.previous_end = immediate.end();
        }
        timings.push(immediate);
        self.track.switch(WaveState::Exec, begin);
        let Track { timeline, buffers, .. } = &mut self.track;
        timeline.add_span(&mut buffers.timeline, WaveState::Wait, cycles);
        timeline.mark = time + ROUND;
    }

    /// Moves on to the oldest instruction that waits for its type, if there is one.
    fn find_untyped(&mut self) -> Option<usize> {
        let timings = &self.track.buffers.timings;
        while !timings.get(self.typed)?.is(Category::Untyped) {
            self.previous_end = timings[self.typed].end();
            self.typed += 1;
        }
        Some(self.typed)
    }

    /// Takes an INST token.
    fn give_type(&mut self, code: u8, time: i64, phase: &mut u8) {
        let Some(position) = self.find_untyped() else { return };
        let timings = &mut self.track.buffers.timings[..];
        let issued = timings[position].time;
        if let [.., before_last, _] = timings
            && issued < before_last.end()
        {
            *phase = (*phase + 1) % PHASES;
        }
        self.previous_end = timings[..position].last_mut().map_or(0, |previous| {
            trim(previous, issued);
            previous.end()
        });
        let op = OpRule::of(code);
        if op.category == Category::None {
            return self.take_back(position, op, time);
        }
        let end = op.end(issued, time, *phase + self.track.info.simd);
        let timing = self.stalls.take(op.category, issued, end, self.previous_end);
        timings[position] = timing;
        self.note_typed(op, position, timing.end());
        if op.is_special {
            self.leave_program(position, code);
        }
    }

    #[inline(always)]
    fn note_typed(&mut self, op: &OpRule, position: usize, end: i64) {
        self.latest[op.replay_index()] = position;
        self.typed = position + 1;
        self.previous_end = end;
    }

    /// Removes an issue that was a replay or no instruction. A replay lengthens its original.
    fn take_back(&mut self, position: usize, op: &OpRule, time: i64) {
        let Track { buffers, sent, .. } = &mut self.track;
        let original = mem::replace(&mut self.latest[op.replay_index()], NOWHERE);
        if op.is_replay() && original < position.saturating_sub(1) {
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

    /// Takes an INST token of the trap handler, or any when no instructions are kept.
    pub(crate) fn follow_mode(&mut self, op: u8, time: i64) {
        match (self.mode, op) {
            (Mode::Normal, TRAP) => self.enter_trap(),
            (Mode::AwaitingPc, JUMP_TO_PC) => {
                self.mode = Mode::Normal;
                self.previous_end = UNKNOWN;
                self.track.anchor(self.track.count(), Pc::NULL);
                let last = self.track.buffers.timings.last_mut();
                if let Some(away) = last.filter(|last| last.is(Category::Context)) {
                    away.set_duration(time + ROUND - away.time);
                }
            }
            _ => {}
        }
    }

    /// Notes that all waves have been asked to save their context.
    pub(crate) fn request_save(&mut self) {
        self.mode = Mode::SaveRequested;
        self.update_plainness();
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
        self.track.catch_up();
        let Track { timeline, buffers, info, .. } = &mut self.track;
        info.end = time + ROUND;
        info.complete = true;
        timeline.close(&mut buffers.timeline);
        if !buffers.timings.is_empty() && !buffers.timeline.is_empty() && info.end > timeline.mark {
            timeline.add_span(&mut buffers.timeline, timeline.state, info.end - timeline.mark);
        }
    }

    /// Gives up on the untyped instructions if there are too many. It is called between blocks.
    pub(crate) fn bound_untyped(&mut self, stream: &mut Stream) {
        self.find_untyped();
        if self.untyped() > MAX_UNTYPED {
            self.typed += self.untyped();
            self.previous_end = UNKNOWN;
            stream.limit_reached(Limit::UntypedInstructions, self.track.circumstances.byte_offset);
        }
    }

    /// See [`Track::offer_piece`].
    pub(crate) fn offer_piece(&mut self, stream: &mut Stream, byte_offset: u64) {
        let sent = self.track.offer_piece(stream, self.typed, byte_offset);
        self.forget(sent);
    }

    /// Moves the positions down, after the first `count` instructions have gone.
    fn forget(&mut self, count: usize) {
        self.typed -= count;
        for position in self.latest.iter_mut().filter(|position| **position != NOWHERE) {
            *position = position.checked_sub(count).unwrap_or(NOWHERE);
        }
    }
}

/// An input of a draft's head, and the stream's phase before and after it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Heard {
    pub(crate) input: Input,
    pub(crate) phase_before: u8,
    pub(crate) phase_after: u8,
}

/// Drafts give up at replays and traps. Without those, a token touches no instruction further back
/// than the last that has its type.
impl Draftable for Wave {
    type Input = Heard;

    fn track(&mut self) -> &mut Track {
        &mut self.track
    }

    fn repeat(&mut self, heard: Heard, jumps: &Jumps) -> bool {
        let mut phase = heard.phase_before;
        match heard.input {
            Input::Pc(stand_in) => self.take(Input::Pc(jumps.resolve(stand_in)), &mut phase),
            input => self.take(input, &mut phase),
        }
        phase == heard.phase_after
    }

    fn tail(&self) -> Option<Self> {
        if self.untyped() > MAX_UNTYPED_AT_JOINT {
            return None;
        }
        let dropped = self.typed.saturating_sub(1);
        let mut tail = Self { track: self.track.tail(dropped), ..*self };
        tail.forget(dropped);
        Some(tail)
    }

    fn shorten(&mut self) {
        self.find_untyped();
        let dropped = self.typed.saturating_sub(1);
        self.track.buffers.timings.drain(..dropped);
        self.forget(dropped);
        self.latest = [NOWHERE; _];
    }

    fn is_like(&self, joint: &Self) -> bool {
        self.typed == joint.typed && self.stalls.pending().eq(joint.stalls.pending())
    }

    fn take_over(&mut self, draft: &Self, position: usize) {
        self.typed = position + draft.typed;
        self.previous_end = draft.previous_end;
        self.stalls = draft.stalls;
        for (own, drafted) in self.latest.iter_mut().zip(draft.latest) {
            if drafted != NOWHERE {
                *own = position + drafted;
            }
        }
        self.update_plainness();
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
