//! Writing gfx9 tokens at their times, through TIME_RESETs and whichever tokens were left out.
//!
//! A lexer gives a TIME_RESET the time that the *next* TIMESTAMP says. A writer cannot look ahead,
//! so it writes the reset on trust and remembers it. If the right TIMESTAMP does not come in time,
//! it writes one of its own.

use super::clock::{LOOK_AHEAD_BYTES, time_after_reset};
use super::tokens::TICK;
use super::writer::{encode, ticks};
use super::{Kind, Misc, Payload, Timestamp, Writer};
use crate::Generation::Gfx9;
use crate::WriteError;

/// The longest step of one MISC token, in cycles.
const LONGEST_STEP: i64 = Kind::Misc.delta().max() as i64 * TICK;

/// A longer gap is crossed by setting the clock, which takes ten bytes however far it goes.
const LONGEST_WALK: i64 = 16 * LONGEST_STEP;

/// What time 0 is in the first TIMESTAMP, if that is the writer's own. Any value but 0 would do.
const OWN_BASE: i64 = 1 << 20;

/// A TIME_RESET whose TIMESTAMP a lexer is still looking for.
#[derive(Clone, Copy, Debug)]
struct OpenReset {
    /// The time that it is meant to have.
    time: i64,
    /// The time that it has by the deltas alone, and keeps if no TIMESTAMP comes.
    summed_time: i64,
    /// Bytes from its start to the next token.
    distance: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct TimedWriter<W> {
    /// Only puts tokens out. Its own clock ignores resets, and is not used.
    raw: Writer<W>,
    /// The time that a lexer will give the last token.
    time: i64,
    /// As the lexer's: the TIMESTAMP value that stands for time 0, or 0 before the first.
    base: i64,
    open_reset: Option<OpenReset>,
}

impl<W: Extend<u8>> TimedWriter<W> {
    pub(crate) fn new(raw: Writer<W>) -> Self {
        Self { raw, time: 0, base: 0, open_reset: None }
    }

    pub(crate) fn get_mut(&mut self) -> &mut W {
        self.raw.get_mut()
    }

    pub(crate) fn finish(mut self) -> W {
        if self.open_reset.is_some_and(|reset| reset.time != reset.summed_time) {
            self.close_reset();
        }
        self.raw.finish()
    }

    pub(crate) fn write_at(&mut self, time: i64, payload: Payload) -> Result<(), WriteError> {
        let fields = encode(payload)?;
        ticks(time)?;
        match payload {
            Payload::Misc(misc) if misc.kind == Misc::TIME_RESET => self.write_reset(time, fields),
            Payload::Timestamp(stamp) => self.write_timestamp(time, stamp),
            _ => {
                // A MISC token of all zeros is padding, so that one must carry a delta.
                let is_blank = payload.kind() == Kind::Misc && fields == 0;
                let shortest = if is_blank { TICK } else { 0 };
                self.approach(time, shortest, payload.kind().delta().max() as i64 * TICK)?;
                self.put(payload.kind(), fields, time);
                Ok(())
            }
        }
    }

    /// Brings the clock to between `shortest` and `longest` cycles before `time`.
    fn approach(&mut self, time: i64, shortest: i64, longest: i64) -> Result<(), WriteError> {
        if !(shortest..=LONGEST_WALK).contains(&(time - self.time)) {
            self.start_reset(time - shortest, Misc::default().kind(Misc::TIME_RESET).place(Gfx9))?;
            self.close_reset();
        }
        while time - self.time > longest {
            self.put(Kind::Misc, 0, time.min(self.time + LONGEST_STEP));
        }
        Ok(())
    }

    /// Writes a token that no lexer takes for the partner of an open reset.
    fn put(&mut self, kind: Kind, fields: u128, time: i64) {
        if let Some(reset) = &mut self.open_reset {
            if reset.distance + kind.size() < LOOK_AHEAD_BYTES {
                reset.distance += kind.size();
            } else if reset.time == reset.summed_time {
                // The lexer stops looking after this token, and the reset needs no TIMESTAMP.
                self.open_reset = None;
            } else {
                self.close_reset();
            }
        }
        self.raw.put(kind, fields, ((time - self.time) / TICK) as u64);
        self.time = time;
    }

    fn write_timestamp(&mut self, time: i64, stamp: Timestamp) -> Result<(), WriteError> {
        // The delta of a reset's partner does not count, so the clock has to be there already.
        let longest = if self.open_reset.is_some() { 0 } else { TICK };
        self.approach(time, 0, longest)?;
        if let Some(reset) = self.open_reset {
            let mut base = self.base;
            if time_after_reset(&mut base, reset.summed_time, stamp.value as i64) == reset.time {
                self.base = base;
                self.open_reset = None;
            } else {
                self.close_reset();
            }
        }
        self.put(Kind::Timestamp, stamp.place(Gfx9), time);
        Ok(())
    }

    fn write_reset(&mut self, time: i64, fields: u128) -> Result<(), WriteError> {
        // A reset takes a second one for its partner, and neither of them changes the clock.
        if time == self.time && self.open_reset.is_some_and(|open| open.time == open.summed_time) {
            self.open_reset = None;
            self.put(Kind::Misc, fields, time);
            return Ok(());
        }
        self.start_reset(time, fields)
    }

    /// Writes a TIME_RESET that is to have `time`, and leaves it open.
    fn start_reset(&mut self, time: i64, fields: u128) -> Result<(), WriteError> {
        if time < 0 {
            return Err(WriteError::Time);
        }
        self.close_reset();
        let now = self.time;
        let is_in_reach = |summed: i64| (0..=LONGEST_STEP).contains(&summed.saturating_sub(now));
        // The first TIMESTAMP only fixes the base, and takes a tick off its reset's time.
        let first_summed = |time: i64| if time == 0 { 0 } else { time.saturating_add(TICK) };
        if self.base == 0 && !is_in_reach(first_summed(time)) {
            self.open(Misc::default().kind(Misc::TIME_RESET).place(Gfx9), now, first_summed(now));
            self.close_reset();
        }
        let largest_value = Timestamp::FIELDS[0].bits(Gfx9).max() as i64;
        if self.base == 0 {
            self.open(fields, time, first_summed(time));
        } else if (0..=largest_value).contains(&self.own_value(time)) {
            self.open(fields, time, if is_in_reach(time) { time } else { now });
        } else {
            return Err(WriteError::Time);
        }
        Ok(())
    }

    fn open(&mut self, fields: u128, time: i64, summed_time: i64) {
        self.put(Kind::Misc, fields, summed_time);
        self.time = time;
        self.open_reset = Some(OpenReset { time, summed_time, distance: Kind::Misc.size() });
    }

    /// The value of a TIMESTAMP that gives its reset `time`.
    fn own_value(&self, time: i64) -> i64 {
        let base = if self.base == 0 { OWN_BASE } else { self.base };
        // A value counts only if it is above the base, and it is rounded down to a tick.
        base.saturating_add(time.max(1))
    }

    /// If a reset is open, writes a TIMESTAMP that gives it its time.
    fn close_reset(&mut self) {
        if let Some(reset) = self.open_reset.take() {
            let value = self.own_value(reset.time);
            time_after_reset(&mut self.base, reset.summed_time, value);
            self.raw.put(Kind::Timestamp, Timestamp::default().value(value as u64).place(Gfx9), 0);
        }
    }
}
