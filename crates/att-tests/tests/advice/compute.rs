//! The rules about arithmetic, barriers and code.

use att_decoder::Generation;
use att_sim::Simulation;

use crate::{
    BARRIER, DRAIN, GENERATIONS, LOAD, VECTOR, advise, assert_evidence, assert_found,
    assert_remedied, doubled, looped, matrix_work, open, simulation, with,
};

/// Scalar instructions for so many cycles.
fn scalar_work(generation: Generation, cycles: usize) -> String {
    "s_add_i32 s6, s6, 1\n".repeat(if generation == Generation::Gfx9 { cycles / 4 } else { cycles })
}

/// Two waves on each SIMD, of which one passes a barrier more before `phases` and the other after them.
fn taking_turns(generation: Generation, phases: &str, ending: &str) -> Simulation {
    let begin = format!("s_cbranch_vccnz start\n{BARRIER}start:\n");
    let end = format!("s_cbranch_vccz done\n{BARRIER}done:\n");
    doubled(simulation(generation, &format!("{begin}{phases}{end}{ending}")))
}

#[test]
fn lockstep() {
    for generation in GENERATIONS {
        let memory = format!("{LOAD}{}", scalar_work(generation, 192));
        let phases = looped(&format!("{memory}{BARRIER}{}{BARRIER}", matrix_work(256)));
        let faulty = doubled(simulation(generation, &phases));
        let item = assert_remedied("lockstep", &faulty, &taking_turns(generation, &phases, ""));
        assert_evidence(&item, "in_step_share", 1.0);

        let spilling = format!("scratch_store_dword off, v8, s0\n{memory}");
        let phases = looped(&format!("{spilling}{BARRIER}{}{BARRIER}", matrix_work(256)));
        assert_found("lockstep", &faulty, &doubled(simulation(generation, &phases)));
    }
}

#[test]
fn only_a_delay_within_the_turns_holds_up_the_partner() {
    let delay = format!("{LOAD}{DRAIN}");
    let turns = |first: &str| looped(&format!("{first}{BARRIER}{}{BARRIER}", matrix_work(256)));
    let partner_share = |kernel: Simulation| {
        let advice = advise(&kernel).advice;
        let item = advice.iter().find(|item| item.rule == "no_prefetch").unwrap();
        let figure = item.evidence.iter().find(|(name, _)| *name == "partner_share");
        figure.map(|(_, share)| share.as_f64())
    };
    assert!(partner_share(taking_turns(Generation::Gfx9, &turns(&delay), "")) > Some(0.05));

    // The first turn is too long here too, so there is time at barriers that could be blamed on the loads.
    let unbalanced = turns(&scalar_work(Generation::Gfx9, 512));
    let afterwards = delay.repeat(40);
    assert_eq!(partner_share(taking_turns(Generation::Gfx9, &unbalanced, &afterwards)), None);
}

#[test]
fn turns_are_unbalanced_only_where_one_outlasts_the_matrix_work() {
    let kernel = |other_cycles: usize, matrix_turn: &str| {
        let other = scalar_work(Generation::Gfx9, other_cycles);
        let phases = looped(&format!("{other}{BARRIER}{matrix_turn}{BARRIER}"));
        taking_turns(Generation::Gfx9, &phases, "")
    };
    let matrix = matrix_work(256);
    let padded = matrix.clone() + &scalar_work(Generation::Gfx9, 256);
    let item = assert_found("barrier_skew", &kernel(512, &matrix), &kernel(128, &padded));
    assert!(item.message.contains("the longest without"), "{}", item.message);

    // The same turns in a loop whose head lies in the middle of the longer one.
    let half = scalar_work(Generation::Gfx9, 256);
    let across = looped(&format!("{half}{BARRIER}{matrix}{BARRIER}{half}"));
    let across = taking_turns(Generation::Gfx9, &across, "");
    let same = assert_found("barrier_skew", &across, &kernel(128, &padded));
    let longest = |message: &str| -> f64 {
        message.rsplit(' ').next().unwrap().trim_end_matches('.').parse().unwrap()
    };
    assert!((longest(&same.message) / longest(&item.message) - 1.0).abs() < 0.05, "{same:?}");
}

