//! Answers of bounded size, for readers with little room, such as coding agents.

use att_export::limit::{note_left_out, shorten_all};
use serde::Serialize;
use serde_json::Value;

use crate::{Comparison, Error, Health, Inspector, Request, SCHEMA};

/// The JSON of any report, in which each long list has at most `most` elements.
///
/// # Errors
///
/// Fails if the report has no JSON.
pub fn limited(report: &impl Serialize, most: usize) -> Result<Value, Error> {
    let mut value = serde_json::to_value(report).map_err(|error| Error::output(error.into()))?;
    shorten_all(&mut value, most);
    Ok(value)
}

impl Inspector {
    /// The [`limited`] answer to `request`, for the `most` heaviest dispatches.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask).
    pub fn ask_limited(
        &self,
        request: &impl Request,
        most: usize,
    ) -> Result<(Value, Health), Error> {
        let report = self.ask_heaviest(request, most)?;
        let mut value = limited(&report, most)?;
        note_left_out(&mut value, "dispatches", report.selected - report.dispatches.len() as u64);
        Ok((value, report.health))
    }
}

impl Comparison {
    /// Its [`limited`] JSON, with the pairs whose time changed most.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn limited(&self, most: usize) -> Result<Value, Error> {
        let pairs = Vec::from_iter(self.by_dispatch().flatten().take(most));
        let left_out = self.pair_count() - pairs.len();
        let report = crate::reports::DiffReport {
            schema: SCHEMA,
            verdicts: self.verdicts().cloned().collect(),
            pairs,
            unpaired_dispatches: self.unpaired_dispatches(),
        };
        let mut value = limited(&report, most)?;
        note_left_out(&mut value, "pairs", left_out as u64);
        Ok(value)
    }
}
