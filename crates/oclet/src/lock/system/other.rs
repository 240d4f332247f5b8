//! Seeing locks on macOS and Windows without taking them.
//!
//! There the lock itself can be tested, so it is its own mark. It tells neither process nor token,
//! so a lease that is lent also has a receipt.

use std::fs::File;
use std::path::Path;

use super::Holder;
use super::claim::Token;

pub(super) const MARK_HAS_TOKEN: bool = false;

pub(super) fn mark(_: &File, _: Token) {}

pub(super) fn unmark(_: &File, _: Token) {}

/// Whether anyone has an exclusive lock on the file. `F_GETLK` sees an `flock` on these systems.
#[cfg(unix)]
pub(super) fn is_marked(file: &File, _: Option<Token>) -> bool {
    use std::os::fd::AsRawFd;

    // SAFETY: the struct holds only integers.
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    range.l_type = libc::F_RDLCK;
    // SAFETY: the file is open, and the command takes a pointer to such a struct.
    let status = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETLK, &mut range) };
    status == 0 && range.l_type != libc::F_UNLCK
}

/// Whether anyone has an exclusive lock on the file. Windows then refuses to read it.
#[cfg(windows)]
pub(super) fn is_marked(mut file: &File, _: Option<Token>) -> bool {
    const ERROR_LOCK_VIOLATION: i32 = 33;
    let read = std::io::Read::read(&mut file, &mut [0]);
    read.is_err_and(|error| error.raw_os_error() == Some(ERROR_LOCK_VIOLATION))
}

pub(super) fn exclusive_owner(_: &Path, _: &str) -> Option<Holder> {
    None
}
