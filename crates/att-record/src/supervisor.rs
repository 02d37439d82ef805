//! Running a command so that it, and all that it starts, can be ended.

use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::Error;

const POLL: Duration = Duration::from_millis(10);

/// When rocprofv3 is asked to end, it still writes its files. It gets so long for that.
const GRACE: Duration = Duration::from_secs(10);

/// Processes that outlive the command itself get so much longer.
const GRACE_OF_OTHERS: Duration = Duration::from_millis(500);

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this exit status.
    Exited(i32),
    /// Of this signal, which the supervisor did not send.
    Signalled(i32),
    /// It was ended because its time was up.
    TimedOut,
    /// It was ended because the user asked for that.
    Interrupted,
}

/// Runs commands with the caller's standard input and output, each in a process group of its own.
#[derive(Clone, Copy, Debug)]
pub struct Supervisor<'a> {
    interruption: &'a AtomicBool,
    timeout: Option<Duration>,
}

impl<'a> Supervisor<'a> {
    /// When `interruption` is set, it clears that and asks the command to end. A second time it kills the command.
    pub fn new(interruption: &'a AtomicBool) -> Self {
        Self { interruption, timeout: None }
    }

    /// The same with a limit to the time of each command.
    #[must_use]
    pub fn with_timeout(self, timeout: Option<Duration>) -> Self {
        Self { timeout, ..self }
    }

    /// Runs `command` to its end.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be started, as nowhere but on Unix it can.
    pub fn run(&self, command: &mut Command) -> Result<Ending, Error> {
        let program = command.get_program().to_owned();
        group::spawn(command).and_then(|child| self.watch(child)).map_err(Error::at(program))
    }

    fn watch(&self, mut child: Child) -> std::io::Result<Ending> {
        let ending = match self.wait(&mut child, self.timeout)? {
            Waited::Ended(status) => return Ok(group::ending_of(status)),
            Waited::TimeIsUp => Ending::TimedOut,
            Waited::Interrupted => Ending::Interrupted,
        };
        group::ask_to_end(&child, ending);
        if let Ok(Waited::Ended(_)) = self.wait(&mut child, Some(GRACE)) {
            thread::sleep(GRACE_OF_OTHERS);
        }
        group::kill(&child);
        child.wait()?;
        Ok(ending)
    }

    fn wait(&self, child: &mut Child, most: Option<Duration>) -> std::io::Result<Waited> {
        let began = Instant::now();
        loop {
            if self.interruption.swap(false, Ordering::Relaxed) {
                return Ok(Waited::Interrupted);
            }
            if let Some(status) = child.try_wait()? {
                return Ok(Waited::Ended(status));
            }
            if most.is_some_and(|most| began.elapsed() >= most) {
                return Ok(Waited::TimeIsUp);
            }
            thread::sleep(POLL);
        }
    }
}

enum Waited {
    Ended(ExitStatus),
    TimeIsUp,
    Interrupted,
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod group {
    use std::io;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, ExitStatus};

    use super::Ending;

    /// Starts it in a session of its own. In a mere group of its own, it would be stopped when it read the terminal.
    pub(super) fn spawn(command: &mut Command) -> io::Result<Child> {
        // SAFETY: `setsid` takes no arguments, and may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                if libc::setsid() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
            });
        }
        command.spawn()
    }

    fn send(leader: &Child, signal: libc::c_int) {
        // SAFETY: it takes only numbers. The group has the number of its leader, which is not given out again while
        // any member lives.
        unsafe { libc::killpg(leader.id() as libc::pid_t, signal) };
    }

    pub(super) fn ask_to_end(leader: &Child, why: Ending) {
        send(leader, if why == Ending::Interrupted { libc::SIGINT } else { libc::SIGTERM });
    }

    pub(super) fn kill(leader: &Child) {
        send(leader, libc::SIGKILL);
    }

    pub(super) fn ending_of(status: ExitStatus) -> Ending {
        status.code().map_or(Ending::Signalled(status.signal().unwrap_or(0)), Ending::Exited)
    }
}

/// rocprofv3 exists only for Linux.
#[cfg(not(unix))]
mod group {
    use std::io;
    use std::process::{Child, Command, ExitStatus};

    use super::Ending;

    pub(super) fn spawn(_: &mut Command) -> io::Result<Child> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "a trace can be captured only on Linux"))
    }

    pub(super) fn ask_to_end(_: &Child, _: Ending) {}

    pub(super) fn kill(_: &Child) {}

    pub(super) fn ending_of(status: ExitStatus) -> Ending {
        Ending::Exited(status.code().unwrap_or(1))
    }
}
