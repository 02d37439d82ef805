//! Reading the generated tables, each line on first use. `docs/disassembly.md` has their format.

use std::sync::{LazyLock, OnceLock};

use crate::spelling::Spelling;
use crate::symbolic::Symbolic;

/// The words of an instruction, and zeros after them.
pub(crate) type Words = [u32; 6];

pub(crate) static FAMILIES: [LazyLock<Family>; 5] = [
    LazyLock::new(|| Family::index(include_str!("../tables/gfx9.txt"))),
    LazyLock::new(|| Family::index(include_str!("../tables/gfx10.txt"))),
    LazyLock::new(|| Family::index(include_str!("../tables/gfx11.txt"))),
    LazyLock::new(|| Family::index(include_str!("../tables/gfx12.txt"))),
    LazyLock::new(|| Family::index(include_str!("../tables/gfx1250.txt"))),
];

/// A line of a table, and what it says.
pub(crate) struct Lazy<T> {
    line: &'static str,
    parsed: OnceLock<T>,
}

impl<T> Lazy<T> {
    fn new(line: &'static str) -> Self {
        Self { line, parsed: OnceLock::new() }
    }

    fn get(&self, parse: impl FnOnce(&'static str) -> T) -> &T {
        self.parsed.get_or_init(|| parse(self.line))
    }
}

/// The instructions of processors that share their formats.
#[derive(Default)]
pub(crate) struct Family {
    /// The mask and value of a format's prefix, and the mask of its opcode.
    formats: Vec<[u32; 3]>,
    /// By the bits of the first word that those masks leave, ascending.
    keys: Vec<u32>,
    opcodes: Vec<Lazy<Vec<Form>>>,
    shapes: Vec<Lazy<Shape>>,
    pieces: Vec<Lazy<TextPiece>>,
    spellings: Vec<Lazy<Spelling>>,
}

/// One variant of an opcode.
#[derive(Debug)]
pub(crate) struct Form {
    pub(crate) mnemonic: &'static str,
    /// The processors and wave sizes that have it, one bit each.
    members: u32,
    pub(crate) shape: usize,
}

/// What forms have in common besides their opcode and name.
pub(crate) struct Shape {
    /// The length without a literal, and with one that it always has.
    pub(crate) plain_words: usize,
    pub(crate) words: usize,
    /// The bits that tell it from the other variants of its opcode.
    identity: Pattern,
    /// The bits that mean nothing to it, as LLVM sets them. Other assemblers set them otherwise.
    unused: Pattern,
    pub(crate) pieces: Vec<usize>,
}

/// A mask for each word, and the value of the bits under it.
struct Pattern(Vec<(u32, u32)>);

impl Pattern {
    fn parse(text: &str) -> Self {
        let pairs = text.split(',').filter_map(|pair| pair.split_once('='));
        Self(
            pairs
                .map(|(mask, value)| (number(mask, 16) as u32, number(value, 16) as u32))
                .collect(),
        )
    }

    fn fits(&self, words: &Words) -> bool {
        words.iter().zip(&self.0).all(|(word, &(mask, value))| word & mask == value)
    }
}

/// What to make of unused bits that are not as LLVM sets them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnusedBits {
    Refuse,
    Ignore,
}

/// An operand or a modifier: a field, and how each setting of some other bits spells it.
pub(crate) struct TextPiece {
    pub(crate) low: usize,
    width: u32,
    selectors: Vec<usize>,
    spellings: Vec<usize>,
    pub(crate) symbolic: Option<Symbolic>,
}

/// The tables are generated and tested, so a number that is none cannot occur.
pub(crate) fn number(text: &str, radix: u32) -> u64 {
    u64::from_str_radix(text, radix).unwrap_or(0)
}

fn list(text: &str) -> Vec<usize> {
    text.split(',').filter(|item| !item.is_empty()).map(|item| number(item, 10) as usize).collect()
}

fn columns<const N: usize>(line: &str) -> [&str; N] {
    let mut columns = line.split(' ');
    std::array::from_fn(|_| columns.next().unwrap_or_default())
}

