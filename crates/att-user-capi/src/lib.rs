//! `librocprof-sys-user.so`: the C interface of the ROCm Systems Profiler user API.
//!
//! The header is generated from this file and from `types.rs`, so their doc comments are the C
//! documentation.

#![allow(unsafe_code, clippy::missing_safety_doc)]

mod types;

use std::ffi::{CStr, c_char, c_int};

use att_user::Mode;
use att_user::table::{Shared, Table};

pub use types::*;

static BOUND: Shared<TraceFunction, RegionFunction, AnnotatedFunction> = Shared::empty();

fn code(result: Option<c_int>) -> c_int {
    match result {
        None => Code::ERROR_NO_BINDING.0,
        Some(0) => Code::SUCCESS.0,
        Some(_) => Code::ERROR_INTERNAL.0,
    }
}

fn switch(index: usize) -> c_int {
    // SAFETY: whoever binds a callback vouches that it can be called from any thread.
    code(BOUND.get(|table| &table.switches[index]).map(|callback| unsafe { callback() }))
}

unsafe fn named(index: usize, name: *const c_char) -> c_int {
    // SAFETY: as for `switch`, and the name is a matter between the caller and the callback.
    code(BOUND.get(|table| &table.named[index]).map(|callback| unsafe { callback(name) }))
}

unsafe fn annotated(
    index: usize,
    name: *const c_char,
    annotations: *mut Annotation,
    count: usize,
) -> c_int {
    let callback = BOUND.get(|table| &table.annotated[index]);
    // SAFETY: as for `named`.
    code(callback.map(|callback| unsafe { callback(name, annotations, count) }))
}

/// Starts tracing of the process.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofsys_user_start_trace() -> c_int {
    switch(0)
}

/// Stops tracing of the process.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofsys_user_stop_trace() -> c_int {
    switch(1)
}

/// Starts tracing of the calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofsys_user_start_thread_trace() -> c_int {
    switch(2)
}

/// Stops tracing of the calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofsys_user_stop_thread_trace() -> c_int {
    switch(3)
}

/// Opens a region.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_push_region(name: *const c_char) -> c_int {
    // SAFETY: the argument is passed on as it came.
    unsafe { named(0, name) }
}

/// Closes a region.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_pop_region(name: *const c_char) -> c_int {
    // SAFETY: the argument is passed on as it came.
    unsafe { named(1, name) }
}

/// Marks a unit of progress.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_progress(name: *const c_char) -> c_int {
    // SAFETY: the argument is passed on as it came.
    unsafe { named(2, name) }
}

/// Opens a region, with annotations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_push_annotated_region(
    name: *const c_char,
    annotations: *mut Annotation,
    count: usize,
) -> c_int {
    // SAFETY: the arguments are passed on as they came.
    unsafe { annotated(0, name, annotations, count) }
}

/// Closes a region, with annotations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_pop_annotated_region(
    name: *const c_char,
    annotations: *mut Annotation,
    count: usize,
) -> c_int {
    // SAFETY: the arguments are passed on as they came.
    unsafe { annotated(1, name, annotations, count) }
}

/// Marks a unit of progress, with annotations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_annotated_progress(
    name: *const c_char,
    annotations: *mut Annotation,
    count: usize,
) -> c_int {
    // SAFETY: the arguments are passed on as they came.
    unsafe { annotated(2, name, annotations, count) }
}

/// Copies the callbacks that are bound.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_get_callbacks(callbacks: *mut Callbacks) -> c_int {
    if callbacks.is_null() {
        return Code::ERROR_BAD_VALUE.0;
    }
    let none = Callbacks { switches: [None; 4], named: [None; 3], annotated: [None; 3] };
    // SAFETY: the caller gives room for a table.
    unsafe { rocprofsys_user_configure(ConfigureMode::UNION_CONFIG, none, callbacks) }
}

/// Changes the callbacks in one step, also while other threads call. Unless `former` is null it
/// receives those that were bound before, even if the mode is invalid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofsys_user_configure(
    mode: ConfigureMode,
    callbacks: Callbacks,
    former: *mut Callbacks,
) -> c_int {
    let Callbacks { switches, named, annotated } = callbacks;
    let new = Table { switches, named, annotated };
    let (result, Table { switches, named, annotated }) = match mode {
        ConfigureMode::UNION_CONFIG => (Code::SUCCESS, BOUND.configure(Mode::Union, &new)),
        ConfigureMode::REPLACE_CONFIG => (Code::SUCCESS, BOUND.configure(Mode::Replace, &new)),
        ConfigureMode::INTERSECT_CONFIG => (Code::SUCCESS, BOUND.configure(Mode::Intersect, &new)),
        _ => (Code::ERROR_INVALID_CATEGORY, BOUND.get(|table| table)),
    };
    if !former.is_null() {
        // SAFETY: it is not null, so the caller gives room for a table.
        unsafe { former.write(Callbacks { switches, named, annotated }) };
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
