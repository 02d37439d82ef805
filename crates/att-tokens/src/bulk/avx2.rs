//! The scanners' first stages in AVX2.

use std::arch::x86_64::*;
use std::vec::Vec;

use super::Engine;
use super::feed::Padded;
use super::gfx9::{BLOCK_UNITS, Found, HIT_UNIT_BITS, Hits};
use super::rdna::{SLICE_BYTES, Slice, StepTable, Steps};
use crate::gfx9::Kind;

/// Proof that the processor has the features that this module enables.
#[derive(Clone, Copy, Debug)]
pub(super) struct Avx2(());

impl Avx2 {
    #[inline(always)]
    pub(super) fn of(engine: Engine) -> Option<Self> {
        engine.avx2.then_some(Self(()))
    }

    #[inline(always)]
    pub(super) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_features<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` exists only if `Engine::detect` found these features.
        unsafe { with_features(work) }
    }

    pub(super) fn find_gfx9(
        self,
        block: &Padded,
        start: usize,
        wanted: u16,
        timed: bool,
        hits: &mut Hits,
    ) -> Found {
        let find = if timed { find_gfx9::<true> } else { find_gfx9::<false> };
        // SAFETY: `self` exists only if `Engine::detect` found the features.
        unsafe { find(block, start, wanted, hits) }
    }

    /// With `far`, a step passes over as many tokens as it can.
    pub(super) fn find_rdna_steps(
        self,
        slice: &Slice,
        table: &StepTable,
        far: bool,
        steps: &mut Steps,
    ) {
        let find = if far { find_rdna_steps::<true> } else { find_rdna_steps::<false> };
        // SAFETY: `self` exists only if `Engine::detect` found the features.
        unsafe { find(slice, table, steps) }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(bytes: &[u8]) -> __m256i {
    let bytes = &bytes[..32];
    // SAFETY: the slice has 32 bytes, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) }
}

/// `T` must be a plain integer.
#[inline]
#[target_feature(enable = "avx2")]
fn store<T: Copy + Into<u64>>(to: &mut [T], vector: __m256i) {
    let to = &mut to[..32 / size_of::<T>()];
    // SAFETY: the slice has 32 bytes, any bits are a valid integer, and no alignment is needed.
    unsafe { _mm256_storeu_si256(to.as_mut_ptr().cast(), vector) }
}

/// A table for `_mm256_shuffle_epi8`.
#[inline]
#[target_feature(enable = "avx2")]
fn table(entry: impl Fn(usize) -> u8) -> __m256i {
    load(&std::array::from_fn::<u8, 32, _>(|index| entry(index % 16)))
}

/// For each set of eight lanes, the indices of its members.
static MEMBERS: [u64; 256] = {
    let mut members = [0; 256];
    let mut set = 1;
    while set < 256 {
        members[set] = members[set & (set - 1)] << 8 | set.trailing_zeros() as u64;
        set += 1;
    }
    members
};

/// Works through groups of 64 units, with one bit for each in a mask.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn find_gfx9<const TIMED: bool>(
    block: &Padded,
    start: usize,
    wanted: u16,
    hits: &mut Hits,
) -> Found {
    // The top three bits say whether a kind has two units, has more, and is wanted.
    let traits = table(|kind| {
        let size = Kind::of(kind as u64).size();
        u8::from(size == 4) << 7 | u8::from(size > 4) << 6 | (wanted >> kind & 1) as u8 * 32
    });
    let (mut count, mut ticks, mut carried) = (0, 0, start as u32);
    for (index, group) in block[..2 * BLOCK_UNITS].as_chunks::<128>().0.iter().enumerate() {
        let units: [__m256i; 4] = std::array::from_fn(|part| load(&group[32 * part..]));
        let [mut double, mut long, mut of_wanted_kind] = [0; 3];
        for half in 0..2 {
            let [low, high] = [units[2 * half], units[2 * half + 1]].map(|units| kinds_of(units));
            let kinds = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(low, high));
            let traits = _mm256_shuffle_epi8(traits, kinds);
            let mask = |bits| u64::from(_mm256_movemask_epi8(bits) as u32) << (32 * half);
            double |= mask(traits);
            long |= mask(_mm256_slli_epi16::<1>(traits));
            of_wanted_kind |= mask(_mm256_slli_epi16::<2>(traits));
        }
        let starts = token_starts(group, double, long, &mut carried);
        let first_unit = 64 * index as u32;
        let mut found = starts & of_wanted_kind;
        if TIMED || wanted & 1 << Kind::Misc as u8 != 0 {
            found &= !only_time(units);
        }
        if TIMED {
            ticks = write_timed_hits(units, starts, found, first_unit, ticks, &mut hits[count..]);
            count += found.count_ones() as usize;
        } else {
            while found != 0 {
                hits[count] = first_unit + found.trailing_zeros();
                count += 1;
                found &= found - 1;
            }
        }
    }
    Found { hits: count, ticks, next: BLOCK_UNITS + carried as usize }
}

#[inline]
#[target_feature(enable = "avx2")]
fn kinds_of(units: __m256i) -> __m256i {
    _mm256_and_si256(units, _mm256_set1_epi16(15))
}

/// The units that would be MISC tokens of kind TIME.
#[inline]
#[target_feature(enable = "avx2")]
fn only_time(units: [__m256i; 4]) -> u64 {
    let [a, b, c, d] = units.map(|units| {
        let kinds = _mm256_and_si256(units, _mm256_set1_epi16(0xe00f_u16 as i16));
        _mm256_cmpeq_epi16(kinds, _mm256_setzero_si256())
    });
    let mask = |low, high| {
        let bytes = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(low, high));
        u64::from(_mm256_movemask_epi8(bytes) as u32)
    };
    mask(a, b) | mask(c, d) << 32
}

/// Which units start a token, given those that would start one of two units and of more.
///
/// `carried` counts the units that a token of one group takes from the next.
#[inline]
#[target_feature(enable = "bmi1,bmi2")]
fn token_starts(group: &[u8; 128], double: u64, long: u64, carried: &mut u32) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let (mut settled, mut from) = (0, *carried);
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
#[target_feature(enable = "avx2,popcnt")]
fn write_timed_hits(
    units: [__m256i; 4],
    starts: u64,
    found: u64,
    first_unit: u32,
    mut ticks: u32,
    hits: &mut [u32],
) -> u32 {
    let lane_bits = _mm256_setr_epi16(
        1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, -32768,
    );
    let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    let mut count = 0;
    for (part, units) in units.into_iter().enumerate() {
        let starts = _mm256_and_si256(_mm256_set1_epi16((starts >> (16 * part)) as i16), lane_bits);
        let is_misc = _mm256_cmpeq_epi16(kinds_of(units), _mm256_setzero_si256());
        let width = _mm256_or_si256(_mm256_srli_epi16::<8>(is_misc), _mm256_set1_epi16(1));
        let width = _mm256_and_si256(width, _mm256_cmpeq_epi16(starts, lane_bits));
        let mut sums = _mm256_and_si256(_mm256_srli_epi16::<4>(units), width);
        sums = _mm256_add_epi16(sums, _mm256_slli_si256::<2>(sums));
        sums = _mm256_add_epi16(sums, _mm256_slli_si256::<4>(sums));
        sums = _mm256_add_epi16(sums, _mm256_slli_si256::<8>(sums));
        let halves = [_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums)];
        for (half, sums) in halves.into_iter().enumerate() {
            let unit = 16 * part + 8 * half;
            let base = (ticks << HIT_UNIT_BITS) + first_unit + unit as u32;
            let places = _mm256_add_epi32(_mm256_set1_epi32(base as i32), lanes);
            let own = _mm256_slli_epi32::<{ HIT_UNIT_BITS as i32 }>(_mm256_cvtepu16_epi32(sums));
            let set = (found >> unit) as u8;
            let members = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(MEMBERS[usize::from(set)] as i64));
            let packed = _mm256_permutevar8x32_epi32(_mm256_add_epi32(places, own), members);
            store(&mut hits[count..], packed);
            count += set.count_ones() as usize;
            ticks += _mm_extract_epi16::<7>(sums) as u32;
        }
    }
    ticks
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn find_rdna_steps<const FAR: bool>(slice: &Slice, by_key: &StepTable, steps: &mut Steps) {
    // Most first nibbles settle the length alone. The few others get a lookup of their own.
    let by_first = table(|first| by_key.rows[first][0]);
    let exceptions: Vec<(__m256i, __m256i)> = (0..16)
        .filter(|&first| by_key.rows[first] != [by_key.rows[first][0]; 16])
        .map(|first| (_mm256_set1_epi8(first as i8), table(|second| by_key.rows[first][second])))
        .collect();
    let nibble = _mm256_set1_epi8(15);
    for offset in (0..SLICE_BYTES).step_by(32) {
        // Unpacking works within halves, so the quarters are put in the order that undoes it.
        let [bytes, later] = [offset, offset + 1]
            .map(|offset| _mm256_permute4x64_epi64::<0b11_01_10_00>(load(&slice[offset..])));
        let [low, high, next] = [bytes, _mm256_srli_epi16::<4>(bytes), later]
            .map(|bits| _mm256_and_si256(bits, nibble));
        let mut even = _mm256_shuffle_epi8(by_first, low);
        let mut odd = _mm256_shuffle_epi8(by_first, high);
        for &(first, row) in &exceptions {
            let except = |steps, firsts, seconds| {
                let applies = _mm256_cmpeq_epi8(firsts, first);
                _mm256_blendv_epi8(steps, _mm256_shuffle_epi8(row, seconds), applies)
            };
            (even, odd) = (except(even, low, high), except(odd, high, next));
        }
        let halves = [_mm256_unpacklo_epi8(even, odd), _mm256_unpackhi_epi8(even, odd)];
        for (half, near) in halves.into_iter().enumerate() {
            store(&mut steps[2 * offset + 32 * half..], if FAR { lengthen(near) } else { near });
        }
    }
}

/// Joins up to eight steps within each sixteen positions. A step of 0 stops the chain.
#[inline]
#[target_feature(enable = "avx2")]
fn lengthen(steps: __m256i) -> __m256i {
    let positions = table(|position| position as u8);
    let mut targets = _mm256_add_epi8(positions, steps);
    for _ in 0..3 {
        // A target past the sixteen gets its top bit set, looks up 0, and so stays.
        let inside = _mm256_add_epi8(targets, _mm256_set1_epi8(0x70));
        targets = _mm256_max_epu8(targets, _mm256_shuffle_epi8(targets, inside));
    }
    _mm256_sub_epi8(targets, positions)
}
