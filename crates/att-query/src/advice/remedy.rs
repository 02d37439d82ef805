//! A remedy in the terms of the language that the kernel was written in.

use att_decoder::{Code, Pc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Triton,
    Hip,
    Assembly,
    /// There are no source lines, or they are of another language.
    Unknown,
}

impl Language {
    /// By the name of the outermost source file of the first of `pcs` that has any.
    pub(super) fn of(code: &Code, pcs: impl Iterator<Item = Pc>) -> Self {
        /// Code that has source lines at all has them within so many instructions.
        const TRIED: usize = 64;

        let frame = pcs.take(TRIED).find_map(|pc| code.source(pc).pop());
        let ending = frame.as_ref().and_then(|frame| frame.file.rsplit_once('.'));
        match ending.map(|(_, ending)| ending) {
            Some("py") => Self::Triton,
            Some("hip" | "cpp" | "cc" | "cxx" | "cu" | "cuh" | "h" | "hpp") => Self::Hip,
            Some("s" | "S" | "asm") => Self::Assembly,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Remedy {
    /// What to do, in the terms of the machine. That is all that an author of assembly needs.
    pub(super) general: &'static str,
    /// How to get there from each language, if there is more to say.
    pub(super) hip: &'static str,
    pub(super) triton: &'static str,
}

impl Remedy {
    pub(super) const fn general(general: &'static str) -> Self {
        Self { general, hip: "", triton: "" }
    }

    pub(super) fn in_terms_of(self, language: Language) -> String {
        match language {
            Language::Triton if !self.triton.is_empty() => {
                format!("{} In Triton, {}", self.general, self.triton)
            }
            Language::Hip if !self.hip.is_empty() => {
                format!("{} In HIP, {}", self.general, self.hip)
            }
            _ => self.general.to_owned(),
        }
    }
}
