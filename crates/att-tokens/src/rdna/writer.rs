//! Writing the tokens of gfx10 to gfx1250.

use super::encoding::{EXTENSION, encodings};
use super::state::{RecentSlots, State};
use super::{Header, Kind, Payload, Time, Timestamp};
use crate::layout::Encoding;
use crate::{Generation, WriteError};

/// Writes a gfx10, gfx11, gfx12 or gfx1250 trace to anything that takes bytes, such as a `Vec<u8>`.
#[derive(Clone, Debug)]
pub struct Writer<W> {
    output: W,
    generation: Generation,
    state: State,
    /// The low half of a byte that is not complete yet.
    half_byte: Option<u8>,
}

/// A token that is ready to be written, and the state after it.
struct EncodedToken {
    bits: u128,
    length: u8,
    state: State,
}

impl<W: Extend<u8>> Writer<W> {
    /// Starts a trace with `header`, whose version chooses the generation.
    ///
    /// # Errors
    ///
    /// Fails if the version is unknown, or if the generation lacks a setting.
    pub fn new(output: W, header: Header) -> Result<Self, WriteError> {
        let generation = header.named_generation().ok_or(WriteError::Payload)?;
        let mut writer = Self { output, generation, state: State::START, half_byte: None };
        writer.write(0, header)?;
        Ok(writer)
    }

    /// The time of the last token.
    pub fn time(&self) -> i64 {
        self.state.time
    }

    pub(super) fn generation(&self) -> Generation {
        self.generation
    }

    /// Whether a token with bit 0 set would be read as an EXTENSION.
    pub(super) fn is_extending(&self) -> bool {
        self.state.extending
    }

    /// Writes one token whose time delta is `cycles`. For a [`Timestamp`] that is 0.
    ///
    /// # Errors
    ///
    /// Fails if a lexer would not read the same token back.
    pub fn write(&mut self, cycles: u32, payload: impl Into<Payload>) -> Result<(), WriteError> {
        let token = encode(self.state, self.generation, cycles.into(), payload.into())?;
        self.put(&token);
        Ok(())
    }

    /// Writes a token at `time`, after a [`Time`] or [`Timestamp`] if it cannot get there alone.
    /// A [`Timestamp`]'s own step comes on top: to write lexed tokens back, use [`crate::Writer`].
    ///
    /// # Errors
    ///
    /// Fails if `time` is in the past, or if a lexer would not read the same token back.
    pub fn write_at(&mut self, time: i64, payload: impl Into<Payload>) -> Result<(), WriteError> {
        let payload = payload.into();
        let generation = self.generation;
        let gap = u64::try_from(time.saturating_sub(self.state.time)).or(Err(WriteError::Time))?;
        let mut failure = match encode(self.state, generation, gap, payload) {
            Ok(token) => {
                self.put(&token);
                return Ok(());
            }
            Err(failure) => failure,
        };
        // The gap is split between a step of the clock and the token's own delta. Several splits are
        // tried, since some tokens cannot have a delta of 0, and TIME cannot have one of 1.
        for own in (0..=4).filter(|&own| own <= gap) {
            let step = encode(self.state, generation, gap - own, Time::default().into());
            let step = step.or_else(|_| {
                encode(self.state, generation, 0, Timestamp::step(gap - own, generation).into())
            });
            match step.and_then(|step| Ok((encode(step.state, generation, own, payload)?, step))) {
                Ok((token, step)) => {
                    self.put(&step);
                    self.put(&token);
                    return Ok(());
                }
                Err(WriteError::Context) => failure = WriteError::Context,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    /// The output, for example to drain it while writing a long trace.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.output
    }

    /// Pads the trace to a whole byte, and returns the output.
    pub fn finish(mut self) -> W {
        self.output.extend(self.half_byte);
        self.output
    }

    fn put(&mut self, token: &EncodedToken) {
        let (bits, length) = match self.half_byte {
            Some(low) => (token.bits << 4 | u128::from(low), usize::from(token.length) + 4),
            None => (token.bits, token.length.into()),
        };
        let bytes = bits.to_le_bytes();
        self.output.extend(bytes.into_iter().take(length / 8));
        self.half_byte = (length % 8 != 0).then_some(bytes[length / 8]);
        self.state = token.state;
    }
}

/// Takes the first encoding from which a lexer in `state` would read the token back.
fn encode(
    state: State,
    generation: Generation,
    cycles: u64,
    payload: Payload,
) -> Result<EncodedToken, WriteError> {
    let kind = payload.kind();
    let fields = payload.place(generation);
    if Payload::read(kind, fields, generation) != payload {
        return Err(WriteError::Payload);
    }
    let mut failure = WriteError::Payload;
    let candidates = encodings(generation).chain([EXTENSION]);
    for encoding in candidates.filter(|encoding| encoding.kind == kind) {
        for bits in spellings(encoding, generation, cycles, fields) {
            let bits = bits & ((1 << encoding.length) - 1);
            let mut after = state;
            let read_as = state.encoding(bits as u8, generation);
            let read = Payload::read(kind, after.advance(read_as, bits, generation), generation);
            if read_as.kind != kind || read != payload {
                failure = WriteError::Context;
            } else if (after.time - state.time) as u64 == cycles && kind != Kind::Timestamp
                || kind == Kind::Timestamp && cycles == 0
            {
                return Ok(EncodedToken { bits, length: read_as.length, state: after });
            }
        }
        if failure == WriteError::Payload {
            failure = WriteError::Time;
        }
    }
    Err(failure)
}

/// The bits that might spell a token: none if `cycles` cannot be had, and otherwise one, except for
/// the gfx1250 VALU_INST, which has one for each recent slot.
fn spellings(
    encoding: Encoding<Kind>,
    generation: Generation,
    cycles: u64,
    fields: u128,
) -> impl Iterator<Item = u128> {
    let prefix = u128::from(encoding.prefix);
    let chooses_slot = generation == Generation::Gfx1250 && encoding.kind == Kind::ValuInst;
    let delta = cycles.checked_sub(encoding.delta_bias.into());
    let plain = delta.filter(|&delta| delta <= encoding.delta.max() && !chooses_slot);
    let codes = (0..if chooses_slot { 16 } else { 0 })
        .filter(move |&code| u64::from(RecentSlots::choice(code).1) == cycles);
    let plain = plain.map(|delta| prefix | encoding.delta.place(delta) | fields);
    plain.into_iter().chain(codes.map(move |code| prefix | u128::from(code) << 4))
}
