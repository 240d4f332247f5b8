//! PNG files of any colour type, as 8-bit RGBA.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use png::{ColorType, Decoder, Encoder, Transformations};

use crate::Outcome;

/// A small file can claim any size, so one is refused before memory is taken for it.
const MOST_BYTES: usize = 1 << 30;

pub struct Picture {
    pub size: [usize; 2],
    pub rgba: Vec<u8>,
}

impl Picture {
    pub fn read(path: &Path) -> Outcome<Self> {
        let mut decoder = Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
        let mut reader = decoder.read_info()?;
        let bytes = reader.output_buffer_size().filter(|&bytes| bytes <= MOST_BYTES);
        let mut rgba = vec![0; bytes.ok_or("the picture has more than 1 GiB of pixels")?];
        let frame = reader.next_frame(&mut rgba)?;
        rgba.truncate(frame.buffer_size());
        if frame.color_type == ColorType::GrayscaleAlpha {
            rgba = rgba.chunks_exact(2).flat_map(|p| [p[0], p[0], p[0], p[1]]).collect();
        }
        Ok(Self { size: [frame.width as usize, frame.height as usize], rgba })
    }

    pub fn write(&self, path: &Path) -> Outcome<()> {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(ColorType::Rgba);
        encoder.write_header()?.write_image_data(&self.rgba)?;
        Ok(std::fs::write(path, file)?)
    }
}
