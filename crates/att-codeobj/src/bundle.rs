//! Clang offload bundles: one code object for each GPU that a HIP source was compiled for.
//!
//! ```
//! use att_codeobj::bundle::Bundle;
//!
//! let (id, code) = ("hipv4-amdgcn-amd-amdhsa--gfx942:xnack-", b"\x7fELF");
//! let fields = [1, 56 + id.len() as u64, 4, id.len() as u64].map(u64::to_le_bytes);
//! let file = [b"__CLANG_OFFLOAD_BUNDLE__", fields.as_flattened(), id.as_bytes(), code].concat();
//!
//! let bundle = Bundle::parse(file.into())?;
//! assert_eq!(bundle.entries()[0].processor(), "gfx942");
//! assert_eq!(bundle.entries()[0].bytes(), &code[..]);
//! # Ok::<(), att_codeobj::Error>(())
//! ```

use bytes::Bytes;

use crate::CodeObject;
use crate::error::{Error, ErrorKind, Warnings};
use crate::limits::{MAX_BUNDLE_ID_BYTES, MAX_CODE_OBJECTS};
use crate::read::{clamp, u64_at};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const COMPRESSED: ErrorKind = ErrorKind::Unsupported(
    "a compressed offload bundle (unpack it with `clang-offload-bundler --unbundle`)",
);

/// Whether `data` starts like an offload bundle, compressed or not.
pub fn is_bundle(data: &[u8]) -> bool {
    data.starts_with(MAGIC) || data.starts_with(COMPRESSED_MAGIC)
}

/// The GPU entries of an offload bundle, or of several in a row as in a `.hip_fatbin` section.
#[derive(Clone, Debug)]
pub struct Bundle {
    entries: Vec<Entry>,
    /// The total size of the entries.
    stored: usize,
    warnings: Warnings,
}

/// The code for one GPU in a [`Bundle`].
#[derive(Clone, Debug)]
pub struct Entry {
    id: Box<str>,
    offset: usize,
    bytes: Bytes,
}

impl Bundle {
    /// Reads the bundle's index. Host entries, empty ones and other vendors' are left out.
    ///
    /// # Errors
    ///
    /// If the bytes are no bundle, a compressed one, or one so damaged that no entry can be read.
    pub fn parse(bytes: Bytes) -> Result<Self, Error> {
        if !is_bundle(&bytes) {
            let format = ErrorKind::WrongFormat("a clang offload bundle");
            return Err(Error::new(if bytes.is_empty() { ErrorKind::Empty } else { format }, 0));
        }
        let mut bundle = Self { entries: Vec::new(), stored: 0, warnings: Warnings::default() };
        let mut start = 0;
        while is_bundle(&bytes[start..]) {
            match bundle.read_index(&bytes, start) {
                Ok(end) => start = end + bytes[end..].iter().take_while(|&&byte| byte == 0).count(),
                Err(error) => {
                    bundle.warnings.push(error);
                    break;
                }
            }
        }
        match bundle.warnings().first() {
            Some(cause) if bundle.entries.is_empty() => Err(cause.clone()),
            _ => Ok(bundle),
        }
    }

    /// Reads the bundle at `start`, and returns where it ends.
    fn read_index(&mut self, bytes: &Bytes, start: usize) -> Result<usize, Error> {
        if !bytes[start..].starts_with(MAGIC) {
            return Err(Error::new(COMPRESSED, start));
        }
        let cut = |offset| Error::new(ErrorKind::Truncated("the bundle's index"), offset);
        let field = |offset| u64_at(bytes, offset).ok_or_else(|| cut(offset));
        let count = field(start + MAGIC.len())?;
        let mut cursor = start + MAGIC.len() + 8;
        let mut end = cursor;
        for _ in 0..count {
            let (offset, size, id_len) = (field(cursor)?, field(cursor + 8)?, field(cursor + 16)?);
            if id_len > MAX_BUNDLE_ID_BYTES as u64 {
                let what = "bytes in the identifier of a bundle entry";
                return Err(Error::new(
                    ErrorKind::Limit { what, limit: MAX_BUNDLE_ID_BYTES },
                    cursor,
                ));
            }
            let id = bytes[cursor + 24..].get(..id_len as usize).ok_or_else(|| cut(cursor + 24))?;
            let range = clamp(offset.saturating_add(start as u64), size, bytes.len());
            if (range.len() as u64) < size {
                self.warnings.add(ErrorKind::Truncated("a bundle entry"), cursor);
            }
            let entry_offset = cursor;
            cursor += 24 + id.len();
            end = end.max(range.end).max(cursor);
            let id = String::from_utf8_lossy(id);
            if range.is_empty() || !id.contains("-amdgcn") {
                continue;
            }
            if self.entries.len() == MAX_CODE_OBJECTS {
                let limit = ErrorKind::Limit { what: "code objects", limit: MAX_CODE_OBJECTS };
                return Err(Error::new(limit, entry_offset));
            }
            // Entries that repeat the same bytes would multiply the work of every reader.
            self.stored = self.stored.saturating_add(range.len());
            if self.stored > bytes.len().saturating_mul(2) {
                return Err(Error::new(ErrorKind::Damaged("the bundle's index"), entry_offset));
            }
            self.entries.push(Entry {
                id: id.into(),
                offset: range.start,
                bytes: bytes.slice(range),
            });
        }
        Ok(end)
    }

    /// The entries for AMD GPUs, in the file's order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The damage that was read around.
    pub fn warnings(&self) -> &[Error] {
        self.warnings.as_slice()
    }
}

impl Entry {
    /// The whole identifier, such as `hipv4-amdgcn-amd-amdhsa--gfx942:xnack-`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The chip without its features, such as `gfx942`. Empty if the identifier names none.
    pub fn processor(&self) -> &str {
        let target = self.id.find("-gfx").map_or("", |dash| &self.id[dash + 1..]);
        target.split_once(':').map_or(target, |(processor, _)| processor)
    }

    /// The entry's contents: a code object, unless the bundle holds bitcode or assembly.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Parses the contents.
    ///
    /// # Errors
    ///
    /// As [`CodeObject::parse`], with the offset counted from the start of the bundle.
    pub fn code_object(&self) -> Result<CodeObject, Error> {
        CodeObject::parse(self.bytes.clone()).map_err(|error| error.inside(self.offset))
    }
}
