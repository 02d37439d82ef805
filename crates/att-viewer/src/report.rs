//! `att report`: the page with its data inside.

use std::collections::HashMap;
use std::io::Write;

use att_analysis::words::counted;
use att_capture::sources::{Attached, Audience};
use att_decoder::Trace;
use att_query::{Comparison, Error, ErrorKind, Health, Inspector};
use serde::Serialize;

use crate::detail::Detail;
use crate::html;
use crate::lanes::Lanes;
use crate::page::{CapturePage, DispatchPage, SourceText};
use crate::signals::Signals;
use crate::survey::Survey;
use crate::timeline::Timeline;

const MAX_BYTES: usize = 9_500_000;
const MAX_DISPATCHES: usize = 8;

/// What one engine's part of a dispatch may hold until it is known which are shown.
const MAX_BINS: usize = 2048;
const MAX_WAVES: usize = 4000;
const MAX_INSTRUCTIONS: u64 = 1 << 20;

/// For the whole page. They are halved until it has room for any single instructions.
const ROWS: usize = 32_000;
const BINS: usize = 8 * MAX_BINS;
const SIGNALS: usize = 32_000;
const LISTED_DISPATCHES: usize = 4000;
const SOURCE_BYTES: usize = 1 << 20;
const MAX_HALVINGS: usize = 16;

/// What the page takes without single instructions, at most.
const MAX_FRAME_BYTES: usize = MAX_BYTES * 2 / 3;

/// When single instructions have to be cut, they are cut by this much more than should be needed.
const SAFETY: f64 = 1.05;

fn timeline(trace: &Trace) -> Option<Timeline> {
    let detail = Detail::new(i64::MIN..i64::MAX, MAX_WAVES, MAX_INSTRUCTIONS);
    Some(Timeline::new(trace, Lanes::growing(MAX_BINS), detail))
}

/// What [`write_page`] writes.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct PageOptions<'a> {
    comparison: Option<&'a Comparison>,
    with_sources: bool,
}

impl Default for PageOptions<'_> {
    fn default() -> Self {
        Self { comparison: None, with_sources: true }
    }
}

impl<'a> PageOptions<'a> {
    /// A page of one capture, with the source files that came with it or lie under a
    /// [source root](att_query::Inputs::source_root).
    pub fn new() -> Self {
        Self::default()
    }

    /// With a comparison of this capture with another, the page also has the two side by side.
    pub fn comparison(self, comparison: Option<&'a Comparison>) -> Self {
        Self { comparison, ..self }
    }

    /// Whether any source text goes in.
    pub fn sources(self, with_sources: bool) -> Self {
        Self { with_sources, ..self }
    }
}

/// Writes the viewer's page for the heaviest dispatches, with its data inside and under 10 MB. Notes in
/// the health say what it leaves out, and name the source files that went in and those that were kept out.
///
/// # Errors
///
/// As [`Inspector::write_json`], or if no wave was traced.
pub fn write_page(
    inspector: &Inspector,
    options: PageOptions<'_>,
    mut writer: impl Write,
) -> Result<Health, Error> {
    let mut draft = Draft::new(inspector, options)?;
    let page = draft.fit()?;
    writer.write_all(page.as_bytes()).map_err(Error::output)?;
    Ok(draft.into_health())
}

/// All that a page has inside.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct EmbeddedData {
    capture: CapturePage,
    /// The first of its dispatches.
    dispatches: Vec<DispatchPage>,
}

/// A page that may still be too large.
struct Draft<'a> {
    inspector: &'a Inspector,
    options: PageOptions<'a>,
    survey: Survey,
    /// By the index of their trace.
    signals: HashMap<usize, Signals>,
    data: EmbeddedData,
    attached: Attached,
    halvings: usize,
}

impl<'a> Draft<'a> {
    fn new(inspector: &'a Inspector, options: PageOptions<'a>) -> Result<Self, Error> {
        let survey = Survey::of(inspector, MAX_DISPATCHES, timeline)?.with_any_wave()?;
        let rows = ROWS / survey.measured.len();
        let pages = survey.measured.iter();
        let pages = pages.map(|one| DispatchPage::of(one, inspector, options.comparison, rows));
        let dispatches = Vec::from_iter(pages);
        let mut signals = HashMap::new();
        for engine in dispatches.iter().flat_map(|page| &page.engines) {
            let trace = &inspector.capture().traces()[engine.trace];
            signals
                .entry(engine.trace)
                .or_insert_with(|| Signals::read(trace, inspector.cancellation()));
        }
        let capture = CapturePage::of(inspector, &survey, options.comparison, LISTED_DISPATCHES);
        let data = EmbeddedData { capture, dispatches };
        Ok(Self {
            inspector,
            options,
            survey,
            signals,
            data,
            attached: Attached::default(),
            halvings: 0,
        })
    }

