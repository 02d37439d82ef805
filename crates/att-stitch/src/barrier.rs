//! Making up the barrier waits that gfx12 hardware leaves out.

use std::collections::VecDeque;

use att_records::raw::{self, Buffers, Timing};
use att_records::{Category, StateSpan, WaveState};

/// How many waits are kept until the span of the timeline that they fall in has ended.
const MAX_PENDING_WAITS: usize = 1 << 16;

/// A wait at `site` belongs before the record at `position`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub(crate) position: usize,
    pub(crate) site: u32,
}

/// Room for records with waits inserted, which is reused from piece to piece.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filled {
    timings: Vec<Timing>,
    sites: Vec<u32>,
}

impl Filled {
    /// Puts a wait in each gap of `buffers`, also telling `timeline` of it if one is kept.
    pub(crate) fn fill(
        &mut self,
        Buffers { timings, sites, .. }: &mut Buffers,
        gaps: &[Gap],
        previous_end: Option<i64>,
        mut timeline: Option<&mut HeldSpans>,
    ) {
        self.timings.clear();
        self.sites.clear();
        let mut copied = 0;
        for &Gap { position, site } in gaps {
            let begin = timings[..position].last().map(Timing::end).or(previous_end);
            let Some(begin) = begin.filter(|_| position >= copied) else { continue };
            let mut next = timings[position];
            if next.time == begin && next.duration() > 1 {
                next.time = begin + 1;
                next.set_duration(i64::from(next.duration()) - 1);
            }
            self.timings.extend_from_slice(&timings[copied..position]);
            self.sites.extend_from_slice(&sites[copied..position]);
            self.timings
                .extend([Timing::new(Category::Immediate, begin, next.time - begin, 0), next]);
            self.sites.extend([site, sites[position]]);
            if let Some(timeline) = &mut timeline {
                timeline.add_wait(begin, next.time);
            }
            copied = position + 1;
        }
        self.timings.extend_from_slice(&timings[copied..]);
        self.sites.extend_from_slice(&sites[copied..]);
        std::mem::swap(timings, &mut self.timings);
        std::mem::swap(sites, &mut self.sites);
    }
}

/// The spans of a wave that a wait may still split.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeldSpans {
    /// When the first of `spans` begins.
    start: i64,
    spans: VecDeque<StateSpan>,
    /// The begin and the end of each wait that has yet to split one.
    waits: VecDeque<(i64, i64)>,
}

impl HeldSpans {
    pub(crate) fn new(start: i64) -> Self {
        Self { start, ..Self::default() }
    }

    /// The memory that its lists take.
    pub(crate) fn bytes(&self) -> usize {
        self.spans.len() * size_of::<StateSpan>() + self.waits.len() * size_of::<(i64, i64)>()
    }

    fn add_wait(&mut self, begin: i64, end: i64) {
        if self.waits.len() == MAX_PENDING_WAITS {
            self.waits.pop_front();
        }
        self.waits.push_back((begin, end));
    }

    /// Takes the wave's next `spans`, and leaves in their place those that are settled.
    ///
    /// No later wait begins before `horizon`. With `None` the wave has ended.
    pub(crate) fn settle(&mut self, spans: &mut Vec<StateSpan>, horizon: Option<i64>) {
        if horizon.is_none() && self.waits.is_empty() {
            spans.splice(..0, self.spans.drain(..));
            return;
        }
        self.spans.extend(spans.iter());
        spans.clear();
        while let Some(&(begin, end)) = self.waits.front() {
            self.release_until(begin, spans);
            let Some(span) = self.spans.front_mut() else { break };
            let span_end = self.start + i64::from(span.duration);
            if span_end <= begin && horizon.is_some() {
                break;
            }
            if self.start <= begin && span_end >= end {
                let before = raw::span(span.state, begin - self.start);
                spans.extend([before, raw::span(WaveState::Wait, end - begin)]);
                *span = raw::span(span.state, span_end - end);
                self.start = end;
            }
            self.waits.pop_front();
        }
        match horizon {
            Some(horizon) if self.spans.len() < MAX_PENDING_WAITS => {
                self.release_until(horizon, spans)
            }
            Some(_) => self.release_until(i64::MAX, spans),
            None => spans.extend(self.spans.drain(..)),
        }
    }

    /// Moves out the spans that end by `time`, but never the last.
    fn release_until(&mut self, time: i64, settled: &mut Vec<StateSpan>) {
        while self.spans.len() > 1
            && let Some(span) =
                self.spans.pop_front_if(|span| self.start + i64::from(span.duration) <= time)
        {
            self.start += i64::from(span.duration);
            settled.push(span);
        }
    }
}
