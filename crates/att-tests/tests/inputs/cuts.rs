//! A cut has all that its dispatch had.

use std::fs;

use att_query::{Inputs, Inspector, Selection, Stats, Status, Summary};

use crate::{Folder, TRACE, TRACE_NAME, answers, assert_like_sample, assert_says};

const KERNEL_TRACE: &str = "Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp,LDS_Block_Size,Scratch_Size,VGPR_Count,\
    Accum_VGPR_Count,SGPR_Count,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z
    1,gemm,1000,451000,0,24,60,4,48,256,1,1,1024,1,1";

#[test]
fn it_keeps_the_listing_the_launch_the_gpu_and_the_resources() {
    let folder = Folder::exported();
    fs::remove_dir_all(folder.join(crate::VIEWER)).unwrap();
    folder.put(TRACE_NAME, TRACE);
    folder.put("7_kernel_trace.csv", KERNEL_TRACE);
    folder.put("7_agent_info.csv", "Agent_Type,Name,Cu_Count\nGPU,gfx942,304");
    let original = answers(&folder.open(), &Summary::new()).remove(0);
    assert_eq!(
        [&original["resources"]["sgprs"], &original["resources"]["scratch_bytes"]],
        [48, 24]
    );

    let cut = Folder::with(&[]);
    folder.open().cut().unwrap().write_file(cut.join("one.att")).unwrap();
    assert_like_sample(&cut.open());
    let summary = answers(&cut.open(), &Summary::new()).remove(0);
    for field in ["launch", "gpu", "resources", "occupancy", "advice"] {
        assert!(!original[field].is_null());
        assert_eq!(summary[field], original[field], "{field}");
    }

    cut.put("one.att", &TRACE[..4096]);
    assert_says(&cut.open().health(), &["one.cut.json", "has 4096"]);
}

#[test]
fn results_json_gives_the_gpu_and_the_resources_of_a_listed_kernel() {
    let folder = Folder::exported();
    folder.put(
        "big_results.json",
        r#"{"rocprofiler-sdk-tool": [{"metadata": {},
            "agents": [{"id": {"handle": 1}, "type": 2, "name": "gfx942", "cu_count": 304, "simd_count": 1216,
                "max_engine_clk_fcompute": 2100}],
            "kernel_symbols": [{"kernel_id": 5, "kernel_name": "gemm.kd", "group_segment_size": 0,
                "private_segment_size": 24, "sgpr_count": 48}]}]}"#,
    );
    let report = folder.open().ask(&Summary::new()).unwrap();
    let summary = &report.dispatches[0];
    assert_eq!(report.health.status, Status::Done);
    assert_eq!(summary.gpu.as_ref().unwrap().compute_units, Some(304));
    assert_eq!([summary.resources.sgprs, summary.resources.scratch_bytes], [Some(48), Some(24)]);
}

/// Each dispatch is cut by itself, and so begins in the middle of its stream.
#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn each_dispatch_of_the_corpus_keeps_its_timings_and_its_clock() {
    let figures = |inspector: &Inspector| {
        let stats = inspector.ask(&Stats::new()).unwrap().dispatches;
        let summaries = inspector.ask(&Summary::new()).unwrap().dispatches;
        let join = |(stats, summary): (
            att_query::reports::DispatchStats,
            att_query::reports::DispatchSummary,
        )| {
            let costs = Vec::from_iter(stats.instructions.iter().map(|row| row.costs));
            (summary.info.dispatch, (costs, summary.span_microseconds))
        };
        Vec::from_iter(stats.into_iter().zip(summaries).map(join))
    };
    let mut compared = 0;
    for case in att_tests::cases().iter().filter(|case| {
        case.folder.ends_with("gfx942-data") || case.folder.ends_with("gfx950-pytorch")
    }) {
        let whole = case.inspector();
        for (name, expected) in figures(&whole) {
            let folder = Folder::with(&[]);
            let one = whole.select(
                Selection::new().dispatch(name.parse::<att_query::DispatchChoice>().unwrap()),
            );
            one.cut().unwrap().write_folder(folder.path(), "cut").unwrap();
            let cut = figures(&Inputs::new().path(folder.path()).open().unwrap());
            assert!(cut.iter().any(|(_, found)| *found == expected), "{name} of {:?}", case.folder);
            compared += 1;
        }
    }
    assert!(compared > 4);
}
