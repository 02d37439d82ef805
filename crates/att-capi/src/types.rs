//! The types of the C interface, from which cbindgen writes the header. Their C names are in
//! `cbindgen.toml`.
//!
//! A C enum can hold any number, so `open_enum` turns each of these into an integer with constants.

// The constants are spelled as in C, and some of them only C uses.
#![allow(non_camel_case_types, clippy::upper_case_acronyms, dead_code, missing_docs)]

use std::ffi::{c_char, c_void};

use open_enum::open_enum;

/// The result of a call.
/// cbindgen:rename-all=prefix:ROCPROFILER_THREAD_TRACE_DECODER_STATUS_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Status {
    SUCCESS = 0,
    ERROR = 1,
    ERROR_OUT_OF_RESOURCES = 2,
    ERROR_INVALID_ARGUMENT = 3,
    ERROR_INVALID_SHADER_DATA = 4,
    ERROR_NOT_IMPLEMENTED = 5,
    LAST = 6,
}

/// What the trace callback is given. GFXIP comes in the pointer itself, with a count of 0.
/// cbindgen:rename-all=prefix:ROCPROFILER_THREAD_TRACE_DECODER_RECORD_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum RecordType {
    GFXIP = 0,
    OCCUPANCY = 1,
    PERFEVENT = 2,
    WAVE = 3,
    INFO = 4,
    EVENT = 5,
    SHADERDATA = 6,
    REALTIME = 7,
    RT_FREQUENCY = 8,
    INST_OTHER_SIMD = 9,
    DISPATCH = 10,
    LAST = 11,
}

/// A warning.
/// cbindgen:rename-all=prefix:ROCPROFILER_THREAD_TRACE_DECODER_INFO_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Info {
    NONE = 0,
    DATA_LOST = 1,
    STITCH_INCOMPLETE = 2,
    WAVE_INCOMPLETE = 3,
    LAST = 4,
}

/// What a wave is doing.
/// cbindgen:rename-all=prefix:ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum StateType {
    EMPTY = 0,
    IDLE = 1,
    EXEC = 2,
    WAIT = 3,
    STALL = 4,
    LAST = 5,
}

/// The kind of an instruction. On gfx9, 14 marks one whose type never came.
/// cbindgen:rename-all=prefix:ROCPROFILER_THREAD_TRACE_DECODER_INST_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum InstCategory {
    NONE = 0,
    SMEM = 1,
    SALU = 2,
    VMEM = 3,
    FLAT = 4,
    LDS = 5,
    VALU = 6,
    JUMP = 7,
    NEXT = 8,
    IMMED = 9,
    CONTEXT = 10,
    MESSAGE = 11,
    BVH = 12,
    LAST = 13,
}

/// The numbers of the bits in the flags of shader data.
/// cbindgen:rename-all=prefix:ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum ShaderDataFlag {
    IMM = 0,
    PRIV = 1,
}

/// The kind of an event.
/// cbindgen:rename-all=prefix:ROCPROF_TRACE_DECODER_EVENT_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum EventType {
    NONE = 0,
    CS_PARTIAL_FLUSH = 1,
    BOTTOM_OF_PIPE_TS = 2,
    SAVE_CONTEXT = 3,
    DISPATCH_END = 4,
    CACHE_FLUSH = 5,
    PACKET_LOSS = 6,
    CODE_OBJECT_LOAD = 7,
    CODE_OBJECT_UNLOAD = 8,
    TT_STALL_BEGIN = 9,
    TT_STALL_END = 10,
    TT_FLUSH = 11,
    DIDT_STALL_BEGIN = 12,
    DIDT_STALL_END = 13,
    CLUSTER_BARRIER = 14,
    RESERVED = 15,
    GC_RINSE = 16,
    SPM_SAMPLE = 17,
    LAST = 18,
}

/// The masks of an event's flags.
/// cbindgen:rename-all=prefix:ROCPROF_TRACE_DECODER_EVENT_FLAGS_
#[open_enum(allow_alias)]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum EventFlag {
    NONE = 0,
    PER_PIPE = 1,
    BOP = 2,
    LAST = 2,
}

