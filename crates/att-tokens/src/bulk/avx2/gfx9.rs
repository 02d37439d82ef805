//! Finding the tokens of a gfx9 block.
//!
//! Tokens are one to four units of 16 bits long. Going from one to the next by its length is a chain
//! of dependent loads. Instead, every unit is read as if it began a token, and bit arithmetic on 64
//! units at once works out which of them really do.

use std::arch::x86_64::*;

use super::{load, members, store, table};
use crate::Generation::Gfx9;
use crate::bulk::feed::Padded;
use crate::bulk::gfx9::{BLOCK_UNITS, Found, HIT_UNIT_BITS, Hits};
use crate::bulk::prefetch;
use crate::gfx9::{Kind, Misc};
use crate::layout::Bits;

/// A group has one unit for each bit of a mask.
const GROUP_UNITS: usize = 64;
const GROUP_BYTES: usize = 2 * GROUP_UNITS;

/// How far ahead the stream is fetched into the cache.
const PREFETCH_BYTES: usize = 2048;

/// The bits of a token that give its kind.
const KIND: i16 = (1 << Kind::Misc.encoding().prefix_width) - 1;

/// The field that says what a MISC token reports.
const MISC_KIND: Bits = Misc::FIELDS[1].bits(Gfx9);
const _: () = assert!(MISC_KIND.width == 3 && Misc::TIME == 0 && Kind::Misc as u8 == 0);

/// Every delta starts here. That of a MISC token has eight bits, and any other has one.
const DELTA_LOW: i32 = Kind::Misc.delta().low as i32;
const _: () = assert!(Kind::Misc.delta().width == 8 && Kind::Inst.delta().width == 1);
const _: () = assert!(Kind::Inst.delta().low as i32 == DELTA_LOW);

/// Finds the `wanted` kinds of token from unit `start` on. Only if it is `TIMED` does it add up the
/// deltas, and keep the tokens' bits.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn find_hits<const TIMED: bool>(
    block: &Padded,
    start: usize,
    wanted: u16,
    hits: &mut Hits,
) -> Found {
    // The top three bits say whether a kind has two units, has more, and is wanted.
    let traits = table(&std::array::from_fn(|kind| {
        let size = Kind::of(kind as u64).size();
        u8::from(size == 4) << 7 | u8::from(size > 4) << 6 | u8::from(wanted >> kind & 1 == 1) << 5
    }));
    let mut count = 0;
    let mut ticks = 0;
    let mut carried = start as u32;
    for (index, group) in block[..2 * BLOCK_UNITS].as_chunks::<GROUP_BYTES>().0.iter().enumerate() {
        prefetch(group, PREFETCH_BYTES);
        prefetch(group, PREFETCH_BYTES + GROUP_BYTES / 2);
        let units = [load(group), load(&group[32..]), load(&group[64..]), load(&group[96..])];
        let mut double = 0;
        let mut long = 0;
        let mut of_wanted_kind = 0;
        for half in 0..2 {
            let kinds =
                _mm256_packus_epi16(kinds_of(units[2 * half]), kinds_of(units[2 * half + 1]));
            // Packing works within halves of the vector, which leaves the middle quarters swapped.
            let kinds = _mm256_permute4x64_epi64::<0b11_01_10_00>(kinds);
            let traits = _mm256_shuffle_epi8(traits, kinds);
            let mask = |bits| u64::from(_mm256_movemask_epi8(bits) as u32) << (32 * half);
            double |= mask(traits);
            long |= mask(_mm256_slli_epi16::<1>(traits));
            of_wanted_kind |= mask(_mm256_slli_epi16::<2>(traits));
        }
        let starts = token_starts(group, double, long, &mut carried);
        let first_unit = (GROUP_UNITS * index) as u32;
        let mut found = starts & of_wanted_kind;
        if TIMED || wanted & 1 << Kind::Misc as u8 != 0 {
            found &= !only_time(units);
        }
        if TIMED {
            if let Some(places) = hits.places[count..].first_chunk_mut()
                && let Some(bits) = hits.bits[count..].first_chunk_mut()
                && let Some(group) = block[GROUP_BYTES * index..].first_chunk()
            {
                ticks = write_timed_hits(group, starts, found, first_unit, ticks, [places, bits]);
            }
            count += found.count_ones() as usize;
        } else {
            while found != 0 {
                hits.places[count] = first_unit + found.trailing_zeros();
                count += 1;
                found &= found - 1;
            }
        }
    }
    hits.count = count;
    Found { ticks, next: BLOCK_UNITS + carried as usize }
}

#[inline]
#[target_feature(enable = "avx2")]
fn kinds_of(units: __m256i) -> __m256i {
    _mm256_and_si256(units, _mm256_set1_epi16(KIND))
}

