//! How much time some stretches cover together.

use std::ops::Range;

/// How many separate stretches are remembered. Waves are delivered nearly in order, so a new stretch
/// does not reach back to the ones that are forgotten.
const MAX_STRETCHES: usize = 256;

/// Stretches of time that neither overlap nor touch, in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stretches(Vec<Range<i64>>);

impl Stretches {
    /// Adds `new`, and returns how many of its cycles were not covered before.
    pub(crate) fn add(&mut self, new: Range<i64>) -> i64 {
        if new.is_empty() {
            return 0;
        }
        let first = self.0.partition_point(|old| old.end < new.start);
        let touching = self.0[first..].iter().take_while(|old| old.start <= new.end).count();
        let mut joined = new;
        let mut covered = 0;
        for old in &self.0[first..first + touching] {
            joined = joined.start.min(old.start)..joined.end.max(old.end);
            covered += old.end - old.start;
        }
        let added = joined.end - joined.start - covered;
        if touching == 1 {
            self.0[first] = joined;
        } else {
            self.0.splice(first..first + touching, [joined]);
        }
        if self.0.len() > MAX_STRETCHES {
            self.0.remove(0);
        }
        added
    }

    /// How many cycles of `range` they cover.
    pub(crate) fn within(&self, range: Range<i64>) -> i64 {
        self.0
            .iter()
            .map(|own| own.end.min(range.end).saturating_sub(own.start.max(range.start)).max(0))
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_count_once() {
        let mut stretches = Stretches::default();
        let added = [10..20, 30..40, 15..25, 0..50, 5..6, 60..60].map(|new| stretches.add(new));
        assert_eq!(added, [10, 10, 5, 25, 0, 0]);
    }
}
