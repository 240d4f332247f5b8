//! NumPy's `.npz` files, which are ZIP archives of `.npy` files.

use std::io::{self, Read, Seek, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::file::{Flaw, Unread};
use super::{Array, npy};

/// An error lists no more names than this.
const MOST_LISTED: usize = 20;

/// Arrays from this size on need the 64-bit form of ZIP. It leaves room for their header.
const LARGE: usize = 1 << 31;

/// The array of this name, or the only one.
pub fn open(
    file: impl Read + Seek + 'static,
    path: &Path,
    name: Option<&str>,
) -> Result<Unread, Flaw> {
    let mut archive = ZipArchive::new(file)
        .map_err(|error| format!("it is truncated, or not an .npz archive: {error}"))?;
    let names: Vec<_> = archive.file_names().filter_map(|name| name.strip_suffix(".npy")).collect();
    let more = if names.len() > MOST_LISTED { ", …" } else { "" };
    let listed = names[..names.len().min(MOST_LISTED)].join(", ") + more;
    let entry = match (name, &names[..]) {
        (_, []) => return Err("the archive holds no array; write one with numpy.savez".into()),
        (None, [only]) => format!("{only}.npy"),
        (Some(name), _) if names.contains(&name) => format!("{name}.npy"),
        (Some(name), _) => return Err(format!("it has no array `{name}`, only {listed}").into()),
        (None, [first, ..]) => {
            let path = path.display();
            return Err(format!("it holds {listed}; choose one, as in @{path}:{first}").into());
        }
    };
    let form = {
        let file = archive.by_name(&entry)?;
        let len = file.size();
        npy::Reader::new(file, Some(len))?.form
    };
    Ok(Unread::new(form, move || {
        let mut file = archive.by_name(&entry)?;
        // The length is only what the archive claims, so memory is taken as the data arrives.
        let array = npy::Reader::new(&mut file, None)?.read()?;
        // The checksum is compared when the end is reached.
        match io::copy(&mut file.take(1), &mut io::sink())? {
            0 => Ok(array.bytes),
            _ => Err("it is damaged: the array is longer than its header says".into()),
        }
    }))
}

/// Stores the arrays without compression, as `numpy.savez` does.
pub fn write(arrays: &[(&str, Array)], target: impl Write + Seek) -> io::Result<()> {
    let mut archive = ZipWriter::new(target);
    for (name, array) in arrays {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        archive
            .start_file(format!("{name}.npy"), options.large_file(array.bytes.len() >= LARGE))?;
        npy::write(array, &mut archive)?;
    }
    Ok(archive.finish().map(drop)?)
}
