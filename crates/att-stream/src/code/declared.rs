//! What a profiler says of a kernel whose code object is missing.

use std::fmt::Debug;

/// The resources of a kernel, as a profiler's side file has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Declared {
    /// Vector registers per lane that each wave is given, accumulation registers included.
    pub vgprs: Option<u32>,
    /// Scalar registers that each wave is given.
    pub sgprs: Option<u32>,
    /// LDS per workgroup.
    pub lds_bytes: Option<u32>,
    /// Scratch memory per lane.
    pub scratch_bytes: Option<u32>,
    /// Work-items of one workgroup in x, y and z.
    pub workgroup: Option<[u32; 3]>,
}

/// Knows what is [`Declared`] for some kernels.
pub trait Declarations: Debug + Send + Sync {
    /// For the kernel with this name, which is mangled if it comes from a symbol.
    fn of_kernel(&self, name: &str) -> Option<Declared>;
}
