//! A remedy in the terms of the language that the kernel was written in.
//!
//! Followed to the letter, no remedy may change what a kernel computes. Each one that could says what has
//! to hold. Those for HIP are compiled in `att-tests`, and the options of Triton and Gluon are
//! those of Triton 3.9.

use super::language::Language;

#[derive(Clone, Copy, Debug)]
pub(super) struct Remedy {
    /// What to do, in the terms of the machine. That is all that an author of assembly needs.
    general: &'static str,
    /// How to get there from each language, if there is more to say.
    hip: Option<&'static str>,
    triton: Option<&'static str>,
    /// Whether Gluon has all that the words for Triton name.
    fits_gluon: bool,
}

impl Remedy {
    pub(super) const fn general(general: &'static str) -> Self {
        Self { general, hip: None, triton: None, fits_gluon: false }
    }

    /// The same words for each language, after other general ones.
    pub(super) const fn with_general(self, general: &'static str) -> Self {
        Self { general, ..self }
    }

    pub(super) const fn in_hip(self, words: &'static str) -> Self {
        Self { hip: Some(words), ..self }
    }

    /// For what Triton's compiler decides, and an author of Gluon writes by hand.
    pub(super) const fn in_triton(self, words: &'static str) -> Self {
        Self { triton: Some(words), fits_gluon: false, ..self }
    }

    pub(super) const fn in_triton_and_gluon(self, words: &'static str) -> Self {
        Self { triton: Some(words), fits_gluon: true, ..self }
    }

    pub(super) fn in_terms_of(self, language: Language) -> String {
        let (name, words) = match language {
            Language::Hip => ("HIP", self.hip),
            Language::Triton => ("Triton", self.triton),
            Language::Gluon if self.fits_gluon => ("Gluon", self.triton),
            Language::TritonOrGluon if self.fits_gluon => ("Triton or Gluon", self.triton),
            Language::TritonOrGluon => ("Triton, though not in Gluon", self.triton),
            Language::Gluon | Language::Unknown => ("", None),
        };
        match words {
            Some(words) => format!("{} In {name}, {words}", self.general),
            None => self.general.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gluon_gets_no_option_that_only_triton_has() {
        let stages = Remedy::general("Prefetch.").in_triton("raise `num_stages`.");
        assert_eq!(stages.in_terms_of(Language::Gluon), "Prefetch.");
        assert_eq!(
            stages.in_terms_of(Language::Triton),
            "Prefetch. In Triton, raise `num_stages`."
        );
        assert!(stages.in_terms_of(Language::TritonOrGluon).contains("not in Gluon"));

        let blocks = Remedy::general("Reuse.").in_triton_and_gluon("use larger blocks.");
        assert_eq!(blocks.in_terms_of(Language::Gluon), "Reuse. In Gluon, use larger blocks.");
        assert_eq!(blocks.in_terms_of(Language::Hip), "Reuse.");
    }
}
