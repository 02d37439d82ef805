//! The first stage: what would follow from a token at every position of a slice.

use std::array::from_fn;
use std::vec::Vec;

use crate::Generation;
use crate::layout::Encoding;
use crate::rdna::encoding::by_key;

/// Small enough that a slice's tables and tokens stay in the first-level cache.
pub(in crate::bulk) const SLICE_BYTES: usize = 512;
pub(in crate::bulk) const SLICE_NIBBLES: usize = 2 * SLICE_BYTES;

/// A slice with the bytes that its last tokens and vector loads reach.
pub(in crate::bulk) type Slice = [u8; SLICE_BYTES + 72];

/// Set in a lead that ends at a wanted token. The distance is less.
pub(in crate::bulk) const FOUND: u8 = 0x80;

/// For each position, one move: over any number of unwanted tokens, and then at most a wanted one.
#[derive(Debug)]
pub(in crate::bulk) struct Moves {
    /// Its length. 0 marks a token for the careful path.
    pub(in crate::bulk) steps: [u8; SLICE_NIBBLES],
    /// The time that it takes.
    pub(in crate::bulk) cycles: [u8; SLICE_NIBBLES],
    /// The distance to its wanted token, with [`FOUND`].
    pub(in crate::bulk) leads: [u8; SLICE_NIBBLES],
}

impl Default for Moves {
    fn default() -> Self {
        Self { steps: [0; _], cycles: [0; _], leads: [0; _] }
    }
}

/// Tokens by their first two nibbles, arranged for lookups of sixteen entries.
#[derive(Clone, Debug)]
pub(in crate::bulk) struct Rules {
    /// By the first nibble and then the second. 0 stands for the careful path.
    pub(in crate::bulk) lengths: [[u8; 16]; 16],
    /// The first of each row, and the first nibbles whose rows have others.
    pub(in crate::bulk) usual_lengths: [u8; 16],
    pub(in crate::bulk) exceptions: Vec<u8>,
    /// By the first nibble. A delta is the sum of a bias and of the second nibble under three masks:
    /// doubled, as it is, and halved.
    pub(in crate::bulk) biases: [u8; 16],
    pub(in crate::bulk) masks: [[u8; 16]; 3],
    /// By the first nibble: [`FOUND`] if the token is wanted.
    pub(in crate::bulk) wanted: [u8; 16],
    /// Whether moves need their cycles, and whether any ends at a wanted token.
    pub(in crate::bulk) is_timed: bool,
    pub(in crate::bulk) finds: bool,
}

impl Rules {
    /// The quick path passes over `skipped` kinds and queues `found` ones, as far as the rules can
    /// express them.
    pub(super) fn new(generation: Generation, timed: bool, skipped: u32, found: u32) -> Self {
        let token = |first: usize, second: usize| by_key(generation)[second << 4 | first];
        let is_in =
            |set: u32, first: usize, second: usize| super::is_in(set, token(first, second).kind);
        let wanted = from_fn(|first| u8::from(is_in(found, first, 0)) * FOUND);
        let mut rules = Self {
            lengths: [[0; 16]; 16],
            usual_lengths: [0; 16],
            exceptions: Vec::new(),
            biases: [0; 16],
            masks: [[0; 16]; 3],
            wanted,
            is_timed: timed,
            finds: found != 0,
        };
        for first in 0..16 {
            let Encoding { delta, delta_bias, .. } = token(first, 0);
            // A delta that starts at bit 3, 4 or 5 has the second nibble doubled, as it is or halved.
            const LOWEST_START: u8 = 3;
            let scale = usize::from(delta.low.wrapping_sub(LOWEST_START));
            if let Some(masks) = rules.masks.get_mut(scale) {
                masks[first] = (delta.max() << delta.low >> 4) as u8 & 15;
            }
            rules.biases[first] = delta_bias + delta.read(first as u128) as u8;
            rules.lengths[first] = from_fn(|second| {
                let token = token(first, second);
                let cycles =
                    token.delta.read((second << 4 | first) as u128) as u8 + token.delta_bias;
                // Where the declaration says something else, the token takes the careful path.
                let keeps_time = token.delta.low + token.delta.width <= 8
                    && cycles == rules.cycles(first, second as u8);
                let is_quick =
                    is_in(if wanted[first] == 0 { skipped } else { found }, first, second);
                if is_quick && (keeps_time || !timed) { token.length / 4 } else { 0 }
            });
            rules.usual_lengths[first] = rules.lengths[first][0];
            if rules.lengths[first] != [rules.usual_lengths[first]; 16] {
                rules.exceptions.push(first as u8);
            }
        }
        rules
    }

    #[inline(always)]
    fn cycles(&self, first: usize, second: u8) -> u8 {
        let [doubled, plain, halved] = self.masks.each_ref().map(|masks| second & masks[first]);
        self.biases[first] + 2 * doubled + plain + halved / 2
    }

    /// The portable first stage, whose moves are single tokens.
    pub(super) fn apply(&self, slice: &Slice, moves: &mut Moves) {
        let nibble = |position: usize| slice[position / 2] >> (position % 2 * 4) & 15;
        for position in 0..SLICE_NIBBLES {
            let first = usize::from(nibble(position));
            let second = nibble(position + 1);
            moves.steps[position] = self.lengths[first][usize::from(second)];
            moves.cycles[position] = if self.is_timed { self.cycles(first, second) } else { 0 };
            moves.leads[position] = self.wanted[first];
        }
    }
}
