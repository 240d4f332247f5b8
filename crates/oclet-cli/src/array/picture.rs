//! What the formats of pictures share.

use oclet::Scalar;

use super::file::{Flaw, Unread};
use super::{Dtype, Form, zeroed};

/// Rows, columns and channels. A grey picture has no axis for its one channel.
pub fn form(scalar: Scalar, height: usize, width: usize, channels: usize) -> Form {
    let shape = [height, width].into_iter().chain((channels != 1).then_some(channels));
    Form { dtype: Dtype::Number(scalar), shape: shape.collect() }
}

pub fn truncated(width: usize, height: usize, file_len: u64) -> Flaw {
    format!(
        "it is truncated: its header claims {width} × {height} pixels, but it has {file_len} bytes"
    )
    .into()
}

/// A picture of unsigned levels with four channels: grey is repeated, and alpha is opaque if absent.
pub fn into_rgba(picture: Unread) -> Unread {
    let (shape, level) = (&picture.form.shape, picture.form.dtype.size());
    let channels = shape.get(2).copied().unwrap_or(1);
    if channels == 4 {
        return picture;
    }
    let form = Form { dtype: picture.form.dtype.clone(), shape: vec![shape[0], shape[1], 4] };
    Unread::new(form, move || {
        Ok(with_four_channels(&picture.read()?.bytes, channels, &vec![u8::MAX; level])?)
    })
}

/// Widens pixels of grey, of grey and alpha, or of three colours. `opaque` is one level.
pub fn with_four_channels(
    pixels: &[u8],
    channels: usize,
    opaque: &[u8],
) -> Result<Vec<u8>, String> {
    let level = opaque.len();
    let mut wide = zeroed((pixels.len() / channels).saturating_mul(4))?;
    for (source, target) in pixels.chunks(channels * level).zip(wide.chunks_mut(4 * level)) {
        let (colours, alpha) = target.split_at_mut(3 * level);
        match channels {
            3 => colours.copy_from_slice(source),
            _ => colours.chunks_mut(level).for_each(|it| it.copy_from_slice(&source[..level])),
        }
        alpha.copy_from_slice(if channels == 2 { &source[level..] } else { opaque });
    }
    Ok(wide)
}