    /// Cuts it down until it fits: first all but the single instructions to two thirds, and then those to the rest.
    /// Returns the page.
    fn fit(&mut self) -> Result<String, Error> {
        loop {
            self.attach_sources();
            self.draw();
            let bytes = match html::page(&self.data) {
                page if page.len() <= MAX_BYTES => return Ok(page),
                too_large => too_large.len(),
            };
            self.drop_instructions();
            let frame = html::page(&self.data).len();
            let of_instructions = bytes - frame;
            if frame <= MAX_FRAME_BYTES {
                let share = (MAX_BYTES - frame) as f64 / of_instructions as f64;
                self.keep_instructions(share / SAFETY);
            } else if self.halvings < MAX_HALVINGS {
                self.halve();
            } else {
                let message =
                    "the page would take more than 10 MB; choose fewer dispatches or engines";
                return Err(Error::said(ErrorKind::WrongRequest, message));
            }
        }
    }

    fn halve(&mut self) {
        self.halvings += 1;
        let rows = (ROWS >> self.halvings) / self.survey.measured.len();
        for (page, measured) in self.data.dispatches.iter_mut().zip(&self.survey.measured) {
            page.shorten(measured, rows);
        }
        let listed = (LISTED_DISPATCHES >> self.halvings).max(MAX_DISPATCHES);
        self.data.capture =
            CapturePage::of(self.inspector, &self.survey, self.options.comparison, listed);
    }

    /// Takes the single instructions out of the pictures.
    fn drop_instructions(&mut self) {
        let engines = self.data.dispatches.iter_mut().flat_map(|page| &mut page.engines);
        for picture in engines.flat_map(|engine| &mut engine.picture) {
            picture.sites.clear();
            picture.waves.iter_mut().for_each(|wave| wave.data.clear());
        }
    }

    /// Keeps this `share` of all single instructions. Each timeline gets an equal part, and what the small ones
    /// leave goes to the others.
    fn keep_instructions(&mut self, share: f64) {
        let parts = self.survey.measured.iter_mut().flat_map(|one| &mut one.parts);
        let timelines = parts.flat_map(|part| &mut part.timeline);
        let mut details = Vec::from_iter(timelines.map(|timeline| &mut timeline.detail));
        let all: usize = details.iter().map(|detail| detail.bytes()).sum();
        let mut bytes = (share * all as f64) as usize;
        details.sort_by_key(|detail| std::cmp::Reverse(detail.bytes()));
        while let Some(smallest) = details.pop() {
            smallest.shrink(bytes / (details.len() + 1));
            bytes -= smallest.bytes();
        }
    }

    /// Gives each listing the text of its files, as far as there is room.
    fn attach_sources(&mut self) {
        const NOT_WANTED: &str = "This page was written without source files.";
        const NO_ROOM: &str = "There was no room for this file. `att view` shows it.";

        let mut room = SOURCE_BYTES >> self.halvings;
        self.attached = Attached::default();
        for page in &mut self.data.dispatches {
            page.sources.clear();
            for file in &page.listing.files {
                if !self.options.with_sources {
                    page.sources.push(SourceText::lacking(NOT_WANTED));
                    continue;
                }
                let outcome = page.summary.info.source_file(file, Audience::Others);
                let bytes = outcome.as_ref().map_or(0, |found| found.bytes.len());
                if bytes > room {
                    page.sources.push(SourceText::lacking(NO_ROOM));
                    continue;
                }
                room -= bytes;
                self.attached.record(&outcome);
                page.sources.push(SourceText::of(&outcome));
            }
        }
    }

    /// Gives each engine its picture.
    fn draw(&mut self) {
        let parts = self.survey.measured.iter().flat_map(|one| &one.parts);
        let traced = parts.filter(|part| part.traced.is_some()).count();
        let share = |total: usize| ((total >> self.halvings) / traced.max(1)).max(1);
        for (page, measured) in self.data.dispatches.iter_mut().zip(&self.survey.measured) {
            let names = measured.dispatch.counter_names();
            let position = measured.found.info.position;
            for (engine, part) in page.engines.iter_mut().zip(&measured.parts) {
                let Some(timeline) = &part.timeline else { continue };
                let traced = timeline.extent.clone().unwrap_or(engine.begin..engine.end);
                let times = traced.start.min(engine.begin)..traced.end.max(engine.end);
                let mut picture = timeline.picture(&times, share(BINS).min(MAX_BINS));
                let signals = &self.signals[&engine.trace];
                picture.signals = signals.stretch(position, &times, &names, share(SIGNALS));
                picture.note = omission(&timeline.detail);
                engine.picture = Some(picture);
            }
        }
    }

    fn into_health(self) -> Health {
        let mut notes =
            Vec::from_iter(self.data.dispatches.iter().filter_map(DispatchPage::omission));
        let parts = self.survey.measured.iter().flat_map(|one| &one.parts);
        if parts.flat_map(|part| &part.timeline).any(|timeline| timeline.detail.is_partial) {
            notes.push(
                "the page has single instructions for only the start of some timelines".to_owned(),
            );
        }
        if let more @ 1.. = self.survey.all.len() - self.survey.measured.len() {
            notes.push(format!("the page leaves out {}", counted(more as u64, "lighter dispatch")));
        }
        let mut health = self.survey.health;
        health.add_notes(notes);
        health.add_notes(self.attached.notes("the page"));
        health
    }
}

fn omission(detail: &Detail) -> Option<String> {
    let (whole, all) = detail.whole_waves();
    detail.is_partial.then(|| {
        format!(
            "This file has every instruction of {whole} of the first {} of this engine, and beyond that only \
             their mix. `att view` has all.",
            counted(all as u64, "wave")
        )
    })
}