#[test]
fn the_barrier_that_begins_the_turns_is_no_skew() {
    let other = scalar_work(Generation::Gfx9, 512);
    let unbalanced = looped(&format!("{other}{BARRIER}{}{BARRIER}", matrix_work(256)));
    // Half of the waves stand at the first barrier while the others wait for this load.
    let kernel = format!("{LOAD}{DRAIN}{BARRIER}{unbalanced}");
    let slow =
        with(taking_turns(Generation::Gfx9, &kernel, ""), |launch| launch.load_latency = 4000);
    let barriers = open(&slow).ask(&att_query::Waits::new()).unwrap().dispatches.remove(0).barriers;
    let first_barrier = barriers.iter().map(|barrier| barrier.at.address).min().unwrap();
    let advice = advise(&slow).advice;
    let skew = advice.iter().find(|item| item.rule == "barrier_skew").unwrap();
    assert!(!crate::addresses(skew).contains(&first_barrier), "{skew:?}");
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
        let work = format!("ds_read_b32 v30, v2\n{}", matrix_work(64));
        let in_loop = |extra: &str| simulation(generation, &looped(&format!("{extra}{work}")));
        let hoisted = |extra: &str| simulation(generation, &format!("{extra}{}", looped(&work)));

        let addresses = VECTOR.repeat(100);
        let item = assert_remedied("loop_overhead", &in_loop(&addresses), &hoisted(&addresses));
        assert_evidence(&item, "address_instructions", 100.0);
        assert_evidence(&item, "invariant_instructions", 0.0);

        let fixed = "v_mul_f32 v40, v41, v42\nv_add_f32 v43, v40, v41\n".repeat(50);
        let item = assert_remedied("loop_overhead", &in_loop(&fixed), &hoisted(&fixed));
        assert_evidence(&item, "invariant_instructions", 100.0);
        assert!(item.remedy.contains("before the loop"));

        // What changes from one iteration to the next, and is no address, cannot be hoisted.
        assert_found(
            "loop_overhead",
            &in_loop(&fixed),
            &in_loop(&"v_add_f32 v43, v43, v20\n".repeat(100)),
        );
    }
}

/// Each is a row of instructions as clang gives it for gfx942, the fastest form, and how many more the row has.
const IDIOMS: [(&str, &str, &str, f64); 5] = [
    (
        "exp2_guard",
        "v_cmp_gt_f32 vcc, s2, v1\ns_nop 1\nv_cndmask_b32 v2, 0, v5, vcc\nv_add_f32 v1, v1, v2\nv_exp_f32 v1, v1\n\
         v_cndmask_b32 v2, 0, v6, vcc\nv_ldexp_f32 v1, v1, v2\n",
        "v_exp_f32 v1, v1\n",
        6.0,
    ),
    (
        "exp2_guard",
        "v_mul_f32 v2, 0x3fb8aa3b, v1\nv_fma_f32 v3, v1, s2, -v2\nv_rndne_f32 v4, v2\nv_fmamk_f32 v3, v1, 0x32a5705f, v3\n\
         v_sub_f32 v2, v2, v4\nv_add_f32 v2, v2, v3\nv_cvt_i32_f32 v4, v4\nv_exp_f32 v2, v2\nv_cmp_ngt_f32 vcc, s2, v1\n\
         v_ldexp_f32 v2, v2, v4\nv_cndmask_b32 v2, 0, v2, vcc\nv_cmp_nlt_f32 vcc, s3, v1\nv_cndmask_b32 v1, v7, v2, vcc\n",
        "v_mul_f32 v1, 0x3fb8aa3b, v1\nv_exp_f32 v1, v1\n",
        11.0,
    ),
    (
        "division",
        "v_div_scale_f32 v3, s[2:3], v2, v2, v1\nv_rcp_f32 v4, v3\nv_div_scale_f32 v5, vcc, v1, v2, v1\n\
         v_fma_f32 v6, -v3, v4, 1.0\nv_fmac_f32 v4, v6, v4\nv_mul_f32 v6, v5, v4\nv_fma_f32 v7, -v3, v6, v5\n\
         v_fmac_f32 v6, v7, v4\nv_fma_f32 v3, -v3, v6, v5\nv_div_fmas_f32 v3, v3, v4, v6\nv_div_fixup_f32 v1, v3, v2, v1\n",
        "v_rcp_f32 v2, v1\nv_mul_f32 v1, v1, v2\n",
        9.0,
    ),
    (
        "division",
        "v_mul_hi_u32 v3, v2, v9\nv_mul_lo_u32 v4, v3, v1\nv_sub_u32 v2, v2, v4\nv_add_u32 v5, 1, v3\n\
         v_cmp_ge_u32 vcc, v2, v1\nv_sub_u32 v4, v2, v1\nv_cndmask_b32 v3, v3, v5, vcc\nv_cndmask_b32 v2, v2, v4, vcc\n",
        "v_mul_hi_u32 v2, v2, v9\n",
        7.0,
    ),
    (
        "conversion",
        "v_bfe_u32 v2, v1, 16, 1\nv_or_b32 v3, 0x400000, v1\nv_add3_u32 v2, v2, v1, s2\nv_cmp_u_f32 vcc, v1, v1\n\
         v_cndmask_b32 v1, v2, v3, vcc\nv_mul_f32 v1, v1, v1\n",
        "v_mul_f32 v1, v1, v1\n",
        5.0,
    ),
];

