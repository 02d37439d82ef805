//! The packet models of gfx10 and gfx11, whose barrier token marks the arrival.

use att_rdna::{Action, Op, PacketModel, common_op, later_op};
use att_records::Category::{Flat, Lds, Salu, Valu, Vmem};
use att_records::Generation;
use att_tokens::rdna::Header;

/// RDNA 1 and 2.
#[derive(Clone, Copy, Debug)]
pub struct Gfx10;

impl PacketModel for Gfx10 {
    const GENERATION: Generation = Generation::Gfx10;

    fn op(code: u32, header: Header) -> Op {
        let double = header.double_cycles();
        match code {
            12 | 16 | 17 => Op::issue(Valu, double),
            13 => Op::issue(Valu, 2 * double),
            14 => Op::issue(Valu, 4 * double),
            15 => Op::issue(Valu, 16 * double),
            19 => Op::special(Action::BarrierArrival),
            30..=34 => Op::issue(Flat, code - 29),
            36..=40 => Op::issue(Vmem, code - 35),
            112 | 113 => Op::issue(Salu, 1),
            _ => common_op(code),
        }
    }
}

/// RDNA 3 and 3.5.
#[derive(Clone, Copy, Debug)]
pub struct Gfx11;

impl PacketModel for Gfx11 {
    const GENERATION: Generation = Generation::Gfx11;

    fn op(code: u32, header: Header) -> Op {
        match code {
            10 | 15 => Op::issue(Valu, header.double_cycles()),
            16 | 17 => Op::issue(Valu, 1),
            19 => Op::special(Action::BarrierArrival),
            90..=101 => Op::other_simd(Vmem, code - 89),
            112 | 113 => Op::issue(Salu, 1),
            118 => Op::issue(Lds, 6),
            _ => later_op(code),
        }
    }
}
