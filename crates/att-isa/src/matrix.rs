//! How long a matrix instruction holds the matrix unit: its multiplications over the chip's rate.

use crate::Target;
use crate::target::InstructionSet as Set;

pub(crate) fn cycles(name: &str, operands: &str, target: Target) -> Option<u32> {
    let (before, after) = name.split_once('x')?;
    let (columns, rest) = after.split_once('x')?;
    let digits = rest.find(|c: char| !c.is_ascii_digit())?;
    let [m, n, k] = [before.rsplit('_').next()?, columns, &rest[..digits]]
        .map(|size| size.parse::<u8>().ok().filter(|&size| size > 0).map(u32::from));
    let (m, n, k, input) = (m?, n?, k?, rest[digits..].trim_start_matches('_'));
    if target.set == Set::Gfx1250 {
        return gfx1250_cycles(input, k);
    }
    let blocks = blocks(target, m, k, input);
    let input = input
        .split_once("b_")
        .filter(|(count, _)| count.parse::<u32>().is_ok())
        .map_or(input, |(_, input)| input);
    let sparsity = if name.starts_with("v_smfmac") || name.starts_with("v_swmmac") { 2 } else { 1 };
    Some(
        m * n * k * blocks
            / sparsity
            / products_per_cycle(target, operands, input, m * k / sparsity, blocks)?,
    )
}

/// These are the figures of LLVM 22's scheduling model, which has none for double precision.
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
        (Set::Gfx950, "f64") => {
            if blocks > 1 {
                8
            } else {
                16
            }
        }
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
