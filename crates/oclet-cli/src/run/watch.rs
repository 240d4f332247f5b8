//! Does a run in a second process, so that this one is left to explain a crash and to clean up.
//!
//! On a CPU a kernel shares the memory of its process. One that strays can end it at any later time,
//! even as it exits, so its JSON document is held back until it has.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Command;
use std::{env, thread};

use super::oclgrind::Oclgrind;
use crate::array::Target;
use crate::failure::{Failure, Outcome};
use crate::output;

enum Ending {
    Exited(u8),
    /// With the name of the signal or the exception.
    Crashed(String),
    /// By this signal, which someone else sent.
    #[cfg(unix)]
    Stopped(libc::c_int),
}

/// Whether this is the process that does the work.
pub fn is_worker() -> bool {
    env::var_os(Target::WATCHER).is_some()
}

/// Repeats this process's command in a worker. `saves` are the files that it writes.
/// With `reads_stream`, there can be no second attempt.
pub fn run_worker(saves: &[&Path], json: bool, check: bool, reads_stream: bool) -> Outcome {
    let untracked = Some((Oclgrind::TRACKER, "0"));
    let wants_tracker = check && Oclgrind::tracks_uninitialised();
    if wants_tracker && reads_stream {
        output::warning(
            "an input is a pipe, so uninitialised values are not followed; give a file to have \
             them checked",
        );
    }
    let (mut ending, mut document) =
        attempt(json, untracked.filter(|_| wants_tracker && reads_stream))?;
    let may_be_tracker =
        matches!(ending, Ending::Crashed(_) | Ending::Exited(Oclgrind::LOST_TRACK));
    if wants_tracker && !reads_stream && may_be_tracker {
        output::warning(
            "Oclgrind cannot follow uninitialised values through this kernel, so it is checked \
             again without that",
        );
        (ending, document) = attempt(json, untracked)?;
    }
    if !matches!(ending, Ending::Exited(0)) {
        saves.iter().for_each(|path| Target::clean_up(path));
    }
    match ending {
        Ending::Exited(status) => {
            let written = io::stdout().write_all(&document).and_then(|()| io::stdout().flush());
            if status == 0 { Ok(written?) } else { Err(Failure::silent(status)) }
        }
        Ending::Crashed(how) if check => {
            Err(Failure::new(format_args!("Oclgrind crashed ({how})")))
        }
        Ending::Crashed(how) => Err(Failure::new(format_args!(
            "the driver crashed ({how}); the usual cause is a kernel that reaches outside its \
             memory, so try --check on a small range"
        ))),
        #[cfg(unix)]
        Ending::Stopped(libc::SIGKILL) => {
            Err(Failure::new("the run was killed, perhaps because the host ran out of memory"))
        }
        #[cfg(unix)]
        Ending::Stopped(signal) => {
            // A shell leaves its loop only if the command itself dies of Ctrl-C.
            signal_hook::low_level::emulate_default_handler(signal)?;
            Err(Failure::silent(SIGNALLED + signal as u8))
        }
    }
}

/// How a worker ended, and with `json` what it wrote to stdout.
fn attempt(json: bool, variable: Option<(&str, &str)>) -> io::Result<(Ending, Vec<u8>)> {
    let mut command = Command::new(env::current_exe()?);
    command.args(env::args_os().skip(1)).envs(variable);
    command.env(Target::WATCHER, std::process::id().to_string());
    if !json {
        return Ok((wait(command)?, Vec::new()));
    }
    let (mut reader, writer) = io::pipe()?;
    command.stdout(writer);
    let collector = thread::Builder::new().spawn(move || {
        let mut document = Vec::new();
        reader.read_to_end(&mut document).map(|_| document)
    })?;
    Ok((wait(command)?, collector.join().expect("reading does not panic")?))
}

/// Shells add this to the number of a signal.
#[cfg(unix)]
const SIGNALLED: u8 = 128;

#[cfg(unix)]
fn wait(mut command: Command) -> io::Result<Ending> {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, which takes no pointer.
    unsafe {
        // A SIGKILL cannot be passed on, and the worker must not outlive this process.
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            Ok(())
        });
    }
    let status = crate::commands::Supervisor::new().run(&mut command)?;
    Ok(match status.checked_sub(SIGNALLED).map(libc::c_int::from) {
        Some(signal @ (SIGSEGV | SIGBUS | SIGABRT | SIGILL | SIGFPE | SIGTRAP)) => {
            Ending::Crashed(signal_hook::low_level::signal_name(signal).unwrap_or_default().into())
        }
        Some(signal) if signal_hook::low_level::signal_name(signal).is_some() => {
            Ending::Stopped(signal)
        }
        _ => Ending::Exited(status),
    })
}

#[cfg(not(unix))]
fn wait(mut command: Command) -> io::Result<Ending> {
    /// What a process ends with after Ctrl-C.
    const INTERRUPTED: u32 = 0xC000_013A;

    // The console sends Ctrl-C to both processes, and this one has yet to clean up.
    signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default())?;
    let code = command.status()?.code().unwrap_or(1) as u32;
    Ok(match u8::try_from(code) {
        Ok(status) => Ending::Exited(status),
        Err(_) if code == INTERRUPTED => Ending::Exited(1),
        Err(_) => Ending::Crashed(format!("exception {code:#x}")),
    })
}
