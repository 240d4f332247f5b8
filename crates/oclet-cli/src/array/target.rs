//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// What starts the names of unfinished files.
fn prefix(watcher: &str) -> String {
    format!(".oclet{watcher}-")
}

/// Where a file will be saved.
#[derive(PartialEq)]
pub struct Target {
    /// With links followed, so that a link is written through and not replaced.
    path: PathBuf,
    /// A pipe or a device can only be written in place.
    is_stream: bool,
}

/// A complete file that has not taken its name yet. Dropping it removes it.
pub struct Staged(Option<NamedTempFile>, PathBuf);

impl Target {
    /// The variable with the id of the process that cleans up after this one if it is cut short.
    pub const WATCHER: &str = "OCLET_WATCHER";

    /// Removes what a process left of this file, if it had this one's id in [`Self::WATCHER`].
    pub fn clean_up(path: &Path) {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
        let prefix = prefix(&std::process::id().to_string());
        for file in fs::read_dir(path.with_file_name("")).into_iter().flatten().flatten() {
            if file.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    /// Finds out now whether the file can be written, so that no long run is wasted.
    pub fn new(path: &Path) -> io::Result<Self> {
        let target = match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => {
                return Ok(Self { path: path.into(), is_stream: true });
            }
            Ok(_) => File::options().write(true).open(path).and_then(|_| path.canonicalize())?,
            Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            Err(error) => {
                let name = path.file_name().filter(|_| error.kind() == io::ErrorKind::NotFound);
                std::path::absolute(path)?
                    .with_file_name("")
                    .canonicalize()?
                    .join(name.ok_or(error)?)
            }
        };
        let target = Self { path: target, is_stream: false };
        target.temporary().map(|_| target)
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        // Opened like any new file, so that the umask decides who may read it.
        let create = |path: &Path| File::create_new(path);
        let file = tempfile::Builder::new()
            .prefix(&prefix(&std::env::var(Self::WATCHER).unwrap_or_default()))
            .make_in(self.path.with_file_name(""), create)?;
        if let Ok(old) = fs::metadata(&self.path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(file)
    }

    pub fn stage(
        &self,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> io::Result<Staged> {
        let fill = |file: &File| {
            let mut writer = BufWriter::new(file);
            write(&mut writer).and_then(|()| writer.flush())
        };
        if self.is_stream {
            return fill(&File::create(&self.path)?).map(|()| Staged(None, self.path.clone()));
        }
        let file = self.temporary()?;
        fill(file.as_file())?;
        file.as_file().sync_all()?;
        Ok(Staged(Some(file), self.path.clone()))
    }
}

impl Staged {
    pub fn commit(self) -> io::Result<()> {
        Ok(self.0.map(|file| file.persist(self.1)).transpose().map(drop)?)
    }
}
