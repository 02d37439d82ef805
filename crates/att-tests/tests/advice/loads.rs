//! The rules about memory.

use att_decoder::Generation;

use crate::{
    BARRIER, DRAIN, GENERATIONS, LOAD, VECTOR, advise, assert_evidence, assert_found,
    assert_remedied, looped, matrix_work, simulation, with,
};

#[test]
fn no_prefetch() {
    for generation in GENERATIONS {
        let work = matrix_work(640);
        let faulty = simulation(generation, &looped(&format!("{LOAD}{DRAIN}{work}")));
        let remedied = simulation(generation, &looped(&format!("{DRAIN}{LOAD}{work}")));
        let item = assert_remedied("no_prefetch", &faulty, &remedied);
        assert_evidence(&item, "latency_cycles", 400.0);
        assert_evidence(&item, "wait_share", 400.0 / 1040.0);
        assert_eq!(crate::addresses(&item), [0x104]);
        assert_eq!(item.in_loop.unwrap().head, 0x100);

        let unrolled = simulation(generation, &format!("{LOAD}{DRAIN}{work}").repeat(8));
        assert_found("no_prefetch", &unrolled, &remedied);
    }
}

#[test]
fn latency_is_not_worth_hiding_where_the_path_to_memory_is_saturated() {
    let rules_about_latency = |before_last_load: &str| {
        let body = format!("{}{LOAD}{DRAIN}{}", before_last_load.repeat(600), matrix_work(160));
        let advice = advise(&simulation(Generation::Gfx9, &looped(&body))).advice;
        let rules = advice.into_iter().map(|item| item.rule);
        Vec::from_iter(rules.filter(|rule| ["no_prefetch", "memory_latency"].contains(rule)))
    };
    assert_eq!(rules_about_latency(VECTOR), ["no_prefetch"]);
    assert_eq!(rules_about_latency(LOAD), [""; 0]);
}

#[test]
fn late_refill() {
    for generation in GENERATIONS {
        let early = matrix_work(320);
        let late = matrix_work(160);
        let faulty = simulation(generation, &looped(&format!("{DRAIN}{early}{LOAD}{late}")));
        let remedied = simulation(generation, &looped(&format!("{DRAIN}{LOAD}{early}{late}")));
        let item = assert_remedied("late_refill", &faulty, &remedied);
        assert_evidence(&item, "refill_cycles", 320.0);
        assert_evidence(&item, "refill_instructions", 20.0);
        assert_eq!(crate::addresses(&item), [0x100]);
    }
}

#[test]
fn shallow_pipeline_and_memory_latency() {
    for generation in GENERATIONS {
        let work = matrix_work(256);
        let stages = |ahead: usize, latency: u32| {
            let wait = format!("s_waitcnt vmcnt({})\n", ahead - 1);
            let source = LOAD.repeat(ahead) + &looped(&format!("{wait}{LOAD}{work}"));
            with(simulation(generation, &source), |launch| {
                launch.load_latency = latency;
                launch.trips = 300;
            })
        };
        let item = assert_remedied("shallow_pipeline", &stages(1, 400), &stages(2, 400));
        assert_evidence(&item, "distance_cycles", 256.0);
        assert!(item.remedy.contains("another pipeline stage"), "{}", item.remedy);
        assert_evidence(&item, "latency_cycles", 400.0);

        let item = assert_remedied("memory_latency", &stages(2, 1600), &stages(9, 1600));
        let lanes = if generation == Generation::Gfx9 { 4.0 * 64.0 } else { 32.0 };
        assert_evidence(&item, "bytes_in_flight", 2.0 * 16.0 * lanes);
    }
}

#[test]
fn loads_with_hardly_any_cover_have_no_pipeline_to_deepen() {
    let body = format!("{DRAIN}{LOAD}{}", matrix_work(256));
    let kernel = simulation(Generation::Gfx9, &looped(&body));
    let advice = advise(&with(kernel, |launch| launch.load_latency = 2400)).advice;
    assert_eq!(advice[0].rule, "shallow_pipeline");
    assert!(advice[0].remedy.contains("double buffering"), "{}", advice[0].remedy);
}

