//! The verdict of `att diff` and its gate, on simulated captures whose times are planted.

use super::*;

/// The kernels that the captures can launch: a name, an address, and the instruction that is repeated.
const KERNELS: [(&str, u64, &str); 4] = [
    ("gemm", 0x1000, "v_add_u32 v2, v2, v3"),
    ("softmax", 0x2000, "v_mul_f32 v2, v2, v3"),
    ("__amd_rocclr_fillBufferAligned", 0x3000, "v_mov_b32 v2, v3"),
    ("gemm_v2", 0x4000, "v_add_u32 v2, v2, v3"),
];
const GEMM: usize = 0;
const SOFTMAX: usize = 1;
const FILL: usize = 2;
const RENAMED_GEMM: usize = 3;

pub(crate) const LAUNCH_COLUMNS: &str = "Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size_X,\
    Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n";

/// A launch whose time is in proportion to `trips`: 100 of them take about 5 us.
fn launch(kernel: usize, trips: u32) -> Simulation {
    let (_, entry, instruction) = KERNELS[kernel];
    let body = format!("{instruction}\n").repeat(12);
    let source = format!("again:\n{body}s_cbranch_scc1 again\ns_endpgm");
    let program = kernels::portable(entry, &source, Generation::Gfx9);
    let launch =
        Launch { waves: 12, waves_per_group: 4, resident: 4, trips, ..Launch::of(program) };
    Simulation { other_cus: 1, ..Simulation::new(Generation::Gfx9, [launch]) }
}

/// rocprofv3's table of the code, which names the kernels.
fn table() -> String {
    let mut table = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n".to_owned();
    for (kernel, (name, entry, _)) in KERNELS.into_iter().enumerate() {
        table += &format!("1,{entry},; {name},0,0,0,0,\n");
        for row in launch(kernel, 1).listing().lines() {
            let [object, address, _, text] = Vec::from_iter(row.split('\t'))[..] else {
                panic!("{row}")
            };
            let address = u64::from_str_radix(address, 16).unwrap();
            table += &format!("{object},{address},\"{text}\",0,0,0,0,\n");
        }
    }
    table
}

/// Two captures, in the folders `a` and `b`.
struct Captures(Sandbox);

impl Captures {
    fn of(before: &[Simulation], after: &[Simulation]) -> Self {
        let captures = Self(Sandbox::with(&[("code.csv", table().as_bytes())]));
        for (folder, launches) in [("a", before), ("b", after)] {
            fs::create_dir(captures.0.path().join(folder)).unwrap();
            for (number, launch) in (1..).zip(launches) {
                captures.put(&format!("{folder}/7_1_shader_engine_0_{number}.att"), launch.run().0);
            }
        }
        captures
    }

    /// One traced launch on each side, which is the first of those with these durations in a side file.
    fn with_durations(before: &[u64], after: &[u64]) -> Self {
        let captures = Self::of(&[launch(GEMM, 100)], &[launch(GEMM, 100)]);
        for (folder, durations) in [("a", before), ("b", after)] {
            let mut text = LAUNCH_COLUMNS.to_owned();
            for (number, duration) in (1..).zip(durations) {
                text += &format!("{number},gemm,0,{duration},256,1,1,4096,1,1\n");
            }
            // Another grid is another problem.
            text += "9000,gemm,0,99000000,256,1,1,8192,1,1\n";
            captures.put(&format!("{folder}/7_kernel_trace.csv"), text);
        }
        captures
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn diff(&self, arguments: &str) -> Ran {
        self.0.run(&format!("diff {arguments} --isa code.csv"))
    }

    /// The JSON. The gate must fail exactly if the verdict is bad.
    #[track_caller]
    fn assert_verdict(&self, order: &str, kind: &str) -> Value {
        let ran = self.diff(&format!("{order} --fail-above 2 --format json"));
        let answer = ran.json();
        assert_eq!(answer["verdicts"][0]["kind"], kind, "{:#}", answer["verdicts"]);
        let passes = ["faster", "within_spread"].contains(&kind);
        assert_eq!(ran.status, i32::from(!passes), "{}", ran.err);
        answer
    }
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= tolerance, "{value} is not {expected}");
}

fn with(mut simulation: Simulation, change: impl FnOnce(&mut Launch)) -> Simulation {
    change(&mut simulation.launches[0]);
    simulation
}

#[test]
fn more_waves_of_the_same_length_are_slower() {
    let doubled = with(launch(GEMM, 100), |launch| launch.waves *= 2);
    let captures = Captures::of(&[launch(GEMM, 100)], &[doubled]);
    let answer = captures.assert_verdict("a b", "slower");
    assert_near(&answer["verdicts"][0]["lost_percent"], 100.0, 3.0);
    captures.assert_verdict("b a", "faster");
    captures.assert_verdict("a a", "within_spread");
    captures.diff("a b --fail-above 110").succeeds();
    captures.diff("b a --fail-above -40").succeeds();
    captures.diff("b a --fail-above -60").fails(1, "which is above -60%");
}

