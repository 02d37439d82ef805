//! `att tokens`

use std::io::{self, Write};

use att_decoder::tokens::Generation;
use att_decoder::{Decoder, NoCode, Records, Trace};
use bytes::Bytes;

use crate::pass::Pass;
use crate::{Error, Health, Inspector, LineFormat};
use att_capture::spool;

impl Inspector {
    /// Writes every token of the selected traces, one a line.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if kernels are selected, to which no token belongs.
    pub fn write_tokens(
        &self,
        format: LineFormat,
        mut writer: impl Write,
    ) -> Result<Health, Error> {
        let pass = Pass::new(self)?;
        let mut health = self.health();
        if !self.selection.kernels.is_empty() {
            return Err(Error::wrong("tokens belong to no kernel; use `att cut --kernel` first")
                .after(health));
        }
        for job in &pass.jobs {
            match whole(job.trace) {
                Ok((bytes, generation)) => att_export::write_tokens(
                    job.trace.name(),
                    &bytes,
                    generation,
                    format,
                    &mut writer,
                )
                .map_err(Error::output)?,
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
