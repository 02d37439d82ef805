//! The passes that sort gfx9 hits onto a tape.
//!
//! Each tests eight hits at once, moves those that pass to the front of the vector, stores the whole
//! vector, and counts only those.

use std::arch::x86_64::*;

use super::{load, members, store};
use crate::Generation::Gfx9;
use crate::bulk::gfx9::Hits;
use crate::bulk::gfx9::recorded::STATUS_WIDTH;
use crate::gfx9::{Issue, Kind};
use crate::layout::Bits;

const SIMD: Bits = Issue::FIELDS[0].bits(Gfx9);
const STATUSES: Bits = Issue::FIELDS[1].bits(Gfx9);
const _: () =
    assert!(SIMD.width == 2 && STATUSES.width == 20, "these are ISSUE's fields, in order");

/// The bits of a token that give its kind.
const KIND: u32 = (1 << Kind::Issue.encoding().prefix_width) - 1;

#[inline]
#[target_feature(enable = "avx2")]
fn all(value: u32) -> __m256i {
    _mm256_set1_epi32(value as i32)
}

/// One bit for each lane in which the `mask` of `values` is `expected`.
#[inline]
#[target_feature(enable = "avx2")]
fn lanes_where(values: __m256i, mask: u32, expected: u32) -> u8 {
    let matches = _mm256_cmpeq_epi32(_mm256_and_si256(values, all(mask)), all(expected));
    _mm256_movemask_ps(_mm256_castsi256_ps(matches)) as u8
}

/// The hits in groups of eight places and eight tokens. Past the last hit, the tokens are ISSUE
/// tokens without a status, if [`pad`] has been called.
#[inline]
fn groups(hits: &Hits) -> impl Iterator<Item = (&[u32; 8], &[u32; 8])> {
    let length = hits.count.next_multiple_of(8);
    hits.places[..length].as_chunks().0.iter().zip(hits.bits[..length].as_chunks().0)
}

#[inline]
#[target_feature(enable = "avx2")]
fn pad(hits: &mut Hits) {
    store(&mut hits.bits[hits.count..], all(Kind::Issue as u32));
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn take_out_entries(hits: &mut Hits, entries: &mut [u64], rare: &mut Hits) -> usize {
    pad(hits);
    let mut rare_count = 0;
    let padded = hits.count.next_multiple_of(8);
    let mut issues = 0;
    let mut written = 0;
    for index in (0..padded).step_by(8) {
        let places = load(&hits.places[index..]);
        let bits = load(&hits.bits[index..]);
        let is_issue = lanes_where(bits, KIND, Kind::Issue as u32);
        let is_rare = !(is_issue | lanes_where(bits, KIND, Kind::Inst as u32));
        store(
            &mut rare.places[rare_count..],
            _mm256_permutevar8x32_epi32(places, members(is_rare)),
        );
        rare_count += is_rare.count_ones() as usize;

        let others = members(!is_issue);
        let other_bits = _mm256_permutevar8x32_epi32(bits, others);
        let other_places = _mm256_permutevar8x32_epi32(places, others);
        let low = _mm256_unpacklo_epi32(other_bits, other_places);
        let high = _mm256_unpackhi_epi32(other_bits, other_places);
        let room = &mut entries[written..written + 8];
        store(room, _mm256_permute2x128_si256::<0x20>(low, high));
        store(&mut room[4..], _mm256_permute2x128_si256::<0x31>(low, high));
        written += is_issue.count_zeros() as usize;

        // This overwrites only hits that have been read.
        let kept = members(is_issue);
        store(&mut hits.places[issues..], _mm256_permutevar8x32_epi32(places, kept));
        store(&mut hits.bits[issues..], _mm256_permutevar8x32_epi32(bits, kept));
        issues += is_issue.count_ones() as usize;
    }
    rare.count = rare_count;
    hits.count = issues - (padded - hits.count);
    pad(hits);
    written
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn select_simd(issues: &Hits, simd: u8, selected: &mut Hits) -> u32 {
    let mut union = _mm256_setzero_si256();
    let mut count = 0;
    for (places, bits) in groups(issues) {
        let bits = load(bits);
        let field = _mm256_and_si256(bits, all((SIMD.max() as u32) << SIMD.low));
        let matches = _mm256_cmpeq_epi32(field, all(u32::from(simd) << SIMD.low));
        union = _mm256_or_si256(union, _mm256_and_si256(bits, matches));
        let is_own = _mm256_movemask_ps(_mm256_castsi256_ps(matches)) as u8;
        let kept = members(is_own);
        store(&mut selected.places[count..], _mm256_permutevar8x32_epi32(load(places), kept));
        store(&mut selected.bits[count..], _mm256_permutevar8x32_epi32(bits, kept));
        count += is_own.count_ones() as usize;
    }
    selected.count = count;
    pad(selected);
    let mut lanes = [0u32; 8];
    store(&mut lanes, union);
    STATUSES.read(lanes.iter().fold(0, |union, lane| union | lane).into()) as u32
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn select_slot(issues: &Hits, slot: u8, queue: &mut [u32]) -> usize {
    let shift = all(u32::from(STATUSES.low) + STATUS_WIDTH * u32::from(slot));
    let mut written = 0;
    for (places, bits) in groups(issues) {
        let shifted = _mm256_srlv_epi32(load(bits), shift);
        let values = _mm256_and_si256(shifted, all((1 << STATUS_WIDTH) - 1));
        let is_set = _mm256_cmpgt_epi32(values, _mm256_setzero_si256());
        let is_set = _mm256_movemask_ps(_mm256_castsi256_ps(is_set)) as u8;
        let places = _mm256_slli_epi32::<{ STATUS_WIDTH as i32 }>(load(places));
        let statuses = _mm256_or_si256(places, values);
        store(&mut queue[written..], _mm256_permutevar8x32_epi32(statuses, members(is_set)));
        written += is_set.count_ones() as usize;
    }
    written
}
