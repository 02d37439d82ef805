//! The readings of the constant-rate clock around a cut, without which it would have no real time.

use att_stream::{ClockReadings, Cut, Dispatch, Realtime, Sink, Wants};

use crate::provenance::OuterClock;
use crate::trace::Trace;

/// How many readings of the clock are kept on either side of a cut.
const OUTER_READINGS: usize = 16;

/// When a stream's dispatches began, and its clock was read.
#[derive(Default)]
pub(super) struct Timeline {
    pub(super) dispatch_times: Vec<i64>,
    clock: ClockReadings,
}

impl Timeline {
    pub(super) fn of(trace: &Trace) -> Self {
        let mut timeline = Self::default();
        trace.outer_clock().start(&mut timeline);
        // Planning the cuts has reported any damage.
        let _ = trace.decode(&mut timeline);
        timeline.realtime(&trace.outer_clock().later_readings());
        timeline
    }

    /// The readings around `cut`, in the cycles of that. Its own `timeline` tells by how much those are shifted.
    pub(super) fn around(&self, cut: &Cut, timeline: &Self, end_time: i64) -> OuterClock {
        let all = self.clock.readings();
        let inner = timeline.clock.readings();
        let by_dispatch = self
            .dispatch_times
            .get(cut.dispatches().start as usize)
            .zip(timeline.dispatch_times.first());
        let by_reading = inner.iter().find_map(|own| {
            let index = all.binary_search_by_key(&own.ticks, |reading| reading.ticks).ok()?;
            Some((&all[index].time, &own.time))
        });
        let Some((&original, &own)) = by_dispatch.or(by_reading) else {
            return OuterClock::new(self.clock.hertz(), &[], &[]);
        };
        let shift = own.wrapping_sub(original);
        let after =
            |time: i64| all.partition_point(|reading| reading.time.wrapping_add(shift) <= time);
        let position =
            |own: &Realtime| all.binary_search_by_key(&own.ticks, |reading| reading.ticks).ok();
        let positions: Option<Vec<usize>> = inner.iter().map(position).collect();
        // The cut itself has those from `first` up to `end`.
        let (start, first, end) = match positions.as_deref() {
            Some(within @ &[first, ..]) => (first, first, within[within.len() - 1] + 1),
            Some(_) => (after(own), after(own), after(own)),
            // A reading can leave out the upper half that an earlier one gave. The true ones then all go first.
            None => (after(own), all.len().min(after(end_time) + OUTER_READINGS), all.len()),
        };
        let shifted = |readings: &[Realtime]| {
            let mut readings = readings.to_vec();
            readings.iter_mut().for_each(|reading| reading.time = reading.time.wrapping_add(shift));
            readings
        };
        let earlier = shifted(&all[start.saturating_sub(OUTER_READINGS).min(first)..first]);
        let later = shifted(&all[end..all.len().min(end + OUTER_READINGS)]);
        OuterClock::new(self.clock.hertz(), &earlier, &later)
    }
}

impl Sink for Timeline {
    fn wants(&self) -> Wants {
        Wants::REALTIME
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.dispatch_times.push(dispatch.time);
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        self.clock.realtime(batch);
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        self.clock.realtime_frequency(hertz);
    }
}
