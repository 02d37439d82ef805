//! How many cycles of any stretch of time a unit was in use.

/// How many runs are remembered. Before them, the unit counts as idle.
const MAX_RUNS: usize = 1 << 18;

/// A look-up first steps over so many runs from where the last one ended.
const NEAR_RUNS: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Use {
    start: i64,
    end: i64,
}

/// Cycles in a row in which the unit was in use.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    start: i64,
    end: i64,
    /// The cycles of all earlier runs.
    before: i64,
}

/// The uses of a unit by several waves, which arrive one wave after another and so out of order.
#[derive(Clone, Debug, Default)]
pub(super) struct Coverage {
    /// The uses that are not in `runs` yet.
    waiting: Vec<Use>,
    /// In order. They neither overlap nor touch.
    runs: Vec<Run>,
}

impl Coverage {
    #[inline(always)]
    pub(super) fn add(&mut self, start: i64, end: i64) {
        match self.waiting.last_mut() {
            Some(last) if last.start <= start && start <= last.end => last.end = last.end.max(end),
            _ => self.waiting.push(Use { start, end }),
        }
    }

    pub(super) fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Joins the uses that begin before `horizon` into runs. None that begins earlier is to come.
    pub(super) fn settle(&mut self, horizon: i64) {
        // Each wave's uses are in order, which the stable sort makes use of.
        self.waiting.sort_by_key(|one| one.start);
        let due = self.waiting.partition_point(|one| one.start < horizon);
        for Use { start, end } in self.waiting.drain(..due) {
            match self.runs.last_mut() {
                Some(last) if start <= last.end => last.end = last.end.max(end),
                last => {
                    let before = last.map_or(0, |last| last.before + last.end - last.start);
                    self.runs.push(Run { start, end: end.max(start), before });
                }
            }
        }
    }

    /// Drops the runs that end before `time`, and any past the cap. The total keeps their cycles.
    pub(super) fn forget_before(&mut self, time: i64) {
        let old = self.runs.partition_point(|run| run.end < time);
        let surplus = self.runs.len().saturating_sub(MAX_RUNS);
        self.runs.drain(..old.max(surplus).min(self.runs.len().saturating_sub(1)));
    }

    /// The cycles of all runs.
    pub(super) fn total(&self) -> i64 {
        self.runs.last().map_or(0, |last| last.before + last.end - last.start)
    }

    /// The cycles of runs between `start` and `end`. `cursor` is kept from one call to the next.
    #[inline]
    pub(super) fn within(&self, start: i64, end: i64, cursor: &mut usize) -> i64 {
        let before_start = self.before(start, cursor);
        self.before(end, cursor) - before_start
    }

    /// Leaves `cursor` at the last run that starts by `time`, or else at the first.
    #[inline]
    fn before(&self, time: i64, cursor: &mut usize) -> i64 {
        let has_begun = |run: &Run| run.start <= time;
        let near = &self.runs[*cursor..self.runs.len().min(*cursor + NEAR_RUNS)];
        let passed = near.iter().take_while(|run| has_begun(run)).count();
        let begun = match passed {
            0 | NEAR_RUNS => self.runs.partition_point(has_begun),
            _ => *cursor + passed,
        };
        *cursor = begun.saturating_sub(1);
        let Some(run) = self.runs.get(*cursor) else { return 0 };
        run.before + time.clamp(run.start, run.end) - run.start
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn it_counts_what_a_flag_for_each_cycle_counts(
            uses in prop::collection::vec((0..900_i64, 0..12_i64), 0..90),
            questions in prop::collection::vec((0..900_i64, 0..400_i64), 1..20),
        ) {
            let mut coverage = Coverage::default();
            uses.iter().for_each(|&(start, length)| coverage.add(start, start + length));
            coverage.settle(450);
            coverage.settle(i64::MAX);
            let is_used = |cycle: &i64| uses.iter().any(|&(start, length)| (start..start + length).contains(cycle));
            let mut cursor = 0;
            for (start, length) in questions {
                let expected = (start..start + length).filter(is_used).count() as i64;
                prop_assert_eq!(coverage.within(start, start + length, &mut cursor), expected);
            }
            coverage.forget_before(700);
            prop_assert_eq!(coverage.total(), (0..999).filter(is_used).count() as i64);
        }
    }
}
