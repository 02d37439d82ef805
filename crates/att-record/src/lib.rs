//! Captures a thread trace with rocprofv3. This is the library behind `att record`, and has no stable interface.
//!
//! A [`Recipe`] says what to trace, a [`Profiler`] turns that into a command, and a [`Supervisor`] runs the command.
//! [`improve`] then looks at the capture, and gives the recipe for a better one if it was poor.
//!
//! The options, ranges and defaults are those of rocprofv3 in ROCm 7.0. None of this has run on a GPU.

mod folder;
mod improve;
mod profiler;
mod recipe;
mod supervisor;

use std::io;
use std::path::PathBuf;

pub use folder::{claim_folder, next_folder};
pub use improve::{Improvement, heaviest_kernels, improve};
pub use profiler::Profiler;
pub use recipe::{Counters, Recipe};
pub use supervisor::{Ending, Supervisor};

/// Why nothing could be captured.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no rocprofv3.
    #[error(
        "rocprofv3 is neither on the PATH nor in $ROCM_PATH/bin or /opt/rocm/bin; install the package \
         rocprofiler-sdk of ROCm 7.0 or later, or name the program with --rocprofv3"
    )]
    NoProfiler,
    /// It does not have thread trace.
    #[error(
        "{path} {finding}, and thread trace needs ROCm 7.0 or later; install its package rocprofiler-sdk"
    )]
    OldProfiler {
        /// The program.
        path: PathBuf,
        /// What its version is, as the rest of a sentence.
        finding: String,
    },
    /// It would refuse to start.
    #[error(
        "rocprofv3 does not start without AMD's decoder, {library}, which is not in {searched}; install it from \
         https://github.com/ROCm/rocprof-trace-decoder/releases, or name its folder with --decoder-library",
        library = profiler::DECODER_LIBRARY
    )]
    NoDecoder {
        /// The folders that it looks in.
        searched: String,
    },
    /// The recipe or the folder cannot be used.
    #[error("{0}")]
    Refused(String),
    /// A program or folder could not be used.
    #[error("{path}: {cause}")]
    Io {
        /// Which.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
}

impl Error {
    fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}
