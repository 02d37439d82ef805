//! The types of the C interface. The header is generated from this file.
//!
//! A line `C: ...` in a doc comment gives a type's C name, or a field's C declaration.

use std::ffi::{CStr, c_char, c_void};

/// The version of the interface.
pub(crate) const VERSION: [u32; 3] = [0, 2, 2];

/// Declares a C enum, which can hold any number.
macro_rules! c_enum {
    ($(#[$meta:meta])* $name:ident $prefix:literal { $($variant:ident = $value:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub(crate) u32);

        #[allow(dead_code, unreachable_patterns)]
        impl $name {
            $(pub(crate) const $variant: Self = Self($value);)*

            pub(crate) fn name(self) -> Option<&'static CStr> {
                let name = match self.0 {
                    $($value => concat!($prefix, stringify!($variant), "\0"),)*
                    _ => return None,
                };
                CStr::from_bytes_with_nul(name.as_bytes()).ok()
            }
        }
    };
}

c_enum! {
    /// The result of a call.
    /// C: rocprofiler_thread_trace_decoder_status_t
    Status "ROCPROFILER_THREAD_TRACE_DECODER_STATUS_" {
        SUCCESS = 0, ERROR = 1, ERROR_OUT_OF_RESOURCES = 2, ERROR_INVALID_ARGUMENT = 3,
        ERROR_INVALID_SHADER_DATA = 4, ERROR_NOT_IMPLEMENTED = 5, LAST = 6,
    }
}

c_enum! {
    /// What the trace callback is given. GFXIP comes in the pointer itself, with a count of 0.
    /// C: rocprofiler_thread_trace_decoder_record_type_t
    RecordType "ROCPROFILER_THREAD_TRACE_DECODER_RECORD_" {
        GFXIP = 0, OCCUPANCY = 1, PERFEVENT = 2, WAVE = 3, INFO = 4, EVENT = 5, SHADERDATA = 6,
        REALTIME = 7, RT_FREQUENCY = 8, INST_OTHER_SIMD = 9, DISPATCH = 10, LAST = 11,
    }
}

c_enum! {
    /// A warning.
    /// C: rocprofiler_thread_trace_decoder_info_t
    Info "ROCPROFILER_THREAD_TRACE_DECODER_INFO_" {
        NONE = 0, DATA_LOST = 1, STITCH_INCOMPLETE = 2, WAVE_INCOMPLETE = 3, LAST = 4,
    }
}

c_enum! {
    /// What a wave is doing.
    /// C: rocprofiler_thread_trace_decoder_wstate_type_t
    StateType "ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_" {
        EMPTY = 0, IDLE = 1, EXEC = 2, WAIT = 3, STALL = 4, LAST = 5,
    }
}

c_enum! {
    /// The kind of an instruction. On gfx9, 14 marks one whose type never came.
    /// C: rocprofiler_thread_trace_decoder_inst_category_t
    InstCategory "ROCPROFILER_THREAD_TRACE_DECODER_INST_" {
        NONE = 0, SMEM = 1, SALU = 2, VMEM = 3, FLAT = 4, LDS = 5, VALU = 6, JUMP = 7, NEXT = 8,
        IMMED = 9, CONTEXT = 10, MESSAGE = 11, BVH = 12, LAST = 13,
    }
}

c_enum! {
    /// The numbers of the bits in the flags of shader data.
    /// C: rocprofiler_thread_trace_decoder_shaderdata_flags_t
    ShaderDataFlag "ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_" { IMM = 0, PRIV = 1, }
}

c_enum! {
    /// The kind of an event.
    /// C: rocprofiler_thread_trace_decoder_event_type_t
    EventType "ROCPROF_TRACE_DECODER_EVENT_" {
        NONE = 0, CS_PARTIAL_FLUSH = 1, BOTTOM_OF_PIPE_TS = 2, SAVE_CONTEXT = 3, DISPATCH_END = 4,
        CACHE_FLUSH = 5, PACKET_LOSS = 6, CODE_OBJECT_LOAD = 7, CODE_OBJECT_UNLOAD = 8,
        TT_STALL_BEGIN = 9, TT_STALL_END = 10, TT_FLUSH = 11, DIDT_STALL_BEGIN = 12,
        DIDT_STALL_END = 13, CLUSTER_BARRIER = 14, RESERVED = 15, GC_RINSE = 16, SPM_SAMPLE = 17,
        LAST = 18,
    }
}

