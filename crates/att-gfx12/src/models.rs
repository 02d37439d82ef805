//! The packet models of gfx12 and gfx1250, whose barrier token marks the end of the wait.

use att_rdna::{Action, Op, PacketModel, later_op};
use att_records::Category::{Bvh, Flat, Lds, Message, Salu, Smem, Valu, Vmem};
use att_records::Generation;
use att_tokens::rdna::Header;

/// The header has three bits for the derating of double precision.
const DERATES: u8 = 8;

/// RDNA 4.
#[derive(Clone, Copy, Debug)]
pub struct Gfx12;

impl PacketModel for Gfx12 {
    const GENERATION: Generation = Generation::Gfx12;

    fn op(code: u32, header: Header) -> Op {
        match code {
            118 => Op::issue(Bvh, 6),
            121 => Op::issue(Bvh, 10),
            140..=143 => Op::issue(Valu, 8 << (code - 140)),
            146 => Op::issue(Valu, header.double_cycles()),
            147 => Op::issue(Valu, header.double_cycles() << (header.double_derate % DERATES)),
            _ => shared_op(code),
        }
    }

    fn excludes_barrier_waits(header: Header) -> bool {
        header.exclude_barrier_waits
    }
}

/// MI400.
#[derive(Clone, Copy, Debug)]
pub struct Gfx1250;

impl PacketModel for Gfx1250 {
    const GENERATION: Generation = Generation::Gfx1250;

    fn op(code: u32, header: Header) -> Op {
        match code {
            11 => Op::issue(Valu, if header.fast_transcendentals { 2 } else { 4 }),
            169 | 180 => Op::issue(Valu, 1),
            182 => Op::issue(Valu, 2),
            181 | 184 => Op::issue(Valu, 4),
            17 | 178 => Op::issue(Valu, 8),
            175 | 177 | 179 => Op::issue(Valu, 16),
            16 | 176 | 187 => Op::issue(Valu, 32),
            26..=27 => Op::issue(Flat, code - 25),
            79 => Op::special(Action::Replay),
            157..=159 | 170 | 171 => Op::issue(Vmem, 1),
            160 | 161 => Op::issue(Vmem, 2),
            162 => Op::issue(Vmem, 3),
            163 => Op::issue(Vmem, 5),
            173 => Op::issue(Lds, 1),
            174 => Op::issue(Message, 1),
            183 => Op::special(Action::ScalePrefix),
            _ => shared_op(code),
        }
    }
}

fn shared_op(code: u32) -> Op {
    match code {
        15 => Op::issue(Valu, 16),
        19 => Op::special(Action::BarrierRelease),
        120 => Op::other_simd(Lds, 10),
        122 | 138 => Op::issue(Message, 1),
        135..=137 => Op::issue(Salu, 1),
        150 | 151 => Op::issue(Smem, 1),
        152 => Op::issue(Salu, 3),
        153 => Op::issue(Valu, 1),
        155 => Op::issue(Salu, 2),
        156 => Op::issue(Salu, 5),
        188..=221 => Op::other_simd(Vmem, code - 187),
        222.. => Op::issue(Vmem, code - 221),
        _ => later_op(code),
    }
}
