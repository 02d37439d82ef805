//! What sets one generation apart from the others, and the op codes that they share.

use att_machine::{Action, Op};
use att_records::Category::{Bvh, Context, Flat, Jump, Lds, Message, Next, Salu, Smem, Valu, Vmem};
use att_records::Generation;
use att_tokens::rdna::Header;

/// One generation's reading of its tokens.
pub trait PacketModel: Clone + 'static {
    /// The generation.
    const GENERATION: Generation;

    /// What an INST token's op code stands for, under the settings of `header`.
    fn op(code: u32, header: Header) -> Op;

    /// Whether barrier waits may be missing from a trace with `header`.
    fn excludes_barrier_waits(_header: Header) -> bool {
        false
    }
}

/// The op codes that mean the same from gfx10 to gfx1250. Within a range, cycles rise with the code.
pub fn common_op(code: u32) -> Op {
    match code {
        0 | 7 => Op::issue(Salu, 1),
        1 | 2 => Op::issue(Smem, 1),
        3 => Op::issue(Jump, 1),
        4 => Op::issue(Next, 1),
        5 => Op::indirect_jump(1),
        6 => Op::special(Action::Trap),
        8 => Op::issue(Context, 1),
        9 => Op::issue(Message, 1),
        10 | 18 => Op::issue(Valu, 1),
        11 => Op::issue(Valu, 4),
        35 => Op::issue(Vmem, 1),
        41 | 110 | 111 => Op::issue(Lds, 1),
        42..=46 => Op::issue(Lds, code - 41),
        47..=48 => Op::issue(Vmem, code - 46),
        49..=54 => Op::issue(Vmem, code - 48),
        55..=66 => Op::issue(Vmem, code - 54),
        68..=71 => Op::issue(Vmem, code - 67),
        72..=78 => Op::issue(Vmem, code - 70),
        103..=104 => Op::issue(Bvh, code - 95),
        105..=106 => Op::issue(Bvh, code - 94),
        117 => Op::special(Action::TrapReturn),
        _ => Op::special(Action::Nothing),
    }
}

/// Those, and the ones that mean the same from gfx11 on.
pub fn later_op(code: u32) -> Op {
    match code {
        12..=14 => Op::issue(Valu, 1 << (code - 12)),
        28..=32 => Op::issue(Flat, code - 26),
        33..=34 => Op::issue(Vmem, code - 32),
        36..=40 => Op::issue(Vmem, code - 34),
        80..=84 => Op::other_simd(Lds, code - 79),
        85..=89 => Op::other_simd(Flat, code - 83),
        114 => Op::issue(Salu, 1),
        115..=116 => Op::issue(Valu, code - 114),
        119 => Op::other_simd(Lds, 6),
        _ => common_op(code),
    }
}
