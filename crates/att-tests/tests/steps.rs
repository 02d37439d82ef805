//! Real optimisations, against what their author measured.

use att_query::{Advise, Inspector};

fn open(name: &str) -> Inspector {
    let folder = att_tests::steps().into_iter().find(|folder| folder.ends_with(name));
    Inspector::open(folder.unwrap()).unwrap()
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
