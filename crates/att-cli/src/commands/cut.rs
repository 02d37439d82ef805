//! `att cut`

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use att_decoder::{Cut, Decoder, Dispatch, Error, Pc, Sink, Threads, Trace, Wants, WavePiece};
use clap::Args;

use crate::args::{Inputs, parse_number};
use crate::input::{Input, Passes};
use crate::outcome::{Failure, Outcome, Status};
use crate::staging::{Content, Destination, Shape, Staging, have_same_contents};
use crate::text::{complain, line};

#[derive(Debug, Args)]
#[command(
    after_help = "An output that ends in .att is one trace. Any other is a folder, with a trace for each \
    engine and run of dispatches. The code objects that they need are written beside them."
)]
pub(crate) struct Options {
    #[command(flatten)]
    destination: Destination,
    /// The tokens that start within these bytes, instead of whole dispatches
    #[arg(long, value_name = "START..END", value_parser = parse_range, conflicts_with_all = ["dispatches", "kernels"])]
    bytes: Option<Range<u64>>,
    #[command(flatten)]
    inputs: Inputs,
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
    let input = options.inputs.open(Passes::Several)?;
    let destination = &options.destination;
    let extension = destination.output.extension().unwrap_or_default();
    let is_file = extension.eq_ignore_ascii_case("att") || destination.is_standard_output();
    let shape = if is_file { Shape::File } else { Shape::Folder };
    let staging = match destination.is_standard_output() {
        true => None,
        false => Some(destination.stage(shape, &input.files)?),
    };
    let (plans, status) = plan(&input, options.bytes.as_ref());
    match plans.iter().map(|(_, cuts)| cuts.len()).sum() {
        0 if status == Status::Done => return Err(input.selection.matched_nothing()),
        0 => return Ok(status),
        count @ 2.. if is_file => {
            let advice = "select one with --se and --dispatch, or give a folder as the output";
            return Err(Failure::unusable(format!("the selection makes {count} traces; {advice}")));
        }
        _ => {}
    }
    let Some(staging) = staging else {
        let (trace, cuts) = &plans[0];
        destination.write_file(Content::Binary, &[], output, |file| {
            trace.read_with(|stream| {
                io::copy(&mut stream.take(cuts[0].byte_range().start), &mut io::sink())?;
                Ok(cuts[0].write(stream, file).map_err(Failure::from))
            })?
        })?;
        complain("note", "standard output takes the trace alone, without its code objects");
        return Ok(status);
    };
    let names = Names::new(&plans);
    let names_with = |prefix: &str| -> BTreeSet<PathBuf> {
        plans
            .iter()
            .enumerate()
            .flat_map(|(index, (trace, cuts))| {
                let names = &names;
                cuts.iter().map(move |cut| names.of(prefix, index, trace, cut))
            })
            .collect()
    };
    let prefix = match is_file {
        true => destination.output.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        false => free_prefix(staging.target(), names_with),
    };
    let mut writer = Writer {
        staging: &staging,
        destination,
        prefix: &prefix,
        written: BTreeSet::new(),
        notes: Vec::new(),
    };
    for (index, (trace, cuts)) in plans.iter().enumerate() {
        let path = |cut: &Cut| {
            if is_file {
                staging.file_path()
            } else {
                staging.path().join(names.of(&prefix, index, trace, cut))
            }
        };
        writer.write_all(trace, cuts, &path)?;
    }
    let Writer { written, notes, .. } = writer;
    check_code_is_free(&staging, &prefix, &written, is_file)?;
    let staged = staging.path().to_owned();
    let folder =
        if is_file { destination.output.with_file_name("") } else { destination.output.clone() };
    staging.commit()?;
    for path in written {
        line(
            output,
            &folder.join(path.strip_prefix(&staged).unwrap_or(&path)).display().to_string(),
        )?;
    }
    notes.iter().for_each(|note| complain("note", note));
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

fn plan<'a>(input: &'a Input, bytes: Option<&Range<u64>>) -> (Vec<(&'a Trace, Vec<Cut>)>, Status) {
    let (mut plans, mut status) = (Vec::new(), input.status);
    let plan_one = |job: &crate::jobs::Job<'_>| {
        let mut filter = input.selection.filter(job.trace);
        job.trace.read_with(|stream| match bytes {
            Some(bytes) => Ok(Vec::from_iter(Cut::of_bytes(stream, bytes.clone())?)),
            None => Cut::of_dispatches(stream, |dispatch| {
                filter.takes(Some(dispatch.index), dispatch.entry)
            }),
        })
    };
    input.in_parallel(plan_one, |trace, cuts| match cuts {
        Ok(cuts) => plans.extend((!cuts.is_empty()).then_some((trace, cuts))),
        Err(error) => {
            complain("error", &error.to_string());
            status = status.max(Status::of(&error));
        }
    });
    (plans, status)
}

