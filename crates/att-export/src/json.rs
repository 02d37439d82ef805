//! Writing reports as JSON.

use std::io::{self, Write};

use serde::Serialize;

use crate::SCHEMA;

/// Writes an object with arrays that are too long to be held, an element a line. Each method fails if writing does.
#[derive(Debug)]
pub struct JsonArrays<W> {
    writer: W,
    is_in_array: bool,
    has_element: bool,
}

impl<W: Write> JsonArrays<W> {
    /// Begins the object, with its `schema`.
    pub fn new(mut writer: W) -> io::Result<Self> {
        write!(writer, "{{\"schema\":{SCHEMA}")?;
        Ok(Self { writer, is_in_array: false, has_element: false })
    }

    /// Ends any array, and begins the one with this name.
    pub fn begin(&mut self, name: &str) -> io::Result<()> {
        let closing = if self.is_in_array { "]" } else { "" };
        self.is_in_array = true;
        self.has_element = false;
        write!(self.writer, "{closing},\n\"{name}\":[")
    }

    /// Adds an element to that.
    pub fn push(&mut self, element: &impl Serialize) -> io::Result<()> {
        let comma = if self.has_element { "," } else { "" };
        self.has_element = true;
        writeln!(self.writer, "{comma}")?;
        Ok(serde_json::to_writer(&mut self.writer, element)?)
    }

    /// Ends the array and the object.
    pub fn finish(mut self) -> io::Result<()> {
        writeln!(self.writer, "]}}")
    }
}

/// Writes `value` on a line of its own.
pub fn write_line(writer: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *writer, value)?;
    writeln!(writer)
}
