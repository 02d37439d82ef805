//! How `att summary` copes with thousands of dispatches, and with a viewer's folder of a gigabyte.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use att_decoder::Generation;

use super::scaling::Bench;
use super::{race, simulation};
use crate::files_in;

const ENGINES: u32 = 4;
const FEW: usize = 500;
const MANY: usize = 5000;

/// A trace of this size makes about a gigabyte of JSON.
const VIEWER_TRACE_MEGABYTES: u32 = 215;

const PYTHON_LOADER: &str =
    "import glob, json, sys\nfor name in glob.glob(sys.argv[1] + '/*.json'): json.load(open(name))";

/// Each dispatch has a file for each engine, as rocprofv3 writes them.
fn folder_of(parent: &Path, dispatches: usize) -> Result<PathBuf> {
    let folder = parent.join(format!("folder-{dispatches}"));
    fs::create_dir(&folder)?;
    let (trace, _) = simulation(Generation::Gfx9, 8, 8).run();
    for dispatch in 1..=dispatches {
        for engine in 0..ENGINES {
            fs::write(folder.join(format!("1_1_shader_engine_{engine}_{dispatch}.att")), &trace)?;
        }
    }
    Ok(folder)
}

fn stream_of(parent: &Path, dispatches: usize) -> Result<PathBuf> {
    let path = parent.join(format!("stream-{dispatches}.att"));
    let mut simulation = simulation(Generation::Gfx9, 8, 8);
    simulation.launches = vec![simulation.launches[0].clone(); dispatches];
    simulation.write(&mut File::create(&path)?)?;
    Ok(path)
}

fn measure_dispatches(bench: &Bench) -> Result<()> {
    let parent = bench.folder.path();
    fs::write(parent.join("isa.tsv"), simulation(Generation::Gfx9, 8, 8).listing())?;
    println!("\n|Input|{FEW} dispatches|{MANY}|Ratio|Peak memory|\n|---|---|---|---|---|");
    for (name, few, many) in [
        ("A folder, four engines", folder_of(parent, FEW)?, folder_of(parent, MANY)?),
        ("One stream", stream_of(parent, FEW)?, stream_of(parent, MANY)?),
    ] {
        let summarise = |input: &Path| crate::run(&mut bench.command("summary", input, 2));
        let [short, long] = race(5, [&mut || summarise(&few), &mut || summarise(&many)])?;
        let peak = bench.peak_megabytes("summary", &many)?;
        println!("|{name}|{short:.2} s|{long:.2} s|{:.1}|{peak:.0} MB|", long / short);
    }
    Ok(())
}

fn measure_viewer_folder(bench: &Bench) -> Result<()> {
    println!(
        "\n|Viewer's folder|Size|`att summary`|Python's `json`|Peak memory|\n|---|---|---|---|---|"
    );
    for (name, has_long_waves) in [("Many short waves", false), ("Four long waves", true)] {
        let trace = bench.trace(Generation::Gfx9, has_long_waves, VIEWER_TRACE_MEGABYTES)?;
        crate::run(&mut bench.command("export --format viewer --output out", &trace, 2))?;
        let folder = bench.folder.path().join("out/ui_output_agent_0_dispatch_1");
        // `att` has no use for the curves of states, so Python is spared them too.
        let mut bytes = 0;
        for file in files_in(&folder) {
            if file.to_string_lossy().contains("wstates") {
                fs::remove_file(file)?;
            } else {
                bytes += file.metadata()?.len();
            }
        }
        let ours = &mut || crate::run(&mut bench.command("summary", &folder, 2));
        let python =
            &mut || crate::run(Command::new("python3").args(["-c", PYTHON_LOADER]).arg(&folder));
        let [ours, python] = race(2, [ours, python])?;
        let peak = bench.peak_megabytes("summary", &folder)?;
        println!("|{name}|{:.2} GB|{ours:.1} s|{python:.1} s|{peak:.0} MB|", bytes as f64 / 1e9);
        fs::remove_dir_all(bench.folder.path().join("out"))?;
    }
    Ok(())
}

pub(super) fn measure() -> Result<()> {
    let bench = Bench::new()?;
    measure_dispatches(&bench)?;
    measure_viewer_folder(&bench)
}
