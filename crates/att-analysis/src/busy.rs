//! When the pipes of one SIMD are busy.

pub(crate) const MATRIX: u8 = 0;
pub(crate) const VALU: u8 = 1;
pub(crate) const MEMORY: u8 = 2;
pub(crate) const SCALAR: u8 = 3;

/// How many changes are remembered. Before them, nothing counts as busy.
const MAX_STEPS: usize = 1 << 17;

/// Pipes of which any may be busy.
#[derive(Clone, Copy)]
pub(crate) enum Set {
    Matrix,
    Valu,
    Memory,
    Scalar,
    Arithmetic,
    Vector,
    Any,
}

/// The pipes of each [`Set`], a bit for each.
const SETS: [u8; 7] = [0b0001, 0b0010, 0b0100, 0b1000, 0b0011, 0b0111, 0b1111];

/// From `time` on the `pipes` are busy. Each set has been for `cycles` until then.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Step {
    time: i64,
    cycles: [i64; 7],
    pipes: u8,
}

/// How long each set has been busy up to some time.
pub(crate) struct Elapsed<'a>(&'a Step, i64);

impl Elapsed<'_> {
    #[inline]
    pub(crate) fn of(&self, set: Set) -> i64 {
        self.0.cycles[set as usize]
            + if self.0.pipes & SETS[set as usize] == 0 { 0 } else { self.1 }
    }
}

/// Where the last look-up ended. The next is mostly near it.
#[derive(Default)]
pub(crate) struct Cursor(usize);

#[derive(Clone, Debug, Default)]
pub(crate) struct Busy {
    /// Start, length and pipe of the work that is not in `steps` yet.
    work: Vec<(i64, i64, u8)>,
    /// When each pipe has done the work that is.
    free: [i64; 4],
    steps: Vec<Step>,
}

impl Busy {
    #[inline]
    pub(crate) fn add(&mut self, pipe: u8, start: i64, length: i64) {
        self.work.extend((length > 0).then_some((start, length, pipe)));
    }

    pub(crate) fn waiting(&self) -> usize {
        self.work.len()
    }

    /// Works out the steps up to `horizon`, before which no more work will start.
    pub(crate) fn advance(&mut self, horizon: i64) {
        self.steps.drain(..self.steps.len().saturating_sub(MAX_STEPS));
        let mut work = std::mem::take(&mut self.work);
        work.sort_by_key(|&(start, ..)| start);
        for (start, length, pipe) in
            work.drain(..work.partition_point(|&(start, ..)| start < horizon))
        {
            // Work that broke the promise of the horizon counts from now.
            let start = self.steps.last().map_or(start, |last| start.max(last.time));
            self.drain_until(start);
            let free = &mut self.free[usize::from(pipe)];
            *free = start.max(*free).saturating_add(length);
            self.step(start);
        }
        self.drain_until(horizon);
        self.work = work;
    }

    /// Adds a step for each pipe that falls idle before `time`.
    fn drain_until(&mut self, time: i64) {
        while let Some(&Step { time: now, .. }) = self.steps.last()
            && let Some(next) =
                self.free.into_iter().filter(|&free| free > now && free < time).min()
        {
            self.step(next);
        }
    }

    fn step(&mut self, time: i64) {
        let pipes =
            self.free.iter().rev().fold(0, |pipes, &free| pipes << 1 | u8::from(free > time));
        let last = self
            .steps
            .pop_if(|last| last.time == time)
            .or(self.steps.last().copied())
            .unwrap_or_default();
        let cycles = std::array::from_fn(|set| {
            last.cycles[set] + if last.pipes & SETS[set] == 0 { 0 } else { time - last.time }
        });
        self.steps.push(Step { time, cycles, pipes });
    }

    #[inline]
    pub(crate) fn before(&self, time: i64, cursor: &mut Cursor) -> Elapsed<'_> {
        const NEVER: Step = Step { time: 0, cycles: [0; 7], pipes: 0 };
        let near = cursor.0.saturating_sub(2)..self.steps.len().min(cursor.0 + 14);
        let is_near = self.steps.get(near.clone()).is_some_and(
            |steps| matches!(steps, [first, .., last] if (first.time..last.time).contains(&time)),
        );
        let range = if is_near { near } else { 0..self.steps.len() };
        cursor.0 = (range.start + self.steps[range].partition_point(|step| step.time <= time))
            .saturating_sub(1);
        let step = self.steps.get(cursor.0).unwrap_or(&NEVER);
        Elapsed(step, (time - step.time).max(0))
    }
}
