//! `att scan`

use std::io::{self, Write};

use att_decoder::{Dispatch, Event, Records, Trace};
use clap::Args;
use serde_json::{Value, json};

use crate::args::{Format, Inputs};
use crate::gather::Key;
use crate::health;
use crate::input::Passes;
use crate::outcome::{Outcome, Status};
use crate::select::kernel_name;
use crate::text::{self, complain, line};

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

struct Scanned<'a> {
    trace: &'a Trace,
    found: Records,
}

impl Scanned<'_> {
    fn label(&self, dispatch: &Dispatch) -> String {
        let is_alone = self.found.dispatches.len() == 1 && dispatch.index == 0;
        Key::of(self.trace, Some(dispatch)).label(is_alone)
    }
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    let (mut scans, mut healths) = (Vec::new(), Vec::new());
    let scan = |job: &crate::jobs::Job<'_>| {
        let mut found = Records::default();
        (job.scan(&mut found), found)
    };
    input.in_parallel(scan, |trace, (health, found)| {
        healths.push(health);
        scans.push(Scanned { trace, found });
    });
    if options.format == Format::Json {
        let mut dispatches = scans
            .iter()
            .flat_map(|scan| scan.found.dispatches.iter().map(|found| dispatch_json(scan, found)));
        let mut events = scans
            .iter()
            .flat_map(|scan| scan.found.events.iter().map(|found| event_json(scan.trace, found)));
        text::print_json_arrays(
            output,
            &mut [("dispatches", &mut dispatches), ("events", &mut events)],
        )?;
    } else {
        scans.iter().try_for_each(|scan| print(output, scan))?;
    }
    let status = health::warn(&input, &healths)?;
    if status == Status::Done
        && scans.iter().all(|scan| scan.found.dispatches.is_empty() && scan.found.events.is_empty())
    {
        complain("error", "no dispatch or event was found");
        return Ok(Status::Damaged);
    }
    Ok(status)
}

fn print(output: &mut dyn Write, scan: &Scanned<'_>) -> io::Result<()> {
    line(output, scan.trace.name())?;
    let mut events = scan.found.events.iter().peekable();
    let mut row = |bit_offset: u64, me: u8, pipe: u8, what: &str| {
        line(output, &format!("  byte {:<10}  me {me} pipe {pipe}  {what}", bit_offset / 8))
    };
    for dispatch in scan.found.dispatches.iter().map(Some).chain([None]) {
        while let Some(event) =
            events.next_if(|event| dispatch.is_none_or(|next| event.bit_offset < next.bit_offset))
        {
            row(event.bit_offset, event.me, event.pipe, event.kind.name())?;
        }
        if let Some(dispatch) = dispatch {
            let kernel = kernel_name(scan.trace, dispatch.entry);
            let what =
                format!("dispatch {}: {}", scan.label(dispatch), text::shorten(&kernel, 100));
            row(dispatch.bit_offset, dispatch.me, dispatch.pipe, &what)?;
        }
    }
    Ok(())
}

fn dispatch_json(scan: &Scanned<'_>, dispatch: &Dispatch) -> Value {
    json!({
        "trace": scan.trace.name(),
        "dispatch": scan.label(dispatch),
        "number": scan.trace.dispatch_number(),
        "position": u64::from(dispatch.index) + 1,
        "engine": scan.trace.engine(),
        "byte_offset": dispatch.bit_offset / 8,
        "bit_offset": dispatch.bit_offset,
        "me": dispatch.me,
        "pipe": dispatch.pipe,
        "kernel": kernel_name(scan.trace, dispatch.entry),
        "code_object": dispatch.entry.code_object,
        "address": dispatch.entry.address,
        "threads": dispatch.threads,
        "vgprs": dispatch.vgprs,
        "sgprs": dispatch.sgprs,
        "user_sgprs": dispatch.user_sgprs,
        "lds_bytes": dispatch.lds_bytes,
    })
}

fn event_json(trace: &Trace, event: &Event) -> Value {
    json!({
        "trace": trace.name(),
        "kind": event.kind.name(),
        "byte_offset": event.bit_offset / 8,
        "bit_offset": event.bit_offset,
        "me": event.me,
        "pipe": event.pipe,
    })
}
