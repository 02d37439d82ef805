//! The options that commands share.

use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use att_query::{DispatchChoice, NumberRange, Placement};
use clap::builder::ArgPredicate;
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::outcome::{Failure, Outcome};
use crate::text::{complain, print_json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

impl From<Format> for att_query::LineFormat {
    fn from(format: Format) -> Self {
        if format == Format::Json { Self::Json } else { Self::Text }
    }
}

/// The bound of a JSON answer. It needs an option `format` beside it.
#[derive(Clone, Copy, Debug, Args)]
#[command(mut_arg("format", |format| format.default_value_if("limit", ArgPredicate::IsPresent, "json")))]
pub(crate) struct JsonLimit {
    /// Print JSON in which each long list keeps only the N that matter most, and which says what is left out
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
}

impl JsonLimit {
    /// Prints a report that is held whole.
    pub(crate) fn print(self, output: &mut dyn Write, report: &impl Serialize) -> Outcome<()> {
        match self.limit {
            Some(most) => Ok(writeln!(output, "{}", att_query::limited(report, most)?)?),
            None => Ok(print_json(output, report)?),
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct CounterNames {
    /// The streamed counters, in order [default: those in rocprofv3's side files]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) counter_names: Vec<String>,
}

/// What the viewer's page shows.
#[derive(Debug, Args)]
pub(crate) struct PageArguments {
    /// Also show this later capture side by side, as `att diff` aligns them
    #[arg(long, value_name = "INPUT")]
    pub(crate) compare: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) counter_names: CounterNames,
    #[command(flatten)]
    pub(crate) inputs: InputArguments,
}

#[derive(Debug, Args)]
pub(crate) struct InputArguments {
    /// A trace, an .rgp file, an archive, a viewer's folder, a folder to search downward, or - for
    /// standard input
    #[arg(value_name = "INPUT", required = true)]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) options: InputOptions,
}

/// The inputs of a command that analyses waves.
#[derive(Debug, Args)]
pub(crate) struct Analysed {
    #[command(flatten)]
    pub(crate) json: JsonLimit,
    #[command(flatten)]
    pub(crate) inputs: InputArguments,
    #[command(flatten)]
    pub(crate) window: WindowOptions,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Parts of a dispatch")]
pub(crate) struct WindowOptions {
    /// Only these waves, as `att waves` numbers them. Each shader engine counts its own
    #[arg(long = "wave", value_name = "N", value_delimiter = ',')]
    pub(crate) waves: Vec<NumberRange>,
    /// Only these cycles of each trace's clock
    #[arg(long, value_name = "A..B")]
    pub(crate) time: Option<NumberRange>,
    /// Only these iterations of the hottest loop, from 0 and with both ends
    #[arg(long, value_name = "A..B", alias = "iteration")]
    pub(crate) iterations: Option<NumberRange>,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Input options")]
pub(crate) struct InputOptions {
    /// An ELF file, offload bundle or host program: FILE@ID for the code object with that id, FILE@0xBASE for one
    /// loaded at that address, or FILE alone to infer which
    #[arg(long = "code-object", value_name = "FILE[@PLACE]")]
    pub(crate) code_objects: Vec<PathBuf>,
    /// A listing: that of `att disasm --format tsv` in place of code objects, or a code.json or
    /// rocprofv3 CSV for the code that is missing
    #[arg(long, value_name = "FILE")]
    pub(crate) isa: Option<PathBuf>,
    /// Look for source files under this folder, and let them go into a report or a viewer's folder
    #[arg(long = "source-root", value_name = "FOLDER")]
    pub(crate) source_roots: Vec<PathBuf>,
    /// Only these dispatches: the number in the file's name, the position in the file, or
    /// NUMBER.POSITION. A range is written 1-30
    #[arg(long = "dispatch", value_name = "N", value_delimiter = ',')]
    pub(crate) dispatches: Vec<DispatchChoice>,
    /// Only kernels whose name contains this
    #[arg(long = "kernel", value_name = "TEXT")]
    pub(crate) kernels: Vec<String>,
    /// Only these shader engines. A range is written 0-3
    #[arg(long = "se", value_name = "N", value_delimiter = ',')]
    pub(crate) engines: Vec<NumberRange>,
    /// Threads to use [default: all cores]
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZero<usize>>,
}

/// A decimal number, or a hexadecimal one after `0x`.
pub(crate) fn parse_number(text: &str) -> Result<u64, std::num::ParseIntError> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    }
}

/// Splits `FILE@PLACE`. A file whose own name ends like that is taken as it is.
pub(crate) fn split_placement(argument: &Path) -> Outcome<(PathBuf, Option<Placement>)> {
    /// Profilers count code objects from 1, and no address has so few digits.
    const MAX_ID_DIGITS: usize = 7;

    let name = argument.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let Some((name, place)) = name.rsplit_once('@').filter(|_| !argument.exists()) else {
        return Ok((argument.to_owned(), None));
    };
    let file = argument.with_file_name(name);
    let looks_like_address = u64::from_str_radix(place, 16).is_ok();
    let hint = format!("{}: write an address with 0x, as in {name}@0x{place}", argument.display());
    match parse_number(place) {
        Ok(address) if place.to_ascii_lowercase().starts_with("0x") => {
            Ok((file, Some(Placement::Address(address))))
        }
        Ok(id) => {
            if place.len() > MAX_ID_DIGITS {
                complain("warning", &format!("{hint}; without it, the number is an id"));
            }
            Ok((file, Some(Placement::Id(id))))
        }
        Err(_) if looks_like_address => Err(Failure::unusable(hint)),
        Err(_) => Ok((argument.to_owned(), None)),
    }
}
