//! The types of the C interface, from which cbindgen writes the header. Their C names are in
//! `cbindgen.toml`.
//!
//! A C enum can hold any number, so `open_enum` turns each of these into an integer with constants.

// The constants are spelled as in C, and some of them only C uses.
#![allow(non_camel_case_types, clippy::upper_case_acronyms, dead_code, missing_docs)]

use std::ffi::{c_char, c_int, c_void};

use open_enum::open_enum;

/// The result of a call.
/// cbindgen:rename-all=prefix:ROCPROFSYS_USER_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Code {
    SUCCESS = 0,
    ERROR_NO_BINDING = 1,
    ERROR_BAD_VALUE = 2,
    ERROR_INVALID_CATEGORY = 3,
    ERROR_INTERNAL = 4,
    ERROR_LAST = 5,
}

/// How new callbacks combine with those that are bound.
/// cbindgen:rename-all=prefix:ROCPROFSYS_USER_
#[open_enum]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum ConfigureMode {
    UNION_CONFIG = 0,
    REPLACE_CONFIG = 1,
    INTERSECT_CONFIG = 2,
    CONFIGURE_MODE_LAST = 3,
}

/// What an annotation's value is. Text and pointers are the value itself, and numbers lie behind it.
/// cbindgen:rename-all=prefix:ROCPROFSYS_
#[open_enum(allow_alias)]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum AnnotationType {
    VALUE_NONE = 0,
    VALUE_CSTR = 1,
    VALUE_SIZE_T = 2,
    VALUE_INT64 = 3,
    VALUE_UINT64 = 4,
    VALUE_FLOAT64 = 5,
    VALUE_VOID_P = 6,
    VALUE_INT32 = 7,
    VALUE_UINT32 = 8,
    VALUE_FLOAT32 = 9,
    VALUE_INT16 = 10,
    VALUE_UINT16 = 11,
    VALUE_LAST = 12,
    STRING = 1,
    SIZE_T = 2,
    INT64 = 3,
    I64 = 3,
    UINT64 = 4,
    U64 = 4,
    FLOAT64 = 5,
    FP64 = 5,
    VOID_P = 6,
    PTR = 6,
    INT32 = 7,
    I32 = 7,
    UINT32 = 8,
    U32 = 8,
    FLOAT32 = 9,
    FP32 = 9,
    INT16 = 10,
    I16 = 10,
    UINT16 = 11,
    U16 = 11,
}

/// A named value.
#[derive(Debug)]
#[repr(C)]
pub struct Annotation {
    name: *const c_char,
    r#type: usize,
    value: *mut c_void,
}

/// A callback that starts or stops tracing. Every callback returns 0 for success.
pub type TraceCallback = Option<unsafe extern "C" fn() -> c_int>;

/// A callback for a region or a progress point.
pub type RegionCallback = Option<unsafe extern "C" fn(name: *const c_char) -> c_int>;

/// The same, with annotations.
pub type AnnotatedCallback = Option<
    unsafe extern "C" fn(name: *const c_char, annotations: *mut Annotation, count: usize) -> c_int,
>;

/// A callback or null for each function.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Callbacks {
    pub(crate) start_trace: TraceCallback,
    pub(crate) stop_trace: TraceCallback,
    pub(crate) start_thread_trace: TraceCallback,
    pub(crate) stop_thread_trace: TraceCallback,
    pub(crate) push_region: RegionCallback,
    pub(crate) pop_region: RegionCallback,
    pub(crate) progress: RegionCallback,
    pub(crate) push_annotated_region: AnnotatedCallback,
    pub(crate) pop_annotated_region: AnnotatedCallback,
    pub(crate) annotated_progress: AnnotatedCallback,
}

// The same callbacks once they are known not to be null. cbindgen cannot see through an `Option`
// of these names, so each signature is there twice.
pub(crate) type TraceFunction = unsafe extern "C" fn() -> c_int;
pub(crate) type RegionFunction = unsafe extern "C" fn(*const c_char) -> c_int;
pub(crate) type AnnotatedFunction =
    unsafe extern "C" fn(*const c_char, *mut Annotation, usize) -> c_int;
