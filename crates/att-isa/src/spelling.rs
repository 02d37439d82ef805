//! The text for each value of a field.

use std::fmt::{self, Write};

use crate::format::{LITERAL, LONG_LITERAL};
use crate::table::number;

/// Runs of values. The first that holds a value applies.
#[derive(Debug)]
pub(crate) struct Spelling(Vec<Run>);

#[derive(Debug)]
struct Run {
    first: u64,
    last: u64,
    /// Whether it holds only every other value.
    alternates: bool,
    /// Whether it holds values of more than 32 bits, by their low half.
    by_low_half: bool,
    /// So many low bits do not count.
    shift: u32,
    parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug)]
enum Part {
    Text(&'static str),
    /// A number that rises by the step with each value of the run.
    Count {
        start: i64,
        step: i64,
    },
    Value(Style),
    /// A literal of so many words follows, and has the spelling with this index.
    Literal(usize, usize),
}

/// A way to write a number.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// One of [`Self::LETTERS`].
    pub letter: char,
    /// How many low bits count.
    pub bits: u32,
}

impl Style {
    /// Hexadecimal, decimal, signed decimal, signed hexadecimal, extended to 64 bits, and as the high
    /// half of 64 bits.
    pub const LETTERS: [char; 6] = ['x', 'u', 'i', 'h', 'e', 'd'];

    /// Writes `value`.
    pub fn write(self, value: u64, text: &mut impl Write) -> fmt::Result {
        let spare = 64 - self.bits.clamp(1, 64);
        let unsigned = value << spare >> spare;
        let signed = (value << spare) as i64 >> spare;
        match self.letter {
            'u' => write!(text, "{unsigned}"),
            'i' => write!(text, "{signed}"),
            'h' if signed < 0 => write!(text, "-{:#x}", signed.unsigned_abs()),
            'e' => write!(text, "{signed:#x}"),
            'd' => write!(text, "{:#x}", unsigned << 32),
            _ => write!(text, "{unsigned:#x}"),
        }
    }
}

impl Part {
    fn parse(code: &str) -> Self {
        let signed = |text: &str| text.parse().unwrap_or(0);
        match (code.split_once('+'), code.split_once('@')) {
            (Some((start, step)), _) => Self::Count { start: signed(start), step: signed(step) },
            (_, Some((words, spelling))) => {
                Self::Literal(signed(words) as usize, signed(spelling) as usize)
            }
            _ => Self::Value(Style {
                letter: code.chars().next().unwrap_or('x'),
                bits: signed(&code[1..]) as u32,
            }),
        }
    }
}

impl Run {
    fn holds(&self, value: u64) -> bool {
        (self.first..=self.last).contains(&self.counted(value))
            && !(self.alternates && (value ^ self.first) & 1 == 1)
            && !(self.by_low_half && value >> 32 == 0)
    }

    fn counted(&self, value: u64) -> u64 {
        if self.by_low_half { value & 0xffff_ffff } else { value }
    }

    fn parse(run: &'static str) -> Option<Self> {
        let (range, template) = run.split_once('=')?;
        let alternates = range.starts_with('%');
        let range = range.trim_start_matches('%');
        let by_low_half = range.starts_with('&');
        let range = range.trim_start_matches('&');
        let (range, shift) = range.split_once('/').unwrap_or((range, "0"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        // Text and codes in braces come by turns.
        let parts = template.split(['{', '}']).enumerate().filter(|(_, part)| !part.is_empty());
        let parts = parts
            .map(|(index, part)| if index % 2 == 0 { Part::Text(part) } else { Part::parse(part) });
        Some(Self {
            first: number(first, 16),
            last: number(last, 16),
            alternates,
            by_low_half,
            shift: number(shift, 10) as u32,
            parts: parts.collect(),
        })
    }
}

impl Spelling {
    pub(crate) fn parse(line: &'static str) -> Self {
        Self(line.split('\t').filter_map(Run::parse).collect())
    }

    fn run(&self, value: u64) -> Option<&Run> {
        self.0.iter().find(|run| run.holds(value))
    }

    /// The largest value. That of a literal is a mask of the bits that count.
    pub(crate) fn largest(&self) -> u64 {
        self.0.last().map_or(0, |run| run.last)
    }

    /// If `value` stands for a literal, its length in words and the index of its spelling.
    pub(crate) fn literal(&self, value: u64) -> Option<(usize, usize)> {
        // Nothing else does, and most operands are spared the search.
        if value != LITERAL.into() && value != LONG_LITERAL.into() {
            return None;
        }
        match self.run(value)?.parts[..] {
            [Part::Literal(words, spelling)] => Some((words, spelling)),
            _ => None,
        }
    }

    pub(crate) fn write(&self, value: u64, text: &mut impl Write) -> fmt::Result {
        let Some(run) = self.run(value) else { return write!(text, " /*invalid:{value:#x}*/") };
        run.parts.iter().try_for_each(|part| match *part {
            Part::Text(part) => text.write_str(part),
            Part::Count { start, step } => {
                let steps = (run.counted(value) >> run.shift) - (run.first >> run.shift);
                write!(text, "{}", start + step * steps as i64)
            }
            Part::Value(style) => style.write(value, text),
            Part::Literal(..) => Ok(()),
        })
    }
}
