//! Which dispatch a sample of the streamed counters belongs to. The sample itself names none.

use att_stream::{CounterSample, Dispatch};

/// Gives each sample to the latest dispatch before it.
#[derive(Clone, Debug, Default)]
pub struct SampleOwners {
    latest: Option<Dispatch>,
    /// The time and index of each dispatch since the clock last started again. Earlier samples have all come by then.
    since_restart: Vec<(i64, u32)>,
    /// The index of the last one before those.
    before_restart: Option<u32>,
}

impl SampleOwners {
    /// Takes the next dispatch of the stream.
    pub fn add(&mut self, dispatch: &Dispatch) {
        if let Some(previous) = self.latest.replace(*dispatch)
            && dispatch.restarts_clock(&previous)
        {
            self.before_restart = Some(previous.index);
            self.since_restart.clear();
        }
        self.since_restart.push((dispatch.time, dispatch.index));
    }

    /// The index of the dispatch that `sample` counts for, unless it comes before all.
    pub fn of(&self, sample: &CounterSample) -> Option<u32> {
        let earlier = self.since_restart.partition_point(|&(time, _)| time <= sample.time);
        self.since_restart[..earlier].last().map(|&(_, index)| index).or(self.before_restart)
    }
}
