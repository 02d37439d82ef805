//! In which cycles some units are busy, and how many of any stretch of time that is.
//!
//! Waves arrive one after another, so their work comes out of order. With a bit for each cycle, order does not
//! matter and nothing has to be sorted. The bits lie in pages, and only pages with any work exist. Once a page has
//! been *counted*, the busy cycles before any time in it are one look-up and one count of bits.

use att_stream::tokens::bulk::Cpu;

use super::stretches::Stretches;

const WORD_CYCLES: i64 = u64::BITS as i64;
const PAGE_WORDS: usize = if cfg!(test) { 16 } else { 128 };
const PAGE_CYCLES: i64 = PAGE_WORDS as i64 * WORD_CYCLES;

/// With so many pages, the older half is forgotten.
const MAX_PAGES: usize = if cfg!(test) { 1 << 8 } else { 1 << 12 };

/// With so many checkpoints, every second one is dropped.
const MAX_CHECKPOINTS: usize = 1 << 12;

/// Longer work does not get a page for all of its time.
const MAX_PAINTED_CYCLES: i64 = 1 << 14;

#[derive(Clone, Copy, Debug)]
struct CycleWord<const SETS: usize> {
    bits: [u64; SETS],
    /// The busy cycles of the page before this word.
    before: [u16; SETS],
}

#[derive(Clone, Debug)]
struct Page<const SETS: usize> {
    words: [CycleWord<SETS>; PAGE_WORDS],
    /// The busy cycles before the page's start, and before its end.
    before: [i64; SETS],
    after: [i64; SETS],
}

/// The busy cycles before some time. Between two of these, forgotten work counts as evenly spread.
#[derive(Clone, Copy, Debug)]
struct CountedTime<const SETS: usize> {
    time: i64,
    before: [i64; SETS],
}

/// Where the last look-up ended. The next is mostly in the same page.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PageCursor(usize);

/// The busy cycles of some units, and of some sets of them. A set is busy whenever any of its units is.
///
/// The units come first, each as a set of its own. Then come the sets of the first two units, of the first three,
/// and so on.
#[derive(Clone, Debug)]
pub(crate) struct Busy<const SETS: usize> {
    /// Each with its first cycle, in order.
    pages: Vec<(i64, Box<Page<SETS>>)>,
    /// How many of the pages are counted.
    counted: usize,
    /// The page that was written last.
    latest: PageCursor,
    /// Whole pages in the midst of very long work, which need not exist.
    long_work: Stretches,
    /// For each unit, the latest stretch that was found busy throughout.
    backlogs: [(i64, i64); SETS],
    forgotten: Vec<CountedTime<SETS>>,
}

impl<const SETS: usize> Default for Busy<SETS> {
    fn default() -> Self {
        Self {
            pages: Vec::new(),
            counted: 0,
            latest: PageCursor::default(),
            long_work: Stretches::default(),
            backlogs: [(0, 0); SETS],
            forgotten: Vec::new(),
        }
    }
}

fn page_start(time: i64) -> i64 {
    time & !(PAGE_CYCLES - 1)
}

fn word_index(time: i64) -> usize {
    (time & (PAGE_CYCLES - 1)) as usize / WORD_CYCLES as usize
}

fn bit_index(time: i64) -> i64 {
    time & (WORD_CYCLES - 1)
}

/// A word whose lowest `count` bits are set, for a count from 0 to 64.
fn low_bits(count: i64) -> u64 {
    ((1_u128 << (count & 127)) - 1) as u64
}

/// The bits for fewer `cycles` than a word has, in the word of `start` and in the next. Both are always written,
/// since a branch on whether the work reaches the second cannot be predicted.
#[inline(always)]
fn two_words(start: i64, cycles: i64) -> [u64; 2] {
    let bits = !(u64::MAX << cycles);
    [bits << bit_index(start), bits >> 1 >> (WORD_CYCLES - 1 - bit_index(start))]
}

impl<const SETS: usize> Page<SETS> {
    /// The cycles of this page before `time` in which `set` is busy.
    #[inline(always)]
    fn count_before(&self, set: usize, time: i64) -> i64 {
        let word = &self.words[word_index(time)];
        let in_word = (word.bits[set] & !(u64::MAX << bit_index(time))).count_ones();
        i64::from(word.before[set]) + i64::from(in_word)
    }
}

