//! The declaration of the gfx9 header and tokens.

use crate::declare::{bit_struct, payloads};
use crate::layout::{Bits, Encoding};
use crate::{Generation, HeaderError};

bit_struct! {
    /// The first eight bytes, which the profiler writes rather than the hardware.
    Header {
        /// 0 or 0x11.
        legacy_version: u16 = [0:13],
        /// 4 up to MI200, 5 for MI300 and 6 for MI350. Some MI350 captures say 4.
        version: u8 = [13:3],
        /// The SIMDs whose instructions are traced.
        simd_mask: u8 = [16:4],
        /// The compute unit whose instructions are traced. 16 and above match none.
        cu: u8 = [20:5],
        /// Its shader array.
        shader_array: bool = [25:1],
        /// The shader engine, if the profiler filled it in.
        shader_engine: u8 = [26:6],
        /// Whether the capture rotated between buffers.
        double_buffered: bool = [32:1],
    }
}

impl Header {
    /// Reads the header at the start of a trace.
    ///
    /// # Errors
    ///
    /// Fails if `trace` does not start with a gfx9 header.
    pub fn parse(trace: &[u8]) -> Result<Self, HeaderError> {
        match Generation::detect(trace)? {
            Generation::Gfx9 => Ok(Self::read(crate::token::load(trace, 0), Generation::Gfx9)),
            other => Err(HeaderError::OtherGeneration(other)),
        }
    }

    /// The header as it stands in a trace.
    pub fn to_bytes(self) -> [u8; 8] {
        (self.place(Generation::Gfx9) as u64).to_le_bytes()
    }
}

// In the order of the type numbers, which are a token's low four bits.
payloads! {
    /// Advances the clock, and can report an event of the shader engine.
    Misc "MISC" {
        /// The shader array.
        shader_array: bool = [12:1],
        /// One of this type's constants.
        kind: u8 = [13:3],
    }
    /// The value to which the last TIME_RESET sets the clock.
    Timestamp "TIMESTAMP" {
        /// Cycles from an origin of the hardware's.
        value: u64 = [16:48],
    }
    /// An access to a register other than a compute register.
    Reg "REG" {
        /// The pipe.
        pipe: u8 = [5:2],
        /// The micro engine plus one, modulo two.
        me: u8 = [7:2],
        /// Whether the token before was dropped.
        dropped_previous: bool = [9:1],
        /// The class of register.
        class: u8 = [10:3],
        /// Whether the access is privileged.
        privileged: bool = [14:1],
        /// Whether it is a write.
        write: bool = [15:1],
        /// The register.
        address: u16 = [16:16],
        /// Its value.
        data: u32 = [32:32],
    }
    /// A wave takes a slot, or its context is saved or restored.
    WaveStart "WAVE_START" {
        /// The shader array.
        shader_array: bool = [5:1],
        /// The compute unit.
        cu: u8 = [6:4],
        /// The slot, from 0 to 9.
        slot: u8 = [10:4],
        /// The SIMD.
        simd: u8 = [14:2],
        /// The pipe that launched it.
        pipe: u8 = [16:2],
        /// The micro engine that launched it.
        me: u8 = [18:2],
        /// Its lanes. Values above 64 mark a context save or restore.
        count: u8 = [22:7],
        /// The hardware's number for its workgroup.
        workgroup: u8 = [29:3],
    }
    /// Resources are allocated for a wave.
    WaveAlloc "WAVE_ALLOC" {
        /// The shader array.
        shader_array: bool = [5:1],
        /// The compute unit.
        cu: u8 = [6:4],
        /// The slot.
        slot: u8 = [10:4],
        /// The SIMD.
        simd: u8 = [14:2],
    }
    /// A write to a privileged compute register.
    RegCsPriv "REG_CSPRIV" {
        /// The pipe.
        pipe: u8 = [5:2],
        /// The micro engine plus one, modulo two.
        me: u8 = [7:2],
        /// The register.
        address: u8 = [9:7],
        /// Its value.
        data: u32 = [16:32],
    }
    /// A wave leaves its slot.
    WaveEnd "WAVE_END" {
        /// The shader array.
        shader_array: bool = [5:1],
        /// The compute unit.
        cu: u8 = [6:4],
        /// The slot.
        slot: u8 = [10:4],
        /// The SIMD.
        simd: u8 = [14:2],
    }
    /// An event of the graphics pipeline.
    Event "EVENT" {
        /// The shader array.
        shader_array: bool = [5:1],
        /// The pipeline stage.
        stage: u8 = [6:3],
        /// The event's type.
        id: u8 = [10:6],
    }
    /// An event of a compute pipe.
    EventCs "EVENT_CS" {
        /// Not interpreted.
        data: u16 = [5:11],
    }
    /// An event of the second graphics pipe.
    EventGfx1 "EVENT_GFX1" {
        /// Not interpreted.
        data: u16 = [5:11],
    }
    /// The type of a traced wave's oldest issued instruction that has none yet.
    Inst "INST" {
        /// The slot.
        slot: u8 = [5:4],
        /// The SIMD.
        simd: u8 = [9:2],
        /// The instruction type.
        op: u8 = [11:5],
    }
    /// Where a traced wave goes on after an indirect jump or a trap.
    InstPc "INST_PC" {
        /// The slot.
        slot: u8 = [5:4],
        /// The SIMD.
        simd: u8 = [9:2],
        /// Whether a trap failed.
        trap_error: bool = [15:1],
        /// The address, in units of four bytes.
        pc: u64 = [16:48],
    }
    /// A value written by `s_ttracedata`.
    InstUserdata "INST_USERDATA" {
        /// The shader array.
        shader_array: bool = [5:1],
        /// The compute unit.
        cu: u8 = [6:4],
        /// The slot.
        slot: u8 = [10:4],
        /// The SIMD.
        simd: u8 = [14:2],
        /// The value.
        data: u32 = [16:32],
    }
    /// What each slot of one traced SIMD did in this cycle.
    Issue "ISSUE" {
        /// The SIMD.
        simd: u8 = [5:2],
        /// Two bits for each slot, slot 0 lowest: 0 or one of this type's constants.
        statuses: u32 = [8:20],
    }
    /// A sample of four streamed performance counters.
    Perf "PERF" {
        /// The shader array.
        shader_array: bool = [5:1],
        /// The compute unit.
        cu: u8 = [6:4],
        /// Which four counters.
        bank: u8 = [10:2],
        /// The bank's first counter.
        counter0: u16 = [12:13],
        /// Its second.
        counter1: u16 = [25:13],
        /// Its third.
        counter2: u16 = [38:13],
        /// Its fourth.
        counter3: u16 = [51:13],
    }
    /// A write to a compute register.
    RegCs "REG_CS" {
        /// The pipe.
        pipe: u8 = [5:2],
        /// The micro engine plus one, modulo two.
        me: u8 = [7:2],
        /// The register.
        address: u8 = [9:7],
        /// Its value.
        data: u32 = [16:32],
    }
}

