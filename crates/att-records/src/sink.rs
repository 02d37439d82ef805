//! The receiver of records.

use crate::{
    CounterSample, Diagnostic, Dispatch, Event, Notice, Occupancy, OtherSimd, Realtime, ShaderData,
    Stop, StreamInfo, StreamSummary, Wants, WavePiece,
};

/// Makes a container of sinks a sink. `$each` and `$each_mut` list the sinks in `$this`.
macro_rules! forward {
    (
        [$($generics:tt)*] $container:ty, |$this:ident| $each:expr, $each_mut:expr,
        { $($method:ident($type:ty))* }
    ) => {
        impl<$($generics)*> Sink for $container {
            fn wants(&self) -> Wants {
                let $this = self;
                $each.into_iter().fold(Wants::NOTHING, |wants, sink| wants | sink.wants())
            }

            fn should_stop(&mut self) -> Option<Stop> {
                let $this = self;
                $each_mut.into_iter().filter_map(|sink| sink.should_stop()).max_by_key(Stop::urgency)
            }

            $(fn $method(&mut self, argument: $type) {
                let $this = self;
                $each_mut.into_iter().for_each(|sink| sink.$method(argument));
            })*
        }
    };
}

/// The same for a tuple with these types and fields.
macro_rules! forward_tuple {
    ($methods:tt $($part:ident $field:tt),*) => {
        forward!(
            [$($part: Sink),*] ($($part,)*),
            |this| [$(&this.$field as &dyn Sink),*], [$(&mut this.$field as &mut dyn Sink),*],
            $methods
        );
    };
}

macro_rules! forward_all {
    ($methods:tt) => {
        forward!([S: Sink + ?Sized] &mut S, |this| [&**this], [&mut **this], $methods);
        forward!([S: Sink + ?Sized] Box<S>, |this| [&**this], [&mut **this], $methods);
        forward!([S: Sink] Option<S>, |this| this.iter(), this.iter_mut(), $methods);
        forward!([S: Sink] Vec<S>, |this| this.iter(), this.iter_mut(), $methods);
        forward_tuple!($methods A 0, B 1);
        forward_tuple!($methods A 0, B 1, C 2);
        forward_tuple!($methods A 0, B 1, C 2, D 3);
        forward_tuple!($methods A 0, B 1, C 2, D 3, E 4);
        forward_tuple!($methods A 0, B 1, C 2, D 3, E 4, F 5);
    };
}

/// Declares [`Sink`] from the list of its callbacks, so that no container can miss one.
macro_rules! sink {
    ($($(#[$meta:meta])* fn $method:ident($argument:ident: $type:ty);)*) => {
        /// Takes the records of streams as they are decoded. Every method has a default that does
        /// nothing.
        ///
        /// Each stream gives [`begin`](Sink::begin), its records and [`end`](Sink::end). Records of
        /// one kind come in the order of their tokens, and a dispatch comes before its waves. Batches
        /// are never empty, and can lag far behind records of other kinds.
        ///
        /// A tuple of up to six sinks, a `Vec` and an `Option` are sinks too. Each member gets whatever
        /// any of them wants, and they all stop when one does.
        #[allow(unused_variables)]
        pub trait Sink {
            /// The records to deliver. It is asked once, at the start of each stream.
            fn wants(&self) -> Wants {
                Wants::ALL
            }

            /// Whether to give up the stream. It is asked after each wave, batch or other record, and
            /// after each report of [`progress`](Sink::progress). Once it says so, the sink gets no
            /// further call for this stream, not even [`end`](Sink::end).
            fn should_stop(&mut self) -> Option<Stop> {
                None
            }

            $($(#[$meta])* fn $method(&mut self, $argument: $type) {})*
        }

        forward_all!({ $($method($type))* });
    };
}

sink! {
    /// A stream with a valid header begins.
    fn begin(stream: &StreamInfo);
    /// A kernel was launched.
    fn dispatch(dispatch: &Dispatch);
    /// No more waves or occupancy will come for the dispatch with this index. It is called only if
    /// [wanted](Wants::DISPATCH_ENDS), and not for the dispatches that [`end`](Sink::end) closes.
    fn dispatch_end(index: u32);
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
    /// So many bytes of the stream have been taken in. It is called at least every 2 MiB.
    fn progress(bytes: u64);
    /// The stream has ended, and every wave has had its last piece.
    fn end(summary: &StreamSummary);
}
