//! One traced wave: its instructions and its timeline.

use std::hint::select_unpredictable;

use att_machine::{Stream, Track};
use att_records::raw::{self, Timing};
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

#[derive(Debug)]
pub(crate) struct Wave {
    pub(crate) track: Track,
    conditions: u8,
    has_timeline: bool,
    state: WaveState,
    /// The timeline accounts for the time up to here, and `state` holds from here on.
    mark: i64,
    /// The latest issue while executing. The timeline catches up when something else happens.
    last_issue: i64,
    /// When a replayed instruction last issued. Stalls up to then are part of it.
    replayed_at: i64,
    /// How many blocks have passed since the wave ended.
    pub(crate) blocks_since_end: u32,
}

impl Wave {
    pub(crate) fn new(track: Track, has_timeline: bool) -> Self {
        let (mark, state) = (track.info.begin, WaveState::Idle);
        Self {
            track,
            conditions: NOT_EXECUTING,
            has_timeline,
            state,
            mark,
            last_issue: mark,
            replayed_at: -1,
            blocks_since_end: 0,
        }
    }

    #[inline(always)]
    fn has(&self, conditions: u8) -> bool {
        self.conditions & conditions != 0
    }

    #[inline(always)]
    fn switch(&mut self, state: WaveState, time: i64) {
        let time = time.max(self.last_issue);
        if self.has_timeline && time > self.mark {
            let Track { span, buffers, .. } = &mut self.track;
            span.credit(&mut buffers.timeline, self.state, time - self.mark);
        }
        self.mark = self.mark.max(time);
        self.enter(state);
    }

    #[inline(always)]
    fn enter(&mut self, state: WaveState) {
        self.state = state;
        self.conditions &= !NOT_EXECUTING;
        self.conditions |= if state == WaveState::Exec { 0 } else { NOT_EXECUTING };
    }

    /// Brings the timeline up to the latest issue.
    fn catch_up(&mut self) {
        self.switch(self.state, self.last_issue);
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
        let (arrival, stall) = (barrier.end(), barrier.stall().into());
        *barrier =
            Timing::new(Category::Message, barrier.time, (time - barrier.time).max(0), stall);
        self.switch(WaveState::Wait, arrival);
        self.switch(WaveState::Exec, time + 1);
    }

    /// Adds an instruction that issues at `time`, and returns whether it had stalled.
    #[inline(always)]
    fn issue(&mut self, category: Category, cycles: i64, time: i64) -> bool {
        let stalled = (self.state == WaveState::Stall) & (self.mark < time);
        let stall = select_unpredictable(stalled, time - self.mark, 0);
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

    /// Takes an INST token, or a VALU_INST token if it is `short`, in the case that nearly all are.
    #[inline(always)]
    pub(crate) fn plain_inst(&mut self, op: &Op, short: bool, time: i64) -> bool {
        let timings = &self.track.buffers.timings;
        let is_plain =
            self.conditions | op.action as u8 == 0 && timings.len() != timings.capacity();
        if is_plain {
            self.track.push(Timing::new(op.category, time, op.cycles.into(), 0));
            self.track.info.end = select_unpredictable(short, self.track.info.end, time);
            self.last_issue = time;
        }
        is_plain
    }

    /// Takes any such token.
    #[inline(always)]
    pub(crate) fn inst(&mut self, op: &Op, short: bool, time: i64) {
        if !self.has(!NOT_EXECUTING) && op.action == Action::Issue {
            self.track.info.end = select_unpredictable(short, self.track.info.end, time);
            self.issue(op.category, op.cycles.into(), time);
        } else if !short {
            self.unusual_inst(op, time);
        } else if self.wake(time) {
            self.issue(op.category, op.cycles.into(), time);
        }
    }

    #[inline(never)]
    fn unusual_inst(&mut self, op: &Op, time: i64) {
        match op.action {
            Action::ScalePrefix => return self.conditions |= SCALED,
            Action::Replay => return self.replay(),
            _ => {}
        }
        let early = i64::from(self.has(SCALED));
        self.conditions &= !SCALED;
        let time = time - early;
        let is_running = self.wake(time);
        match op.action {
            Action::Trap => return self.enter_handler(time),
            Action::TrapReturn => {
                self.stretch_absence(time);
                self.conditions &= !SUSPENDED;
                return self.track.anchor(self.track.count(), Pc::NULL);
            }
            _ if !is_running => return,
            Action::Issue | Action::IndirectJump => {
                let stalled = self.issue(op.category, i64::from(op.cycles) + early, time);
                if stalled && self.has(REPLAYING) {
                    self.conditions &= !REPLAYING;
                    self.replayed_at = time;
                }
            }
            Action::BarrierArrival | Action::BarrierRelease => self.wait_until(time),
            _ => {}
        }
        match op.action {
            Action::IndirectJump => self.track.anchor(self.track.count(), Pc::NULL),
            Action::BarrierArrival => self.conditions |= AT_BARRIER,
            _ => {}
        }
        self.track.info.end = time;
    }

    #[inline(never)]
    pub(crate) fn immediate(&mut self, time: i64) {
        if self.wake(time) {
            self.wait_until(time);
        }
    }

    #[inline(never)]
    pub(crate) fn ready(&mut self, time: i64) {
        self.wake(time - 1);
        if !self.has(REPLAYING) && time > self.replayed_at {
            self.switch(WaveState::Stall, time);
        }
    }

    pub(crate) fn new_pc(&mut self, pc: Pc, time: i64) {
        if self.wake(time) {
            self.track.supply_pc(pc);
        }
    }

    /// Takes back the last memory instruction and the waits after it. The stall that it will have
    /// when it issues again reaches back to its first attempt.
    fn replay(&mut self) {
        self.catch_up();
        self.last_issue = i64::MIN;
        let timings = &mut self.track.buffers.timings;
        while timings.pop_if(|last| last.is(Category::Immediate)).is_some() {}
        if let Some(&last) = timings.last() {
            if matches!(last.category(), Category::Vmem | Category::Lds | Category::Smem) {
                timings.pop();
            }
            self.rewind_timeline(last.time - 1);
        }
        self.enter(WaveState::Stall);
        self.conditions |= REPLAYING;
    }

    fn rewind_timeline(&mut self, time: i64) {
        let Track { span, buffers, .. } = &mut self.track;
        span.close(&mut buffers.timeline);
        while let Some(last) = buffers.timeline.pop() {
            self.mark -= i64::from(last.duration);
            if self.mark <= time {
                span.reopen(raw::span(last.state, time - self.mark));
                self.mark = time;
                return;
            }
        }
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

    /// Sends the wave's last piece.
    pub(crate) fn finish(&mut self, stream: &mut Stream) {
        self.catch_up();
        self.track.finish(stream);
    }

    pub(crate) fn end(&mut self, time: i64) {
        self.switch(WaveState::Empty, time);
        (self.track.info.end, self.track.info.complete) = (time, true);
        // The hardware may send no token for `s_endpgm`.
        if let Some(begin) = self.track.buffers.timings.last().map(Timing::end)
            && begin < time
            && !self.has(SUSPENDED)
        {
            self.track.push(Timing::new(Category::Message, begin, time - begin, 0));
        }
    }
}
