//! Instruction classes.

/// What a thread trace reports when an instruction issues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Class {
    /// Vector ALU, matrix instructions included.
    Valu,
    /// Scalar ALU, calls and returns included.
    Salu,
    /// Scalar memory.
    Smem,
    /// Buffer, image, global and scratch memory.
    Vmem,
    /// Memory through a flat address.
    Flat,
    /// Local data share.
    Lds,
    /// Ray tracing.
    Bvh,
    /// A conditional or unconditional branch.
    Branch,
    /// Handled by the sequencer: waits, barriers, messages, `s_nop`, `s_endpgm`.
    Immediate,
    /// A hint that leaves no record, such as `s_delay_alu`.
    Skip,
    /// An export, or a word that is no instruction.
    Unknown,
}
