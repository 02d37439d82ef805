//! The writer of any generation, which keeps every token's time.

use crate::{Header, Payload, WriteError, gfx9, rdna};

/// Writes tokens of any generation so that a lexer reads them back with the same times.
///
/// All the tokens of a trace come back as they were. If some are left out, the others keep their
/// times: the writer adds tokens that only move the clock. Bits that no field names are written as 0.
///
/// ```
/// use att_tokens::{Lexer, Writer};
///
/// # let trace = [0x91, 1, 0x90, 0x68, 0, 0, 0, 0, 0x51, 0x26, 0, 9, 2, 0, 0xc2, 0, 0, 1, 0x40];
/// let lexer = Lexer::new(&trace)?;
/// let mut writer = Writer::new(Vec::new(), lexer.header())?;
/// for token in lexer.filter(|token| token.payload.kind() == att_tokens::Kind::Reg) {
///     writer.write_at(token.time, token.payload)?;
/// }
/// let filtered = writer.finish();
/// assert_eq!(Lexer::new(&filtered)?.last().unwrap().time, 76);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Three kinds of token depend on earlier ones, and need care if those are left out:
///
/// |Token|Without what came before|
/// |---|---|
/// |EXTENSION|It is refused. Drop it together with its WAVE_START_EXT|
/// |Any that would be taken for an EXTENSION|It is put after an IMMEDIATE that names no slot|
/// |gfx1250's VALU_INST, which names a recent slot|It becomes the INST of the same meaning|
#[derive(Clone, Debug)]
pub struct Writer<W>(FamilyWriter<W>);

#[derive(Clone, Debug)]
enum FamilyWriter<W> {
    Gfx9(gfx9::timed_writer::TimedWriter<W>),
    Rdna(rdna::Writer<W>),
}

impl<W: Extend<u8>> Writer<W> {
    /// Starts a trace with `header`, in anything that takes bytes, such as a `Vec<u8>`.
    ///
    /// # Errors
    ///
    /// Fails if a lexer would not read the same header back.
    pub fn new(output: W, header: impl Into<Header>) -> Result<Self, WriteError> {
        Ok(Self(match header.into() {
            Header::Gfx9(header) => {
                let writer = gfx9::Writer::new(output, header)?;
                FamilyWriter::Gfx9(gfx9::timed_writer::TimedWriter::new(writer))
            }
            Header::Rdna(header) => FamilyWriter::Rdna(rdna::Writer::new(output, header)?),
        }))
    }

    /// Writes a token whose [`time`](crate::Token::time) is to be `time`.
    ///
    /// # Errors
    ///
    /// Fails if the generation cannot encode the token, or its clock cannot get to `time`. That of
    /// gfx9 counts in fours, and the others cannot go back. Tokens that move the clock towards
    /// `time` may have been written by then.
    pub fn write_at(&mut self, time: i64, payload: impl Into<Payload>) -> Result<(), WriteError> {
        match (&mut self.0, payload.into()) {
            (FamilyWriter::Gfx9(writer), Payload::Gfx9(payload)) => writer.write_at(time, payload),
            (FamilyWriter::Rdna(writer), Payload::Rdna(payload)) => {
                rdna::timed_writer::write_at(writer, time, payload)
            }
            _ => Err(WriteError::Payload),
        }
    }

    /// The output, for example to drain it while writing a long trace.
    pub fn get_mut(&mut self) -> &mut W {
        match &mut self.0 {
            FamilyWriter::Gfx9(writer) => writer.get_mut(),
            FamilyWriter::Rdna(writer) => writer.get_mut(),
        }
    }

    /// Ends the trace, and returns the output.
    pub fn finish(self) -> W {
        match self.0 {
            FamilyWriter::Gfx9(writer) => writer.finish(),
            FamilyWriter::Rdna(writer) => writer.finish(),
        }
    }
}
