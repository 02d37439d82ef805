//! Reports read back from their JSON, and ranges as Rust writes them.

use std::fmt::Debug;

use att_query::reports::DiffReport;
use att_query::{
    Advise, Annotate, Dispatches, Grouping, Hotspots, Loops, NumberRange, Schedule, Selection,
    Stats, Summary, Waits, Waves, Window,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{ELF, ELF_NAME, Folder, TRACE, TRACE_NAME};

fn assert_reads_back<T: Serialize + DeserializeOwned + PartialEq + Debug>(report: &T) {
    let text = serde_json::to_string(report).unwrap();
    let read: T = serde_json::from_str(&text).unwrap();
    assert!(read == *report);
    assert_eq!(serde_json::to_string(&read).unwrap(), text);
}

#[test]
fn every_report_reads_back_as_it_was() {
    let folder = Folder::sample();
    let inspector = folder.open();
    macro_rules! each {
        ($($request:expr),*) => {$(assert_reads_back(&inspector.ask(&$request).unwrap());)*};
    }
    each!(
        Summary::new(),
        Advise::new(),
        Annotate::new(),
        Dispatches::new(),
        Loops::new(),
        Schedule::new(),
        Stats::new(),
        Waits::new(),
        Waves::new()
    );
    each!(
        Hotspots::new(),
        Hotspots::new().by(Grouping::Line),
        Hotspots::new().by(Grouping::Opcode)
    );
    assert_reads_back(&inspector.check().unwrap());
    assert_reads_back(&inspector.scan().unwrap());
    assert_reads_back(&inspector.markers().unwrap());
    let comparison = inspector.compare(&inspector).unwrap();
    let read: DiffReport =
        serde_json::from_str(&serde_json::to_string(&comparison).unwrap()).unwrap();
    assert!(read == comparison.report());

    let part = inspector.within(Window::new().iterations(3..5));
    assert!(part.ask(&Summary::new()).unwrap() != inspector.ask(&Summary::new()).unwrap());
}

#[test]
fn a_range_of_rusts_leaves_out_its_end() {
    assert_eq!(NumberRange::from(3..5), "3-4".parse().unwrap());
    assert_eq!(NumberRange::from(..=5), "0-5".parse().unwrap());
    assert_eq!(NumberRange::from(3..), "3..".parse().unwrap());
    assert!(!NumberRange::from(0..0).contains(0));
}

#[test]
fn an_item_of_a_report_selects_its_dispatch_among_several_runs() {
    let folder = Folder::with(&[]);
    for run in ["a", "b"] {
        folder.put(&format!("{run}/{TRACE_NAME}"), TRACE);
        folder.put(&format!("{run}/{ELF_NAME}"), ELF);
    }
    let all = folder.open().ask(&Dispatches::new()).unwrap().dispatches;
    assert_eq!(all[0].info.dispatch, all[1].info.dispatch);
    let chosen = folder.open().select(Selection::new().reported(&all[1].info));
    assert_eq!(chosen.ask(&Dispatches::new()).unwrap().dispatches, all[1..]);
}
