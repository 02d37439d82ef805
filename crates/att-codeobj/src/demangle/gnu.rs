//! Turning `cpp_demangle`'s spelling into that of GNU's demangler, which rocprofv3 uses. People copy
//! names from one tool to the other.

/// The cast that stands before a number, and the suffix that takes its place.
const SUFFIXES: [(&str, &str); 5] = [
    ("(unsigned int)", "u"),
    ("(long)", "l"),
    ("(unsigned long)", "ul"),
    ("(long long)", "ll"),
    ("(unsigned long long)", "ull"),
];

pub(super) fn respell(name: &str) -> String {
    let name = SUFFIXES.iter().fold(without_inner_return_types(name), |name, &(cast, suffix)| {
        with_suffix(&name, cast, suffix)
    });
    // An empty pack at the end of a list leaves its comma behind.
    with_const_lambdas(&name).replace(", >", ">").replace("std::nullptr_t", "decltype(nullptr)")
}

/// `cpp_demangle` puts the `const` of a lambda's type on its parameter, as in `{lambda(a::B const)#1}`.
/// That can mean nothing else, since a parameter's own `const` is never mangled.
fn with_const_lambdas(name: &str) -> String {
    let mut parts = name.split(" const)#");
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        result.extend([")#", &part.replacen('}', "} const", 1)]);
    }
    result
}

fn with_suffix(name: &str, cast: &str, suffix: &str) -> String {
    let mut parts = name.split(cast);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let unsigned = part.strip_prefix('-').unwrap_or(part);
        let rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.len() < unsigned.len() {
            result.extend([&part[..part.len() - rest.len()], suffix, rest]);
        } else {
            result.extend([cast, part]);
        }
    }
    result
}

/// One argument or parameter in a bracket that is still open. Positions are in the output.
struct Argument {
    start: usize,
    /// After the last space before its own list of parameters.
    name_start: usize,
    has_parameters: bool,
}

impl Argument {
    fn at(start: usize) -> Self {
        Self { start, name_start: start, has_parameters: false }
    }
}

/// A type that is local to a function is named after it: `f<int>()::Local`. GNU leaves the function's
/// return type out there.
fn without_inner_return_types(name: &str) -> String {
    let mut output = String::with_capacity(name.len());
    let mut open: Vec<Argument> = Vec::new();
    for (position, character) in name.char_indices() {
        output.push(character);
        let rest = &name[position + character.len_utf8()..];
        match character {
            '<' | '(' | '{' | '[' => {
                if let Some(outer) = open.last_mut() {
                    outer.has_parameters |= character == '(' && !rest.starts_with("anonymous ");
                }
                open.push(Argument::at(output.len()));
            }
            '>' | ')' | '}' | ']' => {
                open.pop();
                let is_scope = rest.starts_with("::") || rest.starts_with(" const::");
                if let Some(outer) = open.last_mut()
                    && character == ')'
                    && is_scope
                    && outer.has_parameters
                {
                    output.replace_range(outer.start..outer.name_start, "");
                    outer.name_start = outer.start;
                }
            }
            ' ' => match open.last_mut() {
                Some(own) if output.ends_with(", ") => *own = Argument::at(output.len()),
                Some(own) if !own.has_parameters => own.name_start = output.len(),
                _ => {}
            },
            _ => {}
        }
    }
    output
}
