//! The rates of the whole GPU, what they and the chip leave to gain, and samples that are not the kernel.

use att_decoder::Generation;
use att_query::reports::DispatchSummary;
use att_query::{Inputs, Summary};
use att_sim::Simulation;
use serde_json::json;

use crate::{
    DRAIN, LOAD, TRIPS, VECTOR, assert_evidence, looped, matrix_work, open, simulation, with,
};

/// A matrix instruction that only gfx950 has.
const OF_GFX950: &str = "v_mfma_f32_16x16x32_f16 v[20:23], v[4:7], v[8:11], v[20:23]\n";

fn summary(simulation: &Simulation) -> DispatchSummary {
    open(simulation).ask(&Summary::new()).unwrap().dispatches.remove(0)
}

/// The same beside an `agent_info.csv` that has this row.
fn summary_on(simulation: &Simulation, gpu: &str) -> DispatchSummary {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let header = "Agent_Type,Name,Product_Name,Cu_Count,Num_Shader_Banks,Max_Engine_Clk_Fcompute";
    std::fs::write(path("1_agent_info.csv"), format!("{header}\nGPU,{gpu}\n")).unwrap();
    std::fs::write(path("1_1_shader_engine_0_1.att"), simulation.run().0).unwrap();
    std::fs::write(path("code.tsv"), simulation.listing()).unwrap();
    let inspector = Inputs::new().path(folder.path()).listing(path("code.tsv")).open().unwrap();
    inspector.ask(&Summary::new()).unwrap().dispatches.remove(0)
}

#[track_caller]
fn assert_near(found: Option<f64>, expected: f64) {
    assert!((found.unwrap() / expected - 1.0).abs() < 0.02, "{found:?} is not {expected}");
}

#[test]
fn rates_are_the_work_of_all_waves_over_the_time() {
    let kernel =
        simulation(Generation::Gfx9, &looped(&format!("{LOAD}{DRAIN}{}", matrix_work(640))));
    let found = summary_on(&kernel, "gfx942,AMD Instinct MI325X,304,32,2000");
    let rates = found.rates.unwrap();
    let iterations = (found.launched_waves.unwrap() * 32 * u64::from(TRIPS)) as f64;
    let seconds = found.span_microseconds.unwrap() / 1e6;
    assert_near(rates.megabytes, iterations * 64.0 * 16.0 / 1e6);
    assert_near(rates.terabytes_per_second, iterations * 64.0 * 16.0 / seconds / 1e12);
    assert_near(
        Some(rates.teraflops),
        iterations * 40.0 * 2.0 * 16.0 * 16.0 * 16.0 / seconds / 1e12,
    );
    assert_eq!(rates.peak_terabytes_per_second, Some(6.0));
    // The data sheet has 1,307.4 at 2,100 MHz.
    assert_near(rates.peak_teraflops, 1307.4 * 2000.0 / 2100.0);
    assert!(!rates.assumptions.contains("MHz") && !rates.assumptions.contains("the GPU is"));

    // No product in the table has 80 units, so the peak of its memory is not known.
    let small = summary_on(&kernel, "gfx942,AMD Instinct MI308X,80,16,1400").rates.unwrap();
    assert_eq!((small.peak_terabytes_per_second, small.bandwidth_share), (None, None));
    assert_near(small.megabytes, rates.megabytes.unwrap() / 2.0);
}

#[test]
fn without_matrix_work_the_rate_is_that_of_the_vector_unit() {
    let kernel = simulation(
        Generation::Gfx9,
        &looped(&"v_pk_fma_f32 v[2:3], v[2:3], v[4:5], v[2:3]\n".repeat(200)),
    );
    let found = summary_on(&kernel, "gfx950,AMD Instinct MI355X,256,32,2400");
    let clock_mhz = found.span_cycles.unwrap() as f64 / found.span_microseconds.unwrap();
    let rates = found.rates.unwrap();
    assert_eq!(rates.arithmetic_unit, "vector");
    assert_near(rates.peak_teraflops, 157.3);
    assert_near(rates.arithmetic_share, clock_mhz / 2400.0);
}

#[test]
fn instructions_and_the_size_of_an_engine_tell_the_chip() {
    let chip = |body: &str, other_cus: u8| {
        summary(&Simulation { other_cus, ..simulation(Generation::Gfx9, &looped(body)) })
    };
    let found = chip(OF_GFX950, 7);
    assert_eq!(found.target, Some("gfx950"));
    assert!(found.rates.unwrap().assumptions.contains("the GPU is the MI350X"));

    // gfx950 has this instruction too, but only eight units in an engine.
    assert_eq!(chip(&matrix_work(16), 8).target, Some("gfx942"));
    let doubtful = chip(&matrix_work(16), 7);
    assert_eq!((doubtful.target, doubtful.rates), (None, None));
}

