//! All that earlier releases stored opens whole. The tests of the Python package load their pickles.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use att_query::{Inspector, Stats, Status};

type Totals = BTreeMap<(i64, i64), [i64; 4]>;

/// The hits, latency, stall and idle cycles that the release itself gave, by code object and address.
fn stored_totals(table: &Path) -> Totals {
    let mut totals = Totals::new();
    for row in csv::Reader::from_path(table).unwrap().records() {
        let row = row.unwrap();
        let number = |column: usize| row[column].parse::<i64>().unwrap();
        if number(3) > 0 {
            totals.insert((number(0), number(1)), [3, 4, 5, 6].map(number));
        }
    }
    totals
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn cuts_and_viewer_folders_give_the_totals_of_their_release() {
    let releases = fs::read_dir(att_tests::released()).unwrap().map(|entry| entry.unwrap().path());
    let entries = releases
        .flat_map(|release| fs::read_dir(release).unwrap())
        .map(|entry| entry.unwrap().path());
    let folders = Vec::from_iter(entries.filter(|path| path.is_dir()));
    assert!(folders.len() >= 4);
    for folder in folders {
        let report = Inspector::open(&folder).unwrap().ask(&Stats::new()).unwrap();
        assert_eq!(report.health.status, Status::Done, "{folder:?}");
        let mut totals = Totals::new();
        for row in report.dispatches.iter().flat_map(|dispatch| &dispatch.instructions) {
            let row = serde_json::to_value(row).unwrap();
            let number = |field: &str| row[field].as_i64().unwrap();
            let figures = ["hits", "latency_cycles", "stall_cycles", "idle_cycles"].map(number);
            let sums = totals.entry((number("code_object"), number("address"))).or_default();
            sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure);
        }
        assert_eq!(totals, stored_totals(&folder.with_extension("csv")), "{folder:?}");
    }
}