impl Busy<1> {
    /// Marks the cycles from `start` to `end` as busy.
    #[inline(always)]
    pub(crate) fn add(&mut self, start: i64, end: i64) {
        let cycles = (end - start).max(0);
        let index = word_index(start);
        if cycles >= WORD_CYCLES || index == PAGE_WORDS - 1 {
            return self.add_at_length(start, end);
        }
        let bits = two_words(start, cycles);
        let words = &mut self.page_for(start).words;
        words[index].bits[0] |= bits[0];
        words[index + 1].bits[0] |= bits[1];
    }

    #[inline(never)]
    fn add_at_length(&mut self, start: i64, end: i64) {
        if end - start > MAX_PAINTED_CYCLES {
            let whole_pages = page_start(start) + PAGE_CYCLES..page_start(end - 1);
            self.long_work.add(whole_pages.clone());
            self.add_at_length(start, whole_pages.start);
            return self.add_at_length(whole_pages.end, end);
        }
        let mut time = start;
        while time < end {
            let cycles = (end - time).min(WORD_CYCLES - bit_index(time));
            self.page_for(time).words[word_index(time)].bits[0] |=
                low_bits(cycles) << bit_index(time);
            time += cycles;
        }
    }

    /// All busy cycles.
    pub(crate) fn total(mut self) -> i64 {
        self.count_until(i64::MAX);
        self.end_of_pages(self.pages.len()).before[0]
    }
}

impl<const SETS: usize> Busy<SETS> {
    const UNITS: usize = SETS.div_ceil(2);

    /// The set that has all units of `set` but its last.
    const fn set_before(set: usize) -> usize {
        if set == Self::UNITS { 0 } else { set - 1 }
    }

    /// Gives `unit` so many `cycles` of work, which takes its first free ones from `start` on. Those are the same
    /// in the end, in whatever order the work comes.
    #[inline(always)]
    pub(crate) fn queue(&mut self, unit: usize, start: i64, cycles: i64) {
        let index = word_index(start);
        if (0..WORD_CYCLES).contains(&cycles) && index != PAGE_WORDS - 1 {
            let wanted = two_words(start, cycles);
            let words = &mut self.page_for(start).words;
            if words[index].bits[unit] & wanted[0] | words[index + 1].bits[unit] & wanted[1] == 0 {
                words[index].bits[unit] |= wanted[0];
                words[index + 1].bits[unit] |= wanted[1];
                return;
            }
        }
        self.queue_behind_others(unit, start, cycles);
    }

    #[inline(never)]
    fn queue_behind_others(&mut self, unit: usize, start: i64, cycles: i64) {
        // No instruction holds a pipe for anywhere near so long.
        let mut left = cycles.min(MAX_PAINTED_CYCLES);
        let (backlog_start, backlog_end) = self.backlogs[unit];
        let is_in_backlog = (backlog_start..backlog_end).contains(&start);
        let mut time = if is_in_backlog { backlog_end } else { start };
        while left > 0 {
            let room = WORD_CYCLES - bit_index(time);
            let bits = &mut self.page_for(time).words[word_index(time)].bits[unit];
            let ahead = *bits >> bit_index(time);
            let free = i64::from(ahead.trailing_zeros()).min(room).min(left);
            *bits |= low_bits(free) << bit_index(time);
            left -= free;
            time += free + i64::from(ahead.trailing_ones());
        }
        self.backlogs[unit] = (if is_in_backlog { backlog_start } else { start }, time);
    }

    /// The page to write `time` in. It has to be counted again.
    #[inline(always)]
    fn page_for(&mut self, time: i64) -> &mut Page<SETS> {
        let start = page_start(time);
        if self.pages.get(self.latest.0).is_none_or(|(own, _)| *own != start) {
            self.turn_to(start);
        }
        &mut self.pages[self.latest.0].1
    }

    #[inline(never)]
    fn turn_to(&mut self, start: i64) {
        if self.pages.len() >= MAX_PAGES {
            self.forget(MAX_PAGES / 2);
        }
        let index = self.find(start, self.latest).unwrap_or_else(|index| {
            let words = [CycleWord { bits: [0; SETS], before: [0; SETS] }; PAGE_WORDS];
            self.pages.insert(
                index,
                (start, Box::new(Page { words, before: [0; SETS], after: [0; SETS] })),
            );
            index
        });
        self.latest = PageCursor(index);
        self.counted = self.counted.min(index);
    }

