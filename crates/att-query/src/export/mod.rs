//! Writing a capture in the formats of other tools.

#[cfg(feature = "parquet")]
mod parquet;
mod perfetto;
#[cfg(feature = "tables")]
mod tables;
mod viewer;

pub use perfetto::PerfettoOptions;
pub use viewer::ViewerFolderOptions;

use std::collections::BTreeMap;
use std::io::Write;

use att_analysis::{Parts, Sums};
use att_decoder::{Code, Pc, Trace};
use att_export::{JsonLines, LineFormat, RecordText};

use crate::driver::{Plan, gather};
use crate::health::TraceHealth;
use crate::markers::FoundMarkers;
use crate::pass::Pass;
use crate::request::NO_INSTRUCTIONS;
use crate::{Error, Health, Inspector, Status};

/// What the stacks of a flame graph are made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stacks {
    /// Latency by inlined function, source line and instruction.
    #[default]
    Source,
    /// Cycles by the scopes of in-kernel markers.
    Markers,
}

fn nothing_to_export(health: Health) -> Error {
    Error::nothing("there is nothing to export, so nothing was written").after(health)
}

/// The health of an export, which fails if it is of no stream or of no dispatch.
fn conclude(pass: &Pass<'_>, healths: &[TraceHealth]) -> Result<Health, Error> {
    pass.check_cancelled()?;
    let health = pass.health(healths);
    if pass.matched_nothing() || healths.iter().all(|found| found.stream.is_none()) {
        return Err(nothing_to_export(health));
    }
    Ok(health)
}

/// The same for an export that names its counters.
fn conclude_with_counters(pass: &Pass<'_>, healths: &[TraceHealth]) -> Result<Health, Error> {
    let mut health = conclude(pass, healths)?;
    pass.mention_unnamed_counters(healths, &mut health);
    Ok(health)
}

impl Inspector {
    /// Writes every record, as `att dump` prints it. It stops as soon as `writer` fails.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json).
    pub fn write_records(
        &self,
        format: LineFormat,
        mut writer: impl Write,
    ) -> Result<Health, Error> {
        let pass = Pass::new(self)?;
        let healths = write_records(&pass, format, &mut writer)?;
        Ok(pass.health(&healths))
    }

    /// The same as JSON, except that a capture without any stream is an error.
    ///
    /// # Errors
    ///
    /// As [`write_records`](Self::write_records), or if there is no stream.
    pub fn export_records(&self, mut writer: impl Write) -> Result<Health, Error> {
        let pass = Pass::new(self)?;
        conclude(&pass, &write_records(&pass, LineFormat::Json, &mut writer)?)
    }

    /// Writes folded stacks, for flame-graph tools.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if there is no stack.
    pub fn write_folded(&self, stacks: Stacks, mut writer: impl Write) -> Result<Health, Error> {
        let pass = Pass::new(self)?;
        let mut is_empty = true;
        let mut write = |text: Vec<u8>| {
            is_empty &= text.is_empty();
            writer.write_all(&text).map_err(Error::output)
        };
        let healths = match stacks {
            Stacks::Source => gather(
                &pass,
                &Plan::light_measures(Parts::TOTALS).taking_totals(),
                |dispatch, overview| {
                    let mut text = Vec::new();
                    let kernel = dispatch.trace().kernel_at(dispatch.entry());
                    att_export::write_folded_source(
                        &kernel,
                        &overview.profile,
                        dispatch.code(),
                        &mut text,
                    )
                    .map(|()| text)
                },
                |text| write(text.map_err(Error::output)?),
            )?,
            Stacks::Markers => {
                let found = FoundMarkers::in_pass(&pass)?;
                for (trace, entry, tree) in found.kernels() {
                    let mut text = Vec::new();
                    att_export::write_folded_markers(&trace.kernel_at(entry), tree, &mut text)
                        .map_err(Error::output)?;
                    write(text)?;
                }
                found.healths
            }
        };
        let health = conclude(&pass, &healths)?;
        if is_empty { Err(nothing_to_export(health)) } else { Ok(health) }
    }

    /// Writes rocprofv3's table of totals, added up over all selected dispatches.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if they are from several processes, whose code objects the
    /// table cannot tell apart.
    pub fn write_stats_csv(&self, writer: impl Write) -> Result<Health, Error> {
        let pass = Pass::new(self)?;
        let mut totals = BTreeMap::<Pc, Sums>::new();
        let mut first: Option<&Trace> = None;
        let mut code: Option<Code> = None;
        let mut has_waves = false;
        let healths = gather(
            &pass,
            &Plan::light_measures(Parts::TOTALS).taking_totals(),
            |dispatch, overview| {
                (&self.capture().traces()[dispatch.traces[0]], overview.as_recorded().clone())
            },
            |(trace, profile)| {
                has_waves |= profile.waves > 0 || !profile.instructions.is_empty();
                if profile.instructions.is_empty() {
                    return Ok(());
                }
                let first = *first.get_or_insert(trace);
                if first.process() != trace.process() {
                    return Err(several_processes(first, trace).after(self.health()));
                }
                let code = code.get_or_insert_with(|| trace.code().clone());
                for (pc, sums) in profile.instructions {
                    if !totals.contains_key(&pc) {
                        code.cover(trace.code(), pc);
                    }
                    *totals.entry(pc).or_default() += sums;
                }
                Ok(())
            },
        )?;
        if !pass.jobs.is_empty() {
            att_export::write_stats_csv(&totals, &code.unwrap_or_default(), writer)
                .map_err(Error::output)?;
        }
        let mut health = pass.health(&healths);
        if !has_waves {
            health.worsen(Status::Damaged);
            if !pass.matched_nothing() && healths.iter().any(|found| found.error.is_none()) {
                health.fail(NO_INSTRUCTIONS);
            }
        }
        Ok(health)
    }
}

fn several_processes(one: &Trace, other: &Trace) -> Error {
    Error::wrong(format!(
        "{} and {} are from different processes, whose code objects the CSV cannot tell apart; \
         give one process's files or folder, select with --dispatch or --kernel, or use --format json",
        one.name(),
        other.name()
    ))
}

fn write_records(
    pass: &Pass<'_>,
    format: LineFormat,
    writer: &mut dyn Write,
) -> Result<Vec<TraceHealth>, Error> {
    let mut healths = Vec::new();
    for (number, job) in (0..).zip(&pass.jobs) {
        let threads = pass.all_threads(job);
        let written = match format {
            LineFormat::Json => {
                let mut lines =
                    JsonLines::new(&mut *writer as &mut dyn Write).numbering_from(number);
                lines.name_trace(job.trace.name());
                healths.push(pass.decode(job, threads, lines.as_sink()));
                lines.finish().map(drop)
            }
            _ => {
                let mut lines = RecordText::new(&mut *writer as &mut dyn Write);
                lines.name_trace(job.trace.name());
                healths.push(pass.decode(job, threads, lines.as_sink()));
                lines.finish().map(drop)
            }
        };
        written.map_err(Error::output)?;
        pass.check_cancelled()?;
    }
    Ok(healths)
}
