//! The commands that say why a kernel is slow.

use super::*;

fn with_latency(load_latency: u32, entry: u64, waves: u32) -> Simulation {
    let program = kernels::tiled_product(entry, Generation::Gfx9);
    Simulation::new(Generation::Gfx9, [Launch { load_latency, waves, ..Launch::of(program) }])
}

#[test]
fn a_summary_lists_dispatches_first_and_stays_short() {
    let ran = Sandbox::simulated(&three_dispatches(Generation::Gfx12))
        .run("summary . --isa isa.tsv")
        .succeeds();
    let parts: Vec<&str> = ran.out.split("\ndispatch ").collect();
    assert!(parts[0].starts_with("3 dispatches\n") && parts.len() == 4, "{ran:?}");
    assert!(parts.iter().all(|part| part.lines().count() <= 60));
}

#[test]
fn what_cannot_be_known_is_called_so() {
    let ran = Sandbox::with(&[(TRACE_NAME, TRACE)]).run("summary .");
    assert!(
        ran.out.contains("chip unknown") && ran.out.contains("hottest loop  unknown"),
        "{ran:?}"
    );
}

#[test]
fn every_grouping_of_hotspots_has_all_the_cycles() {
    let sandbox = Sandbox::sample();
    let sum = |arguments: &str, array: &str, fields: &[&str]| -> i64 {
        let rows = &sandbox.run(&format!("{arguments} . --format json")).succeeds().json()["dispatches"]
            [0][array];
        fields
            .iter()
            .flat_map(|field| column(rows, field).as_array().unwrap().clone())
            .filter_map(|cell| cell.as_i64())
            .sum()
    };
    let total = sum("stats", "instructions", &["latency_cycles", "idle_cycles"]);
    for by in ["instruction", "line", "opcode", "block"] {
        assert_eq!(sum(&format!("hotspots --by {by}"), "hotspots", &["total_cycles"]), total);
    }
    assert_eq!(sum("annotate", "rows", &["total_cycles"]), total);
    assert!((1..total).contains(&sum("hotspots", "hotspots", &["exposed_cycles"])));
}

#[test]
fn a_listing_has_labels_ratios_and_folds() {
    let source =
        "top:\nv_nop\ns_cbranch_scc1 top\ns_branch end\nv_nop\nv_nop\nv_nop\nend:\ns_endpgm";
    let launch = Launch::of(kernels::portable(0x100, source, Generation::Gfx9));
    let sandbox = Sandbox::simulated(&Simulation::new(Generation::Gfx9, [launch]));
    let all = sandbox.run("annotate . --isa isa.tsv").succeeds().out;
    for part in [
        ".L100:  ; loop: 8.0 iterations",
        "to .L100, 87.5% taken",
        "... 3 instructions not executed",
        ".L118:",
    ] {
        assert!(all.contains(part), "{all}");
    }
    let near = sandbox.run("annotate . --isa isa.tsv --around 0x118 --rows 2").out;
    assert!(near.contains("s_endpgm") && !near.contains("v_nop"), "{near}");
    sandbox
        .run("annotate . --isa isa.tsv --around 9000")
        .fails(1, "nothing was executed near 9000");
}

#[test]
fn a_diff_is_per_wave_and_gates_regressions() {
    let [fast, more, slow] = [(400, 0x100, 8), (400, 0x900, 32), (4000, 0x900, 8)]
        .map(|(a, b, c)| with_latency(a, b, c));
    let listing = fast.listing() + &slow.listing();
    let sandbox = Sandbox::with(&[
        ("a.att", &fast.run().0),
        ("b.att", &more.run().0),
        ("c.att", &slow.run().0),
        ("isa.tsv", listing.as_bytes()),
    ]);
    let same =
        &sandbox.run("diff a.att b.att --isa isa.tsv --format json").succeeds().json()["pairs"][0];
    assert_eq!(same["executions_per_wave"]["change_percent"], 0.0);
    for pair in same["instructions"].as_array().unwrap() {
        assert_eq!(
            pair["b"]["address"].as_u64().unwrap() - pair["a"]["address"].as_u64().unwrap(),
            0x800
        );
    }
    sandbox.run("diff a.att c.att --isa isa.tsv --fail-above 10").fails(1, "which is above 10%");
    sandbox.run("diff c.att a.att --isa isa.tsv --fail-above 0").succeeds();
}

#[test]
fn results_do_not_depend_on_threads() {
    let trace = with_latency(400, 0x100, 64);
    let bytes = trace.run().0;
    let sandbox = Sandbox::with(&[
        ("se0.att", &bytes),
        ("se1.att", &bytes),
        ("se2.att", &bytes),
        ("isa.tsv", trace.listing().as_bytes()),
    ]);
    for command in ["summary", "hotspots", "loops", "waits", "waves"] {
        let [one, three] = [1, 3].map(|jobs| {
            sandbox
                .run(&format!("{command} . --isa isa.tsv --format json -j {jobs}"))
                .succeeds()
                .out
        });
        assert_eq!(one, three);
    }
}

#[test]
fn markers_are_named_nested_and_never_dropped() {
    let sandbox = Sandbox::marked();
    let ran = sandbox.run("markers . --format json").succeeds();
    let markers = &ran.json()["kernels"][0]["markers"];
    let rows =
        markers.as_array().unwrap().iter().map(|row| {
            format!("{} {} {}", row["depth"], row["name"], row["endings"]).replace('"', "")
        });
    let expected = [
        "0 outer {closed:8}",
        "1 inner() {closed:24}",
        "1 <value> {point:8}",
        "0 marker 9 {unclosed:8}",
        "0 marker 0 {unopened:8}",
    ];
    assert_eq!(Vec::from_iter(rows), expected);
    let cycles = |row: usize, field: &str| markers[row][field].as_i64().unwrap();
    assert_eq!(cycles(0, "total_cycles") - cycles(0, "self_cycles"), cycles(1, "total_cycles"));
    assert!(
        cycles(1, "total_cycles") > 24 * 300 && ran.err.contains("byte 77 has an unknown kind"),
        "{ran:?}"
    );
    assert_eq!(sandbox.run("markers . --format jsonl").out.matches(r#""payload":[5]"#).count(), 8);
    sandbox.run("export . --format folded --stacks markers -o stacks").succeeds();
    assert!(
        sandbox
            .read("stacks")
            .contains(&format!("gemm;outer;inner() {}\n", cycles(1, "total_cycles")))
    );
    Sandbox::sample().run("markers .").fails(1, "no wave wrote a marker");
}

#[test]
fn advice_says_when_instructions_are_not_placed() {
    let sandbox = Sandbox::sample();
    assert!(!sandbox.run("advise .").succeeds().out.contains("not placed"));

    // The waves that are running where the cut begins have no known address.
    sandbox.run(&format!("cut {TRACE_NAME} --bytes 0x1000..0x80000 -o part.att")).succeeds();
    let stats = sandbox.run("stats part.att --format json").succeeds().json();
    let hits = |rows: &str| {
        let rows = stats["dispatches"][0][rows].as_array().unwrap();
        rows.iter().map(|row| row["hits"].as_f64().unwrap()).sum::<f64>()
    };
    let unplaced = 100.0 * hits("unplaced") / (hits("unplaced") + hits("instructions"));
    let advice = sandbox.run("advise part.att --format json").succeeds().json();
    let outlook = advice["dispatches"][0]["outlook"]["message"].as_str().unwrap();
    assert!(outlook.contains(&format!("since {unplaced:.1}% of the instructions")), "{outlook}");
}
