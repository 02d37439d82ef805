//! `att export`

use super::*;

const FORMATS: [&str; 5] = ["viewer", "perfetto", "parquet", "jsonl", "folded"];

#[test]
fn nothing_is_replaced_unasked() {
    for format in FORMATS {
        let sandbox = Sandbox::with(&[(TRACE_NAME, TRACE), ("out", b"mine")]);
        let call = format!("export {TRACE_NAME} --format {format} -o out");
        sandbox.run(&call).fails(2, "add --force");
        assert_eq!(sandbox.read("out"), "mine");
        sandbox.run(&format!("{call} --force"));
        assert_ne!(fs::read(sandbox.path().join("out")).unwrap_or_default(), b"mine");
        assert_eq!(sandbox.entries("."), [TRACE_NAME, "out"]);
    }
}

#[test]
fn a_failed_export_leaves_nothing() {
    for format in FORMATS {
        let sandbox = Sandbox::with(&[("se0.att", &[0; 64])]);
        sandbox.run(&format!("export . --format {format} -o out")).fails(1, "nothing was written");
        assert_eq!(sandbox.entries("."), ["se0.att"]);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_or_an_interrupt_leaves_nothing() {
    let sandbox = Sandbox::sample();
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        shell.current_dir(sandbox.path()).args(["-c", script, env!("CARGO_BIN_EXE_att")]);
        shell.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    };
    for format in FORMATS {
        let status =
            shell(&format!("trap '' XFSZ; ulimit -f 1; exec $0 export . --format {format} -o out"))
                .wait();
        assert_eq!((status.unwrap().code(), sandbox.entries(".").len()), (Some(2), 2), "{format}");
    }
    let mut child = shell("exec $0 export - --format viewer -o out");
    let mut input = child.stdin.take().unwrap();
    // This is more than a pipe holds, so the export has begun once it is taken.
    input.write_all(&[TRACE, &[0; 1 << 20]].concat()).unwrap();
    assert_eq!(sandbox.entries(".").len(), 3);
    shell(&format!("kill -TERM {}", child.id())).wait().unwrap();
    let signal = std::os::unix::process::ExitStatusExt::signal(&child.wait().unwrap());
    assert_eq!((signal, sandbox.entries(".").len()), (Some(libc::SIGTERM), 2));
}

#[test]
fn the_viewer_gets_names_markers_and_sources() {
    let sandbox = Sandbox::marked();
    let counters =
        r#"[{"counter_name": "A", "simd_mask": 15}, {"counter_name": "B", "simd_mask": 3}]"#;
    let results = format!(
        r#"{{"rocprofiler-sdk-tool": [{{"metadata": {{"config": {{"att_param_perfcounters": {counters}}}}}}}]}}"#
    );
    fs::write(sandbox.path().join("7_results.json"), results).unwrap();
    fs::create_dir(sandbox.path().join("samples")).unwrap();
    fs::write(sandbox.path().join("samples/gemm.cpp"), SOURCE).unwrap();
    let export = |options: &str| {
        sandbox.run(&format!("export . --isa isa.tsv --format viewer -o out {options}")).succeeds()
    };
    let folder = "out/ui_output_agent_1_dispatch_1";
    let read = |name: &str| -> Value {
        serde_json::from_str(&sandbox.read(&format!("{folder}/{name}.json"))).unwrap()
    };

    export("--jobs 1 --source-root .");
    assert_eq!(read("filenames")["counter_names"], serde_json::json!(["A", "B:3"]));
    assert_eq!(
        read("code")["sqtt_funcmap"][1],
        serde_json::json!([1, 2, "F", "_Z5innerv", "k.cpp:3", 0])
    );
    assert_eq!(read("shaderdata_0_0")["records"].as_array().unwrap().len(), 8 * 11);
    assert_eq!(
        read("snapshots").to_string(),
        r#"{".":{"samples":{"gemm.cpp":"source_0_gemm.cpp"}}}"#
    );
    assert_eq!(
        sandbox.read("out/stats_ui_output_agent_1_dispatch_1.csv"),
        sandbox.run("stats . --isa isa.tsv --format csv").out
    );

    export("--force --source-root . --no-sources --counter-names X,Y");
    assert_eq!(read("filenames")["counter_names"], serde_json::json!(["X", "Y"]));
    assert!(!sandbox.entries(folder).iter().any(|name| name.starts_with("source_")));
}

#[test]
fn the_viewer_gets_long_waves_whole() {
    let launch = Launch {
        waves: 4,
        trips: 600,
        ..Launch::of(kernels::tiled_product(0x100, Generation::Gfx11))
    };
    let simulation = Simulation::new(Generation::Gfx11, [launch]);
    let sandbox = Sandbox::simulated(&simulation);
    sandbox.run("export . --isa isa.tsv --format viewer -o out").succeeds();
    let read = |name: &str| -> Value {
        serde_json::from_str(&sandbox.read(&format!("out/ui_output_agent_0_dispatch_1/{name}")))
            .unwrap()
    };
    let code = read("code.json");
    let wave = read("se0_sm0_sl0_wv0.json");
    let address =
        |row: &Value| code["code"][row[4].as_u64().unwrap() as usize][5].as_u64().unwrap();
    assert!(
        wave["wave"]["instructions"]
            .as_array()
            .unwrap()
            .iter()
            .map(address)
            .eq(simulation.run().1.remove(0))
    );
    assert_eq!(wave["wave"]["waitcnt"].as_array().unwrap().len(), 1 + 2 * 600);
}

#[test]
#[ignore = "needs ATT_PYTHON, a Python with duckdb, perfetto and protobuf"]
fn independent_readers_find_the_totals_of_stats() {
    let marked = Sandbox::marked();
    let sample = Sandbox::sample();
    let mut inputs = vec![(&marked, ". --isa isa.tsv".to_owned()), (&sample, ".".to_owned())];
    if let Ok(corpus) = std::env::var("ATT_CORPUS") {
        let cases = [
            "gfx950-counters",
            "gfx942-loads-four-waves",
            "gfx1100-rgp-four_wave",
            "gfx9-attention-no-code",
        ];
        inputs.extend(cases.map(|case| (&sample, format!("{corpus}/hardware/{case}/capture"))));
    }
    for (sandbox, input) in inputs {
        for format in ["perfetto --instructions", "parquet", "jsonl", "folded"] {
            sandbox
                .run(&format!("export {input} --force --format {format} -o out.{}", &format[..4]));
        }
        fs::write(
            sandbox.path().join("stats.json"),
            sandbox.run(&format!("stats {input} --format json")).out,
        )
        .unwrap();
        let mut python = Command::new(std::env::var_os("ATT_PYTHON").unwrap());
        python
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/read_exports.py"))
            .current_dir(sandbox.path());
        assert!(python.status().unwrap().success(), "{input}");
    }
}

#[test]
fn a_flag_of_another_format_and_a_missing_folder_are_named() {
    let sandbox = Sandbox::sample();
    let ran = sandbox.run("export . --format jsonl --instructions -o records").succeeds();
    assert!(ran.err.contains("--instructions has no effect"), "{ran:?}");
    let ran = sandbox.run("export . --format perfetto --instructions -o timeline").succeeds();
    assert!(!ran.err.contains("no effect"), "{ran:?}");

    let ran = sandbox.run("export . --format jsonl -o absent/records");
    ran.fails(2, "cannot write absent/records");
    assert!(!ran.err.contains("unfinished"), "{ran:?}");
}
