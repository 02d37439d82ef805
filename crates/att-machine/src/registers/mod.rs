//! The register and instrumentation state that every generation of thread trace shares.

mod channel;
mod compute;
mod field;
mod objects;
mod realtime;

use std::sync::Arc;

use att_records::{AddressTable, Dispatch, Event, EventKind, Limit, Pc, Realtime, record};
use smallvec::SmallVec;

use channel::{Channel, ChannelMessage};
use compute::Compute;
use objects::Objects;
use realtime::RealtimePackets;

pub use compute::Granules;
pub use objects::MAX_CODE_OBJECTS;

/// The register that carries the profiler's messages.
pub const USERDATA2: u16 = 0xc342;
/// The register that carries readings of the constant-rate clock on gfx9.
pub const USERDATA3: u16 = 0xc343;

/// Tokens give the target of a jump in units of so many bytes.
pub const PC_UNIT_BYTES: u64 = 4;

/// How many messages wait for proof that the channel is on. Later ones are dropped.
pub const MAX_UNPROVEN_MESSAGES: usize = 4096;

/// A pipe of a micro engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pipe {
    /// The micro engine. Only its low bit tells pipes apart.
    pub me: u8,
    /// The pipe, from 0 to 3.
    pub pipe: u8,
}

impl Pipe {
    /// How many there are.
    pub const COUNT: usize = (Self::MICRO_ENGINES * Self::PER_MICRO_ENGINE) as usize;

    const MICRO_ENGINES: u8 = 2;
    const PER_MICRO_ENGINE: u8 = 4;

    /// Its number among all pipes.
    pub fn index(self) -> usize {
        let me = self.me % Self::MICRO_ENGINES;
        usize::from(me * Self::PER_MICRO_ENGINE + self.pipe % Self::PER_MICRO_ENGINE)
    }

    fn from_index(index: usize) -> Self {
        let index = index as u8;
        Self { me: index / Self::PER_MICRO_ENGINE, pipe: index % Self::PER_MICRO_ENGINE }
    }
}

/// Where a token comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// Its time.
    pub time: i64,
    /// Its place in the stream.
    pub bit_offset: u64,
    /// Its pipe, or the first.
    pub pipe: Pipe,
}

impl Stamp {
    /// An event without flags or payload.
    pub fn event(self, kind: EventKind) -> Event {
        let Self { time, bit_offset, pipe: Pipe { me, pipe } } = self;
        record!(Event { time, bit_offset, kind, me: me % Pipe::MICRO_ENGINES, pipe })
    }
}

/// What the profiler has said through the user-data registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    /// A code object was loaded or unloaded.
    CodeObject(Event),
    /// The rate of the constant-rate clock, in hertz.
    Frequency(u64),
    /// Counters are sampled every so many cycles, from this token on.
    CounterInterval(u32, Stamp),
    /// A reading of the constant-rate clock.
    Realtime(Realtime),
    /// Something was dropped.
    Limit(Limit),
}

/// The reports of one write. There are several only when a proof releases held messages.
pub type Reports = SmallVec<[Report; 1]>;

/// A register write that helps to recreate a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    /// A value for the compute register with this address.
    Compute(Pipe, u16, u32),
    /// A word for [`USERDATA2`].
    Channel(u32),
}

/// Everything that register tokens have set. A clone shares the code-object tables.
#[derive(Clone, Debug, Default)]
pub struct Registers {
    compute: Compute,
    channel: Channel,
    realtime: RealtimePackets,
    objects: Objects,
    /// Some profilers' enable word misses engines that still get their load markers. Until either
    /// is seen, the registers may as well belong to another tool, and what they say is held here.
    unproven: Arc<Vec<(Stamp, ChannelMessage)>>,
    proven: bool,
    dispatches: u32,
    latest_dispatch: [Option<u32>; Pipe::COUNT],
}

impl Registers {
    /// Applies a write to a compute register.
    pub fn write_compute(&mut self, pipe: Pipe, address: u16, data: u32) {
        self.compute.write(pipe, address, data);
    }

    /// Applies a write to [`USERDATA2`].
    pub fn write_channel(&mut self, stamp: Stamp, word: u32) -> Reports {
        if word == channel::ENABLE && !self.proven {
            self.channel = Channel::default();
            self.realtime = RealtimePackets::default();
            self.unproven = Arc::default();
            self.proven = true;
            return Reports::new();
        }
        let message = self.channel.take(stamp.pipe, word);
        message.map(|message| self.receive(stamp, message)).unwrap_or_default()
    }

