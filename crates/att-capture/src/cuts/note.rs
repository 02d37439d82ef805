//! The file beside a cut that holds what its dispatches had, and its tokens do not.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use att_stream::Error;
use serde::{Deserialize, Serialize};

use crate::groups::Group;
use crate::provenance::{OuterClock, Provenance};
use crate::store::StoredFile;
use crate::trace::Trace;

/// It takes the place of `.att`.
pub(crate) const ENDING: &str = "cut.json";

const VERSION: u32 = 1;

/// Far more than any note has.
const MAX_BYTES: u64 = 16 << 20;

/// The clock, GPU, launch and counter names of a cut, and the names of the files beside it that hold its code.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CutNote {
    version: u32,
    /// The length of the cut, which tells that the note is not left from another of its name.
    bytes: u64,
    pub(crate) kernel: Option<String>,
    #[serde(flatten)]
    pub(crate) provenance: Provenance,
    /// The code objects that no marker places, each with its load address.
    pub(crate) code_objects: Vec<(String, u64)>,
    pub(crate) listings: Vec<String>,
}

impl CutNote {
    /// For a cut of `trace` that is so many `bytes` long.
    pub(crate) fn new(trace: &Trace, group: &Group, bytes: u64, clock: OuterClock) -> Self {
        let provenance = Provenance {
            tool: trace.tool(),
            clock,
            gpu: group.gpu().cloned(),
            ..Provenance::default()
        };
        let kernel = trace.kernel_name().map(str::to_owned);
        Self {
            version: VERSION,
            bytes,
            kernel,
            provenance,
            code_objects: Vec::new(),
            listings: Vec::new(),
        }
    }

    /// Where the note of the cut at `path` belongs.
    pub(crate) fn path_for(path: &Path) -> PathBuf {
        path.with_extension(ENDING)
    }

    pub(crate) fn write(&self, mut output: impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut output, self)?;
        output.flush()
    }

    /// Fails unless it is the note of a cut with this `size`, where that is known.
    pub(crate) fn read(file: &StoredFile, size: Option<u64>) -> Result<Self, Error> {
        let note: Self = crate::json::read_at_most(file, MAX_BYTES)?;
        if note.version > VERSION {
            return Err(Error::unusable(
                "a later release wrote this note of a cut",
                "use that release",
                None,
            ));
        }
        if let Some(size) = size.filter(|&size| size != note.bytes) {
            let cause = format!(
                "it is the note of a cut of {} bytes, and the trace beside it has {size}",
                note.bytes
            );
            return Err(Error::unusable(cause, "copy the cut again, or remove the note", None));
        }
        Ok(note)
    }
}
