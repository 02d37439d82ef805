//! Pairing each TIME_RESET with its TIMESTAMP.

use super::tokens::TICK;
use super::{Kind, Misc, Timestamp};
use crate::Generation::Gfx9;
use crate::token::load;

/// How far after a TIME_RESET its TIMESTAMP may start. Real traces need a few bytes.
pub const LOOK_AHEAD_BYTES: usize = 1 << 16;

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
        let Some(value) = value else { return time };
        if self.base == 0 {
            self.base = value - time + TICK;
        }
        // The cap keeps a crafted run of resets from overflowing the clock.
        if value > self.base { (value - self.base).min(1 << 60) & !(TICK - 1) } else { time }
    }
}

fn is_reset(token: u128) -> bool {
    Kind::of(token as u64) == Kind::Misc && Misc::read(token, Gfx9).kind == Misc::TIME_RESET
}

/// The distance to the next TIMESTAMP or TIME_RESET, and the value if it is a TIMESTAMP.
fn find_partner(rest: &[u8]) -> Option<(usize, Option<i64>)> {
    let mut distance = Kind::Misc.size();
    while distance < rest.len().min(LOOK_AHEAD_BYTES) {
        let token = load(rest, distance);
        let kind = Kind::of(token as u64);
        if distance + kind.size() > rest.len() {
            // A token that is cut off counts as a TIMESTAMP of 0.
            return Some((distance, Some(0)));
        } else if kind == Kind::Timestamp {
            return Some((distance, Some(Timestamp::read(token, Gfx9).value as i64)));
        } else if is_reset(token) {
            return Some((distance, None));
        }
        distance += kind.size();
    }
    None
}
