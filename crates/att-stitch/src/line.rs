//! What stitching needs to know about the code.

use att_records::{Category, Generation, Pc};

/// Machine code is made of words of this size.
const WORD_BYTES: u64 = 4;

/// The distance from a branch to its target. The branch is one word long, and counts `words` from its end.
pub(crate) fn branch_bytes(words: i64) -> i64 {
    (1 + words) * WORD_BYTES as i64
}

/// Supplies the instructions that waves ran.
///
/// A decoder remembers the answers for the length of a stream, so it seldom asks about a place twice. It
/// also asks about places just past the code, and always on the thread that called it.
///
/// A source whose code is replaced while a stream is under way also implements the other two methods.
pub trait InstructionSource {
    /// The instruction at `pc`, or `None` if there is none. `generation` is the stream's.
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line>;

    /// A number that tells the code object at `pc` from every other that has been or will be there.
    fn identity(&self, pc: Pc) -> u64 {
        let _ = pc;
        0
    }

    /// A copy that later changes do not affect. It serves the waves that have been launched so far, on any thread.
    /// Without one, they are looked up in the changed source.
    fn snapshot(&self) -> Option<Snapshot> {
        None
    }
}

/// A source as it was before a change.
pub type Snapshot = Box<dyn InstructionSource + Send + Sync>;

macro_rules! forward_source {
    ($($pointer:ty),*) => {$(
        impl<S: InstructionSource + ?Sized> InstructionSource for $pointer {
            fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
                (**self).line(pc, generation)
            }

            fn identity(&self, pc: Pc) -> u64 {
                (**self).identity(pc)
            }

            fn snapshot(&self) -> Option<Snapshot> {
                (**self).snapshot()
            }
        }
    )*};
}

forward_source!(&mut S, Box<S>);

/// A source without any code. Waves keep their timings, and no instruction is placed.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoCode;

impl InstructionSource for NoCode {
    fn line(&mut self, _: Pc, _: Generation) -> Option<Line> {
        None
    }
}

/// Which kind of record an instruction leaves in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LineClass {
    /// Vector arithmetic.
    Valu,
    /// Scalar arithmetic, indirect jumps included.
    Salu,
    /// Scalar memory.
    Smem,
    /// Buffer, global, scratch and image memory.
    Vmem,
    /// Flat memory.
    Flat,
    /// Local data share.
    Lds,
    /// Ray tracing.
    Bvh,
    /// A branch to a fixed target.
    Branch,
    /// Needs no execution unit: waits, barriers, messages and the like.
    Immediate,
    /// Leaves no record, as `s_delay_alu`.
    Skip,
    /// Anything else. It is taken to leave no record.
    Unknown,
}

/// The few instructions that stitching treats apart from their class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Special {
    None,
    /// gfx9 `v_mfma_scale_*`, which takes an issue slot that the trace does not show.
    ScaledMfma,
    /// gfx12 `v_mov_b64`, which takes two cycles.
    Mov64,
    /// gfx9 `s_barrier`, which leaves two records.
    Barrier9,
    /// gfx12 `s_barrier_wait`, which may leave none.
    BarrierWait,
    /// `s_waitcnt` and its variants.
    WaitCount,
    /// gfx11 `s_waitcnt_vscnt` and its three kin, which leave a scalar record if they name a register.
    WaitWithRegister,
    EndProgram,
    /// A scalar memory instruction that a class read from its text would call arithmetic.
    ScalarEither,
    /// `flat_prefetch_*`, for which the hardware has one op with `global_prefetch_*`.
    FlatPrefetch,
    /// An opcode that is not known. Its class is the usual one of its format.
    Unknown,
    /// Blank text, which ends a walk.
    Blank,
}

/// One instruction of the code, reduced to what stitching needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub(crate) class: LineClass,
    pub(crate) special: Special,
    /// A mismatch here means that records and code are out of step for good.
    pub(crate) must_match: bool,
    pub(crate) size: u64,
    pub(crate) branch_offset: i64,
    /// The first word of an unknown instruction.
    pub(crate) word: u32,
}

