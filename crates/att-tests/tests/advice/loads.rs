//! The rules about memory.

use att_decoder::Generation;

use crate::{
    BARRIER, DRAIN, GENERATIONS, LOAD, VECTOR, assert_evidence, assert_found, assert_remedied,
    looped, matrix_work, simulation, with,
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
        assert_evidence(&item, "latency_cycles", 400.0);

        let item = assert_remedied("memory_latency", &stages(2, 1600), &stages(9, 1600));
        let lanes = if generation == Generation::Gfx9 { 4.0 * 64.0 } else { 32.0 };
        assert_evidence(&item, "bytes_in_flight", 2.0 * 16.0 * lanes);
    }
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

        let reads = |count: usize| {
            with(kernel(read.repeat(count) + &work, 60), |launch| launch.lds_issue = 40)
        };
        assert_remedied("lds_issue", &reads(8), &reads(1));
    }
}
