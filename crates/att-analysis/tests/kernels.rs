//! Simulated kernels whose answers are known.

use att_analysis::{Analysis, Limiter, Overview, Summary, TimeClass};
use att_decoder::{Decoder, Generation, Pc};
use att_sim::{Launch, Simulation, kernels};

fn overview(generation: Generation, launch: Launch) -> Overview {
    let simulation = Simulation::new(generation, [launch]);
    let mut summary = Summary::new(simulation.code());
    Decoder::new(simulation.code()).decode(&simulation.run().0, &mut summary).unwrap();
    summary.finish()
}

fn launch(generation: Generation, source: &str) -> Launch {
    Launch::of(kernels::portable(0x100, &source.replace("; ", "\n"), generation))
}

fn product(generation: Generation) -> Launch {
    Launch { waves: 16, resident: 16, ..Launch::of(kernels::tiled_product(0x100, generation)) }
}

#[test]
fn a_slow_load_gets_the_cycles_of_its_wait() {
    for &generation in Generation::ALL {
        let launch = Launch { load_latency: 5000, ..product(generation) };
        let load = launch.program.address_of("global_load").unwrap();
        let found = overview(generation, launch);
        assert!(found.waves.waits.time.share(TimeClass::Memory) > Some(0.5), "{generation}");
        let wait = found.waves.waits.waits.values().max_by_key(|wait| wait.cycles).unwrap();
        let mut sources = Vec::from_iter(wait.sources.iter().map(|source| source.pc.address));
        sources.sort_unstable();
        assert_eq!(sources, [load, load + 4]);
        assert_eq!(wait.sources.iter().map(|source| source.cycles).sum::<i64>(), wait.cycles);
        assert!((4000..6500).contains(&wait.sources[0].latency.quantile(0.5).unwrap()));
    }
}

#[test]
fn the_slow_wave_comes_last_to_the_barrier() {
    for &generation in Generation::ALL {
        let found = overview(
            generation,
            Launch { waves: 4, slow_waves: Some((4, 20)), ..product(generation) },
        );
        assert!(found.waves.waits.time.share(TimeClass::Barrier) > Some(0.5), "{generation}");
        let barrier = found.waves.waits.barriers.values().max_by_key(|sums| sums.cycles).unwrap();
        assert_eq!(
            (barrier.executions, &barrier.last_arrivals),
            (4 * 8, &[((0, 0), 8)].into()),
            "{generation}"
        );
    }
}

#[test]
fn a_slow_wave_is_an_outlier() {
    for &generation in Generation::ALL {
        let found = overview(
            generation,
            Launch { waves_per_group: 1, slow_waves: Some((16, 20)), ..product(generation) },
        );
        let outliers = Vec::from_iter(found.waves.longest.iter().filter(|wave| wave.is_outlier));
        assert!(
            matches!(outliers[..], [wave] if wave.info.id == 0 && wave.time.unwrap().share(TimeClass::Memory) > Some(0.9))
        );
    }
}

#[test]
fn lds_limits_occupancy() {
    for (generation, resident) in
        [(Generation::Gfx9, 4), (Generation::Gfx11, 1), (Generation::Gfx12, 1)]
    {
        let launch = Launch {
            lds_bytes: 64 << 10,
            resident,
            waves_per_group: resident,
            load_latency: 2000,
            ..product(generation)
        };
        let found = overview(generation, launch);
        assert_eq!(found.resources.possible.unwrap().1, Limiter::Lds, "{generation}");
        assert_eq!((found.residency.peak_per_simd, found.residency.mean_per_simd), (1, Some(1.0)));
    }
}

#[test]
fn shares_add_up_to_the_whole() {
    for &generation in Generation::ALL {
        // Waves this long come in several pieces.
        let found = overview(generation, Launch { trips: 200, ..product(generation) });
        let whole = (found.waves.lifetimes.mean().unwrap() * 16.0).round() as i64;
        let only = &found.flow.loops[0];
        assert_eq!(
            (found.waves.waits.time.total(), found.flow.cycles),
            (whole, whole),
            "{generation}"
        );
        assert_eq!(only.prologue_cycles + only.cycles + only.epilogue_cycles, whole);
        assert_eq!(
            found.mix.values().sum::<u64>(),
            found.flow.nodes.values().map(|node| node.executions).sum::<u64>()
        );
        assert_eq!(
            (only.iterations, only.period.count(), only.matrix_instructions),
            (16 * 200, 16 * 199, 4)
        );
    }
}

