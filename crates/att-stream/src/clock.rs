//! From a stream's shader cycles to real time.

use att_records::{Realtime, Sink, Wants};

/// The rate of the constant-rate clock where nothing states it. It is that of all GPUs known to us.
const USUAL_HERTZ: u64 = 100_000_000;

const PICOSECONDS_PER_SECOND: i128 = 1_000_000_000_000;

/// How many readings are kept. Beyond that, every second one is dropped.
const MAX_READINGS: usize = 1 << 18;

/// A sink that takes the readings of the constant-rate clock from one stream.
#[derive(Clone, Debug, Default)]
pub struct ClockReadings {
    /// Both clocks advance from each to the next.
    readings: Vec<Realtime>,
    hertz: Option<u64>,
}

impl Sink for ClockReadings {
    fn wants(&self) -> Wants {
        Wants::REALTIME
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        for &reading in batch {
            let is_later = |last: &Realtime| last.time < reading.time && last.ticks < reading.ticks;
            if !self.readings.last().is_none_or(is_later) {
                continue;
            }
            if self.readings.len() == MAX_READINGS {
                self.readings = self.readings.iter().step_by(2).copied().collect();
            }
            self.readings.push(reading);
        }
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        self.hertz = Some(hertz);
    }
}

impl ClockReadings {
    /// Those that are kept, in order.
    pub fn readings(&self) -> &[Realtime] {
        &self.readings
    }

    /// The rate that was given, if any.
    pub fn hertz(&self) -> Option<u64> {
        self.hertz
    }

    /// The curve through them, if there are two. If neither the stream nor
    /// [`Sink::realtime_frequency`] gave a rate, it is taken as 100 MHz.
    pub fn curve(&self) -> Option<ClockCurve> {
        let hertz = self.hertz.filter(|&hertz| hertz > 0).unwrap_or(USUAL_HERTZ);
        let point = |reading: &Realtime| ClockPoint {
            cycles: reading.time,
            picoseconds: i128::from(reading.ticks) * PICOSECONDS_PER_SECOND / i128::from(hertz),
        };
        let points: Vec<ClockPoint> = self.readings.iter().map(point).collect();
        let mut slopes: Vec<f64> =
            points.windows(2).map(|pair| pair[0].slope_to(pair[1])).collect();
        slopes.sort_by(f64::total_cmp);
        // The median leaves out the stretches in which the shader clock stood still.
        let usual_slope = *slopes.get(slopes.len().saturating_sub(1) / 2)?;
        Some(ClockCurve { points, usual_slope })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct ClockPoint {
    cycles: i64,
    picoseconds: i128,
}

impl ClockPoint {
    /// Picoseconds per cycle.
    fn slope_to(self, later: Self) -> f64 {
        (later.picoseconds - self.picoseconds) as f64 / later.cycles.abs_diff(self.cycles) as f64
    }
}

/// Real time for a stream's cycles. It runs straight from each reading of the constant-rate clock to
/// the next, and at the usual rate before the first and after the last.
#[derive(Clone, Debug, PartialEq)]
pub struct ClockCurve {
    /// In order, and never empty.
    points: Vec<ClockPoint>,
    /// Picoseconds per cycle.
    usual_slope: f64,
}

impl ClockCurve {
    /// The time of `cycles` on the GPU's constant-rate clock.
    pub fn picoseconds(&self, cycles: i64) -> i128 {
        let passed = self.points.partition_point(|point| point.cycles <= cycles);
        let from = self.points[passed.saturating_sub(1)];
        let slope = match self.points.get(passed) {
            Some(&next) if passed > 0 => from.slope_to(next),
            _ => self.usual_slope,
        };
        let elapsed = (i128::from(cycles) - i128::from(from.cycles)) as f64 * slope;
        from.picoseconds.saturating_add(elapsed as i128)
    }

    /// The same curve, counting from `picoseconds`.
    #[must_use]
    pub fn since(mut self, picoseconds: i128) -> Self {
        for point in &mut self.points {
            point.picoseconds = point.picoseconds.saturating_sub(picoseconds);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading((time, ticks): (i64, u64)) -> Realtime {
        let mut reading = Realtime::default();
        reading.time = time;
        reading.ticks = ticks;
        reading
    }

    #[test]
    fn every_reading_counts() {
        // 2 GHz, but for a pause of 1,000 ticks, and one reading that goes back.
        let mut readings = ClockReadings::default();
        readings
            .realtime(&[(20, 10), (220, 20), (240, 1020), (230, 1025), (440, 1030)].map(reading));
        let curve = readings.curve().unwrap();
        let nanoseconds = [0, 120, 230, 340, 460].map(|cycles| curve.picoseconds(cycles) / 1000);
        assert_eq!(nanoseconds, [90, 150, 5200, 10_250, 10_310]);
    }
}