#[test]
fn a_kernel_counts_by_its_part_of_the_capture() {
    let before = [launch(SOFTMAX, 200), launch(GEMM, 1800)];
    let slightly = Captures::of(&before, &[launch(SOFTMAX, 220), launch(GEMM, 1800)]);
    let verdict = &slightly.assert_verdict("a b", "within_spread")["verdicts"][0];
    assert_eq!(verdict["kernels"][0]["kind"], "slower");
    assert_near(&verdict["kernels"][0]["share"], 0.1, 0.005);
    assert_near(&verdict["lost_percent"], 1.0, 0.1);

    Captures::of(&before, &[launch(SOFTMAX, 300), launch(GEMM, 1800)])
        .assert_verdict("a b", "slower");
    let offset = Captures::of(&before, &[launch(SOFTMAX, 400), launch(GEMM, 900)]);
    assert_near(&offset.assert_verdict("a b", "mixed")["verdicts"][0]["gained_percent"], 45.0, 1.0);
}

#[test]
fn the_kernels_of_the_runtime_decide_nothing() {
    let captures = Captures::of(
        &[launch(FILL, 200), launch(GEMM, 200)],
        &[launch(FILL, 400), launch(GEMM, 200)],
    );
    captures.assert_verdict("a b", "within_spread");
    captures.assert_verdict("a b --dispatch 1", "slower");
}

#[test]
fn further_launches_and_new_kernels_count() {
    let one = [launch(GEMM, 200)];
    let again = Captures::of(&one, &[launch(GEMM, 200), launch(GEMM, 200)]);
    assert_near(&again.assert_verdict("a b", "slower")["verdicts"][0]["lost_percent"], 100.0, 1.0);
    assert!(again.diff("a b").out.starts_with("B is slower than A"));
    again.assert_verdict("b a", "faster");

    let mut many = vec![launch(SOFTMAX, 40); 10];
    many.push(launch(GEMM, 200));
    let new = Captures::of(&one, &many);
    assert_eq!(new.assert_verdict("a b", "slower")["verdicts"][0]["kernels"][0]["kind"], "new");
    new.assert_verdict("b a", "not_comparable");
}

#[test]
fn unrelated_kernels_are_judged_only_on_request() {
    let captures = Captures::of(&[launch(GEMM, 200)], &[launch(SOFTMAX, 100)]);
    let answer = captures.assert_verdict("a b", "not_comparable");
    assert_eq!(answer["pairs"][0]["conclusion"]["kind"], "not_comparable");
    captures.assert_verdict("a b --same-work", "faster");
    Captures::of(&[launch(GEMM, 200)], &[launch(RENAMED_GEMM, 100)])
        .assert_verdict("a b", "faster");
}

#[test]
fn a_launch_that_missed_the_traced_unit_keeps_its_place() {
    let missed = with(launch(GEMM, 10), |launch| launch.waves = 0);
    let captures =
        Captures::of(&[missed, launch(GEMM, 1000)], &[launch(GEMM, 10), launch(GEMM, 2000)]);
    let second = &captures.assert_verdict("a b", "slower")["pairs"][1];
    assert_eq!([&second["a"]["dispatch"], &second["b"]["dispatch"]], ["2", "2"]);
    assert_near(&second["conclusion"]["change_percent"], 100.0, 3.0);
}

#[test]
fn the_text_begins_with_the_pair_that_changed_most() {
    let mut before = vec![launch(GEMM, 20); 10];
    let mut after = before.clone();
    before.push(launch(GEMM, 200));
    after.push(launch(GEMM, 400));
    let text = Captures::of(&before, &after).diff("a b").succeeds().out;
    let first_pair = text.lines().find(|line| line.starts_with("A  ")).unwrap();
    assert!(first_pair.contains("dispatch 11:"), "{text}");
}

#[test]
fn traced_launches_that_scatter_alike_are_no_change() {
    let launches = |trips: [u32; 8]| trips.map(|trips| launch(GEMM, trips));
    let before = launches([200, 220, 190, 210, 180, 205, 215, 185]);
    let shuffled = Captures::of(&before, &launches([215, 205, 210, 200, 200, 190, 225, 205]));
    let pairs = &shuffled.assert_verdict("a b", "within_spread")["pairs"];
    assert!(
        pairs.as_array().unwrap().iter().all(|pair| pair["conclusion"]["kind"] == "within_spread")
    );
    Captures::of(&before, &launches([220, 242, 209, 231, 198, 226, 236, 204]))
        .assert_verdict("a b", "slower");
}

/// A cold launch, and then `count` that go evenly from `least` to `most`.
fn durations(cold: u64, count: u64, least: u64, most: u64) -> Vec<u64> {
    let warm = (0..count).map(|index| least + (most - least) * index / (count - 1));
    [cold].into_iter().chain(warm).collect()
}

