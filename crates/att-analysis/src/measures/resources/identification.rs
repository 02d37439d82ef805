//! Telling the chip from what ran on it, where no code object or side file names it.

use std::collections::HashSet;

use att_stream::chip::generation_of;
use att_stream::isa::{Target, stem};
use att_stream::{Code, Generation, Pc};

/// What a trace shows of its chip.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChipSigns<'a> {
    pub(crate) executed: &'a [Pc],
    /// The most compute units that ran waves in one shader engine.
    pub(crate) units_per_engine: u32,
}

impl ChipSigns<'_> {
    /// The chips of `generation` that have the instructions of the kernel at `entry`, and enough compute units.
    pub(super) fn candidates(&self, code: &Code, entry: Pc, generation: Generation) -> Vec<Target> {
        let mut texts = Vec::from_iter(code.function_text(entry).map(|(_, text)| text));
        texts.extend(self.executed.iter().filter_map(|&pc| Some(code.text(pc)?.0)));
        let used: HashSet<&str> = texts.iter().map(|text| stem(text)).collect();
        let known_to = |target: Target| {
            if used.is_empty() {
                return 0;
            }
            target
                .mnemonics()
                .map(stem)
                .filter(|own| used.contains(own))
                .collect::<HashSet<_>>()
                .len()
        };
        let is_possible = |target: &Target| {
            generation_of(*target) == generation
                && target.capacity().is_some()
                && self.has_room(*target)
        };
        let scored = Vec::from_iter(
            Target::all().filter(is_possible).map(|target| (target, known_to(target))),
        );
        // An older disassembler spells a few instructions in a way that no chip has.
        let most = scored.iter().map(|&(_, known)| known).max();
        scored
            .into_iter()
            .filter(|&(_, known)| Some(known) == most)
            .map(|(target, _)| target)
            .collect()
    }

    fn has_room(&self, target: Target) -> bool {
        let sizes =
            target.products().map(|product| product.compute_units.div_ceil(product.shader_engines));
        sizes.max().is_none_or(|most| self.units_per_engine <= most)
    }
}

/// The one chip that `candidates` come down to, if they do. From gfx10 on, chips of very different sizes have the
/// same instructions.
pub(super) fn single(candidates: &[Target]) -> Option<Target> {
    let sold = *candidates
        .iter()
        .find(|target| target.major() == 9 && target.products().next().is_some())?;
    let is_alike = |other: &Target| {
        other.capacity() == sold.capacity() && other.behaviour() == sold.behaviour()
    };
    candidates.iter().all(is_alike).then_some(sold)
}
