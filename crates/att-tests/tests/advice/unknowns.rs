//! What cannot be known is not 0, a share is of what was seen, and no cap changes an answer in silence.

use att_decoder::Generation;
use att_query::{Inputs, Loops, Selection, Summary, TimeClass};
use att_sim::Simulation;

use crate::{DRAIN, LOAD, VECTOR, looped, matrix_work, open, simulation, with};

fn kernel(generation: Generation) -> Simulation {
    simulation(generation, &looped(&format!("{LOAD}{DRAIN}{}", matrix_work(128))))
}

#[test]
fn without_code_the_kinds_of_waits_and_the_loops_are_unknown() {
    let inspector =
        Inputs::new().buffer("se0.att", kernel(Generation::Gfx9).run().0).open().unwrap();
    let summary = inspector.ask(&Summary::new()).unwrap().dispatches.remove(0);
    assert_eq!(summary.time_cycles.share(TimeClass::Memory), None);
    assert!(summary.time_cycles.share(TimeClass::UnknownWait) > Some(0.5));
    assert!(summary.traffic.is_none() && summary.units[0].busy_share.is_none());
    assert!(!inspector.ask(&Loops::new()).unwrap().dispatches[0].has_code);
}

#[test]
fn waves_without_a_place_do_not_dilute_the_shares() {
    let simulation = with(kernel(Generation::Gfx9), |launch| launch.waves *= 2);
    let whole = open(&simulation);
    let stream = simulation.run().0;
    let size = stream.len() as u64;
    let folder = tempfile::tempdir().unwrap();
    // The waves that run where the cut begins have lost their addresses.
    Inputs::new()
        .buffer("se0.att", stream)
        .open()
        .unwrap()
        .cut_bytes(size / 3..size)
        .unwrap()
        .write_folder(folder.path(), "cut")
        .unwrap();
    let listing = folder.path().join("code.tsv");
    std::fs::write(&listing, simulation.listing()).unwrap();
    let part = Inputs::new().path(folder.path()).listing(listing).open().unwrap();
    let [whole, part] =
        [whole, part].map(|one| one.ask(&Summary::new()).unwrap().dispatches.remove(0));
    assert!(part.health.placed_share < Some(0.9));
    let [expected, found] = [whole, part].map(|one| {
        [
            one.units[0].busy_share.unwrap(),
            one.hottest_loop.unwrap().share,
            one.advice[0].gain_bound_share,
        ]
    });
    assert!(
        expected.iter().zip(found).all(|(expected, found)| (found / expected - 1.0).abs() < 0.03),
        "{found:?} {expected:?}"
    );
}

#[test]
fn a_cap_that_is_reached_is_in_the_health() {
    let nest = |depth: usize| {
        let heads: String = (0..depth).map(|level| format!("level{level}:\n{VECTOR}")).collect();
        let ends: String =
            (0..depth).rev().map(|level| format!("s_cbranch_scc1 level{level}\n")).collect();
        let simulation = with(simulation(Generation::Gfx12, &(heads + &ends)), |launch| {
            launch.trips = 2;
            launch.waves = 1;
        });
        open(&simulation).ask(&Loops::new()).unwrap().health.messages
    };
    assert_eq!(nest(3), []);
    assert!(nest(17)[0].text.contains("more than 16 deep"));
}

#[test]
fn a_kernel_that_matches_nothing_is_named() {
    let inspector =
        open(&kernel(Generation::Gfx9)).select(Selection::new().kernel("").kernel("absent"));
    assert!(inspector.ask(&Summary::new()).unwrap().health.messages[0].text.contains("`absent`"));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn many_dispatches_keep_their_counters_and_microseconds() {
    for name in ["gfx950-counters", "gfx942-loads-four-waves"] {
        let case = att_tests::cases().into_iter().find(|case| case.folder.ends_with(name)).unwrap();
        let stream = std::fs::read(case.traces()[0].path()).unwrap();
        // The stream, with its tokens appended to it again and again.
        let has_samples = |copies: usize| {
            let inputs = Inputs::new()
                .buffer("se0.att", [&stream[..8], &stream[8..].repeat(copies)].concat());
            let summaries = inputs.open().unwrap().ask(&Summary::new()).unwrap().dispatches;
            (
                summaries[0].span_microseconds,
                summaries.iter().any(|summary| !summary.counters.is_empty()),
            )
        };
        assert_ne!(has_samples(2), (None, false));
        assert_eq!(has_samples(40), has_samples(2));
    }
}
