//! What a signal that would end the program does first: it removes unfinished output, or ends a program that is run.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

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
    let mut signals = signal_hook::iterator::Signals::new(ending_signals())?;
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            // Dying of the signal itself tells the parent why, and makes a shell's loop stop too.
            clean_up(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
        }
    })?;
    Ok(())
}

#[cfg(unix)]
fn ending_signals() -> impl Iterator<Item = libc::c_int> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal))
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

/// Turns Ctrl-C and its like into a flag, but only while a program is being run. Otherwise they end `att` as usual.
pub(crate) struct Interruption {
    has_come: Arc<AtomicBool>,
    is_deadly: Arc<AtomicBool>,
}

impl Interruption {
    pub(crate) fn new() -> Self {
        let own = Self { has_come: Arc::default(), is_deadly: Arc::new(AtomicBool::new(true)) };
        #[cfg(unix)]
        for signal in ending_signals() {
            // These fail only for signals that cannot be caught.
            let _ = signal_hook::flag::register_conditional_default(signal, own.is_deadly.clone());
            let _ = signal_hook::flag::register(signal, own.has_come.clone());
        }
        own
    }

    /// Lends `work` the flag.
    pub(crate) fn catch_during<'a, T>(&'a self, work: impl FnOnce(&'a AtomicBool) -> T) -> T {
        self.is_deadly.store(false, Ordering::SeqCst);
        let result = work(&self.has_come);
        self.is_deadly.store(true, Ordering::SeqCst);
        result
    }
}
