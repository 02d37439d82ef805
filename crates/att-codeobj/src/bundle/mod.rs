//! Clang offload bundles: one code object for each GPU that a HIP source was compiled for.
//!
//! A bundle may be plain or compressed, and a file of its own or part of a host program.
//!
//! ```
//! use att_codeobj::bundle::Bundle;
//!
//! let id = "hipv4-amdgcn-amd-amdhsa--gfx942:xnack-";
//! let code = b"\x7fELF";
//! let fields = [1, 56 + id.len() as u64, 4, id.len() as u64].map(u64::to_le_bytes);
//! let file = [b"__CLANG_OFFLOAD_BUNDLE__", fields.as_flattened(), id.as_bytes(), code].concat();
//!
//! let bundle = Bundle::parse(file.into())?;
//! assert_eq!(bundle.entries()[0].processor(), "gfx942");
//! assert_eq!(bundle.entries()[0].bytes(), &code[..]);
//! # Ok::<(), att_codeobj::Error>(())
//! ```

mod compressed;
mod host;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytes::Bytes;

use crate::CodeObject;
use crate::error::{Error, ErrorKind, Warnings};
use crate::limits::{MAX_BUNDLE_ID_BYTES, MAX_CODE_OBJECTS, MAX_EXPANDED_BUNDLE_BYTES};
use crate::read::{clamp, u64_at};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// The index is made of numbers of this size: a count, and for each entry its offset, its size and
/// the length of the identifier that follows.
const NUMBER_BYTES: usize = size_of::<u64>();

/// Whether `data` is an offload bundle, compressed or not, or a host ELF or PE file that holds some.
///
/// The first few bytes tell for a bundle, but a host file must be given whole.
pub fn is_bundle(data: &[u8]) -> bool {
    locate(data).is_some()
}

fn starts_with_magic(data: &[u8]) -> bool {
    data.starts_with(MAGIC) || data.starts_with(compressed::MAGIC)
}

/// The part of `file` in which bundles follow one another.
fn locate(file: &[u8]) -> Option<Range<usize>> {
    if starts_with_magic(file) {
        return Some(0..file.len());
    }
    // A file of separate debug information lists the section, but without its contents.
    host::section(file).filter(|section| !section.is_empty())
}

/// The GPU entries of an offload bundle, or of several in a row as in a `.hip_fatbin` section.
#[derive(Clone, Debug, Default)]
pub struct Bundle {
    entries: Vec<Entry>,
    warnings: Warnings,
}

/// The code for one GPU in a [`Bundle`].
#[derive(Clone, Debug)]
pub struct Entry {
    id: Box<str>,
    origin: Origin,
    bytes: Bytes,
}

/// Where some bytes come from, so that an error in them can be given a place in the file.
#[derive(Clone, Copy, Debug)]
enum Origin {
    /// They lie at this offset.
    Stored(usize),
    /// They were expanded from the compressed bundle at this offset.
    Expanded(usize),
}

impl Origin {
    fn advanced_by(self, distance: usize) -> Self {
        match self {
            Self::Stored(offset) => Self::Stored(offset + distance),
            Self::Expanded(_) => self,
        }
    }

    fn place(self, error: Error) -> Error {
        match self {
            Self::Stored(offset) => error.inside(offset),
            Self::Expanded(offset) => error.moved_to(offset),
        }
    }
}

impl Bundle {
    /// Reads the index of each bundle, and expands those that are compressed. Host entries, empty
    /// ones and other vendors' are left out.
    ///
    /// # Errors
    ///
    /// If the bytes hold no bundle, or are so damaged that no entry can be read.
    pub fn parse(bytes: Bytes) -> Result<Self, Error> {
        let Some(range) = locate(&bytes) else {
            let format = ErrorKind::WrongFormat("a clang offload bundle");
            return Err(Error::new(if bytes.is_empty() { ErrorKind::Empty } else { format }, 0));
        };
        let mut bundle = Self::default();
        if let Err(error) = bundle.read_all(&bytes, range) {
            bundle.warnings.push(error);
        }
        match bundle.warnings().first() {
            Some(cause) if bundle.entries.is_empty() => Err(cause.clone()),
            _ => Ok(bundle),
        }
    }

    /// Reads the bundles in `range`, between which there may be zeros.
    fn read_all(&mut self, file: &Bytes, range: Range<usize>) -> Result<(), Error> {
        let mut room = MAX_EXPANDED_BUNDLE_BYTES;
        let mut start = range.start;
        while let Some(padding) = file[start..range.end].iter().position(|&byte| byte != 0) {
            start += padding;
            let rest = file.slice(start..range.end);
            if rest.starts_with(compressed::MAGIC) {
                let expanded =
                    compressed::read(&rest, room).map_err(|cause| Error::new(cause, start))?;
                room -= expanded.bytes.len();
                self.read_plain(&expanded.bytes.into(), Origin::Expanded(start))?;
                start += expanded.stored_size;
            } else {
                start += self.read_plain(&rest, Origin::Stored(start))?;
            }
        }
        Ok(())
    }

    /// Reads the plain bundle at the start of `bytes`, and returns its size.
    fn read_plain(&mut self, bytes: &Bytes, origin: Origin) -> Result<usize, Error> {
        let error = |kind, offset| origin.place(Error::new(kind, offset));
        if !bytes.starts_with(MAGIC) {
            return Err(error(ErrorKind::WrongFormat("a clang offload bundle"), 0));
        }
        let cut_short = |offset| error(ErrorKind::Truncated("the bundle's index"), offset);
        let number = |offset| u64_at(bytes, offset).ok_or_else(|| cut_short(offset));
        let count = number(MAGIC.len())?;
        let mut cursor = MAGIC.len() + NUMBER_BYTES;
        let mut end = cursor;
        let mut total_size = 0_usize;
        for _ in 0..count {
            let row = cursor;
            let offset = number(row)?;
            let size = number(row + NUMBER_BYTES)?;
            let id_length = number(row + 2 * NUMBER_BYTES)?;
            if id_length > MAX_BUNDLE_ID_BYTES as u64 {
                let what = "bytes in the identifier of a bundle entry";
                return Err(error(ErrorKind::Limit { what, limit: MAX_BUNDLE_ID_BYTES }, row));
            }
            let id_start = row + 3 * NUMBER_BYTES;
            cursor = id_start + id_length as usize;
            let id = bytes.get(id_start..cursor).ok_or_else(|| cut_short(id_start))?;
            let id = String::from_utf8_lossy(id);

            let range = clamp(offset, size, bytes.len());
            if (range.len() as u64) < size {
                self.warnings.push(error(ErrorKind::Truncated("a bundle entry"), row));
            }
            end = end.max(range.end).max(cursor);
            if range.is_empty() || !id.contains("-amdgcn") {
                continue;
            }
            if self.entries.len() == MAX_CODE_OBJECTS {
                let limit = ErrorKind::Limit { what: "code objects", limit: MAX_CODE_OBJECTS };
                return Err(error(limit, row));
            }
            // Entries that repeat the same bytes would multiply the work of every reader.
            total_size = total_size.saturating_add(range.len());
            if total_size > end.saturating_mul(2) {
                return Err(error(ErrorKind::Damaged("the bundle's index"), row));
            }
            self.entries.push(Entry {
                id: id.into(),
                origin: origin.advanced_by(range.start),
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
    /// As [`CodeObject::parse`], with the offset counted from the start of the file. In a
    /// compressed bundle it is that of the bundle.
    pub fn code_object(&self) -> Result<CodeObject, Error> {
        CodeObject::parse(self.bytes.clone()).map_err(|error| self.origin.place(error))
    }
}
