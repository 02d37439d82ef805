//! The scanners' first stages in AVX2.
//!
//! Their loops pass no closures to the standard library, whose functions lack the target features
//! and would keep the vector code from being inlined.

mod gfx9;
mod rdna;
mod sort;

use std::arch::x86_64::*;

use super::Cpu;
use super::feed::Padded;
use super::gfx9::{Found, Hits};
use super::rdna::steps::{Moves, Rules, Slice};

/// Proof that the processor has the features that this module enables.
#[derive(Clone, Copy, Debug)]
pub(super) struct Avx2(());

impl Avx2 {
    #[inline(always)]
    pub(super) fn of(cpu: Cpu) -> Option<Self> {
        cpu.avx2.then_some(Self(()))
    }

    #[inline(always)]
    pub(super) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_features<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` exists only if `Cpu::detect` found these features.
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
        // SAFETY: `self` exists only if `Cpu::detect` found the features.
        unsafe { find(block, start, wanted, hits) }
    }

    pub(super) fn take_out_entries(
        self,
        hits: &mut Hits,
        entries: &mut [u64],
        rare: &mut Hits,
    ) -> usize {
        // SAFETY: `self` exists only if `Cpu::detect` found the features.
        unsafe { sort::take_out_entries(hits, entries, rare) }
    }

    pub(super) fn select_simd(self, issues: &Hits, simd: u8, selected: &mut Hits) -> u32 {
        // SAFETY: `self` exists only if `Cpu::detect` found the features.
        unsafe { sort::select_simd(issues, simd, selected) }
    }

    pub(super) fn select_slot(self, issues: &Hits, slot: u8, queue: &mut [u32]) -> usize {
        // SAFETY: `self` exists only if `Cpu::detect` found the features.
        unsafe { sort::select_slot(issues, slot, queue) }
    }

    pub(super) fn find_rdna(self, slice: &Slice, rules: &Rules, moves: &mut Moves) {
        let find = match (rules.is_timed, rules.finds) {
            (_, true) => rdna::find_moves::<true, true>,
            (true, false) => rdna::find_moves::<true, false>,
            (false, false) => rdna::find_moves::<false, false>,
        };
        // SAFETY: `self` exists only if `Cpu::detect` found the features.
        unsafe { find(slice, rules, moves) }
    }
}

/// An element of a vector.
///
/// # Safety
///
/// The type must have no padding, any bits must be a value of it, and its size must divide 32.
unsafe trait Lane: Copy {}

// SAFETY: it is an integer.
unsafe impl Lane for u8 {}
// SAFETY: it is an integer.
unsafe impl Lane for u32 {}
// SAFETY: it is an integer.
unsafe impl Lane for u64 {}

/// The first 32 bytes of `from`. It panics if there are fewer.
#[inline]
#[target_feature(enable = "avx2")]
fn load<T: Lane>(from: &[T]) -> __m256i {
    let from = &from[..size_of::<__m256i>() / size_of::<T>()];
    // SAFETY: the slice has 32 bytes without padding, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(from.as_ptr().cast()) }
}

/// Overwrites the first 32 bytes of `to`. It panics if there are fewer.
#[inline]
#[target_feature(enable = "avx2")]
fn store<T: Lane>(to: &mut [T], vector: __m256i) {
    let to = &mut to[..size_of::<__m256i>() / size_of::<T>()];
    // SAFETY: the slice has 32 bytes, any bits are a valid lane, and no alignment is needed.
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
