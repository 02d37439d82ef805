//! The declaration of the fields of gfx10 to gfx1250 tokens.

use crate::declare::payloads;
use crate::{Generation, HeaderError};

payloads! {
    /// An instruction of a traced wave, or of the neighbouring SIMD.
    Inst "INST" {
        /// Whether it is the second half of a wave64 instruction.
        wave64_high: bool = [7:1, 7:1, 6:1, 0:0],
        /// The slot.
        slot: u8 = [8:5, 8:5, 7:5, 7:5],
        /// The kind of instruction.
        op: u16 = [13:7, 13:7, 12:8, 12:9],
    }
    /// A one-cycle vector instruction of a traced wave.
    ValuInst "VALU_INST" {
        /// Whether it is the second half of a wave64 instruction.
        wave64_high: bool = [6:1, 6:1, 6:1, 0:0],
        /// The slot. On gfx1250 the token names one of the five slots that were last active, and
        /// the lexer fills in which that is, or 31 if there is none.
        slot: u8 = [7:5],
    }
    /// One traced wave finished an instruction that needs no execution unit.
    ImmOne "IMM_ONE" {
        /// The slot.
        slot: u8 = [7:5, 7:5, 7:5, 10:5],
    }
    /// Several traced waves finished such an instruction.
    Immediate "IMMEDIATE" {
        /// One bit for each slot.
        slots: u16 = [8:16],
    }
    /// Traced waves are ready but cannot issue. Up to gfx11 this holds from the cycle before.
    WaveReady "WAVE_READY" {
        /// One bit for each slot.
        slots: u16 = [8:16],
    }
    /// Where a traced wave goes on after an indirect jump or a trap.
    NewPc "NEW_PC" {
        /// The slot.
        slot: u8 = [11:5],
        /// The address, in units of four bytes.
        pc: u64 = [16:46, 16:46, 16:55, 16:55],
        /// Whether a trap failed.
        error: bool = [62:1, 62:1, 71:1, 71:1],
    }
    /// A wave takes a slot, or its context is saved or restored.
    WaveStart "WAVE_START" {
        /// The shader array.
        shader_array: bool = [7:1],
        /// The SIMD.
        simd: u8 = [8:2],
        /// The workgroup processor.
        wgp: u8 = [10:3, 10:3, 10:4, 10:4],
        /// The slot.
        slot: u8 = [13:5, 13:5, 15:5, 15:5],
        /// The queue that launched it.
        queue: u8 = [18:3, 18:3, 0:0, 0:0],
        /// The pipe that launched it.
        pipe: u8 = [21:2, 21:2, 20:2, 20:2],
        /// The micro engine that launched it.
        me: u8 = [23:1, 23:1, 22:1, 22:1],
        /// Its lanes. Values from 66 to 75 mark a context save or restore.
        count: u8 = [25:7],
    }
    /// A [`WaveStart`] with more to say. From gfx12 on, [`Extension`] bytes can follow it.
    WaveStartExt "WAVE_START_EXT" {
        /// The shader array.
        shader_array: bool = [7:1],
        /// The SIMD.
        simd: u8 = [8:2],
        /// The workgroup processor.
        wgp: u8 = [10:3, 10:3, 10:4, 10:4],
        /// The slot.
        slot: u8 = [13:5, 13:5, 15:5, 15:5],
        /// The queue that launched it.
        queue: u8 = [18:3, 18:3, 0:0, 0:0],
        /// The pipe that launched it.
        pipe: u8 = [21:2, 21:2, 20:2, 20:2],
        /// The micro engine that launched it.
        me: u8 = [23:1, 23:1, 22:1, 22:1],
        /// Its lanes. Values from 66 to 75 mark a context save or restore.
        count: u8 = [25:7],
        /// Whether the rest describes an allocation, which makes the next three fields void.
        allocation: bool = [0:0, 0:0, 32:1, 32:1],
        /// The hardware's number for its workgroup.
        workgroup: u8 = [0:0, 0:0, 33:5, 33:5],
        /// Whether it is its workgroup's last wave.
        last: bool = [0:0, 0:0, 38:1, 38:1],
        /// Whether it allocates vector registers dynamically.
        dynamic_vgprs: bool = [0:0, 0:0, 39:1, 39:1],
    }
    /// A further byte of the [`WaveStartExt`] before it.
    Extension "EXTENSION" {
        /// Not interpreted.
        data: u8 = [1:7],
    }
    /// Resources are allocated for a wave.
    WaveAlloc "WAVE_ALLOC" {}
    /// A wave leaves its slot.
    WaveEnd "WAVE_END" {
        /// The shader array.
        shader_array: bool = [8:1, 8:1, 8:1, 10:1],
        /// The SIMD.
        simd: u8 = [9:2, 9:2, 9:2, 11:2],
        /// The workgroup processor.
        wgp: u8 = [11:3, 11:3, 11:4, 13:4],
        /// The slot.
        slot: u8 = [15:5, 15:5, 15:5, 17:5],
    }
    /// A value written by `s_ttracedata`.
    ShaderData "SHADER_DATA" {
        /// The shader array.
        shader_array: bool = [8:1, 8:1, 10:1, 10:1],
        /// The SIMD.
        simd: u8 = [9:2, 9:2, 11:2, 11:2],
        /// The workgroup processor.
        wgp: u8 = [11:3, 11:3, 13:4, 13:4],
        /// On gfx11, whether the value is an execution mask instead.
        exec: bool = [14:1, 14:1, 0:0, 0:0],
        /// The slot.
        slot: u8 = [15:5, 15:5, 17:5, 17:5],
        /// The value.
        data: u32 = [20:32, 20:32, 22:32, 22:32],
        /// Not 0 if the trap handler wrote it.
        privilege: u8 = [0:0, 0:0, 54:2, 54:2],
    }
    /// A value written by `s_ttracedata_imm`.
    ShaderDataShort "SHADER_DATA_SHORT" {
        /// The shader array.
        shader_array: bool = [8:1, 8:1, 10:1, 10:1],
        /// The SIMD.
        simd: u8 = [9:2, 9:2, 11:2, 11:2],
        /// The workgroup processor.
        wgp: u8 = [11:3, 11:3, 13:4, 13:4],
        /// On gfx11, whether the value is an execution mask instead.
        exec: bool = [14:1, 14:1, 0:0, 0:0],
        /// The slot.
        slot: u8 = [15:5, 15:5, 17:5, 17:5],
        /// The value.
        data: u8 = [20:8, 20:8, 22:8, 22:8],
        /// Not 0 if the trap handler wrote it.
        privilege: u8 = [0:0, 0:0, 30:2, 30:2],
    }
    /// A register write.
    Reg "REG" {
        /// The pipe.
        pipe: u8 = [7:2],
        /// The micro engine.
        me: u8 = [9:2],
        /// Whether the token before was dropped.
        dropped_previous: bool = [11:1],
        /// The graphics context.
        context: u8 = [12:3],
        /// Whether it is a compute register.
        compute: bool = [15:1],
        /// The register.
        address: u16 = [16:16],
        /// Its value.
        data: u32 = [32:32],
    }
    /// A write to an initiator register. With `initiator` 2 and bit 0 of `data`, a dispatch.
    RegInit "REG_INIT" {
        /// The address space.
        vmid: u8 = [10:4],
        /// The pipe.
        pipe: u8 = [14:2],
        /// The micro engine.
        me: u8 = [16:2],
        /// Which initiator.
        initiator: u8 = [18:2],
        /// Its value.
        data: u32 = [20:32],
        /// Ties the write to an [`EventSync`].
        sync_id: u16 = [52:10],
    }
    /// An event of a pipe.
    Event "EVENT" {
        /// Whether it happened at the bottom of the pipe.
        bottom_of_pipe: bool = [11:1],
        /// The class of event.
        class: u8 = [12:2],
        /// The pipe.
        pipe: u8 = [14:2],
        /// The micro engine.
        me: u8 = [16:2],
        /// Which event.
        id: u8 = [18:6],
    }
    /// An event with a synchronisation id.
    EventSync "EVENT_SYNC" {}
    /// Advances the clock, and can report events of the shader engine.
    Misc "MISC" {
        /// The hardware dropped tokens. Later generations say so in a [`Timestamp`].
        packet_loss: bool = [16:1, 0:0, 0:0, 0:0],
        /// Streaming performance counters were sampled.
        spm_sample: bool = [0:0, 16:1, 16:1, 10:1],
        /// The graphics core's caches were rinsed.
        gc_rinse: bool = [17:1, 17:1, 17:1, 11:1],
        /// Waves are asked to save their context.
        save_context: bool = [19:1, 19:1, 19:1, 12:1],
        /// Waves are held up so that the trace can keep pace.
        stall_begin: bool = [20:1, 20:1, 20:1, 13:1],
        /// That hold ends.
        stall_end: bool = [21:1, 21:1, 21:1, 14:1],
        /// Waves are held up to limit a surge in current.
        didt_stall_begin: bool = [22:1, 22:1, 22:1, 15:1],
        /// That hold ends.
        didt_stall_end: bool = [23:1, 23:1, 23:1, 16:1],
        /// The next launch is the first of a cluster.
        cluster_first: bool = [0:0, 0:0, 0:0, 18:1],
        /// The next launch is the last of a cluster.
        cluster_last: bool = [0:0, 0:0, 0:0, 19:1],
        /// That cluster.
        cluster: u8 = [0:0, 0:0, 0:0, 20:4],
    }
    /// The trace's settings. It is the first token, and can recur.
    Header "HEADER" {
        /// 1 or 2 for gfx10, 3 for gfx11, 4 for gfx12 and 5 for gfx1250.
        version: u8 = [7:6],
        /// The SIMD whose instructions are traced.
        simd: u8 = [13:2],
        /// Its workgroup processor.
        wgp: u8 = [15:3, 15:3, 15:3, 15:4],
        /// Its shader array.
        shader_array: bool = [19:1],
        /// One more than log2 of the cycles of a double-precision instruction.
        double_rate: u8 = [28:4, 28:3, 28:3, 28:3],
        /// Log2 of the factor by which derated double precision is slower.
        double_derate: u8 = [33:3, 33:3, 33:3, 0:0],
        /// Whether the capture rotated between buffers.
        double_buffered: bool = [0:0, 0:0, 43:1, 43:1],
        /// Whether barrier waits may be left out of the trace.
        exclude_barrier_waits: bool = [0:0, 0:0, 59:1, 59:1],
        /// Whether transcendental instructions run at twice the rate.
        fast_transcendentals: bool = [0:0, 0:0, 0:0, 60:1],
    }
    /// A long step of the clock, a reading of the constant-rate clock, or a report of loss.
    Timestamp "TIMESTAMP" {
        /// On gfx10, 1 for a step and 2 for a reading.
        selector: u8 = [14:2, 0:0, 0:0, 0:0],
        /// From gfx11 on, whether `value` is a reading.
        realtime: bool = [0:0, 9:1, 7:1, 7:1],
        /// Whether the hardware dropped tokens. Together with `realtime` it voids the token.
        packet_loss: bool = [0:0, 8:1, 8:1, 8:1],
        /// The step in cycles, or the reading in ticks.
        value: u64 = [16:48, 12:36, 12:52, 12:52],
    }
    /// A short step of the clock.
    Time "TIME" {}
    /// A step of the clock (gfx1250).
    MediumTime "MEDIUM_TIME" {}
    /// An arithmetic unit executed an instruction. Captures by rocprofv3 leave these out.
    AluExec "ALU_EXEC" {
        /// Bit 0 for the scalar unit, bit 1 for the vector unit.
        source: u8 = [6:2],
    }
    /// A memory unit executed an instruction. Captures by rocprofv3 leave these out.
    VmemExec "VMEM_EXEC" {
        /// 0 and 1 for the local data share, 2 and 3 for vector memory.
        source: u8 = [6:2],
    }
    /// The number of active lanes of one traced wave.
    ExecPopcount1 "EXEC_POPCOUNT1" {
        /// The slot.
        slot: u8 = [10:5],
        /// Its active lanes.
        count: u8 = [15:7],
    }
    /// The numbers of active lanes of three traced waves.
    ExecPopcount3 "EXEC_POPCOUNT3" {
        /// The first slot.
        slot0: u8 = [9:5],
        /// Its active lanes.
        count0: u8 = [14:7],
        /// The second slot.
        slot1: u8 = [22:5],
        /// Its active lanes.
        count1: u8 = [27:7],
        /// The third slot.
        slot2: u8 = [35:5],
        /// Its active lanes.
        count2: u8 = [40:7],
    }
    /// How two workgroup processors split their local memory (gfx1250).
    LdsConfig "LDS_CONFIG" {
        /// The first processor.
        wgp0: u8 = [10:4],
        /// Its split.
        split0: u8 = [14:3],
        /// The second processor.
        wgp1: u8 = [17:4],
        /// Its split.
        split1: u8 = [21:3],
    }
    /// Packed utilisation counters.
    UtilCounter "UTIL_COUNTER" {
        /// Not interpreted.
        data: u64 = [9:55, 9:39, 9:39, 9:39],
    }
    /// Padding. A lexer passes over it.
    Nop "NOP" {}
    /// A prefix that no known token has. It is taken to be as short as a token can be.
    Unknown "UNKNOWN" {}
}

