//! What the profiler wrote beside the traces, and source files.

use att_query::{Inputs, Inspector, Stats, Status, Summary};

use crate::{Folder, VIEWER, assert_says};

#[cfg(feature = "sqlite")]
#[test]
fn a_database_gives_the_gpu_the_grid_and_the_duration() {
    let folder = Folder::sample();
    let tables = r#"
        CREATE TABLE rocpd_info_process (environment);
        INSERT INTO rocpd_info_process VALUES ('{"SECRET": "hunter2"}');
        CREATE TABLE rocpd_info_agent (type, name, product_name, extdata);
        INSERT INTO rocpd_info_agent VALUES
            ('GPU', 'gfx942', 'Other', '{"id": {"handle": 2}, "cu_count": 80}'),
            ('GPU', 'gfx942', 'MI300X', '{"id": {"handle": 1}, "cu_count": 304}');
        CREATE TABLE kernels
            (dispatch_id, duration, grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z);
        INSERT INTO kernels VALUES (2, 9, 1, 1, 1, 1, 1, 1), (1, 4500, 1024, 8, 1, 256, 1, 1);"#;
    rusqlite::Connection::open(folder.join("7_results.db")).unwrap().execute_batch(tables).unwrap();

    let summary = folder.open().ask(&Summary::new()).unwrap().dispatches.remove(0);
    assert!(!format!("{summary:?}").contains("hunter2"));
    assert_eq!(summary.gpu.unwrap().compute_units, Some(304));
    let launch = summary.launch.unwrap();
    assert_eq!(launch.duration_nanoseconds, 4500);
    assert_eq!(launch.grid, [1024, 8, 1]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);

    std::fs::rename(folder.join(crate::TRACE_NAME), folder.join("7_9_shader_engine_0_1.att"))
        .unwrap();
    let of_other_run = folder.open().ask(&Summary::new()).unwrap();
    assert_eq!(of_other_run.dispatches[0].launch, None);
    assert_says(&of_other_run.health, &["7_results.db", "does not know"]);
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
    for name in ["7_results.db", "7_agent_info.csv"] {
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
    folder.put("src/gemm.cpp", String::from_iter((1..200).map(|line| format!("line {line}\r\n"))));
    let rooted = Inputs::new().path(folder.path()).source_root(folder.join("src")).open().unwrap();
    let (text, line) = source_line(&rooted);
    assert_eq!(text, Some(format!("line {line}")));

    let exported = Folder::with(&[]);
    let options = att_query::ViewerFolderOptions::new().sources(true);
    rooted.write_viewer_folders(options, exported.path()).unwrap();
    drop(folder);
    assert_eq!(source_line(&Inspector::open(exported.join(VIEWER)).unwrap()).0, text);
}
