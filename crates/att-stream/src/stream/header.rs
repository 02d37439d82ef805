//! Recognising a stream from its first bytes, however they are split.

use att_records::raw;

use crate::{Diagnostic, DiagnosticKind, Generation};

pub(crate) const HEADER_BYTES: usize = 8;

/// What follows the gfx9 header where rocprofv2 has written decoded records in place of tokens.
const DECODED_MARK: [u8; 8] = [0xff; 8];

/// The start of a stream, until it is known to be a trace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Opening {
    head: Vec<u8>,
    /// How much of [`DECODED_MARK`] has followed it.
    marked: usize,
    has_content: bool,
}

impl Opening {
    /// Takes bytes from `piece` and, once they make a header, returns that with its generation.
    pub(crate) fn take(&mut self, piece: &mut &[u8]) -> Option<(Generation, [u8; HEADER_BYTES])> {
        self.has_content = self.has_content || !is_zero(piece);
        let (head, rest) = piece.split_at(piece.len().min(HEADER_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        *piece = rest;
        let generation = Generation::detect(&self.head).ok()?;
        if generation == Generation::Gfx9 {
            let due = &DECODED_MARK[self.marked..];
            let matching = piece.iter().zip(due).take_while(|(byte, due)| byte == due).count();
            self.marked += matching;
            *piece = &piece[matching..];
            // The gfx9 header is the profiler's, so that alone is no trace yet.
            if piece.is_empty() || self.holds_decoded_records() {
                return None;
            }
        }
        Some((generation, *self.head.first_chunk()?))
    }

    /// All that it has taken: the header, and perhaps a few bytes of the first token.
    pub(crate) fn taken(&self) -> Vec<u8> {
        [&self.head, &DECODED_MARK[..self.marked]].concat()
    }

    fn holds_decoded_records(&self) -> bool {
        self.marked == DECODED_MARK.len()
    }

    /// Why the stream is no trace, if further bytes cannot change that.
    pub(crate) fn refusal(&self) -> Option<Diagnostic> {
        let is_wrong = self.head.len() == HEADER_BYTES && Generation::detect(&self.head).is_err();
        (is_wrong && self.has_content || self.holds_decoded_records()).then(|| self.final_refusal())
    }

    /// Why a stream that ends here is no trace.
    pub(crate) fn final_refusal(&self) -> Diagnostic {
        if self.holds_decoded_records() {
            return raw::diagnostic(DiagnosticKind::DecodedRecords, HEADER_BYTES as u64);
        }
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
    // Comparing slices is much faster than comparing byte by byte.
    const ZEROS: [u8; 256] = [0; _];
    bytes.chunks(ZEROS.len()).all(|chunk| chunk == &ZEROS[..chunk.len()])
}
