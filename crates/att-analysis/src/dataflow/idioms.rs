//! The rows of instructions into which compilers turn one operation of the source.
//!
//! Schedulers interleave those rows with other work, so they are found along the flow of values and not by their
//! order. A row is all that lies between its *first* kind of instruction and its *last*.

use std::collections::{BTreeMap, HashMap};

use super::Dataflow;

/// No row has a longer chain.
const MAX_DEPTH: usize = 16;

/// What a compiler adds so that an operation is right for every input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Idiom {
    /// Scales the argument and the result of `exp2`, for results too small to be normal numbers.
    Exp2Guard,
    /// Splits the argument of `exp` into a whole number and a rest.
    ExpReduction,
    /// Refines a reciprocal into a correctly rounded quotient.
    FloatDivision,
    /// The same for a square root.
    SquareRoot,
    /// Divides whole numbers by way of a reciprocal.
    IntegerDivision,
    /// Rounds to bf16 with integer arithmetic.
    Bf16Rounding,
}

/// All are beginnings of mnemonics.
struct Pattern {
    idiom: Idiom,
    first: &'static [&'static str],
    between: &'static [&'static str],
    last: &'static [&'static str],
    /// The row has one of each of these.
    required: &'static [&'static [&'static str]],
    /// The operation itself, which the fastest form needs too.
    kept: &'static [&'static str],
}

const SELECT: &str = "v_cndmask";

const PATTERNS: [Pattern; 6] = [
    Pattern {
        idiom: Idiom::Exp2Guard,
        first: &["v_cmp_gt_f32", "v_cmp_lt_f32"],
        between: &[SELECT, "v_add_f32", "v_exp_f32"],
        // Before version 20, LLVM scaled the result with a multiplication.
        last: &["v_ldexp_f32", "v_mul_f32"],
        required: &[&["v_exp_f32"], &["v_add_f32"], &[SELECT]],
        kept: &["v_exp_f32"],
    },
    Pattern {
        idiom: Idiom::ExpReduction,
        first: &["v_mul_f32", "v_cmp_ngt_f32", "v_cmp_nlt_f32"],
        between: &[
            SELECT,
            "v_ldexp_f32",
            "v_exp_f32",
            "v_rndne_f32",
            "v_cvt_i32_f32",
            "v_sub_f32",
            "v_add_f32",
            "v_fma",
        ],
        last: &[SELECT],
        required: &[&["v_exp_f32"], &["v_rndne_f32"], &["v_cmp_ngt_f32", "v_cmp_nlt_f32"]],
        kept: &["v_exp_f32", "v_mul_f32"],
    },
    Pattern {
        idiom: Idiom::FloatDivision,
        first: &["v_div_scale"],
        between: &["v_rcp_f", "v_fma", "v_mul_f", "v_div_fmas"],
        last: &["v_div_fixup"],
        required: &[&["v_div_fmas"]],
        kept: &["v_rcp_f", "v_mul_f"],
    },
    Pattern {
        idiom: Idiom::SquareRoot,
        first: &["v_sqrt_f32"],
        between: &[
            SELECT,
            "v_add_u32",
            "v_add_nc_u32",
            "v_fma_f32",
            "v_cmp_ge_f32",
            "v_cmp_lt_f32",
            "v_mul_f32",
        ],
        last: &[SELECT],
        required: &[&["v_add_u32", "v_add_nc_u32"], &["v_fma_f32"], &["v_cmp_ge_f32"]],
        kept: &["v_sqrt_f32"],
    },
    Pattern {
        idiom: Idiom::IntegerDivision,
        first: &["v_mul_hi_u32", "s_mul_hi_u32"],
        between: &[
            SELECT,
            "v_mul_lo_u32",
            "v_sub_",
            "v_subrev_",
            "v_add_u32",
            "v_add_nc_u32",
            "v_cmp_ge_u32",
            "v_cmp_le_u32",
            "s_cselect",
            "s_mul_i32",
            "s_sub_",
            "s_add_",
            "s_cmp_ge_u32",
        ],
        last: &[SELECT, "s_cselect"],
        required: &[
            &["v_mul_lo_u32", "s_mul_i32"],
            &["v_cmp_ge_u32", "v_cmp_le_u32", "s_cmp_ge_u32"],
        ],
        kept: &["v_mul_hi_u32", "s_mul_hi_u32"],
    },
    Pattern {
        idiom: Idiom::Bf16Rounding,
        first: &["v_bfe_u32", "v_cmp_u_f32", "v_cmp_o_f32", "v_or_b32"],
        between: &["v_add3_u32", "v_lshrrev_b32"],
        last: &[SELECT],
        required: &[&["v_bfe_u32"], &["v_add3_u32"], &["v_cmp_u_f32", "v_cmp_o_f32"]],
        kept: &[],
    },
];

impl Dataflow {
    /// The steps that would go if the fastest form of each operation were used.
    pub(super) fn idioms(&self) -> BTreeMap<usize, Idiom> {
        let mut found = BTreeMap::new();
        for pattern in &PATTERNS {
            // Most kernels have none of the rarer instructions, and are spared the search.
            if !pattern
                .required
                .iter()
                .all(|starts| self.steps.iter().any(|step| step.is_any(starts)))
            {
                continue;
            }
            for last in
                (0..self.steps.len()).filter(|&index| self.steps[index].is_any(pattern.last))
            {
                let row = self.row_ending_at(last, pattern);
                let has =
                    |starts: &&[&str]| row.iter().any(|&index| self.steps[index].is_any(starts));
                if pattern.required.iter().all(has) {
                    let added =
                        row.into_iter().filter(|&index| !self.steps[index].is_any(pattern.kept));
                    added.for_each(|index| _ = found.entry(index).or_insert(pattern.idiom));
                }
            }
        }
        found
    }

    fn row_ending_at(&self, last: usize, pattern: &Pattern) -> Vec<usize> {
        let mut judged = HashMap::new();
        if !self.comes_from_first(last, pattern, 0, &mut judged) {
            return Vec::new();
        }
        judged
            .into_iter()
            .filter(|&(_, is_in_row)| is_in_row)
            .map(|(index, _)| index)
            .chain([last])
            .collect()
    }

    /// Whether any input of the step is in the row. `judged` gets that for each step that is looked at.
    fn comes_from_first(
        &self,
        index: usize,
        pattern: &Pattern,
        depth: usize,
        judged: &mut HashMap<usize, bool>,
    ) -> bool {
        let mut has_any = false;
        for input in self.steps[index].earlier_inputs() {
            let step = &self.steps[input];
            let is_in_row = judged.get(&input).copied().unwrap_or_else(|| {
                let may_pass = depth < MAX_DEPTH && step.is_any(pattern.between);
                step.is_any(pattern.first)
                    || may_pass && self.comes_from_first(input, pattern, depth + 1, judged)
            });
            judged.insert(input, is_in_row);
            has_any |= is_in_row;
        }
        has_any
    }
}
