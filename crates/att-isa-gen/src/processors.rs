//! The processors that are probed.

use crate::encoding::Layout;
use crate::llvm::Llvm;

/// Each layout with its distinct instruction sets. A processor that is not listed has the
/// instructions of one that is; the sweep checks that.
pub(crate) const FAMILIES: [(Layout, &[&str]); 5] = [
    (Layout::Gfx9, &["gfx900", "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"]),
    (Layout::Gfx10, &["gfx1010", "gfx1011", "gfx1013", "gfx1030"]),
    (Layout::Gfx11, &["gfx1100", "gfx1150"]),
    (Layout::Gfx12, &["gfx1200"]),
    (Layout::Gfx1250, &["gfx1250"]),
];

/// The wave sizes of a processor, its default first.
pub(crate) fn wave_sizes(layout: Layout, processor: &'static str) -> Vec<Llvm> {
    let choices: &[bool] = match layout {
        Layout::Gfx9 | Layout::Gfx1250 => &[false],
        _ => &[false, true],
    };
    choices.iter().map(|&wave64| Llvm { processor, wave64 }).collect()
}
