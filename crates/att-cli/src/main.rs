//! `att`: the command line of att-decoder.

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    keep_freed_memory();
    att_cli::run(std::env::args_os()).into()
}

/// glibc gives the memory of each batch of rows back to the system at once, and every page of the next then
/// costs a fault. That is a quarter of the time of an export.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn keep_freed_memory() {
    const KEPT_BYTES: libc::c_int = 32 << 20;
    /// A larger block is mapped by itself. It then grows in place, and leaves no hole in the heap.
    const LARGEST_KEPT_BLOCK_BYTES: libc::c_int = 2 << 20;

    for (setting, bytes) in
        [(libc::M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK_BYTES), (libc::M_TRIM_THRESHOLD, KEPT_BYTES)]
    {
        // SAFETY: it takes only numbers, and no other thread has been started.
        unsafe { libc::mallopt(setting, bytes) };
    }
}
