//! `librocprof-trace-decoder.so`: the C interface of AMD's rocprof-trace-decoder 0.2.
//!
//! These functions check pointers and convert records. All decoding is `att-decoder`'s. cbindgen
//! writes the headers from this crate, so its doc comments are the C documentation.

#![allow(unsafe_code, clippy::missing_safety_doc)]

mod code;
mod deliver;
mod handle;
mod isa;
mod parse;
#[cfg(test)]
mod tests;
mod types;

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use att_decoder::{ChunkError, CodeObject};

pub use code::*;
use deliver::Delivery;
use handle::HandleSettings;
use parse::CallerBuffers;
pub use types::*;

/// The version of AMD's interface that this library stands in for.
const VERSION: Version =
    Version { size: size_of::<Version>() as u64, major: 0, minor: 2, patch: 2 };

/// The size of a trace's header.
const HEADER_BYTES: usize = 8;

/// Runs the body of an exported function, so that no panic reaches the caller.
fn guard(body: impl FnOnce() -> Result<(), Status>) -> Status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => Status::SUCCESS,
        Ok(Err(status)) => status,
        Err(_) => Status::ERROR,
    }
}

fn required<T>(argument: Option<T>) -> Result<T, Status> {
    argument.ok_or(Status::ERROR_INVALID_ARGUMENT)
}

/// # Safety
///
/// `data` must be null, or point to `size` bytes that stay unchanged for `'a`.
unsafe fn bytes<'a>(data: *const c_void, size: u64) -> &'a [u8] {
    match isize::try_from(size) {
        // SAFETY: the caller vouches for the bytes, and their number fits an `isize`.
        Ok(size) if !data.is_null() => unsafe {
            std::slice::from_raw_parts(data.cast(), size as usize)
        },
        _ => &[],
    }
}

/// Decodes the buffers that `se_data_callback` hands over, each a whole trace with its own header.
/// All three callbacks get `userdata`, and run on the calling thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_parse_data(
    se_data_callback: SeDataCallback,
    trace_callback: TraceCallback,
    isa_callback: IsaCallback,
    userdata: *mut c_void,
) -> Status {
    guard(|| {
        let buffers = CallerBuffers::From(Bound(required(se_data_callback)?, userdata));
        let source = isa::Callback::new(Bound(required(isa_callback)?, userdata));
        parse::all(buffers, source, |_| {}, Bound(required(trace_callback)?, userdata))
    })
}

/// A static text that explains an INFO record.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_info_string(info: Info) -> *const c_char {
    let text: &CStr = match info {
        Info::NONE => c"NONE",
        Info::DATA_LOST => {
            c"Data Lost: The profiler dropped part of the trace due to bandwidth limitations."
        }
        Info::STITCH_INCOMPLETE => {
            c"Stitch Incomplete: The parser could not fully match a trace token to the underlying disassembly."
        }
        Info::WAVE_INCOMPLETE => c"Wave incomplete: The trace was cutoff before all waves ended.",
        Info::LAST => c"INFO_LAST",
        _ => c"Unknown info parameter.",
    };
    text.as_ptr()
}

/// The static name of a status.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_status_string(status: Status) -> *const c_char {
    let name: &CStr = match status {
        Status::SUCCESS => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS",
        Status::ERROR => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR",
        Status::ERROR_OUT_OF_RESOURCES => {
            c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES"
        }
        Status::ERROR_INVALID_ARGUMENT => {
            c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT"
        }
        Status::ERROR_INVALID_SHADER_DATA => {
            c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA"
        }
        Status::ERROR_NOT_IMPLEMENTED => {
            c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED"
        }
        Status::LAST => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_LAST",
        _ => c"STATUS_UNKNOWN",
    };
    name.as_ptr()
}

/// Fills in the version of the interface.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_get_version(version: *mut Version) -> Status {
    // SAFETY: the caller gives null or room for a version.
    guard(|| unsafe { write(version, || VERSION) })
}

/// # Safety
///
/// `to` must be null or valid for a write.
unsafe fn write<T>(to: *mut T, value: impl FnOnce() -> T) -> Result<(), Status> {
    let to = required(std::ptr::NonNull::new(to))?;
    // SAFETY: it is not null, so the caller vouches for it.
    unsafe { to.write_unaligned(value()) };
    Ok(())
}

/// Makes a handle, which holds code objects, callbacks and the state of a quick scan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_create_handle(handle: *mut Handle) -> Status {
    // SAFETY: the caller gives null or room for a handle.
    guard(|| unsafe { write(handle, handle::create) })
}

/// Frees a handle. Calls that are under way on it run to their end.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_destroy_handle(handle: Handle) -> Status {
    guard(|| handle::destroy(handle))
}

/// Copies an ELF code object for the built-in disassembler. PCs find it by `load_id` or, where the
/// trace has no load markers, by `load_addr`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_codeobj_load(
    handle: Handle,
    load_id: u64,
    load_addr: u64,
    load_size: u64,
    data: *const c_void,
    data_size: u64,
) -> Status {
    guard(|| {
        let state = handle::find(handle)?;
        // SAFETY: the caller gives null or that many bytes.
        let elf = unsafe { bytes(data, data_size) }.to_vec();
        let object = CodeObject::parse(elf.into()).or(Err(Status::ERROR))?;
        state.settings().load(load_id, (load_size != 0).then_some(load_addr), object);
        Ok(())
    })
}