#[test]
fn waits_follow_the_counters() {
    let source = "global_load_dword v0; global_load_dword v1; ds_read_b32 v2; s_load_dword s0; ds_read_b32 v3
        s_waitcnt vmcnt(1); s_waitcnt lgkmcnt(1); s_waitcnt lgkmcnt(0); s_waitcnt vmcnt(0); s_endpgm";
    let report = overview(Generation::Gfx9, launch(Generation::Gfx9, source)).waves.waits;
    let line = |pc: Pc| (pc.address - 0x100) / 4;
    let sources = report
        .waits
        .values()
        .map(|wait| Vec::from_iter(wait.sources.iter().map(|source| line(source.pc))));
    assert_eq!(Vec::from_iter(sources), [[0], [2], [3], [1]]);
}

/// The head, first line, depth and iterations per wave of each loop.
fn loops(source: &str) -> Vec<[u64; 4]> {
    let found =
        overview(Generation::Gfx11, Launch { trips: 3, ..launch(Generation::Gfx11, source) });
    assert!(found.flow.loops.iter().all(|one| one.period.count() == one.iterations - one.entries));
    let line = |pc: Pc| (pc.address - 0x100) / 4;
    found
        .flow
        .loops
        .iter()
        .map(|one| {
            [line(one.head), line(one.body[0]), one.depth as u64, one.iterations / one.waves]
        })
        .collect()
}

#[test]
fn loops_are_found_nested_and_rotated() {
    assert_eq!(
        loops("a:; v_nop; b:; v_nop; s_cbranch_scc1 b; s_cbranch_scc1 a; s_endpgm"),
        [[0, 0, 0, 3], [1, 1, 1, 9]]
    );
    assert_eq!(
        loops("s_branch b; a:; v_nop; b:; v_nop; s_cbranch_scc1 a; s_endpgm"),
        [[2, 1, 0, 3]]
    );
    assert_eq!(loops("v_nop; a:; s_cbranch_scc1 a; s_endpgm"), [[1, 1, 0, 3]]);
    // A block that was moved out of line jumps back, but is no loop.
    assert_eq!(loops("s_branch b; a:; s_endpgm; b:; v_nop; s_branch a"), [[0; 4]; 0]);
}

#[test]
fn a_load_just_before_its_wait_is_near_but_slow() {
    let source = "global_load_dword v0; s_waitcnt vmcnt(0); s_endpgm";
    let found = overview(
        Generation::Gfx9,
        Launch { load_latency: 1300, ..launch(Generation::Gfx9, source) },
    );
    let load = &found.waves.waits.waits[&Pc::new(1, 0x104)].sources[0];
    assert!(load.distance.quantile(1.0).unwrap() < 32, "{load:?}");
    assert!(load.latency.quantile(0.0).unwrap() > 900, "{load:?}");
}

#[test]
fn a_wait_of_milliseconds_keeps_its_length() {
    const LATENCY: u32 = 3 << 24;
    for &generation in Generation::ALL {
        let source = "global_load_dword v0; s_waitcnt vmcnt(0); v_nop; s_endpgm";
        let launch = Launch {
            load_latency: LATENCY,
            waves: 1,
            waves_per_group: 1,
            ..launch(generation, source)
        };
        let found = overview(generation, launch);
        let stall = found.profile.instructions[&Pc::new(1, 0x104)].stall;
        assert!(stall > i64::from(LATENCY) / 2, "{generation}: {stall}");
        assert!(found.waves.waits.time.share(TimeClass::Memory) > Some(0.999), "{generation}");
    }
}

#[test]
fn every_limit_that_binds_is_listed() {
    // 256 registers and 12 KiB each leave room for ten workgroups of two waves.
    let launch = Launch {
        lds_bytes: 64 << 10,
        resident: 2,
        waves_per_group: 2,
        ..product(Generation::Gfx12)
    };
    let limiters = |launch| overview(Generation::Gfx12, launch).resources.limiters;
    assert_eq!(limiters(Launch { vgprs: 32, ..launch.clone() }), [Limiter::Lds]);
    assert_eq!(limiters(Launch { vgprs: 256, lds_bytes: 0, ..launch.clone() }), [Limiter::Vgprs]);
    assert_eq!(
        limiters(Launch { vgprs: 256, lds_bytes: 12 << 10, ..launch }),
        [Limiter::Lds, Limiter::Vgprs]
    );
}
