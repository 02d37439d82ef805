//! Keeping the calls that a sink gets, so that a second pass need not decode a small stream again.

use std::fmt;

use att_records::raw::KeptPiece;
use att_records::{
    CounterSample, Diagnostic, Dispatch, Occupancy, Sink, StreamInfo, StreamSummary, Wants,
    WavePiece,
};

type RecordedCall = Box<dyn Fn(&mut dyn Sink) + Send + Sync>;

/// What one stream gives a sink that makes tables or follows the flow of control: dispatches, waves, occupancy,
/// counters and diagnostics. Unlike [`Records`](crate::Records), it keeps the pieces and their order.
pub struct Recording {
    wants: Wants,
    calls: Vec<RecordedCall>,
}

impl Recording {
    /// An empty one, for a sink that `wants` this.
    pub fn new(wants: Wants) -> Self {
        Self { wants, calls: Vec::new() }
    }

    fn add(&mut self, call: impl Fn(&mut dyn Sink) + Send + Sync + 'static) {
        self.calls.push(Box::new(call));
    }

    /// Makes the same calls of `sink`.
    pub fn play(&self, sink: &mut dyn Sink) {
        self.calls.iter().for_each(|call| call(sink));
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("calls", &self.calls.len()).finish_non_exhaustive()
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
