//! Writing reports as JSON, and reading the JSON of other tools.

use std::io::{self, BufReader, Read, Write};
use std::marker::PhantomData;

use att_analysis::{TimeClass, TimeSplit};
use att_decoder::{Error, StoredFile};
use serde::de::{DeserializeOwned, DeserializeSeed};
use serde::{Serialize, Serializer};
use serde_json::Value;

/// The version of the JSON fields. Adding fields does not change it.
pub const SCHEMA: u32 = 1;

/// Writes an object with arrays that are too long to be held, an element a line.
pub(crate) struct Arrays<W> {
    writer: W,
    is_in_array: bool,
    has_element: bool,
}

impl<W: Write> Arrays<W> {
    pub(crate) fn new(mut writer: W) -> io::Result<Self> {
        write!(writer, "{{\"schema\":{SCHEMA}")?;
        Ok(Self { writer, is_in_array: false, has_element: false })
    }

    pub(crate) fn begin(&mut self, name: &str) -> io::Result<()> {
        let closing = if self.is_in_array { "]" } else { "" };
        self.is_in_array = true;
        self.has_element = false;
        write!(self.writer, "{closing},\n\"{name}\":[")
    }

    pub(crate) fn push(&mut self, element: &impl Serialize) -> io::Result<()> {
        let comma = if self.has_element { "," } else { "" };
        self.has_element = true;
        writeln!(self.writer, "{comma}")?;
        Ok(serde_json::to_writer(&mut self.writer, element)?)
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        writeln!(self.writer, "]}}")
    }
}

/// Writes `value` on a line of its own.
pub(crate) fn write_line(writer: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *writer, value)?;
    writeln!(writer)
}

/// Cycles by the name of their class.
pub(crate) fn time_split<S: Serializer>(
    time: &TimeSplit,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(TimeClass::ALL.iter().map(|&class| (class.name(), time[class])))
}

/// Named numbers as an object, with the whole ones written as such.
pub(crate) fn numbers<S: Serializer>(
    numbers: &[(&'static str, f64)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(numbers.iter().map(|&(name, number)| {
        let whole = number as i64;
        (name, if whole as f64 == number { Value::from(whole) } else { Value::from(number) })
    }))
}

pub(crate) fn optional_time_split<S: Serializer>(
    time: &Option<TimeSplit>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match time {
        Some(time) => time_split(time, serializer),
        None => serializer.serialize_none(),
    }
}

/// Pairs as an object, in their order.
pub(crate) fn in_order<S: Serializer, V: Serialize>(
    pairs: &[(&'static str, V)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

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
    /// Parsing a slice is twice as fast as parsing a stream, so a file up to this size is read first.
    const MAX_SLICE_BYTES: u64 = 8 << 20;

    let parse = || {
        let mut reader = file.reader()?;
        let mut start =
            Vec::with_capacity(file.length()?.unwrap_or(0).min(MAX_SLICE_BYTES) as usize + 1);
        let is_whole =
            ((&mut reader).take(MAX_SLICE_BYTES).read_to_end(&mut start)? as u64) < MAX_SLICE_BYTES;
        let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start);
        let parsed = match is_whole {
            true => seed.deserialize(&mut serde_json::Deserializer::from_slice(text)),
            false => seed.deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(
                text.chain(reader),
            ))),
        };
        parsed.map_err(|error| match error.is_io() {
            true => io::Error::from(error).into(),
            false => syntax_error(&error, is_whole.then_some(text)),
        })
    };
    parse().map_err(|error| error.with_path(file.path()))
}

pub(crate) fn read<T: DeserializeOwned>(file: &StoredFile) -> Result<T, Error> {
    read_with(file, PhantomData::<T>)
}
