//! `att cut`

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use att_decoder::{Cut, Decoder, Dispatch, Error, Pc, Sink, Threads, Trace, Wants, WavePiece};
use clap::Args;

use crate::args::{Inputs, parse_number};
use crate::input::{Input, Passes};
use crate::outcome::{Failure, Outcome, Status};
use crate::staging::{Destination, Shape, Staging};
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
    let (input, destination) = (options.inputs.open(Passes::Several)?, &options.destination);
    let is_file = destination
        .output
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("att"));
    let staging = destination.stage(if is_file { Shape::File } else { Shape::Folder })?;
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
    let mut writer =
        Writer { staging: &staging, destination, written: BTreeSet::new(), notes: Vec::new() };
    let names = Names::new(&plans);
    for (index, (trace, cuts)) in plans.iter().enumerate() {
        let path = |cut: &Cut| {
            if is_file {
                staging.file_path()
            } else {
                staging.path().join(names.of(index, trace, cut))
            }
        };
        writer.write_all(trace, cuts, &path)?;
    }
    let Writer { written, notes, .. } = writer;
    let (staged, folder) = (
        staging.path().to_owned(),
        if is_file { destination.output.with_file_name("") } else { destination.output.clone() },
    );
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

    fn of(&self, index: usize, trace: &Trace, cut: &Cut) -> PathBuf {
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
        Path::new(&folder).join(format!("cut_{agent}_shader_engine_{engine}_{number}.att"))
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
        let failed = |error: io::Error| self.destination.failed(&error);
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
            let name = match id {
                0 => format!("cut_{target}_at_{base:x}.hsaco"),
                _ => format!("cut_{target}_code_object_id_{id}.out"),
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
