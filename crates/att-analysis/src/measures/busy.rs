//! When the pipes of one SIMD are busy.

/// So many changes are remembered, and at most twice as many. Before them, nothing counts as busy.
const MAX_CHANGES: usize = 1 << 17;

/// A look-up first tries so many changes, from the one before the place of the last look-up.
const NEAR: usize = 8;

/// A part of a SIMD that does one thing at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pipe {
    Matrix,
    Valu,
    Memory,
    Scalar,
}

const PIPES: usize = 4;

impl Pipe {
    const fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// Pipes of which any may be busy.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Set {
    Matrix,
    Valu,
    Memory,
    Scalar,
    /// The matrix unit and the VALU.
    Arithmetic,
    /// All but the scalar pipe.
    Vector,
    Any,
}

/// The pipes of each [`Set`], a bit for each.
const SETS: [u8; 7] = {
    let arithmetic = Pipe::Matrix.bit() | Pipe::Valu.bit();
    let vector = arithmetic | Pipe::Memory.bit();
    [
        Pipe::Matrix.bit(),
        Pipe::Valu.bit(),
        Pipe::Memory.bit(),
        Pipe::Scalar.bit(),
        arithmetic,
        vector,
        vector | Pipe::Scalar.bit(),
    ]
};

/// From `time` on the `pipes` are busy. Each set has been for `cycles` until then.
#[derive(Clone, Copy, Debug, Default)]
struct Change {
    time: i64,
    cycles: [i64; SETS.len()],
    pipes: u8,
}

/// Stands for the last change where there has been none.
const NEVER: Change = Change { time: 0, cycles: [0; _], pipes: 0 };

/// How long each set has been busy up to some time.
pub(crate) struct Elapsed<'a> {
    last_change: &'a Change,
    cycles_since: i64,
}

impl Elapsed<'_> {
    #[inline]
    pub(crate) fn of(&self, set: Set) -> i64 {
        self.of_index(set as usize)
    }

    #[inline]
    fn of_index(&self, set: usize) -> i64 {
        let is_busy = self.last_change.pipes & SETS[set] != 0;
        self.last_change.cycles[set] + self.cycles_since * i64::from(is_busy)
    }
}

/// Where the last look-up ended. The next is mostly near it.
#[derive(Default)]
pub(crate) struct Cursor(usize);

#[derive(Clone, Copy, Debug)]
struct Work {
    start: i64,
    cycles: i64,
    pipe: Pipe,
}

/// Running totals of busy cycles, so that those of any stretch of time are a difference of two.
#[derive(Clone, Debug, Default)]
pub(crate) struct Busy {
    /// The work that is not in `changes` yet.
    work: Vec<Work>,
    /// When each pipe has done the work that is.
    free: [i64; PIPES],
    changes: Vec<Change>,
    /// The time of each of those again, close together for searching.
    times: Vec<i64>,
}

impl Busy {
    /// Work that finds its pipe busy is done after what came before.
    #[inline]
    pub(crate) fn add(&mut self, pipe: Pipe, start: i64, cycles: i64) {
        if cycles > 0 {
            self.work.push(Work { start, cycles, pipe });
        }
    }

    pub(crate) fn waiting(&self) -> usize {
        self.work.len()
    }

    /// Works out the changes up to `horizon`, before which no more work will start.
    pub(crate) fn advance(&mut self, horizon: i64) {
        self.forget(self.changes.len().saturating_sub(MAX_CHANGES));
        let mut work = std::mem::take(&mut self.work);
        work.sort_by_key(|work| work.start);
        let due = work.partition_point(|work| work.start < horizon);
        for Work { start, cycles, pipe } in work.drain(..due) {
            // Work that broke the promise of the horizon counts from now.
            let start = self.changes.last().map_or(start, |last| start.max(last.time));
            self.drain_until(start);
            let free = &mut self.free[pipe as usize];
            *free = start.max(*free).saturating_add(cycles);
            self.record_change(start);
        }
        self.drain_until(horizon);
        self.work = work;
    }

    /// Lets go of the changes that no look-up of `time` or later needs.
    pub(crate) fn forget_before(&mut self, time: i64) {
        self.forget(self.times.partition_point(|&own| own <= time).saturating_sub(1));
    }

    /// Drops the first `count` changes, if they are enough to be worth moving the others.
    fn forget(&mut self, count: usize) {
        if count >= self.changes.len() / 2 {
            self.changes.drain(..count);
            self.times.drain(..count);
        }
    }

    /// Adds a change for each pipe that falls idle before `time`.
    fn drain_until(&mut self, time: i64) {
        while let Some(&Change { time: now, .. }) = self.changes.last()
            && let Some(next) =
                self.free.into_iter().filter(|&free| free > now && free < time).min()
        {
            self.record_change(next);
        }
    }

    #[inline]
    fn record_change(&mut self, time: i64) {
        let pipes =
            self.free.iter().rev().fold(0, |pipes, &free| pipes << 1 | u8::from(free > time));
        let last = match self.changes.last_mut() {
            Some(last) if last.time == time => return last.pipes = pipes,
            Some(last) => last,
            None => &NEVER,
        };
        let elapsed = Elapsed { last_change: last, cycles_since: time - last.time };
        let cycles = std::array::from_fn(|set| elapsed.of_index(set));
        self.changes.push(Change { time, cycles, pipes });
        self.times.push(time);
    }

    #[inline(always)]
    pub(crate) fn before(&self, time: i64, cursor: &mut Cursor) -> Elapsed<'_> {
        let first = cursor.0.saturating_sub(1);
        let passed = match self.times.get(first..).and_then(<[i64]>::first_chunk::<NEAR>) {
            // Counting has no branch that could be mispredicted.
            Some(near) if (near[0]..near[NEAR - 1]).contains(&time) => {
                first + near.iter().map(|&own| usize::from(own <= time)).sum::<usize>()
            }
            _ => self.times.partition_point(|&own| own <= time),
        };
        cursor.0 = passed.saturating_sub(1);
        let last_change = self.changes.get(cursor.0).unwrap_or(&NEVER);
        Elapsed { last_change, cycles_since: (time - last_change.time).max(0) }
    }
}
