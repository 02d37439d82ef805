//! The dispatches that the first pass has found. Each gets its page when it is opened.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use att_analysis::model::LoopShape;
use att_capture::sources::Audience;
use att_query::reports::DispatchInfo;
use att_query::{Comparison, Error, Health, Inspector, Selection};
use serde::Deserialize;

use super::{Refusal, json, locked};
use crate::listing::listed_loops;
use crate::page::{CapturePage, DispatchPage, SourceText};
use crate::survey::{MeasuredDispatch, Survey};

/// The first pass keeps the measures of so many. Any other is measured again when it is opened.
const MAX_MEASURED: usize = 32;
const MAX_OPENED: usize = 8;
const ROWS: usize = 400_000;

pub(super) struct Dispatches {
    inspector: Inspector,
    comparison: Option<Comparison>,
    survey: Survey,
    pub(super) capture: CapturePage,
    /// The most recently opened last.
    opened: Mutex<VecDeque<Arc<OpenedDispatch>>>,
}

pub(super) struct OpenedDispatch {
    id: String,
    /// Its page.
    pub(super) json: Vec<u8>,
    info: DispatchInfo,
    /// These two are those of its listing.
    files: Vec<String>,
    pub(super) loops: Vec<LoopShape>,
}

#[derive(Deserialize)]
pub(super) struct DispatchQuestion {
    dispatch: String,
}

#[derive(Deserialize)]
pub(super) struct SourceQuestion {
    file: String,
}

impl Dispatches {
    pub(super) fn of(
        inspector: &Inspector,
        compare: Option<&Inspector>,
        report: impl FnOnce(&Health),
    ) -> Result<Self, Error> {
        let comparison = compare.map(|other| inspector.compare(other)).transpose()?;
        let survey = Survey::of(inspector, MAX_MEASURED, |_| None)?.with_any_wave()?;
        report(&survey.health);
        Ok(Self::new(inspector, comparison, survey))
    }

    pub(super) fn of_beginning(inspector: &Inspector, bytes: u64) -> Result<Self, Error> {
        let survey = Survey::of_beginning(inspector, MAX_MEASURED, bytes)?.with_any_wave()?;
        Ok(Self::new(inspector, None, survey))
    }

    fn new(inspector: &Inspector, comparison: Option<Comparison>, survey: Survey) -> Self {
        // To measure a dispatch again would compete with the first pass, which soon lists them all anyway.
        let listed = if survey.beginning_bytes.is_some() { MAX_MEASURED } else { usize::MAX };
        Self {
            capture: CapturePage::of(inspector, &survey, comparison.as_ref(), listed),
            inspector: inspector.clone(),
            comparison,
            survey,
            opened: Mutex::default(),
        }
    }

    pub(super) fn opened(
        &self,
        question: &DispatchQuestion,
    ) -> Result<Arc<OpenedDispatch>, Refusal> {
        let id = &question.dispatch;
        if let Some(known) = locked(&self.opened).iter().find(|one| one.id == *id) {
            return Ok(known.clone());
        }
        let opened = match self.survey.measured.iter().find(|one| one.found.id == *id) {
            Some(measured) => self.open(measured)?,
            None => self.open(&self.measure_again(id)?)?,
        };
        let mut all = locked(&self.opened);
        if all.len() == MAX_OPENED {
            all.pop_front();
        }
        all.push_back(opened.clone());
        Ok(opened)
    }

    fn measure_again(&self, id: &str) -> Result<MeasuredDispatch, Refusal> {
        let found = self.survey.all.iter().find(|found| found.id == id).ok_or(Refusal::NotFound)?;
        let alone = self.inspector.select(Selection::new().reported(&found.info));
        let mut survey = Survey::of(&alone, 1, |_| None).map_err(Refusal::of)?;
        survey.measured.pop().ok_or(Refusal::NotFound)
    }

    fn open(&self, measured: &MeasuredDispatch) -> Result<Arc<OpenedDispatch>, Refusal> {
        let mut page = DispatchPage::of(measured, &self.inspector, self.comparison.as_ref(), ROWS);
        if self.survey.beginning_bytes.is_some() {
            page.make_provisional();
        }
        Ok(Arc::new(OpenedDispatch {
            id: measured.found.id.clone(),
            json: json(&page)?,
            info: page.summary.info,
            files: page.listing.files,
            loops: listed_loops(&measured.overview).iter().map(|found| found.shape()).collect(),
        }))
    }
}

impl OpenedDispatch {
    pub(super) fn source(&self, question: &SourceQuestion) -> Result<SourceText, Refusal> {
        // Only what the debug information names can be had.
        if !self.files.contains(&question.file) {
            return Err(Refusal::NotFound);
        }
        Ok(SourceText::of(&self.info.source_file(&question.file, Audience::ThisMachine)))
    }
}
