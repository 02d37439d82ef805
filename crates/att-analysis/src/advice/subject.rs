//! What advice needs to know of a dispatch besides its measures.

use std::fmt;
use std::sync::Arc;

use att_stream::{Code, Pc};

/// The dispatch that advice is about.
#[derive(Clone, Copy)]
pub struct Advised<'a> {
    /// The code that it ran.
    pub code: &'a Code,
    /// Where its kernel begins.
    pub entry: Pc,
    /// Whether the measures are of all of it, and not of a window.
    pub is_whole: bool,
    /// What is known of the GPU and of real time.
    pub run: RunFacts<'a>,
    /// Gives the text of the source file at a path, if that can be had. It tells the kernel's language.
    pub source_text: &'a dyn Fn(&str) -> Option<Arc<str>>,
}

/// What side files and the clock say of a dispatch. `None` is unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunFacts<'a> {
    /// What the GPU is sold as.
    pub product: Option<&'a str>,
    /// Its compute units.
    pub compute_units: Option<u32>,
    /// Its shader engines.
    pub shader_engines: Option<u32>,
    /// Its highest shader clock.
    pub max_clock_mhz: Option<u32>,
    /// How many of its engines the measures are of.
    pub traced_engines: u32,
    /// From the first launch to the last end on those.
    pub span_microseconds: Option<f64>,
    /// How long the dispatch took on the whole GPU.
    pub duration_microseconds: Option<f64>,
    /// The workgroups of its grid, and the work-items of each.
    pub grid: Option<(u64, u64)>,
}

/// Whether this is the name of one of the kernels with which ROCm fills and copies memory.
pub fn is_of_runtime(kernel: &str) -> bool {
    kernel.starts_with("__amd_rocclr_")
}

impl fmt::Debug for Advised<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Advised").field("entry", &self.entry).finish_non_exhaustive()
    }
}
