//! The parts that many reports have: places in the code and the source, spreads, and loops.

use std::fmt;

use att_stream::{Code, Pc, SourceFrame};
use serde::{Deserialize, Serialize};

use crate::iteration::IterationFigures;
use crate::words::{self, decimal, known, share, shorten};
use crate::{Distribution, Loop};

const INSTRUCTION_CHARACTERS: usize = 60;

/// A place in a source file. It prints as `file:line`, without the file's folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SourceLine {
    /// The path that the compiler recorded.
    pub file: String,
    /// From 1. Compilers give 0 to code that they cannot trace to one line.
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
    /// The function that it is in.
    pub function: Option<String>,
}

impl SourceLine {
    /// The frames of debug information, innermost first.
    pub fn stack(frames: Vec<SourceFrame>) -> Vec<Self> {
        let convert = |SourceFrame { file, line, column, function, .. }| Self {
            file,
            line,
            column,
            function,
        };
        frames.into_iter().map(convert).collect()
    }

    /// An inline stack as `inner.h:3 in outer.cpp:12`.
    pub fn chain(stack: &[Self]) -> String {
        Vec::from_iter(stack.iter().map(Self::to_string)).join(" in ")
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.file.rsplit(['/', '\\']).next().unwrap_or_default();
        match self.line {
            0 => write!(f, "{name}:?"),
            line => write!(f, "{name}:{line}"),
        }
    }
}

/// An instruction of the code. It prints as `s_barrier at 215c (gemm.py:12)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Location {
    /// The id of its code object.
    pub code_object: u64,
    /// Its address there.
    pub address: u64,
    /// Its text.
    pub instruction: Option<String>,
    /// Its source line, and then that of each call through which it was inlined.
    pub source: Vec<SourceLine>,
}

impl Location {
    /// That of `pc`.
    pub fn of(code: &Code, pc: Pc) -> Self {
        Self {
            code_object: pc.code_object,
            address: pc.address,
            instruction: code.text(pc).map(|(text, _)| text),
            source: SourceLine::stack(code.source(pc)),
        }
    }

    /// Its text, cut to fit a column.
    pub fn short_instruction(&self) -> String {
        let text = self.instruction.as_deref().unwrap_or("(unknown instruction)");
        shorten(text, INSTRUCTION_CHARACTERS).into_owned()
    }

    /// `file:line`, or nothing.
    pub fn short_source(&self) -> String {
        self.source.first().map(SourceLine::to_string).unwrap_or_default()
    }

    /// Its address in hexadecimal, after the id of its code object if that is not `own_object`.
    pub fn short_address(&self, own_object: u64) -> String {
        words::address(Pc::new(self.code_object, self.address), own_object)
    }

    /// Its text, that address and its source line.
    pub fn in_words(&self, own_object: u64) -> String {
        let address = self.short_address(own_object);
        match self.source.first() {
            Some(line) => format!("{} at {address} ({line})", self.short_instruction()),
            None => format!("{} at {address}", self.short_instruction()),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_words(self.code_object))
    }
}

/// How numbers of cycles are spread. It prints as `mean 1,200.5, median 1,180, p95 1,400`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Spread {
    /// How many there are. Without any, the other fields are `None`.
    pub count: u64,
    /// Their mean.
    pub mean: Option<f64>,
    /// The least.
    pub min: Option<u64>,
    /// The median, rounded as [`Distribution`] says.
    pub median: Option<u64>,
    /// The 95th percentile, rounded likewise.
    pub p95: Option<u64>,
    /// The greatest.
    pub max: Option<u64>,
}

impl Spread {
    /// That of `cycles`.
    pub fn of(cycles: &Distribution) -> Self {
        Self {
            count: cycles.count(),
            mean: cycles.mean(),
            min: cycles.quantile(0.0),
            median: cycles.quantile(0.5),
            p95: cycles.quantile(0.95),
            max: cycles.quantile(1.0),
        }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "mean {}, median {}, p95 {}",
            decimal(self.mean),
            known(self.median),
            known(self.p95)
        )
    }
}

/// A loop that waves went round. Its cycles are totals over all waves.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LoopFigures {
    /// The id of its code object.
    pub code_object: u64,
    /// The address at which it is mostly entered.
    pub head: u64,
    /// The address of its first instruction.
    pub first: u64,
    /// The address of its last.
    pub last: u64,
    /// How many loops are around it.
    pub depth: usize,
    /// How many instructions it has.
    pub instructions: usize,
    /// The waves that entered it.
    pub waves: u64,
    /// How often they did.
    pub entries: u64,
    /// How often they executed its head.
    pub iterations: u64,
    /// The same for the mean wave.
    pub iterations_per_wave: f64,
    /// The cycles from one execution of the head to the next.
    pub iteration_cycles: Spread,
    /// The cycles in it, and in what it calls.
    pub total_cycles: i64,
    /// Those of them outside the loops within it.
    pub self_cycles: i64,
    /// Its share of wave time.
    pub share: f64,
    /// The share before its waves first reached it.
    pub prologue_share: f64,
    /// The share outside it from then on.
    pub epilogue_share: f64,
    /// How many of its instructions are matrix instructions.
    pub matrix_instructions: u64,
    /// How much of the time they held a SIMD's matrix unit, if that is known.
    pub matrix_busy_share: Option<f64>,
    /// What its mean iteration is made of. Only the report of loops has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iteration: Option<IterationFigures>,
    /// The source line of its last instruction, which is mostly the loop's own.
    #[serde(skip)]
    pub source: Option<SourceLine>,
}

crate::equal_as_json!(LoopFigures);

impl LoopFigures {
    /// Those of a loop, in waves that lived for `wave_cycles` together.
    pub fn of(found: &Loop, wave_cycles: i64, code: &Code) -> Self {
        let last = found.body[found.body.len() - 1];
        Self {
            code_object: found.head.code_object,
            head: found.head.address,
            first: found.body[0].address,
            last: last.address,
            depth: found.depth,
            instructions: found.body.len(),
            waves: found.waves,
            entries: found.entries,
            iterations: found.iterations,
            iterations_per_wave: found.iterations_per_wave(),
            iteration_cycles: Spread::of(&found.period),
            total_cycles: found.cycles,
            self_cycles: found.self_cycles,
            share: share(found.cycles, wave_cycles),
            prologue_share: share(found.prologue_cycles, wave_cycles),
            epilogue_share: share(found.epilogue_cycles, wave_cycles),
            matrix_instructions: found.matrix_instructions,
            matrix_busy_share: found.matrix_busy(),
            iteration: None,
            source: SourceLine::stack(code.source(last)).into_iter().next(),
        }
    }

    /// `20f0 to 2440`
    pub fn range(&self, own_object: u64) -> String {
        [self.first, self.last]
            .map(|end| words::address(Pc::new(self.code_object, end), own_object))
            .join(" to ")
    }
}
