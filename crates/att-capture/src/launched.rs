//! Which kernels a run has launched, whether or not any was traced.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use att_stream::Error;
use walkdir::WalkDir;

use crate::launches::Launches;
use crate::side::{KERNEL_TRACE, kernel_trace};
use crate::store::StoredFile;

/// All launches of one kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchedKernel {
    /// As the profiler shows it.
    pub name: String,
    /// How many the process with the most has. The profiler counts launches for each process.
    pub launches: u64,
    /// Their time in all processes.
    pub nanoseconds: u64,
}

/// The kernels in rocprofv3's `kernel_trace.csv` files anywhere below `folder`, those with the most time first.
///
/// # Errors
///
/// Fails if such a file cannot be read.
pub fn launched_kernels(folder: &Path) -> Result<Vec<LaunchedKernel>, Error> {
    let mut kernels = BTreeMap::<String, LaunchedKernel>::new();
    let files = WalkDir::new(folder).into_iter().flatten();
    for file in files.filter(|file| file.file_name().to_string_lossy().ends_with(KERNEL_TRACE)) {
        let mut launches = Launches::default();
        kernel_trace::read(&StoredFile::on_disk(file.into_path()), &mut launches)?;
        let mut counts = BTreeMap::<&str, u64>::new();
        for (name, nanoseconds) in launches.durations() {
            let count = counts.entry(name).or_default();
            *count += 1;
            let kernel = kernels.entry(name.to_owned()).or_default();
            kernel.launches = kernel.launches.max(*count);
            kernel.nanoseconds = kernel.nanoseconds.saturating_add(nanoseconds);
        }
    }
    let mut all =
        Vec::from_iter(kernels.into_iter().map(|(name, own)| LaunchedKernel { name, ..own }));
    all.sort_by_key(|kernel| Reverse(kernel.nanoseconds));
    Ok(all)
}
