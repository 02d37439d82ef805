//! The records of a decoded AMD GPU thread trace, and the [`Sink`] that takes them.
//!
//! Programs should depend on `att-decoder`, which re-exports these types.
//!
//! Times are cycles of the shader clock, and every stream has an origin of its own.

mod address_table;
mod diagnostic;
mod instruction;
mod kept;
mod pc;
#[doc(hidden)]
pub mod raw;
mod raw_piece;
mod sink;
mod stop;
mod stream;
mod timed;
mod wants;
mod wave;

pub use address_table::AddressTable;
pub use att_tokens::Generation;
pub use diagnostic::{Diagnostic, DiagnosticKind, Distrust, Limit, Severity};
pub use instruction::{Category, Instruction, Site};
pub use pc::Pc;
pub use raw_piece::RawPiece;
pub use sink::Sink;
pub use stop::{Cancellation, Stop};
pub use stream::{Notice, StreamInfo, StreamSummary};
pub use timed::{
    CounterSample, Dispatch, Event, EventKind, Occupancy, OtherSimd, Realtime, ShaderData,
};
pub use wants::Wants;
pub use wave::{StateSpan, WaveInfo, WavePiece, WaveState};

/// A struct literal for the non-exhaustive records, whose other fields keep their defaults.
#[doc(hidden)]
#[macro_export]
macro_rules! record {
    ($name:path { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let mut record = <$name>::default();
        $(record.$field = $crate::record!(@value $field $($value)?);)*
        record
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}

/// Declares an enum whose numbers are fixed by the C interface, with `code` and `name`.
macro_rules! coded_enum {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $code:literal $text:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum $name {
            $($(#[$variant_meta])* $variant = $code,)*
        }

        impl $name {
            /// Every value, in the order of [`code`](Self::code).
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The number that stands for this value in the C interface and in `att dump`.
            pub const fn code(self) -> u8 {
                self as u8
            }

            /// The value that has this [`code`](Self::code).
            #[inline]
            pub const fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// A short name in snake case.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
use coded_enum;
