//! Tells the formats of files apart, and hands each to its reader or writer.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::{Array, Form, jpeg, npy, npz, png, table, tiff};

/// Formats that a name can promise and that are not written, so NumPy's bytes must not pass as them.
const FOREIGN: &str = "arrow avif bmp bz2 dcm exr feather fit fits gif gz h5 hdf hdf5 heic jp2 \
    json jxl mat mrc nc nii nrrd ods parquet pbm pfm pgm pickle pkl ppm pt pth safetensors tga vtk \
    webp xls xlsx xml xz zarr zip zst";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Npy,
    Npz,
    Png,
    Jpeg,
    Tiff,
    Raw,
    /// Text, written with this between the numbers of a row.
    Table(u8),
}

/// Why a file cannot be read.
#[derive(Debug)]
pub enum Flaw {
    /// The file is sound, but no kernel has this type.
    Dtype(String),
    Other(String),
}

impl<E: ToString> From<E> for Flaw {
    fn from(error: E) -> Self {
        Self::Other(error.to_string())
    }
}

/// An array of which only the header has been read.
pub struct Unread {
    pub form: Form,
    read: Box<dyn FnOnce() -> Result<Vec<u8>, Flaw>>,
}

impl Unread {
    pub fn new(form: Form, read: impl FnOnce() -> Result<Vec<u8>, Flaw> + 'static) -> Self {
        Self { form, read: Box::new(read) }
    }

    pub fn read(self) -> Result<Array, Flaw> {
        Ok(Array { bytes: (self.read)()?, form: self.form })
    }
}

/// A file's bytes from the first on, and how many there are unless it is a pipe.
pub struct Stream(pub Box<dyn Read>, pub Option<u64>);

impl Stream {
    /// All of the bytes, if there are no more than `limit`.
    pub fn read(self, limit: u64) -> Result<Vec<u8>, Flaw> {
        let mut bytes = Vec::new();
        let too_long = || format!("it has more than {limit} bytes, which the device cannot take");
        let len = Some(self.1.unwrap_or(0)).filter(|&len| len <= limit).ok_or_else(too_long)?;
        super::reserve(&mut bytes, len.try_into()?)?;
        self.0.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > limit { Err(too_long().into()) } else { Ok(bytes) }
    }
}

pub enum Content {
    Array(Unread),
    /// Raw and text files have no type of their own. A raw one may have been given a shape.
    Raw(Stream, Option<String>),
    Text(Stream),
}

impl Format {
    /// The format that the extension stands for.
    fn named(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "npy" => Self::Npy,
            "npz" => Self::Npz,
            "png" => Self::Png,
            "jpg" | "jpeg" => Self::Jpeg,
            "tif" | "tiff" => Self::Tiff,
            "raw" | "bin" => Self::Raw,
            "csv" => Self::Table(b','),
            "tsv" => Self::Table(b'\t'),
            "txt" => Self::Table(b' '),
            _ => return None,
        })
    }

    pub fn is_named(path: &Path) -> bool {
        Self::named(path).is_some()
    }

    /// The format of a file that starts like this. Raw bytes could start like a short signature.
    fn recognise(start: &[u8], named: Option<Self>) -> Self {
        match (start, named) {
            _ if start.starts_with(npy::MAGIC) => Self::Npy,
            (_, Some(format @ (Self::Raw | Self::Table(_)))) => format,
            ([b'P', b'K', 3 | 5, ..], _) => Self::Npz,
            ([0x89, b'P', b'N', b'G', ..], _) => Self::Png,
            ([0xff, 0xd8, 0xff, ..], _) => Self::Jpeg,
            ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) => Self::Tiff,
            _ => named.unwrap_or(Self::Npy),
        }
    }

    /// The format to save in. A name that promises none, such as that of a pipe, gets `.npy`.
    pub fn for_saving(path: &Path) -> Option<Self> {
        let extension = path.extension().unwrap_or_default();
        let is_foreign = FOREIGN.split(' ').any(|other| extension.eq_ignore_ascii_case(other));
        Some(Self::named(path).unwrap_or(Self::Npy)).filter(|&it| !is_foreign && it != Self::Jpeg)
    }

    /// Whether its numbers are levels of brightness, whose meaning depends on their type.
    pub fn has_levels(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg)
    }

    /// Says why an array of this form cannot be saved, if it cannot.
    pub fn check(self, form: &Form) -> io::Result<()> {
        match self {
            Self::Png => png::picture(form).map(drop),
            Self::Tiff => tiff::Stack::of(form).map(drop),
            _ => Ok(()),
        }
    }

    /// Only an `.npz` takes more than one array.
    pub fn write(self, arrays: &[(&str, Array)], mut file: impl Write + Seek) -> io::Result<()> {
        let array = &arrays[0].1;
        match self {
            Self::Npy => npy::write(array, file),
            Self::Npz => npz::write(arrays, file),
            Self::Png => png::write(array, file),
            Self::Jpeg => Err(io::ErrorKind::Unsupported.into()),
            Self::Tiff => tiff::write(array, file),
            Self::Raw => file.write_all(&array.bytes),
            Self::Table(separator) => table::write(array, separator, file),
        }
    }
}

/// The file and what follows its name, in `set.npz:name` and `x.raw:480x640`.
fn split_detail(given: &Path) -> (PathBuf, Option<String>) {
    let split = given.to_str().filter(|_| !given.exists()).and_then(|text| {
        let mut colons = text.match_indices(':').map(|(at, _)| (&text[..at], &text[at + 1..]));
        colons.find(|(path, _)| {
            matches!(Format::named(path.as_ref()), Some(Format::Npz | Format::Raw))
        })
    });
    split.map_or((given.into(), None), |(path, detail)| (path.into(), Some(detail.into())))
}

/// Reads no more of a file than it takes to know what it holds.
pub fn open(given: &Path) -> Result<(Format, Content), Flaw> {
    let (path, detail) = split_detail(given);
    let mut file = File::open(&path)?;
    let len = Some(file.metadata()?).filter(|found| found.is_file()).map(|found| found.len());
    let mut start = Vec::new();
    (&file).take(npy::MAGIC.len() as u64).read_to_end(&mut start)?;
    let format = Format::recognise(&start, Format::named(&path));
    if detail.is_some() && !matches!(format, Format::Npz | Format::Raw) {
        return Err("it holds one array, so nothing can follow its name".into());
    }
    if matches!(format, Format::Npz | Format::Tiff) {
        let len = len.ok_or("an archive or a TIFF must be a plain file, not a pipe")?;
        file.rewind()?;
        let array = match format {
            Format::Npz => npz::open(BufReader::new(file), &path, detail.as_deref())?,
            _ => tiff::open(BufReader::new(file), len)?,
        };
        return Ok((format, Content::Array(array)));
    }
    let stream = Stream(Box::new(Cursor::new(start.clone()).chain(file)), len);
    let content = match format {
        Format::Raw => Content::Raw(stream, detail),
        Format::Table(_) => Content::Text(stream),
        _ if Format::recognise(&start, None) != format => {
            return Err("it does not start like the picture that its name promises".into());
        }
        Format::Png => Content::Array(png::open(stream.read(u64::MAX)?)?),
        Format::Jpeg => Content::Array(jpeg::open(stream.read(u64::MAX)?)?),
        _ => {
            let reader = npy::Reader::new(stream.0, len)?;
            Content::Array(Unread::new(reader.form.clone(), || Ok(reader.read()?.bytes)))
        }
    };
    Ok((format, content))
}
