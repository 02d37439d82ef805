//! What an instruction occupies, starts and waits for.

use crate::symbolic::wait_counts;
use crate::target::InstructionSet as Set;
use crate::{Class, Instruction};

/// The part of a compute unit that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// Matrix products: MFMA and WMMA.
    Matrix,
    /// Other vector arithmetic.
    Vector,
    /// Scalar arithmetic.
    Scalar,
    /// The scalar cache.
    ScalarMemory,
    /// Buffer, global, scratch, flat and image memory, and ray tracing.
    VectorMemory,
    /// The local data share.
    Lds,
    /// Exports.
    Export,
    /// Branches.
    Branch,
    /// None: waits, barriers, messages and hints.
    Sequencer,
}

/// A count of a wave's outstanding operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Counter {
    /// `vmcnt`, and `loadcnt` from gfx12 on. On gfx9 it counts stores too.
    Load,
    /// `vscnt`, and `storecnt` from gfx12 on.
    Store,
    /// `lgkmcnt`, up to gfx11: LDS, scalar memory and messages.
    Lgkm,
    /// `dscnt`, from gfx12 on.
    Lds,
    /// `kmcnt`, from gfx12 on: scalar memory and messages.
    Scalar,
    /// `expcnt`.
    Export,
    /// `samplecnt`.
    Sample,
    /// `bvhcnt`.
    Bvh,
    /// `asynccnt` (gfx1250).
    Async,
    /// `tensorcnt` (gfx1250).
    Tensor,
}

const SEPARATE_WAITS: [(&str, Counter); 12] = [
    ("vmcnt", Counter::Load),
    ("loadcnt", Counter::Load),
    ("vscnt", Counter::Store),
    ("storecnt", Counter::Store),
    ("lgkmcnt", Counter::Lgkm),
    ("dscnt", Counter::Lds),
    ("kmcnt", Counter::Scalar),
    ("expcnt", Counter::Export),
    ("samplecnt", Counter::Sample),
    ("bvhcnt", Counter::Bvh),
    ("asynccnt", Counter::Async),
    ("tensorcnt", Counter::Tensor),
];

impl Instruction {
    /// What runs it, or `None` for a word that is no instruction.
    pub fn unit(&self) -> Option<Unit> {
        let starts = |prefix: &str| self.mnemonic().starts_with(prefix);
        Some(match self.class() {
            Class::Valu
                if ["v_mfma_f", "v_mfma_i", "v_mfma_scale", "v_smfmac", "v_wmma", "v_swmmac"]
                    .into_iter()
                    .any(starts) =>
            {
                if self.mnemonic().contains("ld_scale") {
                    Unit::Vector
                } else {
                    Unit::Matrix
                }
            }
            Class::Valu => Unit::Vector,
            Class::Salu => Unit::Scalar,
            Class::Smem => Unit::ScalarMemory,
            Class::Bvh if starts("ds_") => Unit::Lds,
            Class::Vmem | Class::Flat | Class::Bvh => Unit::VectorMemory,
            Class::Lds => Unit::Lds,
            Class::Branch => Unit::Branch,
            Class::Immediate | Class::Skip => Unit::Sequencer,
            Class::Unknown if starts("exp") => Unit::Export,
            Class::Unknown => return None,
        })
    }

    /// The counters that it raises until it completes.
    pub fn raises(&self) -> impl Iterator<Item = Counter> + use<> {
        let (has, is_split) =
            (|part: &str| self.mnemonic().contains(part), self.target.major() >= 12);
        let [lds, scalar] =
            if is_split { [Counter::Lds, Counter::Scalar] } else { [Counter::Lgkm; 2] };
        let first = match self.unit() {
            _ if has("prefetch") || has("_nop") => None,
            Some(Unit::VectorMemory) => self.memory_counter(),
            Some(Unit::Lds) if has("param_load") || has("direct_load") => Some(Counter::Export),
            Some(Unit::Lds) => Some(lds),
            Some(Unit::Export) => Some(Counter::Export),
            Some(Unit::ScalarMemory) => Some(scalar),
            _ => (has("s_sendmsg") || has("s_get_barrier_state") || has("signal_isfirst"))
                .then_some(scalar),
        };
        // A flat address can lie in the local data share.
        first.into_iter().chain((first.is_some() && self.class() == Class::Flat).then_some(lds))
    }

