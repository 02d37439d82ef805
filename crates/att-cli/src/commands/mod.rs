//! One module for each command.

mod advise;
mod annotate;
mod check;
mod completions;
mod cut;
mod diff;
mod disasm;
mod dump;
mod export;
mod hotspots;
mod loops;
mod man;
mod markers;
mod report;
mod scan;
mod schedule;
mod stats;
mod summary;
mod tokens;
mod view;
mod waits;
mod waves;

use std::io::Write;

use clap::{Parser, Subcommand};

use crate::outcome::Outcome;

/// Decodes AMD GPU thread traces, such as `rocprofv3 --att` writes, without ROCm.
#[derive(Debug, Parser)]
#[command(name = "att", version, max_term_width = 100, after_help = EXIT_STATUS)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

const EXIT_STATUS: &str = "Exit status: 0 done; 1 an input is damaged or holds nothing to report; \
    2 wrong call or unreadable input. A signal ends it as usual, which shells report as 128 plus the \
    signal's number.";

/// Declares the commands. Each has a module with `Options` and `run`.
macro_rules! commands {
    ($($(#[$meta:meta])* $name:ident => $module:ident,)*) => {
        #[derive(Debug, Subcommand)]
        pub(crate) enum Command {
            $($(#[$meta])* $name($module::Options),)*
        }

        impl Command {
            pub(crate) fn run(&self, output: &mut dyn Write) -> Outcome {
                match self {
                    $(Self::$name(options) => $module::run(options, output),)*
                }
            }
        }
    };
}

commands! {
    /// Say why each kernel is slow
    Summary => summary,
    /// Name the causes of lost time, their remedies, and what each can gain
    Advise => advise,
    /// Rank instructions, source lines, opcodes or blocks by their cycles
    Hotspots => hotspots,
    /// Print the executed code with hits, cycles and source lines
    Annotate => annotate,
    /// Show the loops, with their iterations and cycles
    Loops => loops,
    /// Show what each wait and barrier waited for
    Waits => waits,
    /// Show one iteration or wave, instruction by instruction, beside the other waves of its SIMD
    Schedule => schedule,
    /// Show wave lifetimes, outliers and occupancy over time
    Waves => waves,
    /// Compare two captures
    Diff => diff,
    /// Explore a capture in the browser, from its advice down to single instructions
    View => view,
    /// Write that page as one file, with its data inside
    Report => report,
    /// Show hits, latency, stall and idle cycles of the costliest instructions
    Stats => stats,
    /// Say whether a capture can be trusted, and what to do if not
    Check => check,
    /// Show the time in the scopes of in-kernel markers
    Markers => markers,
    /// Write a capture in the format of another tool
    Export => export,
    /// List dispatches and pipeline events, without decoding waves
    Scan => scan,
    /// Write standalone traces of some dispatches or bytes
    Cut => cut,
    /// Disassemble a code object, with labels and source lines
    Disasm => disasm,
    /// Print every record
    Dump => dump,
    /// Print every token
    Tokens => tokens,
    /// Print a completion script for a shell
    Completions => completions,
    /// Print the manual page
    Man => man,
}

impl Command {
    /// Such a command stops when its reader does. The others go on, and exit with their verdict.
    pub(crate) fn prints_as_it_goes(&self) -> bool {
        matches!(self, Self::Dump(_) | Self::Tokens(_) | Self::Disasm(_) | Self::Export(_))
    }
}
