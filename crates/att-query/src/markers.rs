//! `att markers`: the time in the scopes of in-kernel markers.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use att_analysis::markers::{Marker, MarkerRow, MarkerTotals, MarkerTree, Markers, NamedMarker};
use att_decoder::{Pc, Threads, Trace};
use serde::{Deserialize, Serialize};

use crate::health::TraceHealth;
use crate::pass::{Job, Pass};
use crate::{Error, Health, Inspector, Level, SCHEMA, Status};
use att_analysis::words::counted;
use att_export::json;

/// The result of [`Inspector::markers`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MarkerReport {
    /// The [version](SCHEMA) of the JSON's layout.
    pub schema: u32,
    /// The kernels that wrote markers, each over all its selected dispatches.
    pub kernels: Vec<KernelMarkers>,
    /// How many words of shader data were no markers.
    pub foreign_words: u64,
    /// What was found wrong on the way.
    #[serde(skip)]
    pub health: Health,
}

att_analysis::equal_as_json!(MarkerReport);

/// The markers of one kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KernelMarkers {
    /// The kernel's name.
    pub kernel: String,
    /// The number of its process.
    pub process: usize,
    /// The id of its code object.
    pub code_object: u64,
    /// Its entry point there.
    pub address: u64,
    /// Each marker, followed by those within it. Longer ones come first.
    pub markers: Vec<MarkerRow>,
    /// The cycles in its outermost scopes.
    #[serde(skip)]
    pub total_cycles: i64,
}

att_analysis::equal_as_json!(KernelMarkers);

/// One occurrence of a scope or a point, as [`Inspector::write_markers`] writes it.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct MarkerRecord<'a> {
    schema: u32,
    trace: &'a str,
    cu: u8,
    simd: u8,
    slot: u8,
    wave_begin_cycles: i64,
    depth: usize,
    begin_cycles: i64,
    end_cycles: i64,
    ending: &'static str,
    payload: &'a [u32],
    #[serde(flatten)]
    marker: NamedMarker,
}

/// The markers of one trace.
struct TraceMarkers {
    health: TraceHealth,
    totals: MarkerTotals,
    foreign_words: u64,
    warnings: Vec<String>,
}

impl TraceMarkers {
    fn read(
        pass: &Pass<'_>,
        job: &Job<'_>,
        threads: Threads,
        mut also: impl FnMut(&Marker<'_>),
    ) -> Self {
        let mut totals = MarkerTotals::default();
        let mut markers = Markers::new(job.trace.code().clone(), |marker| {
            totals.add(marker);
            also(marker);
        });
        let health = pass.decode(job, threads, &mut markers);
        let foreign_words = markers.foreign_words();
        let mut warnings = Vec::new();
        for (id, map) in markers.maps() {
            warnings.extend(map.warnings().iter().map(|flaw| format!("code object {id}: {flaw}")));
        }
        Self { health, totals, foreign_words, warnings }
    }
}

/// The markers of all that is selected.
#[derive(Default)]
pub(crate) struct FoundMarkers<'a> {
    /// By process, each with a trace that has its code.
    totals: BTreeMap<usize, (&'a Trace, MarkerTotals)>,
    pub(crate) healths: Vec<TraceHealth>,
    foreign_words: u64,
    warnings: BTreeSet<String>,
}

impl<'a> FoundMarkers<'a> {
    pub(crate) fn in_pass(pass: &Pass<'a>) -> Result<Self, Error> {
        let mut found = Self::default();
        let read = |job: &Job<'_>, threads| TraceMarkers::read(pass, job, threads, |_| {});
        pass.in_parallel(read, |job, part| found.add(job.trace, part))?;
        Ok(found)
    }

    fn add(&mut self, trace: &'a Trace, part: TraceMarkers) {
        let (_, totals) =
            self.totals.entry(trace.process()).or_insert((trace, MarkerTotals::default()));
        totals.merge(part.totals);
        self.healths.push(part.health);
        self.foreign_words += part.foreign_words;
        self.warnings.extend(part.warnings);
    }

    pub(crate) fn kernels(&self) -> impl Iterator<Item = (&'a Trace, Pc, &MarkerTree)> {
        self.totals.values().flat_map(|(trace, totals)| {
            totals.kernels().iter().map(|(&entry, tree)| (*trace, entry, tree))
        })
    }

    fn health(&self, pass: &Pass<'_>) -> Health {
        let mut health = pass.health(&self.healths);
        self.warnings.iter().for_each(|warning| health.say(Level::Warning, warning));
        let is_explained = pass.jobs.is_empty() || pass.matched_nothing();
        if self.kernels().next().is_none() && !is_explained {
            health.status = Status::Damaged;
            health.fail(match self.foreign_words {
                0 => "no wave wrote a marker".to_owned(),
                words => format!(
                    "{} of shader data, but no code object with a .sqtt_funcmap section names them; \
                     `att dump` prints them",
                    counted(words, "word")
                ),
            });
        }
        health
    }
}

fn describe(trace: &Trace, entry: Pc, tree: &MarkerTree) -> KernelMarkers {
    KernelMarkers {
        kernel: trace.kernel_at(entry),
        process: trace.process(),
        code_object: entry.code_object,
        address: entry.address,
        markers: tree.rows(),
        total_cycles: tree.outermost_cycles().try_into().unwrap_or(i64::MAX),
    }
}

impl Inspector {
    /// The time in the scopes of in-kernel markers.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask).
    pub fn markers(&self) -> Result<MarkerReport, Error> {
        let pass = Pass::new(self)?;
        let found = FoundMarkers::in_pass(&pass)?;
        Ok(MarkerReport {
            schema: SCHEMA,
            kernels: found
                .kernels()
                .map(|(trace, entry, tree)| describe(trace, entry, tree))
                .collect(),
            foreign_words: found.foreign_words,
            health: found.health(&pass),
        })
    }

    /// Writes every scope and point with its wave and payload, as one JSON object a line.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json).
    pub fn write_markers(&self, mut writer: impl Write) -> Result<Health, Error> {
        let pass = Pass::new(self)?;
        let mut found = FoundMarkers::default();
        for job in &pass.jobs {
            let mut written = Ok(());
            let write = |marker: &Marker<'_>| {
                let record = MarkerRecord {
                    schema: SCHEMA,
                    trace: job.trace.name(),
                    cu: marker.writer.cu,
                    simd: marker.writer.simd,
                    slot: marker.writer.slot,
                    wave_begin_cycles: marker.writer.begin,
                    depth: marker.parents.len(),
                    begin_cycles: marker.scope.begin,
                    end_cycles: marker.end,
                    ending: marker.ending.name(),
                    payload: &marker.scope.payload,
                    marker: NamedMarker::of(&marker.scope.name),
                };
                if written.is_ok() {
                    written = json::write_line(&mut writer, &record);
                }
            };
            found.add(job.trace, TraceMarkers::read(&pass, job, pass.all_threads(job), write));
            written.map_err(Error::output)?;
            pass.check_cancelled()?;
        }
        Ok(found.health(&pass))
    }
}
