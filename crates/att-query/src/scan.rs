//! `att scan`: dispatches and pipeline events, without decoding waves.

use std::io::{self, Write};

use att_analysis::model::position_of;
use att_analysis::named::Name;
use att_decoder::{Dispatch, Event, Records, Sink, Trace};
use serde::{Deserialize, Serialize};

use crate::dispatch::label;
use crate::pass::{Job, Pass};
use crate::{Error, Health, Inspector, SCHEMA, Status};
use att_export::json::JsonArrays;

/// The result of [`Inspector::scan`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScanReport {
    /// The [version](SCHEMA) of the JSON's layout.
    pub schema: u32,
    /// The dispatch records, trace by trace. Each engine has its own.
    pub dispatches: Vec<ScannedDispatch>,
    /// The pipeline events, likewise.
    pub events: Vec<ScannedEvent>,
    /// The names of the traces, in that order.
    #[serde(skip)]
    pub traces: Vec<String>,
    /// What was found wrong on the way.
    #[serde(skip)]
    pub health: Health,
}

att_analysis::equal_as_json!(ScanReport);

impl ScanReport {
    /// Writes it as JSON, a dispatch or event a line.
    ///
    /// # Errors
    ///
    /// Fails if writing does.
    pub fn write_json(&self, writer: impl Write) -> io::Result<()> {
        let mut arrays = JsonArrays::new(writer)?;
        arrays.begin("dispatches")?;
        self.dispatches.iter().try_for_each(|dispatch| arrays.push(dispatch))?;
        arrays.begin("events")?;
        self.events.iter().try_for_each(|event| arrays.push(event))?;
        arrays.finish()
    }
}

/// The record of a dispatch in one trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScannedDispatch {
    /// The name of the trace.
    pub trace: String,
    /// The name of the dispatch.
    pub dispatch: String,
    /// The number in the name of the file.
    pub number: Option<u64>,
    /// Its place in the file, from 1.
    pub position: u64,
    /// The shader engine.
    pub engine: Option<u32>,
    /// Where its token starts.
    pub byte_offset: u64,
    /// The same in bits.
    pub bit_offset: u64,
    /// The micro engine.
    pub me: u8,
    /// The pipe.
    pub pipe: u8,
    /// The kernel's name.
    pub kernel: String,
    /// The id of its code object.
    pub code_object: u64,
    /// Its entry point there.
    pub address: u64,
    /// The registers with the size of a workgroup, as [`Dispatch::threads`] has them.
    pub threads: [u32; 3],
    /// Vector registers per lane.
    pub vgprs: u32,
    /// Scalar registers per wave.
    pub sgprs: u32,
    /// Scalar registers that are filled at launch.
    pub user_sgprs: u16,
    /// Local data share per workgroup.
    pub lds_bytes: u32,
}

/// An event of the pipeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScannedEvent {
    /// The name of the trace.
    pub trace: String,
    /// The [name](att_decoder::EventKind::name) of its kind.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub kind: Name,
    /// Where its token starts.
    pub byte_offset: u64,
    /// The same in bits.
    pub bit_offset: u64,
    /// The micro engine.
    pub me: u8,
    /// The pipe.
    pub pipe: u8,
}

fn describe_dispatch(trace: &Trace, dispatch: &Dispatch, is_alone: bool) -> ScannedDispatch {
    let position = position_of(Some(dispatch.index));
    ScannedDispatch {
        trace: trace.name().to_owned(),
        dispatch: label(trace.dispatch_number(), position, is_alone),
        number: trace.dispatch_number(),
        position,
        engine: trace.engine(),
        byte_offset: dispatch.bit_offset / 8,
        bit_offset: dispatch.bit_offset,
        me: dispatch.me,
        pipe: dispatch.pipe,
        kernel: trace.kernel_at(dispatch.entry),
        code_object: dispatch.entry.code_object,
        address: dispatch.entry.address,
        threads: dispatch.threads,
        vgprs: dispatch.vgprs,
        sgprs: dispatch.sgprs,
        user_sgprs: dispatch.user_sgprs,
        lds_bytes: dispatch.lds_bytes,
    }
}

fn describe_event(trace: &Trace, event: &Event) -> ScannedEvent {
    ScannedEvent {
        trace: trace.name().to_owned(),
        kind: event.kind.name(),
        byte_offset: event.bit_offset / 8,
        bit_offset: event.bit_offset,
        me: event.me,
        pipe: event.pipe,
    }
}

/// Counts all dispatches, selected or not.
struct DispatchCount(u64);

impl Sink for DispatchCount {
    fn dispatch(&mut self, _: &Dispatch) {
        self.0 += 1;
    }
}

impl Inspector {
    /// Lists the dispatch records and pipeline events of each trace, many times faster than a decode.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask).
    pub fn scan(&self) -> Result<ScanReport, Error> {
        let pass = Pass::new(self)?;
        let scan = |job: &Job<'_>, _| {
            let mut found = Records::default();
            let mut all = DispatchCount(0);
            let health = pass.scan(job, &mut found, &mut all);
            (health, found, all.0 == 1)
        };
        let mut dispatches = Vec::new();
        let mut events = Vec::new();
        let mut healths = Vec::new();
        pass.in_parallel(scan, |job, (health, found, is_alone)| {
            dispatches.extend(
                found.dispatches.iter().map(|one| describe_dispatch(job.trace, one, is_alone)),
            );
            events.extend(found.events.iter().map(|one| describe_event(job.trace, one)));
            healths.push(health);
        })?;
        let mut health = pass.health(&healths);
        if health.status == Status::Done && dispatches.is_empty() && events.is_empty() {
            health.fail("no dispatch or event was found");
        }
        let traces = pass.jobs.iter().map(|job| job.trace.name().to_owned()).collect();
        Ok(ScanReport { schema: SCHEMA, dispatches, events, traces, health })
    }
}
