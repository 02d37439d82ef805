//! `att disasm`: the instructions of a code object.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use att_export::json::JsonArrays;
use att_stream::disassembly::{ChosenCode, DisassemblyOptions, DisassemblyRow};
use bytes::Bytes;
use serde::Serialize;

use crate::{Error, Health, Level};
use att_analysis::figures::SourceLine;
use att_capture::spool;

/// The code in a code object, an offload bundle, a host program or an `.rgp` file.
#[derive(Debug)]
pub struct Disassembly {
    name: String,
    code: ChosenCode,
}

impl Disassembly {
    /// Reads the file at `path`.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be read, holds no code that the options choose, or names no processor.
    pub fn open(path: impl AsRef<Path>, options: DisassemblyOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        let file =
            File::open(path).map_err(|error| att_decoder::Error::from(error).with_path(path))?;
        Self::read(&path.display().to_string(), file, options)
    }

    /// Reads the file that `reader` holds.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub fn read(
        name: &str,
        mut reader: impl Read,
        options: DisassemblyOptions,
    ) -> Result<Self, Error> {
        let bytes =
            spool(&mut reader).map_err(|error| att_decoder::Error::from(error).with_path(name))?;
        Self::parse(name, bytes, options)
    }

    /// Reads a file in memory.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub fn parse(
        name: &str,
        bytes: impl Into<Bytes>,
        options: DisassemblyOptions,
    ) -> Result<Self, Error> {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let id =
            stem.rsplit_once("code_object_id_").and_then(|(_, id)| id.parse().ok()).unwrap_or(0);
        let reason = if options.has_kernels() { " matches --kernel" } else { "" };
        let code = ChosenCode::parse(bytes.into(), id, options)
            .map_err(|error| att_decoder::Error::from(error).with_path(name))?
            .ok_or_else(|| {
                Error::wrong(format!("{name}: the header names no known processor; add --target"))
            })?;
        if code.rows().next().is_none() {
            return Err(Error::nothing(format!("{name}: no code{reason}")));
        }
        Ok(Self { name: name.to_owned(), code })
    }

    /// The instructions, in order.
    pub fn rows(&self) -> impl Iterator<Item = DisassemblyRow<'_>> {
        self.code.rows()
    }

    /// The flaws in what has been read of the file so far.
    pub fn health(&self) -> Health {
        let mut health = Health::default();
        for note in self.code.stand_in_notes() {
            health.say(Level::Note, format!("{}: {note}", self.name));
        }
        for flaw in self.code.warnings() {
            health.say(Level::Warning, format!("{}: {flaw}", self.name));
        }
        health
    }

    /// Writes the rows as JSON, one a line.
    ///
    /// # Errors
    ///
    /// Fails if writing does.
    pub fn write_json(&self, writer: &mut dyn Write) -> io::Result<()> {
        let mut arrays = JsonArrays::new(writer)?;
        arrays.begin("instructions")?;
        self.rows().try_for_each(|row| arrays.push(&DisassembledInstruction::of(&row)))?;
        arrays.finish()
    }
}

/// The instructions of a code object.
#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "it only describes what is written row by row")]
pub(crate) struct DisassemblyReport<'a> {
    /// The version of the JSON.
    schema: u32,
    /// In order of address.
    instructions: Vec<DisassembledInstruction<'a>>,
}

/// One instruction of a code object.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "DisassemblyRow"))]
struct DisassembledInstruction<'a> {
    /// The id in the name of the file, or 0.
    code_object: u64,
    /// Its address, as a trace would have it.
    address: u64,
    /// Its size.
    size_bytes: usize,
    /// Its text.
    instruction: String,
    /// The processor that it is decoded for.
    target: &'a str,
    /// The symbols that stand before it.
    labels: Vec<&'a str>,
    /// Its source line, and then that of each call through which it was inlined.
    source: Vec<SourceLine>,
}

impl<'a> DisassembledInstruction<'a> {
    fn of(row: &DisassemblyRow<'a>) -> Self {
        Self {
            code_object: row.code_object(),
            address: row.address(),
            size_bytes: row.size(),
            instruction: row.to_string(),
            target: row.target().name(),
            labels: row.labels().iter().map(|symbol| symbol.name()).collect(),
            source: SourceLine::stack(row.source()),
        }
    }
}
