//! The registers that an instruction reads and writes, from its text in LLVM's syntax.

/// No operand has more registers. A listing can claim any number.
const MAX_REGISTERS_PER_OPERAND: usize = 64;

/// How a mnemonic can end to say which encoding it has.
const ENCODINGS: [&str; 4] = ["_dpp", "_sdwa", "_e32", "_e64"];

/// Scalar arithmetic that leaves `scc` as it is, without its `s_`.
const KEEPS_SCC: [&str; 11] =
    ["mov", "cmov", "mul", "cselect", "getpc", "getreg", "pack", "bfm", "sext", "brev", "bitset"];

/// Scalar instructions that read `scc`, and those that write no register.
const READS_SCC: [&str; 7] =
    ["addc", "subb", "add_co_ci", "sub_co_ci", "cselect", "cmov", "cbranch_scc"];
const WITHOUT_RESULT: [&str; 15] = [
    "branch", "cbranch", "wait", "nop", "sleep", "barrier", "set", "sendmsg", "endpgm", "delay",
    "clause", "store", "prefetch", "ttrace", "trap",
];

/// Parts of the mnemonics whose second operand is a result too, mostly a carry.
const TWO_RESULTS: [&str; 5] = ["_co_", "v_div_scale", "v_mad_u64", "v_mad_i64", "swap_b"];

/// Parts of the mnemonics that keep some of the old value of their result, or add to it.
const UPDATES: [&str; 12] = [
    "_fmac",
    "_mac_",
    "smfmac",
    "swmmac",
    "2c_",
    "4c_",
    "8c_",
    "writelane",
    "s_addk",
    "s_mulk",
    "s_cmov",
    "swap_b",
];

/// One register of 32 bits, or one of the special ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Register {
    /// `v0` and so on.
    Vector(u16),
    /// `a0` and so on.
    Accumulator(u16),
    /// `s0` and so on.
    Scalar(u16),
    /// Either half of `vcc`.
    Vcc,
    /// Either half of `exec`.
    Exec,
    /// `m0`
    M0,
    /// `scc`
    Scc,
}

impl Register {
    /// Those that `text` names, as `v4`, `v4.h`, `a[0:3]` or `vcc_lo`, in order.
    pub fn named_in(text: &str) -> impl Iterator<Item = Self> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_[:".contains(c));
        words.filter_map(Self::of_word).flatten()
    }

    fn of_word(word: &str) -> Option<impl Iterator<Item = Self>> {
        let (new, numbers): (fn(u16) -> Self, &str) = match word {
            "vcc" | "vcc_lo" | "vcc_hi" => (|_| Self::Vcc, "0"),
            "exec" | "exec_lo" | "exec_hi" => (|_| Self::Exec, "0"),
            "m0" => (|_| Self::M0, "0"),
            _ => match word.split_at_checked(1)? {
                ("v", numbers) => (Self::Vector, numbers),
                ("a", numbers) => (Self::Accumulator, numbers),
                ("s", numbers) => (Self::Scalar, numbers),
                _ => return None,
            },
        };
        let numbers = numbers.trim_start_matches('[');
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        Some((first.parse().ok()?..=last.parse().ok()?).take(MAX_REGISTERS_PER_OPERAND).map(new))
    }
}

/// The mnemonic of an instruction's text, without the ending that names its encoding.
///
/// ```
/// assert_eq!(att_isa::stem("v_add_f32_e64_dpp v0, v1, v2 row_shr:1"), "v_add_f32");
/// ```
pub fn stem(text: &str) -> &str {
    let mnemonic = text.split(' ').next().unwrap_or_default();
    ENCODINGS.iter().fold(mnemonic, |rest, ending| rest.strip_suffix(ending).unwrap_or(rest))
}

/// The registers of one instruction. That every vector instruction goes by `exec` is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operands {
    /// Those that get its results.
    pub written: Vec<Register>,
    /// Those that it computes with. For a memory instruction they make up the address.
    pub read: Vec<Register>,
    /// Those whose values a memory instruction sends away.
    pub stored: Vec<Register>,
}

impl Operands {
    /// Those of the instruction with this text, or of a pair that is issued together.
    pub fn of(text: &str) -> Self {
        let mut operands = Self::default();
        for half in text.split(" :: ") {
            let (mnemonic, rest) = half.split_once(' ').unwrap_or((half, ""));
            let roles = OperandRoles::of(mnemonic, rest);
            for (index, operand) in rest.split(", ").enumerate() {
                let registers = || Register::named_in(operand);
                if index < roles.results {
                    operands.written.extend(registers());
                }
                if roles.data.contains(&index) {
                    operands.stored.extend(registers());
                } else if index >= roles.results || roles.updates {
                    operands.read.extend(registers());
                }
            }
            operands.add_unnamed(mnemonic, rest, roles.results);
        }
        operands
    }

