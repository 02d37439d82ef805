//! The C libraries: their headers, their layout for installation, and their test clients.

pub(crate) mod clients;
pub(crate) mod dist;
pub(crate) mod headers;

struct Library {
    package: &'static str,
    /// What follows `-l`. It also names the pkg-config file and the CMake package.
    name: &'static str,
    /// The folder of its headers, in its crate's `include`.
    headers: &'static str,
    /// The generated header with its types, and the one with its functions.
    types_header: &'static str,
    functions_header: &'static str,
    version: &'static str,
    /// The versions of the links to it. The last is in its SONAME.
    links: &'static [&'static str],
    /// Whether it also comes as a static library.
    has_archive: bool,
}

const LIBRARIES: [Library; 2] = [
    Library {
        package: "att-capi",
        name: "rocprof-trace-decoder",
        headers: "rocprof_trace_decoder",
        types_header: "trace_decoder_types.h",
        functions_header: "rocprof_trace_decoder.h",
        version: "0.2.2",
        links: &["", ".0", ".0.2"],
        has_archive: true,
    },
    Library {
        package: "att-user-capi",
        name: "rocprof-sys-user",
        headers: "rocprofiler-systems",
        types_header: "types.h",
        functions_header: "user.h",
        version: "1.2.0",
        links: &["", ".1"],
        // A program and the profiler that is loaded into it must share one table of callbacks.
        has_archive: false,
    },
];
