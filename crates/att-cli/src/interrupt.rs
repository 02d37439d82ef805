//! Removing unfinished output when a signal ends the program.

use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// The command may still be adding files while the folder is being removed.
const REMOVAL_ATTEMPTS: usize = 100;

static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// The folder that a signal removes. While the guard is held, a signal waits.
pub(crate) fn unfinished() -> MutexGuard<'static, Option<PathBuf>> {
    static WATCH: Once = Once::new();
    // If this fails, a signal leaves only the hidden folder, which no command reads.
    WATCH.call_once(|| drop(watch()));
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the folder, and then calls `end` before anything else can be staged or put in place.
fn clean_up(end: impl FnOnce()) {
    let unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(folder) = unfinished.as_ref() {
        (0..REMOVAL_ATTEMPTS).find(|_| fs::remove_dir_all(folder).is_ok() || !folder.exists());
    }
    end();
}

#[cfg(unix)]
fn watch() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let watched = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(watched)?;
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            // Dying of the signal itself tells the parent why, and makes a shell's loop stop too.
            clean_up(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
        }
    })?;
    Ok(())
}

/// Whether the parent has asked that `signal` do nothing, as `nohup` does.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
fn watch() -> Result<(), ctrlc::Error> {
    /// What a Unix shell reports for Ctrl-C.
    const INTERRUPTED: i32 = 130;
    ctrlc::set_handler(|| clean_up(|| std::process::exit(INTERRUPTED)))
}
