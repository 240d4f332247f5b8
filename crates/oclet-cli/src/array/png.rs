//! PNG files, as arrays of rows, columns and channels.

use std::io::{self, Cursor, Write};

use oclet::Scalar;
use png::{BitDepth, ColorType, Transformations};

use super::file::{Flaw, Unread};
use super::number::Number;
use super::{Array, Dtype, Form, picture, zeroed};

/// Deflate cannot pack more bytes than this into one.
const MAX_RATIO: u128 = 1032;

/// PNG stores the high byte first.
const IS_SWAPPED: bool = cfg!(target_endian = "little");

/// A picture of `uint8` or `uint16`, with the channels that it has. A palette gives colours.
pub fn open(file: Vec<u8>) -> Result<Unread, Flaw> {
    let len = file.len() as u64;
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    let (width, height) = (reader.info().width as usize, reader.info().height as usize);
    let bits = width as u128 * height as u128 * reader.info().bits_per_pixel() as u128;
    let size = reader.output_buffer_size().filter(|_| bits / 8 <= MAX_RATIO * u128::from(len));
    let size = size.ok_or_else(|| picture::truncated(width, height, len))?;
    let (colours, depth) = reader.output_color_type();
    let scalar = if depth == BitDepth::Sixteen { Scalar::U16 } else { Scalar::U8 };
    Ok(Unread::new(picture::form(scalar, height, width, colours.samples()), move || {
        let mut bytes = zeroed(size)?;
        reader.next_frame(&mut bytes)?;
        Dtype::Number(scalar).make_native(IS_SWAPPED, &mut bytes);
        Ok(bytes)
    }))
}

/// The width, height and colours of the picture that an array of this form makes.
pub fn picture(form: &Form) -> io::Result<(u32, u32, ColorType)> {
    use Scalar::{F16, F32, F64, U8, U16};
    let colours = match form.shape[..] {
        _ if !matches!(form.dtype, Dtype::Number(U8 | U16 | F16 | F32 | F64)) => None,
        [_, _] | [_, _, 1] => Some(ColorType::Grayscale),
        [_, _, 2] => Some(ColorType::GrayscaleAlpha),
        [_, _, 3] => Some(ColorType::Rgb),
        [_, _, 4] => Some(ColorType::Rgba),
        _ => None,
    };
    let side = |axis: usize| u32::try_from(form.shape[axis]).ok().filter(|&side| side > 0);
    colours.and_then(|colours| Some((side(1)?, side(0)?, colours))).ok_or(io::Error::other(format!(
        "a PNG holds rows and columns of 1 to 4 channels of uint8, uint16 or floats, not {form}; \
         save it as .npy"
    )))
}

/// Floats from 0 to 1 become 8 bits.
pub fn write(array: &Array, target: impl Write) -> io::Result<()> {
    let Array { form, bytes } = array;
    let (width, height, colours) = picture(form)?;
    let mut encoder = png::Encoder::new(target, width, height);
    encoder.set_color(colours);
    let mut samples;
    if let Dtype::Number(scalar @ (Scalar::F16 | Scalar::F32 | Scalar::F64)) = form.dtype {
        samples = zeroed(bytes.len() / scalar.size()).map_err(io::Error::other)?;
        for (level, number) in samples.iter_mut().zip(bytes.chunks(scalar.size())) {
            *level = (255.0 * Number::read(scalar, number).real()).round() as u8;
        }
    } else {
        samples = zeroed(bytes.len()).map_err(io::Error::other)?;
        samples.copy_from_slice(bytes);
        form.dtype.make_native(IS_SWAPPED, &mut samples);
        encoder.set_depth(if form.dtype.size() == 2 { BitDepth::Sixteen } else { BitDepth::Eight });
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&samples)?;
    Ok(writer.finish()?)
}
