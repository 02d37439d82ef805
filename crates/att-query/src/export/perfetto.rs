//! A timeline for ui.perfetto.dev.

use std::collections::HashMap;
use std::io::Write;

use att_decoder::{Sink, Trace};
use att_export::{ClockCurve, ClockReadings, Perfetto};

use super::conclude_with_counters;
use crate::pass::{Job, Pass};
use crate::{Error, Health, Inspector};

/// What [`Inspector::write_perfetto`] writes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PerfettoOptions {
    with_instructions: bool,
}

impl PerfettoOptions {
    /// A timeline without single instructions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether there is a slice for each executed instruction.
    pub fn instructions(self, with_instructions: bool) -> Self {
        Self { with_instructions }
    }
}

impl Inspector {
    /// Writes a timeline for Perfetto.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if there is no stream.
    pub fn write_perfetto(
        &self,
        options: PerfettoOptions,
        mut writer: impl Write,
    ) -> Result<Health, Error> {
        let PerfettoOptions { with_instructions } = options;
        let pass = Pass::new(self)?;
        let clocks = read_clocks(&pass)?;
        pass.restart_progress();
        let names =
            pass.groups().next().map(|first| self.counter_names(first.group)).unwrap_or_default();
        let mut timeline = Perfetto::new(&mut writer as &mut dyn Write)
            .with_instructions(with_instructions)
            .with_counter_names(names);
        let mut healths = Vec::new();
        for (job, clock) in pass.jobs.iter().zip(clocks) {
            let name = track_name(job.trace);
            let mut stream = timeline.boxed_stream(&name, job.trace.code(), clock);
            healths.push(pass.decode(job, pass.all_threads(job), &mut *stream));
            pass.check_cancelled()?;
        }
        timeline.finish().map_err(Error::output)?;
        conclude_with_counters(&pass, &healths)
    }
}

fn track_name(trace: &Trace) -> String {
    match (trace.dispatch_number(), trace.engine(), trace.agent()) {
        (Some(dispatch), Some(engine), Some(agent)) => {
            format!("GPU {agent}, dispatch {dispatch}, SE {engine:02}")
        }
        _ => trace.name().to_owned(),
    }
}

/// For each job, how its cycles map to the time since the first trace of its GPU began.
fn read_clocks(pass: &Pass<'_>) -> Result<Vec<Option<ClockCurve>>, Error> {
    let read = |job: &Job<'_>, threads| {
        let mut readings = ClockReadings::default();
        job.trace.outer_clock().start(&mut readings);
        pass.decode(job, threads, &mut readings);
        readings.realtime(&job.trace.outer_clock().later_readings());
        readings.curve()
    };
    let mut clocks = Vec::new();
    // Each GPU has a clock of its own.
    let mut origins: HashMap<Option<u64>, i128> = HashMap::new();
    pass.in_parallel(read, |job, clock| {
        if let Some(start) = clock.as_ref().map(|clock| clock.picoseconds(0)) {
            let origin = origins.entry(job.trace.agent()).or_insert(start);
            *origin = start.min(*origin);
        }
        clocks.push(clock);
    })?;
    let shift = |(job, clock): (&Job<'_>, Option<ClockCurve>)| {
        Some(clock?.since(origins[&job.trace.agent()]))
    };
    Ok(pass.jobs.iter().zip(clocks).map(shift).collect())
}
