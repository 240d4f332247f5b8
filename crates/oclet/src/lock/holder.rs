//! Who has a device.
//!
//! Trying a lock to see whether it is free would, for that instant, turn away a job that wants it.
//! So nothing here takes a lock or makes a file.

use std::fmt;

use super::claim::is_closed_to_us;
use super::folder::Folder;
use super::names::Names;
use super::system;
use crate::{Device, Result};

/// The process that has locked a device. It prints as `process 4242 (python3)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holder {
    pub(super) pid: Option<u32>,
    pub(super) program: Option<String>,
}

impl Holder {
    /// The process's id. Linux tells it, unless the process is in another container.
    pub fn pid(&self) -> Option<u32> {
        self.pid
    }

    /// The name of its program, where the system tells.
    pub fn program(&self) -> Option<&str> {
        self.program.as_deref()
    }

    #[track_caller]
    pub(super) fn find(folder: &Folder, names: &Names) -> Result<Option<Self>> {
        for name in names.identity.iter().chain(&names.shared).chain(&names.oclutils) {
            // The mark on a shared file may be that of a lease on another device.
            let heeds_marks = !(system::MARK_HAS_TOKEN && names.shared.contains(name));
            let marked = match folder.peek(name) {
                Ok(None) => continue,
                Ok(Some(file)) => heeds_marks && system::is_marked(&file, None),
                Err(error) if is_closed_to_us(folder, name, &error) => false,
                Err(cause) => return Err(folder.error(name, cause)),
            };
            let owner = system::exclusive_owner(folder.path(), name);
            if marked || owner.is_some() {
                return Ok(Some(owner.unwrap_or_default()));
            }
        }
        Ok(None)
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match (self.pid, &self.program) {
            (Some(pid), _) if pid == std::process::id() => format!("this process ({pid})"),
            (Some(pid), Some(program)) => format!("process {pid} ({program})"),
            (Some(pid), None) => format!("process {pid}"),
            (None, _) => "another process".to_owned(),
        })
    }
}

impl Device {
    /// Whether a process, perhaps this one, has locked the device. See [`Self::holder`].
    #[track_caller]
    pub fn in_use(&self) -> Result<bool> {
        Ok(self.holder()?.is_some())
    }

    /// Who has locked the device, if anyone. Asking gets in nobody's way.
    ///
    /// The answer may be out of date at once. To get a free device, call
    /// [`Selector::lock`](crate::Selector::lock).
    #[track_caller]
    pub fn holder(&self) -> Result<Option<Holder>> {
        Holder::find(&Folder::from_env(), &Names::of(self)?)
    }
}
