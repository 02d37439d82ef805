//! C++ names for people.

use std::borrow::Cow;
use std::fmt;

use crate::limits::{MAX_DEMANGLED_BYTES, MAX_MANGLED_BYTES};

/// Demangles an Itanium C++ symbol. Any other name comes back as it is, borrowed.
///
/// ```
/// assert_eq!(att_codeobj::demangle("_Z3addPf"), "add(float*)");
/// assert_eq!(att_codeobj::demangle("matmul"), "matmul");
/// ```
pub fn demangle(name: &str) -> Cow<'_, str> {
    try_demangle(name).map_or(Cow::Borrowed(name), Cow::Owned)
}

pub(crate) fn try_demangle(name: &str) -> Option<String> {
    // Without the prefix, a kernel named `f` would be read as the type `float`.
    if !name.starts_with("_Z") || name.len() > MAX_MANGLED_BYTES {
        return None;
    }
    let mut text = Capped(String::new());
    let symbol = cpp_demangle::Symbol::new(name).ok()?;
    symbol.structured_demangle(&mut text, &cpp_demangle::DemangleOptions::new()).ok()?;
    Some(text.0)
}

struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_DEMANGLED_BYTES {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `f(P<A, A>, P<P<A, A>, P<A, A>>, ...)`: each parameter is twice as long as the one before.
    fn doubling(levels: u32) -> String {
        let mut name = String::from("_Z1f1PI1AS0_E");
        for level in 1..levels {
            let previous = char::from_digit(level, 36).unwrap().to_ascii_uppercase();
            name += &format!("S_IS{previous}_S{previous}_E");
        }
        name
    }

    #[test]
    fn a_name_that_explodes_stays_mangled() {
        assert_eq!(demangle(&doubling(2)), "f(P<A, A>, P<P<A, A>, P<A, A> >)");
        assert_eq!(demangle(&doubling(35)), doubling(35));
    }

    #[test]
    fn plain_names_are_not_read_as_types() {
        assert_eq!(demangle("f"), "f");
    }
}
