//! The plain text of `att dump`.

use std::io::{self, Write};

use att_stream::{
    CounterSample, Dispatch, Event, Notice, Occupancy, OtherSimd, Realtime, ShaderData, Sink, Stop,
    StreamInfo, Wants, WavePiece,
};

use crate::output::CheckedWriter;

/// Writes a line of a name and fields. A field after `hex` is hexadecimal.
macro_rules! line {
    ($output:expr, $name:literal $(, $($hex:ident)? [$field:expr])*) => {{
        let output = $output.text($name);
        $(line!(@field output.text(" "), $($hex)? $field);)*
        output.end("\n");
    }};
    (@field $output:expr, hex $field:expr) => { $output.hex($field) };
    (@field $output:expr, $field:expr) => { $output.number($field) };
}

/// A sink that writes one line of numbers for each record.
///
/// A wave's line gives its totals first, so each wave is held until it has ended.
#[derive(Debug)]
pub struct RecordText<W> {
    output: CheckedWriter<W>,
}

impl<W: Write> RecordText<W> {
    /// A sink that writes to `writer`.
    pub fn new(writer: W) -> Self {
        Self { output: CheckedWriter::new(writer) }
    }

    /// Says which trace the following records are from.
    pub fn name_trace(&mut self, name: &str) {
        let name: String =
            name.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
        self.output.text("trace ").text(&name).end("\n");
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

impl RecordText<&mut dyn Write> {
    /// It as a sink that is compiled here, and so is fast however little the caller's crate is optimised.
    #[inline(never)]
    pub fn as_sink(&mut self) -> &mut dyn Sink {
        self
    }
}

impl<W: Write> Sink for RecordText<W> {
    /// Once writing has failed, `finish` has the error.
    fn should_stop(&mut self) -> Option<Stop> {
        self.output.has_failed().then_some(Stop::Enough)
    }

    fn wants(&self) -> Wants {
        Wants::ALL | Wants::WHOLE_WAVES
    }

    fn begin(&mut self, stream: &StreamInfo) {
        line!(self.output, "gfxip", [stream.generation.major()]);
    }

    fn dispatch(&mut self, d: &Dispatch) {
        let [x, y, z] = d.threads;
        line!(
            self.output,
            "dispatch",
            [d.time],
            [d.me],
            [d.pipe],
            [d.entry.code_object],
            hex[d.entry.address],
            [d.vgprs],
            [d.sgprs],
            [d.user_sgprs],
            [d.lds_bytes],
            [x],
            [y],
            [z]
        );
    }

    fn event(&mut self, e: &Event) {
        line!(
            self.output,
            "event",
            [e.time],
            [e.kind.code()],
            [e.me],
            [e.pipe],
            [e.flags()],
            hex[e.payload]
        );
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        if self.has_failed() {
            return;
        }
        let w = piece.info();
        line!(
            self.output,
            "wave",
            [w.cu],
            [w.simd],
            [w.slot],
            [w.begin],
            [w.end],
            [w.contexts],
            [piece.instructions().len()],
            [piece.timeline().len()]
        );
        for i in piece.instructions() {
            line!(
                self.output,
                "inst",
                [i.time],
                [i.category.code()],
                [i.stall],
                [i.duration],
                [i.pc.code_object],
                hex[i.pc.address]
            );
        }
        for span in piece.timeline() {
            line!(self.output, "state", [span.state.code()], [span.duration]);
        }
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for o in batch {
            line!(
                self.output,
                "occupancy",
                [o.time],
                [o.cu],
                [o.simd],
                [o.slot],
                [u8::from(o.is_start)],
                [o.pc.code_object],
                hex[o.pc.address],
                [o.me],
                [o.pipe]
            );
        }
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        for &CounterSample { time, cu, bank, values: [a, b, c, d], .. } in batch {
            line!(self.output, "perf", [time], [cu], [bank], [a], [b], [c], [d]);
        }
    }

    fn shader_data(&mut self, batch: &[ShaderData]) {
        for s in batch {
            line!(
                self.output,
                "shaderdata",
                [s.time],
                [s.cu],
                [s.simd],
                [s.slot],
                hex[s.value],
                [s.flags()]
            );
        }
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        for o in batch {
            line!(self.output, "other_simd", [o.time], [o.cu], [o.category.code()], [o.cycles]);
        }
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        for reading in batch {
            line!(self.output, "realtime", [reading.time], [reading.ticks]);
        }
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        line!(self.output, "rt_frequency", [hertz]);
    }

    fn notice(&mut self, notice: Notice) {
        line!(self.output, "info", [notice.code()]);
    }
}
