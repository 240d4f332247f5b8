//! The folders that oclet writes to.

use std::io::{self, Write};
use std::path::Path;

use oclet::{Lease, ProgramCache};

use super::Finding;

pub fn check_cache() -> Finding {
    let fix = "set OCLET_CACHE_DIR to a folder of your own; until then each run compiles afresh";
    let Some(cache) = ProgramCache::from_env() else {
        return Finding::warning("cache", "there is no home folder to keep built programs in", fix);
    };
    let dir = cache.dir();
    // The library makes the folder when it needs it, so a parent that takes a file will do.
    let nearest = dir.ancestors().find(|path| path.symlink_metadata().is_ok());
    match scratch_file(nearest.unwrap_or(".".as_ref())).and_then(|mut file| file.write_all(b"?")) {
        Ok(()) => Finding::fine("cache", format!("the cache folder {dir:?} is usable")),
        Err(error) => {
            let message = format!("cannot write to the cache folder {dir:?}: {}", error.kind());
            Finding::warning("cache", message, fix)
        }
    }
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

fn scratch_file(dir: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(".oclet").tempfile_in(dir)
}
