//! Turning gfx9 tokens into the entries of a tape.

use std::arch::x86_64::*;

use super::{load, members, store};
use crate::bulk::gfx9::Hits;
use crate::bulk::gfx9::entries::{ASIDE, STATUS_BITS, Spread};
use crate::bulk::prefetch_to_write;
use crate::gfx9::Kind;

/// Takes eight of `count` hits at a time while there is room, and returns how many it took. A group
/// goes the scalar way if it has an ISSUE token with more than two statuses.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn spread_hits(hits: &Hits, count: usize, spread: &mut Spread<'_>) -> usize {
    let all = |value: u32| _mm256_set1_epi32(value as i32);
    for index in (0..count / 8).map(|group| 8 * group) {
        let (bits, places) = (load(&hits.bits[index..]), load(&hits.places[index..]));
        let kinds = _mm256_and_si256(bits, all(15));
        let is_issue = _mm256_cmpeq_epi32(kinds, all(Kind::Issue as u32));
        let is_inst = _mm256_cmpeq_epi32(kinds, all(Kind::Inst as u32));
        let statuses = _mm256_and_si256(_mm256_srli_epi32::<8>(bits), is_issue);
        let set = _mm256_or_si256(statuses, _mm256_srli_epi32::<1>(statuses));
        let (first, later) = split_lowest(_mm256_and_si256(set, all(STATUS_BITS)));
        let (second, rest) = split_lowest(later);
        if _mm256_testz_si256(rest, rest) == 0 {
            for index in index..index + 8 {
                spread.add(hits, index);
            }
            continue;
        }
        let simds = _mm256_slli_epi32::<4>(_mm256_and_si256(bits, all(3 << 5)));
        let common = _mm256_or_si256(simds, all(Kind::Issue as u32));
        let (first, second) = (codes(first, statuses, common), codes(second, statuses, common));
        let whole = _mm256_blendv_epi8(all(ASIDE), _mm256_and_si256(bits, all(0xffff)), is_inst);
        let first = _mm256_blendv_epi8(whole, first, is_issue);
        let Some(room) = spread.entries[spread.written..].first_chunk_mut::<16>() else {
            return index;
        };
        prefetch_to_write(room, 128);
        prefetch_to_write(room, 128 + 8);
        let mut written = 0;
        for (half, pairs) in interleave(first, second).into_iter().enumerate() {
            let kept = !_mm256_movemask_ps(_mm256_castsi256_ps(pairs)) as u8;
            let lanes = members(kept);
            let tokens = _mm256_add_epi32(_mm256_srli_epi32::<1>(lanes), all(4 * half as u32));
            let [low, high] = interleave(
                _mm256_permutevar8x32_epi32(pairs, lanes),
                _mm256_permutevar8x32_epi32(places, tokens),
            );
            store(&mut room[written..], low);
            store(&mut room[written + 4..], high);
            written += kept.count_ones() as usize;
        }
        spread.written += written;
        let is_common = _mm256_castsi256_ps(_mm256_or_si256(is_issue, is_inst));
        let mut rare = !_mm256_movemask_ps(is_common) as u8;
        while rare != 0 {
            spread.rare.push(hits.places[index + rare.trailing_zeros() as usize]);
            rare &= rare - 1;
        }
    }
    count / 8 * 8
}

/// The lanes of `even` and `odd` in turn.
#[inline]
#[target_feature(enable = "avx2")]
fn interleave(even: __m256i, odd: __m256i) -> [__m256i; 2] {
    let (low, high) = (_mm256_unpacklo_epi32(even, odd), _mm256_unpackhi_epi32(even, odd));
    [_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)]
}

/// The lowest set bit of each lane, and the others.
#[inline]
#[target_feature(enable = "avx2")]
fn split_lowest(sets: __m256i) -> (__m256i, __m256i) {
    let others = _mm256_and_si256(sets, _mm256_sub_epi32(sets, _mm256_set1_epi32(1)));
    (_mm256_xor_si256(sets, others), others)
}

/// The code of the status at each lane's one `bit`. It is negative where there is no bit.
#[inline]
#[target_feature(enable = "avx2")]
fn codes(bit: __m256i, statuses: __m256i, common: __m256i) -> __m256i {
    // The exponent of a power of two is its position.
    let exponent = _mm256_srli_epi32::<23>(_mm256_castps_si256(_mm256_cvtepi32_ps(bit)));
    let shift = _mm256_sub_epi32(exponent, _mm256_set1_epi32(127));
    let status = _mm256_and_si256(_mm256_srlv_epi32(statuses, shift), _mm256_set1_epi32(3));
    let own = _mm256_or_si256(_mm256_slli_epi32::<11>(status), _mm256_slli_epi32::<4>(shift));
    _mm256_or_si256(own, common)
}
