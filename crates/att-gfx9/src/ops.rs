//! What the instruction type of an INST token means.

use att_machine::{Action, Op};
use att_records::Category;

/// The cycles of one issue round, and so of the shortest instruction.
pub(crate) const ROUND: i64 = 4;

/// The four SIMDs take turns to issue, so a token can lag its cause by a part of a round.
pub(crate) const PHASES: u8 = 4;

/// An indirect jump, or the return from a trap.
pub(crate) const JUMP_TO_PC: u8 = 7;
pub(crate) const TRAP: u8 = 29;

/// The memory ops that can be replayed. Their replays have the ops from [`FIRST_REPLAY`] on.
const REPLAYED: [u8; 6] = [0, 16, 2, 3, 4, 14];
const FIRST_REPLAY: u8 = 19;

/// Room for every [`OpRule::replay_index`]. As a power of two, it spares a check of bounds.
pub(crate) const REPLAY_INDICES: usize = (REPLAYED.len() + 1).next_power_of_two();

/// An op has five bits.
pub(crate) const OP_CODES: usize = 32;

/// What the op `code` of an INST token means.
///
/// An [indirect jump](Action::IndirectJump) also returns from the trap handler.
pub fn op(code: u8) -> Op {
    let rule = describe(code);
    match (code, rule.category) {
        (JUMP_TO_PC, _) => Op::indirect_jump(ROUND as u32),
        (TRAP, _) => Op::special(Action::Trap),
        _ if rule.is_replay() => Op::special(Action::Replay),
        (_, Category::None) => Op::special(Action::Nothing),
        (_, category) => Op::issue(category, ROUND as u32),
    }
}

/// All that the wave machine needs to know of an op code.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub(crate) struct OpRule {
    /// `None` for a token that takes its issue back.
    pub(crate) category: Category,
    /// By how many cycles its INST token normally follows the issue, in each phase.
    lags: [u8; PHASES as usize],
    /// Whether it needs more than a category and a duration.
    pub(crate) is_special: bool,
    /// 0, or one more than the index in [`REPLAYED`] of this op or of the one that it replays.
    replay_index: u8,
}

impl OpRule {
    #[inline(always)]
    pub(crate) fn of(code: u8) -> &'static Self {
        static OPS: [OpRule; OP_CODES] = {
            let mut ops = [describe(0); OP_CODES];
            let mut code = 0;
            while code < OP_CODES {
                ops[code] = describe(code as u8);
                code += 1;
            }
            ops
        };
        &OPS[usize::from(code) % OP_CODES]
    }

    /// An instruction lasts one round, plus however late its INST token is.
    #[inline(always)]
    pub(crate) fn end(&self, issued: i64, typed: i64, phase: u8) -> i64 {
        issued.max(typed - i64::from(self.lags[usize::from(phase % PHASES)])) + ROUND
    }

    /// A number that a memory op shares with its replay alone. All other ops have 0.
    #[inline(always)]
    pub(crate) fn replay_index(&self) -> usize {
        usize::from(self.replay_index) % REPLAY_INDICES
    }

    pub(crate) fn is_replay(&self) -> bool {
        self.category == Category::None && self.replay_index != 0
    }
}

const fn describe(code: u8) -> OpRule {
    // Each code's category, and the cycles by which its INST token follows the issue in phase 0.
    let (category, lag) = match code {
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
    let mut op = OpRule {
        category,
        lags: [0; _],
        is_special: matches!(code, JUMP_TO_PC | TRAP) || matches!(category, Category::None),
        replay_index: 0,
    };
    let mut phase = 0;
    while phase < PHASES {
        // The clock shows only whole rounds.
        op.lags[phase as usize] = (lag + phase) / ROUND as u8 * ROUND as u8;
        phase += 1;
    }
    let mut index = 0;
    while index < REPLAYED.len() {
        if code == REPLAYED[index] || code == FIRST_REPLAY + index as u8 {
            op.replay_index = index as u8 + 1;
        }
        index += 1;
    }
    op
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_replay_belongs_to_a_memory_op() {
        for (replay, original) in (FIRST_REPLAY..).zip(REPLAYED) {
            assert_eq!(op(replay).action(), Action::Replay);
            assert!(matches!(
                op(original).category(),
                Category::Smem | Category::Vmem | Category::Flat
            ));
            assert_eq!(OpRule::of(replay).replay_index(), OpRule::of(original).replay_index());
        }
    }

    #[test]
    fn a_code_beyond_five_bits_means_nothing() {
        assert!((OP_CODES as u8..=u8::MAX).all(|code| op(code).action() == Action::Nothing));
    }

    #[test]
    fn an_instruction_lasts_a_round_unless_its_token_is_late() {
        const VALU: u8 = 5;
        let rule = OpRule::of(VALU);
        assert_eq!([100, 108].map(|typed| rule.end(100, typed, 0)), [104, 112]);
        // In this phase the token is due a round later.
        assert_eq!(rule.end(100, 104, 2), 104);
    }
}
