//! Shortening the JSON of a report, for readers with little room.
//!
//! Each long list keeps the elements that matter most, in their order. An object whose lists have lost any gets the
//! field `left_out`, which has their names and how many each has lost.

use std::cmp::Reverse;

use serde_json::{Map, Value};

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
/// Several kinds of list have the name `instructions`, and each has at most one of its fields. Loops and markers are
/// trees, and an element has at least the total of any within it, so none is kept without those around it.
const MEASURES: [(&str, &str); 6] = [
    ("instructions", "latency_cycles"),
    ("instructions", "duration_cycles"),
    ("loops", "total_cycles"),
    ("markers", "total_cycles"),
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

/// Leaves each long list in `value` with at most `most` elements.
pub fn shorten_all(value: &mut Value, most: usize) {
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
pub fn note_left_out(report: &mut Value, list: &str, count: u64) {
    if count > 0 {
        report[LEFT_OUT][list] = count.into();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_tree_keeps_its_heaviest_branch_with_all_around_it() {
        let row =
            |depth, total, own| json!({"depth": depth, "total_cycles": total, "self_cycles": own});
        for name in ["loops", "markers"] {
            let mut report = json!({name: [row(0, 30, 30), row(0, 100, 0), row(1, 100, 100)]});
            shorten_all(&mut report, 2);
            assert_eq!(report[name], json!([row(0, 100, 0), row(1, 100, 100)]));
            assert_eq!(report[LEFT_OUT][name], 1);
        }
    }
}
