//! The macros from which every token's type, reader, writer and printing follow.

/// Declares a struct of bit fields. A field has one `low:width` for all generations, or one each
/// for gfx10, gfx11, gfx12 and gfx1250, where `0:0` marks its absence.
macro_rules! bit_struct {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty = [$($low:literal : $width:literal),+],)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        #[allow(unused_variables)]
        impl $name {
            #[doc(hidden)]
            pub const FIELDS: &[$crate::layout::Field] = &[$($crate::layout::Field {
                name: stringify!($field),
                columns: &[$($crate::layout::Bits::new($low, $width)),+],
            }),*];

            $(
                #[doc = concat!("Sets `", stringify!($field), "`.")]
                #[must_use]
                #[allow(clippy::needless_update)]
                pub const fn $field(self, $field: $type) -> Self {
                    Self { $field, ..self }
                }
            )*

            #[doc(hidden)]
            #[inline(always)]
            pub fn read(token: u128, generation: $crate::Generation) -> Self {
                Self {$(
                    $field: $crate::layout::FieldValue::from_bits(
                        $crate::layout::Bits::of(
                            &[$($crate::layout::Bits::new($low, $width)),+],
                            generation,
                        )
                        .read(token),
                    ),
                )*}
            }

            /// The fields' values, in the order of `FIELDS`.
            fn field_value(&self, index: usize) -> u64 {
                let values: &[u64] = &[$(self.$field.into()),*];
                values[index]
            }

            #[inline]
            pub(crate) fn place(&self, generation: $crate::Generation) -> u128 {
                Self::FIELDS.iter().enumerate().fold(0, |token, (index, field)| {
                    token | field.bits(generation).place(self.field_value(index))
                })
            }
        }
    };
}

/// Declares a family's tokens: a struct for each, and the enums `Kind` and `Payload` over them.
macro_rules! payloads {
    ($($(#[$meta:meta])* $name:ident $text:literal { $($fields:tt)* })*) => {
        $(
            $crate::declare::bit_struct! { $(#[$meta])* $name { $($fields)* } }

            impl From<$name> for Payload {
                fn from(fields: $name) -> Self {
                    Self::$name(fields)
                }
            }

            impl From<$name> for $crate::Payload {
                fn from(fields: $name) -> Self {
                    Payload::$name(fields).into()
                }
            }
        )*

        #[doc(hidden)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Kind {
            $($name,)*
        }

        impl Kind {
            pub(crate) const fn in_any_family(self) -> $crate::Kind {
                match self {
                    $(Self::$name => $crate::Kind::$name,)*
                }
            }

            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }

            pub const fn fields(self) -> &'static [$crate::layout::Field] {
                match self {
                    $(Self::$name => $name::FIELDS,)*
                }
            }

            /// The set of `kinds`, with one bit for each.
            pub const fn set(kinds: &[Self]) -> u32 {
                match kinds {
                    [] => 0,
                    [first, rest @ ..] => 1 << *first as u32 | Self::set(rest),
                }
            }
        }

        /// A token's kind and fields. A field that a generation lacks reads as zero.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Payload {
            $($(#[$meta])* $name($name),)*
        }

        impl Payload {
            /// The token's name in capitals, such as `WAVE_START`.
            pub const fn name(&self) -> &'static str {
                self.kind().name()
            }

            /// The name and value of each field that the token has in `generation`.
            pub fn fields(
                &self,
                generation: $crate::Generation,
            ) -> impl Iterator<Item = (&'static str, u64)> + use<> {
                let payload = *self;
                let fields = self.kind().fields().iter().enumerate();
                fields.filter(move |(_, field)| field.bits(generation).width != 0).map(
                    move |(index, field)| match payload {
                        $(Self::$name(fields) => (field.name, fields.field_value(index)),)*
                    },
                )
            }

            #[doc(hidden)]
            pub const fn kind(&self) -> Kind {
                match self {
                    $(Self::$name(_) => Kind::$name,)*
                }
            }

            #[doc(hidden)]
            #[inline(always)]
            pub fn read(kind: Kind, token: u128, generation: $crate::Generation) -> Self {
                match kind {
                    $(Kind::$name => Self::$name($name::read(token, generation)),)*
                }
            }

            #[inline]
            pub(crate) fn place(&self, generation: $crate::Generation) -> u128 {
                match self {
                    $(Self::$name(fields) => fields.place(generation),)*
                }
            }
        }
    };
}

pub(crate) use {bit_struct, payloads};
