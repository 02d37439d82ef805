//! The types of the C interface. The header is generated from this file.
//!
//! A line `C: ...` in a doc comment gives a type's C name, or a field's C declaration.

use std::ffi::{c_char, c_int, c_void};

/// Declares a C enum, which can hold any number.
macro_rules! c_enum {
    ($(#[$meta:meta])* $name:ident $prefix:literal { $($variant:ident = $value:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub(crate) c_int);

        #[allow(dead_code)]
        impl $name {
            $(pub(crate) const $variant: Self = Self($value);)*
        }
    };
}

c_enum! {
    /// The result of a call.
    /// C: rocprofsys_user_error_t
    Code "ROCPROFSYS_USER_" {
        SUCCESS = 0, ERROR_NO_BINDING = 1, ERROR_BAD_VALUE = 2, ERROR_INVALID_CATEGORY = 3,
        ERROR_INTERNAL = 4, ERROR_LAST = 5,
    }
}

c_enum! {
    /// How new callbacks combine with those that are bound.
    /// C: rocprofsys_user_configure_mode_t
    ConfigureMode "ROCPROFSYS_USER_" {
        UNION_CONFIG = 0, REPLACE_CONFIG = 1, INTERSECT_CONFIG = 2, CONFIGURE_MODE_LAST = 3,
    }
}

c_enum! {
    /// What an annotation's value is. Text and pointers are the value itself, and numbers lie behind it.
    /// C: rocprofsys_annotation_type_t
    AnnotationType "ROCPROFSYS_" {
        VALUE_NONE = 0, VALUE_CSTR = 1, VALUE_SIZE_T = 2, VALUE_INT64 = 3, VALUE_UINT64 = 4,
        VALUE_FLOAT64 = 5, VALUE_VOID_P = 6, VALUE_INT32 = 7, VALUE_UINT32 = 8, VALUE_FLOAT32 = 9,
        VALUE_INT16 = 10, VALUE_UINT16 = 11, VALUE_LAST = 12,
        STRING = 1, SIZE_T = 2, INT64 = 3, I64 = 3, UINT64 = 4, U64 = 4, FLOAT64 = 5, FP64 = 5,
        VOID_P = 6, PTR = 6, INT32 = 7, I32 = 7, UINT32 = 8, U32 = 8, FLOAT32 = 9, FP32 = 9,
        INT16 = 10, I16 = 10, UINT16 = 11, U16 = 11,
    }
}

/// A named value.
/// C: rocprofsys_annotation_t
#[derive(Debug)]
#[repr(C)]
pub struct Annotation {
    name: *const c_char,
    /// C: uintptr_t type
    kind: usize,
    value: *mut c_void,
}

/// A callback that starts or stops tracing. Every callback returns 0 for success.
/// C: rocprofsys_trace_func_t
pub type TraceCallback = Option<TraceFunction>;
pub(crate) type TraceFunction = unsafe extern "C" fn() -> c_int;

/// A callback for a region or a progress point.
/// C: rocprofsys_region_func_t
pub type RegionCallback = Option<RegionFunction>;
pub(crate) type RegionFunction = unsafe extern "C" fn(name: *const c_char) -> c_int;

/// The same, with annotations.
/// C: rocprofsys_annotated_region_func_t
pub type AnnotatedCallback = Option<AnnotatedFunction>;
pub(crate) type AnnotatedFunction =
    unsafe extern "C" fn(name: *const c_char, annotations: *mut Annotation, count: usize) -> c_int;

/// A callback or null for each function.
/// C: rocprofsys_user_callbacks_t
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Callbacks {
    /// C: rocprofsys_trace_func_t start_trace, stop_trace, start_thread_trace, stop_thread_trace
    pub(crate) switches: [TraceCallback; 4],
    /// C: rocprofsys_region_func_t push_region, pop_region, progress
    pub(crate) named: [RegionCallback; 3],
    /// C: rocprofsys_annotated_region_func_t push_annotated_region, pop_annotated_region, annotated_progress
    pub(crate) annotated: [AnnotatedCallback; 3],
}
