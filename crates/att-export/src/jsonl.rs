//! One JSON object a line, with named fields.

use std::io::{self, Write};

use att_stream::{
    CounterSample, Diagnostic, Dispatch, Event, Occupancy, OtherSimd, Realtime, ShaderData, Sink,
    Stop, StreamInfo, StreamSummary, WavePiece,
};

use crate::output::CheckedWriter;

/// Writes an object with its `type`, the number of its trace, and the given fields.
macro_rules! object {
    ($sink:expr, $type:literal $(, $name:ident: $value:expr)* $(,)?) => {{
        let output = $sink.output.text(concat!("{\"type\":\"", $type, "\",\"trace\":")).number($sink.trace);
        $(
            output.text(concat!(",\"", stringify!($name), "\":"));
            // Writing to a vector cannot fail.
            let _ = serde_json::to_writer(&mut output.bytes, &$value);
        )*
        output.end("}\n");
    }};
}

/// A sink that writes each record as a line of JSON.
///
/// A wave's instructions and states come as they settle, and its own line comes last.
#[derive(Debug)]
pub struct JsonLines<W> {
    output: CheckedWriter<W>,
    trace: u64,
    next_trace: u64,
}

impl<W: Write> JsonLines<W> {
    /// A sink that writes to `writer`.
    pub fn new(writer: W) -> Self {
        Self { output: CheckedWriter::new(writer), trace: 0, next_trace: 0 }
    }

    /// Makes `first` the number of the next trace, to continue an earlier output.
    #[must_use]
    pub fn numbering_from(self, first: u64) -> Self {
        Self { trace: first, next_trace: first, ..self }
    }

    /// Says which trace the following records are from. Traces are numbered from 0.
    pub fn name_trace(&mut self, name: &str) {
        self.trace = self.next_trace;
        self.next_trace += 1;
        object!(self, "trace", schema: crate::SCHEMA, name: name);
    }

    /// Whether writing has failed, so that decoding more is of no use.
    pub fn has_failed(&self) -> bool {
        self.output.has_failed()
    }

    /// Flushes and returns the writer.
    ///
    /// # Errors
    ///
    /// Gives the first error of writing.
    pub fn finish(self) -> io::Result<W> {
        self.output.finish()
    }
}

impl JsonLines<&mut dyn Write> {
    /// It as a sink that is compiled here, and so is fast however little the caller's crate is optimised.
    #[inline(never)]
    pub fn as_sink(&mut self) -> &mut dyn Sink {
        self
    }
}

impl<W: Write> Sink for JsonLines<W> {
    /// Once writing has failed, `finish` has the error.
    fn should_stop(&mut self) -> Option<Stop> {
        self.output.has_failed().then_some(Stop::Enough)
    }

    fn begin(&mut self, s: &StreamInfo) {
        object!(self, "begin", generation: s.generation.name(), traced_cu: s.traced_cu,
            traced_simd: s.traced_simd, double_buffered: s.double_buffered);
    }

    fn dispatch(&mut self, d: &Dispatch) {
        object!(self, "dispatch", dispatch: d.index, time_cycles: d.time, bit_offset: d.bit_offset,
            me: d.me, pipe: d.pipe, code_object: d.entry.code_object, address: d.entry.address,
            vgprs: d.vgprs, sgprs: d.sgprs, user_sgprs: d.user_sgprs, lds_bytes: d.lds_bytes,
            threads: d.threads, flags: d.flags);
    }

    fn event(&mut self, e: &Event) {
        object!(self, "event", kind: e.kind.name(), time_cycles: e.time, bit_offset: e.bit_offset,
            me: e.me, pipe: e.pipe, per_pipe: e.per_pipe, bottom_of_pipe: e.bottom_of_pipe,
            payload: e.payload);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        if self.has_failed() {
            return;
        }
        let w = piece.info();
        for (index, i) in (piece.first_index()..).zip(piece.instructions()) {
            let pc = i.is_placed().then_some(i.pc);
            object!(self, "instruction", wave: w.id, index: index, category: i.category.name(),
                time_cycles: i.time, stall_cycles: i.stall, duration_cycles: i.duration,
                code_object: pc.map(|pc| pc.code_object), address: pc.map(|pc| pc.address));
        }
        for span in piece.timeline() {
            object!(self, "state", wave: w.id, state: span.state.name(), duration_cycles: span.duration);
        }
        if piece.is_last() {
            object!(self, "wave", wave: w.id, dispatch: w.dispatch, cu: w.cu, simd: w.simd,
                slot: w.slot, me: w.me, pipe: w.pipe, workgroup: w.workgroup, cluster: w.cluster,
                lanes: w.lanes, contexts: w.contexts, code_object: w.entry.code_object,
                address: w.entry.address, begin_cycles: w.begin, end_cycles: w.end,
                complete: w.complete,
                instructions: piece.first_index() + piece.instructions().len() as u64);
        }
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for o in batch {
            object!(self, "occupancy", time_cycles: o.time, is_start: o.is_start, cu: o.cu,
                simd: o.simd, slot: o.slot, dispatch: o.dispatch, code_object: o.pc.code_object,
                address: o.pc.address, me: o.me, pipe: o.pipe, workgroup: o.workgroup,
                cluster: o.cluster, is_missed_start: o.is_missed_start);
        }
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        for c in batch {
            object!(self, "counters", time_cycles: c.time, cu: c.cu, bank: c.bank, values: c.values);
        }
    }

    fn shader_data(&mut self, batch: &[ShaderData]) {
        for s in batch {
            object!(self, "shader_data", time_cycles: s.time, cu: s.cu, simd: s.simd, slot: s.slot,
                value: s.value, immediate: s.immediate, privileged: s.privileged);
        }
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        for o in batch {
            object!(self, "other_simd", time_cycles: o.time, cu: o.cu, category: o.category.name(),
                duration_cycles: o.cycles);
        }
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        for reading in batch {
            object!(self, "realtime", time_cycles: reading.time, ticks: reading.ticks);
        }
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        object!(self, "realtime_frequency", hertz: hertz);
    }

    fn diagnostic(&mut self, d: &Diagnostic) {
        object!(self, "diagnostic", kind: d.name(), severity: d.severity().name(),
            byte_offset: d.byte_offset, message: d.kind.to_string());
    }

    fn end(&mut self, s: &StreamSummary) {
        object!(self, "end", bytes: s.bytes, time_cycles: s.end_time, packet_losses: s.packet_losses);
    }
}
