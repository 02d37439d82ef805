//! How many arithmetic operations an instruction does, as data sheets count them.

use crate::matrix::MatrixShape;
use crate::{Target, stem};

/// The operations of one lane, by the word that names the instruction.
const PER_LANE: [(&str, u64); 14] = [
    ("add", 1),
    ("sub", 1),
    ("subrev", 1),
    ("mul", 1),
    ("fma", 2),
    ("fmac", 2),
    ("fmaak", 2),
    ("fmamk", 2),
    ("mad", 2),
    ("mac", 2),
    ("madak", 2),
    ("madmk", 2),
    ("dot2", 4),
    ("dot2c", 4),
];

const FLOAT_TYPES: [&str; 4] = ["f16", "bf16", "f32", "f64"];

/// The additions and multiplications that a wave with so many `lanes` does in the instruction with this text.
/// Of vector instructions only those on floats count, and of matrix instructions all.
///
/// ```
/// use att_isa::{Target, operations};
///
/// let target = Target::from_name("gfx942").unwrap();
/// assert_eq!(operations("v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0", target, 64), 2 * 16 * 16 * 16);
/// assert_eq!(operations("v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[0:1]", target, 64), 4 * 64);
/// assert_eq!(operations("v_add_u32_e32 v0, v1, v2", target, 64), 0);
/// ```
pub fn operations(text: &str, target: Target, lanes: u32) -> u64 {
    let of_one = |text: &str| {
        let mnemonic = stem(text);
        match MatrixShape::of(mnemonic, target) {
            Some(shape) => 2 * shape.products(),
            None => per_lane(mnemonic).unwrap_or(0) * u64::from(lanes),
        }
    };
    text.split(" :: ").map(of_one).sum()
}

fn per_lane(mnemonic: &str) -> Option<u64> {
    let rest = mnemonic.strip_prefix("v_")?.trim_start_matches("dual_");
    let (values, rest) = rest.strip_prefix("pk_").map_or((1, rest), |rest| (2, rest));
    let (name, types) = rest.split_once('_')?;
    let (_, each) = PER_LANE.iter().find(|(own, _)| *own == name)?;
    types.split('_').any(|word| FLOAT_TYPES.contains(&word)).then_some(values * each)
}