#[test]
fn a_kernel_at_the_bandwidth_of_memory_is_finished() {
    let stream = |load_latency: u32| {
        let kernel =
            simulation(Generation::Gfx9, &looped(&format!("{}{DRAIN}{VECTOR}", LOAD.repeat(4))));
        summary_on(
            &with(kernel, |launch| launch.load_latency = load_latency),
            "gfx950,MI350X,256,32,2200",
        )
    };
    let slow = stream(4000);
    assert!(slow.advice[0].gain_bound_share > 0.6 && !slow.outlook.is_finished);

    let nearer = stream(1500);
    let share = nearer.rates.unwrap().bandwidth_share.unwrap();
    assert_near(Some(nearer.advice[0].gain_bound_share), 1.0 - share / 0.85);

    let fast = stream(1050);
    assert!(fast.advice.is_empty() && fast.outlook.is_finished, "{fast:?}");
    assert!(fast.outlook.message.contains("move fewer bytes"));

    // Far above the peak, caches answer.
    let cached = stream(400).outlook;
    assert!(!cached.is_finished && cached.message.contains("needs caches"), "{cached:?}");
    assert!(!slow.outlook.message.contains("needs caches"));
}

#[test]
fn a_gain_is_in_doubt_where_waves_wait_for_memory_of_unknown_bandwidth() {
    let is_in_doubt = |summary: DispatchSummary| {
        assert_eq!(summary.outlook.has_large_gain, Some(true));
        summary.outlook.message.contains("bandwidth is not known")
    };
    let stream = simulation(Generation::Gfx9, &looped(&format!("{LOAD}{DRAIN}{VECTOR}")));
    assert!(is_in_doubt(summary(&stream)));
    assert!(!is_in_doubt(summary_on(&stream, "gfx950,MI350X,256,32,2200")));

    let product = looped(&format!("{LOAD}{DRAIN}{}", matrix_work(640)));
    assert!(!is_in_doubt(summary(&simulation(Generation::Gfx9, &product))));
}

#[test]
fn a_larger_grid_cannot_beat_the_latency_of_one_wave() {
    let advice = |work: u32| {
        let kernel = with(
            simulation(Generation::Gfx9, &format!("{LOAD}{DRAIN}{}", matrix_work(work))),
            |launch| launch.waves = 4,
        );
        let found = summary(&Simulation { other_cus: 0, ..kernel }).advice;
        found.iter().find(|item| item.rule == "small_grid").map(|item| item.gain_bound_share)
    };
    assert!((0.6..0.75).contains(&advice(1024).unwrap()));
    assert_eq!(advice(64), None);
}

#[test]
fn a_side_file_says_how_many_units_an_engine_has() {
    let kernel =
        with(simulation(Generation::Gfx9, &looped(&matrix_work(640))), |launch| launch.waves = 4);
    let kernel = Simulation { other_cus: 3, ..kernel };
    assert_eq!(summary_on(&kernel, "gfx942,MI300X,304,32,2100").advice[0].rule, "small_grid");
    assert_eq!(summary_on(&kernel, "gfx942,MI308X,80,16,1400").advice, []);
}

#[test]
fn the_next_wave_takes_fewer_registers_or_less_lds() {
    let next = |vgprs: u32, lds_bytes: u32| {
        let kernel = with(simulation(Generation::Gfx9, &looped(VECTOR)), |launch| {
            launch.vgprs = vgprs;
            launch.lds_bytes = lds_bytes;
        });
        let occupancy = summary_on(&kernel, "gfx942,MI300X,304,32,2100").occupancy;
        (occupancy.possible_waves_per_simd.unwrap(), occupancy.next.map(|next| next.in_words()))
    };
    // 512 registers and 64 KiB are shared by the waves of a SIMD, and by the workgroups of a compute unit.
    assert_eq!(next(176, 0), (2.0, Some("8 fewer VGPRs".to_owned())));
    assert_eq!(next(168, 0).0, 3.0);
    assert_eq!(next(64, 33_792), (1.0, Some("1,024 fewer bytes of LDS".to_owned())));
    assert_eq!(
        next(176, 32_768),
        (2.0, Some("8 fewer VGPRs and 11,264 fewer bytes of LDS".to_owned()))
    );
    assert_eq!(next(64, 0), (8.0, None));
}

