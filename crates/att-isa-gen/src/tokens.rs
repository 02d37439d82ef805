//! Splitting LLVM's text into operands and modifiers.

/// An instruction's text. Every part keeps the separator before it, so that the parts add up to it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Parsed<'a> {
    pub(crate) mnemonic: &'a str,
    pub(crate) operands: Vec<&'a str>,
    pub(crate) modifiers: Vec<&'a str>,
}

/// The most addresses in the list of an image instruction.
pub(crate) const MAX_ELEMENTS: usize = 13;

/// Where a piece of text stands.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Slot {
    /// An operand, and within a list of registers an element. The closing bracket comes last.
    Operand(usize, usize),
    /// All modifiers but these.
    Modifiers(Vec<String>),
}

/// The offsets of the separators that no bracket or comment encloses, once `depth` are open.
fn separators(text: &str, depth: i32) -> Vec<usize> {
    let bytes = text.as_bytes();
    let mut open = 0;
    let mut found = Vec::new();
    for (offset, &byte) in bytes.iter().enumerate() {
        match (byte, bytes.get(offset + 1)) {
            (b'(' | b'[', _) | (b'/', Some(b'*')) => open += 1,
            (b')' | b']', _) | (b'*', Some(b'/')) => open -= 1,
            (b' ', _) if open == depth => {
                found.push(offset - usize::from(offset > 0 && bytes[offset - 1] == b','))
            }
            _ => {}
        }
    }
    found
}

fn split_at<'a>(text: &'a str, offsets: &[usize]) -> Vec<&'a str> {
    let ends = offsets.iter().copied().chain([text.len()]);
    [0].into_iter()
        .chain(offsets.iter().copied())
        .zip(ends)
        .map(|(start, end)| &text[start..end])
        .collect()
}

impl<'a> Parsed<'a> {
    /// With `whole`, everything after the mnemonic is one operand.
    pub(crate) fn new(text: &'a str, whole: bool) -> Self {
        if whole {
            let (mnemonic, rest) = text.split_at(text.find(' ').unwrap_or(text.len()));
            return Self { mnemonic, operands: vec![rest], modifiers: Vec::new() };
        }
        let mut operands = split_at(text, &separators(text, 0));
        let mnemonic = operands.remove(0);
        let count = match operands.iter().rposition(|part| part.starts_with(',')) {
            Some(last) => last + 1,
            None => operands.first().is_some_and(|first| !is_modifier(first)).into(),
        };
        Self { mnemonic, modifiers: operands.split_off(count), operands }
    }

    pub(crate) fn is_like(&self, other: &Parsed<'_>) -> bool {
        self.mnemonic == other.mnemonic && self.operands.len() == other.operands.len()
    }

    /// The slots that an operand can fill.
    pub(crate) fn elements(&self, operand: usize) -> usize {
        if is_list(self.operands[operand]) { MAX_ELEMENTS + 1 } else { 1 }
    }

    pub(crate) fn text(&self, slot: &Slot) -> String {
        match *slot {
            Slot::Modifiers(ref others) => self
                .modifiers
                .iter()
                .copied()
                .filter(|&modifier| !others.iter().any(|other| other == modifier))
                .collect(),
            Slot::Operand(index, element) => match self.operands[index] {
                operand if !is_list(operand) => if element == 0 { operand } else { "" }.to_owned(),
                _ if element == MAX_ELEMENTS => "]".to_owned(),
                list => {
                    let open = &list[..list.len() - 1];
                    split_at(open, &separators(open, 1))
                        .get(element)
                        .copied()
                        .unwrap_or_default()
                        .to_owned()
                }
            },
        }
    }
}

fn is_list(operand: &str) -> bool {
    operand.starts_with(", [") && operand.ends_with(']')
}

fn is_modifier(part: &str) -> bool {
    const FLAGS: [&str; 11] =
        ["gds", "glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv", "clamp", "scale_offset"];
    FLAGS.contains(&part.trim_start())
        || name(part).len() < part.len() && !name(part).contains(['[', '('])
}

/// A modifier without its value.
pub(crate) fn name(modifier: &str) -> &str {
    modifier.split(':').next().unwrap_or_default()
}
