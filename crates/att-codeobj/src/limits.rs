//! Caps on what an input can make this crate hold or do. Everything else is linear in its size.

/// Warnings kept for one part of one file. Later ones are dropped.
pub const MAX_WARNINGS: usize = 64;

/// Bytes of names and paths read from one table, as a multiple of the file's size. Entries can share
/// a string, so their total is not otherwise bounded by the file.
pub const MAX_TEXT_RATIO: usize = 64;

/// Length of a symbol that is demangled, in bytes. A longer one is shown as it is.
pub const MAX_MANGLED_BYTES: usize = 16 << 10;

/// Length of a demangled name, in bytes. Back-references can double it every few bytes.
pub const MAX_DEMANGLED_BYTES: usize = 256 << 10;

/// Depth of the arrays and maps in a metadata note. Compilers write five levels.
pub const MAX_METADATA_DEPTH: usize = 32;

/// Size of one metadata note, in bytes.
pub const MAX_METADATA_BYTES: usize = 32 << 20;

/// Code objects in one offload bundle or `.rgp` file, and load events in the latter.
pub const MAX_CODE_OBJECTS: usize = 1 << 16;

/// Trace streams in one `.rgp` file. The format numbers them with one byte.
pub const MAX_RGP_STREAMS: usize = 256;

/// Length of the identifier of an offload bundle's entry, in bytes.
pub const MAX_BUNDLE_ID_BYTES: usize = 1024;

/// Bytes that the compressed offload bundles of one file expand to, together.
pub const MAX_EXPANDED_BUNDLE_BYTES: usize = 2 << 30;

/// Bytes that the chunks of an RDF container expand to, beyond the size of the file.
pub const MAX_EXPANDED_RDF_BYTES: usize = 2 << 30;

/// Length of a section's name as it is reported, in bytes.
pub const MAX_SECTION_NAME_BYTES: usize = 1024;

/// Bytes of debug sections in one code object, once decompressed.
pub const MAX_DEBUG_BYTES: usize = 512 << 20;

/// Depth of the tree of debug entries. Each level of inlining takes one or two.
pub const MAX_DEBUG_DEPTH: usize = 512;
