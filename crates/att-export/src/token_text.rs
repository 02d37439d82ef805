//! The tokens of a stream, one a line, for those who study the format.

use std::io::{self, BufWriter, Write};

use att_analysis::words::plain;
use att_stream::tokens::{Generation, Token, gfx9, rdna};
use serde::Serialize;

use crate::{SCHEMA, json};

/// The fields that read better in hexadecimal.
const HEXADECIMAL_FIELDS: [&str; 6] = ["address", "data", "pc", "slots", "statuses", "simd_mask"];

#[derive(Serialize)]
struct TraceLine<'a> {
    schema: u32,
    trace: &'a str,
    generation: &'static str,
}

#[derive(Serialize)]
struct TokenLine<'a> {
    bit_offset: u64,
    time_cycles: i64,
    name: &'a str,
    #[serde(with = "att_analysis::named::in_order")]
    fields: Vec<(&'static str, u64)>,
}

/// How records or tokens are written, one a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LineFormat {
    /// Words and numbers between blanks.
    #[default]
    Text,
    /// A JSON object.
    Json,
}

/// Writes a line that names the `trace`, and then each token of its `bytes`.
///
/// # Errors
///
/// Fails if writing does.
pub fn write_tokens(
    trace: &str,
    bytes: &[u8],
    generation: Generation,
    format: LineFormat,
    writer: &mut dyn Write,
) -> io::Result<()> {
    // A line is many small writes, each of which would be a call through a pointer.
    let mut printer = TokenPrinter { writer: BufWriter::new(writer), format };
    printer.all(trace, bytes, generation)?;
    printer.writer.flush()
}

struct TokenPrinter<'a> {
    writer: BufWriter<&'a mut dyn Write>,
    format: LineFormat,
}

impl TokenPrinter<'_> {
    fn all(&mut self, trace: &str, bytes: &[u8], generation: Generation) -> io::Result<()> {
        match self.format {
            LineFormat::Text => writeln!(self.writer, "trace {} ({generation})", plain(trace))?,
            LineFormat::Json => {
                let line = TraceLine { schema: SCHEMA, trace, generation: generation.name() };
                json::write_line(&mut self.writer, &line)?;
            }
        }
        for token in gfx9::Lexer::new(bytes).into_iter().flatten() {
            self.token(&token, token.payload.name(), token.payload.fields(generation))?;
        }
        for token in rdna::Lexer::new(bytes).into_iter().flatten() {
            self.token(&token, token.payload.name(), token.payload.fields(generation))?;
        }
        Ok(())
    }

    fn token<P>(
        &mut self,
        token: &Token<P>,
        name: &str,
        fields: impl Iterator<Item = (&'static str, u64)>,
    ) -> io::Result<()> {
        let Token { bit_offset, time, .. } = *token;
        if self.format == LineFormat::Json {
            let line = TokenLine { bit_offset, time_cycles: time, name, fields: fields.collect() };
            return json::write_line(&mut self.writer, &line);
        }
        write!(self.writer, "{bit_offset} {time} {name}")?;
        for (name, value) in fields {
            match HEXADECIMAL_FIELDS.contains(&name) {
                true => write!(self.writer, " {name}={value:#x}")?,
                false => write!(self.writer, " {name}={value}")?,
            }
        }
        writeln!(self.writer)
    }
}