    /// The index of the page that begins at `start`, or else where that would stand.
    fn find(&self, start: i64, near: PageCursor) -> Result<usize, usize> {
        let is_it = |index: &usize| self.pages.get(*index).is_some_and(|(own, _)| *own == start);
        let nearby = [near.0, near.0.wrapping_add(1)].into_iter().find(is_it);
        nearby.map_or_else(|| self.pages.binary_search_by_key(&start, |(own, _)| *own), Ok)
    }

    /// Where the first `count` pages end, which must be counted.
    fn end_of_pages(&self, count: usize) -> CountedTime<SETS> {
        match self.pages[..count].last() {
            Some((start, page)) => CountedTime { time: start + PAGE_CYCLES, before: page.after },
            None => self
                .forgotten
                .last()
                .copied()
                .unwrap_or(CountedTime { time: i64::MIN, before: [0; SETS] }),
        }
    }

    /// Makes all times up to `horizon` ready to be looked up.
    pub(crate) fn count_until(&mut self, horizon: i64) {
        Cpu::detect().run(
            #[inline(always)]
            || self.count_pages(horizon),
        );
    }

    #[inline(always)]
    fn count_pages(&mut self, horizon: i64) {
        // The next write has to find its page anew, and so to take it from the counted ones.
        self.latest = PageCursor(usize::MAX);
        while let Some(&(start, _)) =
            self.pages.get(self.counted).filter(|(start, _)| *start <= horizon)
        {
            let previous = self.end_of_pages(self.counted);
            let between = self.long_work.within(previous.time..start);
            let is_full = self.long_work.within(start..start + PAGE_CYCLES) > 0;
            let page = &mut self.pages[self.counted].1;
            let mut counts = [0; SETS];
            for word in &mut page.words {
                word.bits[0] |= if is_full { u64::MAX } else { 0 };
                for set in Self::UNITS..SETS {
                    word.bits[set] |=
                        word.bits[set - Self::UNITS + 1] | word.bits[Self::set_before(set)];
                }
                word.before[..SETS].copy_from_slice(&counts);
                for (count, bits) in counts.iter_mut().zip(word.bits) {
                    *count += bits.count_ones() as u16;
                }
            }
            page.before = previous.before.map(|cycles| cycles + between);
            page.after = std::array::from_fn(|set| page.before[set] + i64::from(counts[set]));
            self.counted += 1;
        }
    }

    /// The cycles from `start` to `end` in which `set` is busy. They must have been counted.
    #[inline(always)]
    pub(crate) fn within(&self, set: usize, start: i64, end: i64, cursor: &mut PageCursor) -> i64 {
        let [before_start, before_end] = self.marks([(set, start), (set, end)], start, end, cursor);
        before_end - before_start
    }

    /// For each of some sets and times from `start` to `end`, how many cycles before it the set was busy. Only the
    /// differences within a set mean anything.
    #[inline(always)]
    pub(crate) fn marks<const N: usize>(
        &self,
        questions: [(usize, i64); N],
        start: i64,
        end: i64,
        cursor: &mut PageCursor,
    ) -> [i64; N] {
        let mut marks = [0; N];
        match self.pages.get(cursor.0) {
            Some((own, page)) if ((start ^ own) | (end ^ own)) as u64 / PAGE_CYCLES as u64 == 0 => {
                for (mark, (set, time)) in marks.iter_mut().zip(questions) {
                    *mark = page.count_before(set, time);
                }
            }
            _ => {
                std::hint::cold_path();
                for (mark, (set, time)) in marks.iter_mut().zip(questions) {
                    *mark = self.before(set, time, cursor);
                }
            }
        }
        marks
    }

    #[inline(never)]
    fn before(&self, set: usize, time: i64, cursor: &mut PageCursor) -> i64 {
        let earlier_pages = match self.find(page_start(time), *cursor) {
            Ok(index) => {
                *cursor = PageCursor(index);
                let page = &self.pages[index].1;
                return page.before[set] + page.count_before(set, time);
            }
            Err(index) => index,
        };
        let previous = self.end_of_pages(earlier_pages);
        if previous.time <= time {
            return previous.before[set] + self.long_work.within(previous.time..time);
        }
        let passed = self.forgotten.partition_point(|checkpoint| checkpoint.time <= time);
        let Some([earlier, later]) =
            self.forgotten.get(passed.wrapping_sub(1)..).and_then(<[_]>::first_chunk)
        else {
            return 0;
        };
        let share = (time - earlier.time) as f64 / (later.time - earlier.time) as f64;
        earlier.before[set] + (share * (later.before[set] - earlier.before[set]) as f64) as i64
    }

