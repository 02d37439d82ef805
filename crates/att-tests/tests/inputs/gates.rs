//! What side files and damage do to the gate and to `check`.

use att_query::{Inspector, Summary};

use crate::{Folder, TRACE, TRACE_NAME, VIEWER, assert_says};

/// The sample, whose kernel was also launched for so many microseconds, and then `other` kernels.
fn timed(microseconds: &[u64], other: &[(&str, u64)]) -> Folder {
    let folder = Folder::sample();
    let summary = folder.open().ask(&Summary::new()).unwrap().dispatches.remove(0);
    let kernel = summary.info.kernel.as_str();
    let size = summary.resources.workgroup_size.unwrap();
    let mut table = "Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n".to_owned();
    let own = [2000].iter().chain(microseconds).map(|&time| (kernel, time));
    for (number, (name, time)) in (1..).zip(own.chain(other.iter().copied())) {
        table += &format!("{number},\"{name}\",0,{},{size},1,1,4096,1,1\n", time * 1000);
    }
    folder.put("7_kernel_trace.csv", table);
    folder
}

fn verdict(before: &Folder, after: &Folder) -> &'static str {
    before.open().compare(&after.open()).unwrap().verdicts().next().unwrap().kind
}

#[test]
fn a_minority_of_heavy_launches_counts_and_one_hiccup_does_not() {
    let before = timed(&[1000; 30], &[]);
    let with_heavy =
        |count: usize| timed(&[vec![10_000; count], vec![1000; 30 - count]].concat(), &[]);
    assert_eq!(verdict(&before, &with_heavy(6)), "slower");
    assert_eq!(verdict(&before, &with_heavy(1)), "within_spread");
}

#[test]
fn a_new_kernel_counts_even_if_it_was_not_traced() {
    let before = timed(&[1000; 30], &[("reference", 50_000)]);
    assert_eq!(
        verdict(&before, &timed(&[1000; 30], &[("reference", 50_000), ("reduce", 9000)])),
        "slower"
    );
    assert_eq!(verdict(&before, &timed(&[1000; 30], &[("renamed", 50_000)])), "within_spread");
}

#[test]
fn durations_survive_a_cut_row_and_an_export() {
    let before = timed(&[1000; 30], &[]);
    let after = timed(&[1200; 30], &[]);
    let exported = Folder::with(&[]);
    after.open().write_viewer_folders(Default::default(), exported.path()).unwrap();
    assert_eq!(verdict(&before, &exported), "slower");
    let table = after.read("7_kernel_trace.csv");
    after.put("7_kernel_trace.csv", &table[..table.len() - 12]);
    assert_eq!(verdict(&before, &after), "slower");
}

fn findings(inspector: &Inspector) -> Vec<&'static str> {
    let check = inspector.check().unwrap();
    assert!(!check.ok);
    let all = check
        .dispatches
        .iter()
        .map(|one| &one.judgement)
        .chain(check.files.iter().map(|one| &one.judgement));
    all.flat_map(|judgement| judgement.findings.iter().map(|finding| finding.kind)).collect()
}

#[test]
fn an_engine_that_ends_early_is_not_sound() {
    let folder = Folder::sample();
    let first_token =
        att_decoder::tokens::Lexer::new(TRACE).unwrap().nth(1).unwrap().bit_offset as usize / 8;
    folder.put(&TRACE_NAME.replace("engine_0", "engine_1"), &TRACE[..first_token]);
    assert!(findings(&folder.open()).contains(&"unreadable"));

    // The same trace, as if another compute unit had been traced, and without its second half.
    let header = att_decoder::tokens::gfx9::Header::parse(TRACE).unwrap().cu(15);
    let mut half = att_decoder::tokens::gfx9::Writer::new(Vec::new(), header).unwrap();
    let lexer = att_decoder::tokens::gfx9::Lexer::new(TRACE).unwrap();
    let kept = lexer.filter(|token| {
        !token.payload.name().starts_with("INST") && token.bit_offset < 4 * TRACE.len() as u64
    });
    kept.for_each(|token| half.write(0, token.payload).unwrap());
    folder.put(&TRACE_NAME.replace("engine_0", "engine_1"), half.finish());
    assert!(findings(&folder.open()).contains(&"unfinished_waves"));
}

#[test]
fn a_viewer_folder_with_files_of_another_run_is_not_sound() {
    let folder = Folder::exported();
    let name = format!("{VIEWER}/code.json");
    let code = folder.read(&name);
    folder.put(&name, code.replace("[\"v_", "[\"s_"));
    assert!(findings(&folder.open()).contains(&"mismatch"));
    folder.put(&name, code);

    let name = format!("{VIEWER}/occupancy.json");
    let mut launches: serde_json::Value = serde_json::from_str(&folder.read(&name)).unwrap();
    for row in launches["0"].as_array_mut().unwrap() {
        row[0] = (row[0].as_i64().unwrap() + 1_000_000).into();
    }
    folder.put(&name, launches.to_string());
    assert_says(
        &folder.open().ask(&Summary::new()).unwrap().health,
        &["occupancy.json", "another run"],
    );
}