/// The units that would be MISC tokens of kind TIME.
#[inline]
#[target_feature(enable = "avx2")]
fn only_time(units: [__m256i; 4]) -> u64 {
    const BOTH_KINDS: i16 = (MISC_KIND.max() << MISC_KIND.low) as i16 | KIND;
    let matches = |units| {
        let kinds = _mm256_and_si256(units, _mm256_set1_epi16(BOTH_KINDS));
        _mm256_cmpeq_epi16(kinds, _mm256_setzero_si256())
    };
    let mask = |low, high| {
        let bytes = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(
            matches(low),
            matches(high),
        ));
        u64::from(_mm256_movemask_epi8(bytes) as u32)
    };
    mask(units[0], units[1]) | mask(units[2], units[3]) << 32
}

/// Which units start a token, given those that would start one of two units and of more.
///
/// `carried` counts the units that a token of one group takes from the next.
#[inline]
#[target_feature(enable = "bmi1,bmi2")]
fn token_starts(group: &[u8; GROUP_BYTES], double: u64, long: u64, carried: &mut u32) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let mut settled = 0;
    let mut from = *carried;
    loop {
        // In a run of would-be double tokens every other one is real. A carry finds the runs that
        // start on an even unit.
        let open = u64::MAX << from;
        let double = double & open;
        let even_runs = double.wrapping_add(double & !(double << 1) & EVEN) ^ double;
        let real = double & (even_runs ^ !EVEN);
        let starts = open & !(real << 1);
        if starts & long == 0 {
            *carried = (real >> 63) as u32;
            return settled | starts;
        }
        // Long tokens are rare. All is right up to the first, and the rest is done again.
        let first = (starts & long).trailing_zeros();
        settled |= starts & u64::MAX >> (63 - first);
        from = first + Kind::of(group[2 * first as usize].into()).size() as u32 / 2;
        if from >= 64 {
            *carried = from - 64;
            return settled;
        }
    }
}

/// Sums the deltas of a group's tokens, writes a hit for each one `found`, and returns the ticks.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn write_timed_hits(
    group: &[u8; GROUP_BYTES + 32],
    starts: u64,
    found: u64,
    first_unit: u32,
    mut ticks: u32,
    [places, bits]: [&mut [u32; GROUP_UNITS + 8]; 2],
) -> u32 {
    let lane_bits = _mm256_setr_epi16(
        1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, -32768,
    );
    let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    for part in 0..4 {
        // Each unit is paired with the next, to give the first 32 bits of a token that starts there.
        let units = load(&group[32 * part..]);
        let next = load(&group[32 * part + 2..]);
        let low = _mm256_unpacklo_epi16(units, next);
        let high = _mm256_unpackhi_epi16(units, next);
        let pairs = [
            _mm256_permute2x128_si256::<0x20>(low, high),
            _mm256_permute2x128_si256::<0x31>(low, high),
        ];
        // A unit has a delta only if it starts a token. Three doublings add up each eight of them.
        let starts = _mm256_and_si256(_mm256_set1_epi16((starts >> (16 * part)) as i16), lane_bits);
        let is_misc = _mm256_cmpeq_epi16(kinds_of(units), _mm256_setzero_si256());
        let width = _mm256_or_si256(_mm256_srli_epi16::<8>(is_misc), _mm256_set1_epi16(1));
        let width = _mm256_and_si256(width, _mm256_cmpeq_epi16(starts, lane_bits));
        let mut sums = _mm256_and_si256(_mm256_srli_epi16::<DELTA_LOW>(units), width);
        sums = _mm256_add_epi16(sums, _mm256_slli_si256::<2>(sums));
        sums = _mm256_add_epi16(sums, _mm256_slli_si256::<4>(sums));
        sums = _mm256_add_epi16(sums, _mm256_slli_si256::<8>(sums));
        let halves = [_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums)];
        for (half, sums) in halves.into_iter().enumerate() {
            let unit = 16 * part + 8 * half;
            let base = (ticks << HIT_UNIT_BITS) + first_unit + unit as u32;
            let unit_places = _mm256_add_epi32(_mm256_set1_epi32(base as i32), lanes);
            let own = _mm256_slli_epi32::<{ HIT_UNIT_BITS as i32 }>(_mm256_cvtepu16_epi32(sums));
            let members = members((found >> unit) as u8);
            let packed = _mm256_permutevar8x32_epi32(_mm256_add_epi32(unit_places, own), members);
            let count = (found & !(u64::MAX << unit)).count_ones() as usize;
            store(&mut places[count..], packed);
            store(&mut bits[count..], _mm256_permutevar8x32_epi32(pairs[half], members));
            ticks += _mm_extract_epi16::<7>(sums) as u32;
        }
    }
    ticks
}
