//! TIFF files. The pages of a stack make the first axis.

use std::io::{self, Read, Seek, Write};

use oclet::Scalar;
use tiff::decoder::{Decoder, DecodingSampleType, Limits};
use tiff::encoder::{Rational, TiffEncoder, TiffKind};
use tiff::tags::{CompressionMethod, PhotometricInterpretation as Photometric, SampleFormat, Tag};
use tiff::{ColorType, TiffError, TiffResult};

use super::file::{Flaw, Unread};
use super::number::{is_float, whole_range};
use super::{Array, Dtype, Form, picture, zeroed};

/// None of the compressions packs more bytes than this into one.
const MAX_RATIO: u64 = 4096;

/// Stacks from this size on are written as BigTIFF. It leaves room for the pages' tags.
const LARGE: usize = 3 << 30;
const TAG_BYTES: usize = 256;

/// What a page holds, and how.
#[derive(Clone, PartialEq)]
struct Page {
    form: Form,
    size: usize,
    /// More than one if each channel is stored by itself.
    planes: usize,
    is_white_zero: bool,
}

fn explain(error: TiffError) -> Flaw {
    match error {
        TiffError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            "it is truncated: it ends before its data does".into()
        }
        TiffError::LimitsExceeded => "it is damaged: a part claims more bytes than it has".into(),
        error => error.into(),
    }
}

pub fn open(file: impl Read + Seek + 'static, len: u64) -> Result<Unread, Flaw> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = len.try_into()?;
    let mut decoder = Decoder::new(file).map_err(explain)?.with_limits(limits);
    let description = decoder.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
    let (mut pages, mut claimed) = (Vec::<(usize, Page)>::new(), 0_u64);
    for index in 0.. {
        let kind = decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType).map_err(explain)?;
        let is_thumbnail = kind.is_some_and(|kind| kind & 1 == 1);
        if !is_thumbnail {
            let page = Page::describe(&mut decoder)?;
            if let Some((_, first)) = pages.first().filter(|(_, first)| first.form != page.form) {
                let (first, other) = (&first.form, &page.form);
                return Err(format!("its pages differ: one is {first}, and another {other}").into());
            }
            let compression = decoder.find_tag_unsigned(Tag::Compression).map_err(explain)?;
            let is_packed =
                compression.is_some_and(|it: u16| it != CompressionMethod::None.to_u16());
            claimed += (page.size as u64).div_ceil(if is_packed { MAX_RATIO } else { 1 });
            if claimed > len {
                return Err(picture::truncated(page.form.shape[1], page.form.shape[0], len));
            }
            pages.push((index, page));
        }
        if !decoder.more_images() {
            break;
        }
        decoder.next_image().map_err(explain)?;
    }
    // ImageJ lists only the first page of a stack of more than 4 GB.
    let promised = description.lines().find_map(|line| line.strip_prefix("images=")?.parse().ok());
    if let Some(promised) = promised.filter(|&promised: &usize| promised > pages.len()) {
        let found = pages.len();
        return Err(
            format!("it describes {promised} pages but lists {found}; save it as BigTIFF").into()
        );
    }
    let Page { mut form, size, .. } = pages.first().ok_or("it has only thumbnails")?.1.clone();
    if pages.len() > 1 {
        form.shape.insert(0, pages.len());
    }
    Ok(Unread::new(form, move || {
        let mut bytes = zeroed(size.saturating_mul(pages.len()))?;
        for ((index, page), target) in pages.iter().zip(bytes.chunks_mut(size)) {
            decoder.seek_to_image(*index).map_err(explain)?;
            page.read(&mut decoder, target)?;
        }
        Ok(bytes)
    }))
}

impl Page {
    fn describe(decoder: &mut Decoder<impl Read + Seek>) -> Result<Self, Flaw> {
        let (width, height) = decoder.dimensions().map_err(explain)?;
        let colours = decoder.colortype().map_err(explain)?;
        let layout = decoder.image_buffer_layout().map_err(explain)?;
        let mut number = |tag| decoder.find_tag_unsigned::<u16>(tag).map_err(explain);
        let channels = number(Tag::SamplesPerPixel)?.unwrap_or(1).into();
        let is_white_zero =
            number(Tag::PhotometricInterpretation)? == Some(Photometric::WhiteIsZero.to_u16());
        let scalar = layout.sample_type.map(scalar).filter(|scalar| {
            let is_unsigned = whole_range(*scalar).is_some_and(|range| *range.start() == 0);
            usize::from(colours.bit_depth()) == 8 * scalar.size()
                && (is_unsigned || !is_white_zero)
                && !matches!(colours, ColorType::YCbCr(_))
        });
        let form = scalar.map(|it| picture::form(it, height as usize, width as usize, channels));
        // The decoder would drop channels that it has no name for.
        let size = layout.complete_len;
        let form = form.filter(|form| size > 0 && form.size() == Some(size)).ok_or(format!(
            "its pixels are {colours:?} in {channels} channels, which cannot be read; save it as \
             grey with black for 0, RGB or RGBA, of 8 to 64 bits"
        ))?;
        Ok(Self { form, size, planes: layout.planes, is_white_zero })
    }

