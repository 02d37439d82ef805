//! What the op code of an INST token stands for.

use att_records::Category;

/// What an INST token does to its wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// Adds an instruction.
    Issue = 0,
    /// Adds an instruction after which a PC token says where the wave is.
    IndirectJump,
    /// Reports a memory instruction of the neighbouring SIMD.
    OtherSimd,
    /// Marks the arrival at a barrier, which lasts until the wave's next token.
    BarrierArrival,
    /// Marks the end of a barrier wait.
    BarrierRelease,
    /// Enters the trap handler.
    Trap,
    /// Returns from it.
    TrapReturn,
    /// Loads the scales of the next matrix instruction, one cycle ahead of it.
    ScalePrefix,
    /// Says that an earlier memory instruction has to issue again.
    Replay,
    /// Shows only that the wave is alive. Codes that are not known do this too.
    Nothing,
}

/// The meaning of an INST token's op code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Op {
    action: Action,
    category: Category,
    cycles: u32,
}

impl Op {
    /// What the token does.
    #[inline(always)]
    pub const fn action(self) -> Action {
        self.action
    }

    /// The category of the instruction that it reports, or [`Category::None`] if it reports none.
    #[inline(always)]
    pub const fn category(self) -> Category {
        self.category
    }

    /// For how many cycles that instruction issues, without any stall. On gfx9 it is the least that it
    /// takes, and a late INST token adds to it.
    #[inline(always)]
    pub const fn cycles(self) -> u32 {
        self.cycles
    }
}

/// For the packet models.
#[doc(hidden)]
impl Op {
    /// The op that has these parts.
    pub const fn new(action: Action, category: Category, cycles: u32) -> Self {
        Self { action, category, cycles }
    }

    /// An instruction of the traced wave.
    pub const fn issue(category: Category, cycles: u32) -> Self {
        Self { action: Action::Issue, category, cycles }
    }

    /// A jump to an address in registers.
    pub const fn indirect_jump(cycles: u32) -> Self {
        Self { action: Action::IndirectJump, category: Category::Salu, cycles }
    }

    /// A memory instruction of the neighbouring SIMD.
    pub const fn other_simd(category: Category, cycles: u32) -> Self {
        Self { action: Action::OtherSimd, category, cycles }
    }

    /// A token that is no instruction in itself.
    pub const fn special(action: Action) -> Self {
        Self { action, category: Category::None, cycles: 0 }
    }
}
