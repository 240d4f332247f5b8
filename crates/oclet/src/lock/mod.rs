//! Sharing a machine's devices between processes.
//!
//! A lease is a set of `flock`s on empty files, so the system ends it with the process and nothing
//! goes stale. `names` says which files stand for a device, `folder` opens them, `claim` locks
//! them, `search` picks devices and waits, and `holder` looks at the locks without taking any.
//! `receipt` backs a lent lease on the systems whose locks cannot carry its token.

mod claim;
mod folder;
mod holder;
mod names;
mod receipt;
mod search;
#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "system/other.rs")]
mod system;

use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use claim::Claim;
use folder::Folder;
pub use holder::Holder;
use search::Search;

use crate::{Context, Device, Result, Selector};

/// How long to wait for a device that is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wait {
    /// Give up at once.
    No,
    /// Give up after this long.
    For(Duration),
    /// Never give up.
    Forever,
}

/// A device that no other lease has. It ends on drop or when the process dies, however it dies.
///
/// Locks are advisory: they keep out those who ask for one. Keep the lease for as long as you use
/// the device, because queues and buffers do not keep it for you.
///
/// ```
/// use oclet::{Queue, Selector, Wait};
///
/// # let folder = tempfile::tempdir()?;
/// # unsafe { std::env::set_var("OCLET_LOCK_DIR", folder.path()) };
/// let lease = Selector::from_env()?.lock(Wait::Forever)?;
/// let queue = Queue::new(lease.device())?;
/// assert!(lease.device().in_use()?);
/// # oclet::Result::<()>::Ok(())
/// ```
#[must_use = "the device is free again as soon as the lease is dropped"]
pub struct Lease {
    device: Device,
    /// Saves `Queue::new` making it again. It comes before the claim so that it is dropped first:
    /// a GPU in exclusive mode must be ready by the time the next job gets the lock.
    context: Option<Context>,
    claim: Claim,
}

impl Lease {
    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Lets `command` use the device under this lease. No other child process inherits a lease.
    ///
    /// An oclet program that the command starts, at any depth, gets this device when it asks for a
    /// lock that matches. On Unix the device stays locked if this process dies before the command.
    /// Dropping the lease frees the device in any case, so wait for the command first.
    pub fn lend(&mut self, command: &mut Command) {
        // A GPU in exclusive mode has only one context to give.
        self.context = None;
        self.claim.lend(command);
    }

    /// The folder of the lock files: `OCLET_LOCK_DIR`, or else `/tmp` (`%ProgramData%` on Windows).
    pub fn dir() -> PathBuf {
        Folder::from_env().path().to_owned()
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease").field("device", &self.device).finish_non_exhaustive()
    }
}

impl Selector {
    /// Locks the best matching device that is free.
    ///
    /// A device that refuses a context three times, or whose lock files cannot be used, is passed
    /// over; that failure is the error if no other device is left to wait for. When the wait runs
    /// out, the error is [`ErrorKind::Busy`](crate::ErrorKind::Busy) and names the holders.
    ///
    /// A process that waits [`Forever`](Wait::Forever) for a device that it holds itself says so on
    /// stderr, once. That is no error, since another thread may yet drop the lease.
    #[track_caller]
    pub fn lock(&self, wait: Wait) -> Result<Lease> {
        Ok(self.lock_many(1, wait)?.swap_remove(0))
    }

    /// Locks `count` matching devices, all or none, as [`Self::lock`] does one.
    ///
    /// Nothing is held while waiting, so jobs that want several devices cannot deadlock.
    #[track_caller]
    pub fn lock_many(&self, count: usize, wait: Wait) -> Result<Vec<Lease>> {
        Search::new(self, count)?.run(wait)
    }
}
