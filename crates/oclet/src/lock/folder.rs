//! The folder of lock files, where strangers may have put anything under any name.
//!
//! Lock files are opened, never written, truncated or removed.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind::*};
use std::path::{self, Path, PathBuf};

use crate::{Error, ErrorKind};

pub(super) const VARIABLE: &str = "OCLET_LOCK_DIR";

pub(super) struct Folder(PathBuf);

impl Folder {
    /// `TMPDIR` plays no part: schedulers give each job its own, and jobs must meet in one place.
    pub(super) fn from_env() -> Self {
        let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let default = || match cfg!(windows) {
            true => set("ProgramData").unwrap_or(r"C:\ProgramData".into()),
            false => "/tmp".into(),
        };
        Self::at(set(VARIABLE).unwrap_or_else(default).into())
    }

    pub(super) fn at(path: PathBuf) -> Self {
        Self(path::absolute(&path).unwrap_or(path))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// Opens a file to look at its locks. It is `None` if nobody has made it yet.
    pub(super) fn peek(&self, name: &str) -> io::Result<Option<File>> {
        match self.open(name, false) {
            Err(error) if error.kind() == NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// Opens a file to lock it, and makes it if need be.
    ///
    /// Opening comes first and without `O_CREAT`, which `fs.protected_regular` refuses on another
    /// user's file in a sticky folder.
    pub(super) fn open_or_make(&self, name: &str) -> io::Result<File> {
        // Only NFS needs the right to write for an exclusive lock.
        let open = || self.open(name, true).or_else(|_| self.open(name, false));
        match open() {
            Err(error) if error.kind() == NotFound => match self.make(name) {
                Err(error) if error.kind() == AlreadyExists => open(),
                made => made,
            },
            opened => opened,
        }
    }

    /// Whether anything at all has this name.
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.join(name).symlink_metadata().is_ok()
    }

    /// The error for a lock file that cannot be used. It blames the folder unless the file exists.
    #[track_caller]
    pub(super) fn error(&self, name: &str, cause: io::Error) -> Error {
        let message = if self.has(name) {
            let path = self.0.join(name);
            format!("cannot use the lock file {path:?}: {cause}; have its owner remove it")
        } else {
            // The full text would name a temporary file.
            format!(
                "cannot use the lock folder {:?}: {}; it must exist and be open to all who share \
                 the devices (mode 1777), or set {VARIABLE} to a folder that is",
                self.0,
                cause.kind()
            )
        };
        Error::new(ErrorKind::Io, message)
    }

    fn open(&self, name: &str, write: bool) -> io::Result<File> {
        let path = self.0.join(name);
        let mut options = OpenOptions::new();
        options.read(true).write(write);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY,
        );
        #[cfg(windows)]
        {
            const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
            use std::os::windows::fs::OpenOptionsExt;
            options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT);
        }
        // The first look keeps us from opening a FIFO at all. The flags and the second look are
        // for one that is swapped in between.
        require_regular(&path.symlink_metadata()?)?;
        let file = options.open(path)?;
        require_regular(&file.metadata()?)?;
        Ok(file)
    }

    /// The file gets its mode before its name, so that no other user ever finds it closed.
    fn make(&self, name: &str) -> io::Result<File> {
        let file = tempfile::Builder::new().prefix(".oclet").tempfile_in(&self.0)?;
        #[cfg(unix)]
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))?;
        Ok(file.persist_noclobber(self.0.join(name))?)
    }
}

fn require_regular(metadata: &std::fs::Metadata) -> io::Result<()> {
    if metadata.is_symlink() {
        Err(io::Error::other("it is a symbolic link"))
    } else if !metadata.is_file() {
        Err(io::Error::other("it is not a regular file"))
    } else {
        Ok(())
    }
}
