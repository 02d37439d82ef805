//! The same bytes count once, different runs are told apart, and code is found wherever it is kept.

use std::fs;

use att_query::{Hotspots, Inputs, Inspector, Stats, Status, Summary};

use crate::{ELF, ELF_NAME, Folder, TRACE, TRACE_NAME, assert_like_sample, assert_says, totals};

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

fn open_all(folder: &Folder, names: &[&str]) -> Inspector {
    names.iter().fold(Inputs::new(), |inputs, name| inputs.path(folder.join(name))).open().unwrap()
}

#[test]
fn a_packed_linked_or_duplicated_trace_counts_once() {
    let folder = Folder::with(&[("a.tar", &tar(&[(TRACE_NAME, TRACE), (ELF_NAME, ELF)]))]);
    for run in ["run", "run - Copy", "run copy 2"] {
        folder.put(&format!("{run}/{TRACE_NAME}"), TRACE);
        folder.put(&format!("{run}/{ELF_NAME}"), ELF);
    }
    folder.put("run/7_1_shader_engine_0_1 - Copy.att", TRACE);
    fs::hard_link(folder.join("run").join(TRACE_NAME), folder.join("run/0.att")).unwrap();
    for names in [&["run"][..], &["."], &["a.tar", "run"], &["a.tar", "a.tar"]] {
        assert_like_sample(&open_all(&folder, names));
    }
    assert_eq!(
        open_all(&folder, &["run"]).capture().traces()[0].path().file_name().unwrap(),
        TRACE_NAME
    );
}

#[test]
fn code_in_a_folder_or_archive_of_its_own_is_used() {
    let folder = Folder::with(&[
        (&format!("traces/{TRACE_NAME}"), TRACE),
        (&format!("named/{ELF_NAME}"), ELF),
        ("loose/kernel.hsaco", ELF),
        ("code.tar", &tar(&[(ELF_NAME, ELF)])),
    ]);
    for names in [&["traces", "named"][..], &["loose", "traces"], &["traces", "code.tar"], &["."]] {
        assert_like_sample(&open_all(&folder, names));
    }
    assert!(folder.refusal("named").contains("no kernel was traced"));
}

#[test]
fn of_two_builds_with_one_name_a_trace_gets_the_one_that_it_follows() {
    let object = att_decoder::CodeObject::parse(ELF.into()).unwrap();
    let code = object.executable_sections().next().unwrap().data();
    let start = ELF.windows(code.len()).position(|part| part == code).unwrap();
    let mut other = ELF.to_vec();
    // Every word becomes an `s_mov_b32`.
    other[start..start + code.len()]
        .chunks_exact_mut(4)
        .for_each(|word| word.copy_from_slice(&[0, 0, 0x80, 0xbe]));
    let numbered = "7_gfx942_code_object_id_1 (1).out";
    for [right, wrong] in [[ELF_NAME, numbered], [numbered, ELF_NAME]] {
        assert_like_sample(
            &Folder::with(&[(TRACE_NAME, TRACE), (right, ELF), (wrong, &other)]).open(),
        );
    }
    let undecidable =
        Folder::with(&[(TRACE_NAME, TRACE), (ELF_NAME, ELF), (numbered, &[ELF, &[0; 8]].concat())]);
    assert_says(&undecidable.open().health(), &[numbered, "another build"]);
}

#[test]
fn every_archive_of_a_folder_is_opened() {
    let folder = Folder::with(&[]);
    for run in 0..70 {
        folder.put(
            &format!("{run}.tar"),
            tar(&[(&format!("7_1_shader_engine_0_{run}.att"), &TRACE[..4096])]),
        );
    }
    assert_eq!(folder.open().capture().traces().len(), 70);
}

#[test]
fn a_dispatch_with_an_empty_file_is_not_ok() {
    let folder = Folder::sample();
    folder.put("7_1_shader_engine_1_1.att", []);
    assert!(!folder.open().check().unwrap().dispatches[0].judgement.verdict.is_sound());
}

#[test]
fn a_table_of_totals_alone_answers_what_it_can() {
    let exported = Folder::exported();
    let inspector =
        Inspector::open(exported.join(&format!("stats_{}.csv", crate::VIEWER))).unwrap();
    assert_eq!(totals(&inspector), totals(&Folder::sample().open()));
    assert_eq!(inspector.ask(&Stats::new()).unwrap().dispatches[0].waves, None);
    let hotspots = inspector.ask(&Hotspots::new()).unwrap().dispatches.remove(0).hotspots;
    assert!(
        hotspots[0].exposed_cycles.is_none()
            && hotspots.is_sorted_by_key(|spot| -spot.total_cycles)
    );
    let summary = inspector.ask(&Summary::new()).unwrap();
    assert_eq!((summary.dispatches.len(), summary.health.status), (0, Status::Damaged));
    assert_says(&summary.health, &["table of totals"]);
}
