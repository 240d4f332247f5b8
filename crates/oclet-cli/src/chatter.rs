//! Hides the counts that drivers' compilers print by themselves, such as `1 error generated.`
//!
//! They repeat what the diagnostics show, or count the errors that oclet provokes on purpose when it
//! asks the compiler about a header's name or a type.

/// Runs `job`. All else that it writes to stderr passes.
#[cfg(unix)]
pub fn without<T>(job: impl FnOnce() -> T) -> T {
    let _filter = unix::Filter::start();
    job()
}

#[cfg(not(unix))]
pub fn without<T>(job: impl FnOnce() -> T) -> T {
    job()
}

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::{self, BufRead, BufReader, Write};
    use std::os::fd::{AsFd, AsRawFd, OwnedFd};
    use std::thread::{self, JoinHandle};

    /// Ends the filter. The pipe's own end may never come, if a driver has kept a copy of it.
    const END: &[u8] = b"\0oclet\0\n";

    /// While it lives, stderr is a pipe to a thread.
    pub struct Filter {
        stderr: OwnedFd,
        thread: Option<JoinHandle<()>>,
    }

    impl Filter {
        pub fn start() -> io::Result<Self> {
            let stderr = io::stderr().as_fd().try_clone_to_owned()?;
            let ((reader, writer), target) = (io::pipe()?, File::from(stderr.try_clone()?));
            let thread =
                thread::Builder::new().spawn(|| pass_on(BufReader::new(reader), target))?;
            redirect_stderr(&writer)?;
            Ok(Self { stderr, thread: Some(thread) })
        }
    }

    impl Drop for Filter {
        fn drop(&mut self) {
            let ended = io::stderr().write_all(END);
            if redirect_stderr(&self.stderr).and(ended).is_ok() {
                let _ = self.thread.take().map(JoinHandle::join);
            }
        }
    }

    fn redirect_stderr(target: &impl AsRawFd) -> io::Result<()> {
        // SAFETY: the call takes no pointer, and stderr is open before it and after it.
        match unsafe { libc::dup2(target.as_raw_fd(), libc::STDERR_FILENO) } {
            ..0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    fn pass_on(mut source: impl BufRead, mut target: File) {
        let mut line = Vec::new();
        while source.read_until(b'\n', &mut line).is_ok_and(|len| len > 0) {
            let last = line.strip_suffix(END);
            if !is_count(&line) {
                let _ = target.write_all(last.unwrap_or(&line));
            }
            if last.is_some() {
                return;
            }
            line.clear();
        }
    }

    fn is_count(line: &[u8]) -> bool {
        let is_part = |word: &str| {
            word.parse::<u32>().is_ok()
                || ["warning", "error", "and"].contains(&word.trim_end_matches('s'))
        };
        let counts = str::from_utf8(line).ok().and_then(|it| it.strip_suffix(" generated.\n"));
        counts.is_some_and(|counts| counts.split(' ').all(is_part))
    }
}
