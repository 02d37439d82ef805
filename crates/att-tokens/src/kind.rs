//! The kinds of tokens, over all generations.

/// What a token is, in any generation. Tokens that mean the same in both families have one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// [`rdna::AluExec`](crate::rdna::AluExec).
    AluExec,
    /// [`gfx9::Event`](crate::gfx9::Event) or [`rdna::Event`](crate::rdna::Event).
    Event,
    /// [`gfx9::EventCs`](crate::gfx9::EventCs).
    EventCs,
    /// [`gfx9::EventGfx1`](crate::gfx9::EventGfx1).
    EventGfx1,
    /// [`rdna::EventSync`](crate::rdna::EventSync).
    EventSync,
    /// [`rdna::ExecPopcount1`](crate::rdna::ExecPopcount1).
    ExecPopcount1,
    /// [`rdna::ExecPopcount3`](crate::rdna::ExecPopcount3).
    ExecPopcount3,
    /// [`rdna::Extension`](crate::rdna::Extension).
    Extension,
    /// [`rdna::Header`](crate::rdna::Header).
    Header,
    /// [`rdna::ImmOne`](crate::rdna::ImmOne).
    ImmOne,
    /// [`rdna::Immediate`](crate::rdna::Immediate).
    Immediate,
    /// [`gfx9::Inst`](crate::gfx9::Inst) or [`rdna::Inst`](crate::rdna::Inst).
    Inst,
    /// [`gfx9::InstPc`](crate::gfx9::InstPc).
    InstPc,
    /// [`gfx9::InstUserdata`](crate::gfx9::InstUserdata).
    InstUserdata,
    /// [`gfx9::Issue`](crate::gfx9::Issue).
    Issue,
    /// [`rdna::LdsConfig`](crate::rdna::LdsConfig).
    LdsConfig,
    /// [`rdna::MediumTime`](crate::rdna::MediumTime).
    MediumTime,
    /// [`gfx9::Misc`](crate::gfx9::Misc) or [`rdna::Misc`](crate::rdna::Misc).
    Misc,
    /// [`rdna::NewPc`](crate::rdna::NewPc).
    NewPc,
    /// [`rdna::Nop`](crate::rdna::Nop).
    Nop,
    /// [`gfx9::Perf`](crate::gfx9::Perf).
    Perf,
    /// [`gfx9::Reg`](crate::gfx9::Reg) or [`rdna::Reg`](crate::rdna::Reg).
    Reg,
    /// [`gfx9::RegCs`](crate::gfx9::RegCs).
    RegCs,
    /// [`gfx9::RegCsPriv`](crate::gfx9::RegCsPriv).
    RegCsPriv,
    /// [`rdna::RegInit`](crate::rdna::RegInit).
    RegInit,
    /// [`rdna::ShaderData`](crate::rdna::ShaderData).
    ShaderData,
    /// [`rdna::ShaderDataShort`](crate::rdna::ShaderDataShort).
    ShaderDataShort,
    /// [`rdna::Time`](crate::rdna::Time).
    Time,
    /// [`gfx9::Timestamp`](crate::gfx9::Timestamp) or [`rdna::Timestamp`](crate::rdna::Timestamp).
    Timestamp,
    /// [`rdna::Unknown`](crate::rdna::Unknown).
    Unknown,
    /// [`rdna::UtilCounter`](crate::rdna::UtilCounter).
    UtilCounter,
    /// [`rdna::ValuInst`](crate::rdna::ValuInst).
    ValuInst,
    /// [`rdna::VmemExec`](crate::rdna::VmemExec).
    VmemExec,
    /// [`gfx9::WaveAlloc`](crate::gfx9::WaveAlloc) or [`rdna::WaveAlloc`](crate::rdna::WaveAlloc).
    WaveAlloc,
    /// [`gfx9::WaveEnd`](crate::gfx9::WaveEnd) or [`rdna::WaveEnd`](crate::rdna::WaveEnd).
    WaveEnd,
    /// [`rdna::WaveReady`](crate::rdna::WaveReady).
    WaveReady,
    /// [`gfx9::WaveStart`](crate::gfx9::WaveStart) or [`rdna::WaveStart`](crate::rdna::WaveStart).
    WaveStart,
    /// [`rdna::WaveStartExt`](crate::rdna::WaveStartExt).
    WaveStartExt,
}
