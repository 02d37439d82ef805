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
mod record;
mod report;
mod scan;
mod schedule;
mod schema;
mod skill;
mod stats;
mod summary;
mod tokens;
mod view;
mod waits;
mod waves;

use std::ffi::OsString;
use std::io::Write;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::outcome::Outcome;

/// Decodes AMD GPU thread traces, such as `rocprofv3 --att` writes, without ROCm.
#[derive(Debug, Parser)]
#[command(name = "att", version, max_term_width = 100, after_help = EXIT_STATUS)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

impl Arguments {
    /// Reads a command line, or exits with what is wrong with it.
    pub(crate) fn read(words: impl IntoIterator<Item = OsString>) -> Self {
        let matches = Self::command().get_matches_from(words);
        if let Some((_, own)) = matches.subcommand()
            && own.try_contains_id("limit").unwrap_or(false)
            && own.get_raw("format").into_iter().flatten().any(|format| format != "json")
        {
            Self::command().error(ErrorKind::ArgumentConflict, "--limit is only for JSON").exit();
        }
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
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
    /// Run a program under rocprofv3, trace a warm launch of its kernels, and print the summary
    Record => record,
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
    /// Print the JSON Schema of what a command prints with --format json
    Schema => schema,
    /// Print a skill file that teaches a coding agent to tune kernels with att
    Skill => skill,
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
