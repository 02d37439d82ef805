//! The receiver of records.

use std::ops::BitOr;

use crate::{
    CounterSample, Diagnostic, Dispatch, Event, Notice, Occupancy, OtherSimd, Realtime, ShaderData,
    StreamInfo, StreamSummary, WavePiece,
};

/// The records that a [`Sink`] asks for. The decoder skips the work behind the others.
///
/// Dispatches, events and diagnostics are always delivered. Combine values with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wants(pub(crate) u16);

impl Wants {
    /// Only what is always delivered.
    pub const NOTHING: Self = Self(0);
    /// Starts and ends of waves on every compute unit.
    pub const OCCUPANCY: Self = Self(1);
    /// Traced waves with their instructions and timelines, but with no instruction placed. No code
    /// is read, so the few timings that depend on it are left as the hardware gave them.
    pub const TIMINGS: Self = Self(2 | 128);
    /// Traced waves whose instructions have program counters. It includes [`Wants::TIMINGS`].
    pub const WAVES: Self = Self(2 | 4 | 128);
    /// The same without timelines, which is faster. [`WavePiece::timeline`] may then be empty.
    pub const INSTRUCTIONS: Self = Self(2 | 4);
    /// Streamed performance counters.
    pub const COUNTERS: Self = Self(8);
    /// Values written by `s_ttracedata`.
    pub const SHADER_DATA: Self = Self(16);
    /// Memory instructions of the neighbouring SIMD.
    pub const OTHER_SIMD: Self = Self(32);
    /// Readings of the constant-rate clock.
    pub const REALTIME: Self = Self(64);
    /// Every kind of record.
    pub const ALL: Self = Self(255);
    /// Asks for each wave in one piece, so that memory grows with the longest waves. It is not part
    /// of [`Wants::ALL`]. A wave of more than 2²⁶ instructions is still split.
    pub const WHOLE_WAVES: Self = Self(1 << 15);

    /// Whether everything in `other` is asked for.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Wants {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Declares [`Sink`], and forwards each of its methods through references, boxes and pairs.
macro_rules! sink {
    ($($(#[$meta:meta])* fn $method:ident($argument:ident: $type:ty);)*) => {
        /// Takes the records of streams as they are decoded. Every method has a default that does
        /// nothing.
        ///
        /// Each stream gives [`begin`](Sink::begin), its records and [`end`](Sink::end). Records of
        /// one kind come in the order of their tokens, and a dispatch comes before its waves. Batches
        /// are never empty, and can lag far behind records of other kinds.
        ///
        /// A pair of sinks is a sink that feeds both, each with whatever either wants.
        #[allow(unused_variables)]
        pub trait Sink {
            /// The records to deliver. It is asked once, at the start of each stream.
            fn wants(&self) -> Wants {
                Wants::ALL
            }

            $($(#[$meta])* fn $method(&mut self, $argument: $type) {})*
        }

        impl<S: Sink + ?Sized> Sink for &mut S {
            fn wants(&self) -> Wants {
                (**self).wants()
            }

            $(fn $method(&mut self, $argument: $type) {
                (**self).$method($argument);
            })*
        }

        impl<S: Sink + ?Sized> Sink for Box<S> {
            fn wants(&self) -> Wants {
                (**self).wants()
            }

            $(fn $method(&mut self, $argument: $type) {
                (**self).$method($argument);
            })*
        }

        impl<A: Sink, B: Sink> Sink for (A, B) {
            fn wants(&self) -> Wants {
                self.0.wants() | self.1.wants()
            }

            $(fn $method(&mut self, $argument: $type) {
                self.0.$method($argument);
                self.1.$method($argument);
            })*
        }
    };
}

sink! {
    /// A stream with a valid header begins.
    fn begin(stream: &StreamInfo);
    /// A kernel was launched.
    fn dispatch(dispatch: &Dispatch);
    /// Something happened to the shader engine.
    fn event(event: &Event);
    /// The next piece of a traced wave.
    fn wave(piece: &WavePiece<'_>);
    /// Waves took or left their slots.
    fn occupancy(batch: &[Occupancy]);
    /// Performance counters were sampled.
    fn counters(batch: &[CounterSample]);
    /// Waves wrote values into the trace. Unless [whole waves](Wants::WHOLE_WAVES) are wanted, a value
    /// comes after the start of its wave, and before the next batch of occupancy.
    fn shader_data(batch: &[ShaderData]);
    /// The neighbouring SIMD issued memory instructions.
    fn other_simd(batch: &[OtherSimd]);
    /// The constant-rate clock was read.
    fn realtime(batch: &[Realtime]);
    /// The rate of that clock, if the stream gives it. It comes after the readings.
    fn realtime_frequency(hertz: u64);
    /// A warning of the C interface. Each kind comes at most once in a stream.
    fn notice(notice: Notice);
    /// Something is wrong or deserves a remark. A stream without a valid header gives only this.
    fn diagnostic(diagnostic: &Diagnostic);
    /// The stream has ended, and every wave has had its last piece.
    fn end(summary: &StreamSummary);
}
