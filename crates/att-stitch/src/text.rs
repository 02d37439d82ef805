//! Classifying an instruction by its assembly text.

use att_records::Generation;

use crate::line::branch_bytes;
use crate::{Line, LineClass};

/// Mnemonic prefixes. A scalar instruction that has none of them is arithmetic.
#[rustfmt::skip]
const PREFIXES: [(LineClass, &[&str]); 7] = [
    (LineClass::Skip, &["s_delay", "s_wait_alu", "s_wait_dep", "s_set_vgpr", "buffer_nop"]),
    (LineClass::Immediate, &[
        "s_wait", "s_barrier", "s_clause", "s_decperfl", "s_incperfl", "s_endpgm", "s_icache_inv",
        "s_inst_prefetch", "s_monitor", "s_nop", "s_sendmsg", "s_set_inst", "s_sethalt",
        "s_setkill", "s_setprio ", "s_setvskip", "s_sleep", "s_trap", "s_ttrace", "s_version",
        "s_wakeup",
    ]),
    (LineClass::Smem, &[
        "s_atc", "s_atomic", "s_buffer", "s_dcache", "s_gl1_inv", "s_load", "s_memrealtime",
        "s_memtime", "s_prefetch", "s_scratch", "s_store",
    ]),
    (LineClass::Bvh, &["image_bvh"]),
    (LineClass::Vmem, &[
        "buffer_", "tbuffer_", "global_", "scratch_", "cluster_", "tensor_", "dds_", "image_",
    ]),
    (LineClass::Flat, &["flat_"]),
    (LineClass::Lds, &["ds_", "lds_"]),
];

impl Line {
    /// An instruction of `size` bytes, classified by its text in LLVM's syntax.
    ///
    /// Returns `None` for a branch whose operand is not a number, such as a label.
    pub fn from_text(text: &str, size: u64, generation: Generation) -> Option<Self> {
        let text = text.trim_start();
        let mnemonic = text.split(' ').next().unwrap_or_default();
        let class = classify(text, mnemonic, generation);
        let line = Self::new(class, mnemonic, size, generation);
        match class {
            LineClass::Branch => Some(line.with_branch_offset(branch_offset(text)?)),
            _ => Some(line),
        }
    }
}

fn classify(text: &str, mnemonic: &str, generation: Generation) -> LineClass {
    if text.starts_with("v_") {
        return LineClass::Valu;
    }
    if mnemonic.contains("branch") {
        return LineClass::Branch;
    }
    if generation.major() == 12 && text.starts_with("ds_bvh") {
        return LineClass::Bvh;
    }
    // Comparing one byte first is much faster.
    let fits = |prefix: &str| {
        prefix.as_bytes().get(2) == text.as_bytes().get(2) && text.starts_with(prefix)
    };
    match PREFIXES.iter().find(|(_, prefixes)| prefixes.iter().any(|prefix| fits(prefix))) {
        Some(&(class, _)) => class,
        None if text.starts_with("s_") => LineClass::Salu,
        None => LineClass::Unknown,
    }
}

/// The last operand counts words from the end of a 4-byte branch, as a 16-bit two's complement.
fn branch_offset(text: &str) -> Option<i64> {
    let (_, operand) = text.trim_end().rsplit_once(' ')?;
    let (sign, digits) = match operand.strip_prefix('-') {
        Some(digits) => (-1, digits),
        None => (1, operand.strip_prefix('+').unwrap_or(operand)),
    };
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |digits| (16, digits));
    let length = digits.find(|c: char| !c.is_digit(radix)).unwrap_or(digits.len());
    let words = sign * i64::from(i32::from_str_radix(&digits[..length], radix).ok()?);
    let is_complement = words > i16::MAX.into();
    Some(branch_bytes(if is_complement { words - (1 << i16::BITS) } else { words }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> Option<Line> {
        Line::from_text(text, 4, Generation::Gfx11)
    }

    #[test]
    fn branch_operands() {
        let offset = |text| line(text).and_then(|line| line.branch_offset());
        assert_eq!(offset("s_cbranch_scc1 65533"), Some(-8));
        assert_eq!(offset("s_cbranch_scc1 -3"), Some(-8));
        assert_eq!(offset("s_branch 0x10"), Some(68));
        assert_eq!(offset("s_branch 2 "), Some(12));
        assert_eq!(line("s_branch label_7"), None);
        assert_eq!(line("s_cbranch_join s4"), None);
        assert_eq!(line("s_branch 99999999999"), None);
    }

    #[test]
    fn near_namesakes_differ() {
        for (text, class) in [
            ("s_setprio 1", LineClass::Immediate),
            ("s_setprio_inc_wg 1", LineClass::Salu),
            ("s_wait_alu 0xfffe", LineClass::Skip),
            ("s_waitcnt_depctr 0xfffe", LineClass::Immediate),
            ("buffer_nop", LineClass::Skip),
            ("buffer_gl0_inv", LineClass::Vmem),
            ("image_bvh_intersect_ray v[0:3]", LineClass::Bvh),
            ("ds_bvh_stack_rtn_b32 v0", LineClass::Lds),
            ("exp mrt0 v0, v1, v2, v3 done", LineClass::Unknown),
        ] {
            assert_eq!(line(text).unwrap().class(), class, "{text}");
        }
        let gfx12 = Line::from_text("ds_bvh_stack_push4_pop1_rtn_b32 v0", 8, Generation::Gfx12);
        assert_eq!(gfx12.unwrap().class(), LineClass::Bvh);
    }
}
