//! Finding dispatches without decoding waves, and cutting them out.

mod chunks;
mod cut;
mod finder;
mod phases;

use std::io::Read;
use std::mem;

use att_machine::registers::Registers;

use crate::stream::{Control, STEP_BYTES, read_pieces};
use crate::{Error, Sink};
pub use chunks::{ChunkError, ChunkScanner, Continuity};
pub use cut::Cut;
use finder::{Hit, Interest, StreamFinder, TokenFormat};

// Up to gfx12, a token can begin in the middle of a byte. The low half comes first, and zeros are padding.
const NIBBLE_BITS: u64 = 4;
const LOW_NIBBLE: u8 = 0x0f;
const HIGH_NIBBLE: u8 = 0xf0;

/// Finds the dispatches and pipeline events of a stream, many times faster than a
/// [`Decoder`](crate::Decoder).
///
/// Its only records are [`Sink::dispatch`] and [`Sink::event`]. It keeps no clock, so their times are 0,
/// and it leaves out the events of code objects and of the shader engine as a whole. It reports
/// [progress](Sink::progress) and can be [stopped](Sink::should_stop).
#[derive(Debug)]
pub struct Scanner {
    finder: StreamFinder,
    registers: Registers,
    control: Control,
}

impl Default for Scanner {
    fn default() -> Self {
        Self {
            finder: StreamFinder::new(Interest::Registers),
            registers: Registers::default(),
            control: Control::default(),
        }
    }
}

fn reporter(
    registers: &mut Registers,
    control: &mut Control,
    sink: &mut dyn Sink,
) -> impl FnMut(&TokenFormat, Hit) {
    |format, hit| {
        if let Some(found) = format.apply(registers, hit)
            && !control.is_stopped()
        {
            found.deliver(sink);
            control.ask(sink);
        }
    }
}

impl Scanner {
    /// A scanner at the start of a stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the next piece of a stream, of any size.
    ///
    /// # Errors
    ///
    /// Fails as soon as the stream is known to be no trace, or the sink has failed or been cancelled.
    pub fn push(&mut self, piece: &[u8], sink: &mut dyn Sink) -> Result<(), Error> {
        for step in piece.chunks(STEP_BYTES) {
            if self.control.is_stopped() {
                break;
            }
            self.finder.push(step, &mut reporter(&mut self.registers, &mut self.control, sink))?;
            self.control.advance(step.len(), sink);
        }
        self.control.check()
    }

    /// Ends the stream, and readies the scanner for another.
    ///
    /// # Errors
    ///
    /// Fails if the stream was empty or no trace, or if the sink has failed or been cancelled.
    pub fn finish(&mut self, sink: &mut dyn Sink) -> Result<(), Error> {
        let Self { finder, mut registers, mut control } = mem::take(self);
        if !control.is_stopped() {
            finder.finish(&mut reporter(&mut registers, &mut control, sink))?;
        }
        control.check()
    }

    /// Scans all that `reader` has, as a whole stream or the rest of one.
    ///
    /// # Errors
    ///
    /// As [`finish`](Self::finish), or if reading fails.
    pub fn read(&mut self, mut reader: impl Read, sink: &mut dyn Sink) -> Result<(), Error> {
        let read = read_pieces(&mut reader, |piece| {
            self.push(piece, sink).is_ok() && !self.control.is_stopped()
        });
        let finished = self.finish(sink);
        read?;
        finished
    }
}