    fn memory_counter(&self) -> Option<Counter> {
        let (has, major) = (|part: &str| self.mnemonic().contains(part), self.target.major());
        let returns = || {
            let text = self.to_string();
            text.contains(" glc") || text.contains("RETURN") || text.contains("_RT")
        };
        Some(match major {
            9 => Counter::Load,
            10 | 11 if has("_inv") => return None,
            12 if has("tensor_") => Counter::Tensor,
            12 if has("_async_") => Counter::Async,
            12 if has("_bvh") => Counter::Bvh,
            12 if has("image_sample")
                || has("image_gather")
                || has("image_msaa")
                || has("get_lod") =>
            {
                Counter::Sample
            }
            _ if has("store") || has("_wb") || has("atomic") && !returns() => Counter::Store,
            _ => Counter::Load,
        })
    }

    /// The counters that it waits on, each with the count to which it must fall.
    pub fn waits(&self) -> Vec<(Counter, u32)> {
        let (mnemonic, operand) = (self.mnemonic(), self.words[0] & 0xffff);
        let named = |name: &str| {
            SEPARATE_WAITS.iter().find(|(own, _)| *own == name).map(|&(_, counter)| counter)
        };
        let names = mnemonic
            .strip_prefix("s_waitcnt_")
            .or(mnemonic.strip_prefix("s_wait_"))
            .unwrap_or_default();
        match (mnemonic, names.split_once('_')) {
            ("s_waitcnt", _) => {
                let counts = wait_counts(operand.into(), self.target.set)
                    .into_iter()
                    .filter(|(_, count, most)| count < most);
                counts.filter_map(|(name, count, _)| Some((named(name)?, count as u32))).collect()
            }
            ("s_wait_idle", _) => {
                let all: std::collections::BTreeSet<Counter> =
                    SEPARATE_WAITS.iter().map(|&(_, counter)| counter).collect();
                all.into_iter().map(|counter| (counter, 0)).collect()
            }
            (_, Some((first, second))) => [(first, operand >> 8), (second, operand)]
                .into_iter()
                .filter_map(|(name, count)| Some((named(name)?, count & 63)))
                .collect(),
            _ => Vec::from_iter(named(names).map(|counter| (counter, operand))),
        }
    }

    /// For how many cycles a matrix instruction holds the matrix unit, where that is known: from
    /// gfx908 to gfx950, and on gfx11 and gfx12.
    pub fn matrix_cycles(&self) -> Option<u32> {
        let name = Some(self.mnemonic()).filter(|_| self.unit() == Some(Unit::Matrix))?;
        let (before, after) = name.split_once('x')?;
        let (columns, rest) = after.split_once('x')?;
        let digits = rest.find(|c: char| !c.is_ascii_digit())?;
        let [m, n, k] = [before.rsplit('_').next()?, columns, &rest[..digits]]
            .map(|size| size.parse::<u32>().ok());
        let (m, n, k, input) = (m?, n?, k?, rest[digits..].trim_start_matches('_'));
        let blocks = self.matrix_blocks(m, k, input);
        let input = input
            .split_once("b_")
            .filter(|(count, _)| count.parse::<u32>().is_ok())
            .map_or(input, |(_, input)| input);
        let sparsity =
            if name.starts_with("v_smfmac") || name.starts_with("v_swmmac") { 2 } else { 1 };
        Some(
            m * n * k * blocks
                / sparsity
                / self.products_per_cycle(input, m * k / sparsity, blocks)?,
        )
    }

    /// Later chips name the number of independent blocks. Before, the shape implies it.
    fn matrix_blocks(&self, m: u32, k: u32, input: &str) -> u32 {
        if self.target.set > Set::Gfx90a {
            return input.split_once("b_").and_then(|(count, _)| count.parse().ok()).unwrap_or(1);
        }
        let elements_per_lane = match input {
            "f32" | "f64" => 1,
            "bf16" => 2,
            _ => 4,
        };
        (64 * elements_per_lane / (m * k)).max(1)
    }

    /// Multiplications of one SIMD in a cycle. `elements` is the size of one block of the first input.
    fn products_per_cycle(&self, input: &str, elements: u32, blocks: u32) -> Option<u32> {
        // gfx950 runs its new, deeper shapes at twice the rate.
        let doubled = |narrow: u32| if elements * blocks > narrow { 2 } else { 1 };
        Some(match (self.target.set, input.split('_').next()?) {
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
                let word = self.words[self.size() / 4 - 2..].first_chunk::<2>()?;
                // Formats from 2 on have six or four bits.
                if word[0] >> 8 & 7 >= 2 && word[1] >> 29 >= 2 { 2048 } else { 1024 }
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
}
