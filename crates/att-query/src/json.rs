//! Writing reports as JSON.

use std::io::{self, Write};

use serde::Serialize;

pub use att_export::SCHEMA;

/// Writes an object with arrays that are too long to be held, an element a line.
pub(crate) struct JsonArrays<W> {
    writer: W,
    is_in_array: bool,
    has_element: bool,
}

impl<W: Write> JsonArrays<W> {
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