/// The masks of a dispatch's flags.
/// cbindgen:rename-all=prefix:ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_
#[open_enum(allow_alias)]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum DispatchFlag {
    NONE = 0,
    SCALAR_CACHE_INVALIDATE = 1,
    VECTOR_CACHE_INVALIDATE = 2,
    IS_CTX_RESTORE = 4,
    SCRATCH_ENABLED = 8,
    REALTIME_TS = 16,
    LAST = 16,
}

/// An ELF virtual address in a code object or, with id 0, a GPU address. {0, 0} is no place.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pc {
    pub(crate) address: u64,
    pub(crate) code_object_id: u64,
}

/// Four streamed counters of one compute unit. Bank 1 carries counters 4 to 7.
#[derive(Debug)]
#[repr(C)]
#[allow(non_snake_case)]
pub struct PerfEvent {
    pub(crate) time: i64,
    pub(crate) events0: u16,
    pub(crate) events1: u16,
    pub(crate) events2: u16,
    pub(crate) events3: u16,
    pub(crate) CU: u8,
    pub(crate) bank: u8,
}

/// A wave took or left a slot.
#[derive(Debug)]
#[repr(C)]
pub struct Occupancy {
    pub(crate) pc: Pc,
    pub(crate) time: u64,
    pub(crate) reserved: u8,
    pub(crate) cu: u8,
    pub(crate) simd: u8,
    pub(crate) wave_id: u8,
    /// The bit fields that `cbindgen.toml` declares.
    pub(crate) bits: u32,
}

/// One span of a wave's timeline. Spans lie end to end from the wave's begin.
#[derive(Debug)]
#[repr(C)]
pub struct WaveState {
    pub(crate) r#type: i32,
    pub(crate) duration: i32,
}

/// An executed instruction. It issued at time + stall, and its duration includes the stall.
#[derive(Debug)]
#[repr(C)]
pub struct Inst {
    /// The fields that `cbindgen.toml` declares before `pc`.
    pub(crate) timing: att_records::raw::Timing,
    pub(crate) pc: Pc,
}

/// A traced wave. Its arrays are valid only during the callback.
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
#[derive(Debug)]
#[repr(C)]
pub struct Realtime {
    pub(crate) shader_clock: i64,
    pub(crate) realtime_clock: u64,
    pub(crate) reserved: u64,
}

/// A value written by s_ttracedata.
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
#[derive(Debug)]
#[repr(C)]
pub struct OtherSimd {
    pub(crate) size: u64,
    pub(crate) time: i64,
    pub(crate) cycles: u16,
    pub(crate) wgp: u8,
    pub(crate) category: u8,
}

/// The payload of a CLUSTER_BARRIER event.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ClusterBarrier {
    pub(crate) cluster_id: i32,
    pub(crate) barrier_id: i32,
}

/// What an event says besides its type.
#[allow(missing_debug_implementations)]
#[repr(C)]
pub union EventPayload {
    pub(crate) raw: u64,
    pub(crate) code_object_id: u64,
    pub(crate) cluster_barrier: ClusterBarrier,
}

/// An event. A quick scan gives its byte offset, and a parse its time.
#[allow(missing_debug_implementations)]
#[repr(C)]
pub struct Event {
    pub(crate) size: u64,
    pub(crate) time: i64,
    pub(crate) r#type: EventType,
    pub(crate) me_id: u8,
    pub(crate) pipe_id: u8,
    pub(crate) flags: u16,
    pub(crate) payload: EventPayload,
    pub(crate) byte_offset: u64,
}

/// A kernel launch. A quick scan gives its byte offset, and a parse its time.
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
    pub(crate) thread_dim_x: u32,
    pub(crate) thread_dim_y: u32,
    pub(crate) thread_dim_z: u32,
    pub(crate) dispatch_pkt_addr: u64,
    pub(crate) byte_offset: u64,
    pub(crate) entry_point: Pc,
}

