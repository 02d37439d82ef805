//! Instruction text in place of code objects.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::FunctionExtent;
use crate::{Generation, InstructionSource, Line, Pc, SourceFrame};

/// Instructions as text in LLVM's syntax, each with its place and size. A
/// [`ListingBuilder`](crate::ListingBuilder) makes one, and `att_decoder::listing` reads one from a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub(super) serial: super::Serial,
    pub(super) lines: HashMap<Pc, ListingEntry>,
    /// By their first instruction.
    pub(super) functions: BTreeMap<Pc, ListedFunction>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ListingEntry {
    pub(super) text: Box<str>,
    pub(super) size: u64,
    /// As rocprofv3 writes it: `path:line`, and ` -> path:line` for each call through which it was inlined.
    pub(super) source: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ListedFunction {
    pub(super) name: String,
    pub(super) demangled: String,
    pub(super) size: u64,
}

impl Listing {
    /// The text and size of the instruction at `pc`.
    pub fn get(&self, pc: Pc) -> Option<(&str, u64)> {
        self.lines.get(&pc).map(|entry| (&*entry.text, entry.size))
    }

    /// Each instruction with its text and size, in no order.
    pub fn rows(&self) -> impl Iterator<Item = (Pc, &str, u64)> {
        self.lines.iter().map(|(&pc, entry)| (pc, &*entry.text, entry.size))
    }

    pub(super) fn function(&self, pc: Pc) -> Option<FunctionExtent<'_>> {
        let (&start, function) = self.functions.range(..=pc).next_back()?;
        let is_within =
            start.code_object == pc.code_object && pc.address - start.address < function.size;
        let ListedFunction { name, demangled, size } = function;
        is_within.then_some(FunctionExtent { name, demangled, start, size: *size })
    }

    pub(super) fn source(&self, pc: Pc) -> Vec<SourceFrame> {
        let Some(text) = self.lines.get(&pc).and_then(|entry| entry.source.as_deref()) else {
            return Vec::new();
        };
        let frame = |link: &str| {
            let (file, line) = link.rsplit_once(':').unwrap_or((link, ""));
            let mut frame = SourceFrame::default();
            frame.file = file.to_owned();
            frame.line = line.parse().unwrap_or(0);
            frame
        };
        text.split(" -> ").map(frame).collect()
    }

    pub(super) fn classify(&self, pc: Pc, generation: Generation) -> Option<Line> {
        let (text, size) = self.get(pc)?;
        match self.decode_words(pc, generation) {
            Some(found) => Line::of_instruction(found, generation),
            None => Line::from_text(text, size, generation),
        }
    }

    /// The instruction at `pc`, where the listing's disassembler knew none and printed `.long`.
    fn decode_words(&self, pc: Pc, generation: Generation) -> Option<att_isa::Instruction> {
        const MAX_INSTRUCTION_BYTES: usize = 24;
        let mut bytes = Vec::new();
        while bytes.len() < MAX_INSTRUCTION_BYTES
            && let Some((text, _)) = self.get(pc.offset(bytes.len() as i64))
            && let Some(words) = text.strip_prefix(".long ")
        {
            for word in words.split(',') {
                let word = u32::from_str_radix(word.trim().strip_prefix("0x")?, 16).ok()?;
                bytes.extend(word.to_le_bytes());
            }
        }
        if bytes.is_empty() {
            return None;
        }
        // LLVM takes the later words of such an instruction for instructions, and so hides them.
        bytes.resize(MAX_INSTRUCTION_BYTES, 0);
        att_isa::decode(crate::chip::newest_of(generation), &bytes)
    }
}

impl InstructionSource for Listing {
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        self.classify(pc, generation)
    }
}
