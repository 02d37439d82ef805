//! The part of a machine's state that is the same for every generation.

use crate::registers::{Granules, Pipe, Registers, Report, Stamp};
use att_records::raw;
use att_records::{
    DiagnosticKind, EventKind, Generation, Limit, Notice, Occupancy, Realtime, ShaderData,
    StreamInfo, StreamSummary, Wants,
};
use att_tokens::bulk::{BLOCK_BYTES, Ending, Extent};

use crate::{BATCH, Item, Location, LocationMap, Outbox, Packer, Resident, Track};

/// A stream is divided into sections of this size. Long waves send their pieces only where one ends,
/// so within a section nobody needs their records, and any thread can build them.
pub const SECTION_BYTES: u64 = 256 << 10;

/// A profiler says what it has to say about the whole trace within so many bytes.
pub const OPENING_BYTES: u64 = 4 << 20;

/// How many occupancy records a sink that gathers whole waves gets in their final order.
const GATHERED_OCCUPANCY: usize = 1 << 23;

/// After a gap, the addresses of so many dispatches are in doubt: the one under way, and the next, whose registers
/// may have been written in the gap.
const DOUBTFUL_DISPATCHES: u8 = 2;

/// The registers, the pending batches and the totals of one stream.
#[derive(Clone, Debug)]
pub struct Stream {
    /// What the first header says.
    pub info: StreamInfo,
    /// What the sink asks for.
    pub wants: Wants,
    /// The state of the registers.
    pub registers: Registers,
    /// The waves that are believed to be resident.
    pub running: LocationMap,
    /// The output so far.
    pub outbox: Outbox,
    /// The pending readings of the constant-rate clock.
    pub realtime: Vec<Realtime>,
    /// The totals so far.
    pub summary: StreamSummary,
    /// No instruction that has not been sent begins earlier.
    pub horizon: i64,
    /// Whether it has had a gap.
    pub has_gap: bool,
    /// How many dispatches must come before launches can be trusted again.
    pub(crate) doubtful_dispatches: u8,
    occupancy: Vec<Occupancy>,
    missed_starts: Vec<Occupancy>,
    shader_data: Vec<ShaderData>,
    realtime_frequency: u64,
    active_cus: [bool; 256],
    /// For each pipe, the waves that its latest dispatch has launched on the traced compute unit.
    traced_launches: [u32; Pipe::COUNT],
    /// The dispatches that launch no more waves, because another has followed on their pipe, and whose
    /// end has not been sent.
    superseded: Vec<u32>,
    /// The latest wave of each slot, even if it has ended. Shader data can trail its wave's end.
    latest_residents: LocationMap,
}

impl Stream {
    /// The state before the first token.
    pub fn new(info: StreamInfo, wants: Wants) -> Self {
        Self {
            info,
            wants,
            registers: Registers::default(),
            running: LocationMap::default(),
            outbox: Outbox::default(),
            realtime: Vec::new(),
            summary: StreamSummary::default(),
            horizon: i64::MIN,
            has_gap: false,
            doubtful_dispatches: 0,
            occupancy: Vec::new(),
            missed_starts: Vec::new(),
            shader_data: Vec::new(),
            realtime_frequency: 0,
            active_cus: [false; 256],
            traced_launches: [0; Pipe::COUNT],
            superseded: Vec::new(),
            latest_residents: LocationMap::default(),
        }
    }

    /// Whether waves keep their timelines. A replay on gfx1250 finds its way back through one.
    pub fn has_timelines(&self) -> bool {
        self.wants.contains(Wants::TIMINGS) || self.info.generation == Generation::Gfx1250
    }

    /// The offset after `block`, if a section ends there.
    pub fn section_end(block: &Extent) -> Option<u64> {
        let end = block.byte_offset + BLOCK_BYTES as u64;
        end.is_multiple_of(SECTION_BYTES).then_some(end)
    }

    /// Sends what should not be pending at a checkpoint, if there are to be any.
    pub fn end_section(&mut self) {
        if self.wants.contains(raw::SECTION_BATCHES) {
            // The next reading may still be averaged with the last.
            let averages = self.info.generation >= Generation::Gfx12;
            let last_reading = self.realtime.pop_if(|_| averages);
            self.flush_batches();
            self.realtime.extend(last_reading);
        }
    }

