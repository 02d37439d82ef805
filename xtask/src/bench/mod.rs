//! `cargo xtask bench`. Every figure is a ratio of times from one run, each the best of several.

mod commands;
mod growth;
mod index;
mod inputs;
mod model;
mod peer;
mod scaling;
mod stages;
mod threads;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use att_decoder::{Capture, Code, Generation};
use att_sim::{Launch, Simulation, kernels};

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Compare with this library, which has the C interface of rocprof-trace-decoder
    #[arg(long, value_name = "PATH")]
    peer: Option<PathBuf>,
    /// Also measure threads, time and memory of `att` on traces of up to 2 GB (Linux)
    #[arg(long)]
    scaling: bool,
    /// Measure only the memory of exports of 500 MB, which takes long and 25 GB of disk (Linux)
    #[arg(long)]
    exports: bool,
    /// Measure only thousands of dispatches and a viewer's folder of 1 GB (Linux, Python)
    #[arg(long)]
    inputs: bool,
    /// Measure only a kernel of 300,000 instructions, and thousands of code objects (Linux, LLVM 22)
    #[arg(long)]
    growth: bool,
    /// Measure only what the commands cost against `att stats`, and their memory, on one long dispatch (Linux)
    #[arg(long)]
    commands: bool,
    /// Measure only one stream of 300 MB on two threads, and project that to more cores
    #[arg(long)]
    threads: bool,
    /// Measure only the windows of an index and cancelling, on traces of 2 GB
    #[arg(long)]
    index: bool,
    /// Only compare `att disasm` with llvm-objdump-22 on this code object
    #[arg(long, value_name = "FILE")]
    disasm: Option<PathBuf>,
    /// Folders with a capture and an isa.tsv, whose largest trace is used [default: simulated ones]
    cases: Vec<PathBuf>,
}

/// A short trace is repeated up to this size, so that starting does not count.
const MIN_BYTES: usize = 2_500_000;

/// The long simulated traces: a name, the generation, and whether a few waves last the whole trace.
const SHAPES: [(&str, Generation, bool); 3] = [
    ("gfx9, long waves", Generation::Gfx9, true),
    ("gfx9, short waves", Generation::Gfx9, false),
    ("gfx12, long waves", Generation::Gfx12, true),
];

struct Case {
    name: String,
    /// The file of a capture's trace.
    path: PathBuf,
    trace: Vec<u8>,
    code: Code,
}

fn simulation(generation: Generation, waves: u32, trips: u32) -> Simulation {
    let resident = waves.min(16);
    Simulation::new(
        generation,
        [Launch {
            waves,
            trips,
            resident,
            ..Launch::of(kernels::tiled_product(0x100, generation))
        }],
    )
}

fn cases(folders: &[PathBuf]) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for folder in folders {
        let capture = Capture::open(folder)?;
        let Some(largest) = capture.traces().iter().max_by_key(|trace| trace.size()) else {
            continue;
        };
        let mut trace = Vec::new();
        let mut code = Code::new();
        largest.read_with(|stream| Ok(stream.read_to_end(&mut trace)?))?;
        code.set_listing(att_decoder::listing::open(folder.join("isa.tsv"))?);
        // A gfx9 header cannot recur.
        let copies = if largest.generation() == Some(Generation::Gfx9) {
            1
        } else {
            MIN_BYTES.div_ceil(trace.len())
        };
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let path = largest.path().to_owned();
        cases.push(Case { name, path, trace: vec![trace; copies].join(&[0; 32][..]), code });
    }
    for generation in [Generation::Gfx9, Generation::Gfx11, Generation::Gfx12]
        .into_iter()
        .filter(|_| folders.is_empty())
    {
        let simulation = simulation(generation, 512, 32);
        cases.push(Case {
            name: format!("simulated {generation}"),
            path: PathBuf::new(),
            trace: simulation.run().0,
            code: simulation.code(),
        });
    }
    Ok(cases)
}

/// The best time of each contender. They take turns, so that a busy spell hits them all.
fn race<const N: usize>(
    rounds: u32,
    mut contenders: [&mut dyn FnMut() -> Result<()>; N],
) -> Result<[f64; N]> {
    let mut best = [Duration::MAX; N];
    for _ in 0..rounds {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            let start = Instant::now();
            contender()?;
            *best = start.elapsed().min(*best);
        }
    }
    Ok(best.map(|time| time.as_secs_f64()))
}

fn compare_disassembly(object: &Path) -> Result<()> {
    let att = crate::build("att-cli", "release")?.join("att");
    let [mut ours, mut theirs] =
        [(&*att, "disasm"), ("llvm-objdump-22".as_ref(), "-d")].map(|(program, argument)| {
            move || {
                crate::run(Command::new(program).arg(argument).arg(object).stdout(Stdio::null()))
            }
        });
    let [ours, theirs] = race(5, [&mut ours, &mut theirs])?;
    println!("att {ours:.3} s, llvm-objdump {theirs:.3} s, ratio {:.1}", theirs / ours);
    Ok(())
}

pub(crate) fn run(options: &Options) -> Result<()> {
    if let Some(object) = &options.disasm {
        return compare_disassembly(object);
    } else if options.inputs {
        return inputs::measure();
    } else if options.growth {
        return growth::measure();
    } else if options.commands {
        return commands::measure(&options.cases);
    } else if options.threads {
        return threads::measure(&options.cases);
    } else if options.index {
        return index::measure();
    } else if options.exports {
        return scaling::measure_exports();
    }
    let cases = cases(&options.cases)?;
    if let Some(peer) = &options.peer {
        peer::compare(peer, &cases)?;
    }
    stages::compare(&cases)?;
    if options.scaling { scaling::measure() } else { Ok(()) }
}
