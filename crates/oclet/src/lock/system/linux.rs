//! Seeing locks on Linux without taking them.
//!
//! `/proc/locks` lists every `flock` with its process, but hides those of other containers, and no
//! call tests one. So a lease also leaves a mark: a read lock on one byte, of the kind that belongs
//! to the open file as an `flock` does. Anyone can test for it, and its offset is the lease's token.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use super::Holder;
use super::claim::Token;
use crate::info::printable;

pub(super) const MARK_HAS_TOKEN: bool = true;

/// Exclusion does not rest on the mark, so a file system that refuses it is no error.
pub(super) fn mark(file: &File, token: Token) {
    range_lock(file, libc::F_OFD_SETLK, libc::F_RDLCK, Some(token));
}

pub(super) fn unmark(file: &File, token: Token) {
    range_lock(file, libc::F_OFD_SETLK, libc::F_UNLCK, Some(token));
}

/// Whether the lease with this token, or any lease, holds the file.
pub(super) fn is_marked(file: &File, token: Option<Token>) -> bool {
    range_lock(file, libc::F_OFD_GETLK, libc::F_WRLCK, token).is_some_and(|it| it != libc::F_UNLCK)
}

/// Runs a locking command on one byte or on all. Returns the kind of lock that it reports.
fn range_lock(file: &File, command: i32, kind: i32, byte: Option<Token>) -> Option<i32> {
    // SAFETY: the struct holds only integers.
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    range.l_type = kind as _;
    if let Some(byte) = byte {
        (range.l_start, range.l_len) = (byte as _, 1);
    }
    // SAFETY: the file is open, and these commands take a pointer to such a struct.
    let status = unsafe { libc::fcntl(file.as_raw_fd(), command, &mut range) };
    (status == 0).then_some(range.l_type.into())
}

/// Who has an exclusive `flock` on the file, as far as the system shows.
pub(super) fn exclusive_owner(folder: &Path, name: &str) -> Option<Holder> {
    let file = kernel_name(&folder.join(name))?;
    let pid = listed_owner(&file)?;
    // SAFETY: the call takes no pointer.
    let is_alive = unsafe { libc::getpgid(pid) } != -1;
    // The lock outlives the process that took it in a command that it was lent to.
    let pid = u32::try_from(pid).ok().filter(|&pid| is_alive && pid != 0);
    let program = pid.and_then(|pid| fs::read(format!("/proc/{pid}/comm")).ok());
    let program = program.map(|name| printable(String::from_utf8_lossy(&name).trim()));
    Some(Holder { pid, program })
}

/// Each read of the table gives at most a page, and the next goes on by line number. An unlock in
/// between thus hides a line. So a short table is taken in one read, and a long one is read again.
fn listed_owner(file: &str) -> Option<i32> {
    const PAGE: usize = 4096;
    const LONGEST_LINE: usize = 256;
    const ATTEMPTS: usize = 4;
    for _ in 0..ATTEMPTS {
        let mut table = String::with_capacity(2 * PAGE);
        File::open("/proc/locks").ok()?.read_to_string(&mut table).ok()?;
        let owner = owner_in(&table, file);
        if owner.is_some() || table.len() < PAGE - LONGEST_LINE {
            return owner;
        }
    }
    None
}

/// The file as `/proc/locks` names it: `major:minor:inode`. The device is that of the mount,
/// which on Btrfs and overlays is not the one that `stat` gives.
fn kernel_name(path: &Path) -> Option<String> {
    let flags = libc::O_PATH | libc::O_NOFOLLOW;
    let file = File::options().read(true).custom_flags(flags).open(path).ok()?;
    let about = fs::read_to_string(format!("/proc/self/fdinfo/{}", file.as_raw_fd())).ok()?;
    let mount = about.lines().find_map(|line| line.strip_prefix("mnt_id:"))?.trim();
    let mounts = fs::read("/proc/self/mountinfo").ok()?;
    let (major, minor) = device_of(&String::from_utf8_lossy(&mounts), mount)?;
    Some(format!("{major:02x}:{minor:02x}:{}", file.metadata().ok()?.ino()))
}

fn device_of(mounts: &str, mount: &str) -> Option<(u32, u32)> {
    let line = mounts.lines().find(|line| line.split(' ').next() == Some(mount))?;
    let (major, minor) = line.split(' ').nth(2)?.split_once(':')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

fn owner_in(locks: &str, file: &str) -> Option<i32> {
    locks.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "FLOCK", _, "WRITE", pid, locked, ..] if locked == file => pid.parse().ok(),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_granted_exclusive_flock_on_the_file_counts() {
        let locks = "1: OFDLCK ADVISORY  READ -1 fe:00:77 5 5\n\
                     2: FLOCK  ADVISORY  READ 10 fe:00:77 0 EOF\n\
                     2: -> FLOCK  ADVISORY  WRITE 11 fe:00:77 0 EOF\n\
                     3: FLOCK  ADVISORY  WRITE 12 fe:00:778 0 EOF\n";
        assert_eq!(owner_in(locks, "fe:00:77"), None);
        assert_eq!(owner_in(locks, "fe:00:778"), Some(12));
        assert_eq!(device_of("250 1 8:1 / /a\n25 1 0:33 /@tmp /tmp rw\n", "25"), Some((0, 33)));
    }

    #[test]
    fn tables_of_any_size_and_content_are_read() {
        let words = ["1:", "FLOCK", "WRITE", "7", "0:1:2", "é", ":", " ", " ", "\n", "\0"];
        let mut random = fastrand::Rng::with_seed(3);
        let noise: String = (0..400_000).map(|_| random.choice(words).unwrap()).collect();
        let table = noise + "\n9: FLOCK ADVISORY WRITE 42 fe:00:1 0 EOF\n99 1 3:4 / /\n";
        assert_eq!(owner_in(&table, "fe:00:1"), Some(42));
        assert_eq!(device_of(&table, "99"), Some((3, 4)));
    }
}