    fn add_unnamed(&mut self, mnemonic: &str, operands: &str, results: usize) {
        if mnemonic.starts_with("v_cmpx") || mnemonic.contains("saveexec") {
            self.written.push(Register::Exec);
            self.read.push(Register::Exec);
        }
        if ["v_div_fmas", "v_dual_cndmask", "s_cbranch_vcc"]
            .iter()
            .any(|start| mnemonic.starts_with(start))
        {
            self.read.push(Register::Vcc);
        }
        if mnemonic.starts_with("s_cbranch_exec") {
            self.read.push(Register::Exec);
        }
        if is_load_into_lds(mnemonic, operands) {
            self.read.push(Register::M0);
        }
        let Some(name) = mnemonic.strip_prefix("s_") else { return };
        let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        if is_among(&READS_SCC) {
            self.read.push(Register::Scc);
        }
        let is_arithmetic = results > 0 && !name.contains("load") && !is_among(&KEEPS_SCC);
        if is_arithmetic || is_among(&["cmp", "bitcmp"]) {
            self.written.push(Register::Scc);
        }
    }

    /// Whether the instruction with this text loads from memory straight into LDS.
    pub fn is_load_into_lds(text: &str) -> bool {
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        is_load_into_lds(mnemonic, operands)
    }
}

fn is_load_into_lds(mnemonic: &str, operands: &str) -> bool {
    mnemonic.contains("_load") && (mnemonic.contains("_lds") || operands.ends_with(" lds"))
}

/// What the operands of an instruction are for, by their places.
struct OperandRoles {
    /// So many at the start are written.
    results: usize,
    /// Whether those are read too.
    updates: bool,
    /// These are stored.
    data: std::ops::Range<usize>,
}

impl OperandRoles {
    fn of(mnemonic: &str, operands: &str) -> Self {
        let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
        let plain = |results: usize| Self { results, updates: false, data: 0..0 };
        let returns =
            operands.contains(" glc") || operands.contains(" sc0") || operands.contains("RETURN");
        let (family, name) = mnemonic.split_once('_').unwrap_or_default();
        match family {
            "s" if WITHOUT_RESULT.iter().any(|start| name.starts_with(start)) => plain(0),
            "s" if has(&["s_cmp", "s_bitcmp"]) => plain(0),
            "s" => Self { updates: has(&UPDATES), ..plain(1) },
            // From gfx10 on it names no result, and before that the result is rarely used.
            "v" if name.starts_with("cmpx") => plain(0),
            "v" => Self { updates: has(&UPDATES), ..plain(if has(&TWO_RESULTS) { 2 } else { 1 }) },
            _ if is_load_into_lds(mnemonic, operands) => plain(0),
            _ if has(&["_load", "_read", "_sample", "_gather", "permute", "swizzle"]) => plain(1),
            "ds" if has(&["_rtn"]) => Self { data: 2..usize::MAX, ..plain(1) },
            "ds" => Self { data: 1..usize::MAX, ..plain(0) },
            "global" | "flat" | "scratch" if has(&["_atomic"]) && returns => {
                Self { data: 2..3, ..plain(1) }
            }
            "global" | "flat" | "scratch" => Self { data: 1..2, ..plain(0) },
            _ => Self { data: 0..1, ..plain(usize::from(has(&["_atomic"]) && returns)) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operand_has_its_role() {
        for (text, written, read, stored) in [
            ("v_fmac_f32_e32 v4, v6, v5", "v4", "v4 v6 v5", ""),
            ("v_add_co_u32_e32 v0, vcc, s2, v1", "v0 vcc", "s2 v1", ""),
            ("v_dual_mov_b32 v0, v1 :: v_dual_cndmask_b32 v3, v4, v5", "v0 v3", "v1 v4 v5 vcc", ""),
            ("v_mfma_f32_4x4x1f32 a[0:1], v2, v3, a[0:1]", "a0 a1", "v2 v3 a0 a1", ""),
            ("v_cmpx_gt_u32_e32 s2, v0", "exec", "s2 v0 exec", ""),
            ("s_mov_b32 m0, s4", "m0", "s4", ""),
            ("s_load_dwordx2 s[2:3], s[0:1], 0x10", "s2 s3", "s0 s1", ""),
            ("buffer_load_dword v1, s[8:9], 0 offen sc0 lds", "", "v1 s8 s9 m0", ""),
            ("buffer_store_dword v0, v1, s[8:9], 0 offen", "", "v1 s8 s9", "v0"),
            ("global_store_dword v0, v1, s[8:9]", "", "v0 s8 s9", "v1"),
            ("global_atomic_add v2, v0, v1, s[8:9] sc0", "v2", "v0 s8 s9", "v1"),
            ("ds_write2_b32 v0, v1, v2 offset1:4", "", "v0", "v1 v2"),
            ("s_waitcnt vmcnt(0)", "", "", ""),
        ] {
            let [written, read, stored] =
                [written, read, stored].map(|names| Register::named_in(names).collect());
            assert_eq!(Operands::of(text), Operands { written, read, stored }, "{text}");
        }
    }

    #[test]
    fn scalar_arithmetic_passes_on_its_condition() {
        assert_eq!(Operands::of("s_cmp_lt_i32 s0, 4").written, [Register::Scc]);
        assert_eq!(Operands::of("s_cbranch_scc1 65533").read, [Register::Scc]);
        assert_eq!(Operands::of("s_addc_u32 s1, s1, 0").read, [Register::Scalar(1), Register::Scc]);
    }
}
