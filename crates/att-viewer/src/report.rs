//! `att report`: the page with its data inside.

use std::collections::HashMap;
use std::io::Write;

use att_decoder::Trace;

use crate::detail::Detail;
use crate::html;
use crate::lanes::Lanes;
use crate::signals::Signals;
use crate::survey::{CapturePage, SourceText, Survey, survey};
use crate::timeline::Timeline;
use att_analysis::words::counted;
use att_capture::sources::{Attached, Audience};
use att_query::{Comparison, Error, ErrorKind, Health, Inspector};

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
const SOURCE_BYTES: usize = 1 << 20;
const MAX_HALVINGS: usize = 16;

/// What the page takes without single instructions, at most.
const MAX_FRAME_BYTES: usize = MAX_BYTES * 2 / 3;

/// What a byte of instructions takes in base64.
const CHARACTERS_PER_BYTE: f64 = 4.0 / 3.0;

/// Room for padding, and for the notes that say what was left out.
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
/// the health name the source files that went in, and those that were kept out.
///
/// # Errors
///
/// As [`Inspector::write_json`], or if no wave was traced.
pub fn write_page(
    inspector: &Inspector,
    options: PageOptions<'_>,
    mut writer: impl Write,
) -> Result<Health, Error> {
    let (text, health) = page_that_fits(inspector, options)?;
    writer.write_all(text.as_bytes()).map_err(Error::output)?;
    Ok(health)
}

fn page_that_fits(
    inspector: &Inspector,
    options: PageOptions<'_>,
) -> Result<(String, Health), Error> {
    let mut survey = survey(inspector, MAX_DISPATCHES, timeline)?;
    let mut signals = HashMap::new();
    for trace in survey.dispatches.iter().flat_map(|one| one.dispatch.traces()) {
        signals
            .entry(trace.name().to_owned())
            .or_insert_with(|| Signals::read(trace, inspector.cancellation()));
    }
    for halvings in 0..MAX_HALVINGS {
        let assemble = |survey: &mut Survey<'_>| {
            let mut page = assemble(survey, &signals, options.comparison, halvings);
            let attached = attach_sources(&mut page, options, SOURCE_BYTES >> halvings);
            (html::page(Some(&page)), attached)
        };
        let (mut text, mut attached) = assemble(&mut survey);
        let detail = CHARACTERS_PER_BYTE * detail_bytes(&survey) as f64;
        let frame = text.len().saturating_sub(detail as usize);
        if text.len() > MAX_BYTES && frame <= MAX_FRAME_BYTES {
            let room = (MAX_BYTES - frame) as f64 / CHARACTERS_PER_BYTE / SAFETY;
            share_out(&mut survey, room as usize);
            (text, attached) = assemble(&mut survey);
        }
        if text.len() <= MAX_BYTES {
            survey.health.add_notes(attached.notes("the page"));
            return Ok((text, survey.health));
        }
    }
    Err(Error::said(
        ErrorKind::WrongRequest,
        "the page would take more than 10 MB; choose fewer dispatches or engines",
    ))
}

fn detail_bytes(survey: &Survey<'_>) -> usize {
    let timelines =
        survey.dispatches.iter().flat_map(|one| &one.parts).flat_map(|part| &part.timeline);
    timelines.map(|timeline| timeline.detail.bytes()).sum()
}

/// Each timeline gets an equal share of `bytes`, and what the small ones leave goes to the others.
fn share_out(survey: &mut Survey<'_>, mut bytes: usize) {
    let parts = survey.dispatches.iter_mut().flat_map(|one| &mut one.parts);
    let mut details = Vec::from_iter(
        parts.flat_map(|part| &mut part.timeline).map(|timeline| &mut timeline.detail),
    );
    details.sort_by_key(|detail| std::cmp::Reverse(detail.bytes()));
    while let Some(smallest) = details.pop() {
        smallest.shrink(bytes / (details.len() + 1));
        bytes -= smallest.bytes();
    }
}

/// Gives each listing the text of its files, up to `room` bytes in all.
fn attach_sources(page: &mut CapturePage, options: PageOptions<'_>, mut room: usize) -> Attached {
    const NOT_WANTED: &str = "This page was written without source files.";
    const NO_ROOM: &str = "There was no room for this file. `att view` shows it.";

    let mut attached = Attached::default();
    for shown in &mut page.dispatches {
        let info = &shown.summary.info;
        for file in &shown.listing.files {
            if !options.with_sources {
                shown.sources.push(SourceText::lacking(NOT_WANTED));
                continue;
            }
            let outcome = info.source_file(file, Audience::Others);
            let bytes = outcome.as_ref().map_or(0, |found| found.bytes.len());
            if bytes > room {
                shown.sources.push(SourceText::lacking(NO_ROOM));
                continue;
            }
            room -= bytes;
            attached.record(&outcome);
            shown.sources.push(SourceText::of(&outcome));
        }
    }
    attached
}

fn assemble(
    survey: &mut Survey<'_>,
    signals: &HashMap<String, Signals>,
    comparison: Option<&Comparison>,
    halvings: usize,
) -> CapturePage {
    let mut page = survey.page(ROWS >> halvings, comparison);
    let parts = survey.dispatches.iter().flat_map(|one| &one.parts);
    let timelines =
        parts.filter(|part| part.timeline.as_ref().is_some_and(|one| one.extent.is_some())).count();
    let share = |total: usize| ((total >> halvings) / timelines.max(1)).max(1);
    for (shown, surveyed) in page.dispatches.iter_mut().zip(&survey.dispatches) {
        let names = surveyed.dispatch.counter_names();
        for (engine, part) in shown.engines.iter_mut().zip(&surveyed.parts) {
            let Some(timeline) = &part.timeline else { continue };
            let traced = timeline.extent.clone().unwrap_or(engine.begin..engine.end);
            let times = traced.start.min(engine.begin)..traced.end.max(engine.end);
            let mut picture = timeline.picture(&times, share(BINS).min(MAX_BINS));
            if let Some(signals) =
                signals.get(survey.inspector.capture().traces()[engine.trace].name())
            {
                picture.signals = signals.stretch(&times, &names, share(SIGNALS));
            }
            let (whole, all) = timeline.detail.whole_waves();
            picture.note = timeline.detail.is_partial.then(|| {
                format!(
                    "This file has every instruction of {whole} of the first {} of this engine, and beyond that only \
                     their mix. `att view` has all.",
                    counted(all as u64, "wave")
                )
            });
            engine.picture = Some(picture);
        }
    }
    page
}
