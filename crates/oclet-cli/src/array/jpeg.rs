//! JPEG files, which are only read.

use oclet::Scalar;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::file::{Flaw, Unread};
use super::{picture, zeroed};

/// A block of 64 pixels takes at least a bit.
const MAX_PIXELS_PER_BYTE: u64 = 64 * 8;

/// Grey or RGB, as it is stored: a camera's note on how it was held is not applied.
pub fn open(file: Vec<u8>) -> Result<Unread, Flaw> {
    let damaged = |error| format!("it is damaged, or not a JPEG that can be read: {error}");
    let (len, most) = (file.len() as u64, u16::MAX.into());
    // Otherwise what a truncated file lacks would be grey.
    let options = DecoderOptions::default().set_strict_mode(true);
    let options = options.set_max_width(most).set_max_height(most);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    decoder.decode_headers().map_err(damaged)?;
    let info = decoder.info().ok_or("it has no picture")?;
    let (width, height) = (usize::from(info.width), usize::from(info.height));
    if (width * height) as u64 > MAX_PIXELS_PER_BYTE * len {
        return Err(picture::truncated(width, height, len));
    }
    let colours = if info.components == 1 { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(options.jpeg_set_out_colorspace(colours));
    let channels = colours.num_components();
    Ok(Unread::new(picture::form(Scalar::U8, height, width, channels), move || {
        let mut bytes = zeroed(width * height * channels)?;
        decoder.decode_into(&mut bytes).map_err(damaged)?;
        Ok(bytes)
    }))
}