#[test]
fn stores_do_not_count_in_how_far_ahead_the_loads_are() {
    let stores = "global_store_dword v1, v2, s[0:1]\n".repeat(4);
    let work = matrix_work(192);
    let body = format!("{DRAIN}{LOAD}{work}{stores}");
    let kernel = simulation(Generation::Gfx9, &looped(&body));
    let advice = advise(&with(kernel, |launch| launch.load_latency = 1000)).advice;
    let item = advice.iter().find(|item| item.rule == "shallow_pipeline").unwrap();
    // Each store takes four cycles to issue.
    assert_evidence(item, "distance_cycles", 192.0 + 4.0 * 4.0);
}

#[test]
fn needless_drain() {
    for generation in GENERATIONS {
        let work = matrix_work(256);
        let kernel = |load: &str, after_wait: &str| {
            let body = format!("s_waitcnt vmcnt(1)\n{after_wait}{work}{load}");
            simulation(generation, &(load.repeat(2) + &looped(&body)))
        };
        let item = assert_remedied("needless_drain", &kernel(LOAD, DRAIN), &kernel(LOAD, ""));
        assert_evidence(&item, "earlier_wait_address", f64::from(0x108));
        assert_evidence(&item, "wait_cycles", 400.0);
        assert_eq!(crate::addresses(&item), [0x10c]);

        // The second wait is needed if the load's result is used after it.
        let needed = kernel(LOAD, &format!("{DRAIN}v_mov_b32 v2, v9\n"));
        assert_found("needless_drain", &kernel(LOAD, DRAIN), &needed);

        // So it is if it waits for a store, as a fence does.
        let store = "global_store_dwordx4 v1, v[8:11], s[0:1]\n";
        assert_found("needless_drain", &kernel(LOAD, DRAIN), &kernel(store, DRAIN));
    }
}

#[test]
fn loads_into_lds_can_be_counted_down_on_purpose() {
    let load = "buffer_load_dwordx4 v1, s[8:11], 0 offen lds\n";
    let read = "ds_read_b128 v[4:7], v1\n";
    let kernel = |between: &str| {
        let body =
            format!("s_waitcnt vmcnt(1)\n{BARRIER}{between}{read}{}{load}", matrix_work(256));
        simulation(Generation::Gfx9, &(load.repeat(2) + &looped(&body)))
    };
    let item =
        assert_found("needless_drain", &kernel(DRAIN), &kernel(&format!("{read}{DRAIN}{BARRIER}")));
    assert!(item.remedy.contains("it has to stay"), "{}", item.remedy);

    // The last wait for the only tile in flight is needed, however the waits before it count down.
    for waits in
        ["s_waitcnt vmcnt(2)\ns_waitcnt vmcnt(1)\n", &format!("s_waitcnt vmcnt(2)\n{VECTOR}")]
    {
        let body = format!("{}{waits}{DRAIN}{BARRIER}{read}{}", load.repeat(3), matrix_work(256));
        assert_found(
            "needless_drain",
            &kernel(DRAIN),
            &simulation(Generation::Gfx9, &looped(&body)),
        );
    }
}

#[test]
fn narrow_access_and_memory_issue() {
    for generation in GENERATIONS {
        let kernel = |load: &str, count: usize, issue: u32| {
            let body = load.repeat(count) + &matrix_work(256);
            with(simulation(generation, &looped(&body)), |launch| launch.memory_issue = issue)
        };
        let narrow = "global_load_ushort v8, v1, s[0:1]\n";
        let item = assert_remedied("narrow_access", &kernel(narrow, 8, 80), &kernel(LOAD, 1, 80));
        assert_evidence(&item, "bytes_per_lane", 2.0);
        assert_evidence(&item, "stall_cycles", 76.0 * 7.0 / 8.0);
        // Narrow loads that do not stall are no fault.
        assert_found("narrow_access", &kernel(narrow, 8, 80), &kernel(narrow, 8, 4));

        let item = assert_remedied("memory_issue", &kernel(LOAD, 8, 80), &kernel(LOAD, 1, 80));
        assert_evidence(&item, "stall_share", 7.0 * 76.0 / (7.0 * 80.0 + 256.0));
    }
}

#[test]
fn spills() {
    for generation in GENERATIONS {
        let work = matrix_work(640);
        let reload = format!("scratch_load_dword v8, off, s0\n{DRAIN}");
        let faulty = simulation(generation, &looped(&format!("{reload}{work}")));
        let item = assert_remedied("spills", &faulty, &simulation(generation, &looped(&work)));
        assert_evidence(&item, "scratch_accesses_per_wave", crate::TRIPS.into());
    }
}