impl Family {
    fn index(text: &'static str) -> Self {
        let mut family = Self::default();
        for (kind, line) in text.lines().filter_map(|line| line.split_at_checked(2)) {
            match kind {
                "F " => family.formats.push(columns(line).map(|column| number(column, 16) as u32)),
                "T " => family.spellings.push(Lazy::new(line)),
                "P " => family.pieces.push(Lazy::new(line)),
                "S " => family.shapes.push(Lazy::new(line)),
                "O " => {
                    let (key, forms) = line.split_once(' ').unwrap_or_default();
                    family.keys.push(number(key, 16) as u32);
                    family.opcodes.push(Lazy::new(forms));
                }
                _ => {}
            }
        }
        family
    }

    /// The form that `words` have, if it takes `plain_words` without a literal.
    pub(crate) fn find(
        &self,
        words: &Words,
        plain_words: usize,
        member: u32,
        unused_bits: UnusedBits,
    ) -> Option<&Form> {
        let [prefix_mask, _, opcode_mask] =
            self.formats.iter().find(|[mask, value, _]| words[0] & mask == *value)?;
        let index = self.keys.binary_search(&(words[0] & (prefix_mask | opcode_mask))).ok()?;
        self.forms(index).iter().filter(|form| form.members & member != 0).find(|form| {
            let shape = self.shape(form.shape);
            shape.plain_words == plain_words
                && shape.identity.fits(words)
                && (unused_bits == UnusedBits::Ignore || shape.unused.fits(words))
        })
    }

    fn forms(&self, index: usize) -> &[Form] {
        self.opcodes[index].get(|line| {
            // Each mnemonic holds for the `shape:members` that follow it.
            let mut mnemonic = "";
            let mut forms = Vec::new();
            for word in line.split(' ') {
                match word.split_once(':') {
                    Some((shape, members)) => forms.push(Form {
                        mnemonic,
                        members: number(members, 16) as u32,
                        shape: number(shape, 10) as usize,
                    }),
                    None => mnemonic = word,
                }
            }
            forms
        })
    }

    /// The mnemonics of a member, with repeats.
    pub(crate) fn mnemonics(&self, member: u32) -> impl Iterator<Item = &'static str> {
        let forms = (0..self.opcodes.len()).flat_map(|index| self.forms(index));
        forms.filter(move |form| form.members & member != 0).map(|form| form.mnemonic)
    }

    pub(crate) fn shape(&self, index: usize) -> &Shape {
        self.shapes[index].get(|line| {
            let [plain_words, words, identity, unused, pieces] = columns(line);
            Shape {
                plain_words: number(plain_words, 10) as usize,
                words: number(words, 10) as usize,
                identity: Pattern::parse(identity),
                unused: Pattern::parse(unused),
                pieces: list(pieces),
            }
        })
    }

    pub(crate) fn piece(&self, index: usize) -> &TextPiece {
        self.pieces[index].get(|line| {
            let [low, width, selectors, spellings, symbolic] = columns(line);
            TextPiece {
                low: number(low, 10) as usize,
                width: number(width, 10) as u32,
                selectors: list(selectors),
                spellings: list(spellings),
                symbolic: Symbolic::named(symbolic),
            }
        })
    }

    pub(crate) fn spelling(&self, index: usize) -> &Spelling {
        self.spellings[index].get(Spelling::parse)
    }
}

impl TextPiece {
    pub(crate) fn value(&self, words: &Words) -> u64 {
        two_words(words, self.low / 32) >> (self.low % 32) & u64::MAX.unbounded_shr(64 - self.width)
    }

    /// The index of the spelling that `words` select.
    pub(crate) fn spelling(&self, words: &Words) -> usize {
        let bit = |position: usize| (words[position / 32] >> (position % 32) & 1) as usize;
        // The selectors are the bits of a number, the first lowest.
        let choice =
            self.selectors.iter().rev().fold(0, |choice, &position| choice << 1 | bit(position));
        self.spellings[choice]
    }
}

pub(crate) fn two_words(words: &Words, first: usize) -> u64 {
    let word = |index: usize| words.get(index).copied().map_or(0, u64::from);
    word(first) | word(first + 1) << 32
}
