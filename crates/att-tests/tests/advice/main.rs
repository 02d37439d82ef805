//! Advice on simulated kernels. Each rule has a kernel with its fault planted, on which it comes first, and a
//! twin without the fault, on which it is silent.

mod comparisons;
mod compute;
mod grid;
mod iterations;
mod limits;
mod loads;
mod unknowns;
mod windows;

use att_decoder::Generation;
use att_query::reports::{Advice, DispatchAdvice};
use att_query::{Advise, Inputs, Inspector};
use att_sim::{Launch, Simulation, kernels};

const GENERATIONS: [Generation; 2] = [Generation::Gfx9, Generation::Gfx12];

const LOAD: &str = "global_load_dwordx4 v[8:11], v1, s[0:1]\n";
const DRAIN: &str = "s_waitcnt vmcnt(0)\n";
const MATRIX: &str = "v_mfma_f32_16x16x16_f16 v[20:23], v[4:5], v[6:7], v[20:23]\n";
const VECTOR: &str = "v_add_u32 v2, v2, v3\n";
const BARRIER: &str = "s_barrier\n";

/// The cycles of [`MATRIX`] on both generations.
const MATRIX_CYCLES: u32 = 16;
const TRIPS: u32 = 40;

/// Matrix instructions for so many cycles.
fn matrix_work(cycles: u32) -> String {
    MATRIX.repeat((cycles / MATRIX_CYCLES) as usize)
}

fn looped(body: &str) -> String {
    format!("again:\n{body}s_cbranch_scc1 again\n")
}

/// Two rounds of one wave on each SIMD of eight compute units.
fn simulation(generation: Generation, source: &str) -> Simulation {
    let program = kernels::portable(0x100, &format!("{source}s_endpgm"), generation);
    let simds = if generation == Generation::Gfx9 { 4 } else { 1 };
    let launch = Launch {
        waves: 2 * simds,
        waves_per_group: simds,
        resident: simds,
        trips: TRIPS,
        matrix_cycles: Some(MATRIX_CYCLES),
        ..Launch::of(program)
    };
    Simulation { other_cus: 7, fills_other_simds: true, ..Simulation::new(generation, [launch]) }
}

fn with(mut simulation: Simulation, change: impl FnOnce(&mut Launch)) -> Simulation {
    change(&mut simulation.launches[0]);
    simulation
}

/// The same with workgroups of two waves on each SIMD.
fn doubled(simulation: Simulation) -> Simulation {
    with(simulation, |launch| {
        launch.waves *= 2;
        launch.waves_per_group *= 2;
        launch.resident *= 2;
        launch.has_halves = true;
    })
}

fn open(simulation: &Simulation) -> Inspector {
    let listing = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&listing, simulation.listing()).unwrap();
    Inputs::new().buffer("se0.att", simulation.run().0).listing(listing.path()).open().unwrap()
}

fn advise(simulation: &Simulation) -> DispatchAdvice {
    open(simulation).ask(&Advise::new()).unwrap().dispatches.remove(0)
}

/// Returns the item of the faulty kernel.
#[track_caller]
fn assert_found(rule: &str, faulty: &Simulation, twin: &Simulation) -> Advice {
    let ranking = |advice: &[Advice]| {
        Vec::from_iter(advice.iter().map(|item| (item.rule, item.gain_bound_share)))
    };
    let generation = faulty.generation;
    let silent = advise(twin).advice;
    assert!(silent.iter().all(|item| item.rule != rule), "{generation}: {:?}", ranking(&silent));
    let mut found = advise(faulty).advice;
    assert!(
        found.first().is_some_and(|item| item.rule == rule),
        "{generation}: {:?}",
        ranking(&found)
    );
    found.remove(0)
}

/// The same where the twin is the faulty kernel after the remedy. What that saves is within the bound, and
/// at least a third of it.
#[track_caller]
fn assert_remedied(rule: &str, faulty: &Simulation, remedied: &Simulation) -> Advice {
    let item = assert_found(rule, faulty, remedied);
    let [before, after] = [faulty, remedied].map(|simulation| {
        let entries = open(simulation).ask(&att_query::Dispatches::new()).unwrap().dispatches;
        entries[0].span_cycles.unwrap() as f64
    });
    let gain = 1.0 - after / before;
    let bound = item.gain_bound_share;
    // A remedy can also save a few cycles of issue, which no bound counts.
    assert!(
        gain <= 1.15 * bound && bound <= 3.0 * gain,
        "{}: a gain of {gain}, a bound of {bound}",
        faulty.generation
    );
    item
}

/// The figure is within a tenth of what was planted.
#[track_caller]
fn assert_evidence(item: &Advice, name: &str, planted: f64) {
    let &(_, figure) = item.evidence.iter().find(|(own, _)| *own == name).unwrap();
    assert!(
        (figure.as_f64() - planted).abs() <= planted / 10.0,
        "{name} is {figure:?}, not {planted}"
    );
}

#[test]
fn a_tuned_kernel_gets_its_limit_and_no_noise() {
    for generation in GENERATIONS {
        let answer = advise(&simulation(
            generation,
            &looped(&format!("{DRAIN}{LOAD}{}", matrix_work(2000))),
        ));
        assert!(answer.advice.is_empty(), "{:?}", answer.advice);
        assert!(answer.outlook.message.starts_with("Nothing large is left"));
        assert_eq!(answer.outlook.busiest_unit, Some("matrix"));
    }
}

#[test]
fn waits_that_other_waves_hide_gain_little() {
    let alone =
        simulation(Generation::Gfx9, &looped(&format!("{LOAD}{DRAIN}{}", matrix_work(320))));
    let crowded = with(alone.clone(), |launch| {
        launch.resident = 16;
        launch.waves = 32;
    });
    assert!(advise(&alone).advice[0].gain_bound_share > 0.5);
    let advice = advise(&crowded).advice;
    assert!(advice[0].gain_bound_share < 0.2, "{advice:?}");
}

fn addresses(item: &Advice) -> Vec<u64> {
    item.locations.iter().map(|at| at.address).collect()
}