#[test]
fn scalar_latency() {
    for generation in GENERATIONS {
        let wait = if generation == Generation::Gfx9 {
            "s_waitcnt lgkmcnt(0)"
        } else {
            "s_wait_kmcnt 0x0"
        };
        let load = format!("s_load_dword s8, s[0:1], 0x0\n{wait}\n");
        let work = matrix_work(256);
        let faulty = simulation(generation, &looped(&format!("{load}{work}")));
        let item = assert_remedied(
            "scalar_latency",
            &faulty,
            &simulation(generation, &(load + &looped(&work))),
        );
        assert_evidence(&item, "latency_cycles", 120.0);
    }
}

#[test]
fn lds_latency_and_lds_issue() {
    for generation in GENERATIONS {
        let read = "ds_read_b128 v[4:7], v1\n";
        let wait = "s_waitcnt lgkmcnt(0)\n";
        let work = matrix_work(96);
        let kernel = |body: String, latency: u32| {
            with(simulation(generation, &looped(&body)), |launch| launch.lds_latency = latency)
        };
        let ahead = format!("{wait}{read}{work}");
        let item =
            assert_remedied("lds_latency", &kernel(ahead.clone(), 340), &kernel(ahead.clone(), 60));
        assert_evidence(&item, "latency_cycles", 340.0);
        assert!(item.remedy.contains("swizzle"));
        let item = assert_remedied(
            "lds_latency",
            &kernel(format!("{read}{wait}{work}"), 60),
            &kernel(ahead, 60),
        );
        assert!(item.remedy.contains("one step ahead"));
        let chain = kernel(format!("{read}{wait}").repeat(4) + &work, 60);
        let item = assert_found("lds_latency", &chain, &kernel(format!("{wait}{read}{work}"), 60));
        assert!(item.remedy.contains("wait once"), "{}", item.remedy);
        let once = with(simulation(generation, &format!("{read}{wait}{work}")), |launch| {
            launch.lds_latency = 60
        });
        assert_found("lds_latency", &kernel(format!("{read}{wait}{work}"), 60), &once);

        let reads = |count: usize| {
            with(kernel(read.repeat(count) + &work, 60), |launch| launch.lds_issue = 40)
        };
        assert_remedied("lds_issue", &reads(8), &reads(1));
    }
}

#[test]
fn spills_through_buffers() {
    let kernel = |address: &str| {
        let body = format!(
            "buffer_store_dword v8, {address}\nbuffer_load_dword v8, {address}\n{DRAIN}{}",
            matrix_work(640).replace("x16_f16", "x16f16")
        );
        // The instruction is the MI200's, which takes twice as long over it.
        with(simulation(Generation::Gfx9, &looped(&body)), |launch| launch.matrix_cycles = Some(32))
    };
    let item =
        assert_found("spills", &kernel("off, s[0:3], 0 offset:4"), &kernel("v1, s[0:3], 0 offen"));
    assert_evidence(&item, "scratch_accesses_per_wave", 2.0 * f64::from(crate::TRIPS));
}

#[test]
fn alias_wait() {
    let load = "buffer_load_dwordx4 v1, s[8:11], 0 offen lds\n";
    let read = "ds_read_b128 v[4:7], v1\n";
    let kernel = |body: String| simulation(Generation::Gfx9, &looped(&(body + &matrix_work(1280))));
    let faulty = kernel(format!("{DRAIN}{BARRIER}{load}{DRAIN}{read}"));
    let item =
        assert_found("alias_wait", &faulty, &kernel(format!("{DRAIN}{BARRIER}{load}{read}")));
    assert_evidence(&item, "wait_cycles", 400.0);
    assert_eq!(crate::addresses(&item), [0x10c]);

    // With a barrier after it, the wait is the author's. Before a write of a loaded value, it is for that value.
    assert_found("alias_wait", &faulty, &kernel(format!("{load}{DRAIN}{BARRIER}{read}")));
    assert_found(
        "alias_wait",
        &faulty,
        &kernel(format!("{load}{LOAD}{DRAIN}ds_write_b128 v1, v[8:11]\n")),
    );
}

