//! The readers of what profilers write besides traces, and of archives.

use att_query::{Inputs, Summary};

/// The files that the parts of an input stand for, in order. Zeros separate the parts.
const VIEWER_FILES: [&str; 10] = [
    "filenames.json",
    "code.json",
    "occupancy.json",
    "se0_sm0_sl0_wv0.json",
    "se0_sm1_sl0_wv0.json",
    "realtime.json",
    "se0_perfcounter.json",
    "snapshots.json",
    "agent_info.csv",
    "results.json",
];

fn summarise(inputs: Inputs) {
    let Ok(inspector) = inputs.open() else { return };
    let Ok(report) = inspector.ask(&Summary::new()) else { return };
    for summary in report.dispatches {
        assert!(summary.waves_with_instructions <= summary.waves);
        assert!(summary.health.placed_share.is_none_or(|share| (0.0..=1.0).contains(&share)));
    }
    let _ = inspector.write_records(att_query::LineFormat::Json, std::io::sink());
}

/// `code.json`, and tables with any delimiter.
pub fn profiler_listing(data: &[u8]) {
    if let Ok(parsed) = att_decoder::listing::parse(data) {
        assert!(parsed.rows().all(|(_, _, size)| size > 0));
    }
}

pub fn viewer_folder(data: &[u8]) {
    let mut inputs = Inputs::new();
    for (name, part) in VIEWER_FILES.iter().zip(data.split(|&byte| byte == 0)) {
        inputs = inputs.buffer(format!("ui_output/{name}"), part.to_vec());
    }
    summarise(inputs);
}

pub fn archive(data: &[u8]) {
    summarise(Inputs::new().reader("input", std::io::Cursor::new(data.to_vec())));
}

/// The input follows the first bytes of a pickle.
pub fn pickle(data: &[u8]) {
    summarise(Inputs::new().buffer("profile.pkl", [b"\x80\x04\x95", data].concat()));
}

const TRACE: &[u8] = include_bytes!("../../samples/gemm/1_1_shader_engine_0_1.att");

/// The start of the sample, with one file beside it.
fn beside_trace(name: &str, data: &[u8]) {
    summarise(
        Inputs::new()
            .buffer("1_1_shader_engine_0_1.att", &TRACE[..1024])
            .buffer(name, data.to_vec()),
    );
}

pub fn database(data: &[u8]) {
    beside_trace("1_results.db", data);
}

/// The other side files, the note of a cut, and a table of totals by itself.
pub fn side_files(data: &[u8]) {
    for name in [
        "1_results.json",
        "1_kernel_trace.csv",
        "1_agent_info.csv",
        "1_1_shader_engine_0_1.cut.json",
    ] {
        beside_trace(name, data);
    }
    if let Ok(inspector) = Inputs::new().buffer("stats.csv", data.to_vec()).open() {
        let _ = inspector.ask(&att_query::Hotspots::new());
    }
}
