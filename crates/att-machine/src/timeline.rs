//! The end of a wave's timeline, which can still grow.

use att_records::{StateSpan, WaveState, raw};

/// Marks the cycles of a span that exists even if it is empty.
const REOPENED: i64 = 1 << 62;

/// What follows a wave's closed spans: an open span, and then the state that the wave is in.
///
/// Instructions in a row add up to one span. So while a wave executes, an issue only notes its time,
/// and the timeline catches up when something else happens.
#[derive(Clone, Copy, Debug)]
pub struct Timeline {
    /// Without spans, only `state` and `mark` are followed.
    has_spans: bool,
    open_state: WaveState,
    /// With 0, there is no open span.
    open_cycles: i64,
    /// The spans account for the time up to here.
    pub mark: i64,
    /// It holds from the mark on.
    pub state: WaveState,
    /// The latest issue while executing.
    pub last_issue: i64,
}

impl Timeline {
    /// That of a wave which was launched at `begin`.
    pub fn new(begin: i64, has_spans: bool) -> Self {
        Self {
            has_spans,
            open_state: WaveState::default(),
            open_cycles: 0,
            mark: begin,
            state: WaveState::Idle,
            last_issue: i64::MIN,
        }
    }

    /// Enters `state` at `time`, or at the latest issue or the mark if those are later.
    #[inline(always)]
    pub fn switch(&mut self, closed: &mut Vec<StateSpan>, state: WaveState, time: i64) {
        let time = time.max(self.last_issue);
        if self.has_spans && time > self.mark {
            self.credit(closed, self.state, time - self.mark);
        }
        self.mark = self.mark.max(time);
        self.state = state;
    }

    /// Brings the spans up to the latest issue. It must be called before the clock steps back.
    pub fn catch_up(&mut self, closed: &mut Vec<StateSpan>) {
        self.switch(closed, self.state, self.last_issue);
        self.last_issue = i64::MIN;
    }

    /// Adds a positive number of cycles, to the open span if it has that state.
    #[inline(always)]
    fn credit(&mut self, closed: &mut Vec<StateSpan>, state: WaveState, cycles: i64) {
        if state != self.open_state {
            self.close(closed);
            self.open_state = state;
        }
        self.open_cycles = self.open_cycles.wrapping_add(cycles);
    }

    /// Adds a span that is not merged with the one before. It leaves the mark as it is.
    #[inline(always)]
    pub fn add_span(&mut self, closed: &mut Vec<StateSpan>, state: WaveState, cycles: i64) {
        if self.has_spans {
            self.close(closed);
            self.open_state = state;
            self.open_cycles = cycles;
        }
    }

    /// Ends the open span, so that the next is not merged with it.
    #[inline(always)]
    pub fn close(&mut self, closed: &mut Vec<StateSpan>) {
        if self.open_cycles != 0 {
            closed.push(raw::span(self.open_state, self.open_cycles & !REOPENED));
        }
        self.open_cycles = 0;
    }

    /// Takes back all that lies after `time`, as far as `closed` reaches.
    pub fn rewind(&mut self, closed: &mut Vec<StateSpan>, time: i64) {
        self.close(closed);
        while let Some(last) = closed.pop() {
            self.mark -= i64::from(last.duration);
            if self.mark <= time {
                self.open_state = last.state;
                self.open_cycles = (time - self.mark).min(i32::MAX.into()) | REOPENED;
                self.mark = time;
                return;
            }
        }
    }

    /// Leaves one cycle of the open span, whose true length a draft does not know.
    pub(crate) fn begin_draft(&mut self) {
        self.open_cycles = i64::from(self.open_cycles != 0);
    }

    /// Whether both would go on alike, apart from the length of the open span. They must have caught up.
    pub(crate) fn meets(&self, joint: &Self) -> bool {
        let open = |timeline: &Self| (timeline.open_cycles != 0).then_some(timeline.open_state);
        self.mark == joint.mark && self.state == joint.state && open(self) == open(joint)
    }

    /// Goes on as `draft` did from a joint that it [meets](Self::meets). `spans` are those that the
    /// draft has closed since.
    pub(crate) fn splice(&mut self, draft: Self, spans: &mut [StateSpan]) {
        let unknown_cycles = self.open_cycles - i64::from(self.open_cycles != 0);
        *self = draft;
        match spans.first_mut() {
            Some(first) => {
                let cycles = (unknown_cycles + i64::from(first.duration)) & !REOPENED;
                *first = raw::span(first.state, cycles);
            }
            None => self.open_cycles += unknown_cycles,
        }
    }
}