#[test]
fn behind_prefetch() {
    let needed = "global_load_dword v2, v1, s[2:3]\n";
    let rest = format!("v_add_u32 v3, v2, v3\n{}v_mov_b32 v4, v8\n", matrix_work(1280));
    let kernel = |loads: String| simulation(Generation::Gfx9, &looped(&(loads + &rest)));
    let faulty = kernel(format!("{LOAD}{LOAD}{needed}{DRAIN}"));
    let item = assert_found(
        "behind_prefetch",
        &faulty,
        &kernel(format!("{needed}{LOAD}{LOAD}s_waitcnt vmcnt(2)\n")),
    );
    assert_evidence(&item, "prefetches", 2.0);

    // Loads that are all needed at once are no prefetches.
    assert_found(
        "behind_prefetch",
        &faulty,
        &kernel(format!("{LOAD}{needed}{DRAIN}v_mov_b32 v4, v8\n")),
    );
}

#[test]
fn polling() {
    let kernel = |step: &str| {
        let body = format!(
            "global_load_dword v2, v1, s[0:1]\n{DRAIN}v_readfirstlane_b32 s4, v2\n{step}s_cmp_eq_u32 s4, 0\n"
        );
        simulation(Generation::Gfx9, &looped(&body))
    };
    // A loop that follows pointers, or walks through an array, reads another address each time.
    for walk in ["v_mov_b32 v1, v2\n", "v_add_u32 v1, 4, v1\n"] {
        let item = assert_found("polling", &kernel(""), &kernel(walk));
        assert_evidence(&item, "rounds", crate::TRIPS.into());
    }
}

#[test]
fn shuffles() {
    for generation in GENERATIONS {
        let kernel = |step: &str| simulation(generation, &looped(&step.repeat(6)));
        let through_lds =
            "ds_bpermute_b32 v1, v2, v0\ns_waitcnt lgkmcnt(0)\nv_max_f32 v0, v0, v1\n";
        let item = assert_found(
            "shuffles",
            &kernel(through_lds),
            &kernel(&through_lds.replace("bpermute_b32 v1, v2,", "read_b32 v1,")),
        );
        assert_evidence(&item, "shuffles_per_wave", 6.0 * f64::from(crate::TRIPS));
        assert_remedied(
            "shuffles",
            &kernel(through_lds),
            &kernel("v_max_f32_dpp v0, v0, v0 row_shr:1\nv_nop\nv_nop\n"),
        );
    }
}

#[test]
fn serial_arguments() {
    let wait = "s_waitcnt lgkmcnt(0)\n";
    let load = "s_load_dwordx2 s[4:5], s[0:1], 0x0\n";
    let kernel = |start: String| simulation(Generation::Gfx9, &(start + &VECTOR.repeat(40)));
    let faulty = kernel(format!("{load}{wait}").repeat(4));
    let item = assert_remedied("serial_arguments", &faulty, &kernel(load.repeat(4) + wait));
    assert_evidence(&item, "later_waits", 3.0);
    assert_evidence(&item, "wait_cycles", 360.0);

    // A load through a pointer that was just loaded cannot be issued sooner.
    let chain = format!("s_load_dwordx2 s[4:5], s[4:5], 0x0\n{wait}").repeat(3);
    assert_found("serial_arguments", &faulty, &kernel(format!("{load}{wait}{chain}")));
}

#[test]
fn an_item_has_the_figures_of_the_wait_that_it_names() {
    let first = "global_load_dword v2, v1, s[0:1]\n";
    let body =
        format!("{}{DRAIN}v_mov_b32 v4, v8\n{first}{DRAIN}v_mov_b32 v4, v2\n", LOAD.repeat(4));
    let inspector = crate::open(&simulation(Generation::Gfx9, &looped(&body)));
    let waits = inspector.ask(&att_query::Waits::new()).unwrap().dispatches.remove(0).waits;
    let item =
        inspector.ask(&att_query::Advise::new()).unwrap().dispatches.remove(0).advice.remove(0);
    let named = waits.iter().find(|wait| wait.at.address == item.locations[0].address).unwrap();
    let is_named = |load: &att_query::reports::Awaited| {
        item.message.contains(&format!("at {:x} ", load.at.address))
    };
    assert!(named.waited_for.iter().any(is_named), "{}", item.message);
}
