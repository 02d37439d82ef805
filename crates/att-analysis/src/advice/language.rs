//! Telling which language a kernel was written in.
//!
//! The ending of a file is not enough. Triton, Gluon, FlyDSL and others are all Python, and not all C++ is
//! HIP. An option of the wrong language sends its reader astray, so in doubt the language is unknown.

use att_stream::{Pc, SourceFrame};

use super::subject::Advised;

/// So many of the executed instructions are searched for source lines.
const MAX_INSTRUCTIONS: usize = 256;

/// Packages of other kernel languages. Their users often import Triton too, to measure with it.
const OTHER_PACKAGES: [&str; 2] = ["flydsl", "tilelang"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Hip,
    Triton,
    Gluon,
    /// The two share their compiler and its library, so only the source text tells them apart.
    TritonOrGluon,
    Unknown,
}

/// What is known of where a kernel came from.
#[derive(Default)]
struct Provenance<'a> {
    /// The file and line of some statement in the kernel's own function.
    file: &'a str,
    line: u32,
    /// The text of that file, or none.
    text: &'a str,
    /// The files of all that was inlined into the kernel, with `/` between their parts.
    paths: Vec<String>,
    producer: Option<String>,
}

impl Language {
    /// `pcs` are the executed instructions.
    pub(super) fn of(subject: Advised<'_>, pcs: impl Iterator<Item = Pc>) -> Self {
        let code = subject.code;
        let stacks = Vec::from_iter(pcs.take(MAX_INSTRUCTIONS).map(|pc| code.source(pc)));
        let outermost = stacks.iter().filter_map(|stack| stack.last());
        let Some(own) = outermost.min_by_key(|frame| frame.line == 0) else {
            return Self::Unknown;
        };
        let text = (subject.source_text)(&own.file);
        let path_of = |frame: &SourceFrame| frame.file.replace('\\', "/");
        let origin = Provenance {
            file: &own.file,
            line: own.line,
            text: text.as_deref().unwrap_or_default(),
            paths: stacks.iter().flatten().map(path_of).collect(),
            producer: code.locate(subject.entry).and_then(|(object, _)| object.producer()),
        };
        origin.language()
    }
}

impl Provenance<'_> {
    fn language(&self) -> Language {
        match self.file.rsplit_once('.').map(|(_, ending)| ending) {
            Some("py") => self.python_language(),
            Some("hip" | "cu" | "cuh") => Language::Hip,
            Some("cpp" | "cc" | "cxx" | "h" | "hpp") if self.shows_hip() => Language::Hip,
            _ => Language::Unknown,
        }
    }

    fn has_path_with(&self, part: &str) -> bool {
        self.paths.iter().any(|path| path.contains(part))
    }

    /// Even `threadIdx` is inlined from a header of HIP.
    fn shows_hip(&self) -> bool {
        self.has_path_with("/hip/")
            || ["__global__", "__device__"].iter().any(|word| self.text.contains(word))
    }

    fn imports(&self, package: &str) -> bool {
        let is_import = |line: &&str| line.starts_with("import ") || line.starts_with("from ");
        self.text.lines().map(str::trim).filter(is_import).any(|line| line.contains(package))
    }

    /// The last decorator before the line is that of its function.
    fn decorator(&self) -> Option<&str> {
        let before = self.text.lines().take(self.line as usize);
        before.filter_map(|line| line.trim().strip_prefix('@')).last()
    }

    /// The strongest evidence comes first.
    fn python_language(&self) -> Language {
        let decorator = self.decorator().unwrap_or_default();
        if decorator.starts_with("triton.jit") {
            return Language::Triton;
        }
        if decorator.starts_with("gluon.jit") {
            return Language::Gluon;
        }
        // Such as `tkw.wave` or `numba.jit`. A bare `jit` can be of any package.
        if decorator
            .split('(')
            .next()
            .is_some_and(|name| name.contains('.') && !name.starts_with("triton."))
        {
            return Language::Unknown;
        }
        let is_used =
            |package: &str| self.imports(package) || self.has_path_with(&format!("/{package}/"));
        if OTHER_PACKAGES.into_iter().any(is_used) {
            return Language::Unknown;
        }
        if is_used("gluon") {
            return Language::Gluon;
        }
        if self.imports("triton") {
            return Language::Triton;
        }
        if self.producer.as_deref() == Some("triton") || self.has_path_with("/triton/language/") {
            return Language::TritonOrGluon;
        }
        Language::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The kernel's statement is the last line of `text`.
    fn language(file: &str, text: &str, inlined: &str, producer: Option<&str>) -> Language {
        let origin = Provenance {
            file,
            line: text.lines().count() as u32,
            text,
            paths: vec![file.to_owned(), inlined.to_owned()],
            producer: producer.map(str::to_owned),
        };
        origin.language()
    }

    #[test]
    fn python_is_named_by_its_text() {
        let both = "import triton\nfrom triton.experimental import gluon\n";
        for (text, expected) in [
            (
                format!("{both}@gluon.jit\ndef a(): pass\n@triton.jit\ndef b(): pass"),
                Language::Triton,
            ),
            (
                format!("{both}@triton.jit\ndef a(): pass\n@gluon.jit\ndef b(): pass"),
                Language::Gluon,
            ),
            ("from triton import jit\n@jit\ndef a(): pass".to_owned(), Language::Triton),
            (
                "import triton\nimport flydsl.compiler as c\n@c.kernel\ndef a(): pass".to_owned(),
                Language::Unknown,
            ),
            ("import triton.testing\n@numba.jit\ndef a(): pass".to_owned(), Language::Unknown),
        ] {
            assert_eq!(language("/src/k.py", &text, "", None), expected, "{text}");
        }
    }

    #[test]
    fn without_its_text_python_is_named_by_compiler_and_library() {
        for (inlined, producer, expected) in [
            ("", None, Language::Unknown),
            ("", Some("triton"), Language::TritonOrGluon),
            ("/env/triton/language/standard.py", None, Language::TritonOrGluon),
            ("/env/triton/experimental/gluon/language/_core.py", Some("triton"), Language::Gluon),
            ("/env/flydsl/expr/numeric.py", None, Language::Unknown),
        ] {
            assert_eq!(language("/ops/triton/k.py", "", inlined, producer), expected, "{inlined}");
        }
    }

    #[test]
    fn only_some_cpp_is_hip() {
        assert_eq!(language("k.hip", "", "", None), Language::Hip);
        assert_eq!(
            language("k.cpp", "", "/opt/rocm/include/hip/amd_detail/a.h", None),
            Language::Hip
        );
        assert_eq!(language("k.cpp", "__global__ void k() {}", "", None), Language::Hip);
        assert_eq!(language("k.cpp", "#pragma omp target", "", None), Language::Unknown);
    }
}
