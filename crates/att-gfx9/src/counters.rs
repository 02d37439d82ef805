//! Streamed performance counters, with zero samples that mark the gaps between them.

use att_machine::{OPENING_BYTES, Stream};
use att_records::{CounterSample, Limit, Wants, raw, record};

/// How many samples are held so that an interval which is announced late still applies to them.
pub const MAX_COUNTER_SAMPLES: usize = 1 << 19;

/// How often the held samples are searched for gaps before they are sent on.
const MAX_SEARCHES: u32 = 16;

const COMPUTE_UNITS: usize = 16;

/// A sample holds the counters of one bank.
const BANKS: usize = 4;

/// The time of the previous sample, by compute unit and bank.
type Previous = [[i64; BANKS]; COMPUTE_UNITS];

#[derive(Clone, Debug, Default)]
pub(crate) struct StreamedCounters {
    samples: Vec<CounterSample>,
    /// Where each sample's token is, until an interval is first announced.
    offsets: Vec<u64>,
    announced: bool,
    interval: i64,
    previous: Previous,
    searches: u32,
    /// Whether samples have been sent that knew no interval.
    sent_unmarked: bool,
    /// When the latest dispatch came.
    dispatch_time: Option<i64>,
}

impl StreamedCounters {
    pub(crate) fn sample(&mut self, stream: &mut Stream, sample: CounterSample, byte_offset: u64) {
        if !self.announced {
            self.offsets.push(byte_offset);
        }
        stream.outbox.spare.equip(&mut self.samples);
        self.add(sample);
        if self.samples.len() >= MAX_COUNTER_SAMPLES {
            self.flush(stream);
        }
    }

    fn add(&mut self, sample: CounterSample) {
        if self.interval != 0 && follows_gap(&mut self.previous, &sample, self.interval).is_some() {
            self.samples.push(zero(sample.time, sample.cu, sample.bank));
        }
        self.samples.push(sample);
    }

    /// Takes the interval announced at `byte_offset`. The announcement may have been held back, so
    /// that samples from after it are already here.
    pub(crate) fn announce(&mut self, stream: &mut Stream, cycles: u32, byte_offset: u64) {
        let mut later = Vec::new();
        if !std::mem::replace(&mut self.announced, true) {
            let offsets = std::mem::take(&mut self.offsets);
            later = self.samples.split_off(offsets.partition_point(|&offset| offset < byte_offset));
        }
        self.interval = cycles.into();
        if cycles != 0 {
            if std::mem::take(&mut self.sent_unmarked) {
                stream.limit_reached(Limit::CounterSamples, byte_offset);
            }
            self.mark_earlier_gaps();
        }
        later.into_iter().for_each(|sample| self.add(sample));
        if self.searches >= MAX_SEARCHES || self.samples.len() >= MAX_COUNTER_SAMPLES {
            self.flush(stream);
        }
    }

    fn mark_earlier_gaps(&mut self) {
        let mut previous = Previous::default();
        let interval = self.interval;
        let gaps = self.samples.iter().filter_map(|sample| {
            Some(zero(follows_gap(&mut previous, sample, interval)?, sample.cu, sample.bank))
        });
        let zeros: Vec<CounterSample> = gaps.collect();
        self.searches += u32::from(!self.samples.is_empty());
        if !zeros.is_empty() {
            self.samples.extend(zeros);
            self.samples.sort_by_key(|sample| sample.time);
        }
    }

    /// Sends what should not be pending at a checkpoint, unless an interval may yet be announced.
    pub(crate) fn end_section(&mut self, stream: &mut Stream, byte_offset: u64) {
        let can_wait = !self.announced && byte_offset < OPENING_BYTES;
        if stream.wants.contains(raw::SECTION_BATCHES) && !can_wait && !self.samples.is_empty() {
            self.flush(stream);
        }
    }

    /// Takes a dispatch that is about to be sent. If the clock has started again, all earlier samples go before it, since
    /// their times no longer tell which came first. The C interface, which gathers records, keeps its order.
    pub(crate) fn before_dispatch(&mut self, stream: &mut Stream, time: i64) {
        let has_restarted = self.dispatch_time.replace(time).is_some_and(|latest| time <= latest);
        if has_restarted && !self.samples.is_empty() && !stream.wants.contains(Wants::WHOLE_WAVES) {
            self.flush(stream);
        }
    }

    /// The memory that the held samples take.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.samples) + size_of_val(&*self.offsets)
    }

    fn flush(&mut self, stream: &mut Stream) {
        self.sent_unmarked |= self.interval == 0;
        self.searches = 0;
        self.offsets.clear();
        stream.outbox.flush(&mut self.samples);
    }

    pub(crate) fn finish(&mut self, stream: &mut Stream) {
        if self.interval == 0 {
            return self.flush(stream);
        }
        // A zero sample closes each series.
        for (cu, banks) in (0..).zip(self.previous) {
            let sampled = (0..).zip(banks).filter(|&(_, time)| time != 0);
            self.samples.extend(sampled.map(|(bank, time)| zero(time + self.interval, cu, bank)));
        }
        self.flush(stream);
    }
}

/// Notes `sample`, and returns when the one before it was due if that never came.
fn follows_gap(previous: &mut Previous, sample: &CounterSample, interval: i64) -> Option<i64> {
    let entry = &mut previous[usize::from(sample.cu)][usize::from(sample.bank)];
    let before = std::mem::replace(entry, sample.time);
    (before > 0 && sample.time > before + interval).then_some(before + interval)
}

fn zero(time: i64, cu: u8, bank: u8) -> CounterSample {
    record!(CounterSample { time, cu, bank })
}