    /// See [`Builder::pack`](crate::Builder::pack).
    pub fn pack(&mut self, packer: &mut Packer<'_>) {
        packer.residents(&mut self.running);
        packer.residents(&mut self.latest_residents);
        packer.count(size_of_val(&*self.superseded));
    }

    /// Sends an item.
    #[inline(always)]
    pub fn send(&mut self, item: Item) {
        self.outbox.items.push(item);
    }

    /// Sends a diagnostic.
    #[cold]
    pub fn diagnose(&mut self, kind: DiagnosticKind, byte_offset: u64) {
        self.send(Item::Diagnostic(raw::diagnostic(kind, byte_offset)));
    }

    /// Says that a cap was reached.
    pub fn limit_reached(&mut self, limit: Limit, byte_offset: u64) {
        self.diagnose(DiagnosticKind::LimitReached(limit), byte_offset);
    }

    /// Sends an event without flags or payload.
    #[inline]
    pub fn event(&mut self, stamp: Stamp, kind: EventKind) {
        self.send(Item::Event(stamp.event(kind)));
    }

    /// Sends a dispatch on the stamp's pipe.
    pub fn dispatch(&mut self, stamp: Stamp, granules: Granules) {
        if self.wants.contains(Wants::DISPATCH_ENDS) {
            self.superseded.extend(self.registers.latest_dispatch(stamp.pipe));
        }
        let dispatch = self.registers.dispatch(stamp, granules);
        self.summary.dispatches += 1;
        self.doubtful_dispatches = self.doubtful_dispatches.saturating_sub(1);
        self.traced_launches[stamp.pipe.index()] = 0;
        self.send(Item::Dispatch(dispatch));
    }

    /// Sends the end of each superseded dispatch that has no wave left. It is called between blocks.
    /// `held` gives the dispatches of the waves that the machine holds besides the running ones.
    pub fn end_dispatches(&mut self, held: impl Iterator<Item = Option<u32>>) {
        if self.superseded.is_empty() {
            return;
        }
        let mut alive: Vec<u32> = self.running.dispatches().chain(held).flatten().collect();
        // Neighbours are mostly of one dispatch, which leaves little to sort.
        alive.dedup();
        alive.sort_unstable();
        let ended: Vec<u32> =
            self.superseded.extract_if(.., |index| alive.binary_search(index).is_err()).collect();
        if !ended.is_empty() {
            self.flush_occupancy();
            self.outbox.items.extend(ended.into_iter().map(Item::DispatchEnd));
        }
    }

