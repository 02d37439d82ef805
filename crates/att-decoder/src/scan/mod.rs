//! Finding dispatches without decoding waves, and cutting them out.

mod chunks;
mod cut;
mod finder;

use std::io::Read;
use std::mem;

use att_regs::Registers;

use crate::{Error, Sink};
pub use chunks::{ChunkError, ChunkScanner, Continuity};
pub use cut::Cut;
use finder::{Format, Hit, Interest, StreamFinder};

/// Finds the dispatches and pipeline events of a stream, many times faster than a
/// [`Decoder`](crate::Decoder).
///
/// It calls only [`Sink::dispatch`] and [`Sink::event`]. It keeps no clock, so their times are 0,
/// and it leaves out the events of code objects and of the shader engine as a whole.
#[derive(Debug)]
pub struct Scanner {
    finder: StreamFinder,
    registers: Registers,
}

impl Default for Scanner {
    fn default() -> Self {
        Self { finder: StreamFinder::new(Interest::Registers), registers: Registers::default() }
    }
}

fn reporter(registers: &mut Registers, sink: &mut dyn Sink) -> impl FnMut(&Format, Hit) {
    |format, hit| format.apply(registers, hit).into_iter().for_each(|found| found.deliver(sink))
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
    /// Fails as soon as the stream is known to be no trace.
    pub fn push(&mut self, piece: &[u8], sink: &mut dyn Sink) -> Result<(), Error> {
        self.finder.push(piece, &mut reporter(&mut self.registers, sink))
    }

    /// Ends the stream, and readies the scanner for another.
    ///
    /// # Errors
    ///
    /// Fails if the stream was empty or no trace.
    pub fn finish(&mut self, sink: &mut dyn Sink) -> Result<(), Error> {
        let Self { finder, mut registers } = mem::take(self);
        finder.finish(&mut reporter(&mut registers, sink)).map(drop)
    }

    /// Scans all that `reader` has, as a whole stream or the rest of one.
    ///
    /// # Errors
    ///
    /// Fails if the stream is empty or no trace, or if reading fails.
    pub fn read(&mut self, mut reader: impl Read, sink: &mut dyn Sink) -> Result<(), Error> {
        let Self { finder, mut registers } = mem::take(self);
        finder.read(&mut reader, &mut reporter(&mut registers, sink)).map(drop)
    }
}
