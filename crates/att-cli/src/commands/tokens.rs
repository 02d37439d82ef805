//! `att tokens`

use std::io::{self, Write};

use att_decoder::tokens::{Generation, Token, gfx9, rdna};
use att_decoder::{Decoder, Error, NoCode, Records, Trace};
use bytes::Bytes;
use clap::Args;
use serde_json::json;

use crate::args::{Format, Inputs};
use crate::input::{self, Passes};
use crate::outcome::{Failure, Outcome, Status};
use crate::text::{complain, line};

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// A token a line, as its bit offset, time, name and fields; or one JSON object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    if !options.inputs.options.kernels.is_empty() {
        return Err(Failure::unusable("tokens belong to no kernel; use `att cut --kernel` first"));
    }
    let mut status = input.status;
    for trace in &input.traces {
        match whole(trace) {
            Ok((bytes, generation)) => {
                Printer { output, format: options.format, generation }.all(trace, &bytes)?
            }
            Err(error) => {
                complain("error", &error.to_string());
                status = status.max(Status::of(&error));
            }
        }
    }
    Ok(status)
}

/// The lexers need all of a stream at once.
fn whole(trace: &Trace) -> Result<(Bytes, Generation), Error> {
    trace.read_with(|stream| {
        let bytes = input::spool(stream)?;
        let generation = Generation::detect(&bytes);
        if generation.is_err() {
            // The decoder tells an empty file from a blank one and from another kind.
            Decoder::new(NoCode).decode(&bytes, &mut Records::default())?;
        }
        Ok((bytes, generation.map_err(io::Error::other)?))
    })
}

struct Printer<'a> {
    output: &'a mut dyn Write,
    format: Format,
    generation: Generation,
}

impl Printer<'_> {
    fn all(&mut self, trace: &Trace, bytes: &[u8]) -> io::Result<()> {
        let generation = self.generation;
        match self.format {
            Format::Text => line(self.output, &format!("trace {} ({generation})", trace.name()))?,
            Format::Json => {
                let object =
                    json!({ "schema": 1, "trace": trace.name(), "generation": generation.name() });
                writeln!(self.output, "{object}")?;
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
        let Token { bit_offset, time, .. } = token;
        if self.format == Format::Json {
            let fields: serde_json::Value = fields.collect();
            let object = json!({ "bit_offset": bit_offset, "time_cycles": time, "name": name, "fields": fields });
            return writeln!(self.output, "{object}");
        }
        write!(self.output, "{bit_offset} {time} {name}")?;
        for (name, value) in fields {
            match name {
                "address" | "data" | "pc" | "slots" | "statuses" | "simd_mask" => {
                    write!(self.output, " {name}={value:#x}")?
                }
                _ => write!(self.output, " {name}={value}")?,
            }
        }
        writeln!(self.output)
    }
}