#[test]
fn rows_that_the_compiler_adds() {
    const ROWS: usize = 16;
    for (rule, row, fastest, more) in IDIOMS {
        let kernel = |row: &str| {
            simulation(Generation::Gfx9, &looped(&(row.repeat(ROWS) + &matrix_work(64))))
        };
        let item = assert_remedied(rule, &kernel(row), &kernel(fastest));
        assert_evidence(
            &item,
            "instructions_per_wave",
            more * ROWS as f64 * f64::from(crate::TRIPS),
        );
    }
}

#[test]
fn hazards() {
    let kernel = |between: &str| {
        let row = format!("v_cmp_lt_i32 vcc, v1, v2\n{between}v_cndmask_b32 v1, v1, v3, vcc\n");
        simulation(Generation::Gfx9, &looped(&row.repeat(30)))
    };
    let item = assert_remedied("hazards", &kernel("s_nop 1\n"), &kernel(""));
    assert_evidence(&item, "pauses_per_wave", 30.0 * f64::from(crate::TRIPS));
    assert!(
        item.message.contains("`v_cmp_lt_i32` at") && item.message.contains("`v_cndmask_b32` at"),
        "{}",
        item.message
    );
}

#[test]
fn unoverlapped_arithmetic() {
    let vector = "v_add_f32 v43, v43, v20\n";
    let apart = looped(&(vector.repeat(96) + &matrix_work(512)));
    let mixed = looped(&(vector.repeat(3) + &matrix_work(16)).repeat(32));
    let gfx9 = |source: &str| {
        with(simulation(Generation::Gfx9, source), |launch| launch.has_own_matrix_unit = true)
    };
    let item = assert_remedied("unoverlapped_arithmetic", &gfx9(&apart), &gfx9(&mixed));
    assert_evidence(&item, "matrix_share", 512.0 / 896.0);

    // There the two units cannot work at the same time, so their shares add up.
    let answer = crate::advise(&simulation(
        Generation::Gfx12,
        &looped(&(vector.repeat(400) + &matrix_work(512))),
    ));
    assert!(answer.advice.is_empty() && answer.outlook.is_finished, "{answer:?}");
    assert!(answer.outlook.message.contains("cannot work at the same time"));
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
        let line_bytes = if generation == Generation::Gfx9 { 64 } else { 128 };
        assert_evidence(
            &item,
            "gaps_at_edges",
            f64::from(twin.launches[0].waves) * 6400.0 / line_bytes as f64,
        );
        assert!(crate::addresses(&item).iter().all(|address| address % line_bytes == 0));
        assert_eq!(item.remedy.contains("s_prefetch_inst"), generation == Generation::Gfx12);
    }
}

#[test]
fn a_busy_matrix_unit_is_no_item_but_the_outlook() {
    for generation in GENERATIONS {
        let outlook = |cycles: u32| {
            let body = matrix_work(cycles) + &scalar_work(generation, 128);
            crate::advise(&simulation(generation, &looped(&body))).outlook
        };
        assert!(
            outlook(640).is_finished && outlook(640).message.contains("Only less work can help")
        );
        assert!((outlook(640).busy_share.unwrap() - 640.0 / 768.0).abs() < 0.05);
        assert!(!outlook(64).is_finished);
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
