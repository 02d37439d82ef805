//! Caps on what an input can make an [`Inspector`](crate::Inspector) hold or do, besides
//! [those of the decoder](att_decoder::limits). A later release may raise them.

/// How many files, folders and links an archive may have.
pub const MAX_ARCHIVE_ENTRIES: usize = 1 << 18;

/// How large the files of an archive may be together. They go into one nameless temporary file.
pub const MAX_ARCHIVE_BYTES: u64 = 32 << 30;

/// They may also be no more than this many times as large as the archive, unless they are within
/// [`ALWAYS_ALLOWED_ARCHIVE_BYTES`].
pub const MAX_ARCHIVE_RATIO: u64 = 250;

/// How large the files of any archive may be together, however small it is.
pub const ALWAYS_ALLOWED_ARCHIVE_BYTES: u64 = 1 << 30;

/// How large a source file may be.
pub const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// How many waves of one shader engine of a viewer's folder may be resident at once. The hardware holds
/// at most 40 on the traced compute unit.
pub const MAX_REPLAYED_WAVES: usize = 128;
