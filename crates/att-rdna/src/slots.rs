//! The 32 slots of the traced SIMD, and when their waves are sent.

use att_machine::Stream;
use att_records::{Limit, Wants};
use smallvec::SmallVec;

use crate::wave::Wave;

/// How many replaced waves a slot keeps until the end of the stream. Older ones are sent at once.
pub const MAX_WAVES_PER_SLOT: usize = 16;

/// How many blocks a finished wave waits for late tokens, which in fact follow within cycles.
const GRACE_BLOCKS: u32 = 2;

#[derive(Debug, Default)]
pub(crate) struct Slots {
    /// The newest wave of each slot, which takes its tokens even after it has finished.
    tops: [Option<Box<Wave>>; 32],
    /// The waves beneath it, oldest first.
    beneath: [SmallVec<[Box<Wave>; 1]>; 32],
}

impl Slots {
    #[inline(always)]
    pub(crate) fn top(&mut self, slot: u8) -> Option<&mut Wave> {
        self.tops[usize::from(slot) % 32].as_deref_mut()
    }

    pub(crate) fn tops(&mut self) -> impl Iterator<Item = &mut Wave> {
        self.tops.iter_mut().filter_map(Option::as_deref_mut)
    }

    /// The dispatches of the waves that have yet to be sent.
    pub(crate) fn dispatches(&self) -> impl Iterator<Item = Option<u32>> {
        let waves = self.tops.iter().flatten().chain(self.beneath.iter().flatten());
        waves.map(|wave| wave.track.info.dispatch)
    }

    /// Visits the top wave of each slot in `mask`.
    #[inline(always)]
    pub(crate) fn each(&mut self, mut mask: u32, mut visit: impl FnMut(&mut Wave)) {
        while mask != 0 {
            if let Some(wave) = self.top(mask.trailing_zeros() as u8) {
                visit(wave);
            }
            mask &= mask - 1;
        }
    }

    /// Sends the slot's newest waves, down to the first that is unfinished.
    pub(crate) fn send_finished(&mut self, slot: u8, stream: &mut Stream) {
        let slot = usize::from(slot) % 32;
        while let Some(mut wave) = self.tops[slot].take_if(|wave| wave.track.info.complete) {
            wave.finish(stream);
            self.tops[slot] = self.beneath[slot].pop();
        }
    }

    pub(crate) fn push(&mut self, wave: Wave, stream: &mut Stream) {
        let slot = usize::from(wave.track.info.slot) % 32;
        let byte_offset = wave.track.circumstances.byte_offset;
        let Some(mut replaced) = self.tops[slot].replace(Box::new(wave)) else { return };
        // It gets no more tokens, so it waits only for its place in the order of whole waves.
        if !stream.wants.contains(Wants::WHOLE_WAVES) {
            return replaced.finish(stream);
        }
        self.beneath[slot].push(replaced);
        if self.beneath[slot].len() > MAX_WAVES_PER_SLOT {
            stream.limit_reached(Limit::WavesPerSlot, byte_offset);
            self.beneath[slot].remove(0).finish(stream);
        }
    }

    /// Bounds what the waves hold, between blocks, and moves the stream's horizon up to `time`.
    pub(crate) fn checkpoint(&mut self, stream: &mut Stream, time: i64) {
        let gathers = stream.wants.contains(Wants::WHOLE_WAVES);
        // Stalls and scales are dated up to a cycle back.
        let mut horizon = time - 1;
        for top in &mut self.tops {
            let Some(wave) = top else { continue };
            wave.blocks_since_end += u32::from(wave.track.info.complete && !gathers);
            if wave.blocks_since_end > GRACE_BLOCKS {
                wave.finish(stream);
                *top = None;
            } else {
                wave.track.offer_piece(stream, wave.track.buffers.timings.len());
                horizon = horizon.min(wave.track.horizon() - 1);
            }
        }
        let beneath = self.beneath.iter().flatten().map(|wave| wave.track.horizon());
        stream.horizon = beneath.fold(horizon, i64::min);
    }

    /// Sends every wave, and returns how many were still running.
    pub(crate) fn finish(&mut self, stream: &mut Stream) -> u64 {
        let running = self.tops().filter(|wave| !wave.track.info.complete).count() as u64;
        for (beneath, top) in self.beneath.iter_mut().zip(&mut self.tops) {
            beneath.drain(..).chain(top.take()).for_each(|mut wave| wave.finish(stream));
        }
        running
    }
}
