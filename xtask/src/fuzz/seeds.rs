//! The inputs that fuzzing starts from. They are committed, so that `cargo fuzz run` finds them.

use std::fs;

use anyhow::Result;
use att_decoder::Generation;
use att_sim::{Launch, Simulation, containers, kernels};

use super::Target;
use crate::sample;

const HEADER_BYTES: usize = 8;
const VIEWER_FOLDER: &str = "ui_output_agent_0_dispatch_1";

pub(crate) fn update() -> Result<()> {
    let elf = fs::read(sample::code_object())?;
    for target in Target::all() {
        let folder = target.folder("corpus");
        fs::create_dir_all(&folder)?;
        for (index, seed) in seeds(&target.name, &elf)?.iter().enumerate() {
            fs::write(folder.join(format!("seed-{index}")), seed)?;
        }
    }
    Ok(())
}

fn simulation(generation: Generation) -> Simulation {
    let program = kernels::tiled_product(0x100, generation);
    let launch = Launch { waves: 2, waves_per_group: 2, trips: 2, ..Launch::of(program) };
    Simulation::new(generation, [launch.clone(), launch])
}

fn trace(generation: Generation) -> Vec<u8> {
    simulation(generation).run().0
}

/// A target that is not named here keeps the seeds that were written for it by hand.
fn seeds(target: &str, elf: &[u8]) -> Result<Vec<Vec<u8>>> {
    let generations = Generation::ALL.iter().copied();
    Ok(match target {
        "decode" | "scan" | "split" | "threads" => generations.map(trace).collect(),
        // The first byte chooses the generation, and the others are edits or instructions.
        "analyses" | "simulated" | "stitch" => vec![(0..=u8::MAX).collect(), vec![0], vec![3]],
        // Sixteen bytes say what becomes of each chunk, and the next chooses the generation.
        "live" => (0..5)
            .map(|generation| (0..16).map(|fate| 17 * fate).chain([generation]).collect())
            .collect(),
        "bundle" => {
            let plain = containers::bundle(&[("gfx942", &elf[..256]), ("gfx1100", b"code")]);
            vec![containers::compressed_bundle(&plain), containers::host_library(&plain), plain]
        }
        "code_object" => vec![elf.to_vec()],
        "function_map" => {
            let rows = "K:main\nF:1:_Z1fv@a.cpp:3\nU:2:tile\nP:3:here\nR:3:extra_payload_count=2\n\
                        W:64\nM:shader_clock_bits=12;shader_clock_shift=4\n";
            vec![rows.into()]
        }
        "instruction" => {
            let object = att_decoder::CodeObject::parse(elf.to_vec().into());
            let sections = object.iter().flat_map(|object| object.executable_sections());
            sections.flat_map(|section| section.data().chunks(64).take(4)).map(Vec::from).collect()
        }
        "listing" => vec![simulation(Generation::Gfx12).listing().into()],
        "profiler_listing" => exported(&["code.json", &format!("../stats_{VIEWER_FOLDER}.csv")])?,
        "viewer_folder" => {
            let shared = ["filenames.json", "code.json", "occupancy.json"];
            let own = ["se0_sm0_sl0_wv0.json", "se0_sm1_sl0_wv0.json", "realtime.json"];
            vec![exported(&[shared, own].concat())?.join(&0)]
        }
        "archive" => vec![archive()?],
        "rgp" => {
            let stream = trace(Generation::Gfx11);
            let streams = vec![(0, 0, &stream[..])];
            let rdf = containers::Rdf {
                chip: [11, 0, 0],
                streams,
                code_objects: vec![(0x1000, elf)],
                ..Default::default()
            };
            vec![containers::rgp(&[&stream], elf, 0x1000), rdf.bytes(|_| None)]
        }
        // The target puts the first bytes back.
        "pickle" => vec![
            containers::tinygrad_profile(&[&trace(Generation::Gfx11)], &elf[..256], 0x1000)
                .split_off(3),
        ],
        _ => generations
            .filter(|generation| target.strip_prefix("lex_") == Some(generation.name()))
            .map(|generation| trace(generation).split_off(HEADER_BYTES))
            .collect(),
    })
}

/// These files of a simulation's export for the viewer.
fn exported(names: &[&str]) -> Result<Vec<Vec<u8>>> {
    let simulation = simulation(Generation::Gfx9);
    let scratch = tempfile::tempdir()?;
    let listing = scratch.path().join("isa.tsv");
    fs::write(&listing, simulation.listing())?;
    let inputs = att_query::Inputs::new().buffer("se0.att", simulation.run().0).listing(listing);
    inputs.open()?.write_viewer_folders(Default::default(), scratch.path())?;
    let folder = scratch.path().join(VIEWER_FOLDER);
    names.iter().map(|name| Ok(fs::read(folder.join(name))?)).collect()
}

fn archive() -> Result<Vec<u8>> {
    let trace = trace(Generation::Gfx9);
    let mut header = tar::Header::new_gnu();
    header.set_size(trace.len() as u64);
    let mut builder = tar::Builder::new(Vec::new());
    builder.append_data(&mut header, "run/se0.att", &trace[..])?;
    Ok(builder.into_inner()?)
}
