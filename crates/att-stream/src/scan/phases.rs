//! Finding the phase of a gfx9 stream at each of its dispatches, which takes building its waves.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver};

use att_gfx9::RawDecoder;

/// A reader that decodes what passes through it, if that is a stream of gfx9.
pub(super) struct PhaseFinder<R> {
    stream: R,
    /// `None` once the stream has turned out to be another.
    decoder: Option<RawDecoder>,
    phases: Receiver<(u64, u8)>,
}

impl<R> PhaseFinder<R> {
    pub(super) fn new(stream: R) -> Self {
        let (sender, phases) = mpsc::channel();
        Self { stream, decoder: Some(att_gfx9::decoder_of_phases(sender)), phases }
    }

    /// The phase at each dispatch, by its bit offset.
    pub(super) fn finish(self) -> BTreeMap<u64, u8> {
        if let Some(decoder) = self.decoder {
            // A stream without a header has no dispatch.
            let _ = decoder.finish(&mut (), |_, _| {});
        }
        self.phases.try_iter().collect()
    }
}

impl<R: Read> Read for PhaseFinder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.decoder.take_if(|decoder| decoder.push(&buffer[..count], &mut (), |_, _| {}).is_err());
        Ok(count)
    }
}
