//! The scanners' first stages in AVX2.
//!
//! Their loops pass no closures to the standard library, whose functions lack the target features
//! and would keep the vector code from being inlined.

mod gfx9;
mod rdna;
mod spread;

use std::arch::x86_64::*;

use super::Engine;
use super::feed::Padded;
use super::gfx9::entries::Spread;
use super::gfx9::{Found, Hits};
use super::rdna::steps::{Moves, Rules, Slice};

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
        let find = if timed { gfx9::find_hits::<true> } else { gfx9::find_hits::<false> };
        // SAFETY: `self` exists only if `Engine::detect` found the features.
        unsafe { find(block, start, wanted, hits) }
    }

    pub(super) fn spread_gfx9(self, hits: &Hits, count: usize, spread: &mut Spread<'_>) -> usize {
        // SAFETY: `self` exists only if `Engine::detect` found the features.
        unsafe { spread::spread_hits(hits, count, spread) }
    }

    pub(super) fn find_rdna(self, slice: &Slice, rules: &Rules, moves: &mut Moves) {
        let find = match (rules.is_timed, rules.finds) {
            (_, true) => rdna::find_moves::<true, true>,
            (true, false) => rdna::find_moves::<true, false>,
            (false, false) => rdna::find_moves::<false, false>,
        };
        // SAFETY: `self` exists only if `Engine::detect` found the features.
        unsafe { find(slice, rules, moves) }
    }
}

/// `T` must be a plain integer.
#[inline]
#[target_feature(enable = "avx2")]
fn load<T: Copy + Into<u64>>(from: &[T]) -> __m256i {
    let from = &from[..32 / size_of::<T>()];
    // SAFETY: the slice has 32 bytes, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(from.as_ptr().cast()) }
}

/// `T` must be a plain integer.
#[inline]
#[target_feature(enable = "avx2")]
fn store<T: Copy + Into<u64>>(to: &mut [T], vector: __m256i) {
    let to = &mut to[..32 / size_of::<T>()];
    // SAFETY: the slice has 32 bytes, any bits are a valid integer, and no alignment is needed.
    unsafe { _mm256_storeu_si256(to.as_mut_ptr().cast(), vector) }
}

/// The indices of the members of a set of eight lanes, for `_mm256_permutevar8x32_epi32`.
#[inline]
#[target_feature(enable = "avx2")]
fn members(set: u8) -> __m256i {
    static MEMBERS: [u64; 256] = {
        let mut members = [0; 256];
        let mut set = 1;
        while set < 256 {
            members[set] = members[set & (set - 1)] << 8 | set.trailing_zeros() as u64;
            set += 1;
        }
        members
    };
    _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(MEMBERS[usize::from(set)] as i64))
}

/// A table for `_mm256_shuffle_epi8`.
#[inline]
#[target_feature(enable = "avx2")]
fn table(entries: &[u8; 16]) -> __m256i {
    // SAFETY: the array has 16 bytes, and the load needs no alignment.
    _mm256_broadcastsi128_si256(unsafe { _mm_loadu_si128(entries.as_ptr().cast()) })
}
