//! Reading the JSON of other tools.

use std::io::{self, BufReader, Read};
use std::marker::PhantomData;

use att_stream::Error;
use serde::de::{DeserializeOwned, DeserializeSeed};

use crate::store::StoredFile;

/// `text` is what was parsed, if it is at hand.
pub(crate) fn syntax_error(error: &serde_json::Error, text: Option<&[u8]>) -> Error {
    // Profilers write all on one line, where the column is the offset.
    let line_start = match (error.line(), text) {
        (..=1, _) => Some(0),
        (line, Some(text)) => {
            Some(text.split_inclusive(|&byte| byte == b'\n').take(line - 1).map(<[u8]>::len).sum())
        }
        (_, None) => None,
    };
    let offset = line_start.map(|start: usize| (start + error.column()) as u64);
    let place = offset.map(|offset| format!("byte {offset}: ")).unwrap_or_default();
    let remedy = if error.is_eof() {
        "it was cut short: copy it again"
    } else {
        "copy it again, or capture again"
    };
    Error::unusable(format!("{place}{error}"), remedy, offset)
}

/// Parses `file`, in bounded memory if `seed` keeps it so.
pub(crate) fn read_with<T>(
    file: &StoredFile,
    seed: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, Error> {
    read_capped(file, u64::MAX, seed)
}

fn read_capped<T>(
    file: &StoredFile,
    most_bytes: u64,
    seed: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, Error> {
    /// Parsing a slice is twice as fast as parsing a stream, so a file up to this size is read first.
    const MAX_SLICE_BYTES: u64 = 8 << 20;

    let parse = || {
        let mut reader = crate::text::reader(file.reader()?).take(most_bytes);
        let mut start =
            Vec::with_capacity(file.length()?.unwrap_or(0).min(MAX_SLICE_BYTES) as usize + 1);
        let is_whole =
            ((&mut reader).take(MAX_SLICE_BYTES).read_to_end(&mut start)? as u64) < MAX_SLICE_BYTES;
        let text = &start[..];
        let parsed = match is_whole {
            true => seed.deserialize(&mut serde_json::Deserializer::from_slice(text)),
            false => seed.deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(
                text.chain(&mut reader),
            ))),
        };
        parsed.map_err(|error| match error.is_io() {
            _ if reader.limit() == 0 => crate::store::too_large(most_bytes).into(),
            true => io::Error::from(error).into(),
            false => syntax_error(&error, is_whole.then_some(text)),
        })
    };
    parse().map_err(|error| error.with_path(file.path()))
}

pub(crate) fn read<T: DeserializeOwned>(file: &StoredFile) -> Result<T, Error> {
    read_with(file, PhantomData::<T>)
}

/// The same for a value whose memory follows the size of the file, which may have no more than `most_bytes`.
pub(crate) fn read_at_most<T: DeserializeOwned>(
    file: &StoredFile,
    most_bytes: u64,
) -> Result<T, Error> {
    read_capped(file, most_bytes, PhantomData::<T>)
}
