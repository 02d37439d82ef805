//! One traced wave: its instructions and its timeline.

use std::hint::select_unpredictable;

use att_machine::{Draftable, Jumps, Track};
use att_records::raw::Timing;
use att_records::{Category, Pc, WaveState};

use crate::{Action, Op};

// Conditions under which a token needs more than its usual treatment.
/// The slot's tokens belong to the trap handler.
const SUSPENDED: u8 = 1;
/// The last instruction is a barrier whose end is the next token.
const AT_BARRIER: u8 = 2;
/// The next instruction began a cycle early, with its scales.
const SCALED: u8 = 4;
/// An instruction has been taken back and has not issued again.
const REPLAYING: u8 = 8;
/// The wave is in another state than [`WaveState::Exec`].
const NOT_EXECUTING: u8 = 16;

/// What a token means for one wave.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Input {
    /// An INST token, or a VALU_INST token if it `is_short`.
    Inst { op: Op, is_short: bool, time: i64 },
    /// It finishes an instruction that needs no execution unit.
    Immediate(i64),
    /// From this time on, it is ready but cannot issue.
    Ready(i64),
    /// A NEW_PC token.
    Pc(Pc, i64),
}

impl Input {
    /// The same with the true PC in place of a drafter's stand-in.
    pub(crate) fn resolved(self, jumps: &Jumps) -> Self {
        match self {
            Self::Pc(stand_in, time) => Self::Pc(jumps.resolve(stand_in), time),
            other => other,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Wave {
    pub(crate) track: Track,
    conditions: u8,
    /// Whether an instruction has ever been taken back.
    pub(crate) has_replayed: bool,
    /// When a replayed instruction last issued. Stalls up to then are part of it.
    replayed_at: i64,
    /// How many blocks have passed since the wave ended.
    pub(crate) blocks_since_end: u32,
}

impl Wave {
    pub(crate) fn new(track: Track) -> Self {
        Self {
            track,
            conditions: NOT_EXECUTING,
            has_replayed: false,
            replayed_at: -1,
            blocks_since_end: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, input: Input) {
        match input {
            Input::Inst { op, is_short, time } => self.inst(&op, is_short, time),
            Input::Immediate(time) => self.immediate(time),
            Input::Ready(time) => self.ready(time),
            Input::Pc(pc, time) => self.new_pc(pc, time),
        }
    }

    #[inline(always)]
    fn has(&self, conditions: u8) -> bool {
        self.conditions & conditions != 0
    }

    #[inline(always)]
    fn switch(&mut self, state: WaveState, time: i64) {
        self.track.switch(state, time);
        self.conditions &= !NOT_EXECUTING;
        self.conditions |= if state == WaveState::Exec { 0 } else { NOT_EXECUTING };
    }

    /// Closes an open barrier at `time`, and returns whether the wave's own code is running.
    #[inline(always)]
    fn wake(&mut self, time: i64) -> bool {
        if self.has(AT_BARRIER) {
            self.leave_barrier(time);
        }
        !self.has(SUSPENDED)
    }

    #[cold]
    fn leave_barrier(&mut self, time: i64) {
        self.conditions &= !AT_BARRIER;
        let last = self.track.buffers.timings.last_mut();
        let Some(barrier) = last.filter(|last| last.is(Category::Immediate)) else { return };
        let arrival = barrier.end();
        let duration = (time - barrier.time).max(0);
        *barrier = Timing::new(Category::Message, barrier.time, duration, barrier.stall().into());
        self.switch(WaveState::Wait, arrival);
        self.switch(WaveState::Exec, time + 1);
    }

    /// Adds an instruction that issues at `time`, and returns whether it had stalled.
    #[inline(always)]
    fn issue(&mut self, category: Category, cycles: i64, time: i64) -> bool {
        let timeline = &self.track.timeline;
        let stalled = (timeline.state == WaveState::Stall) & (timeline.mark < time);
        let stall = select_unpredictable(stalled, time - timeline.mark, 0);
        self.track.push(Timing::new(category, time - stall, stall + cycles, stall));
        self.switch(WaveState::Exec, time);
        stalled
    }

    /// Adds an instruction that is taken to have begun when the one before it ended.
    #[inline(always)]
    fn wait_until(&mut self, time: i64) {
        let timings = &mut self.track.buffers.timings;
        let begin = timings.last().map_or(time, |last| last.end().min(time));
        timings.push(Timing::new(Category::Immediate, begin, time - begin + 1, time - begin));
        self.switch(WaveState::Wait, begin);
        self.switch(WaveState::Exec, time + 1);
    }

    /// A short cut for [`Action::Issue`] while the wave executes. Returns whether it applied.
    #[inline(always)]
    pub(crate) fn try_usual(&mut self, timing: Timing, is_short: bool) -> bool {
        if self.conditions != 0 || !self.track.has_room() {
            return false;
        }
        self.track.push(timing);
        let Track { timeline, info, .. } = &mut self.track;
        timeline.last_issue = timing.time;
        // Only an INST token moves the end.
        info.end = select_unpredictable(is_short, info.end, timing.time);
        true
    }

    /// Takes an INST token, or a VALU_INST token if it `is_short`.
    #[inline(always)]
    fn inst(&mut self, op: &Op, is_short: bool, time: i64) {
        if !self.has(!NOT_EXECUTING) && op.action() == Action::Issue {
            self.track.info.end = select_unpredictable(is_short, self.track.info.end, time);
            self.issue(op.category(), op.cycles().into(), time);
        } else if is_short {
            self.unusual_valu(op, time);
        } else {
            self.unusual_inst(op, time);
        }
    }

    #[cold]
    fn unusual_valu(&mut self, op: &Op, time: i64) {
        if self.wake(time) {
            self.issue(op.category(), op.cycles().into(), time);
        }
    }

    #[inline(never)]
    fn unusual_inst(&mut self, op: &Op, time: i64) {
        match op.action() {
            Action::ScalePrefix => return self.conditions |= SCALED,
            Action::Replay => return self.replay(),
            _ => {}
        }
        let early = i64::from(self.has(SCALED));
        self.conditions &= !SCALED;
        let time = time - early;
        let is_running = self.wake(time);
        match op.action() {
            Action::Trap => return self.enter_handler(time),
            Action::TrapReturn => {
                self.stretch_absence(time);
                self.conditions &= !SUSPENDED;
                return self.track.anchor(self.track.count(), Pc::NULL);
            }
            _ if !is_running => return,
            Action::Issue | Action::IndirectJump => {
                let stalled = self.issue(op.category(), i64::from(op.cycles()) + early, time);
                if stalled && self.has(REPLAYING) {
                    self.conditions &= !REPLAYING;
                    self.replayed_at = time;
                }
            }
            Action::BarrierArrival | Action::BarrierRelease => self.wait_until(time),
            _ => {}
        }
        match op.action() {
            Action::IndirectJump => self.track.anchor(self.track.count(), Pc::NULL),
            Action::BarrierArrival => self.conditions |= AT_BARRIER,
            _ => {}
        }
        self.track.info.end = time;
    }

    #[inline(always)]
    fn immediate(&mut self, time: i64) {
        if self.wake(time) {
            self.wait_until(time);
        }
    }

    #[inline(always)]
    fn ready(&mut self, time: i64) {
        self.wake(time - 1);
        if !self.has(REPLAYING) && time > self.replayed_at {
            self.switch(WaveState::Stall, time);
        }
    }

    fn new_pc(&mut self, pc: Pc, time: i64) {
        if self.wake(time) {
            self.track.supply_pc(pc);
        }
    }

    /// Takes back the last memory instruction and the waits after it. The stall that it will have
    /// when it issues again reaches back to its first attempt.
    fn replay(&mut self) {
        self.track.catch_up();
        let Track { buffers, timeline, .. } = &mut self.track;
        while buffers.timings.pop_if(|last| last.is(Category::Immediate)).is_some() {}
        if let Some(&last) = buffers.timings.last() {
            if matches!(last.category(), Category::Vmem | Category::Lds | Category::Smem) {
                buffers.timings.pop();
            }
            timeline.rewind(&mut buffers.timeline, last.time - 1);
        }
        timeline.state = WaveState::Stall;
        self.conditions |= NOT_EXECUTING | REPLAYING;
        self.has_replayed = true;
    }

    pub(crate) fn suspend(&mut self) {
        self.conditions |= SUSPENDED;
    }

    fn enter_handler(&mut self, time: i64) {
        self.suspend();
        self.track.push(Timing::new(Category::Context, time, 1, 0));
    }

    fn stretch_absence(&mut self, time: i64) {
        let last = self.track.buffers.timings.last_mut();
        if let Some(away) = last.filter(|last| last.is(Category::Context)) {
            away.set_duration(i64::from(away.duration()).max(time + 1 - away.time));
        }
    }

    pub(crate) fn save(&mut self, time: i64) {
        self.enter_handler(time);
        self.track.info.contexts = self.track.info.contexts.wrapping_add(1);
    }

    pub(crate) fn restore(&mut self, time: i64) {
        self.suspend();
        self.stretch_absence(time);
        self.track.info.contexts = self.track.info.contexts.wrapping_add(1);
    }

    pub(crate) fn end(&mut self, time: i64) {
        self.switch(WaveState::Empty, time);
        self.track.info.end = time;
        self.track.info.complete = true;
        // The hardware may send no token for `s_endpgm`.
        if let Some(begin) = self.track.buffers.timings.last().map(Timing::end)
            && begin < time
            && !self.has(SUSPENDED)
        {
            self.track.push(Timing::new(Category::Message, begin, time - begin, 0));
        }
    }

    /// The position of the last instruction, or 0.
    fn last_position(&self) -> usize {
        self.track.buffers.timings.len().saturating_sub(1)
    }
}

/// Drafts give up at replays. Without those, a token touches no instruction but the last.
impl Draftable for Wave {
    type Input = Input;

    fn track(&mut self) -> &mut Track {
        &mut self.track
    }

    fn repeat(&mut self, input: Input, jumps: &Jumps) -> bool {
        self.take(input.resolved(jumps));
        true
    }

    fn tail(&self) -> Option<Self> {
        Some(Self { track: self.track.tail(self.last_position()), ..*self })
    }

    fn shorten(&mut self) {
        self.track.buffers.timings.drain(..self.last_position());
    }

    fn is_like(&self, joint: &Self) -> bool {
        // A WAVE_READY token can be dated a cycle before the token that precedes it.
        let is_past_replay =
            self.replayed_at < 0 || self.replayed_at + 2 < self.track.timeline.mark;
        self.conditions == joint.conditions && is_past_replay
    }

    fn take_over(&mut self, draft: &Self, _: usize) {
        self.conditions = draft.conditions;
    }
}
