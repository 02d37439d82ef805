//! The last span of a wave's timeline, which can still grow.

use att_records::{StateSpan, WaveState, raw};

/// Marks the cycles of a span that exists even if it is empty.
const REOPENED: i64 = 1 << 62;

/// The span after those that are closed. With no cycles, there is none.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenSpan {
    state: WaveState,
    cycles: i64,
}

impl OpenSpan {
    /// Adds a positive number of cycles to the timeline, to this span if it has that state.
    #[inline(always)]
    pub fn credit(&mut self, closed: &mut Vec<StateSpan>, state: WaveState, cycles: i64) {
        if state != self.state {
            self.close(closed);
            self.state = state;
        }
        self.cycles = self.cycles.wrapping_add(cycles);
    }

    /// Ends the span, so that the next is not merged with it.
    #[inline(always)]
    pub fn close(&mut self, closed: &mut Vec<StateSpan>) {
        if self.cycles != 0 {
            att_tokens::bulk::prefetch_to_write(closed, closed.len() + 16);
            closed.push(raw::span(self.state, self.cycles & !REOPENED));
        }
        self.cycles = 0;
    }

    /// Makes `span` the open one, even if it is empty.
    pub fn reopen(&mut self, span: StateSpan) {
        *self = Self { state: span.state, cycles: i64::from(span.duration.max(0)) | REOPENED };
    }
}
