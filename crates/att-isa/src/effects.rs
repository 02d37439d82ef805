//! What an instruction occupies, starts and waits for.

use crate::{Class, Instruction, Target, matrix};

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

/// What an instruction occupies, starts and waits for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// What runs it, or `None` for what is no instruction.
    pub unit: Option<Unit>,
    /// The counters that it raises until it completes.
    pub raises: Vec<Counter>,
    /// The counters that it waits on, each with the count to which it must fall.
    pub waits: Vec<(Counter, u32)>,
    /// For how many cycles a matrix instruction holds the matrix unit, where that is known.
    pub matrix_cycles: Option<u32>,
    /// Whether vector instructions cannot run in those cycles.
    pub excludes_vector: bool,
}

impl Effects {
    /// Those of an instruction in LLVM's syntax.
    pub fn of_text(text: &str, target: Target) -> Self {
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        let text = Text { mnemonic, operands, target };
        let shape = matrix::MatrixShape::of(mnemonic, target);
        Self {
            unit: text.unit(),
            raises: text.raises(),
            waits: text.waits(),
            matrix_cycles: shape.as_ref().and_then(|shape| shape.cycles(operands)),
            excludes_vector: shape.is_some_and(|shape| shape.excludes_vector()),
        }
    }
}

impl Instruction {
    /// What it occupies, starts and waits for. Of an unknown opcode, that is what its format settles.
    pub fn effects(&self) -> Effects {
        // Most instructions are plain vector arithmetic, and are spared the printing.
        let is_plain = self.class() == Class::Valu && !matrix::is_matrix(self.mnemonic());
        if self.is_known() && !is_plain {
            return Effects::of_text(&self.to_string(), self.target);
        }
        // Any instruction of the same class stands in for it.
        let stand_in = match self.class() {
            Class::Valu => "v_nop",
            Class::Salu => "s_mov_b32",
            Class::Smem => "s_load_b32",
            Class::Vmem => "global_load_b32",
            Class::Flat => "flat_load_b32",
            Class::Lds => "ds_load_b32",
            Class::Immediate => "s_nop",
            _ => return Effects::default(),
        };
        let mut effects = Effects::of_text(stand_in, self.target);
        // From gfx10 on, stores have a counter of their own, and this may be one.
        effects.raises.retain(|&counter| counter != Counter::Load || self.target.major() == 9);
        effects
    }
}

struct Text<'a> {
    mnemonic: &'a str,
    operands: &'a str,
    target: Target,
}

impl Text<'_> {
    fn unit(&self) -> Option<Unit> {
        let starts = |prefix: &str| self.mnemonic.starts_with(prefix);
        Some(match Class::of(self.mnemonic, self.target) {
            Class::Valu if matrix::is_matrix(self.mnemonic) => Unit::Matrix,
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

    fn raises(&self) -> Vec<Counter> {
        let has = |part: &str| self.mnemonic.contains(part);
        let is_split = self.target.major() >= 12;
        let lds = if is_split { Counter::Lds } else { Counter::Lgkm };
        let scalar = if is_split { Counter::Scalar } else { Counter::Lgkm };
        let first = match self.unit() {
            _ if has("prefetch") || has("_nop") => None,
            Some(Unit::VectorMemory) => self.memory_counter(),
            Some(Unit::Lds) if has("param_load") || has("direct_load") => Some(Counter::Export),
            Some(Unit::Lds) if has("_async_") => Some(Counter::Async),
            Some(Unit::Lds) => Some(lds),
            Some(Unit::Export) => Some(Counter::Export),
            Some(Unit::ScalarMemory) => Some(scalar),
            _ if has("s_sendmsg") || has("s_get_barrier_state") || has("signal_isfirst") => {
                Some(scalar)
            }
            _ => None,
        };
        match first {
            // A flat address can lie in the local data share.
            Some(first) if Class::of(self.mnemonic, self.target) == Class::Flat => vec![first, lds],
            _ => Vec::from_iter(first),
        }
    }

    fn memory_counter(&self) -> Option<Counter> {
        let has = |part: &str| self.mnemonic.contains(part);
        // The lowest bit of an atomic's temporal hint asks for the old value. LLVM prints the hints
        // that have no name as numbers. The `RT` in a name means "regular temporal".
        let returns = || {
            [" glc", "RETURN", "th:0x5", "th:0x7"].iter().any(|mark| self.operands.contains(mark))
        };
        Some(match self.target.major() {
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

    fn waits(&self) -> Vec<(Counter, u32)> {
        let mnemonic = self.mnemonic;
        let last = self.operands.rsplit(' ').next().unwrap_or_default();
        let operand = last
            .strip_prefix("0x")
            .map_or(last.parse(), |digits| u32::from_str_radix(digits, 16))
            .unwrap_or(0);
        let named = |name: &str| {
            SEPARATE_WAITS.iter().find(|(own, _)| *own == name).map(|&(_, counter)| counter)
        };
        let names = mnemonic
            .strip_prefix("s_waitcnt_")
            .or(mnemonic.strip_prefix("s_wait_"))
            .unwrap_or_default();
        match (mnemonic, names.split_once('_')) {
            ("s_waitcnt", _) => {
                let counts = self
                    .operands
                    .split(' ')
                    .filter_map(|count| count.strip_suffix(')')?.split_once('('));
                counts
                    .filter_map(|(name, count)| Some((named(name)?, count.parse().ok()?)))
                    .collect()
            }
            ("s_wait_idle", _) => {
                let all: std::collections::BTreeSet<Counter> =
                    SEPARATE_WAITS.iter().map(|&(_, counter)| counter).collect();
                all.into_iter().map(|counter| (counter, 0)).collect()
            }
            // Such as `s_wait_loadcnt_dscnt`, with a count in each byte of its operand.
            (_, Some((first, second))) => [(first, operand >> 8), (second, operand)]
                .into_iter()
                .filter_map(|(name, count)| Some((named(name)?, count & 63)))
                .collect(),
            _ => Vec::from_iter(named(names).map(|counter| (counter, operand))),
        }
    }
}
