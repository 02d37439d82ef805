//! The rules about how waves fill the GPU.

use att_decoder::Generation;
use att_sim::Simulation;

use crate::{
    DRAIN, GENERATIONS, LOAD, VECTOR, assert_evidence, assert_found, assert_remedied, looped,
    matrix_work, simulation, with,
};

#[test]
fn small_grid() {
    let twin =
        with(simulation(Generation::Gfx9, &looped(&matrix_work(640))), |launch| launch.waves = 4);
    let item = assert_found("small_grid", &Simulation { other_cus: 1, ..twin.clone() }, &twin);
    assert_evidence(&item, "used_units_per_engine", 2.0);
    assert_eq!(item.gain_bound_share, 0.75);

    // Without a chip's name, all that is known of gfx12 is that a unit has four SIMDs.
    let twin =
        with(simulation(Generation::Gfx12, &looped(&matrix_work(640))), |launch| launch.waves = 1);
    let item =
        assert_found("small_grid", &Simulation { fills_other_simds: false, ..twin.clone() }, &twin);
    assert_eq!(item.gain_bound_share, 0.75);
}

#[test]
fn tail() {
    for generation in GENERATIONS {
        let twin = simulation(generation, &looped(&matrix_work(640)));
        let item = assert_found("tail", &Simulation { short_cus: 6, ..twin.clone() }, &twin);
        // Six of eight units work for one round of two.
        assert_evidence(&item, "idle_share", 0.375);
    }
}

#[test]
fn outlier() {
    for generation in GENERATIONS {
        let body = format!("{DRAIN}{LOAD}{}", VECTOR.repeat(200));
        let twin = with(simulation(generation, &looped(&body)), |launch| {
            launch.waves = 12;
            launch.resident = 12;
            launch.waves_per_group = 1;
            launch.load_latency = 100;
        });
        let faulty = with(twin.clone(), |launch| launch.slow_waves = Some((100, 100)));
        let item = assert_remedied("outlier", &faulty, &twin);
        assert_evidence(&item, "wave", 0.0);
    }
}

#[test]
fn occupancy() {
    let generation = Generation::Gfx12;
    let kernel = |groups: u32| {
        with(simulation(generation, &format!("{LOAD}{DRAIN}{}", VECTOR.repeat(200))), |launch| {
            launch.waves = 16;
            launch.resident = groups;
            launch.lds_bytes = 32768 / groups;
            launch.load_latency = 2000;
        })
    };
    let item = assert_remedied("occupancy", &kernel(1), &kernel(8));
    assert_evidence(&item, "lds_bytes", 32768.0);

    // With so many registers, the chip has room for one wave on a SIMD.
    let source = format!("{LOAD}{DRAIN}{}{}", matrix_work(16), VECTOR.repeat(50));
    let roomy = with(simulation(Generation::Gfx9, &source), |launch| launch.load_latency = 2000);
    let roomy = Simulation { other_cus: 8, ..roomy };
    assert_found("occupancy", &with(roomy.clone(), |launch| launch.vgprs = 512), &roomy);
}