c_enum! {
    /// The masks of an event's flags.
    /// C: rocprofiler_thread_trace_decoder_event_flags_t
    EventFlag "ROCPROF_TRACE_DECODER_EVENT_FLAGS_" { NONE = 0, PER_PIPE = 1, BOP = 2, LAST = 2, }
}

c_enum! {
    /// The masks of a dispatch's flags.
    /// C: rocprofiler_thread_trace_decoder_dispatch_flags_t
    DispatchFlag "ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_" {
        NONE = 0, SCALAR_CACHE_INVALIDATE = 1, VECTOR_CACHE_INVALIDATE = 2, IS_CTX_RESTORE = 4,
        SCRATCH_ENABLED = 8, REALTIME_TS = 16, LAST = 16,
    }
}

/// An ELF virtual address in a code object or, with id 0, a GPU address. {0, 0} is no place.
/// C: rocprofiler_thread_trace_decoder_pc_t
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pc {
    pub(crate) address: u64,
    pub(crate) code_object_id: u64,
}

/// Four streamed counters of one compute unit. Bank 1 carries counters 4 to 7.
/// C: rocprofiler_thread_trace_decoder_perfevent_t
#[derive(Debug)]
#[repr(C)]
pub struct PerfEvent {
    pub(crate) time: i64,
    /// C: uint16_t events0, events1, events2, events3
    pub(crate) events: [u16; 4],
    /// C: uint8_t CU
    pub(crate) cu: u8,
    pub(crate) bank: u8,
}

/// A wave took or left a slot.
/// C: rocprofiler_thread_trace_decoder_occupancy_t
#[derive(Debug)]
#[repr(C)]
pub struct Occupancy {
    pub(crate) pc: Pc,
    pub(crate) time: u64,
    pub(crate) reserved: u8,
    pub(crate) cu: u8,
    pub(crate) simd: u8,
    pub(crate) wave_id: u8,
    /// C: uint32_t start : 1, me_id : 3, pipe_id : 4, is_ext : 1, workgroup_id : 7, cluster_id : 5, _rsvd : 11
    pub(crate) bits: u32,
}

/// One span of a wave's timeline. Spans lie end to end from the wave's begin.
/// C: rocprofiler_thread_trace_decoder_wave_state_t
#[derive(Debug)]
#[repr(C)]
pub struct WaveState {
    /// C: int32_t type
    pub(crate) kind: i32,
    pub(crate) duration: i32,
}

/// An executed instruction. It issued at time + stall, and its duration includes the stall.
/// C: rocprofiler_thread_trace_decoder_inst_t
#[derive(Debug)]
#[repr(C)]
pub struct Inst {
    /// C: uint32_t category : 8, stall : 24; int32_t duration; int64_t time
    pub(crate) timing: att_records::raw::Timing,
    pub(crate) pc: Pc,
}

/// A traced wave. Its arrays are valid only during the callback.
/// C: rocprofiler_thread_trace_decoder_wave_t
#[derive(Debug)]
#[repr(C)]
pub struct Wave {
    pub(crate) cu: u8,
    pub(crate) simd: u8,
    pub(crate) wave_id: u8,
    pub(crate) contexts: u8,
    pub(crate) dispatcher: u8,
    pub(crate) workgroup_id: u8,
    pub(crate) cluster_id: u8,
    pub(crate) reserved: u8,
    pub(crate) size: u64,
    pub(crate) begin_time: i64,
    pub(crate) end_time: i64,
    pub(crate) timeline_size: u64,
    pub(crate) instructions_size: u64,
    pub(crate) timeline_array: *mut WaveState,
    pub(crate) instructions_array: *mut Inst,
}

/// A reading of the constant-rate clock.
/// C: rocprofiler_thread_trace_decoder_realtime_t
#[derive(Debug)]
#[repr(C)]
pub struct Realtime {
    pub(crate) shader_clock: i64,
    pub(crate) realtime_clock: u64,
    pub(crate) reserved: u64,
}

