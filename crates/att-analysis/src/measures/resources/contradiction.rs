//! Telling that a code object is not the one that ran.

use std::fmt;

use att_stream::{Code, Dispatch, Pc};

use super::{launched_size, target_at, volume};

/// Firmware that preloads a kernel's arguments skips this many bytes, which load them on other firmware.
const PRELOAD_HEADER_BYTES: u64 = 256;

/// A point on which a code object disagrees with the record of the dispatch that is said to have run
/// it. The code object is then of another build, even if its instructions happen to fit the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Contradiction {
    /// The waves were launched in the middle of a kernel.
    #[non_exhaustive]
    Entry {
        /// How many bytes past its start.
        offset: u64,
    },
    /// The kernel needs more LDS than the launch gave it.
    #[non_exhaustive]
    Lds {
        /// Bytes by the code object.
        described: u32,
        /// Bytes by the dispatch record.
        launched: u32,
    },
    /// The launch gave another number of vector registers than the descriptor asks for.
    #[non_exhaustive]
    Vgprs {
        /// By the code object.
        described: u32,
        /// By the dispatch record.
        launched: u32,
    },
    /// The workgroups are larger than the kernel allows.
    #[non_exhaustive]
    WorkgroupSize {
        /// The most work-items by the code object.
        described: u32,
        /// Work-items by the dispatch record.
        launched: u32,
    },
}

impl Contradiction {
    /// All that `code` and `record` disagree on. `entry` is where the dispatch's waves began.
    pub fn find(code: &Code, entry: Pc, record: &Dispatch) -> Vec<Self> {
        let mut found = Vec::new();
        let Some((_, start)) = code.function(entry) else { return found };
        let Some(kernel) = code.kernel(start) else { return found };
        // A trace that began late has a record of registers that were never written.
        let Some(size) = launched_size(record) else { return found };

        let offset = entry.address - start.address;
        if offset != 0 && offset != PRELOAD_HEADER_BYTES {
            found.push(Self::Entry { offset });
        }
        if let Some(chip) = target_at(code, entry).and_then(att_stream::isa::Target::capacity)
            && let Some(described) = kernel.lds_bytes()
        {
            let launched = u32::from(record.lds_granules) * chip.largest_recorded_lds_granule;
            if described > launched {
                found.push(Self::Lds { described, launched });
            }
        }
        // Both are made from the same field. Where its blocks have four registers, the record counts eight.
        if let Some(described) = kernel.allocated_vgprs()
            && record.vgprs != described
            && record.vgprs != described.saturating_mul(2)
        {
            found.push(Self::Vgprs { described, launched: record.vgprs });
        }
        if let Some(described) = kernel.workgroup_size().map(volume).or(kernel.max_workgroup_size())
            && volume(size) > described
        {
            found.push(Self::WorkgroupSize { described, launched: volume(size) });
        }
        found
    }
}

impl fmt::Display for Contradiction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the code object contradicts the dispatch record: ")?;
        match self {
            Self::Entry { offset } => {
                write!(f, "the waves began {offset} bytes past the start of its kernel")
            }
            Self::Lds { described, launched } => {
                write!(f, "it needs {described} bytes of LDS, and the launch gave {launched}")
            }
            Self::Vgprs { described, launched } => {
                write!(f, "it asks for {described} VGPRs, and the launch gave {launched}")
            }
            Self::WorkgroupSize { described, launched } => {
                write!(f, "it allows workgroups of {described}, and the launch had {launched}")
            }
        }
    }
}
