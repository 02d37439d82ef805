//! What gfx9's register tokens do, in a full decode and in a quick scan alike.

use att_machine::registers::{Granules, Pipe, Registers, Reports, Stamp, USERDATA2, USERDATA3};
use att_records::Generation::Gfx9;
use att_tokens::bulk::gfx9::Lexed;
use att_tokens::gfx9::{Header, Kind, Reg, RegCs};

const DISPATCH_INITIATOR: u8 = 0;
/// The bit of that register which starts a kernel.
const COMPUTE_SHADER_ENABLE: u32 = 1;

/// No register has this address. A write to it reports an event, such as the next.
const EVENT_ADDRESS: u8 = 0x7f;
const PARTIAL_FLUSH: u32 = 7;

/// The kinds of token that [`apply_register_token`] takes.
pub const REGISTER_TOKENS: u32 = Kind::set(&[Kind::Reg, Kind::RegCs, Kind::RegCsPriv]);

/// What follows from a register token besides the new value.
#[derive(Debug)]
pub enum Effect {
    /// A kernel is launched.
    Dispatch(Stamp),
    /// The command processor waits for compute waves.
    PartialFlush(Stamp),
    /// The profiler says these things, if any.
    Reports(Reports),
}

/// The units of the resource registers on the chip that `header` names.
pub fn granules(header: Header) -> Granules {
    const MI350: u8 = 6;
    if header.version == MI350 { Granules::MI350 } else { Granules::GFX9 }
}

/// Applies one of the [`REGISTER_TOKENS`], and passes over any other.
pub fn apply_register_token(registers: &mut Registers, token: Lexed) -> Option<Effect> {
    let stamp = |me: u8, pipe: u8| Stamp {
        time: token.time,
        bit_offset: token.byte_offset * 8,
        // These tokens give the micro engine plus one.
        pipe: Pipe { me: (me + 1) % 2, pipe },
    };
    let kind = Kind::of(token.bits);
    if REGISTER_TOKENS & Kind::set(&[kind]) == 0 {
        return None;
    }
    if kind == Kind::Reg {
        let access = Reg::read(token.bits.into(), Gfx9);
        let stamp = stamp(access.me, access.pipe);
        return match (access.write, access.address) {
            (true, USERDATA2) => Some(Effect::Reports(registers.write_channel(stamp, access.data))),
            (true, USERDATA3) => {
                Some(Effect::Reports(registers.write_realtime(stamp, access.data)))
            }
            _ => None,
        };
    }
    let write = RegCs::read(token.bits.into(), Gfx9);
    let stamp = stamp(write.me, write.pipe);
    registers.write_compute(stamp.pipe, write.address.into(), write.data);
    match (write.address, write.data) {
        (DISPATCH_INITIATOR, data) if data & COMPUTE_SHADER_ENABLE != 0 => {
            Some(Effect::Dispatch(stamp))
        }
        (EVENT_ADDRESS, PARTIAL_FLUSH) => Some(Effect::PartialFlush(stamp)),
        _ => None,
    }
}
