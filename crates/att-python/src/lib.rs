//! `att_decoder._native`, which only the Python package beside it uses.
//!
//! Reports cross as the JSON that `att` prints, so that the two cannot differ, and tables as Arrow streams.
//! `python/att_decoder/_native.pyi` has the signatures.

mod answer;
mod batches;
mod capture;
mod failure;
mod layers;
mod reader;
mod work;

/// The system's allocator gives each batch back at once, and every page of the next then costs a fault. Tuning
/// it, as `att` does, would affect the whole interpreter. This one serves only this library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule(name = "_native")]
mod native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::capture::Capture;
    #[pymodule_export]
    use crate::layers::{Lexer, disassemble};
    #[pymodule_export]
    use crate::reader::{Batch, Reader, table_columns, table_schema};

    /// Runs the `att` command, and returns its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| att_cli::run(arguments))
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
