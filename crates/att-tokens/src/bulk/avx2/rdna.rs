//! The first stage of gfx10 to gfx1250: a move from every position of a slice.
//!
//! A token's length and delta follow from its first two nibbles, and a byte shuffle looks up 32
//! nibbles in a table of sixteen at once.

use std::arch::x86_64::*;

use super::{load, store, table};
use crate::bulk::prefetch;
use crate::bulk::rdna::steps::{Moves, Rules, SLICE_BYTES, Slice};

/// Works through 64 positions at a time. It fills the cycles only if `TIMED`, and the leads only
/// if it also `FINDS` tokens.
#[target_feature(enable = "avx2")]
pub(super) fn find_moves<const TIMED: bool, const FINDS: bool>(
    slice: &Slice,
    rules: &Rules,
    moves: &mut Moves,
) {
    let usual_lengths = table(&rules.usual_lengths);
    let biases = table(&rules.biases);
    let wanted = table(&rules.wanted);
    let masks = [table(&rules.masks[0]), table(&rules.masks[1]), table(&rules.masks[2])];
    for offset in (0..SLICE_BYTES).step_by(32) {
        prefetch(slice, offset + 2 * SLICE_BYTES);
        // Unpacking works within halves, so the quarters are put in the order that undoes it.
        let in_order = |bytes| _mm256_permute4x64_epi64::<0b11_01_10_00>(load(bytes));
        let bytes = in_order(&slice[offset..]);
        let low = low_nibbles(bytes);
        let high = high_nibbles(bytes);
        let next = low_nibbles(in_order(&slice[offset + 1..]));
        // The first and the second nibble of a token at each position.
        let firsts = [_mm256_unpacklo_epi8(low, high), _mm256_unpackhi_epi8(low, high)];
        let seconds = [_mm256_unpacklo_epi8(high, next), _mm256_unpackhi_epi8(high, next)];
        let mut left = _mm256_shuffle_epi8(usual_lengths, firsts[0]);
        let mut right = _mm256_shuffle_epi8(usual_lengths, firsts[1]);
        for &first in &rules.exceptions {
            let row = table(&rules.lengths[usize::from(first % 16)]);
            let first = _mm256_set1_epi8(first as i8);
            let except = |lengths, half: usize| {
                let applies = _mm256_cmpeq_epi8(firsts[half], first);
                _mm256_blendv_epi8(lengths, _mm256_shuffle_epi8(row, seconds[half]), applies)
            };
            left = except(left, 0);
            right = except(right, 1);
        }
        for (half, lengths) in [left, right].into_iter().enumerate() {
            let part =
                |masks| _mm256_and_si256(_mm256_shuffle_epi8(masks, firsts[half]), seconds[half]);
            let doubled = part(masks[0]);
            let plain = part(masks[1]);
            let halved = part(masks[2]);
            // The halved part is even, so no bit crosses into the byte below.
            let rest = _mm256_add_epi8(plain, _mm256_srli_epi16::<1>(halved));
            let delta = _mm256_add_epi8(_mm256_add_epi8(doubled, doubled), rest);
            let cycles = _mm256_add_epi8(delta, _mm256_shuffle_epi8(biases, firsts[half]));
            let is_quick = _mm256_cmpgt_epi8(lengths, _mm256_setzero_si256());
            let found = _mm256_and_si256(_mm256_shuffle_epi8(wanted, firsts[half]), is_quick);
            let [steps, cycles, leads] = join::<FINDS>(lengths, cycles, found);
            let position = 2 * offset + 32 * half;
            store(&mut moves.steps[position..], steps);
            if TIMED {
                store(&mut moves.cycles[position..], cycles);
            }
            if FINDS {
                store(&mut moves.leads[position..], leads);
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn low_nibbles(bytes: __m256i) -> __m256i {
    _mm256_and_si256(bytes, _mm256_set1_epi8(15))
}

#[inline]
#[target_feature(enable = "avx2")]
fn high_nibbles(bytes: __m256i) -> __m256i {
    low_nibbles(_mm256_srli_epi16::<4>(bytes))
}

/// Turns single tokens into moves within each sixteen positions, by doubling how many unwanted
/// tokens a position has passed. Without `FINDS`, no token is `found`.
#[inline]
#[target_feature(enable = "avx2")]
fn join<const FINDS: bool>(lengths: __m256i, cycles: __m256i, found: __m256i) -> [__m256i; 3] {
    let positions = table(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
    // A target past the sixteen gets its top bit set, and so looks up 0.
    const TO_TOP_BIT: i8 = 0x70;
    let at = |values, targets| {
        _mm256_shuffle_epi8(values, _mm256_add_epi8(targets, _mm256_set1_epi8(TO_TOP_BIT)))
    };
    let is_found = _mm256_cmpgt_epi8(_mm256_setzero_si256(), found);
    let passed = if FINDS { _mm256_andnot_si256(is_found, lengths) } else { lengths };
    let mut targets = _mm256_add_epi8(positions, passed);
    let mut elapsed = _mm256_and_si256(_mm256_cmpgt_epi8(passed, _mm256_setzero_si256()), cycles);
    for _ in 0..if FINDS { 2 } else { 3 } {
        elapsed = _mm256_add_epi8(elapsed, at(elapsed, targets));
        targets = _mm256_max_epu8(targets, at(targets, targets));
    }
    let leads = _mm256_sub_epi8(targets, positions);
    if !FINDS {
        return [leads, elapsed, leads];
    }
    [
        _mm256_add_epi8(leads, at(_mm256_and_si256(is_found, lengths), targets)),
        _mm256_add_epi8(elapsed, at(_mm256_and_si256(is_found, cycles), targets)),
        _mm256_or_si256(leads, at(found, targets)),
    ]
}
