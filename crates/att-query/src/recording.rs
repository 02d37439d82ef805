//! The records of small traces, kept so that a second pass need not decode them again.

use std::collections::HashMap;

use att_decoder::Trace;
use att_stream::{
    CounterSample, Diagnostic, Dispatch, KeptPiece, Occupancy, Sink, StreamInfo, StreamSummary,
    Wants, WavePiece,
};

type RecordedCall = Box<dyn Fn(&mut dyn Sink) + Send + Sync>;

/// What one stream gives a sink that makes tables or follows the flow of control.
pub(crate) struct Recording {
    wants: Wants,
    calls: Vec<RecordedCall>,
}

impl Recording {
    #[cfg(feature = "tables")]
    pub(crate) fn new(wants: Wants) -> Self {
        Self { wants, calls: Vec::new() }
    }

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
    #[cfg(feature = "tables")]
    pub(crate) fn insert(&mut self, trace: &Trace, recording: Recording) {
        self.0.insert(identity(trace), recording);
    }

    pub(crate) fn of(&self, trace: &Trace) -> Option<&Recording> {
        self.0.get(&identity(trace))
    }
}
