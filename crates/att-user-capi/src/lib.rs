//! `librocprof-sys-user.so`: the C interface of the ROCm Systems Profiler user API.
//!
//! cbindgen writes the headers from this crate, so its doc comments are the C documentation.

#![allow(unsafe_code, clippy::missing_safety_doc)]

mod types;

use std::ffi::{CStr, c_char, c_int};

use att_user::Mode;
use att_user::table::{Shared, Table};

pub use types::*;

static BOUND: Shared<TraceFunction, RegionFunction, AnnotatedFunction> = Shared::empty();

/// Moves the callbacks between the C struct and the shared table, whose fields have the same names.
macro_rules! convert {
    ($from:ident as $to:ident) => {
        $to {
            start_trace: $from.start_trace,
            stop_trace: $from.stop_trace,
            start_thread_trace: $from.start_thread_trace,
            stop_thread_trace: $from.stop_thread_trace,
            push_region: $from.push_region,
            pop_region: $from.pop_region,
            progress: $from.progress,
            push_annotated_region: $from.push_annotated_region,
            pop_annotated_region: $from.pop_annotated_region,
            annotated_progress: $from.annotated_progress,
        }
    };
}

/// The result of a call, given that of its callback if one is bound.
fn result_code(result: Option<c_int>) -> c_int {
    match result {
        None => Code::ERROR_NO_BINDING.0,
        Some(0) => Code::SUCCESS.0,
        Some(_) => Code::ERROR_INTERNAL.0,
    }
}

fn switch(callback: TraceCallback) -> c_int {
    // SAFETY: whoever binds a callback vouches that it can be called from any thread.
    result_code(callback.map(|callback| unsafe { callback() }))
}

unsafe fn named(callback: RegionCallback, name: *const c_char) -> c_int {
    // SAFETY: as for `switch`, and the name is a matter between the caller and the callback.
    result_code(callback.map(|callback| unsafe { callback(name) }))
}

unsafe fn annotated(
    callback: AnnotatedCallback,
    name: *const c_char,
    annotations: *mut Annotation,
    count: usize,
) -> c_int {
    // SAFETY: as for `named`.
    result_code(callback.map(|callback| unsafe { callback(name, annotations, count) }))
}

/// Starts tracing of the process.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofsys_user_start_trace() -> c_int {
    switch(BOUND.get(|table| &table.start_trace))
}

/// Stops tracing of the process.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofsys_user_stop_trace() -> c_int {
    switch(BOUND.get(|table| &table.stop_trace))
}

/// Starts tracing of the calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofsys_user_start_thread_trace() -> c_int {
    switch(BOUND.get(|table| &table.start_thread_trace))
}

/// Stops tracing of the calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofsys_user_stop_thread_trace() -> c_int {
    switch(BOUND.get(|table| &table.stop_thread_trace))
}

/// Opens a region.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_push_region(name: *const c_char) -> c_int {
    // SAFETY: the argument is passed on as it came.
    unsafe { named(BOUND.get(|table| &table.push_region), name) }
}

/// Closes a region.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_pop_region(name: *const c_char) -> c_int {
    // SAFETY: the argument is passed on as it came.
    unsafe { named(BOUND.get(|table| &table.pop_region), name) }
}

/// Marks a unit of progress.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_progress(name: *const c_char) -> c_int {
    // SAFETY: the argument is passed on as it came.
    unsafe { named(BOUND.get(|table| &table.progress), name) }
}

/// Opens a region, with annotations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_push_annotated_region(
    name: *const c_char,
    annotations: *mut Annotation,
    count: usize,
) -> c_int {
    // SAFETY: the arguments are passed on as they came.
    unsafe { annotated(BOUND.get(|table| &table.push_annotated_region), name, annotations, count) }
}

/// Closes a region, with annotations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_pop_annotated_region(
    name: *const c_char,
    annotations: *mut Annotation,
    count: usize,
) -> c_int {
    // SAFETY: the arguments are passed on as they came.
    unsafe { annotated(BOUND.get(|table| &table.pop_annotated_region), name, annotations, count) }
}

/// Marks a unit of progress, with annotations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_annotated_progress(
    name: *const c_char,
    annotations: *mut Annotation,
    count: usize,
) -> c_int {
    // SAFETY: the arguments are passed on as they came.
    unsafe { annotated(BOUND.get(|table| &table.annotated_progress), name, annotations, count) }
}

/// Copies the callbacks that are bound.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_get_callbacks(callbacks: *mut Callbacks) -> c_int {
    if callbacks.is_null() {
        return Code::ERROR_BAD_VALUE.0;
    }
    let bound = BOUND.get(|table| table);
    // SAFETY: the caller gives room for a table.
    unsafe { callbacks.write(convert!(bound as Callbacks)) };
    Code::SUCCESS.0
}

/// Changes the callbacks in one step, also while other threads call. Unless `former` is null it
/// receives those that were bound before, even if the mode is invalid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_configure(
    mode: ConfigureMode,
    callbacks: Callbacks,
    former: *mut Callbacks,
) -> c_int {
    let new = convert!(callbacks as Table);
    let (result, old) = match mode {
        ConfigureMode::UNION_CONFIG => (Code::SUCCESS, BOUND.configure(Mode::Union, &new)),
        ConfigureMode::REPLACE_CONFIG => (Code::SUCCESS, BOUND.configure(Mode::Replace, &new)),
        ConfigureMode::INTERSECT_CONFIG => (Code::SUCCESS, BOUND.configure(Mode::Intersect, &new)),
        _ => (Code::ERROR_INVALID_CATEGORY, BOUND.get(|table| table)),
    };
    if !former.is_null() {
        // SAFETY: it is not null, so the caller gives room for a table.
        unsafe { former.write(convert!(old as Callbacks)) };
    }
    result.0
}

/// A static text for a result.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofsys_user_error_string(code: c_int) -> *const c_char {
    let text: &CStr = match Code(code) {
        Code::SUCCESS => c"Success",
        Code::ERROR_NO_BINDING => c"Function pointer not assigned",
        Code::ERROR_BAD_VALUE => c"Invalid value was provided",
        Code::ERROR_INVALID_CATEGORY => c"Invalid user binding category",
        Code::ERROR_INTERNAL => c"An unknown error occurred within rocprof-sys library",
        _ => c"No error",
    };
    text.as_ptr()
}
