//! How much of what ran can be traced to source lines, and why it is not more.

use std::collections::HashMap;
use std::fmt;

use att_stream::{Code, Pc};

use crate::Profile;

/// With fewer of the executed instructions on a line, the lines are patchy.
const PATCHY_SHARE: f64 = 0.5;

/// With this many on the same line, the lines say nothing.
const COLLAPSED_SHARE: f64 = 0.9;

/// Fewer instructions may well come from one line.
const MIN_COLLAPSED_INSTRUCTIONS: usize = 16;

/// Why source lines are of little use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SourceFlaw {
    /// The code has no debug information.
    Absent,
    /// It has some, but no line can be read from it.
    Unreadable,
    /// Nearly all instructions are on one line.
    Collapsed,
    /// Most instructions have none.
    Patchy,
}

impl SourceFlaw {
    /// A short name in snake case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Unreadable => "unreadable",
            Self::Collapsed => "collapsed",
            Self::Patchy => "patchy",
        }
    }
}

/// The cause and its remedy.
impl fmt::Display for SourceFlaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Absent => {
                "the code has no source lines: compile with -g or -gline-tables-only, and for \
                 Triton leave TRITON_DISABLE_LINE_INFO unset"
            }
            Self::Unreadable => {
                "the code has DWARF debug sections, but they give no line for what ran: they are \
                 damaged, or this kernel was compiled without them"
            }
            Self::Collapsed => {
                "nearly all instructions are on one source line, as happens with macros, generated \
                 code and inline assembly: go by instruction or block instead"
            }
            Self::Patchy => {
                "most instructions have no source line: compile all that the kernel calls with -g"
            }
        })
    }
}

/// How much of what ran has a source line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SourceCoverage {
    /// The fraction of the executed instructions that have one.
    pub instructions: f64,
    /// The fraction of the latency and idle cycles that are theirs.
    pub cycles: f64,
    /// What is wrong, unless it is that no instruction has a place at all.
    pub flaw: Option<SourceFlaw>,
}

impl SourceCoverage {
    /// The coverage of `profile`, which ran `code`.
    pub fn of(profile: &Profile, code: &Code) -> Self {
        let mut by_line: HashMap<(String, u32), usize> = HashMap::new();
        let mut all_cycles = 0.0;
        let mut covered_cycles = 0.0;
        for (&pc, sums) in &profile.instructions {
            let cycles = sums.latency as f64 + sums.idle as f64;
            all_cycles += cycles;
            if let Some(frame) = code.source(pc).into_iter().next()
                && frame.line > 0
            {
                covered_cycles += cycles;
                *by_line.entry((frame.file, frame.line)).or_default() += 1;
            }
        }
        let all = profile.instructions.len();
        if all == 0 {
            return Self::default();
        }
        let covered: usize = by_line.values().sum();
        let on_one_line = by_line.into_values().max().unwrap_or(0);
        let instructions = covered as f64 / all as f64;
        let flaw = if covered == 0 {
            let has_dwarf = profile.instructions.keys().any(|&pc| has_line_table(code, pc));
            Some(if has_dwarf { SourceFlaw::Unreadable } else { SourceFlaw::Absent })
        } else if instructions < PATCHY_SHARE {
            Some(SourceFlaw::Patchy)
        } else if on_one_line >= MIN_COLLAPSED_INSTRUCTIONS
            && on_one_line as f64 >= COLLAPSED_SHARE * covered as f64
        {
            Some(SourceFlaw::Collapsed)
        } else {
            None
        };
        Self { instructions, cycles: covered_cycles / all_cycles.max(1.0), flaw }
    }
}

fn has_line_table(code: &Code, pc: Pc) -> bool {
    code.locate(pc).is_some_and(|(object, _)| object.section(".debug_line").is_some())
}
