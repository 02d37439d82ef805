//! Real optimisations, against what their author measured.

use att_query::{Advise, Inspector};

fn folder(name: &str) -> std::path::PathBuf {
    att_tests::steps().into_iter().find(|folder| folder.ends_with(name)).unwrap()
}

fn open(name: &str) -> Inspector {
    Inspector::open(folder(name)).unwrap()
}

/// Each step of two series, with the change of time in percent that the author reported against the one before.
const SERIES: [&[(&str, f64)]; 2] = [
    &[
        ("two-stages", 0.0),
        ("two-stages-hoisted", -9.0),
        ("three-stages", -1.0),
        ("three-stages-no-drain", -11.0),
    ],
    &[("eight-waves", 0.0), ("eight-waves-ping-pong", -13.0), ("eight-waves-lds-prefetch", 0.0)],
];

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn the_verdict_and_the_gate_agree_with_the_author() {
    let mut clear_changes = 0;
    for series in SERIES {
        for (first, &(earlier, _)) in series.iter().enumerate() {
            let mut ratio = 1.0;
            for &(later, percent) in &series[first + 1..] {
                ratio *= 1.0 + percent / 100.0;
                if ratio > 0.95 {
                    let comparison = open(earlier).compare(&open(later)).unwrap();
                    assert_eq!(comparison.verdicts().next().unwrap().kind, "within_spread");
                    continue;
                }
                clear_changes += 1;
                for (a, b, kind) in [(earlier, later, "faster"), (later, earlier, "slower")] {
                    let comparison = open(a).compare(&open(b)).unwrap();
                    assert_eq!(comparison.verdicts().next().unwrap().kind, kind, "{a}, {b}");
                    assert_eq!(comparison.pairs().next().unwrap().conclusion.kind, kind);
                    assert_eq!(comparison.gate(2.0).messages.is_empty(), kind == "faster");
                }
            }
        }
    }
    assert_eq!(clear_changes, 7);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn the_advice_for_each_step_stays() {
    let mut text = String::new();
    for (name, _) in SERIES.concat() {
        let advice = open(name).ask(&Advise::new()).unwrap().dispatches.remove(0).advice;
        text += &format!("{name}\n");
        for item in advice {
            let place = item.locations.first().map(|at| format!(" at {:x}", at.address));
            let percent = 100.0 * item.gain_bound_share;
            text += &format!("  {} {percent:.1}%{}\n", item.rule, place.unwrap_or_default());
        }
    }
    assert_eq!(text, include_str!("steps_advice.txt"));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn a_comparison_has_the_registers_and_lds_that_the_hardware_gave() {
    /// gfx950 gives out vector registers and LDS in blocks of these sizes.
    const VGPR_BLOCK: f64 = 8.0;
    const LDS_BLOCK_BYTES: f64 = 1280.0;
    let captures = [open("two-stages"), open("three-stages")];
    let pair = captures[0].compare(&captures[1]).unwrap().pairs().next().unwrap();
    let compared = [(pair.vgprs.a, pair.lds_bytes.a), (pair.vgprs.b, pair.lds_bytes.b)];
    for (capture, (vgprs, lds_bytes)) in captures.iter().zip(compared) {
        let mut records = att_decoder::Records::default();
        capture.capture().traces()[0].decode(&mut records).unwrap();
        let launch = records.dispatches[0];
        assert_eq!((vgprs.unwrap() / VGPR_BLOCK).ceil() * VGPR_BLOCK, f64::from(launch.vgprs));
        assert_eq!(lds_bytes, Some(f64::from(launch.lds_granules) * LDS_BLOCK_BYTES));
    }
    assert!(pair.lds_bytes.difference() > 0.0);
}

/// The traces of a step without its code object, and perhaps with that of another step.
fn open_traces(name: &str, code_of: Option<&str>) -> Inspector {
    let mut inputs = att_query::Inputs::new();
    for (step, ending) in [(name, ".att")].into_iter().chain(code_of.map(|step| (step, ".out"))) {
        for file in std::fs::read_dir(folder(step)).unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap();
            // rocprofv3 begins each name with the number of the process.
            let (_, rest) = name.split_once('_').unwrap();
            if name.ends_with(ending) {
                inputs = inputs.buffer(format!("1_{rest}"), std::fs::read(file.path()).unwrap());
            }
        }
    }
    inputs.open().unwrap()
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn a_trace_does_not_differ_from_itself_for_lack_of_its_code() {
    let with_code = open("three-stages");
    for other in
        [open_traces("three-stages", None), open_traces("three-stages", Some("two-stages"))]
    {
        let pair = with_code.compare(&other).unwrap().pairs().next().unwrap();
        let times = pair.time_cycles_per_wave.iter().map(|&(_, change)| change);
        for change in times.chain([pair.vgprs, pair.lds_bytes, pair.scratch_bytes]) {
            assert!(change.a.is_some() && change.b.is_none(), "{change:?}");
        }
        assert_eq!(Vec::from_iter(pair.warnings.iter().map(|one| one.kind)), ["missing_code"]);
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn a_nameless_kernel_is_not_taken_for_one_that_does_far_less() {
    let nameless = open_traces("eight-waves", None);
    let verdict =
        |other: &Inspector| nameless.compare(other).unwrap().verdicts().next().unwrap().kind;
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm");
    assert_eq!(verdict(&Inspector::open(sample).unwrap()), "not_comparable");
    assert_eq!(verdict(&open("eight-waves-ping-pong")), "faster");
}
