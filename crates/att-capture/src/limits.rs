//! Caps on what an input can make a [`Capture`](crate::Capture) hold or do.

/// How large a compressed trace may become. Memory does not depend on it.
pub const MAX_DECOMPRESSED_BYTES: u64 = 64 << 30;

/// How large a file may be that has to be held in memory: a piped or compressed `.rgp` file, an
/// instruction listing, or rocprofv2's list of code objects.
pub const MAX_BUFFERED_BYTES: u64 = 512 << 20;

/// How large a code object, an offload bundle or an `.rgp` file may be. Each is read whole.
pub const MAX_FILE_BYTES: u64 = 4 << 30;

/// How many traces a [`Capture`](crate::Capture) may have.
pub const MAX_TRACES: usize = 1 << 20;

/// How many files, folders and links an archive may have.
pub const MAX_ARCHIVE_ENTRIES: usize = 1 << 18;

/// How large the files of an archive may be together. They go into one nameless temporary file. Once the archives
/// of a capture have given so much, no further one is opened.
pub const MAX_ARCHIVE_BYTES: u64 = 32 << 30;

/// They may also be no more than this many times as large as the archive, unless they are within
/// [`ALWAYS_ALLOWED_ARCHIVE_BYTES`].
pub const MAX_ARCHIVE_RATIO: u64 = 250;

/// How large the files of any archive may be together, however small it is.
pub const ALWAYS_ALLOWED_ARCHIVE_BYTES: u64 = 1 << 30;

/// How many instructions of a pickle are read. Each takes at most 40 bytes, and an event has about 25.
pub const MAX_PICKLE_INSTRUCTIONS: usize = 16 << 20;

/// How large a source file may be.
pub const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// How many waves of one shader engine of a viewer's folder may be resident at once. The hardware holds
/// at most 40 on the traced compute unit.
pub const MAX_REPLAYED_WAVES: usize = 128;
