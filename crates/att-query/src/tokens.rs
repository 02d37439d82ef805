//! `att tokens`

use std::io::{self, Write};

use att_decoder::tokens::{Generation, Token, gfx9, rdna};
use att_decoder::{Decoder, NoCode, Records, Trace};
use bytes::Bytes;
use serde::Serialize;

use crate::pass::Pass;
use crate::{Error, Health, Inspector, LineFormat, SCHEMA, json};
use att_analysis::words::plain;
use att_capture::spool;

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

impl Inspector {
    /// Writes every token of the selected traces, one a line.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if kernels are selected, to which no token belongs.
    pub fn write_tokens(&self, format: LineFormat, writer: impl Write) -> Result<Health, Error> {
        let pass = Pass::new(self)?;
        let mut health = self.health();
        if !self.selection.kernels.is_empty() {
            return Err(Error::wrong("tokens belong to no kernel; use `att cut --kernel` first")
                .after(health));
        }
        let mut printer = TokenPrinter { writer, format };
        for job in &pass.jobs {
            match whole(job.trace) {
                Ok((bytes, generation)) => {
                    printer.all(job.trace, &bytes, generation).map_err(Error::output)?
                }
                Err(error) => health.add_error(&error),
            }
            pass.check_cancelled()?;
        }
        Ok(health)
    }
}

/// The lexers need all of a stream at once.
fn whole(trace: &Trace) -> Result<(Bytes, Generation), att_decoder::Error> {
    trace.read_with(|stream| {
        let bytes = spool(stream)?;
        let generation = Generation::detect(&bytes);
        if generation.is_err() {
            // The decoder tells an empty file from a blank one and from another kind.
            Decoder::new(NoCode).decode(&bytes, &mut Records::default())?;
        }
        Ok((bytes, generation.map_err(io::Error::other)?))
    })
}

struct TokenPrinter<W> {
    writer: W,
    format: LineFormat,
}

impl<W: Write> TokenPrinter<W> {
    fn all(&mut self, trace: &Trace, bytes: &[u8], generation: Generation) -> io::Result<()> {
        match self.format {
            LineFormat::Text => {
                writeln!(self.writer, "trace {} ({generation})", plain(trace.name()))?
            }
            LineFormat::Json => {
                let line = TraceLine {
                    schema: SCHEMA,
                    trace: trace.name(),
                    generation: generation.name(),
                };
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