/// The advice for a viewer's folder whose traced unit has the waves of `kernel`, and whose other units have waves
/// that live so many times as long.
fn with_other_units(kernel: &Simulation, factor: impl Fn(u64) -> u64) -> DispatchSummary {
    let folder = tempfile::tempdir().unwrap();
    open(kernel).write_viewer_folders(Default::default(), folder.path()).unwrap();
    let viewer = std::fs::read_dir(folder.path())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.is_dir());
    let path = viewer.unwrap().join("occupancy.json");
    let mut occupancy: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let rows = occupancy["0"].as_array_mut().unwrap();
    let begin = rows[0][0].as_u64().unwrap();
    for row in rows.iter_mut().filter(|row| row[4] == 0) {
        row[0] =
            json!(begin + (row[0].as_u64().unwrap() - begin) * factor(row[1].as_u64().unwrap()));
    }
    rows.sort_by_key(|row| row[0].as_u64());
    std::fs::write(&path, occupancy.to_string()).unwrap();
    Inputs::new()
        .path(folder.path())
        .open()
        .unwrap()
        .ask(&Summary::new())
        .unwrap()
        .dispatches
        .remove(0)
}

#[test]
fn waves_that_differ_in_length_leave_a_tail_or_make_a_poor_sample() {
    let body = format!("{LOAD}{DRAIN}{}", matrix_work(64));
    let kernel = with(simulation(Generation::Gfx9, &looped(&body)), |launch| launch.waves = 4);
    let even = with_other_units(&kernel, |_| 1);
    assert!(even.poor_sample.is_none() && even.advice.iter().all(|item| item.rule != "tail"));

    let causal = with_other_units(&kernel, |unit| if unit < 4 { 1 } else { 3 });
    let tail = causal.advice.iter().find(|item| item.rule == "tail").unwrap();
    assert_evidence(tail, "idle_share", 1.0 / 3.0);
    assert!(tail.message.starts_with("Waves differ in length") && causal.poor_sample.is_none());
    assert!(tail.remedy.contains("Split the long ones"), "{}", tail.remedy);

    let paired = with(kernel.clone(), |launch| {
        launch.waves = 8;
        launch.resident = 8;
    });
    let advice = with_other_units(&paired, |unit| if unit < 4 { 1 } else { 3 }).advice;
    let tail = advice.iter().find(|item| item.rule == "tail").unwrap();
    assert!(tail.remedy.contains("a long tile and a short one"), "{}", tail.remedy);

    let idle = with_other_units(&kernel, |unit| if unit < 2 { 1 } else { 50 });
    assert!(idle.poor_sample.unwrap().remedy.contains("--att-target-cu"));
    assert_eq!(Vec::from_iter(idle.advice.iter().map(|item| item.rule)), ["tail"]);
    assert_eq!((idle.rates, idle.outlook.is_finished), (None, false));
}

#[test]
fn waves_that_skip_nearly_all_of_the_code_are_a_poor_sample() {
    let store = "global_store_dword v1, v2, s[0:1]\n";
    let kernel = |end: &str| {
        let source = format!("{VECTOR}s_branch done\n{}done:\n{end}", VECTOR.repeat(400));
        let kernel = simulation(Generation::Gfx9, &source);
        // A profiler's listing names the kernel, and so tells where its code ends.
        let rows = kernel.listing();
        let rows = rows.lines().map(|row| {
            let [_, address, _, text] = row.splitn(4, '\t').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            format!("1,{},\"{text}\",0,0,0,0,\n", u64::from_str_radix(address, 16).unwrap())
        });
        let header = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n1,256,; kernel,0,0,0,0,\n";
        let listing = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
        std::fs::write(&listing, header.to_owned() + &String::from_iter(rows)).unwrap();
        let inspector =
            Inputs::new().buffer("se0.att", kernel.run().0).listing(listing.path()).open().unwrap();
        inspector.ask(&Summary::new()).unwrap().dispatches.remove(0).poor_sample
    };
    assert!(kernel("").unwrap().message.contains("They ran 3 of its 403 instructions"));
    // Waves with a result took a short way through code that has others for other sizes.
    assert_eq!(kernel(store), None);
}

#[test]
fn a_stream_on_an_unknown_chip_is_finished_if_no_gpu_has_more_bandwidth() {
    /// The MI350X has the most of gfx9: 8 TB/s for 256 compute units at 2,200 MHz.
    const MOST_BYTES_PER_CYCLE: f64 = 8e12 / 256.0 / 2200e6;

    let stream = |load_latency: u32| {
        let kernel =
            simulation(Generation::Gfx9, &looped(&format!("{}{DRAIN}{VECTOR}", LOAD.repeat(4))));
        summary(&with(kernel, |launch| launch.load_latency = load_latency))
    };
    let fast = stream(1050);
    assert_eq!(fast.target, None);
    assert!(fast.advice.is_empty() && fast.outlook.is_finished, "{fast:?}");
    let share = fast.traffic.unwrap().bytes_per_cycle.unwrap() / MOST_BYTES_PER_CYCLE;
    assert!(fast.outlook.message.contains(&format!("at least {:.1}% of", 100.0 * share)));

    let slow = stream(4000).outlook;
    assert!(!slow.is_finished && slow.message.contains("bandwidth is not known"), "{slow:?}");
}
