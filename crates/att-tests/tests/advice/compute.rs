//! The rules about arithmetic, barriers and code.

use att_decoder::Generation;

use crate::{
    BARRIER, GENERATIONS, LOAD, VECTOR, assert_evidence, assert_found, assert_remedied, doubled,
    looped, matrix_work, simulation, with,
};

/// Scalar instructions for so many cycles.
fn scalar_work(generation: Generation, cycles: usize) -> String {
    "s_add_i32 s6, s6, 1\n".repeat(if generation == Generation::Gfx9 { cycles / 4 } else { cycles })
}

#[test]
fn lockstep() {
    for generation in GENERATIONS {
        let memory = format!("{LOAD}{}", scalar_work(generation, 192));
        let phases = looped(&format!("{memory}{BARRIER}{}{BARRIER}", matrix_work(256)));
        let faulty = doubled(simulation(generation, &phases));
        let turns = format!(
            "s_cbranch_vccnz start\n{BARRIER}start:\n{phases}s_cbranch_vccz done\n{BARRIER}done:\n"
        );
        let item = assert_remedied("lockstep", &faulty, &doubled(simulation(generation, &turns)));
        assert_evidence(&item, "in_step_share", 1.0);
    }
}

#[test]
fn barrier_skew() {
    // With one wave on each SIMD, no other hides the wait. On gfx12 only one SIMD is traced.
    let kernel = |extra: u32| {
        let body = format!(
            "s_cbranch_vccz meet\n{}meet:\n{}{BARRIER}",
            matrix_work(extra),
            matrix_work(640 - extra / 2)
        );
        with(simulation(Generation::Gfx9, &looped(&body)), |launch| launch.has_halves = true)
    };
    let item = assert_remedied("barrier_skew", &kernel(640), &kernel(0));
    assert_evidence(&item, "wait_cycles", 320.0);
}

#[test]
fn loop_overhead() {
    for generation in GENERATIONS {
        let work = matrix_work(64);
        let addresses = VECTOR.repeat(100);
        let faulty = simulation(generation, &looped(&format!("{addresses}{work}")));
        let item = assert_remedied(
            "loop_overhead",
            &faulty,
            &simulation(generation, &(addresses + &looped(&work))),
        );
        assert_evidence(&item, "overhead_instructions", 100.0);
        assert_evidence(&item, "matrix_cycles", 64.0);
    }
}

#[test]
fn dependencies() {
    for generation in GENERATIONS {
        let twin = simulation(generation, &looped(&VECTOR.repeat(50)));
        assert_remedied(
            "dependencies",
            &with(twin.clone(), |launch| launch.dependency_stall = 16),
            &twin,
        );
    }
}

#[test]
fn instruction_fetch() {
    for generation in GENERATIONS {
        let twin = simulation(generation, &VECTOR.repeat(1600));
        let item = assert_remedied(
            "instruction_fetch",
            &with(twin.clone(), |launch| launch.fetch_miss = 200),
            &twin,
        );
        assert_evidence(&item, "gaps_at_edges", f64::from(twin.launches[0].waves) * 100.0);
        assert!(crate::addresses(&item).iter().all(|address| address % 64 == 0));
    }
}

#[test]
fn matrix_bound() {
    for generation in GENERATIONS {
        let kernel = |cycles: u32| {
            simulation(generation, &looped(&(matrix_work(cycles) + &scalar_work(generation, 128))))
        };
        let item = assert_found("matrix_bound", &kernel(640), &kernel(64));
        assert_evidence(&item, "busy_share", 640.0 / 768.0);
    }
}

#[test]
fn short_waves() {
    for generation in GENERATIONS {
        let many =
            |source: String| with(simulation(generation, &source), |launch| launch.waves *= 8);
        let item = assert_found(
            "short_waves",
            &many(VECTOR.repeat(4)),
            &many(looped(&VECTOR.repeat(100))),
        );
        assert_evidence(&item, "launch_cycles", 40.0);
        assert!(crate::addresses(&item).is_empty());
    }
}
