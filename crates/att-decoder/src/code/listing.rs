//! Instruction text in place of code objects.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::FunctionExtent;
use crate::{Error, Generation, InstructionSource, Line, Pc, SourceFrame, StoredFile, text};

/// Instructions as text, one a line, with four columns between tabs: the decimal id of the code
/// object, the hexadecimal address, the size in bytes, and the text in LLVM's syntax.
///
/// ```
/// use att_decoder::{Listing, Pc};
///
/// let listing = Listing::parse(b"2\t1700\t4\ts_endpgm\n")?;
/// assert_eq!(listing.get(Pc::new(2, 0x1700)), Some(("s_endpgm", 4)));
/// # Ok::<(), att_decoder::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub(super) lines: HashMap<Pc, Entry>,
    /// By their first instruction.
    pub(super) functions: BTreeMap<Pc, Function>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub(super) text: Box<str>,
    pub(super) size: u64,
    /// As rocprofv3 writes it: `path:line`, and ` -> path:line` for each call through which it was inlined.
    pub(super) source: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Function {
    pub(super) name: String,
    pub(super) demangled: String,
    pub(super) size: u64,
}

impl Listing {
    /// Reads a listing. Blank lines and those that start with `#` are passed over.
    ///
    /// # Errors
    ///
    /// Fails at the first other line that lacks the four columns.
    pub fn parse(text: &[u8]) -> Result<Self, Error> {
        let mut lines = HashMap::new();
        for line in text::lines(text).filter(|line| !line.text.starts_with('#')) {
            let expected = "a code object id, a hexadecimal address, a size and an instruction";
            let (pc, entry) = parse_row(&line.text).ok_or(line.lacks(expected))?;
            lines.insert(pc, entry);
        }
        Ok(Self { lines, functions: BTreeMap::new() })
    }

    /// Reads the listing in a file.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be read or [parsed](Self::parse).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = StoredFile::on_disk(path.to_owned()).read_text()?;
        Self::parse(&text).map_err(|error| error.with_path(path))
    }

    /// The text and size of the instruction at `pc`.
    pub fn get(&self, pc: Pc) -> Option<(&str, u64)> {
        self.lines.get(&pc).map(|entry| (&*entry.text, entry.size))
    }

    /// Each instruction with its text and size, in no order.
    #[doc(hidden)]
    pub fn rows(&self) -> impl Iterator<Item = (Pc, &str, u64)> {
        self.lines.iter().map(|(&pc, entry)| (pc, &*entry.text, entry.size))
    }

    pub(super) fn function(&self, pc: Pc) -> Option<FunctionExtent<'_>> {
        let (&start, function) = self.functions.range(..=pc).next_back()?;
        let is_within =
            start.code_object == pc.code_object && pc.address - start.address < function.size;
        let Function { name, demangled, size } = function;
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
            Some(found) => super::line_of(found, generation),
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
        att_isa::decode(super::chip::newest_of(generation), &bytes)
    }
}

impl InstructionSource for Listing {
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        self.classify(pc, generation)
    }
}

fn parse_row(mut row: &str) -> Option<(Pc, Entry)> {
    let mut column = || {
        let (first, rest) = row.split_once(char::is_whitespace)?;
        row = rest.trim_start();
        Some(first)
    };
    let id = column()?.parse().ok()?;
    let address = column()?;
    let size = column()?.parse().ok()?;
    let address = u64::from_str_radix(address.trim_start_matches("0x"), 16).ok()?;
    Some((Pc::new(id, address), Entry { text: row.into(), size, source: None }))
}
