//! Named values that go with a region or a progress point.

use std::fmt;

/// A named value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Annotation<'a> {
    /// The name.
    pub name: &'a str,
    /// The value.
    pub value: Value<'a>,
}

/// The value of an [`Annotation`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Text.
    Text(&'a str),
    /// A signed integer.
    Signed(i64),
    /// An unsigned integer.
    Unsigned(u64),
    /// A floating-point number.
    Float(f64),
    /// An address, which is recorded and not followed.
    Address(usize),
}

impl<'a> Annotation<'a> {
    /// An annotation of text, a number or a pointer.
    pub fn new(name: &'a str, value: impl Into<Value<'a>>) -> Self {
        Self { name, value: value.into() }
    }
}

macro_rules! values {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl<'a> From<$type> for Value<'a> {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

values! {
    Text: &'a str;
    Signed: i16, i32, i64;
    Unsigned: u16, u32, u64;
    Float: f32, f64;
}

impl From<usize> for Value<'_> {
    fn from(value: usize) -> Self {
        Self::Unsigned(value as u64)
    }
}

impl<T> From<*const T> for Value<'_> {
    fn from(pointer: *const T) -> Self {
        Self::Address(pointer.addr())
    }
}

impl fmt::Display for Annotation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}=", self.name)?;
        match self.value {
            Value::Text(text) => write!(f, "{text:?}"),
            Value::Signed(number) => write!(f, "{number}"),
            Value::Unsigned(number) => write!(f, "{number}"),
            Value::Float(number) => write!(f, "{number}"),
            Value::Address(address) => write!(f, "{address:#x}"),
        }
    }
}