    /// Notes that the hardware dropped tokens while `tracks` were running.
    pub fn lose_packets<'a>(&mut self, stamp: Stamp, tracks: impl Iterator<Item = &'a mut Track>) {
        self.summary.packet_losses += 1;
        self.diagnose(raw::packet_loss(stamp.time), stamp.bit_offset / 8);
        tracks.filter(|track| !track.info.complete).for_each(Track::distrust_the_rest);
    }

    /// Notes a gap, after the machine has sent its waves. Whatever was resident counts as having ended there.
    pub fn interrupt(&mut self, Ending { length, time, .. }: Ending) {
        for (location, resident) in std::mem::take(&mut self.running).into_residents() {
            self.occupancy(location.end(time, resident));
        }
        self.latest_residents = LocationMap::default();
        self.registers.interrupt();
        self.has_gap = true;
        self.doubtful_dispatches = DOUBTFUL_DISPATCHES;
        self.summary.packet_losses += 1;
        self.diagnose(raw::gap(time), length);
        self.event(
            Stamp { time, bit_offset: 8 * length, ..Stamp::default() },
            EventKind::PacketLoss,
        );
    }

    /// Acts on what the profiler has said. Counter intervals are left to the caller.
    pub fn report(&mut self, report: Report, byte_offset: u64) {
        match report {
            Report::CodeObject(event) => self.send(Item::Event(event)),
            Report::Frequency(hertz) => self.realtime_frequency = hertz,
            Report::Realtime(reading) if self.wants.contains(Wants::REALTIME) => {
                self.outbox.gather(&mut self.realtime, reading);
            }
            Report::Limit(limit) => self.limit_reached(limit, byte_offset),
            Report::Realtime(_) | Report::CounterInterval(..) => {}
        }
    }

    /// Queues a value that a wave wrote.
    pub fn shader_data(&mut self, mut record: ShaderData) {
        let location = Location { cu: record.cu, simd: record.simd, slot: record.slot };
        record.dispatch = self.latest_residents.at(location).and_then(|resident| resident.dispatch);
        if self.shader_data.len() == BATCH - 1 && !self.wants.contains(Wants::WHOLE_WAVES) {
            self.flush_occupancy();
        }
        self.outbox.gather(&mut self.shader_data, record);
    }

    /// Counts a launch on `cu`.
    #[inline]
    pub fn count_launch(&mut self, cu: u8) {
        self.summary.launches += 1;
        self.active_cus[usize::from(cu)] = true;
    }

    /// Counts a launch on the traced compute unit, and returns how many of its dispatch came before.
    pub fn next_launch_order(&mut self, pipe: Pipe) -> u32 {
        let count = &mut self.traced_launches[pipe.index()];
        std::mem::replace(count, count.wrapping_add(1))
    }

    /// Queues the start or end of a wave.
    #[inline]
    pub fn occupancy(&mut self, record: Occupancy) {
        if self.wants.contains(Wants::OCCUPANCY) {
            self.outbox.spare.equip(&mut self.occupancy);
            self.occupancy.push(record);
        }
        if self.wants.contains(Wants::SHADER_DATA) && record.is_start {
            let Occupancy { cu, simd, slot, pc, dispatch, .. } = record;
            *self.latest_residents.at(Location { cu, simd, slot }) =
                Some(Resident { pc, dispatch });
        }
    }

    /// Makes up the start of a wave that was running when the trace began. It heads its batch.
    pub fn missed_start(&mut self, location: Location) {
        if self.wants.contains(Wants::OCCUPANCY) {
            let mut record = location.start(0, Resident::default());
            record.is_missed_start = true;
            record.workgroup = (self.info.generation.major() == 9).then_some(0);
            self.missed_starts.push(record);
        }
    }

    /// Sends the queued occupancy if the capture is double-buffered and a batch is full.
    #[inline]
    pub fn offer_occupancy(&mut self, double_buffered: bool) {
        if double_buffered && self.occupancy.len() + self.missed_starts.len() >= BATCH {
            self.flush_occupancy();
        }
    }

    /// Bounds the queued occupancy. It is called between blocks.
    pub fn bound_occupancy(&mut self) {
        let gathers = self.wants.contains(Wants::WHOLE_WAVES);
        if self.occupancy.len() >= if gathers { GATHERED_OCCUPANCY } else { BATCH } {
            self.flush_occupancy();
        }
    }

    fn flush_occupancy(&mut self) {
        self.occupancy.splice(..0, self.missed_starts.drain(..).rev());
        for record in &mut self.occupancy {
            record.pc = self.registers.resolve_late(record.pc);
        }
        self.outbox.flush(&mut self.occupancy);
        // The two keep step, so that a sink can tell which wave wrote a value.
        if !self.wants.contains(Wants::WHOLE_WAVES) {
            self.outbox.flush(&mut self.shader_data);
        }
    }

    /// Sends the pending batches, at the end of the stream.
    pub fn flush_batches(&mut self) {
        self.flush_occupancy();
        self.outbox.flush(&mut self.realtime);
        self.outbox.flush(&mut self.shader_data);
    }

    /// Sends the closing records, after the last wave.
    ///
    /// `running` counts the traced waves that were still in their slots.
    pub fn close(&mut self, Ending { length, time, cut_at }: Ending, running: u64) {
        self.summary.bytes = length;
        self.summary.end_time = time;
        if let Some(offset) = cut_at {
            self.diagnose(DiagnosticKind::PartialToken, offset);
        }
        if running > 0 {
            self.diagnose(raw::unfinished_waves(running, time), length);
        }
        if self.summary.waves == 0 {
            let active = (0..=u8::MAX).filter(|&cu| self.active_cus[usize::from(cu)]).collect();
            self.diagnose(raw::no_traced_waves(self.info.traced_cu, active), 0);
        }
        if self.summary.packet_losses > 0 {
            self.send(Item::Notice(Notice::DataLost));
        }
        if self.realtime_frequency != 0 {
            self.send(Item::RealtimeFrequency(self.realtime_frequency));
        }
    }
}
