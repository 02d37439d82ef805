//! `att cut`

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::args::{InputArguments, parse_number};
use crate::input::Reading;
use crate::outcome::{Failure, Outcome, conclude};
use crate::staging::{Content, OutputPath, OutputShape, Staging, have_same_contents};
use crate::text::{complain, line};

#[derive(Debug, Args)]
#[command(
    after_help = "An output that ends in .att is one trace. Any other is a folder, with a trace for each \
    engine and run of dispatches. Their code, and a note with the clock, GPU and launch of each, are written beside them."
)]
pub(crate) struct Options {
    #[command(flatten)]
    destination: OutputPath,
    /// The tokens that start within these bytes, instead of whole dispatches
    #[arg(long, value_name = "START..END", value_parser = parse_range, conflicts_with_all = ["dispatches", "kernels"])]
    bytes: Option<Range<u64>>,
    #[command(flatten)]
    inputs: InputArguments,
}

fn parse_range(text: &str) -> Result<Range<u64>, String> {
    let (start, end) =
        text.split_once("..").or(text.split_once([':', '-'])).ok_or("expected START..END")?;
    let bound =
        |text: &str, default| if text.is_empty() { Ok(default) } else { parse_number(text) };
    match (bound(start, 0), bound(end, u64::MAX)) {
        (Ok(start), Ok(end)) if start < end => Ok(start..end),
        _ => Err("expected two numbers, the first one lower".to_owned()),
    }
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let inspector = options.inputs.open(Reading::SeveralPasses)?;
    let destination = &options.destination;
    let is_file =
        destination.output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("att"));
    let staging = match destination.is_standard_output() {
        true => None,
        false => Some(destination.stage(
            if is_file { OutputShape::File } else { OutputShape::Folder },
            &inspector.files(),
        )?),
    };
    let cuts = match options.bytes.clone() {
        Some(bytes) => inspector.cut_bytes(bytes)?,
        None => inspector.cut()?,
    };
    let status = conclude(cuts.health());
    if cuts.count() == 0 {
        return Ok(status);
    }
    let Some(staging) = staging else {
        destination.write_file(Content::Binary, &[], output, |file| Ok(cuts.write_trace(file)?))?;
        complain(
            "note",
            "standard output takes the trace alone, without its code, clock and launch",
        );
        return Ok(status);
    };

    let prefix = match is_file {
        true => destination.output.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        false => free_prefix(staging.target(), |prefix| cuts.names(prefix)),
    };
    let written = match is_file {
        true => cuts.write_file(staging.file_path()),
        false => cuts.write_folder(staging.path(), &prefix),
    };
    let written = written.map_err(|error| destination.explain(error))?;
    check_code_is_free(&staging, &prefix, &written.paths, is_file)?;
    let staged = staging.path().to_owned();
    staging.commit()?;

    let folder =
        if is_file { destination.output.with_file_name("") } else { destination.output.clone() };
    for path in &written.paths {
        line(
            output,
            &folder.join(path.strip_prefix(&staged).unwrap_or(path)).display().to_string(),
        )?;
    }
    Ok(status)
}

/// The names of the files in `folder` that start with `prefix` and an underscore.
fn names_with_prefix(folder: &Path, prefix: &str) -> Vec<String> {
    let start = format!("{prefix}_");
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.filter(|name| name.starts_with(&start)).collect()
}

fn is_engine_trace(name: &str) -> bool {
    name.contains("_shader_engine_")
}

/// `cut`, `cut2` and so on: the first prefix under which no earlier trace stays in `target`. Traces find
/// their code by their prefix, so one that stayed would take the new code for its own.
fn free_prefix(target: &Path, new_traces: impl Fn(&str) -> BTreeSet<PathBuf>) -> String {
    let is_free = |prefix: &String| {
        let new = new_traces(prefix);
        let folders: BTreeSet<&Path> = new.iter().filter_map(|path| path.parent()).collect();
        folders.into_iter().all(|folder| {
            let old = names_with_prefix(&target.join(folder), prefix);
            old.iter().all(|name| !is_engine_trace(name) || new.contains(&folder.join(name)))
        })
    };
    let later = (2..).map(|number| format!("cut{number}"));
    ["cut".to_owned()].into_iter().chain(later).find(is_free).unwrap_or_default()
}

/// Refuses if another code object would be taken for one of the cut's, or be lost to other traces.
fn check_code_is_free(
    staging: &Staging<'_>,
    prefix: &str,
    written: &BTreeSet<PathBuf>,
    is_file: bool,
) -> Outcome<()> {
    for new in written {
        let relative = new.strip_prefix(staging.path()).unwrap_or(new);
        let place = staging.target().join(relative);
        let name = new.file_name().unwrap_or_default().to_string_lossy();
        let Some(id_starts) = name.rfind("_code_object_id_") else { continue };
        let neighbours = names_with_prefix(place.parent().unwrap_or(staging.target()), prefix);
        let is_shared = is_file && neighbours.iter().any(|name| is_engine_trace(name));
        let has_same_id = |old: &&String| {
            let chip = old[prefix.len() + 1..].strip_suffix(&name[id_starts..]);
            chip.is_some_and(|chip| !chip.contains('_'))
        };
        for old in neighbours.iter().filter(has_same_id) {
            let old_path = place.with_file_name(old);
            if (is_shared || *old != name) && !have_same_contents(new, &old_path) {
                return Err(Failure::unusable(format!(
                    "{} is other code under the id that this cut needs; choose another output",
                    old_path.display()
                )));
            }
        }
    }
    Ok(())
}