impl Misc {
    /// Only time has passed.
    pub const TIME: u8 = 0;
    /// The clock takes the value of the next [`Timestamp`].
    pub const TIME_RESET: u8 = 1;
    /// The hardware dropped tokens.
    pub const PACKET_LOST: u8 = 2;
    /// A surface was synchronised.
    pub const SURF_SYNC: u8 = 3;
    /// Waves are held up so that the trace can keep pace.
    pub const STALL_BEGIN: u8 = 4;
    /// That hold ends.
    pub const STALL_END: u8 = 5;
    /// Waves are asked to save their context.
    pub const SAVE_CONTEXT: u8 = 6;
    /// Translations are invalidated.
    pub const SHOOT_DOWN: u8 = 7;
}

impl Issue {
    /// The wave is ready but cannot issue.
    pub const STALL: u32 = 1;
    /// The wave issued an instruction, whose type an [`Inst`] token will give.
    pub const INST: u32 = 2;
    /// The wave finished an instruction that needs no execution unit.
    pub const IMMEDIATE: u32 = 3;
}

/// Cycles in one unit of a time delta.
pub(crate) const TICK: i64 = 4;

impl Kind {
    /// The kind of the token that starts with these bits.
    #[inline(always)]
    pub const fn of(token: u64) -> Self {
        Self::ALL[token as usize & 15]
    }

    /// The length in bytes.
    #[inline(always)]
    pub const fn size(self) -> usize {
        const SIZES: [u8; 16] = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];
        SIZES[self as usize] as usize
    }

    /// Where the time delta is.
    #[inline(always)]
    pub const fn delta(self) -> Bits {
        Bits::new(4, if matches!(self, Self::Misc) { 8 } else { 1 })
    }

    pub const fn encoding(self) -> Encoding<Self> {
        Encoding {
            kind: self,
            prefix: self as u8,
            prefix_width: 4,
            length: self.size() as u8 * 8,
            delta: self.delta(),
            delta_bias: 0,
        }
    }
}
