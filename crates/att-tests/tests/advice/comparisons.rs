//! What a comparison warns of and concludes.

use att_decoder::Generation;
use att_query::reports::Pair;
use att_sim::{Launch, Simulation, kernels};

use crate::{DRAIN, LOAD, VECTOR, looped, matrix_work, open, simulation, with};

fn kernel(body: &str) -> Simulation {
    with(simulation(Generation::Gfx9, &looped(body)), |launch| launch.waves = 16)
}

fn slow() -> Simulation {
    kernel(&format!("{LOAD}{DRAIN}{}", matrix_work(640)))
}

fn fast() -> Simulation {
    kernel(&format!("{DRAIN}{LOAD}{}", matrix_work(640)))
}

fn compare(before: &Simulation, after: &Simulation) -> Pair {
    open(before).compare(&open(after)).unwrap().pairs().next().unwrap()
}

fn warnings(pair: &Pair) -> Vec<&str> {
    pair.warnings.iter().map(|warning| warning.kind).collect()
}

#[test]
fn a_real_gain_has_no_warning_and_names_the_advice_that_went() {
    let pair = compare(&slow(), &fast());
    assert_eq!(warnings(&pair), [""; 0]);
    assert_eq!(pair.conclusion.kind, "faster");
    assert!(pair.advice.iter().any(|item| item.rule == "no_prefetch" && item.change == "gone"));
    let (unit, count) = pair.executions_per_iteration[0];
    assert_eq!((unit, count.a, count.b), ("matrix", Some(40.0), Some(40.0)));
    assert_eq!(compare(&fast(), &slow()).conclusion.kind, "slower");
}

#[test]
fn two_runs_of_one_kernel_are_within_their_spread() {
    let pair = compare(&slow(), &Simulation { seed: 2, ..slow() });
    assert_eq!(warnings(&pair), ["same_code"]);
    assert_eq!(pair.conclusion.kind, "within_spread");
    assert_ne!(pair.span_cycles.a, pair.span_cycles.b);
}

#[test]
fn longer_lives_do_not_make_a_faster_kernel_look_slower() {
    let larger_tile =
        with(kernel(&format!("{LOAD}{DRAIN}{}", matrix_work(1920))), |launch| launch.waves = 4);
    let more_resident = with(slow(), |launch| launch.resident = 16);
    for (after, expected) in [
        (larger_tile, ["different_work", "few_waves"]),
        (more_resident, ["same_code", "different_residency"]),
    ] {
        let pair = compare(&slow(), &after);
        assert_eq!(warnings(&pair), expected);
        assert!(pair.mean_lifetime_cycles.difference() > 0.0);
        assert_eq!(pair.conclusion.kind, "faster");
        assert!(pair.conclusion.message.contains("figures for a single wave are not comparable"));
    }
}

#[test]
fn renamed_kernels_are_paired_by_their_code() {
    // A kernel without a symbol is named by its address.
    let capture = |kernels: [(u64, &str); 2]| {
        let launch = |(entry, body): (u64, &str)| {
            Launch::of(kernels::portable(
                entry,
                &format!("{}s_endpgm", body.repeat(20)),
                Generation::Gfx9,
            ))
        };
        open(&Simulation::new(Generation::Gfx9, kernels.map(launch)))
    };
    let before = capture([(0x1000, LOAD), (0x2000, VECTOR)]);
    let comparison = before.compare(&capture([(0x3000, VECTOR), (0x4000, LOAD)])).unwrap();
    let entries =
        Vec::from_iter(comparison.pairs().map(|pair| [pair.a.info.address, pair.b.info.address]));
    assert_eq!(entries, [[0x1000, 0x4000], [0x2000, 0x3000]]);
    assert!(before.compare(&capture([(0x3000, DRAIN), (0x4000, DRAIN)])).is_err());
}

#[test]
fn each_variant_is_compared_as_it_would_be_alone() {
    let comparison = open(&slow()).compare_variants(&[open(&fast()), open(&slow())]).unwrap();
    let [pairs] = &Vec::from_iter(comparison.by_dispatch())[..] else {
        panic!("there is one dispatch")
    };
    assert_eq!(pairs[0].span_cycles, compare(&slow(), &fast()).span_cycles);
    assert_eq!(pairs[1].span_cycles.difference(), 0.0);
}
