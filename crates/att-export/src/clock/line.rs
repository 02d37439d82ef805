//! Real time from a stream's first and last clock reading alone.

use att_stream::{Realtime, Sink, Wants};

use super::{ClockCurve, USUAL_HERTZ};

/// A sink that takes the first and last reading of the constant-rate clock from one stream.
///
/// That is exact only while the shader clock keeps its rate. [`ClockReadings`](crate::ClockReadings)
/// takes them all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    readings: Option<(Realtime, Realtime)>,
    hertz: Option<u64>,
}

/// A line through a stream's first and last reading of the constant-rate clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timebase {
    origin: i128,
    nanoseconds_per_cycle: f64,
}

impl Sink for Clock {
    fn wants(&self) -> Wants {
        Wants::REALTIME
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        for &reading in batch {
            self.readings.get_or_insert((reading, reading)).1 = reading;
        }
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        self.hertz = Some(hertz);
    }
}

impl Clock {
    /// The stream's timebase, if both clocks advanced between its readings. If neither the stream nor
    /// [`Sink::realtime_frequency`] gave a rate, it is taken as 100 MHz.
    pub fn timebase(&self) -> Option<Timebase> {
        let (first, last) = self
            .readings
            .filter(|(first, last)| first.time < last.time && first.ticks < last.ticks)?;
        let hertz = self.hertz.filter(|&hertz| hertz > 0).unwrap_or(USUAL_HERTZ);
        let nanoseconds = |ticks: u64| i128::from(ticks) * 1_000_000_000 / i128::from(hertz);
        let nanoseconds_per_cycle =
            nanoseconds(last.ticks - first.ticks) as f64 / last.time.abs_diff(first.time) as f64;
        let origin = nanoseconds(first.ticks) - (first.time as f64 * nanoseconds_per_cycle) as i128;
        Some(Timebase { origin, nanoseconds_per_cycle })
    }
}

impl Timebase {
    /// The time of `cycles` on the GPU's constant-rate clock.
    pub fn nanoseconds(&self, cycles: i64) -> i128 {
        self.origin.saturating_add((cycles as f64 * self.nanoseconds_per_cycle) as i128)
    }

    /// The same clock, counting from `nanoseconds`.
    #[must_use]
    pub fn since(self, nanoseconds: i128) -> Self {
        Self { origin: self.origin.saturating_sub(nanoseconds), ..self }
    }
}

impl From<Timebase> for ClockCurve {
    fn from(timebase: Timebase) -> Self {
        Self::line(timebase.origin, timebase.nanoseconds_per_cycle)
    }
}
