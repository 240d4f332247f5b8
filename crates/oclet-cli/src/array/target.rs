//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Where a file will be saved.
#[derive(PartialEq)]
pub struct Target {
    /// With links followed, so that a link is written through and not replaced.
    path: PathBuf,
    /// A pipe or a device can only be written in place.
    is_stream: bool,
}

/// A complete file that has not taken its name yet. Dropping it removes it.
pub struct Staged<'a>(Option<NamedTempFile>, &'a Path);

impl Target {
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
            .prefix(".oclet")
            .make_in(self.path.with_file_name(""), create)?;
        if let Ok(old) = fs::metadata(&self.path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(file)
    }

    pub fn stage(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Staged<'_>> {
        let fill = |file: &File| {
            let mut writer = BufWriter::new(file);
            write(&mut writer).and_then(|()| writer.flush())
        };
        if self.is_stream {
            return fill(&File::create(&self.path)?).map(|()| Staged(None, &self.path));
        }
        let file = self.temporary()?;
        fill(file.as_file())?;
        file.as_file().sync_all()?;
        Ok(Staged(Some(file), &self.path))
    }
}

impl Staged<'_> {
    pub fn commit(self) -> io::Result<()> {
        Ok(self.0.map(|file| file.persist(self.1)).transpose().map(drop)?)
    }
}
