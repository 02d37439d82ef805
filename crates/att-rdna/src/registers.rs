//! What the tokens of the command processor do, in a full decode and in a quick scan alike.

use att_machine::registers::{Pipe, Registers, Reports, Stamp, USERDATA2};
use att_records::{Event, EventKind, Generation};
use att_tokens::bulk::rdna::Lexed;
use att_tokens::rdna::{Kind, Payload};

const DISPATCH_INITIATOR: u8 = 2;
/// The bit of that register which starts a kernel.
const COMPUTE_SHADER_ENABLE: u32 = 1;

// The ids of the command processor's events.
const CACHE_FLUSH_TS: u8 = 0x04;
const CACHE_FLUSH: u8 = 0x06;
const CS_PARTIAL_FLUSH: u8 = 0x07;
const CACHE_FLUSH_AND_INV_TS: u8 = 0x14;
const CACHE_FLUSH_AND_INV: u8 = 0x16;
const BOTTOM_OF_PIPE_TS: u8 = 0x28;
const THREAD_TRACE_FLUSH: u8 = 0x36;

/// The kinds of token that [`apply_register_token`] takes.
pub const REGISTER_TOKENS: u32 = Kind::set(&[Kind::Reg, Kind::RegInit, Kind::Event]);

/// What follows from such a token besides a register's new value.
#[derive(Debug)]
pub enum Effect {
    /// A kernel is launched.
    Dispatch(Stamp),
    /// Something happened to a pipe.
    Event(Event),
    /// The profiler says these things, if any.
    Reports(Reports),
}

/// Applies one of the [`REGISTER_TOKENS`].
#[inline(always)]
pub fn apply_register_token(
    registers: &mut Registers,
    token: &Lexed,
    generation: Generation,
) -> Option<Effect> {
    let stamp = |me: u8, pipe: u8| Stamp {
        time: token.time,
        bit_offset: token.bit_offset(),
        pipe: Pipe { me, pipe },
    };
    match Payload::read(token.kind(generation), token.bits(), generation) {
        Payload::Reg(write) => {
            let stamp = stamp(write.me, write.pipe);
            if write.compute {
                registers.write_compute(stamp.pipe, write.address, write.data);
            }
            let is_user_data = !write.compute || generation == Generation::Gfx10;
            if !is_user_data || write.address != USERDATA2 {
                return None;
            }
            Some(Effect::Reports(registers.write_channel(stamp, write.data)))
        }
        Payload::RegInit(write)
            if write.initiator == DISPATCH_INITIATOR && write.data & COMPUTE_SHADER_ENABLE != 0 =>
        {
            Some(Effect::Dispatch(stamp(write.me, write.pipe)))
        }
        Payload::Event(token) => {
            let mut event = stamp(token.me, token.pipe).event(match token.id {
                CACHE_FLUSH_TS | CACHE_FLUSH | CACHE_FLUSH_AND_INV_TS | CACHE_FLUSH_AND_INV => {
                    EventKind::CacheFlush
                }
                CS_PARTIAL_FLUSH => EventKind::CsPartialFlush,
                BOTTOM_OF_PIPE_TS => EventKind::BottomOfPipe,
                THREAD_TRACE_FLUSH => EventKind::TraceFlush,
                _ => return None,
            });
            event.per_pipe = true;
            event.bottom_of_pipe = token.bottom_of_pipe;
            Some(Effect::Event(event))
        }
        _ => None,
    }
}
