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
        assert!((0.0..=1.0).contains(&summary.health.placed_share));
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
