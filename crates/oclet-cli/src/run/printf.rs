//! What kernels print, which drivers write to C's stdout.

use std::io;

const STDOUT: libc::c_int = 1;
const STDERR: libc::c_int = 2;

/// Runs `job` and flushes what it printed. With `to_stderr`, that stays out of stdout.
pub fn around<T>(to_stderr: bool, job: impl FnOnce() -> T) -> io::Result<T> {
    let check = |result| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) };
    // SAFETY: stdout stays open throughout, and the copy of it is ours alone.
    let saved = unsafe {
        let saved = to_stderr.then(|| check(libc::dup(STDOUT))).transpose()?;
        saved.map(|_| check(libc::dup2(STDERR, STDOUT))).transpose()?;
        saved
    };
    let outcome = job();
    // SAFETY: as above, and a null stream stands for all of them.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        if let Some(saved) = saved {
            check(libc::dup2(saved, STDOUT))?;
            libc::close(saved);
        }
    }
    Ok(outcome)
}
