//! Running a command so that whoever signals us reaches it.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

const RELAYED: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

pub struct Supervisor {
    /// What we were told to ignore, as by `nohup`. The command must ignore it too.
    ignored: Vec<c_int>,
}

impl Supervisor {
    pub fn new() -> Self {
        Self { ignored: RELAYED.into_iter().filter(|&signal| is_ignored(signal)).collect() }
    }

    /// Runs the command to its end. Returns its status, or 128 plus the signal that killed it.
    pub fn run(self, command: &mut Command) -> io::Result<u8> {
        // The compiler inside a driver installs handlers that end the process, and signal-hook
        // would call them before its own.
        self.restore();
        // Listening starts before the command does, so that no signal falls into a gap.
        let mut signals = SignalsInfo::<WithRawSiginfo>::new(RELAYED.iter().chain(&[SIGCHLD]))?;
        let restore = move || {
            self.restore();
            Ok(())
        };
        // SAFETY: the closure allocates nothing and calls only the async-signal-safe `signal`.
        let mut child = unsafe { command.pre_exec(restore) }.spawn()?;
        // Whoever started us may have blocked SIGCHLD, and we would then never learn of the end.
        unblock(SIGCHLD);
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8);
            }
            for info in signals.wait().filter(|info| info.si_signo != SIGCHLD && !is_typed(info)) {
                // SAFETY: the call takes no pointer. The id is still the child's, as only this
                // loop reaps it.
                unsafe { libc::kill(child.id() as _, info.si_signo) };
            }
        }
    }

    /// Makes each relayed signal do what it did when the process started.
    fn restore(&self) {
        for signal in RELAYED {
            let action = if self.ignored.contains(&signal) { libc::SIG_IGN } else { libc::SIG_DFL };
            // SAFETY: neither action runs any code.
            unsafe { libc::signal(signal, action) };
        }
    }
}

/// Whether the signal came from a key such as Ctrl-C. The terminal has then sent it to the command
/// as well, and many programs take a second one as the order to quit without saving.
fn is_typed(info: &libc::siginfo_t) -> bool {
    #[cfg(target_os = "linux")]
    let from_kernel = info.si_code == libc::SI_KERNEL;
    #[cfg(not(target_os = "linux"))]
    let from_kernel = info.si_pid == 0;
    from_kernel && [SIGINT, SIGQUIT].contains(&info.si_signo)
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and a null new action makes the call only read.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

fn unblock(signal: c_int) {
    // SAFETY: the set is initialised before it is used, and the old mask is not asked for.
    unsafe {
        let mut set: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
    }
}
