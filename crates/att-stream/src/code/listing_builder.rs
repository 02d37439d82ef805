//! Making a listing from the rows that profilers write.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::listing::{ListedFunction, ListingEntry};
use crate::{Listing, Pc};

const WORD_BYTES: u64 = 4;
const MAX_INSTRUCTION_BYTES: u64 = 24;

/// A row of a listing: an instruction, a function's name after `; `, or a local label.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct ListedInstruction<'a> {
    pub pc: Pc,
    pub text: &'a str,
    /// `None` if the instruction ends where the next begins.
    pub size: Option<u64>,
    pub source: &'a str,
}

/// Takes rows in any order.
#[derive(Debug, Default)]
pub struct ListingBuilder {
    /// A size of 0 is not known yet.
    lines: BTreeMap<Pc, ListingEntry>,
    functions: BTreeMap<Pc, String>,
    labels: HashMap<(u64, String), Vec<u64>>,
    sources: HashSet<Arc<str>>,
}

impl ListingBuilder {
    /// Returns whether the row is an instruction.
    pub fn add(&mut self, row: ListedInstruction<'_>) -> bool {
        let ListedInstruction { pc, size, .. } = row;
        let text = row.text.trim();
        if pc.is_null() || text.is_empty() {
            return false;
        }
        if let Some(name) = text.strip_prefix(';') {
            self.functions.insert(pc, name.trim().to_owned());
            return false;
        }
        if text.starts_with("label") || text.ends_with(':') {
            let name = text.trim_end_matches(':').to_owned();
            self.labels.entry((pc.code_object, name)).or_default().push(pc.address);
            return false;
        }
        let source = row.source.trim();
        if !source.is_empty() && !self.sources.contains(source) {
            self.sources.insert(source.into());
        }
        let entry = ListingEntry {
            text: text.into(),
            size: size.unwrap_or(0),
            source: self.sources.get(source).cloned(),
        };
        self.lines.insert(pc, entry);
        true
    }

    /// Whether it has no instruction.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Works out sizes, the extent of each function, and the targets of branches to labels.
    pub fn finish(mut self) -> Listing {
        let mut functions = BTreeMap::new();
        let mut lines = HashMap::with_capacity(self.lines.len());
        // The function that the previous instruction was in, and where that instruction ended.
        let mut open: Option<(Pc, Pc)> = None;
        while let Some((pc, mut entry)) = self.lines.pop_first() {
            if entry.size == 0 {
                entry.size = self.size_up_to_next(pc);
            }
            self.resolve_label(pc, &mut entry);
            let start = match self.functions.remove(&pc) {
                Some(name) => {
                    let demangled = att_codeobj::demangle(&name).into_owned();
                    functions.insert(pc, ListedFunction { name, demangled, size: 0 });
                    Some(pc)
                }
                None => open.filter(|&(_, end)| end == pc).map(|(start, _)| start),
            };
            let end = pc.offset(entry.size as i64);
            if let Some((start, function)) =
                start.and_then(|start| Some((start, functions.get_mut(&start)?)))
            {
                function.size = end.address.wrapping_sub(start.address);
            }
            open = start.map(|start| (start, end));
            lines.insert(pc, entry);
        }
        Listing { serial: super::Serial::default(), lines, functions }
    }

    /// The last instruction of a function ends the program or jumps, which takes one word.
    fn size_up_to_next(&self, pc: Pc) -> u64 {
        match self.lines.first_key_value() {
            Some((next, _))
                if next.code_object == pc.code_object
                    && next.address - pc.address <= MAX_INSTRUCTION_BYTES
                    && !self.functions.contains_key(next) =>
            {
                next.address - pc.address
            }
            _ => WORD_BYTES,
        }
    }

    /// Spells the target of a branch as the number of words that the instruction holds.
    fn resolve_label(&self, pc: Pc, entry: &mut ListingEntry) {
        let Some((mnemonic, label)) =
            entry.text.rsplit_once(' ').filter(|(start, _)| start.contains("branch"))
        else {
            return;
        };
        // Each kernel of a code object can have a label with this name.
        let addresses = self.labels.get(&(pc.code_object, label.to_owned())).into_iter().flatten();
        if let Some(target) = addresses.min_by_key(|address| address.abs_diff(pc.address)) {
            let words =
                (target.wrapping_sub(pc.address) as i64 / WORD_BYTES as i64).wrapping_sub(1);
            entry.text = format!("{mnemonic} {}", words as u16).into();
        }
    }
}
