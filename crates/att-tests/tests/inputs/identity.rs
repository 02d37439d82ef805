//! What a dispatch is, and that it stays the same whatever is selected and however many there are.

use std::num::NonZero;

use att_decoder::Generation;
use att_query::{
    Cancellation, Dispatches, ErrorKind, Inputs, Inspector, Selection, Stats, Summary,
};
use att_sim::{Launch, Simulation, kernels};

use crate::{
    ELF, ELF_NAME, Folder, TRACE, TRACE_NAME, answers, assert_like_sample, assert_says, gzip,
};

/// One stream in which dispatch `n`, from 0, has `1 + n % 3` waves and a kernel of its own.
fn stream(dispatches: u32, source: &str) -> (Folder, Inspector) {
    let launch = |number: u32| {
        let entry = 0x2000 * u64::from(number + 1);
        let program = kernels::portable(entry, source, Generation::Gfx9);
        Launch { waves: 1 + number % 3, waves_per_group: 1, ..Launch::of(program) }
    };
    let simulation = Simulation::new(Generation::Gfx9, Vec::from_iter((0..dispatches).map(launch)));
    let folder = Folder::with(&[
        ("se0.att", &simulation.run().0),
        ("isa.tsv", simulation.listing().as_bytes()),
    ]);
    let inspector =
        Inputs::new().path(folder.path()).listing(folder.join("isa.tsv")).open().unwrap();
    (folder, inspector)
}

const SHORT_KERNEL: &str = "v_nop\ns_endpgm";

#[test]
fn traces_join_only_on_evidence() {
    let engines_of = |names: &[&str]| {
        let files = Vec::from_iter(names.iter().map(|&name| (name, TRACE)));
        let report = Folder::with(&files).open().ask(&Dispatches::new()).unwrap();
        Vec::from_iter(report.dispatches.iter().map(|entry| entry.info.traces.len()))
    };
    assert_eq!(engines_of(&[TRACE_NAME, "7_1_shader_engine_1_1.att"]), [2]);
    assert_eq!(engines_of(&[TRACE_NAME, "8_1_shader_engine_1_1.att"]), [1, 1]);
    assert_eq!(engines_of(&["before.att", "after.att"]), [1, 1]);
}

#[test]
fn a_compressed_copy_counts_once_and_is_named() {
    let folder = Folder::sample();
    folder.put(&format!("{TRACE_NAME}.gz"), gzip(TRACE));
    assert_like_sample(&folder.open());
    assert_says(&folder.open().health(), &[".att.gz"]);
}

#[test]
fn runs_in_one_tree_are_told_apart() {
    let folder = Folder::with(&[]);
    for run in ["baseline", "unrolled"] {
        folder.put(&format!("{run}/host/{TRACE_NAME}"), TRACE);
        folder.put(&format!("{run}/host/{ELF_NAME}"), ELF);
    }
    let report = folder.open().ask(&Dispatches::new()).unwrap();
    let runs = Vec::from_iter(report.dispatches.iter().map(|entry| entry.info.run.as_deref()));
    assert_eq!(runs, [Some("baseline"), Some("unrolled")]);
}

#[test]
fn a_selected_dispatch_is_what_it_is_among_the_others() {
    let (_folder, inspector) = stream(4, SHORT_KERNEL);
    let all = answers(&inspector, &Summary::new());
    for (position, among_others) in (1..).zip(all) {
        let selected = inspector.select(Selection::new().dispatch(position));
        assert_eq!(answers(&selected, &Summary::new()), [among_others]);
    }
    let with_absent = inspector.select(Selection::new().dispatch(2).dispatch(9));
    assert_says(&with_absent.ask(&Stats::new()).unwrap().health, &["no dispatch 9"]);
}

/// The stream is long enough to pause, and has enough instructions for dispatches to number their own.
#[test]
fn many_dispatches_keep_their_own_totals_on_any_number_of_threads() {
    const INSTRUCTIONS: usize = 200;
    let source = "v_nop\n".repeat(INSTRUCTIONS - 1) + "s_endpgm";
    let (_folder, inspector) = stream(150, &source);
    for threads in [1, 3] {
        let inspector = inspector.clone().with_threads(NonZero::new(threads).unwrap());
        let report = inspector.ask(&Stats::new()).unwrap();
        assert_eq!(report.dispatches.len(), 150);
        for (number, stats) in (0..).zip(&report.dispatches) {
            assert_eq!(stats.info.position, number + 1);
            assert_eq!(stats.instructions.len(), INSTRUCTIONS);
            assert_eq!(stats.instructions[0].at.address, 0x2000 * (number + 1));
            assert!(stats.instructions.iter().all(|row| row.costs.hits == 1 + number % 3));
        }
    }
}

#[test]
fn the_heaviest_are_those_with_the_most_wave_time() {
    let (_folder, inspector) = stream(7, SHORT_KERNEL);
    let report = inspector.ask_heaviest(&Stats::new(), 2).unwrap();
    let positions = Vec::from_iter(report.dispatches.iter().map(|stats| stats.info.position));
    assert_eq!(positions, [3, 6]);
    assert_eq!(report.selected, 7);
}

#[test]
fn a_request_can_be_cancelled_and_a_callback_can_fail() {
    let (_folder, inspector) = stream(3, SHORT_KERNEL);
    let failure = inspector.ask_each(&Stats::new(), |_| Err(std::io::Error::other("disk full")));
    assert!(failure.unwrap_err().to_string().contains("disk full"));

    let cancellation = Cancellation::new();
    let trigger = cancellation.clone();
    let inspector =
        inspector.with_cancellation(cancellation).with_progress(move |_| trigger.cancel());
    assert!(matches!(inspector.ask(&Stats::new()).unwrap_err().kind(), ErrorKind::Cancelled));
}