/// A value written by s_ttracedata.
/// C: rocprofiler_thread_trace_decoder_shaderdata_t
#[derive(Debug)]
#[repr(C)]
pub struct ShaderData {
    pub(crate) time: i64,
    pub(crate) value: u64,
    pub(crate) cu: u8,
    pub(crate) simd: u8,
    pub(crate) wave_id: u8,
    pub(crate) flags: u8,
    pub(crate) reserved: u32,
}

/// A memory instruction of the neighbouring SIMD.
/// C: rocprofiler_thread_trace_decoder_inst_other_simd_t
#[derive(Debug)]
#[repr(C)]
pub struct OtherSimd {
    pub(crate) size: u64,
    pub(crate) time: i64,
    pub(crate) cycles: u16,
    pub(crate) wgp: u8,
    pub(crate) category: u8,
}

/// An event. A quick scan gives its byte offset, and a parse its time.
/// C: rocprofiler_thread_trace_decoder_event_t
#[derive(Debug)]
#[repr(C)]
pub struct Event {
    pub(crate) size: u64,
    pub(crate) time: i64,
    /// C: rocprofiler_thread_trace_decoder_event_type_t type
    pub(crate) kind: EventType,
    pub(crate) me_id: u8,
    pub(crate) pipe_id: u8,
    pub(crate) flags: u16,
    /// C: union { uint64_t raw, code_object_id; struct { int32_t cluster_id, barrier_id; } cluster_barrier; } payload
    pub(crate) payload: u64,
    pub(crate) byte_offset: u64,
}

/// A kernel launch. A quick scan gives its byte offset, and a parse its time.
/// C: rocprofiler_thread_trace_decoder_dispatch_t
#[derive(Debug)]
#[repr(C)]
pub struct Dispatch {
    pub(crate) size: u64,
    pub(crate) time: i64,
    pub(crate) me_id: u8,
    pub(crate) pipe_id: u8,
    pub(crate) user_sgprs: u16,
    pub(crate) flags: i32,
    pub(crate) vgprs: u32,
    pub(crate) sgprs: u32,
    pub(crate) lds_size: u32,
    /// C: uint32_t thread_dim_x, thread_dim_y, thread_dim_z
    pub(crate) thread_dim: [u32; 3],
    pub(crate) dispatch_pkt_addr: u64,
    pub(crate) byte_offset: u64,
    pub(crate) entry_point: Pc,
}

/// Names a decoder. Values are never reused, and 0 is none.
/// C: rocprof_trace_decoder_handle_t
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Handle {
    pub(crate) handle: u64,
}

/// The version of the interface.
/// C: rocprof_trace_decoder_version_t
#[derive(Debug)]
#[repr(C)]
pub struct Version {
    pub(crate) size: u64,
    pub(crate) major: u32,
    pub(crate) minor: u32,
    pub(crate) patch: u32,
}

/// Takes `count` records of one type. Only a quick scan heeds the result, and stops at a failure.
/// C: rocprof_trace_decoder_trace_callback_t
pub type TraceCallback = Option<TraceFunction>;
pub(crate) type TraceFunction = unsafe extern "C" fn(
    record_type: RecordType,
    records: *mut c_void,
    count: u64,
    userdata: *mut c_void,
) -> Status;

/// Writes the text at `address`, its length to `*size` and the instruction's length to
/// `*memory_size`. If `*size` is too small, it sets it and returns OUT_OF_RESOURCES.
/// C: rocprof_trace_decoder_isa_callback_t
pub type IsaCallback = Option<IsaFunction>;
pub(crate) type IsaFunction = unsafe extern "C" fn(
    instruction: *mut c_char,
    memory_size: *mut u64,
    size: *mut u64,
    address: Pc,
    userdata: *mut c_void,
) -> Status;

/// Points at the next trace, which must last until the next call. A result of 0 ends the parse.
/// C: rocprof_trace_decoder_se_data_callback_t
pub type SeDataCallback = Option<SeDataFunction>;
pub(crate) type SeDataFunction =
    unsafe extern "C" fn(buffer: *mut *mut u8, buffer_size: *mut u64, userdata: *mut c_void) -> u64;