    /// Applies a write to [`USERDATA3`].
    pub fn write_realtime(&mut self, stamp: Stamp, word: u32) -> Reports {
        let ticks = self.realtime.take(word);
        ticks.map(|ticks| self.receive(stamp, ChannelMessage::Realtime(ticks))).unwrap_or_default()
    }

    fn receive(&mut self, stamp: Stamp, message: ChannelMessage) -> Reports {
        let is_proof = matches!(message, ChannelMessage::Load { complete: true, .. });
        if !self.proven && !is_proof {
            if self.unproven.len() <= MAX_UNPROVEN_MESSAGES {
                Arc::make_mut(&mut self.unproven).push((stamp, message));
            }
            return Reports::new();
        }
        let mut reports = Reports::new();
        if !std::mem::replace(&mut self.proven, true) {
            let held = std::mem::take(&mut self.unproven);
            reports.extend(held.iter().filter_map(|&(stamp, message)| self.obey(stamp, message)));
            if held.len() > MAX_UNPROVEN_MESSAGES {
                reports.push(Report::Limit(Limit::UnprovenRecords));
            }
        }
        reports.extend(self.obey(stamp, message));
        reports
    }

    fn obey(&mut self, stamp: Stamp, message: ChannelMessage) -> Option<Report> {
        let event = |kind, id| {
            let mut event = stamp.event(kind);
            event.payload = id;
            Report::CodeObject(event)
        };
        match message {
            ChannelMessage::Frequency(hertz) => Some(Report::Frequency(hertz)),
            ChannelMessage::CounterInterval(cycles) => Some(Report::CounterInterval(cycles, stamp)),
            ChannelMessage::Realtime(ticks) => {
                Some(Report::Realtime(record!(Realtime { time: stamp.time, ticks })))
            }
            ChannelMessage::Load { .. } if self.objects.is_full() => {
                Some(Report::Limit(Limit::CodeObjects))
            }
            ChannelMessage::Load { object, from_start, .. } => {
                let is_new = self.objects.load(object, from_start);
                is_new.then(|| event(EventKind::CodeObjectLoad, object.id))
            }
            ChannelMessage::Unload(id) => {
                self.objects.unload(id).then(|| event(EventKind::CodeObjectUnload, id))
            }
        }
    }

    /// Counts a dispatch on the stamp's pipe, and describes it.
    pub fn dispatch(&mut self, stamp: Stamp, granules: Granules) -> Dispatch {
        let mut dispatch = self.compute.describe(granules);
        dispatch.index = self.dispatches;
        dispatch.entry = self.entry(stamp.pipe);
        dispatch.time = stamp.time;
        dispatch.bit_offset = stamp.bit_offset;
        dispatch.me = stamp.pipe.me;
        dispatch.pipe = stamp.pipe.pipe;
        self.latest_dispatch[stamp.pipe.index()] = Some(self.dispatches);
        self.dispatches = self.dispatches.saturating_add(1);
        dispatch
    }

    /// The index of the latest dispatch on `pipe`.
    pub fn latest_dispatch(&self, pipe: Pipe) -> Option<u32> {
        self.latest_dispatch[pipe.index()]
    }

    /// Where a wave that `pipe` launches now begins.
    #[inline]
    pub fn entry(&mut self, pipe: Pipe) -> Pc {
        self.translate(self.compute.program_address(pipe))
    }

    /// The place of `address` in the code objects that are loaded now.
    #[inline]
    pub fn translate(&mut self, address: u64) -> Pc {
        self.objects.live.translate(address)
    }

    /// The same for the target of a jump, which is the null PC only for the address 0.
    #[inline]
    pub fn jump_target(&mut self, address: u64) -> Pc {
        let pc = self.translate(address);
        if pc.is_null() { Pc::new(0, address) } else { pc }
    }

    /// Gives a PC without a code object a second chance, since the markers of objects that were
    /// loaded before the trace can come after waves that run in them.
    #[inline]
    pub fn resolve_late(&mut self, pc: Pc) -> Pc {
        if pc.code_object == 0 { self.objects.from_start.translate(pc.address) } else { pc }
    }

    /// The code objects that are loaded now.
    pub fn table(&self) -> AddressTable {
        self.objects.live.snapshot()
    }

