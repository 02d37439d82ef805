//! Answers of bounded size, for readers with little room, such as coding agents.
//!
//! Each long list keeps the elements that matter most, in their order. An object whose lists have lost any gets the
//! field `left_out`, which has their names and how many each has lost.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Comparison, Error, Health, Inspector, Request, SCHEMA};

const LEFT_OUT: &str = "left_out";

/// The lists that grow with the capture. Those not named here have a few elements at most, or are parts of one figure.
const LONG_LISTS: [&str; 22] = [
    "advice",
    "barriers",
    "code_warnings",
    "dispatches",
    "events",
    "files",
    "findings",
    "hotspots",
    "instructions",
    "kernels",
    "last_arrivals",
    "locations",
    "longest",
    "loops",
    "markers",
    "opcodes",
    "pairs",
    "phases",
    "purposes",
    "rows",
    "waited_for",
    "waits",
];

/// For the lists that do not come with the most important first, the field that says how much an element matters.
/// Several kinds of list have the name `instructions`, and each has at most one of its fields.
const MEASURES: [(&str, &str); 5] = [
    ("instructions", "latency_cycles"),
    ("instructions", "duration_cycles"),
    ("loops", "self_cycles"),
    ("phases", "cycles"),
    ("rows", "total_cycles"),
];

/// How much an element of the list with this name matters, against the others.
fn importance(list: &str, element: &Value) -> i64 {
    let is_unsound =
        element["verdict"].as_str().is_some_and(|verdict| !["ok", "empty"].contains(&verdict));
    if is_unsound || element["severity"] == "damage" {
        return i64::MAX;
    }
    let mut fields = MEASURES.iter().filter(|(own, _)| *own == list);
    fields.find_map(|(_, field)| element[field].as_f64()).unwrap_or(0.0) as i64
}

/// Keeps the `most` important elements of `list`, and returns how many it has dropped.
fn shorten(name: &str, list: &mut Vec<Value>, most: usize) -> usize {
    let dropped = list.len().saturating_sub(most);
    let mut numbered = Vec::from_iter(list.drain(..).enumerate());
    numbered.sort_by_cached_key(|(_, element)| Reverse(importance(name, element)));
    numbered.truncate(most);
    numbered.sort_by_key(|(index, _)| *index);
    list.extend(numbered.into_iter().map(|(_, element)| element));
    dropped
}

fn shorten_all(value: &mut Value, most: usize) {
    if let Value::Array(elements) = value {
        elements.iter_mut().for_each(|element| shorten_all(element, most));
    }
    let Value::Object(fields) = value else { return };
    let mut left_out = Map::new();
    for (name, field) in fields.iter_mut() {
        if let Value::Array(list) = field
            && LONG_LISTS.contains(&name.as_str())
            && let dropped @ 1.. = shorten(name, list, most)
        {
            left_out.insert(name.clone(), dropped.into());
        }
        shorten_all(field, most);
    }
    if !left_out.is_empty() {
        fields.insert(LEFT_OUT.to_owned(), left_out.into());
    }
}

/// Notes that `count` elements of one of its lists were never made.
fn note_left_out(report: &mut Value, list: &str, count: u64) {
    if count > 0 {
        report[LEFT_OUT][list] = count.into();
    }
}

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
