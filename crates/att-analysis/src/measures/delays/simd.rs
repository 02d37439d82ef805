//! What the waves of one SIMD do at the same time.

use super::{DelayReport, SiteSums};
use crate::measures::busy::{Busy, PageCursor};
use crate::measures::pending::Pending;

/// Two waves that leave barriers within this many cycles have met.
const TOGETHER_CYCLES: i64 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DelayKind {
    Stall,
    Gap,
    Launch,
    Ending,
}

/// Cycles in which a wave did not get on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Delay {
    pub(super) start: i64,
    pub(super) end: i64,
    pub(super) site: u32,
    pub(super) kind: DelayKind,
}

/// A wave leaves a barrier.
#[derive(Clone, Copy, Debug)]
pub(super) struct Release {
    pub(super) time: i64,
    pub(super) wave: u64,
    pub(super) site: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct SimdDelays {
    /// When its vector or matrix unit is at work.
    pub(super) arithmetic: Busy<1>,
    pub(super) delays: Pending<Delay>,
    pub(super) releases: Vec<Release>,
}

impl SimdDelays {
    /// Up to when it should be judged now, if at all. No instruction is to come before `horizon`.
    pub(super) fn due(&self, horizon: i64) -> Option<i64> {
        /// Releases that are no delays must not pile up either.
        const MAX_RELEASES: usize = 1 << 18;

        let latest = (self.releases.len() >= MAX_RELEASES).then_some(i64::MAX);
        self.delays.due(horizon, |delay| delay.end).or(latest)
    }

    /// Adds what has ended by `horizon` to the totals.
    pub(super) fn judge(&mut self, horizon: i64, sites: &mut SiteSums, report: &mut DelayReport) {
        self.arithmetic.count_until(horizon);
        let mut cursor = PageCursor::default();
        let arithmetic = &self.arithmetic;
        self.delays.judge(
            #[inline(always)]
            |&Delay { start, end, site, kind }| {
                if end > horizon {
                    return false;
                }
                let sums = match kind {
                    DelayKind::Stall => &mut sites[site as usize].get().stalls,
                    DelayKind::Gap => &mut sites[site as usize].get().gaps,
                    DelayKind::Launch => &mut report.launches,
                    DelayKind::Ending => &mut report.endings,
                };
                sums.count += 1;
                sums.cycles += end - start;
                sums.unfilled += end - start - arithmetic.within(0, start, end, &mut cursor);
                true
            },
        );
        self.judge_releases(horizon, sites);
    }

    /// Compares each release with the one before it.
    fn judge_releases(&mut self, horizon: i64, sites: &mut SiteSums) {
        self.releases.sort_by_key(|release| (release.time, release.wave));
        let due = self.releases.partition_point(|release| release.time < horizon);
        for pair in self.releases[..due].windows(2) {
            let [earlier, later] = [pair[0], pair[1]];
            if earlier.wave != later.wave && later.time - earlier.time <= TOGETHER_CYCLES {
                let sums = sites[later.site as usize].get();
                sums.meetings += 1;
                sums.meetings_in_step += u64::from(earlier.site == later.site);
            }
        }
        // The last stays, to be compared with the next.
        self.releases.drain(..due.saturating_sub(1));
    }

    /// Forgets the work that no delay can reach back to. Those yet to come begin no earlier than `time`.
    pub(super) fn forget_before(&mut self, time: i64) {
        let earliest = self.delays.items.iter().map(|delay| delay.start).fold(time, i64::min);
        self.arithmetic.forget_before(earliest);
    }
}