#[test]
fn the_other_launches_outvote_the_traced_one() {
    let captures = Captures::with_durations(
        &durations(260_000, 101, 179_000, 181_000),
        &durations(240_000, 101, 197_000, 199_000),
    );
    let pair = &captures.assert_verdict("a b", "slower")["pairs"][0];
    assert_near(&pair["conclusion"]["change_percent"], 10.0, 1e-9);
    assert_eq!(pair["duration_microseconds"]["b"], 240.0);
    assert_eq!(pair["median_duration_microseconds"]["b"], 198.0);
    assert_eq!(pair["a"]["launch"]["others"]["lower_quartile_nanoseconds"], 179_500);
    assert!(captures.diff("a b").out.contains("The traced launch of A took 44.4% more time"));
    captures.assert_verdict("b a", "faster");
}

#[test]
fn the_spread_of_the_other_launches_passes() {
    let noisy = |shift: u64| durations(130_000, 101, 80_000 + shift, 120_000 + shift);
    let pair = &Captures::with_durations(&noisy(0), &noisy(5_000))
        .assert_verdict("a b", "within_spread")["pairs"][0];
    // Three quartile ranges of 20 us, over the root of the number of launches.
    let of_first = 3.0 * 20.0 / 101_f64.sqrt();
    assert_near(&pair["conclusion"]["spread_percent"], (of_first + of_first / 1.05) / 2.0, 1e-9);
    Captures::with_durations(&noisy(0), &noisy(15_000)).assert_verdict("a b", "slower");
}

#[test]
fn how_often_a_benchmark_repeats_a_kernel_is_no_change() {
    let steady = |count, duration| durations(duration, count, duration, duration);
    let before = steady(100, 100_000);
    Captures::with_durations(&before, &steady(110, 100_000)).assert_verdict("a b", "within_spread");
    // These two run for a set time.
    Captures::with_durations(&before, &steady(200, 50_000)).assert_verdict("a b", "faster");
    Captures::with_durations(&before, &steady(50, 200_000)).assert_verdict("a b", "slower");
    // This one has split its work.
    Captures::with_durations(&before, &steady(200, 90_000)).assert_verdict("a b", "slower");
}

#[test]
fn a_trace_that_ends_early_can_still_be_too_long() {
    let longer = with(launch(GEMM, 100), |launch| launch.waves *= 8);
    let captures = Captures::of(&[launch(GEMM, 100)], std::slice::from_ref(&longer));
    let bytes = longer.run().0;
    captures.put("b/7_1_shader_engine_0_1.att", &bytes[..bytes.len() / 2]);
    captures.assert_verdict("a b", "slower");
}

#[test]
fn what_needs_code_is_not_compared_without_it() {
    let sandbox = Sandbox::with(&[
        (&format!("a/{TRACE_NAME}"), TRACE),
        (&format!("a/{ELF_NAME}"), ELF),
        (&format!("b/{TRACE_NAME}"), TRACE),
    ]);
    let pair = &sandbox.run("diff a b --format json").json()["pairs"][0];
    assert_eq!(pair["conclusion"]["kind"], "within_spread");
    assert!(pair["time_cycles_per_wave"]["memory"]["a"].as_f64().unwrap() > 0.0);
    assert!(pair["time_cycles_per_wave"]["memory"]["b"].is_null());
    for list in ["advice", "loops", "instructions"] {
        assert_eq!(pair[list], serde_json::json!([]), "{list}");
    }
    assert!(pair["warnings"].to_string().contains("Code of B is missing"));
}

#[test]
fn a_capture_to_compare_with_must_be_there() {
    let sandbox = Sandbox::sample();
    sandbox.run("report . --compare nowhere --output page.html").fails(2, "nowhere");
    sandbox.run("view . --compare nowhere").fails(2, "nowhere");
    assert_eq!(sandbox.entries(".").len(), 2);
}

#[test]
fn a_kernel_that_ran_without_a_trace_is_not_gone() {
    let captures = Captures::of(&[launch(GEMM, 100), launch(SOFTMAX, 50)], &[launch(GEMM, 100)]);
    captures.assert_verdict("a b", "faster");
    let rows = "1,gemm,0,20000,256,1,1,4096,1,1\n2,softmax,0,90000,256,1,1,4096,1,1\n";
    captures.put("b/7_kernel_trace.csv", format!("{LAUNCH_COLUMNS}{rows}"));
    captures.assert_verdict("a b", "not_comparable");
}

#[test]
fn a_grid_that_was_never_traced_counts_where_it_loses_time() {
    let captures = Captures::with_durations(&[100_000; 4], &[100_000; 4]);
    let with_other_grid = |nanoseconds: u64| {
        let table =
            captures.0.read("a/7_kernel_trace.csv").replace("99000000", &nanoseconds.to_string());
        captures.put("b/7_kernel_trace.csv", table);
    };
    with_other_grid(150_000_000);
    captures.assert_verdict("a b", "slower");
    assert!(captures.diff("a b").out.contains("grids that were not traced"));
    with_other_grid(50_000_000);
    captures.assert_verdict("a b", "within_spread");
}