impl Line {
    /// An instruction of `size` bytes whose class is known, as from machine code.
    ///
    /// A branch also needs [`with_branch_offset`](Self::with_branch_offset). A size below 4 counts
    /// as 4.
    pub fn new(class: LineClass, mnemonic: &str, size: u64, generation: Generation) -> Self {
        let starts = |prefix: &str| mnemonic.starts_with(prefix);
        let special = match (class, generation.major()) {
            _ if mnemonic.is_empty() => Special::Blank,
            (LineClass::Branch, _) => Special::None,
            (_, 9) if starts("v_mfma_scale_") => Special::ScaledMfma,
            (_, 9) if starts("s_barrier") => Special::Barrier9,
            (_, 12) if starts("v_mov_b64") => Special::Mov64,
            (_, 12) if starts("s_barrier_wait") => Special::BarrierWait,
            (LineClass::Immediate, 11) if starts("s_waitcnt_") && mnemonic.ends_with("cnt") => {
                Special::WaitWithRegister
            }
            (LineClass::Immediate, _) if starts("s_waitcnt") => Special::WaitCount,
            _ if starts("s_endpgm") => Special::EndProgram,
            _ if starts("s_memtime") || starts("s_gl1_inv") => Special::ScalarEither,
            _ if starts("flat_prefetch") => Special::FlatPrefetch,
            _ => Special::None,
        };
        let must_match = (matches!(special, Special::WaitCount | Special::WaitWithRegister)
            || mnemonic.contains("_load_"))
            && !mnemonic.contains("scratch_");
        Self { class, special, must_match, size: size.max(WORD_BYTES), branch_offset: 0, word: 0 }
    }

    /// An instruction whose opcode is not known, with the class and size that its format has. A wave
    /// that passes it gives a diagnostic that names `first_word`.
    pub fn unknown(class: LineClass, first_word: u32, size: u64) -> Self {
        Self {
            class,
            special: Special::Unknown,
            must_match: false,
            size: size.max(WORD_BYTES),
            // If it turns out to be a branch, its low half counts words from its end.
            branch_offset: branch_bytes((first_word as i16).into()),
            word: first_word,
        }
    }

    /// Sets a branch's target, in bytes from the branch's own address.
    #[must_use]
    pub fn with_branch_offset(self, branch_offset: i64) -> Self {
        Self { branch_offset, ..self }
    }

    /// Which kind of record it leaves.
    pub fn class(&self) -> LineClass {
        self.class
    }

    /// The distance to the next instruction, in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// A branch's target, in bytes from its own address.
    pub fn branch_offset(&self) -> Option<i64> {
        (self.class == LineClass::Branch).then_some(self.branch_offset)
    }
}

impl Line {
    /// Whether the line after it in the code need not be the next to run.
    #[doc(hidden)]
    pub fn ends_run(&self) -> bool {
        self.class == LineClass::Branch
            || matches!(self.special, Special::EndProgram | Special::Blank)
    }

    /// The category that goes by the same name as its class.
    pub(crate) fn namesake(&self) -> Option<Category> {
        let has_own_class =
            matches!(self.special, Special::ScaledMfma | Special::Mov64 | Special::Barrier9);
        let category = match self.class {
            LineClass::Valu => Category::Valu,
            LineClass::Salu => Category::Salu,
            LineClass::Smem => Category::Smem,
            LineClass::Vmem => Category::Vmem,
            LineClass::Flat => Category::Flat,
            LineClass::Lds => Category::Lds,
            LineClass::Bvh => Category::Bvh,
            LineClass::Immediate => Category::Immediate,
            LineClass::Branch | LineClass::Skip | LineClass::Unknown => return None,
        };
        (!has_own_class).then_some(category)
    }

    /// Whether a record of `category` is what this line normally leaves.
    pub(crate) fn matches(&self, category: Category) -> bool {
        match (self.namesake(), category) {
            (Some(Category::Immediate), Category::Message)
            | (Some(Category::Vmem), Category::Flat) => true,
            (Some(Category::Flat), Category::Vmem) => {
                matches!(self.special, Special::FlatPrefetch | Special::Unknown)
            }
            // Formats hold a few opcodes of other classes: signals, messages and ray tracing.
            (Some(Category::Salu), Category::Message | Category::Immediate)
            | (Some(Category::Vmem | Category::Lds), Category::Bvh) => {
                self.special == Special::Unknown
            }
            (_, Category::Jump | Category::Next) => self.class == LineClass::Branch,
            (_, Category::Salu)
                if matches!(self.special, Special::ScalarEither | Special::WaitWithRegister) =>
            {
                true
            }
            (namesake, _) => namesake == Some(category),
        }
    }

    /// Whether it can be reported as an immediate from gfx10 on, as when it has nothing to do.
    pub(crate) fn is_elidable(&self) -> bool {
        !matches!(self.namesake(), None | Some(Category::Salu | Category::Bvh))
    }

    /// Whether it never leaves a record, and a walk need not stop at it.
    pub(crate) fn is_silent(&self) -> bool {
        matches!(self.class, LineClass::Skip | LineClass::Unknown)
            && !matches!(self.special, Special::Blank | Special::Unknown)
    }
}