    fn read(&self, decoder: &mut Decoder<impl Read + Seek>, target: &mut [u8]) -> Result<(), Flaw> {
        decoder.read_image_bytes(target).map_err(explain)?;
        // The decoder inverts these for display, but the stored numbers are the measurement.
        if self.is_white_zero {
            target.iter_mut().for_each(|byte| *byte = !*byte);
        }
        if self.planes > 1 {
            let (mut planes, sample) = (zeroed(self.size)?, self.form.dtype.size());
            planes.copy_from_slice(target);
            for (channel, plane) in planes.chunks(self.size / self.planes).enumerate() {
                let places = target.chunks_mut(sample).skip(channel).step_by(self.planes);
                places.zip(plane.chunks(sample)).for_each(|(to, from)| to.copy_from_slice(from));
            }
        }
        Ok(())
    }
}

fn scalar(sample: DecodingSampleType) -> Scalar {
    match sample {
        DecodingSampleType::U8 => Scalar::U8,
        DecodingSampleType::U16 => Scalar::U16,
        DecodingSampleType::U32 => Scalar::U32,
        DecodingSampleType::U64 => Scalar::U64,
        DecodingSampleType::I8 => Scalar::I8,
        DecodingSampleType::I16 => Scalar::I16,
        DecodingSampleType::I32 => Scalar::I32,
        DecodingSampleType::I64 => Scalar::I64,
        DecodingSampleType::F16 => Scalar::F16,
        DecodingSampleType::F32 => Scalar::F32,
        DecodingSampleType::F64 => Scalar::F64,
    }
}

/// The pages that an array is saved as.
pub struct Stack {
    scalar: Scalar,
    pages: usize,
    height: u32,
    width: u32,
    channels: u16,
}

impl Stack {
    pub fn of(form: &Form) -> io::Result<Self> {
        let stack = || {
            let Dtype::Number(scalar) = form.dtype else { return None };
            let [pages, height, width, channels] = match form.shape[..] {
                _ if form.shape.contains(&0) => return None,
                [width] => [1, 1, width, 1],
                [height, width] => [1, height, width, 1],
                [height, width, channels @ ..=4] => [1, height, width, channels],
                [pages, height, width] => [pages, height, width, 1],
                [pages, height, width, channels @ ..=4] => [pages, height, width, channels],
                _ => return None,
            };
            let (height, width) = (height.try_into().ok()?, width.try_into().ok()?);
            Some(Self { scalar, pages, height, width, channels: channels as u16 })
        };
        stack().ok_or(io::Error::other(format!(
            "a TIFF holds pages, rows and columns of 1 to 4 channels of real numbers, not {form}; \
             save it as .npy"
        )))
    }

    /// Each page is one strip without compression, which every reader takes.
    fn write<K: TiffKind>(
        &self,
        bytes: &[u8],
        mut file: TiffEncoder<impl Write + Seek, K>,
    ) -> TiffResult<()> {
        let (format, channels) = (self.sample_format(), usize::from(self.channels));
        let colours = if channels < 3 { Photometric::BlackIsZero } else { Photometric::RGB };
        for pixels in bytes.chunks(bytes.len() / self.pages) {
            let mut page = file.image_directory()?;
            let offset = page.write_data(pixels)?;
            page.write_tag(Tag::ImageWidth, self.width)?;
            page.write_tag(Tag::ImageLength, self.height)?;
            page.write_tag(Tag::BitsPerSample, &[8 * self.scalar.size() as u16; 4][..channels])?;
            page.write_tag(Tag::SampleFormat, &[format.to_u16(); 4][..channels])?;
            page.write_tag(Tag::SamplesPerPixel, self.channels)?;
            page.write_tag(Tag::Compression, CompressionMethod::None.to_u16())?;
            page.write_tag(Tag::PhotometricInterpretation, colours.to_u16())?;
            page.write_tag(Tag::RowsPerStrip, self.height)?;
            page.write_tag(Tag::StripOffsets, K::convert_offset(offset)?)?;
            page.write_tag(Tag::StripByteCounts, K::convert_offset(pixels.len() as u64)?)?;
            page.write_tag(Tag::XResolution, Rational { n: 1, d: 1 })?;
            page.write_tag(Tag::YResolution, Rational { n: 1, d: 1 })?;
            page.write_tag(Tag::ResolutionUnit, tiff::tags::ResolutionUnit::None.to_u16())?;
            match channels {
                2 => page
                    .write_tag(Tag::ExtraSamples, tiff::tags::ExtraSamples::Unspecified.to_u16())?,
                4 => page.write_tag(
                    Tag::ExtraSamples,
                    tiff::tags::ExtraSamples::UnassociatedAlpha.to_u16(),
                )?,
                _ => {}
            }
            page.finish()?;
        }
        Ok(())
    }

    fn sample_format(&self) -> SampleFormat {
        match whole_range(self.scalar) {
            _ if is_float(self.scalar) => SampleFormat::IEEEFP,
            Some(range) if *range.start() < 0 => SampleFormat::Int,
            _ => SampleFormat::Uint,
        }
    }
}

pub fn write(array: &Array, target: impl Write + Seek) -> io::Result<()> {
    let (stack, bytes) = (Stack::of(&array.form)?, &array.bytes);
    let written = match bytes.len() + TAG_BYTES * stack.pages < LARGE {
        true => TiffEncoder::new(target).and_then(|file| stack.write(bytes, file)),
        false => TiffEncoder::new_big(target).and_then(|file| stack.write(bytes, file)),
    };
    written.map_err(io::Error::other)
}