    /// Lets go of the pages that end before `time`.
    pub(crate) fn forget_before(&mut self, time: i64) {
        self.forget(self.pages.partition_point(|(start, _)| start + PAGE_CYCLES <= time));
    }

    /// Keeps only checkpoints of the first `count` pages.
    fn forget(&mut self, count: usize) {
        let Some(&(last_start, _)) = self.pages[..count].last() else { return };
        self.count_until(last_start);
        for (start, page) in self.pages.drain(..count) {
            // A clock can start again.
            if self.forgotten.last().is_some_and(|last| last.time > start) {
                self.forgotten.clear();
            }
            if self.forgotten.len() >= MAX_CHECKPOINTS {
                self.forgotten = self.forgotten.iter().step_by(2).copied().collect();
            }
            self.forgotten.push(CountedTime { time: start, before: page.before });
            self.forgotten.push(CountedTime { time: start + PAGE_CYCLES, before: page.after });
        }
        self.counted -= count;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const LAST_CYCLE: i64 = 90_000;

    fn stretch() -> impl Strategy<Value = (i64, i64)> {
        (0..LAST_CYCLE / 2, prop_oneof![20 => 0..80_i64, 4 => 0..3000_i64, 1 => 0..LAST_CYCLE / 2])
    }

    fn count(flags: &[bool], (start, length): (i64, i64)) -> i64 {
        flags[start as usize..][..length as usize].iter().filter(|&&flag| flag).count() as i64
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn it_counts_what_a_flag_for_each_cycle_counts(
            work in prop::collection::vec(stretch(), 0..60),
            questions in prop::collection::vec(stretch(), 1..20),
        ) {
            let mut busy = Busy::<1>::default();
            let mut flags = vec![false; LAST_CYCLE as usize];
            for &(start, length) in &work {
                busy.add(start, start + length);
                busy.count_until(start);
                flags[start as usize..][..length as usize].fill(true);
            }
            busy.count_until(i64::MAX);
            let mut cursor = PageCursor::default();
            for (start, length) in questions {
                prop_assert_eq!(busy.within(0, start, start + length, &mut cursor), count(&flags, (start, length)));
            }
            busy.forget_before(LAST_CYCLE / 3);
            prop_assert_eq!(busy.total(), count(&flags, (0, LAST_CYCLE)));
        }

        #[test]
        fn queued_work_takes_the_first_free_cycles(
            work in prop::collection::vec((0..2_usize, 0..3000_i64, 0..150_i64), 0..90),
            questions in prop::collection::vec((0..9000_i64, 0..2000_i64), 1..20),
        ) {
            let mut busy = Busy::<3>::default();
            let mut flags = [(); 3].map(|()| vec![false; LAST_CYCLE as usize]);
            for (unit, start, cycles) in work {
                busy.queue(unit, start, cycles);
                let free = (start as usize..).filter(|&cycle| !flags[unit][cycle]);
                for cycle in Vec::from_iter(free.take(cycles as usize)) {
                    flags[unit][cycle] = true;
                    flags[2][cycle] = true;
                }
            }
            busy.count_until(i64::MAX);
            for (start, length) in questions {
                for (set, flags) in flags.iter().enumerate() {
                    let found = busy.within(set, start, start + length, &mut PageCursor::default());
                    prop_assert_eq!(found, count(flags, (start, length)));
                }
            }
        }
    }

    #[test]
    fn forgotten_work_still_counts() {
        let cycles = 40 * MAX_PAGES as i64 * PAGE_CYCLES;
        let mut busy = Busy::<1>::default();
        (0..cycles).step_by(64).for_each(|start| busy.add(start, start + 48));
        busy.count_until(i64::MAX);
        assert!(busy.pages.len() <= MAX_PAGES);
        let found = busy.within(0, 5000, cycles, &mut PageCursor::default());
        assert!((found - (cycles - 5000) * 3 / 4).abs() < 64, "{found}");
    }
}
