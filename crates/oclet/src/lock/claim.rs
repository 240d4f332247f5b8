//! Holding the lock files of one device.

use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::process::{self, Command};
use std::sync::{Arc, Mutex};

use super::folder::{self, Folder};
use super::names::Names;
use super::receipt::Receipt;
use super::system;
use crate::Result;
use crate::sync::lock;

/// The tokens of the leases that were lent to this process, separated by commas.
const LENT: &str = "OCLET_LEASE";

/// The first lock file of each device that this process has a lease on, lent ones included.
static OWN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Tells one lease from the others that a device has had.
pub(super) type Token = u32;

pub(super) struct Claim {
    folder: Arc<Folder>,
    token: Token,
    /// None if an ancestor holds them.
    files: Vec<Arc<File>>,
    /// The name of the device's first file.
    name: String,
    /// Whether it is complete, and so listed in [`OWN`].
    is_listed: bool,
    receipt: Option<Receipt>,
    process: u32,
}

impl Claim {
    /// Locks all of a device's files, or none if another holds one. It never blocks.
    #[track_caller]
    pub(super) fn take(folder: &Arc<Folder>, names: &Names) -> Result<Option<Self>> {
        if let Some(token) = lent_token(folder, names) {
            return Ok(Self::new(folder, names, token).list());
        }
        let mut claim = Self::new(folder, names, fastrand::u32(..i32::MAX as u32));
        // Everyone goes in this order, so of two who start together one wins.
        let own = || names.identity.iter().chain(&names.shared);
        let oclutils = names.oclutils.iter().map(|name| (name, true));
        for (name, is_oclutils) in own().map(|name| (name, false)).chain(oclutils) {
            let shares =
                if is_oclutils { names.shares_oclutils } else { !names.identity.contains(name) };
            let locked = match claim.add(name, shares) {
                // Another user's `flock(1)` under a strict umask leaves such a file. It must not
                // bar the device for good, so all we can do is stay out while it is locked.
                Err(error) if is_oclutils && is_closed_to_us(folder, name, &error) => {
                    Ok(system::exclusive_owner(folder.path(), name).is_none())
                }
                locked => locked,
            };
            match locked {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(cause) => return Err(folder.error(name, cause)),
            }
        }
        for (_, file) in own().zip(&claim.files).filter(|(name, _)| names.carries_token(name)) {
            system::mark(file, claim.token);
        }
        Ok(claim.list())
    }

    pub(super) fn lend(&mut self, command: &mut Command) {
        if !system::MARK_HAS_TOKEN && !self.files.is_empty() && self.receipt.is_none() {
            // Without it the command finds the device busy, which is the safe side.
            self.receipt = Receipt::issue(&self.folder, &self.name, self.token).ok();
            self.files.extend(self.receipt.as_ref().map(|receipt| receipt.file.clone()));
        }
        let earlier = match command.get_envs().find(|(name, _)| *name == LENT) {
            Some((_, value)) => value.map(ToOwned::to_owned),
            None => std::env::var_os(LENT),
        };
        let earlier = earlier.map(|list| format!("{},", list.display())).unwrap_or_default();
        command.env(LENT, format!("{earlier}{}", self.token));
        command.env(folder::VARIABLE, self.folder.path());
        #[cfg(unix)]
        keep_open_in(command, self.files.clone());
    }

    fn new(folder: &Arc<Folder>, names: &Names, token: Token) -> Self {
        Self {
            folder: folder.clone(),
            token,
            files: vec![],
            name: names.identity[0].clone(),
            is_listed: false,
            receipt: None,
            process: process::id(),
        }
    }

    /// Enters the claim in [`OWN`]. A lent device has no lock to keep it from being taken twice, so
    /// there is no claim if it is listed already.
    fn list(mut self) -> Option<Self> {
        let (mut own, path) = (lock(&OWN), self.folder.path().join(&self.name));
        if self.files.is_empty() && own.contains(&path) {
            return None;
        }
        own.push(path);
        self.is_listed = true;
        Some(self)
    }

    /// Whether the file was free, and is now held.
    fn add(&mut self, name: &str, shared: bool) -> io::Result<bool> {
        let file = self.folder.open_or_make(name)?;
        match if shared { file.try_lock_shared() } else { file.try_lock() } {
            Ok(()) => self.files.push(Arc::new(file)),
            Err(TryLockError::WouldBlock) => return Ok(false),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        Ok(true)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.is_listed {
            let path = self.folder.path().join(&self.name);
            lock(&OWN).retain(|other| *other != path);
        }
        // Closing is not enough while a child has copies of the descriptors. But a forked
        // child that unlocked its copies would end its parent's lease.
        if self.process == process::id() {
            self.receipt.iter().for_each(Receipt::withdraw);
            for file in self.files.iter().rev() {
                system::unmark(file, self.token);
                let _ = file.unlock();
            }
        }
    }
}

/// The token under which an ancestor holds the device for us, if one still does.
///
/// The variable alone proves nothing, as it outlives the lease in whatever the command left running.
/// The ancestor may see other cards than we do, or be of oclet 0.1, and so hold only some of our files.
pub(super) fn lent_token(folder: &Folder, names: &Names) -> Option<Token> {
    let tokens = std::env::var(LENT).ok()?;
    names.identity.iter().chain(&names.former).find_map(|name| {
        let file = folder.peek(name).ok()??;
        let mut tokens = tokens.split(',').filter_map(|token| token.parse().ok());
        let token = tokens.find(|&token| {
            system::is_marked(&file, Some(token))
                && (system::MARK_HAS_TOKEN || Receipt::is_valid(folder, name, token))
        })?;
        // If it shares the file, it may have another of the devices that the file stands for.
        // Trying turns nobody away, since the ancestor holds the file in one way or the other.
        file.try_lock_shared().is_err().then_some(token)
    })
}

/// Whether this process has a lease on the device.
pub(super) fn is_own(folder: &Folder, names: &Names) -> bool {
    lock(&OWN).contains(&folder.path().join(&names.identity[0]))
}

pub(super) fn is_closed_to_us(folder: &Folder, name: &str, error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied && folder.has(name)
}

#[cfg(unix)]
fn keep_open_in(command: &mut Command, files: Vec<Arc<File>>) {
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;

    let clear_close_on_exec = move || {
        for file in &files {
            // SAFETY: the closure owns the descriptor, and the call takes no pointer.
            if unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFD, 0) } == -1 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    };
    // SAFETY: the closure allocates nothing and calls only `fcntl`, which is async-signal-safe.
    unsafe { command.pre_exec(clear_close_on_exec) };
}
