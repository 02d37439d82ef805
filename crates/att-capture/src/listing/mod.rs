//! Listings in place of code objects: `code.json`, rocprofv3's tables, and what `att disasm --format tsv` prints.
//!
//! That has an instruction on each line, in four columns: the decimal id of the code object, the hexadecimal
//! address, the size in bytes, and the text in LLVM's syntax.
//!
//! ```
//! use att_decoder::{Pc, listing};
//!
//! let listing = listing::parse(b"2\t1700\t4\ts_endpgm\n")?;
//! assert_eq!(listing.get(Pc::new(2, 0x1700)), Some(("s_endpgm", 4)));
//! # Ok::<(), att_decoder::Error>(())
//! ```

pub(crate) mod json;
mod table;
pub(crate) mod totals;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crate::store::StoredFile;
use att_stream::{Error, ListedInstruction, Listing, ListingBuilder, SpareListing};

/// A listing that has been read.
#[derive(Debug)]
pub(crate) struct ParsedListing {
    builder: ListingBuilder,
    hasher: DefaultHasher,
    /// Whether it is one that a profiler wrote, which has only the functions that one dispatch ran.
    pub(crate) is_partial: bool,
    pub(crate) is_empty: bool,
}

impl ParsedListing {
    fn new(is_partial: bool) -> Self {
        Self {
            builder: ListingBuilder::default(),
            hasher: DefaultHasher::new(),
            is_partial,
            is_empty: true,
        }
    }

    /// Returns whether the row is an instruction.
    fn add(&mut self, row: ListedInstruction<'_>) -> bool {
        (row.pc, row.text, row.size, row.source).hash(&mut self.hasher);
        let is_instruction = self.builder.add(row);
        self.is_empty &= !is_instruction;
        is_instruction
    }

    pub(crate) fn finish(self) -> Listing {
        self.builder.finish()
    }
}

/// Reads a listing of any kind, in UTF-8 or, after a byte-order mark, UTF-16.
///
/// # Errors
///
/// Fails at the first row that makes no sense.
pub fn parse(bytes: &[u8]) -> Result<Listing, Error> {
    parse_text(&crate::text::decode(bytes)).map(ParsedListing::finish)
}

/// The same for a file, which can be compressed.
///
/// # Errors
///
/// Fails if the file cannot be read or [parsed](parse).
pub fn open(path: impl AsRef<Path>) -> Result<Listing, Error> {
    read(&StoredFile::on_disk(path.as_ref().to_owned())).map(ParsedListing::finish)
}

fn parse_text(text: &str) -> Result<ParsedListing, Error> {
    if text.trim_start().starts_with('{') {
        json::parse(text).map(|(parsed, _)| parsed)
    } else {
        table::parse(text)
    }
}

pub(crate) fn read(file: &StoredFile) -> Result<ParsedListing, Error> {
    parse_text(&file.read_text()?).map_err(|error| error.with_path(file.path()))
}

/// The listings that have been read. Each dispatch has its own, and most of them list the same code.
#[derive(Debug, Default)]
pub(crate) struct Listings(Mutex<HashMap<u64, Arc<Listing>>>);

impl Listings {
    pub(crate) fn share(&self, parsed: ParsedListing) -> Arc<Listing> {
        let hash = parsed.hasher.finish();
        let listing = parsed.finish();
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match known.get(&hash) {
            Some(same) if **same == listing => same.clone(),
            _ => known.entry(hash).insert_entry(Arc::new(listing)).get().clone(),
        }
    }

    /// The first of `files` that can be read, once it is needed.
    pub(crate) fn spare(self: &Arc<Self>, files: Vec<StoredFile>) -> Arc<SpareListing> {
        let listings = self.clone();
        SpareListing::new(move || {
            let mut first_error = None;
            for file in &files {
                match read(file) {
                    Ok(parsed) => return Ok(listings.share(parsed)),
                    Err(error) => first_error = first_error.or(Some(error)),
                }
            }
            first_error.map_or_else(|| Ok(Arc::default()), Err)
        })
    }
}
