//! Carrying the phase of a stream into a cut of it.
//!
//! The phase counts the overlaps of instructions since the stream began, and decides by which cycle an instruction is
//! taken to have ended. No token of the hardware sets it. So a cut begins with a *note*: a write to an address that no
//! register has, which other decoders pass over.

use att_tokens::gfx9::{Payload, RegCsPriv};

use crate::ops::PHASES;

/// The phase in which a stream begins.
pub(crate) const FIRST_PHASE: u8 = 3;

const NOTE_ADDRESS: u8 = 0x7e;

/// The first three bytes of a note's value. The fourth is the phase.
const NOTE_MARK: [u8; 3] = *b"att";

/// The token that puts a new stream into `phase`, unless it begins in that anyway.
pub fn phase_note(phase: u8) -> Option<RegCsPriv> {
    let [first, second, third] = NOTE_MARK;
    let value = u32::from_le_bytes([first, second, third, phase]);
    (phase != FIRST_PHASE).then(|| RegCsPriv::default().address(NOTE_ADDRESS).data(value))
}

/// The phase that a token sets, if it is such a note.
pub(crate) fn noted_phase(token: Payload) -> Option<u8> {
    let Payload::RegCsPriv(RegCsPriv { address: NOTE_ADDRESS, data, .. }) = token else {
        return None;
    };
    let [mark @ .., phase] = data.to_le_bytes();
    (mark == NOTE_MARK && phase < PHASES).then_some(phase)
}
