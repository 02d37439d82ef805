//! Telling a sink how far a stream has come, and heeding its wish to stop.

use att_records::record;

use crate::{Error, ErrorKind, Sink, Stop, StreamSummary};

/// A large piece is taken in steps of this size, which last a few milliseconds each.
pub(crate) const STEP_BYTES: usize = 2 << 20;

#[derive(Debug, Default)]
pub(crate) struct Control {
    bytes: u64,
    stop: Option<Stop>,
}

impl Control {
    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.is_some()
    }

    /// Asks `sink` whether to stop, unless it has said so already.
    #[inline]
    pub(crate) fn ask(&mut self, sink: &mut dyn Sink) {
        if self.stop.is_none() {
            self.stop = sink.should_stop();
        }
    }

    /// Reports that `bytes` more have been taken in.
    pub(crate) fn advance(&mut self, bytes: usize, sink: &mut dyn Sink) {
        self.bytes += bytes as u64;
        if self.stop.is_none() {
            sink.progress(self.bytes);
            self.ask(sink);
        }
    }

    /// Fails if the sink has stopped for another reason than having enough.
    pub(crate) fn check(&self) -> Result<(), Error> {
        match &self.stop {
            None | Some(Stop::Enough) => Ok(()),
            Some(Stop::Failed(cause)) => Err(ErrorKind::Sink(cause.clone()).into()),
            Some(_) => Err(ErrorKind::Cancelled.into()),
        }
    }

    /// The result of a stream that was stopped.
    pub(crate) fn partial_summary(&self) -> Result<StreamSummary, Error> {
        self.check().map(|()| record!(StreamSummary { bytes: self.bytes, is_partial: true }))
    }
}
