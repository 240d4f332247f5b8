//! PNG files, as arrays of rows, columns and channels.

use std::io::{self, Cursor, Write};
use std::path::Path;

use half::f16;
use oclet::Scalar;
use png::{BitDepth, ColorType, Transformations};

use super::{Array, Dtype, Form, zeroed};

/// Deflate cannot pack more bytes than this into one.
const MAX_RATIO: u128 = 1032;

/// PNG stores the high byte first.
const IS_SWAPPED: bool = cfg!(target_endian = "little");

pub fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

/// Reads any picture as RGBA, of `uint8` or `uint16`.
pub fn read(path: &Path) -> Result<Array, Box<dyn std::error::Error>> {
    let file = std::fs::read(path)?;
    let mut decoder = png::Decoder::new(Cursor::new(&file));
    decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    let bits = u128::from(width) * u128::from(height) * reader.info().bits_per_pixel() as u128;
    let size = reader.output_buffer_size().filter(|_| bits / 8 <= MAX_RATIO * file.len() as u128);
    let mut bytes = zeroed(size.ok_or(format!(
        "it is truncated: its header claims {width} × {height} pixels, but it has {} bytes",
        file.len()
    ))?)?;
    let frame = reader.next_frame(&mut bytes)?;
    let scalar = if frame.bit_depth == BitDepth::Sixteen { Scalar::U16 } else { Scalar::U8 };
    if frame.color_type == ColorType::GrayscaleAlpha {
        let pixels = bytes.chunks(2 * scalar.size()).map(|pixel| pixel.split_at(scalar.size()));
        bytes =
            pixels.flat_map(|(grey, alpha)| [grey, grey, grey, alpha]).flatten().copied().collect();
    }
    let form =
        Form { dtype: Dtype::Number(scalar), shape: vec![height as usize, width as usize, 4] };
    form.dtype.make_native(IS_SWAPPED, &mut bytes);
    Ok(Array { form, bytes })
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
    fn levels<const N: usize>(bytes: &[u8], decode: impl Fn([u8; N]) -> f64) -> Vec<u8> {
        bytes.as_chunks().0.iter().map(|&number| (255.0 * decode(number)).round() as u8).collect()
    }
    let Array { form, bytes } = array;
    let (width, height, colours) = picture(form)?;
    let mut encoder = png::Encoder::new(target, width, height);
    encoder.set_color(colours);
    let samples = match form.dtype {
        Dtype::Number(Scalar::F16) => levels(bytes, |b| f16::from_ne_bytes(b).into()),
        Dtype::Number(Scalar::F32) => levels(bytes, |b| f32::from_ne_bytes(b).into()),
        Dtype::Number(Scalar::F64) => levels(bytes, f64::from_ne_bytes),
        Dtype::Number(Scalar::U16) => {
            encoder.set_depth(BitDepth::Sixteen);
            bytes.as_chunks().0.iter().flat_map(|&b| u16::from_ne_bytes(b).to_be_bytes()).collect()
        }
        _ => bytes.clone(),
    };
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&samples)?;
    Ok(writer.finish()?)
}
