//! Pairing each TIME_RESET with its TIMESTAMP.

use super::tokens::TICK;
use super::{Kind, Misc, Timestamp};
use crate::Generation::Gfx9;
use crate::token::load;

/// How far after a TIME_RESET its TIMESTAMP may start. Real traces need a few bytes.
pub const LOOK_AHEAD_BYTES: usize = 1 << 16;

/// This keeps a crafted run of resets from overflowing the clock.
const LATEST_RESET: i64 = 1 << 60;

/// What the clock needs besides the sum of the deltas.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Resets {
    /// The TIMESTAMP value that stands for time 0, or 0 before the first.
    pub(crate) base: i64,
    /// The offset of the token that the last reset has used up.
    claimed: u64,
}

impl Resets {
    /// The time of a MISC or TIMESTAMP token, given `time` with its delta already added.
    ///
    /// `rest` starts with the token, which is at `offset` in the trace. It must reach to the end of
    /// the trace or beyond the look-ahead.
    #[inline]
    pub(crate) fn correct(&mut self, time: i64, offset: u64, rest: &[u8]) -> i64 {
        let token = load(rest, 0);
        if offset == self.claimed {
            return time - TICK * Kind::of(token as u64).delta().read(token) as i64;
        }
        if !is_reset(token) {
            return time;
        }
        let Some((distance, value)) = find_partner(rest) else { return time };
        self.claimed = offset + distance as u64;
        value.map_or(time, |value| time_after_reset(&mut self.base, time, value))
    }

    /// How many bytes of `rest`, which starts with the token at `offset`, mean the same whatever follows. That is up
    /// to a token that is cut off, or to a TIME_RESET whose partner has yet to come.
    #[cfg(feature = "std")]
    pub(crate) fn settled_length(mut self, offset: u64, rest: &[u8]) -> usize {
        let mut position = 0;
        while !is_cut_off(rest, position) {
            let token = load(rest, position);
            if self.looks_ahead(token, offset + position as u64) {
                let partner = walk_to_partner(&rest[position..], Kind::Misc.size());
                if partner < LOOK_AHEAD_BYTES && is_cut_off(rest, position + partner) {
                    break;
                }
                self.claimed = offset + (position + partner) as u64;
            }
            position += Kind::of(token as u64).size();
        }
        position
    }

    /// Whether the token at `offset` is a TIME_RESET that looks ahead.
    pub(crate) fn looks_ahead(&self, token: u128, offset: u64) -> bool {
        is_reset(token) && offset != self.claimed
    }
}

/// The time of a TIME_RESET whose TIMESTAMP has `value`, given its `time` by the deltas alone. The
/// first such pair sets `base`.
#[inline]
pub(crate) fn time_after_reset(base: &mut i64, time: i64, value: i64) -> i64 {
    if *base == 0 {
        *base = value - time + TICK;
    }
    if value > *base { (value - *base).min(LATEST_RESET) & !(TICK - 1) } else { time }
}

fn is_reset(token: u128) -> bool {
    Kind::of(token as u64) == Kind::Misc && Misc::read(token, Gfx9).kind == Misc::TIME_RESET
}

/// Walks `rest` from the token at `distance` to the first that could be a reset's partner: a
/// TIMESTAMP, a TIME_RESET or one that is cut off. It also stops at the end of the look-ahead.
pub(crate) fn walk_to_partner(rest: &[u8], mut distance: usize) -> usize {
    while distance < rest.len().min(LOOK_AHEAD_BYTES) {
        let token = load(rest, distance);
        let kind = Kind::of(token as u64);
        if distance + kind.size() > rest.len() || kind == Kind::Timestamp || is_reset(token) {
            break;
        }
        distance += kind.size();
    }
    distance
}

/// Whether `rest` lacks any part of the token at `distance`.
pub(crate) fn is_cut_off(rest: &[u8], distance: usize) -> bool {
    distance + Kind::of(load(rest, distance) as u64).size() > rest.len()
}

/// The distance to the next TIMESTAMP or TIME_RESET, and the value if it is a TIMESTAMP.
fn find_partner(rest: &[u8]) -> Option<(usize, Option<i64>)> {
    let distance = walk_to_partner(rest, Kind::Misc.size());
    if distance >= rest.len().min(LOOK_AHEAD_BYTES) {
        return None;
    }
    let token = load(rest, distance);
    let value = if is_cut_off(rest, distance) {
        // A token that is cut off counts as a TIMESTAMP of 0.
        Some(0)
    } else if is_reset(token) {
        None
    } else {
        Some(Timestamp::read(token, Gfx9).value as i64)
    };
    Some((distance, value))
}
