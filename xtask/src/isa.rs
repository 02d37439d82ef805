//! The disassembler's tables, and their cross-check.

use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};
use att_isa_gen::FAMILIES;

use crate::Freshness;

#[derive(Debug, clap::Args)]
pub(crate) struct TableOptions {
    #[command(flatten)]
    freshness: Freshness,
    /// Only these families, such as gfx11
    families: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct SweepOptions {
    /// Random steps from each variant of each opcode
    #[arg(long, default_value_t = 60)]
    steps: usize,
    /// How many differences to print for each processor and wave size
    #[arg(long, default_value_t = 0)]
    show: usize,
    /// Only these processors [default: one of each instruction set]
    processors: Vec<String>,
}

/// Works through `jobs` on all cores.
fn in_parallel<T: Send>(jobs: Vec<T>, work: impl Fn(T) -> Result<()> + Sync) -> Result<()> {
    let jobs = Mutex::new(jobs.into_iter());
    let next = || jobs.lock().ok()?.next();
    std::thread::scope(|scope| {
        let threads = std::thread::available_parallelism()?.get();
        let workers = Vec::from_iter(
            (0..threads).map(|_| scope.spawn(|| std::iter::from_fn(next).try_for_each(&work))),
        );
        workers.into_iter().try_for_each(|worker| {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

pub(crate) fn update_tables(options: &TableOptions) -> Result<()> {
    let chosen = FAMILIES.into_iter().filter(|(name, _)| {
        options.families.is_empty() || options.families.iter().any(|own| own == name)
    });
    in_parallel(chosen.collect(), |(name, processors)| {
        options.freshness.write(
            &format!("crates/att-isa/tables/{name}.txt"),
            att_isa_gen::generate(processors)?.as_bytes(),
        )
    })
}

pub(crate) fn sweep(options: &SweepOptions) -> Result<()> {
    let mut processors: Vec<&'static str> =
        options.processors.iter().map(|name| &*name.clone().leak()).collect();
    if processors.is_empty() {
        processors.extend(FAMILIES.iter().flat_map(|(_, processors)| *processors));
    }
    let targets = processors
        .into_iter()
        .flat_map(|name| att_isa_gen::wave_sizes(name).iter().map(move |&wave64| (name, wave64)));
    let failed = Mutex::new(Vec::new());
    println!("|Processor|Forms|Instructions|Other length|Other text|\n|---|---|---|---|---|");
    in_parallel(targets.collect(), |(processor, wave64)| {
        let found = att_isa_gen::sweep(processor, wave64, options.steps, 1)?;
        let name = format!("{processor}{}", if wave64 { " wave64" } else { "" });
        let wrong = found.differences.len();
        let mut report = format!(
            "|{name}|{}|{}|{}|{wrong}|",
            found.forms, found.instructions, found.wrong_lengths
        );
        for (words, theirs, ours) in
            found.differences.iter().step_by(wrong / options.show.max(1) + 1).take(options.show)
        {
            report += &format!("\n{words:08x?}\n  LLVM {theirs}\n  ours {ours}");
        }
        println!("{report}");
        if found.wrong_lengths > 0 || wrong * 1000 > found.instructions {
            failed.lock().unwrap_or_else(PoisonError::into_inner).push(name);
        }
        Ok(())
    })?;
    let failed = failed.into_inner()?;
    ensure!(
        failed.is_empty(),
        "{failed:?} differ from LLVM in length, or in more than 0.1% of the texts"
    );
    Ok(())
}