    /// Whether the profiler is known to announce code objects.
    pub fn has_markers(&self) -> bool {
        self.proven
    }

    /// Forgets the messages that a gap in the stream has cut in two.
    pub fn interrupt(&mut self) {
        self.channel = Channel::default();
        self.realtime = RealtimePackets::default();
    }

    /// The ids of the loaded code objects, in order of loading.
    pub fn loaded_ids(&self) -> Vec<u64> {
        self.objects.in_load_order().iter().map(|object| object.id).collect()
    }

    /// Whether both still share their table of loaded code objects.
    pub fn shares_tables_with(&self, other: &Self) -> bool {
        self.objects.live.is_shared_with(&other.objects.live)
    }

    /// The writes that bring fresh registers into this state, as far as dispatches and PCs go.
    pub fn preamble(&self) -> Vec<Write> {
        let mut writes = self.compute.preamble();
        if self.proven {
            let markers = self.objects.in_load_order().into_iter().flat_map(channel::load_marker);
            writes.extend([channel::ENABLE].into_iter().chain(markers).map(Write::Channel));
        }
        writes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOAD: [u32; 10] = [0x204, 0x1dc6_a000, 0x304, 0x7f08, 0x104, 0x3000, 0x404, 0, 4, 0xe];
    const FREQUENCY: u32 = 0x186a_0006;

    fn send(registers: &mut Registers, words: &[u32]) -> Vec<Report> {
        words.iter().flat_map(|&word| registers.write_channel(Stamp::default(), word)).collect()
    }

    #[test]
    fn a_complete_load_marker_releases_what_was_held() {
        let mut registers = Registers::default();
        assert_eq!(send(&mut registers, &[FREQUENCY, 4, 0x10]), []);
        let reports = send(&mut registers, &LOAD);
        assert_eq!((reports[0], reports.len()), (Report::Frequency(100_000_000), 3));
        assert_eq!(registers.loaded_ids(), [4, 3]);
        assert_eq!(registers.translate(0x7f08_1dc6_a100), Pc::new(3, 0x100));
    }

    #[test]
    fn the_enable_word_drops_what_was_held() {
        let mut registers = Registers::default();
        assert_eq!(send(&mut registers, &[FREQUENCY, 0x204, channel::ENABLE]), []);
        assert_eq!(send(&mut registers, &LOAD).len(), 1);
    }

    #[test]
    fn an_unloaded_object_still_resolves_late() {
        let mut registers = Registers::default();
        send(&mut registers, &LOAD);
        assert_eq!(send(&mut registers, &LOAD), []);
        assert_eq!(send(&mut registers, &[4, 0xd, 4, 0xd]).len(), 1);
        let pc = registers.translate(0x7f08_1dc6_a100);
        assert_eq!((pc.code_object, registers.resolve_late(pc)), (0, Pc::new(3, 0x100)));
    }

    #[test]
    fn held_messages_and_objects_are_capped() {
        let mut registers = Registers::default();
        send(&mut registers, &[FREQUENCY; 2 * MAX_UNPROVEN_MESSAGES]);
        assert!(send(&mut registers, &LOAD).contains(&Report::Limit(Limit::UnprovenRecords)));
        let tails: Vec<u32> =
            (0..MAX_CODE_OBJECTS as u32).flat_map(|n| [4, (n + 9) << 2]).collect();
        assert_eq!(send(&mut registers, &tails).last(), Some(&Report::Limit(Limit::CodeObjects)));
    }

    #[test]
    fn a_preamble_recreates_the_state() {
        let mut original = Registers::default();
        let mut copy = Registers::default();
        let pipe = Pipe { me: 1, pipe: 2 };
        send(&mut original, &LOAD);
        for (address, data) in [(0x0c, 0x081d_c6b0), (0x0d, 0x7f), (7, 64), (0x13, 0x1_8001)] {
            original.write_compute(pipe, address, data);
        }
        for write in original.preamble() {
            match write {
                Write::Compute(pipe, address, data) => copy.write_compute(pipe, address, data),
                Write::Channel(word) => drop(send(&mut copy, &[word])),
            }
        }
        let stamp = Stamp { pipe, ..Stamp::default() };
        let dispatch = copy.dispatch(stamp, Granules::GFX9);
        assert_eq!(dispatch, original.dispatch(stamp, Granules::GFX9));
        assert_eq!((dispatch.entry, dispatch.lds_bytes), (Pc::new(3, 0x1000), 1536));
    }
}
