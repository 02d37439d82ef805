//! When the waves of the traced SIMD leave their slots, and are sent.

use att_machine::Stream;
use att_records::{Limit, Wants};
use att_tokens::bulk::Extent;

use crate::PacketModel;
use crate::machine::State;
use crate::player::SLOTS;
use crate::wave::Wave;

/// How many replaced waves a slot keeps until the end of the stream. Older ones are sent at once.
pub const MAX_WAVES_PER_SLOT: usize = 16;

/// How many blocks a finished wave waits for late tokens, which in fact follow within cycles.
const GRACE_BLOCKS: u32 = 2;

/// For each slot, the waves that a launch has replaced before they ended, the oldest first. They get no
/// more tokens, and are kept only for their place in the order of whole waves.
#[derive(Clone, Debug, Default)]
pub(crate) struct Replaced([Vec<Wave>; SLOTS]);

impl Replaced {
    fn of(&mut self, slot: u8) -> &mut Vec<Wave> {
        &mut self.0[usize::from(slot) % SLOTS]
    }

    pub(crate) fn waves(&mut self) -> impl Iterator<Item = &mut Wave> {
        self.0.iter_mut().flatten()
    }
}

impl<M: PacketModel> State<M> {
    /// Sends the slot's newest waves, down to the first that is unfinished.
    pub(crate) fn send_finished(&mut self, slot: u8) {
        let newest = self.player.slot(slot);
        while let Some(mut wave) = newest.take_if(|wave| wave.track.info.complete) {
            wave.track.finish(&mut self.stream);
            *newest = self.replaced.of(slot).pop().map(Box::new);
        }
    }

    /// Puts `wave` into its slot.
    pub(crate) fn seat(&mut self, wave: Wave) {
        let slot = wave.track.info.slot;
        let byte_offset = wave.track.circumstances.byte_offset;
        let Some(mut before) = self.player.slot(slot).replace(Box::new(wave)) else { return };
        if !self.stream.wants.contains(Wants::WHOLE_WAVES) {
            return before.track.finish(&mut self.stream);
        }
        let replaced = self.replaced.of(slot);
        replaced.push(*before);
        if replaced.len() > MAX_WAVES_PER_SLOT {
            self.stream.limit_reached(Limit::WavesPerSlot, byte_offset);
            replaced.remove(0).track.finish(&mut self.stream);
        }
    }

    /// Bounds what the waves hold after `block`, and moves the stream's horizon up.
    pub(crate) fn bound_waves(&mut self, block: &Extent) {
        let stream = &mut self.stream;
        let gathers = stream.wants.contains(Wants::WHOLE_WAVES);
        // Stalls and scales are dated up to a cycle back.
        let mut horizon = block.settled_time - 1;
        for slot in self.player.slots() {
            let Some(wave) = slot else { continue };
            wave.blocks_since_end += u32::from(wave.track.info.complete && !gathers);
            if wave.blocks_since_end > GRACE_BLOCKS {
                wave.track.finish(stream);
                *slot = None;
                continue;
            }
            if let Some(byte_offset) = Stream::section_end(block) {
                wave.track.offer_piece(stream, wave.track.buffers.timings.len(), byte_offset);
            }
            horizon = horizon.min(wave.track.horizon - 1);
        }
        stream.horizon =
            self.replaced.waves().map(|wave| wave.track.horizon).fold(horizon, i64::min);
    }

    /// Sends every wave, and returns how many were still running.
    pub(crate) fn finish_waves(&mut self) -> u64 {
        let running = self.player.waves().filter(|wave| !wave.track.info.complete).count() as u64;
        for (replaced, newest) in self.replaced.0.iter_mut().zip(self.player.slots()) {
            for mut wave in replaced.drain(..).chain(newest.take().map(|wave| *wave)) {
                wave.track.finish(&mut self.stream);
            }
        }
        running
    }
}