impl Header {
    /// A header with the version of `generation`, which should not be gfx9, and no other setting.
    pub fn for_generation(generation: Generation) -> Self {
        Self::default().version(match generation {
            Generation::Gfx9 => 0,
            Generation::Gfx10 => 2,
            Generation::Gfx11 => 3,
            Generation::Gfx12 => 4,
            Generation::Gfx1250 => 5,
        })
    }

    /// The generation that its version stands for.
    pub(crate) fn named_generation(&self) -> Option<Generation> {
        match self.version {
            1 | 2 => Some(Generation::Gfx10),
            3 => Some(Generation::Gfx11),
            4 => Some(Generation::Gfx12),
            5 => Some(Generation::Gfx1250),
            _ => None,
        }
    }

    /// The cycles of a double-precision instruction.
    pub fn double_cycles(&self) -> u32 {
        1 << (self.double_rate % 16).saturating_sub(1)
    }

    /// Reads the header at the start of a trace.
    ///
    /// # Errors
    ///
    /// Fails if `trace` does not start with a header of gfx10 or later.
    pub fn parse(trace: &[u8]) -> Result<Self, HeaderError> {
        match Generation::detect(trace)? {
            Generation::Gfx9 => Err(HeaderError::OtherGeneration(Generation::Gfx9)),
            generation => Ok(Self::read(crate::token::load(trace, 0), generation)),
        }
    }
}

impl Timestamp {
    /// A step of the clock by `cycles`.
    pub fn step(cycles: u64, generation: Generation) -> Self {
        Self::default().selector((generation == Generation::Gfx10).into()).value(cycles)
    }

    /// A reading of the constant-rate clock.
    pub fn reading(ticks: u64, generation: Generation) -> Self {
        match generation {
            Generation::Gfx10 => Self::default().selector(2).value(ticks),
            _ => Self::default().realtime(true).value(ticks),
        }
    }

    /// The cycles by which it advances the clock.
    #[inline]
    pub fn cycles(&self, generation: Generation) -> u64 {
        let is_step = match generation {
            Generation::Gfx10 => self.selector == 1,
            _ => !self.realtime,
        };
        if is_step { self.value } else { 0 }
    }

    /// The reading of the constant-rate clock, if it holds one.
    #[inline]
    pub fn ticks(&self) -> Option<u64> {
        let is_reading = self.selector == 2 || self.realtime && !self.packet_loss;
        (is_reading && self.value != 0).then_some(self.value)
    }

    /// Whether it reports that the hardware dropped tokens.
    #[inline]
    pub fn reports_loss(&self) -> bool {
        self.packet_loss && !self.realtime
    }
}
