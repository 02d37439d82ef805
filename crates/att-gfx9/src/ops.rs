//! What the instruction type of an INST token means.

use att_records::Category;

/// The cycles of one issue round, and so of the shortest instruction.
pub(crate) const ROUND: i64 = 4;

/// An indirect jump, or the return from a trap.
pub(crate) const JUMP_TO_PC: u8 = 7;
pub(crate) const TRAP: u8 = 29;

#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub(crate) struct Op {
    /// `None` for a token that takes its issue back.
    pub(crate) category: Category,
    /// By how many cycles its INST token normally follows the issue, in each of the four phases.
    lags: [u8; 4],
    /// Whether it needs more than a category and a duration.
    pub(crate) is_special: bool,
}

impl Op {
    /// An instruction lasts one round, plus however late its INST token is.
    #[inline(always)]
    pub(crate) fn end(&self, issued: i64, typed: i64, phase: u8) -> i64 {
        issued.max(typed - i64::from(self.lags[usize::from(phase % 4)])) + ROUND
    }
}

pub(crate) static OPS: [Op; 32] = {
    let mut ops = [describe(0); 32];
    let mut op = 0;
    while op < 32 {
        ops[op as usize] = describe(op);
        op += 1;
    }
    ops
};

const fn describe(op: u8) -> Op {
    let (category, lag) = match op {
        0 | 16 => (Category::Smem, 5),
        1 | 17 => (Category::Salu, 5),
        2 | 3 => (Category::Vmem, 0),
        4 | 14 => (Category::Flat, 0),
        5 | 18 | 28 => (Category::Valu, 2),
        6 => (Category::Lds, 1),
        12 => (Category::Jump, 1),
        13 => (Category::Next, 1),
        15 => (Category::Message, 1),
        JUMP_TO_PC => (Category::Salu, 0),
        TRAP => (Category::Context, 0),
        _ => (Category::None, 0),
    };
    let is_special = matches!(op, JUMP_TO_PC | TRAP) || matches!(category, Category::None);
    Op { category, lags: [lag & !3, (lag + 1) & !3, (lag + 2) & !3, (lag + 3) & !3], is_special }
}

/// The type of memory instruction that a replay repeats.
pub(crate) fn replayed_op(op: u8) -> Option<u8> {
    [0, 16, 2, 3, 4, 14].get(usize::from(op.checked_sub(19)?)).copied()
}
