//! The records of small traces, kept so that a second pass need not decode them again.

use std::collections::HashMap;

use att_decoder::Trace;
use att_stream::{
    CounterSample, Diagnostic, Dispatch, KeptPiece, Occupancy, Sink, StreamInfo, StreamSummary,
    Wants, WavePiece,
};

use crate::Error;
use crate::pass::Pass;

/// The records take about five times the size of their traces.
const MAX_TRACE_BYTES: u64 = 4 << 20;

type Call = Box<dyn Fn(&mut dyn Sink) + Send + Sync>;

/// What one stream gives a sink that makes tables or follows the flow of control.
pub(crate) struct Recording {
    wants: Wants,
    calls: Vec<Call>,
}

impl Recording {
    fn add(&mut self, call: impl Fn(&mut dyn Sink) + Send + Sync + 'static) {
        self.calls.push(Box::new(call));
    }

    /// Makes the same calls of `sink`.
    pub(crate) fn play(&self, sink: &mut dyn Sink) {
        self.calls.iter().for_each(|call| call(sink));
    }
}

impl Sink for Recording {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn begin(&mut self, &stream: &StreamInfo) {
        self.add(move |sink| sink.begin(&stream));
    }

    fn dispatch(&mut self, &dispatch: &Dispatch) {
        self.add(move |sink| sink.dispatch(&dispatch));
    }

    fn dispatch_end(&mut self, index: u32) {
        self.add(move |sink| sink.dispatch_end(index));
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let kept = KeptPiece::of(piece);
        self.add(move |sink| sink.wave(&kept.piece()));
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        let batch = batch.to_vec();
        self.add(move |sink| sink.occupancy(&batch));
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        let batch = batch.to_vec();
        self.add(move |sink| sink.counters(&batch));
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let diagnostic = diagnostic.clone();
        self.add(move |sink| sink.diagnostic(&diagnostic));
    }

    fn progress(&mut self, bytes: u64) {
        self.add(move |sink| sink.progress(bytes));
    }

    fn end(&mut self, &summary: &StreamSummary) {
        self.add(move |sink| sink.end(&summary));
    }
}

/// By the [`identity`] of the trace.
#[derive(Default)]
pub(crate) struct Recordings(HashMap<usize, Recording>);

/// All clones of an inspector share their traces, so the address tells one from another.
fn identity(trace: &Trace) -> usize {
    std::ptr::from_ref(trace).addr()
}

impl Recordings {
    /// Records the traces of `pass`, if they are small enough together. One that fails is left to be decoded
    /// again, and so to give its error.
    pub(crate) fn make(pass: &Pass<'_>, wants: Wants) -> Result<Self, Error> {
        let mut recordings = Self::default();
        let token_bytes = |trace: &Trace| trace.size().filter(|_| trace.has_tokens());
        let bytes: Option<u64> = pass.jobs.iter().map(|job| token_bytes(job.trace)).sum();
        if bytes.is_none_or(|bytes| bytes > MAX_TRACE_BYTES) {
            return Ok(recordings);
        }
        pass.in_parallel(
            |job, threads| {
                let mut recording = Recording { wants, calls: Vec::new() };
                job.trace.decode_on(threads, &mut recording).ok().map(|_| recording)
            },
            |job, recording| recordings.0.extend(recording.map(|one| (identity(job.trace), one))),
        )?;
        Ok(recordings)
    }

    pub(crate) fn of(&self, trace: &Trace) -> Option<&Recording> {
        self.0.get(&identity(trace))
    }
}
