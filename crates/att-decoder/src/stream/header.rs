//! Recognising a stream from its first bytes, however they are split.

use att_records::raw;

use crate::{Diagnostic, DiagnosticKind, Generation};

const HEADER_BYTES: usize = 8;

/// The start of a stream, until it is known to be a trace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Opening {
    head: Vec<u8>,
    has_content: bool,
}

impl Opening {
    /// Takes bytes from `piece` and, once they make a header, returns them with its generation.
    pub(crate) fn take(&mut self, piece: &mut &[u8]) -> Option<(Generation, [u8; HEADER_BYTES])> {
        self.has_content = self.has_content || !is_zero(piece);
        let (head, rest) = piece.split_at(piece.len().min(HEADER_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        *piece = rest;
        // The gfx9 header is the profiler's, so that alone is no trace yet.
        let generation = Generation::detect(&self.head).ok();
        let generation = generation.filter(|&found| found != Generation::Gfx9 || !rest.is_empty());
        generation.zip(self.head.first_chunk().copied())
    }

    /// Why the stream is no trace, if further bytes cannot change that.
    pub(crate) fn refusal(&self) -> Option<Diagnostic> {
        let is_wrong = self.head.len() == HEADER_BYTES && Generation::detect(&self.head).is_err();
        (is_wrong && self.has_content).then(|| self.final_refusal())
    }

    /// Why a stream that ends here is no trace.
    pub(crate) fn final_refusal(&self) -> Diagnostic {
        let kind = match Generation::detect(&self.head) {
            Ok(_) => DiagnosticKind::Empty,
            Err(_) if self.head.is_empty() => DiagnosticKind::Empty,
            Err(_) if self.has_content => DiagnosticKind::NotATrace,
            Err(_) => DiagnosticKind::AllZero,
        };
        raw::diagnostic(kind, 0)
    }
}

pub(super) fn is_zero(bytes: &[u8]) -> bool {
    bytes.chunks(256).all(|chunk| chunk == &[0; 256][..chunk.len()])
}
