//! What the profiler wrote beside the traces, and source files.

use att_query::{Inputs, Inspector, Stats, Status, Summary};

use crate::{Folder, VIEWER, assert_says};

/// The sample, with a database of two GPUs and these `launches`: a number, a kernel, a GPU, a duration, a grid
/// and a workgroup.
fn with_database(launches: &str) -> Folder {
    let folder = Folder::sample();
    let database = rusqlite::Connection::open(folder.join("7_results.db")).unwrap();
    database.execute_batch(&att_sim::containers::database_script(launches)).unwrap();
    folder
}

#[test]
fn a_database_gives_the_gpu_the_grid_and_the_durations() {
    let folder = with_database(
        "(1, 'gemm', 6, 450000, 1024, 256), (2, 'gemm', 6, 300000, 1024, 256), (3, 'gemm', 6, 320000, 1024, 256),
         (4, 'fill', 6, 9, 1024, 256), (5, 'gemm', 5, 9, 1024, 256), (6, 'gemm', 6, 9, 512, 256)",
    );
    let summary = folder.open().ask(&Summary::new()).unwrap().dispatches.remove(0);
    assert!(!format!("{summary:?}").contains("hunter2"));
    assert_eq!(summary.gpu.unwrap().compute_units, Some(304));
    let launch = summary.launch.unwrap();
    assert_eq!(launch.duration_nanoseconds, 450_000);
    assert_eq!(launch.grid, [1024, 8, 1]);
    assert_eq!(launch.others.map(|all| [all.count, all.median_nanoseconds]), Some([2, 310_000]));
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);

    // Traces of earlier runs, before and after it in order.
    folder.put("7_0_shader_engine_0_1.att", [crate::TRACE, &[0; 8]].concat());
    folder.put("7_9_shader_engine_0_1.att", [crate::TRACE, &[0; 16]].concat());
    let report = folder.open().ask(&Summary::new()).unwrap();
    let have_launches =
        report.dispatches.iter().map(|one| (one.info.agent.unwrap(), one.launch.is_some()));
    assert_eq!(Vec::from_iter(have_launches), [(0, false), (1, true), (9, false)]);
    assert_says(&report.health, &["7_results.db", "does not know"]);
}

#[test]
fn a_row_needs_more_than_the_number_of_the_trace() {
    for (row, reason) in [
        ("(1, 'fill', 6, 450000, 1024, 256)", "the kernel fill"),
        ("(1, 'gemm', 5, 450000, 1024, 256)", "another GPU"),
        ("(1, 'gemm', 6, 450000, 1024, 64)", "another size"),
        ("(1, 'gemm', 6, 4500, 1024, 256)", "shorter than the trace"),
    ] {
        let report = with_database(row).open().ask(&Summary::new()).unwrap();
        assert_eq!(report.dispatches[0].launch, None, "{row}");
        assert_says(&report.health, &["7_results.db", reason]);
    }
}

#[test]
fn a_table_of_agents_gives_the_gpu() {
    let table = "Agent_Type,Name,Cu_Count\r\nCPU,EPYC,96\r\nGPU,gfx942,304\r\n";
    for table in [table.to_owned(), format!("\u{feff}{}", table.replace(',', ";"))] {
        let folder = Folder::sample();
        folder.put("7_agent_info.csv", table);
        let gpu = folder.open().ask(&Summary::new()).unwrap().dispatches.remove(0).gpu.unwrap();
        assert_eq!(gpu.chip, "gfx942");
        assert_eq!(gpu.compute_units, Some(304));
    }
}

#[test]
fn a_broken_side_file_is_only_a_warning() {
    for name in ["7_results.db", "7_agent_info.csv", "7_kernel_trace.csv"] {
        let folder = Folder::sample();
        folder.put(name, "not what it should be");
        let health = folder.open().ask(&Summary::new()).unwrap().health;
        assert_eq!(health.status, Status::Done);
        assert_says(&health, &[name, "not used"]);
    }
}

/// The text of the source line of the sample's last instruction in `gemm.cpp`, and that line's number.
fn source_line(inspector: &Inspector) -> (Option<String>, u32) {
    let stats = inspector.ask(&Stats::new()).unwrap().dispatches.remove(0);
    let mut lines = stats.instructions.iter().filter_map(|row| row.at.source.first());
    let line = lines.rfind(|line| line.file.ends_with("gemm.cpp") && line.line > 0).unwrap();
    (stats.info.source_text(line), line.line)
}

#[test]
fn source_text_comes_from_a_root_or_from_snapshots() {
    let folder = Folder::sample();
    let source = include_str!("../../../../samples/gemm.cpp");
    folder.put("src/gemm.cpp", source.replace('\n', "\r\n"));
    let rooted = Inputs::new().path(folder.path()).source_root(folder.join("src")).open().unwrap();
    let (text, line) = source_line(&rooted);
    assert_eq!(text.as_deref(), source.lines().nth(line as usize - 1).map(str::trim));

    let exported = Folder::with(&[]);
    let options = att_query::ViewerFolderOptions::new().sources(true);
    rooted.write_viewer_folders(options, exported.path()).unwrap();
    drop(folder);
    assert_eq!(source_line(&Inspector::open(exported.join(VIEWER)).unwrap()).0, text);
}
