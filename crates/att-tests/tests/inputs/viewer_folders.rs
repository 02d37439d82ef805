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
    let all = Folder::sample().open().ask(&Stats::new()).unwrap().dispatches[0].waves;
    let name = format!("{VIEWER}/{FIRST_WAVE}");
    let missing = Folder::exported();
    fs::remove_file(missing.join(&name)).unwrap();
    let cut = Folder::exported();
    cut.put(&name, &cut.read(&name)[..40]);
    for folder in [missing, cut] {
        let report = folder.open().ask(&Stats::new()).unwrap();
        assert_eq!(report.dispatches[0].waves, all - 1);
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