/// Names a decoder. Values are never reused, and 0 is none.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Handle {
    pub(crate) handle: u64,
}

/// The version of the interface.
#[derive(Debug)]
#[repr(C)]
pub struct Version {
    pub(crate) size: u64,
    pub(crate) major: u32,
    pub(crate) minor: u32,
    pub(crate) patch: u32,
}

/// Takes `count` records of one type. Only a quick scan heeds the result, and stops at a failure.
pub type TraceCallback = Option<
    unsafe extern "C" fn(
        record_type: RecordType,
        records: *mut c_void,
        count: u64,
        userdata: *mut c_void,
    ) -> Status,
>;

/// Writes the text at `address`, its length to `*size` and the instruction's length to
/// `*memory_size`. If `*size` is too small, it sets it and returns OUT_OF_RESOURCES.
pub type IsaCallback = Option<
    unsafe extern "C" fn(
        instruction: *mut c_char,
        memory_size: *mut u64,
        size: *mut u64,
        address: Pc,
        userdata: *mut c_void,
    ) -> Status,
>;

/// Points at the next trace, which must last until the next call. A result of 0 ends the parse.
pub type SeDataCallback = Option<
    unsafe extern "C" fn(buffer: *mut *mut u8, buffer_size: *mut u64, userdata: *mut c_void) -> u64,
>;

/// An instruction of a loaded code object. Its texts last only during the callback.
#[derive(Debug)]
#[repr(C)]
pub struct InstructionText {
    pub(crate) text: *const c_char,
    /// `file:line`, with ` -> file:line` for each call through which it was inlined. It can be empty.
    pub(crate) source: *const c_char,
    /// In bytes.
    pub(crate) size: u64,
    pub(crate) file_offset: u64,
}

/// A function of a loaded code object. Its name lasts only during the callback.
#[derive(Debug)]
#[repr(C)]
pub struct Function {
    /// As the symbol table has it, so usually mangled.
    pub(crate) name: *const c_char,
    /// The ELF virtual address.
    pub(crate) address: u64,
    /// In bytes.
    pub(crate) size: u64,
    pub(crate) file_offset: u64,
}

/// What a marker's id stands for.
/// cbindgen:rename-all=prefix:ATT_DECODER_MARKER_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum MarkerKind {
    FUNCTION = 0,
    KERNEL = 1,
    USER_SCOPE = 2,
    POINT = 3,
}

/// The name of a marker of an instrumented kernel. Its texts last only during the callback.
#[derive(Debug)]
#[repr(C)]
pub struct Marker {
    pub(crate) name: *const c_char,
    /// As an instruction's.
    pub(crate) source: *const c_char,
    pub(crate) kind: MarkerKind,
    /// A kernel has none, and gets 0.
    pub(crate) id: u32,
    /// How many words of data follow each such marker.
    pub(crate) payload_words: u32,
}

/// Takes an instruction.
pub type InstructionCallback =
    Option<unsafe extern "C" fn(instruction: *const InstructionText, userdata: *mut c_void)>;

/// Takes a function.
pub type FunctionCallback =
    Option<unsafe extern "C" fn(function: *const Function, userdata: *mut c_void)>;

/// Takes the name of a marker.
pub type MarkerCallback =
    Option<unsafe extern "C" fn(marker: *const Marker, userdata: *mut c_void)>;

// The first three callbacks once they are known not to be null. cbindgen cannot see through an `Option`
// of these names, so each signature is there twice.
pub(crate) type TraceFunction =
    unsafe extern "C" fn(RecordType, *mut c_void, u64, *mut c_void) -> Status;
pub(crate) type IsaFunction =
    unsafe extern "C" fn(*mut c_char, *mut u64, *mut u64, Pc, *mut c_void) -> Status;
pub(crate) type SeDataFunction = unsafe extern "C" fn(*mut *mut u8, *mut u64, *mut c_void) -> u64;
