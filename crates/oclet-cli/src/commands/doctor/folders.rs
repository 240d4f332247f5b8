//! The folders that oclet and its drivers write to.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use oclet::{Lease, ProgramCache};

use super::Finding;

const POCL: &str = "Portable Computing Language";

pub fn check_cache() -> Finding {
    let fix = "set OCLET_CACHE_DIR to a folder of your own; until then each run compiles afresh";
    let Some(cache) = ProgramCache::from_env() else {
        return Finding::warning("cache", "there is no home folder to keep built programs in", fix);
    };
    let dir = cache.dir();
    match try_writing(dir) {
        Ok(()) => Finding::fine("cache", format!("the cache folder {dir:?} is usable")),
        Err(error) => {
            let message = format!("cannot write to the cache folder {dir:?}: {}", error.kind());
            Finding::warning("cache", message, fix)
        }
    }
}

/// PoCL offers no device at all if it cannot make the folder for its own cache.
pub fn check_pocl_cache(platforms: &[String]) -> Option<Finding> {
    platforms.iter().find(|name| name.contains(POCL))?;
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let dir = (set("POCL_CACHE_DIR"))
        .or_else(|| Some(set("XDG_CACHE_HOME")?.join("pocl/kcache")))
        .or_else(|| Some(set("HOME")?.join(".cache/pocl/kcache")))?;
    let error = try_writing(&dir).err()?;
    let message = format!("PoCL cannot write to its cache folder {dir:?}: {}", error.kind());
    Some(Finding::problem("cache", message, "set POCL_CACHE_DIR to a folder of your own"))
}

/// `of_files` is what is wrong with the lock files of the devices.
pub fn check_locks(of_files: &[String]) -> Finding {
    let dir = Lease::dir();
    let fix = "make the folder with mode 1777 on a local disk, or point OCLET_LOCK_DIR at such a \
               folder for all users";
    if let Err(error) = scratch_file(&dir).and_then(|file| Ok(file.as_file().try_lock()?)) {
        let message = format!("cannot lock a file in the lock folder {dir:?}: {}", error.kind());
        return Finding::problem("locks", message, fix);
    }
    if !of_files.is_empty() {
        let fix = "remove what is in the way; the next job makes a proper lock file";
        return Finding::problem("locks", of_files.join("\n"), fix);
    }
    Finding::fine("locks", format!("the lock folder {dir:?} is usable"))
}

/// Caches make their folder when they need it, so a parent that takes a file will do.
fn try_writing(dir: &Path) -> io::Result<()> {
    let nearest = dir.ancestors().find(|path| path.symlink_metadata().is_ok());
    scratch_file(nearest.unwrap_or(".".as_ref()))?.write_all(b"?")
}

fn scratch_file(dir: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(".oclet").tempfile_in(dir)
}
