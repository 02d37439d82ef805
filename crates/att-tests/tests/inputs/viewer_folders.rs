//! A viewer's folder without the traces that it was made from.

use std::fs;

use att_query::{Inspector, LineFormat, Stats, Status, Summary};

use crate::{Folder, VIEWER, answers, assert_like_sample, assert_says};

const FIRST_WAVE: &str = "se0_sm0_sl0_wv0.json";

#[test]
fn it_is_replayed_under_any_name() {
    let folder = Folder::exported();
    assert_like_sample(&folder.open());
    fs::rename(folder.join(VIEWER), folder.join("my trace (1)")).unwrap();
    assert_like_sample(&Inspector::open(folder.join("my trace (1)")).unwrap());
    assert_like_sample(&Inspector::open(folder.join("my trace (1)/filenames.json")).unwrap());
}

#[test]
fn it_does_not_count_beside_the_trace_that_it_was_made_from() {
    let folder = Folder::sample();
    fs::create_dir_all(folder.join("exports/monday")).unwrap();
    folder.open().write_viewer_folders(Default::default(), folder.join("exports/monday")).unwrap();
    assert_like_sample(&folder.open());
    assert_says(&folder.open().health(), &[VIEWER, "was made from"]);
}

#[test]
fn it_gives_the_times_and_occupancy_of_the_trace() {
    let replayed = answers(&Folder::exported().open(), &Summary::new()).remove(0);
    let decoded = answers(&Folder::sample().open(), &Summary::new()).remove(0);
    for field in ["time_cycles", "span_cycles", "launched_waves", "lifetime_cycles", "hottest_loop"]
    {
        assert!(!decoded[field].is_null());
        assert_eq!(replayed[field], decoded[field], "{field}");
    }
}

#[test]
fn a_missing_or_cut_wave_file_is_named_and_the_others_count() {
    let all = Folder::sample().open().ask(&Stats::new()).unwrap().dispatches[0].waves.unwrap();
    let name = format!("{VIEWER}/{FIRST_WAVE}");
    let missing = Folder::exported();
    fs::remove_file(missing.join(&name)).unwrap();
    let cut = Folder::exported();
    cut.put(&name, &cut.read(&name)[..40]);
    for folder in [missing, cut] {
        let report = folder.open().ask(&Stats::new()).unwrap();
        assert_eq!(report.dispatches[0].waves, Some(all - 1));
        assert_eq!(report.health.status, Status::Damaged);
        assert_says(&report.health, &[FIRST_WAVE]);
    }
}

#[test]
fn what_needs_tokens_says_so() {
    let folder = Folder::exported();
    let said = match folder.open().write_tokens(LineFormat::Text, Vec::new()) {
        Ok(health) => format!("{health:?}"),
        Err(error) => error.to_string(),
    };
    assert!(said.contains("tokens"), "{said}");
}

#[test]
fn folders_of_other_tools_are_named_for_what_they_are() {
    let folder = Folder::with(&[
        ("v2/code.json", br#"{"code": [["s_endpgm", 0, 0, "", 0, 0]], "top_n": []}"#),
        ("v2/filenames.json", br#"{"wave_filenames": {}}"#),
        ("sampled/code.json", br#"{"version": "1", "header": ["ISA"], "code": []}"#),
    ]);
    assert!(folder.refusal("v2").contains("rocprofv2"));
    assert!(folder.refusal("sampled").contains("PC sampling"));
}

#[test]
fn a_folder_without_its_index_knows_which_waves_it_lacks() {
    let folder = Folder::exported();
    fs::remove_file(folder.join(VIEWER).join("filenames.json")).unwrap();
    assert!(folder.open().check().unwrap().ok);
    fs::remove_file(folder.join(VIEWER).join(FIRST_WAVE)).unwrap();
    let check = folder.open().check().unwrap();
    assert!(!check.dispatches[0].judgement.verdict.is_sound());
    assert!(
        check.files[0].judgement.findings[0].message.contains("files of 1 of the traced waves")
    );
}

#[test]
fn packed_launches_are_those_of_the_rows_to_within_their_grain() {
    let folder = Folder::exported();
    let expected = answers(&folder.open(), &Summary::new()).remove(0);
    let name = format!("{VIEWER}/occupancy.json");
    let rows: serde_json::Value = serde_json::from_str(&folder.read(&name)).unwrap();
    let pack = |row: &serde_json::Value| {
        let [time, cu, simd, slot, is_start, kernel] =
            [0, 1, 2, 3, 4, 5].map(|column| row[column].as_u64().unwrap());
        kernel | simd << 12 | slot << 14 | is_start << 18 | cu << 19 | (time / 8) << 23
    };
    let packed = Vec::from_iter(rows["0"].as_array().unwrap().iter().map(pack));
    folder
        .put(&name, serde_json::json!({"0": packed, "dispatches": rows["dispatches"]}).to_string());
    assert_like_sample(&folder.open());
    let found = answers(&folder.open(), &Summary::new()).remove(0);
    for field in ["launched_waves", "lifetime_cycles", "time_cycles"] {
        assert_eq!(found[field], expected[field], "{field}");
    }
    assert!(
        found["span_cycles"].as_i64().unwrap().abs_diff(expected["span_cycles"].as_i64().unwrap())
            < 8
    );
}

#[test]
fn a_folder_without_waves_does_not_know_the_traced_unit() {
    let folder = Folder::with(&[
        ("filenames.json", br#"{"version": "3.0.0", "gfxip": 9}"#),
        ("occupancy.json", br#"{"0": [[8, 0, 0, 0, 1, 1], [80, 0, 0, 0, 0, 1]], "dispatches": {"1": "1 / 0x100"}}"#),
    ]);
    let check = serde_json::to_value(folder.open().check().unwrap()).unwrap();
    let finding = &check["dispatches"][0]["findings"][0];
    assert!(finding["kind"] == "no_traced_waves" && finding["traced_cu"].is_null(), "{finding}");
}
