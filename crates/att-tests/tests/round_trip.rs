//! A capture that is exported for the viewer and read back says what its traces said.

use att_query::{Inspector, Request, Stats, Summary};
use serde_json::Value;

fn answers(inspector: &Inspector, request: &impl Request) -> Vec<Value> {
    let answers = inspector.ask(request).unwrap().dispatches;
    answers.iter().map(|answer| serde_json::to_value(answer).unwrap()).collect()
}

#[track_caller]
fn assert_same(decoded: &Value, replayed: &Value, fields: &[&str]) {
    for field in fields {
        let value = decoded.pointer(field).unwrap_or_else(|| panic!("there is no {field}"));
        assert_eq!(Some(value), replayed.pointer(field), "{field} of {}", decoded["traces"]);
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn every_capture_comes_back_from_its_viewer_folders() {
    for case in att_tests::cases() {
        let traces = case.inspector();
        let scratch = tempfile::tempdir().unwrap();
        traces.write_viewer_folders(Default::default(), scratch.path()).unwrap();
        let folders = Inspector::open(scratch.path()).unwrap();
        let [decoded, replayed] = [&traces, &folders].map(|side| answers(side, &Stats::new()));
        assert_eq!(decoded.len(), replayed.len());
        for (decoded, replayed) in decoded.iter().zip(&replayed) {
            assert_same(decoded, replayed, &["/waves", "/instructions", "/unplaced"]);
        }

        // A folder does not say which of its launches only restore a wave after a context switch.
        let has_restores = case.folder.to_string_lossy().ends_with("-traps");
        let [decoded, replayed] = [&traces, &folders].map(|side| answers(side, &Summary::new()));
        for (decoded, replayed) in decoded.iter().zip(&replayed) {
            let same = |fields: &[&str]| assert_same(decoded, replayed, fields);
            same(&["/time_cycles", "/executions_by_unit", "/units"]);
            if !has_restores {
                same(&["/span_cycles", "/launched_waves", "/hottest_loop", "/occupancy"]);
            }
            // Its listing can name a kernel whose launch the trace has lost.
            if decoded["kernel"] != "unknown kernel" {
                same(&["/kernel"]);
            }
            // A wave without instruction records has no file.
            if decoded["waves"] == decoded["waves_with_instructions"] {
                same(&["/waves", "/lifetime_cycles"]);
            }
        }
    }
}
