//! Block scanners: the fast lexers behind `att-decoder`. Not a stable interface.
//!
//! A [`Feed`] cuts a stream into blocks at fixed offsets. A scanner first finds where a block's
//! tokens start, with vector code where the processor has it, and then hands over only the kinds
//! that its caller wants, at once or on a [`Tape`].
//!
//! Lengths, prefixes and fields come from the token declarations. Where vector code spells out a
//! position, an assertion beside it holds that against the declaration when it is compiled. Property
//! tests hold all of it against the plain lexers.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
mod feed;
pub mod gfx9;
pub mod rdna;
mod recorder;
mod tape;

use std::boxed::Box;

pub use feed::{BLOCK_BYTES, Block, Blocks, Feed};
pub use recorder::{Ending, Guess, Recorder};
pub use tape::{Extent, Reel, Stretch, Tape};

/// The unit in which processors fetch memory.
pub const CACHE_LINE_BYTES: usize = 64;

/// What the processor that decodes can do, and so which code runs on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    /// Set only if the processor has AVX2, BMI1, BMI2, LZCNT and POPCNT.
    avx2: bool,
}

impl Cpu {
    pub const PORTABLE: Self = Self { avx2: false };

    /// All that this processor has.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        let avx2 = std::is_x86_feature_detected!("avx2")
            && std::is_x86_feature_detected!("bmi1")
            && std::is_x86_feature_detected!("bmi2")
            && std::is_x86_feature_detected!("lzcnt")
            && std::is_x86_feature_detected!("popcnt");
        #[cfg(not(target_arch = "x86_64"))]
        let avx2 = false;
        Self { avx2 }
    }

    /// Runs `work`. As far as it is inlined, it is compiled once more for such processors.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = avx2::Avx2::of(self) {
            return avx2.run(work);
        }
        work()
    }
}

/// Working memory that means nothing between blocks. A clone does without it until it needs some.
#[derive(Debug)]
struct Scratch<T>(Option<Box<T>>);

impl<T: Default> Scratch<T> {
    fn take(&mut self) -> Box<T> {
        self.0.take().unwrap_or_default()
    }

    fn put_back(&mut self, memory: Box<T>) {
        self.0 = Some(memory);
    }
}

impl<T> Default for Scratch<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Clone for Scratch<T> {
    fn clone(&self) -> Self {
        Self(None)
    }
}

/// Hints that the element at `index`, which need not exist, will soon be used.
#[inline(always)]
#[allow(unsafe_code, unused_unsafe, unused_variables)]
pub fn prefetch<T>(list: &[T], index: usize) {
    // SAFETY: every x86-64 processor has the instruction, and it accesses no memory.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(list.as_ptr().wrapping_add(index).cast());
    }
}

/// The same for one that will be written. That also takes its line back from a thread that read it.
#[inline(always)]
#[allow(unsafe_code, unused_unsafe, unused_variables)]
pub fn prefetch_to_write<T>(list: &[T], index: usize) {
    // SAFETY: the instruction accesses no memory, and x86-64 processors that lack it do nothing.
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    unsafe {
        let address = list.as_ptr().wrapping_add(index);
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
