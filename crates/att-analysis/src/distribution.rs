//! The spread of many numbers, in little room.

use std::ops::Range;

/// The spread of numbers of cycles. Count, mean and extremes are exact, and quantiles are rounded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Distribution {
    /// Each power of two has `1 << bits` buckets.
    bits: u32,
    first: usize,
    buckets: Vec<u64>,
    count: u64,
    sum: u128,
    range: [u64; 2],
}

/// Quantiles are within 0.4%.
impl Default for Distribution {
    fn default() -> Self {
        Self { bits: 7, first: 0, buckets: Vec::new(), count: 0, sum: 0, range: [u64::MAX, 0] }
    }
}

impl Distribution {
    /// Quantiles are within 3.2%, which takes an eighth of the room.
    pub(crate) fn coarse() -> Self {
        Self { bits: 4, ..Self::default() }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, cycles: i64) {
        let value = cycles.max(0) as u64;
        let shift = (value | 1).ilog2().saturating_sub(self.bits);
        *self.bucket(((u64::from(shift) << self.bits) + (value >> shift)) as usize) += 1;
        self.count += 1;
        self.sum += u128::from(value);
        self.range = [self.range[0].min(value), self.range[1].max(value)];
    }

    #[inline(always)]
    fn bucket(&mut self, index: usize) -> &mut u64 {
        if index.wrapping_sub(self.first) >= self.buckets.len() {
            self.reach(index);
        }
        &mut self.buckets[index - self.first]
    }

    #[cold]
    fn reach(&mut self, index: usize) {
        if !self.buckets.is_empty() && index > self.first {
            return self.buckets.resize(index - self.first + 1, 0);
        }
        let missing = if self.buckets.is_empty() { 1 } else { self.first - index };
        self.buckets.splice(..0, std::iter::repeat_n(0, missing));
        self.first = index;
    }

    /// The middle of each bucket, and its count.
    fn values(&self) -> impl Iterator<Item = (u64, u64)> {
        (self.first as u64..).zip(&self.buckets).map(|(index, &count)| {
            let shift = (index >> self.bits).saturating_sub(1);
            let middle = ((index - (shift << self.bits)) << shift) + (1 << shift) / 2;
            (middle.clamp(self.range[0], self.range[1]), count)
        })
    }

    /// How many numbers there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their mean, if there are any.
    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum as f64 / self.count as f64)
    }

    /// The least number that `share` of them do not exceed: 0 gives the minimum, 0.5 the median.
    pub fn quantile(&self, share: f64) -> Option<u64> {
        let mut rank = (share * self.count as f64).ceil() as u64;
        match rank {
            _ if self.count == 0 => None,
            ..=1 => Some(self.range[0]),
            _ if rank >= self.count => Some(self.range[1]),
            _ => self.values().find_map(|(value, count)| {
                rank = rank.saturating_sub(count);
                (rank == 0).then_some(value)
            }),
        }
    }

    /// At most `bins` ranges of equal width that hold all the numbers, each with its count.
    pub fn histogram(&self, bins: usize) -> Vec<(Range<u64>, u64)> {
        let [least, most] = self.range;
        let Some(span) = most.checked_sub(least) else { return Vec::new() };
        // A range that is narrower than a bucket would show gaps that are not there.
        let width = (span / bins.max(1) as u64 + 1).max(most >> self.bits);
        let range = |bin: u64| least + bin * width..(least + bin * width).saturating_add(width);
        let mut histogram: Vec<_> = (0..=span / width).map(|bin| (range(bin), 0)).collect();
        self.values()
            .for_each(|(value, count)| histogram[((value - least) / width) as usize].1 += count);
        histogram
    }

    /// Both must be equally fine, unless this is empty.
    pub(crate) fn merge(&mut self, other: Self) {
        if self.count == 0 {
            return *self = other;
        }
        (other.first..).zip(other.buckets).for_each(|(index, count)| *self.bucket(index) += count);
        self.count += other.count;
        self.sum += other.sum;
        self.range = [self.range[0].min(other.range[0]), self.range[1].max(other.range[1])];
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
        fn quantiles_are_near_those_of_a_sort(
            mut values in prop::collection::vec((0..i64::MAX, 0..63_u32).prop_map(|(n, shift)| n >> shift), 1..60),
            share in 0.0..=1.0_f64,
        ) {
            let mut halves = [Distribution::default(), Distribution::default()];
            values.iter().enumerate().for_each(|(index, &value)| halves[index % 2].add(value));
            let [mut all, rest] = halves;
            all.merge(rest);
            values.sort_unstable();
            let exact = values[((share * values.len() as f64).ceil() as usize).max(1) - 1] as u64;
            prop_assert!(all.quantile(share).unwrap().abs_diff(exact) <= exact / 250);
            prop_assert_eq!(all.histogram(7).iter().map(|bin| bin.1).sum::<u64>(), values.len() as u64);
        }
    }
}
