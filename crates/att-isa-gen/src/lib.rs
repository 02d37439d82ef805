//! Derives the tables of `att-isa` by probing `llvm-mc-22` as a black box, and cross-checks them.

mod bits;
mod discover;
mod encoding;
mod learn;
mod llvm;
mod runs;
mod structure;
mod sweep;
mod tables;
mod tokens;

use anyhow::{Context, Result};
use att_isa::Target;

use encoding::Layout;
use llvm::Llvm;
pub use sweep::{Sweep, sweep};

/// Each family's distinct instruction sets, in the order of their bits in the tables. A processor
/// that is not listed has the instructions of one that is.
pub const FAMILIES: [(&str, &[&str]); 5] = [
    ("gfx9", &["gfx900", "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"]),
    ("gfx10", &["gfx1010", "gfx1011", "gfx1013", "gfx1030"]),
    ("gfx11", &["gfx1100", "gfx1150"]),
    ("gfx12", &["gfx1200"]),
    ("gfx1250", &["gfx1250"]),
];

/// Whether to ask for wave64, for each wave size that a processor has.
pub fn wave_sizes(processor: &str) -> &'static [bool] {
    let has_one_size = processor.starts_with("gfx9") || processor.starts_with("gfx125");
    if has_one_size { &[false] } else { &[false, true] }
}

/// The processor that is asked a second time, for the spelling with 16-bit halves. gfx1251 has every
/// instruction of gfx1250, so it teaches its few others on the way.
fn teacher_of_halves(layout: Layout) -> Option<&'static str> {
    match layout {
        Layout::Gfx12 => Some("gfx1200"),
        Layout::Gfx1250 => Some("gfx1251"),
        _ => None,
    }
}

/// The text of the tables for one family's `processors`.
pub fn generate(processors: &[&'static str]) -> Result<String> {
    let layout = Layout::of(Target::from_name(processors[0]).context("unknown processor")?);
    let encodings = layout.encodings();
    let mut learner = learn::Learner::new(layout, &encodings);
    let plain = processors.iter().map(|&processor| (processor, false));
    let with_halves = teacher_of_halves(layout).map(|processor| (processor, true));
    for (index, (processor, halves)) in (0..).zip(plain.chain(with_halves)) {
        for &wave64 in wave_sizes(processor) {
            let llvm = Llvm { processor, wave64, halves };
            let member = 1 << (2 * index + u32::from(wave64));
            learner.learn(llvm, &discover::discover(llvm, &encodings)?, member)?;
        }
    }
    Ok(learner.tables.text(&encodings))
}
