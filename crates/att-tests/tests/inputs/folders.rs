//! Folders as people keep them, code wherever it is, and files that are not read.

use att_query::Stats;
use att_sim::containers;

use crate::{ELF, ELF_NAME, Folder, TRACE, TRACE_NAME, assert_like_sample, assert_says};

#[test]
fn any_code_beside_the_trace_is_used_if_it_fits() {
    let bundle = containers::bundle(&[("gfx942", ELF)]);
    for (name, bytes) in [
        ("kernel.hsaco", ELF.to_vec()),
        ("kernel.co", containers::compressed_bundle(&bundle)),
        ("libkernels.so", containers::host_library(&bundle)),
    ] {
        assert_like_sample(&Folder::with(&[(TRACE_NAME, TRACE), (name, &bytes)]).open());
    }
}

#[test]
fn code_among_the_inputs_is_taken_as_code() {
    for code in [
        ELF_NAME.to_owned(),
        format!("elsewhere/code/{ELF_NAME}"),
        "elsewhere/code/k.hsaco".to_owned(),
    ] {
        let folder = Folder::with(&[(TRACE_NAME, TRACE), (&code, ELF)]);
        let inputs =
            att_query::Inputs::new().path(folder.join(&code)).path(folder.join(TRACE_NAME));
        assert_like_sample(&inputs.open().unwrap());
    }
}

#[test]
fn names_that_a_browser_numbered() {
    let folder = Folder::with(&[
        ("7_1_shader_engine_0_1 (1).att", TRACE),
        ("7_gfx942_code_object_id_1 (2).out", ELF),
    ]);
    assert_like_sample(&folder.open());
    assert_eq!(folder.open().ask(&Stats::new()).unwrap().dispatches[0].info.number, Some(1));
}

#[cfg(unix)]
#[test]
fn links_to_traces_and_to_runs_are_followed_once() {
    use std::os::unix::fs::symlink;

    let run = Folder::sample();
    let to_files = Folder::with(&[]);
    for name in [TRACE_NAME, ELF_NAME] {
        symlink(run.join(name), to_files.join(name)).unwrap();
    }
    assert_like_sample(&to_files.open());

    let to_run = Folder::with(&[]);
    symlink(run.path(), to_run.join("latest")).unwrap();
    symlink(run.path(), to_run.join("best")).unwrap();
    symlink(to_run.path(), to_run.join("circle")).unwrap();
    assert_like_sample(&to_run.open());

    symlink("gone", run.join("7_1_shader_engine_1_1.att")).unwrap();
    assert!(!run.open().check().unwrap().ok);
    assert_says(&run.open().health(), &["shader_engine_1"]);
}

#[test]
fn what_is_not_read_is_named_with_a_step_that_fits() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n";
    for (name, bytes, expected) in [
        ("a.att", pointer.as_bytes(), "git lfs pull"),
        ("model.pkl", b"\x80\x04\x95\x02\0\0\0\0\0\0\0].", "pickle without a thread trace"),
        ("a.rgp", &att_sim::containers::Rdf::default().bytes(|_| None), "RDF container without"),
    ] {
        let message = Folder::with(&[(name, bytes)]).refusal(name);
        assert!(message.contains(expected) && !message.contains("copy"), "{message}");
    }
}