/// Forgets a code object. Parses that are under way keep it.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_codeobj_unload(handle: Handle, load_id: u64) -> Status {
    guard(|| {
        let was_loaded = handle::find(handle)?.settings().unload(load_id);
        if was_loaded { Ok(()) } else { Err(Status::ERROR) }
    })
}

/// Makes later parses take instructions from `callback`. Null restores the built-in disassembler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_set_isa_callback(
    handle: Handle,
    callback: IsaCallback,
    userdata: *mut c_void,
) -> Status {
    guard(|| {
        handle::find(handle)?.settings().isa = callback.map(|callback| Bound(callback, userdata));
        Ok(())
    })
}

/// Makes later parses take their buffers from `callback`. Null restores their `data` argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_set_se_data_callback(
    handle: Handle,
    callback: SeDataCallback,
    userdata: *mut c_void,
) -> Status {
    guard(|| {
        handle::find(handle)?.settings().data = callback.map(|callback| Bound(callback, userdata));
        Ok(())
    })
}

/// Decodes one trace. Several threads may parse on one handle, and callbacks may call any function.
/// Each buffer is decoded with the code that is loaded when the data callback returns it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_parse(
    handle: Handle,
    data: *const c_void,
    data_size: u64,
    trace_callback: TraceCallback,
    userdata: *mut c_void,
) -> Status {
    guard(|| {
        let state = handle::find(handle)?;
        let HandleSettings { code, isa, data: supplier, .. } = state.settings().clone();
        let records = Bound(required(trace_callback)?, userdata);
        // SAFETY: without a data callback, the caller gives null or that many bytes.
        let buffers = supplier.map_or_else(
            || CallerBuffers::One(unsafe { bytes(data, data_size) }),
            CallerBuffers::From,
        );
        match isa {
            Some(isa) => parse::all(buffers, isa::Callback::new(isa), |_| {}, records),
            None => {
                parse::all(buffers, code, |code| *code = state.settings().code.clone(), records)
            }
        }
    })
}

/// Reports the dispatches and pipeline events of one chunk of a trace, with byte offsets and without
/// times. It waits up to 100 ms for the chunk before, and else returns OUT_OF_RESOURCES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_quick_scan(
    handle: Handle,
    chunk_index: u64,
    data: *const c_void,
    data_size: u64,
    trace_callback: TraceCallback,
    userdata: *mut c_void,
) -> Status {
    guard(|| {
        // SAFETY: the caller gives null or that many bytes.
        let chunk = unsafe { bytes(data, data_size) };
        let mut delivery =
            Delivery::for_scan(trace_callback.map(|callback| Bound(callback, userdata)));
        if chunk.is_empty() {
            // This is also how callers probe for the function, with any handle.
            let _ = handle::find(handle).map(|state| state.scan(chunk_index, chunk, &mut delivery));
            return Ok(());
        }
        let state = handle::find(handle)?;
        let is_header_alone = chunk_index == 0 && chunk.len() == HEADER_BYTES;
        if chunk.len() < HEADER_BYTES || (trace_callback.is_none() && !is_header_alone) {
            return Err(Status::ERROR_INVALID_ARGUMENT);
        }
        match state.scan(chunk_index, chunk, &mut delivery) {
            Ok(()) | Err(ChunkError::NotATrace) => delivery.outcome(),
            Err(_) => Err(Status::ERROR_OUT_OF_RESOURCES),
        }
    })
}

/// Writes a standalone trace of the bytes from `offset_begin` up to `offset_end` of a chunk.
/// `*size_out` is the room at `data_out` on entry, and on return the size written or needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_build_standalone(
    handle: Handle,
    chunk_index: u64,
    data: *const c_void,
    data_size: u64,
    offset_begin: u64,
    offset_end: u64,
    data_out: *mut c_void,
    size_out: *mut u64,
) -> Status {
    guard(|| {
        // SAFETY: the caller gives null or that many bytes.
        let chunk = unsafe { bytes(data, data_size) };
        let is_within = offset_begin.saturating_add(HEADER_BYTES as u64) < offset_end
            && offset_end <= chunk.len() as u64;
        if !is_within || data_out.is_null() || size_out.is_null() {
            return Err(Status::ERROR_INVALID_ARGUMENT);
        }
        let range = offset_begin as usize..offset_end as usize;
        let trace =
            handle::find(handle)?.cut(chunk_index, chunk, range).map_err(|error| match error {
                ChunkError::NotATrace => Status::ERROR_NOT_IMPLEMENTED,
                _ => Status::ERROR_INVALID_ARGUMENT,
            })?;
        // SAFETY: it is not null, so it points to the caller's size.
        let room = unsafe { size_out.replace(trace.len() as u64) };
        if room < trace.len() as u64 {
            return Err(Status::ERROR_OUT_OF_RESOURCES);
        }
        // SAFETY: the caller has that much room at `data_out`, and `trace` is our own.
        unsafe { data_out.cast::<u8>().copy_from_nonoverlapping(trace.as_ptr(), trace.len()) };
        Ok(())
    })
}

/// A callback with its user data.
#[derive(Clone, Copy, Debug)]
struct Bound<F>(F, *mut c_void);

// SAFETY: the pointer is only handed back to its callback. Whoever registers one on a handle agrees
// that it runs on the threads that parse with that handle.
unsafe impl<F: Send> Send for Bound<F> {}
