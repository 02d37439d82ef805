//! Records of single moments: everything but waves.

use crate::{Category, Pc, coded_enum};

/// A wave took or left a slot, on any compute unit of the shader engine.
///
/// A wave that was already running when the trace began gets a start with time 0 and no `pc`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Occupancy {
    /// When. On gfx9 it is 0 for the end of a wave whose start is not in the trace.
    pub time: i64,
    /// The wave's entry point.
    pub pc: Pc,
    /// The [`index`](Dispatch::index) of the wave's dispatch.
    pub dispatch: Option<u32>,
    /// The compute unit, numbered as in [`WaveInfo::cu`](crate::WaveInfo::cu).
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The slot on that SIMD.
    pub slot: u8,
    /// Whether the wave took the slot rather than left it.
    pub is_start: bool,
    /// Whether this start is made up for a wave that was running when the trace began.
    pub is_missed_start: bool,
    /// The micro engine that launched the wave; 0 in most ends.
    pub me: u8,
    /// The pipe that launched the wave; 0 in most ends.
    pub pipe: u8,
    /// The hardware's number for the workgroup, where the token has one.
    pub workgroup: Option<u8>,
    /// The cluster on gfx1250, or 0.
    pub cluster: u8,
}

coded_enum! {
    /// What an [`Event`] reports.
    EventKind {
        /// No event.
        #[default]
        None = 0 "none",
        /// The command processor waited for compute waves to finish.
        CsPartialFlush = 1 "cs_partial_flush",
        /// A timestamp was taken at the bottom of the pipe.
        BottomOfPipe = 2 "bottom_of_pipe",
        /// Waves were asked to save their context.
        SaveContext = 3 "save_context",
        /// A cache was flushed.
        CacheFlush = 5 "cache_flush",
        /// The hardware dropped part of the trace.
        PacketLoss = 6 "packet_loss",
        /// A code object was loaded. The payload is its id.
        CodeObjectLoad = 7 "code_object_load",
        /// A code object was unloaded. The payload is its id.
        CodeObjectUnload = 8 "code_object_unload",
        /// Waves were held up so that the trace could keep pace.
        TraceStallBegin = 9 "trace_stall_begin",
        /// That hold ended.
        TraceStallEnd = 10 "trace_stall_end",
        /// The trace was flushed.
        TraceFlush = 11 "trace_flush",
        /// Waves were held up to limit a surge in current.
        DidtStallBegin = 12 "didt_stall_begin",
        /// That hold ended.
        DidtStallEnd = 13 "didt_stall_end",
        /// The graphics core's caches were rinsed.
        GcRinse = 16 "gc_rinse",
        /// Streaming performance counters were sampled.
        SpmSample = 17 "spm_sample",
    }
}

/// Something that happened to the shader engine or to one of its pipes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Event {
    /// When. A quick scan keeps no clock and gives 0.
    pub time: i64,
    /// Where its token starts, in bits from the start of the stream.
    pub bit_offset: u64,
    /// What happened.
    pub kind: EventKind,
    /// The micro engine, or 0.
    pub me: u8,
    /// The pipe, or 0.
    pub pipe: u8,
    /// Whether the event is marked as concerning one pipe.
    pub per_pipe: bool,
    /// Whether it happened at the bottom of the pipe.
    pub bottom_of_pipe: bool,
    /// Depends on the kind; mostly 0.
    pub payload: u64,
}

impl Event {
    /// `per_pipe` (1) and `bottom_of_pipe` (2) as the C interface and `att dump` give them.
    pub const fn flags(&self) -> u16 {
        self.per_pipe as u16 | (self.bottom_of_pipe as u16) << 1
    }
}

/// A kernel launch, with what the compute registers said about it.
///
/// The resource figures follow one formula per generation. A kernel's descriptor is more exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Dispatch {
    /// Counts the stream's dispatches from 0.
    pub index: u32,
    /// When. A quick scan keeps no clock and gives 0.
    pub time: i64,
    /// Where its token starts, in bits from the start of the stream.
    pub bit_offset: u64,
    /// The micro engine.
    pub me: u8,
    /// The pipe.
    pub pipe: u8,
    /// The kernel's first instruction.
    pub entry: Pc,
    /// Vector registers per lane.
    pub vgprs: u32,
    /// Scalar registers per wave.
    pub sgprs: u32,
    /// Scalar registers that are filled at launch.
    pub user_sgprs: u16,
    /// Local data share per workgroup, in bytes.
    pub lds_bytes: u32,
    /// The same as the register has it. A granule of gfx950 has 1,280 bytes, but `lds_bytes` counts 512
    /// unless the stream's header names that chip, which it often does not.
    pub lds_granules: u16,
    /// The `COMPUTE_NUM_THREAD` registers for x, y and z. The low half of each is the workgroup
    /// size, and the high half the size of a partial workgroup.
    pub threads: [u32; 3],
    /// The dispatch flags of the C interface. Bit 3 says that scratch memory is enabled.
    pub flags: u32,
}

impl Dispatch {
    /// Whether the clock has started again since the dispatch before it, as it does where traces have been joined.
    /// Times from before and after that cannot be compared.
    pub fn restarts_clock(&self, previous: &Self) -> bool {
        // Only different pipes can launch in the same cycle.
        let is_same_pipe = (self.me, self.pipe) == (previous.me, previous.pipe);
        self.time < previous.time || self.time == previous.time && is_same_pipe
    }
}

/// Four streamed performance counters of one compute unit (gfx9).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CounterSample {
    /// When. Samples do not arrive in order of time.
    pub time: i64,
    /// The compute unit.
    pub cu: u8,
    /// Bank 0 carries counters 0 to 3, and bank 1 counters 4 to 7.
    pub bank: u8,
    /// The counts since the previous sample. All are 0 in a sample that marks a gap.
    pub values: [u16; 4],
}

impl CounterSample {
    /// How many counters a bank has.
    pub const PER_BANK: usize = 4;
}

/// A value that a wave wrote into the trace with `s_ttracedata`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ShaderData {
    /// When.
    pub time: i64,
    /// The value.
    pub value: u64,
    /// The compute unit, numbered as in [`WaveInfo::cu`](crate::WaveInfo::cu).
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The slot on that SIMD.
    pub slot: u8,
    /// Whether it is the 8-bit operand of `s_ttracedata_imm`.
    pub immediate: bool,
    /// Whether the trap handler wrote it.
    pub privileged: bool,
    /// The [`index`](Dispatch::index) of the dispatch of the latest wave in that slot.
    pub dispatch: Option<u32>,
}

impl ShaderData {
    /// `immediate` (1) and `privileged` (2) as the C interface and `att dump` give them.
    pub const fn flags(&self) -> u8 {
        self.immediate as u8 | (self.privileged as u8) << 1
    }
}

/// A memory instruction of the SIMD that shares its issue path with the traced one (gfx11 on).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct OtherSimd {
    /// When it issued.
    pub time: i64,
    /// For how long it held the path.
    pub cycles: u16,
    /// The traced compute unit.
    pub cu: u8,
    /// Its kind.
    pub category: Category,
}

/// A reading of the GPU's constant-rate clock, which all shader engines share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Realtime {
    /// When it was taken.
    pub time: i64,
    /// The reading, in ticks of [`Sink::realtime_frequency`](crate::Sink::realtime_frequency).
    pub ticks: u64,
}
