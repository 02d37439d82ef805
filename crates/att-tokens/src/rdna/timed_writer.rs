//! Writing a token of gfx10 or later at its time, whichever tokens before it were left out.

use super::state::LAST_STEP;
use super::{Immediate, Inst, Payload, Timestamp, Writer};
use crate::{Generation, WriteError};

/// The longest step that a TIMESTAMP holds in every generation.
const LONGEST_STEP: i64 = (1 << 36) - 1;

/// The op of an INST token for a one-cycle vector instruction, which VALU_INST abbreviates.
const ONE_CYCLE_VALU: u16 = 10;

pub(crate) fn write_at<W: Extend<u8>>(
    writer: &mut Writer<W>,
    time: i64,
    payload: Payload,
) -> Result<(), WriteError> {
    // A TIMESTAMP's time is that after its own step, so it has to stand that much earlier.
    let start = match payload {
        Payload::Timestamp(stamp) => {
            let start = time.saturating_sub_unsigned(stamp.cycles(writer.generation()));
            // Where the clock stops, a step is cut short.
            if time >= LAST_STEP { start.max(writer.time()) } else { start }
        }
        _ => time,
    };
    if time < writer.time() {
        return Err(WriteError::Time);
    }
    match writer.write_at(start, payload) {
        Err(WriteError::Context | WriteError::Time)
            if !matches!(payload, Payload::Extension(_)) =>
        {
            write_with_help(writer, start, payload)
        }
        outcome => outcome,
    }
}

/// Removes each obstacle that leaving tokens out can cause, and tries again.
#[cold]
fn write_with_help<W: Extend<u8>>(
    writer: &mut Writer<W>,
    time: i64,
    payload: Payload,
) -> Result<(), WriteError> {
    let generation = writer.generation();
    if writer.is_extending() {
        // It means nothing, takes no time, and its first bit is not that of an EXTENSION.
        writer.write(0, Immediate::default())?;
    }
    while time.min(LAST_STEP).saturating_sub(writer.time()) > LONGEST_STEP {
        // Half of it, so that some cycles are left for tokens that cannot have a delta of 0.
        writer.write(0, Timestamp::step(LONGEST_STEP as u64 / 2, generation))?;
    }
    match (writer.write_at(time, payload), payload) {
        (Err(_), Payload::ValuInst(valu)) if generation == Generation::Gfx1250 => {
            writer.write_at(time, Inst::default().slot(valu.slot).op(ONE_CYCLE_VALU))
        }
        (outcome, _) => outcome,
    }
}
