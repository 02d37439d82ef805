//! Matrix instructions: which they are, and how long each holds the matrix unit.

use std::num::NonZeroU8;

use crate::Target;
use crate::chips::InstructionSet as Set;

/// How the mnemonics of dense and of sparse products begin.
const DENSE: [&str; 2] = ["v_mfma_", "v_wmma_"];
const SPARSE: [&str; 2] = ["v_smfmac_", "v_swmmac_"];

/// Whether an instruction, given by its text or mnemonic, runs on the matrix unit.
pub fn is_matrix(text: &str) -> bool {
    // Those that only load a product's scales are ordinary vector instructions.
    let rest = DENSE.iter().chain(&SPARSE).find_map(|prefix| text.strip_prefix(prefix));
    rest.is_some_and(|rest| !rest.starts_with("ld_scale"))
}

/// What the mnemonic of a matrix instruction says. It ends in `MxNxK`, perhaps a number of blocks such as
/// `_4b`, and the type of the inputs.
pub(crate) struct MatrixShape<'a> {
    m: u32,
    n: u32,
    k: u32,
    blocks: u32,
    is_sparse: bool,
    input: &'a str,
    target: Target,
}

impl<'a> MatrixShape<'a> {
    pub(crate) fn of(mnemonic: &'a str, target: Target) -> Option<Self> {
        if !is_matrix(mnemonic) {
            return None;
        }
        let size =
            |digits: &str| digits.parse::<NonZeroU8>().ok().map(|size| u32::from(size.get()));
        let (before, after) = mnemonic.split_once('x')?;
        let (columns, rest) = after.split_once('x')?;
        let (depth, input) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let m = size(before.rsplit('_').next()?)?;
        let n = size(columns)?;
        let k = size(depth)?;
        let input = input.trim_start_matches('_');
        let blocks = blocks(target, m, k, input);
        let input = match input.split_once("b_") {
            Some((count, rest)) if count.parse::<u32>().is_ok() => rest,
            _ => input,
        };
        let is_sparse = SPARSE.iter().any(|prefix| mnemonic.starts_with(prefix));
        Some(Self { m, n, k, blocks, is_sparse, input, target })
    }

    /// Its multiplications, with those by the zeros of a sparse input.
    pub(crate) fn products(&self) -> u64 {
        [self.m, self.n, self.k, self.blocks].into_iter().map(u64::from).product()
    }

    /// Its multiplications over the chip's rate.
    pub(crate) fn cycles(&self, operands: &str) -> Option<u32> {
        if self.target.set == Set::Gfx1250 {
            return gfx1250_cycles(self.input, self.k);
        }
        let sparsity = if self.is_sparse { 2 } else { 1 };
        let elements = self.m * self.k / sparsity;
        let rate = products_per_cycle(self.target, operands, self.input, elements, self.blocks)?;
        u32::try_from(self.products() / u64::from(sparsity * rate)).ok()
    }

    pub(crate) fn excludes_vector(&self) -> bool {
        self.target.set.matrix_excludes_vector(self.input.split('_').next().unwrap_or_default())
    }
}

/// These are the figures of LLVM 22's scheduling model, which has none for double precision. Real ones depend on
/// the formats and the chip, so where there is a record, its duration is better.
fn gfx1250_cycles(input: &str, k: u32) -> Option<u32> {
    match (input, k) {
        ("f64", _) => None,
        ("iu8" | "iu4", _) | ("f32", 4) => Some(16),
        _ => Some(8),
    }
}

/// Later chips name the number of independent blocks. Before, the shape implies it.
fn blocks(target: Target, m: u32, k: u32, input: &str) -> u32 {
    if target.set > Set::Gfx90a {
        return input
            .split_once("b_")
            .and_then(|(count, _)| count.parse::<u8>().ok())
            .map_or(1, u32::from);
    }
    let elements_per_lane = match input {
        "f32" | "f64" => 1,
        "bf16" => 2,
        _ => 4,
    };
    (64 * elements_per_lane / (m * k)).max(1)
}

/// Multiplications of one SIMD in a cycle. `elements` is the size of one block of the first input.
fn products_per_cycle(
    target: Target,
    operands: &str,
    input: &str,
    elements: u32,
    blocks: u32,
) -> Option<u32> {
    // gfx950 runs its new, deeper shapes at twice the rate.
    let doubled = |narrow: u32| if elements * blocks > narrow { 2 } else { 1 };
    Some(match (target.set, input.split('_').next()?) {
        (Set::Gfx908 | Set::Gfx90a | Set::Gfx942 | Set::Gfx950, "f32") => 32,
        (Set::Gfx90a | Set::Gfx942, "f64") if blocks > 1 => 16,
        (Set::Gfx90a | Set::Gfx942, "f64") => 32,
        (Set::Gfx950, "f64") if blocks > 1 => 8,
        (Set::Gfx950, "f64") => 16,
        (Set::Gfx908 | Set::Gfx90a, "bf16") if input == "bf16" => 64,
        (Set::Gfx908 | Set::Gfx90a, _) => 128,
        (Set::Gfx942, "xf32") => 128,
        (Set::Gfx942 | Set::Gfx950, _) if blocks > 1 => 128,
        (Set::Gfx942 | Set::Gfx950, "f16" | "bf16") => 256 * doubled(256),
        (Set::Gfx950, "f8f6f4") => {
            // Formats from 2 on have six or four bits.
            let is_narrow = |field: &str| {
                operands
                    .split_once(field)
                    .is_some_and(|(_, format)| !format.starts_with(['0', '1']))
            };
            if is_narrow("cbsz:") && is_narrow("blgp:") { 2048 } else { 1024 }
        }
        (Set::Gfx942 | Set::Gfx950, _) => 512 * doubled(512),
        (Set::Gfx1100 | Set::Gfx1150, "iu4") => 256,
        (Set::Gfx1100 | Set::Gfx1150, _) => 128,
        (Set::Gfx1200, "f16" | "bf16") => 256,
        (Set::Gfx1200, "iu4") => 512 * doubled(256),
        (Set::Gfx1200, _) => 512,
        _ => return None,
    })
}
