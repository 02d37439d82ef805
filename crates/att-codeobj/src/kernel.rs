//! Kernels and the resources they use: descriptors joined with metadata.

use std::collections::HashMap;

use crate::descriptor::Descriptor;
use crate::metadata::KernelMetadata;
use crate::symbols::Symbols;

/// A kernel or shader, and the resources it was compiled to use.
///
/// A figure comes from the compiler's metadata where that states it, and otherwise from the kernel
/// descriptor, whose register counts are rounded up to whole blocks. `None` means neither says.
#[derive(Clone, Debug)]
pub struct Kernel {
    entry: u64,
    descriptor: Option<Descriptor>,
    metadata: KernelMetadata,
}

impl Kernel {
    /// The name of the kernel's function symbol, still mangled. `None` in a file without symbols.
    pub fn name(&self) -> Option<&str> {
        match &self.descriptor {
            Some(descriptor) => descriptor.name.as_deref(),
            None => Some(&self.metadata.name),
        }
    }

    /// The ELF virtual address of the first instruction.
    pub fn entry(&self) -> u64 {
        self.entry
    }

    /// Vector registers per lane. From gfx90a on this includes the [`agprs`](Self::agprs).
    pub fn vgprs(&self) -> Option<u32> {
        self.metadata.vgprs.or(self.allocated_vgprs())
    }

    /// Vector registers per lane that the descriptor asks for, which is what limits occupancy.
    pub fn allocated_vgprs(&self) -> Option<u32> {
        self.descriptor.as_ref()?.vgprs
    }

    /// Accumulation registers per lane, on the chips that have them.
    pub fn agprs(&self) -> Option<u32> {
        self.metadata.agprs.or_else(|| self.descriptor.as_ref()?.agprs)
    }

    /// Scalar registers per wave.
    pub fn sgprs(&self) -> Option<u32> {
        self.metadata.sgprs.or_else(|| self.descriptor.as_ref()?.sgprs)
    }

    /// Static LDS per workgroup, in bytes. A launch can add dynamic LDS, as Triton's do.
    pub fn lds_bytes(&self) -> Option<u32> {
        self.metadata.lds_bytes.or_else(|| Some(self.descriptor.as_ref()?.lds_bytes))
    }

    /// Fixed scratch memory per lane, in bytes.
    pub fn scratch_bytes(&self) -> Option<u32> {
        self.metadata.scratch_bytes.or_else(|| Some(self.descriptor.as_ref()?.scratch_bytes))
    }

    /// Whether the kernel needs a stack of unknown size beyond [`scratch_bytes`](Self::scratch_bytes).
    pub fn uses_dynamic_stack(&self) -> bool {
        self.descriptor.as_ref().is_some_and(|descriptor| descriptor.dynamic_stack)
    }

    /// Whether each workgroup keeps to one half of an RDNA workgroup processor, as with `-mcumode`.
    pub fn uses_cu_mode(&self) -> bool {
        self.descriptor.as_ref().is_some_and(|descriptor| descriptor.cu_mode)
    }

    /// Size of the kernel's arguments, in bytes.
    pub fn kernarg_bytes(&self) -> Option<u32> {
        self.metadata.kernarg_bytes.or_else(|| Some(self.descriptor.as_ref()?.kernarg_bytes))
    }

    /// Spills of vector registers, as the compiler counted them.
    pub fn vgpr_spills(&self) -> Option<u32> {
        self.metadata.vgpr_spills
    }

    /// Spills of scalar registers, as the compiler counted them.
    pub fn sgpr_spills(&self) -> Option<u32> {
        self.metadata.sgpr_spills
    }

    /// Lanes per wave: 32 or 64. Here the descriptor comes first, as the hardware obeys it.
    pub fn wave_size(&self) -> Option<u32> {
        self.descriptor.as_ref().map(|descriptor| descriptor.wave_size).or(self.metadata.wave_size)
    }

    /// The most work-items that a workgroup may have.
    pub fn max_workgroup_size(&self) -> Option<u32> {
        self.metadata.max_workgroup_size
    }

    /// The workgroup's size in x, y and z, if it was fixed at compile time.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        self.metadata.workgroup_size
    }
}

/// Every kernel that has a descriptor, or metadata and a function. Sorted by entry.
pub(crate) fn join(
    descriptors: Vec<Descriptor>,
    metadata: Vec<KernelMetadata>,
    symbols: &Symbols,
) -> Vec<Kernel> {
    let mut described: HashMap<_, _> =
        metadata.into_iter().map(|kernel| (kernel.name.clone(), kernel)).collect();
    let mut kernels = Vec::new();
    for descriptor in descriptors {
        let metadata = descriptor.name.as_ref().and_then(|name| described.remove(name));
        let metadata = metadata.unwrap_or_default();
        kernels.push(Kernel { entry: descriptor.entry, descriptor: Some(descriptor), metadata });
    }
    for function in &symbols.functions {
        if let Some(metadata) = described.remove(function.name()) {
            kernels.push(Kernel { entry: function.address(), descriptor: None, metadata });
        }
    }
    kernels.sort_by_key(|kernel| kernel.entry);
    kernels
}
