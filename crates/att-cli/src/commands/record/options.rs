//! The options of `att record`: from a command line to a recipe, and back.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use att_query::NumberRange;
use att_record::{Counters, Recipe, next_folder};
use clap::Args;

use crate::args::parse_number;

const ACTIVITY: &str = "activity";
const MEBIBYTE: u64 = 1 << 20;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// Only kernels whose name contains this. It can be given several times
    #[arg(long = "kernel", value_name = "TEXT")]
    kernels: Vec<String>,
    /// A new or empty folder for the capture [default: the next free one of capture-1, capture-2 and so on]
    #[arg(short, long, value_name = "FOLDER")]
    pub(super) output: Option<PathBuf>,
    /// Which launch of each kernel to trace, from 1. The first is cold [default: 2]
    #[arg(long, value_name = "N")]
    launch: Option<u32>,
    /// The compute unit of each engine whose instructions are traced, from 0 to 15 [default: 1]
    #[arg(long, value_name = "N")]
    unit: Option<u8>,
    /// From gfx10 on, the one SIMD of that unit that is traced. On gfx9 it is a mask, and by default has all four
    #[arg(long, value_name = "N", value_parser = parse_simd)]
    simd: Option<u8>,
    /// The shader engines to trace, such as 0-3 [default: 0]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_engines)]
    engines: Vec<NumberRange>,
    /// Stream these counters of gfx9 into the trace, or with `activity` those of how busy each unit is
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    counters: Vec<String>,
    /// How rarely to sample them: from 1 to 32, or to 16 for `activity` [default: 8]
    #[arg(long, value_name = "N", requires = "counters")]
    counter_period: Option<u8>,
    /// The size of the buffer that all engines share, from 1M to 2G [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    buffer: Option<u64>,
    /// Run the program once before, to find the N kernels that take the most time, and trace only those
    #[arg(long, value_name = "N")]
    pub(super) heaviest: Option<NonZero<usize>>,
    /// If the capture is poor, run the program once more with better options
    #[arg(long)]
    pub(super) retry: bool,
    /// End a run of the program after so many seconds, and read what it has left
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub(super) timeout: Option<Duration>,
    /// Only print the command that would be run first
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Pass this argument on to rocprofv3, as in -X --att-serialize-all. It can be given several times
    #[arg(short = 'X', long = "pass", value_name = "ARGUMENT", allow_hyphen_values = true)]
    passed_through: Vec<OsString>,
    /// The profiler [default: the first on the PATH, in $ROCM_PATH/bin or in /opt/rocm/bin]
    #[arg(long, value_name = "FILE")]
    pub(super) rocprofv3: Option<PathBuf>,
    /// The folder of AMD's decoder, without which rocprofv3 does not start [default: ROCm's own]
    #[arg(long, value_name = "FOLDER")]
    pub(super) decoder_library: Option<PathBuf>,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    pub(super) program: Vec<OsString>,
}

fn parse_simd(text: &str) -> Result<u8, &'static str> {
    parse_number(text).ok().and_then(|number| number.try_into().ok()).ok_or("not a small number")
}

fn parse_engines(text: &str) -> Result<NumberRange, String> {
    let range = text.parse::<NumberRange>().map_err(|error| error.to_string())?;
    let last = *Recipe::ENGINES.end();
    let has_any = Recipe::ENGINES.into_iter().any(|engine| range.contains(engine.into()));
    if !has_any || range.contains(u64::from(last) + 1) {
        return Err(format!("engines are numbered from 0 to {last}"));
    }
    Ok(range)
}

/// Bytes, or a number with `K`, `M` or `G` after it, each of which is 1,024 of the one before.
fn parse_size(text: &str) -> Result<u64, &'static str> {
    let upper = text.to_ascii_uppercase();
    let bare = upper.strip_suffix("IB").or(upper.strip_suffix('B')).unwrap_or(&upper);
    let with_unit = |(letter, shift)| {
        bare.strip_suffix(letter)?.parse::<u64>().ok()?.checked_mul(1_u64 << shift)
    };
    let bytes = [('K', 10_u32), ('M', 20), ('G', 30)].into_iter().find_map(with_unit);
    bytes.or(parse_number(text).ok()).ok_or("not a size such as 512M")
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("not a number above 0")
}

impl Options {
    pub(super) fn recipe(&self) -> Recipe {
        let is_chosen =
            |engine: &u8| self.engines.iter().any(|range| range.contains((*engine).into()));
        Recipe {
            kernels: self.kernels.clone(),
            launch: self.launch,
            unit: self.unit,
            simd: self.simd,
            engines: Recipe::ENGINES.filter(is_chosen).collect(),
            counters: match &self.counters[..] {
                [] => None,
                [only] if only == ACTIVITY => Some(Counters::Activity),
                names => {
                    Some(Counters::Named(names.iter().map(|name| name.to_uppercase()).collect()))
                }
            },
            counter_period: self.counter_period,
            buffer_bytes: self.buffer,
            passed_through: self.passed_through.clone(),
        }
    }

    /// The folder for a further capture.
    pub(super) fn next_folder(&self) -> PathBuf {
        next_folder(self.output.as_deref().unwrap_or(Path::new(super::DEFAULT_STEM)))
    }

    /// The command line that captures the same program with `recipe`, and runs it once.
    pub(super) fn command_for(&self, recipe: &Recipe) -> Vec<OsString> {
        let mut words = vec![OsString::from("att"), "record".into()];
        let mut add = |name: &str, value: Option<OsString>| {
            let Some(value) = value else { return };
            words.extend([format!("--{name}").into(), value]);
        };
        let text = |value: &dyn ToString| Some(OsString::from(value.to_string()));
        for kernel in &recipe.kernels {
            add("kernel", text(kernel));
        }
        add("launch", recipe.launch.and_then(|launch| text(&launch)));
        add("unit", recipe.unit.and_then(|unit| text(&unit)));
        add("simd", recipe.simd.and_then(|simd| text(&simd)));
        if !recipe.engines.is_empty() {
            add(
                "engines",
                text(&Vec::from_iter(recipe.engines.iter().map(u8::to_string)).join(",")),
            );
        }
        match &recipe.counters {
            Some(Counters::Activity) => add("counters", text(&ACTIVITY)),
            Some(Counters::Named(names)) => add("counters", text(&names.join(","))),
            None => {}
        }
        add("counter-period", recipe.counter_period.and_then(|period| text(&period)));
        add("buffer", recipe.buffer_bytes.and_then(|bytes| text(&size_in_words(bytes))));
        add("timeout", self.timeout.and_then(|timeout| text(&timeout.as_secs_f64())));
        for argument in &recipe.passed_through {
            add("pass", Some(argument.clone()));
        }
        add("rocprofv3", self.rocprofv3.clone().map(Into::into));
        add("decoder-library", self.decoder_library.clone().map(Into::into));
        add("output", self.output.is_some().then(|| self.next_folder().into()));
        words.push("--".into());
        words.extend_from_slice(&self.program);
        words
    }
}

fn size_in_words(bytes: u64) -> String {
    if bytes.is_multiple_of(MEBIBYTE) {
        format!("{}M", bytes / MEBIBYTE)
    } else {
        bytes.to_string()
    }
}
