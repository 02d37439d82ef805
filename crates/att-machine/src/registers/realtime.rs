//! The packets in which the profiler writes clock readings to USERDATA3 on gfx9.

use super::channel::{OPCODE, VALUE};

/// Three words follow: the low half of the clock, its high half, and the low half once more.
const OPCODE_TIMESTAMP: u32 = 5;
/// One word follows.
const OPCODE_LOW_HALF: u32 = 7;

#[derive(Clone, Debug, Default)]
pub(crate) struct RealtimePackets {
    words_left: u32,
    is_reading: bool,
    /// Both halves of an earlier reading.
    earlier_low: u32,
    high: u32,
    low: u32,
}

impl RealtimePackets {
    /// Returns the reading that `word` completes.
    pub(crate) fn take(&mut self, word: u32) -> Option<u64> {
        let Some(after) = self.words_left.checked_sub(1) else {
            self.begin(OPCODE.of(word), VALUE.of(word));
            return None;
        };
        self.words_left = after;
        // The words are counted from the packet's end.
        match after {
            _ if !self.is_reading => {}
            0 => {
                self.low = word;
                // The low half can have wrapped around since the high one was read.
                self.high = self.high.wrapping_add((self.low < self.earlier_low).into());
                return Some(u64::from(self.high) << 32 | u64::from(self.low));
            }
            1 => self.high = word,
            2 => self.earlier_low = word,
            _ => {}
        }
        None
    }

    fn begin(&mut self, opcode: u32, length: u32) {
        self.is_reading = matches!(opcode, OPCODE_TIMESTAMP | OPCODE_LOW_HALF);
        self.words_left = match (opcode, length) {
            (OPCODE_TIMESTAMP, 0) => 3,
            (OPCODE_LOW_HALF, 0) => 1,
            _ => length,
        };
        if opcode == OPCODE_LOW_HALF {
            self.earlier_low = self.low;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_low_half_that_wraps_carries() {
        let mut packets = RealtimePackets::default();
        let words = [5, 0xffff_fff0, 2, 0xffff_fff8, 0x1009, 7, 7, 0x10];
        let readings: Vec<u64> = words.into_iter().filter_map(|word| packets.take(word)).collect();
        assert_eq!(readings, [0x2_ffff_fff8, 0x3_0000_0010]);
    }
}
