//! Writing gfx9 tokens.

use super::tokens::TICK;
use super::{Header, Kind, Misc, Payload};
use crate::Generation::Gfx9;
use crate::WriteError;

/// Writes a gfx9 trace to anything that takes bytes, such as a `Vec<u8>`.
///
/// Its clock is the sum of the deltas written. It does not follow TIME_RESET tokens: to write lexed
/// tokens back, use [`crate::Writer`].
#[derive(Clone, Debug)]
pub struct Writer<W> {
    output: W,
    time: i64,
}

impl<W: Extend<u8>> Writer<W> {
    /// Starts a trace with `header`.
    ///
    /// # Errors
    ///
    /// Fails if a lexer would not take `header` for a gfx9 header.
    pub fn new(mut output: W, header: Header) -> Result<Self, WriteError> {
        if Header::parse(&header.to_bytes()) != Ok(header) {
            return Err(WriteError::Payload);
        }
        output.extend(header.to_bytes());
        Ok(Self { output, time: 0 })
    }

    /// The time of the last token.
    pub fn time(&self) -> i64 {
        self.time
    }

    /// Writes one token that advances the clock by `cycles`.
    ///
    /// # Errors
    ///
    /// Fails if a field is too wide, or if `cycles` is neither 0 nor 4. MISC tokens take any
    /// multiple of 4 up to 1020.
    pub fn write(&mut self, cycles: u32, payload: impl Into<Payload>) -> Result<(), WriteError> {
        let payload = payload.into();
        let bits = encode(payload)?;
        let ticks = ticks(cycles.into())?;
        if ticks > payload.kind().delta().max() {
            return Err(WriteError::Time);
        }
        self.put(payload.kind(), bits, ticks);
        Ok(())
    }

    /// Writes a token at `time`, after as many MISC tokens as it takes to get there.
    ///
    /// # Errors
    ///
    /// Fails if a field is too wide, or if `time` is in the past or no multiple of 4.
    pub fn write_at(&mut self, time: i64, payload: impl Into<Payload>) -> Result<(), WriteError> {
        let payload = payload.into();
        let bits = encode(payload)?;
        let mut ticks = ticks(time.saturating_sub(self.time))?;
        while ticks > payload.kind().delta().max() {
            let step = ticks.min(Kind::Misc.delta().max());
            self.put(Kind::Misc, Misc::default().kind(Misc::TIME).place(Gfx9), step);
            ticks -= step;
        }
        self.put(payload.kind(), bits, ticks);
        Ok(())
    }

    /// The output, for example to drain it while writing a long trace.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.output
    }

    /// Returns the output.
    pub fn finish(self) -> W {
        self.output
    }

    pub(super) fn put(&mut self, kind: Kind, fields: u128, ticks: u64) {
        let token = kind as u128 | kind.delta().place(ticks) | fields;
        self.output.extend(token.to_le_bytes().into_iter().take(kind.size()));
        self.time += TICK * ticks as i64;
    }
}

/// The bits of its fields.
pub(super) fn encode(payload: Payload) -> Result<u128, WriteError> {
    let bits = payload.place(Gfx9);
    let fits = Payload::read(payload.kind(), bits, Gfx9) == payload;
    if fits { Ok(bits) } else { Err(WriteError::Payload) }
}

pub(super) fn ticks(cycles: i64) -> Result<u64, WriteError> {
    if cycles < 0 || cycles % TICK != 0 {
        return Err(WriteError::Time);
    }
    Ok((cycles / TICK) as u64)
}
