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

/// Prefixes of scalar mnemonics, without their `s_`. The first match applies.
const SCALAR: [(Class, &str); 4] = [
    (Class::Skip, "delay wait_alu set_vgpr"),
    (Class::Salu, "setprio_inc"),
    (
        Class::Immediate,
        "wait barrier clause decperflevel endpgm icache_inv incperflevel inst_prefetch monitor nop \
         sendmsg set_inst sethalt setkill setprio setvskip sleep trap ttrace version wakeup",
    ),
    (
        Class::Smem,
        "atc atomic buffer dcache gl1_inv load memrealtime memtime prefetch scratch store",
    ),
];

impl Class {
    pub(crate) fn of(mnemonic: &str, target: crate::Target) -> Self {
        match mnemonic.split_once('_').unwrap_or_default() {
            ("v", _) => Self::Valu,
            ("s", rest) if rest.contains("branch") => Self::Branch,
            ("s", rest) => {
                let is_listed =
                    |prefixes: &str| prefixes.split(' ').any(|prefix| rest.starts_with(prefix));
                SCALAR
                    .iter()
                    .find(|(_, prefixes)| is_listed(prefixes))
                    .map_or(Self::Salu, |&(class, _)| class)
            }
            ("buffer", "nop") => Self::Skip,
            ("image", rest) if rest.starts_with("bvh") => Self::Bvh,
            ("ds", rest) if rest.starts_with("bvh") && target.major() >= 12 => Self::Bvh,
            (
                "buffer" | "tbuffer" | "global" | "scratch" | "cluster" | "tensor" | "dds"
                | "image",
                _,
            ) => Self::Vmem,
            ("flat", _) => Self::Flat,
            ("ds" | "lds", _) => Self::Lds,
            _ => Self::Unknown,
        }
    }
}
