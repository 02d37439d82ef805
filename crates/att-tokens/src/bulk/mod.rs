//! Block scanners: the fast lexers behind `att-decoder`. Not a stable interface.
//!
//! A [`Feed`] cuts a stream into blocks at fixed offsets. A scanner first finds where a block's
//! tokens start, with vector code where the processor has it, and then hands over only the kinds
//! that its caller wants, at once or on a [`Tape`]. Property tests hold all of it against the plain
//! lexers.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
mod feed;
pub mod gfx9;
pub mod rdna;
mod tape;

pub use feed::{BLOCK_BYTES, Block, Feed};
pub use tape::{Extent, Recorder, Reel, Stretch, Tape};

/// Which code finds token starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Engine {
    /// Set only if the processor has AVX2, BMI1, BMI2 and POPCNT.
    avx2: bool,
}

impl Engine {
    pub const PORTABLE: Self = Self { avx2: false };

    /// The fastest that this processor runs.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        let avx2 = std::is_x86_feature_detected!("avx2")
            && std::is_x86_feature_detected!("bmi1")
            && std::is_x86_feature_detected!("bmi2")
            && std::is_x86_feature_detected!("popcnt");
        #[cfg(not(target_arch = "x86_64"))]
        let avx2 = false;
        Self { avx2 }
    }

    /// Runs `work`. As far as it is inlined, it is compiled once more for this engine's processors.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = avx2::Avx2::of(self) {
            return avx2.run(work);
        }
        work()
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
    #[cfg(target_arch = "x86_64")]
    unsafe {
        let address = list.as_ptr().wrapping_add(index);
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