/// Names cuts as rocprofv3 names traces, so that their engines are joined again.
struct Names {
    has_several_processes: bool,
    /// The new number of each dispatch, where the old ones do not tell cuts apart.
    numbers: BTreeMap<(Option<u64>, u32), usize>,
}

impl Names {
    fn new(plans: &[(&Trace, Vec<Cut>)]) -> Self {
        let keeps_numbers =
            plans.iter().all(|(trace, cuts)| cuts.len() == 1 && trace.dispatch_number().is_some());
        let firsts = plans.iter().flat_map(|(trace, cuts)| {
            cuts.iter().map(|cut| (trace.dispatch_number(), cut.dispatches().start))
        });
        let firsts: BTreeSet<(Option<u64>, u32)> = firsts.filter(|_| !keeps_numbers).collect();
        let has_several_processes =
            plans.iter().any(|(trace, _)| trace.process() != plans[0].0.process());
        Self { has_several_processes, numbers: firsts.into_iter().zip(1..).collect() }
    }

    fn of(&self, prefix: &str, index: usize, trace: &Trace, cut: &Cut) -> PathBuf {
        let renumbered = self
            .numbers
            .get(&(trace.dispatch_number(), cut.dispatches().start))
            .map(|&number| number as u64);
        let number = renumbered.or(trace.dispatch_number()).unwrap_or(1);
        let (agent, engine) =
            (trace.agent().unwrap_or(0), trace.engine().map_or(index as u64, u64::from));
        let folder = if self.has_several_processes {
            format!("process_{}", trace.process())
        } else {
            String::new()
        };
        Path::new(&folder).join(format!("{prefix}_{agent}_shader_engine_{engine}_{number}.att"))
    }
}

/// A PC in each code object that a trace uses.
struct Used<'a> {
    trace: &'a Trace,
    /// By id, and for absolute addresses by load address.
    objects: BTreeMap<(u64, u64), Pc>,
    seen_sites: usize,
}

impl Used<'_> {
    fn note(&mut self, pc: Pc) {
        if let Some((_, address)) = self.trace.code().locate(pc) {
            self.objects.entry((pc.code_object, pc.address - address)).or_insert(pc);
        }
    }
}

impl Sink for Used<'_> {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.note(dispatch.entry);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        piece.pcs()[self.seen_sites..].iter().for_each(|&pc| self.note(pc));
        self.seen_sites = piece.pcs().len();
    }
}

struct Writer<'a> {
    staging: &'a Staging<'a>,
    destination: &'a Destination,
    prefix: &'a str,
    written: BTreeSet<PathBuf>,
    notes: Vec<String>,
}

impl Writer<'_> {
    fn write_all(
        &mut self,
        trace: &Trace,
        cuts: &[Cut],
        path_of: &dyn Fn(&Cut) -> PathBuf,
    ) -> Outcome<()> {
        trace.read_with(|stream| {
            let mut position = 0;
            Ok(cuts.iter().try_for_each(|cut| {
                let Range { start, end } = cut.byte_range();
                io::copy(&mut stream.take(start.saturating_sub(position)), &mut io::sink())
                    .map_err(Error::from)?;
                position = end;
                self.write(trace, cut, stream, &path_of(cut))
            }))
        })?
    }

    fn write(
        &mut self,
        trace: &Trace,
        cut: &Cut,
        stream: &mut dyn Read,
        path: &Path,
    ) -> Outcome<()> {
        let failed = |error: io::Error| self.destination.failed(error);
        cut.write(stream, self.staging.create(path)?).map_err(failed)?;
        self.written.insert(path.to_owned());
        let mut used = Used { trace, objects: BTreeMap::new(), seen_sites: 0 };
        Decoder::new(trace.code().clone()).read(
            File::open(path).map_err(failed)?,
            Threads::One,
            &mut used,
        )?;
        for ((id, base), pc) in used.objects {
            let Some((object, _)) = trace.code().locate(pc) else { continue };
            let target = trace.code().target(pc).map_or("gfx", |target| target.name());
            let prefix = self.prefix;
            let name = match id {
                0 => format!("{prefix}_{target}_at_{base:x}.hsaco"),
                _ => format!("{prefix}_{target}_code_object_id_{id}.out"),
            };
            if self.written.insert(path.with_file_name(&name)) {
                let mut file = self.staging.create(&path.with_file_name(&name))?;
                file.write_all(object.bytes()).and_then(|()| file.flush()).map_err(failed)?;
                self.notes.extend((id == 0).then(|| format!("the trace has no load markers; decode it with --code-object {name}@{base:#x}")));
            }
        }
        Ok(())
    }
}
