//! Images and samplers as arguments. A signature has no pixel format, so it comes from the value.

use oclet::{
    Addressing, ChannelOrder, Coordinates, Filter, Image, ImageFormat, ImageKind, Queue, Scalar,
};

use super::element::{Element, Packed};
use super::generate::Pattern;
use super::load::{Loader, Opened, misfit};
use super::prefix::Prefix;
use super::value::Value;
use crate::array::file::Content;
use crate::array::{Dtype, Form, picture};
use crate::failure::{Failure, Outcome};
use crate::output;

/// The image that an array stands for.
struct Plan {
    /// Width first.
    size: Vec<usize>,
    format: ImageFormat,
    /// Devices have no images of three channels, so those get an opaque fourth.
    lacks_alpha: bool,
}

fn is_depth(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::Image2dDepth | ImageKind::Image2dArrayDepth)
}

impl Plan {
    fn new(kind: ImageKind, form: &Form, channel: Prefix) -> Option<Self> {
        let (sides, channels) = form.shape.split_at_checked(kind.dimensions())?;
        let order = match channels {
            _ if form.dtype != Dtype::Number(channel.scalar) => return None,
            [] | [1] if is_depth(kind) => ChannelOrder::DEPTH,
            [] | [1] => ChannelOrder::R,
            [2] => ChannelOrder::RG,
            [3 | 4] => ChannelOrder::RGBA,
            _ => return None,
        };
        let (size, format) =
            (sides.iter().rev().copied().collect(), ImageFormat::new(order, channel.channel?));
        Some(Self { size, format, lacks_alpha: channels == [3] })
    }
}

/// An image parameter, and what its value says of it.
pub struct Wanted {
    pub kind: ImageKind,
    /// The types as which the kernel reads or writes it. None may be known.
    pub pixel_types: Vec<Scalar>,
    pub prefix: Option<Prefix>,
}

impl Wanted {
    fn suits(&self, channel: Prefix) -> bool {
        let widened = |scalar| if scalar == Scalar::F16 { Scalar::F32 } else { scalar };
        let is_used = self.pixel_types.iter().any(|&it| widened(it) == channel.pixel_type());
        channel.channel.is_some() && (is_used || self.pixel_types.is_empty())
    }

    /// The type of channel for numbers that have none of their own.
    fn usual_channel(&self) -> Prefix {
        let suitable = Prefix::ALL.into_iter().find(|&channel| self.suits(channel));
        self.prefix.or(suitable).unwrap_or(Prefix::ALL[0])
    }

    /// The type of channel that takes an array as it is, and that the kernel can use.
    fn channel_for(&self, dtype: &Dtype) -> Option<Prefix> {
        let is_own = |channel: &Prefix| match *dtype {
            Dtype::Bool => channel.word == "uint8",
            Dtype::Number(Scalar::I64) => channel.scalar == Scalar::I32,
            _ => *dtype == Dtype::Number(channel.scalar),
        };
        self.prefix.or(Prefix::ALL.into_iter().filter(is_own).find(|&channel| self.suits(channel)))
    }

    /// Says how the kernel uses the image.
    fn usage(&self) -> String {
        let (what, suffix) = match self.pixel_types.first() {
            None => {
                return format!(
                    "this `{}` takes float16, float32 or integers of up to 32 bits",
                    self.kind
                );
            }
            Some(Scalar::U32) => ("unsigned integers", "ui"),
            Some(Scalar::I32) => ("signed integers", "i"),
            Some(_) => ("floats", "f"),
        };
        format!(
            "the kernel uses its pixels as {what}, with read_image{suffix} or write_image{suffix}"
        )
    }

    fn axes(&self) -> String {
        let (kind, axes) = (self.kind, self.kind.dimensions());
        format!("this `{kind}` takes {axes} axes and perhaps one more of 1 to 4 channels")
    }

    /// The image, and the array that it is saved as.
    pub fn create(&self, queue: &Queue, loader: Loader, value: &Value) -> Outcome<(Image, Form)> {
        match self.prefix {
            Some(Prefix { word, channel: None, .. }) => {
                return Err(Failure::usage(format_args!("no image has channels of {word}")));
            }
            Some(prefix) if !self.suits(prefix) => {
                output::warning(format_args!(
                    "{}, which is undefined for {}",
                    self.usage(),
                    prefix.word
                ));
            }
            _ => {}
        }
        let (channel, form, bytes) = match value {
            Value::File(path) => {
                let (channel, Packed { form, bytes }) =
                    self.read(loader, Opened::new(path, &self.usage())?)?;
                (channel, form, Some(bytes))
            }
            Value::Pattern(pattern, shape) => {
                let (channel, mut shape) = (self.usual_channel(), shape.clone());
                shape.extend(
                    (shape.len() == self.kind.dimensions() && !is_depth(self.kind)).then_some(4),
                );
                let (element, filled) = (sample(channel), Value::Pattern(*pattern, shape.clone()));
                let packed = if *pattern == Pattern::Zeros {
                    None
                } else {
                    loader.load(&element, &filled)?
                };
                (channel, element.form(shape), packed.map(|packed| packed.bytes))
            }
            _ => {
                return Err(Failure::usage(
                    "this parameter takes a file such as @FILE.png or @FILE.npy, or a pattern \
                     such as zeros:SHAPE",
                ));
            }
        };
        let plan = Plan::new(self.kind, &form, channel).ok_or_else(|| match value {
            Value::File(path) => misfit(path, &form, &self.axes()),
            _ => Failure::usage(format_args!("{}, not {form}", self.axes())),
        })?;
        let mut image = Image::with_format(queue, self.kind, &plan.size, plan.format)?;
        if let Some(mut bytes) = bytes {
            if plan.lacks_alpha {
                bytes =
                    picture::with_four_channels(&bytes, 3, &channel.one()).map_err(Failure::new)?;
            }
            queue.upload_image_into(&bytes, &mut image)?;
        }
        Ok((image, form))
    }

    fn read(&self, loader: Loader, mut file: Opened) -> Outcome<(Prefix, Packed)> {
        let (path, mut channel) = (file.path, self.usual_channel());
        file.content = match file.content {
            Content::Array(mut array) => {
                if file.format.has_levels() && self.kind != ImageKind::Image2d {
                    return Err(Failure::new(
                        "a PNG or a JPEG is an `image2d_t`; use an .npy file",
                    ));
                } else if file.format.has_levels() {
                    array = picture::into_rgba(array);
                }
                channel = self.channel_for(&array.form.dtype).ok_or_else(|| {
                    let advice =
                        format!("write {}:@{} to convert it", channel.word, path.display());
                    misfit(path, &array.form, &format!("{}; {advice}", self.usage()))
                })?;
                // White could become 1 or 255, so floats come from a picture only by normalising.
                let is_converted = array.form.dtype != Dtype::Number(channel.scalar);
                if file.format.has_levels() && is_converted && channel.pixel_type() == Scalar::F32 {
                    let advice = "without a prefix a kernel reads it as floats from 0 to 1";
                    return Err(misfit(
                        path,
                        &array.form,
                        &format!("{} is asked for; {advice}", channel.word),
                    ));
                }
                Content::Array(array)
            }
            Content::Raw(_, None) if self.kind.dimensions() > 1 => {
                let example = format!("@{}:480x640", path.display());
                return Err(Failure::usage(format_args!(
                    "a raw image needs its shape, as in {example}"
                )));
            }
            other => other,
        };
        let loader = Loader { keeps_axes: self.kind.dimensions() > 1, ..loader };
        Ok((channel, loader.read(&sample(channel), file)?))
    }
}

/// One channel of one pixel.
fn sample(channel: Prefix) -> Element {
    Element::plain(channel.word, Dtype::Number(channel.scalar), 1)
}

/// The settings in `sampler:linear,normalized`, from after the colon.
pub fn parse_sampler(words: &str) -> Result<Value, String> {
    let (mut coordinates, mut addressing, mut filter) = (None, None, None);
    for word in words.split(',').map(str::trim).filter(|word| !word.is_empty()) {
        let is_second = match word {
            "pixels" => coordinates.replace(Coordinates::Pixels).is_some(),
            "normalized" => coordinates.replace(Coordinates::Normalized).is_some(),
            "nearest" => filter.replace(Filter::NEAREST).is_some(),
            "linear" => filter.replace(Filter::LINEAR).is_some(),
            "clamp_to_edge" => addressing.replace(Addressing::CLAMP_TO_EDGE).is_some(),
            "clamp" => addressing.replace(Addressing::CLAMP).is_some(),
            "repeat" => addressing.replace(Addressing::REPEAT).is_some(),
            "mirrored_repeat" => addressing.replace(Addressing::MIRRORED_REPEAT).is_some(),
            "none" => addressing.replace(Addressing::NONE).is_some(),
            _ => true,
        };
        if is_second {
            return Err(format!(
                "unexpected `{word}`; a sampler has one of pixels|normalized, one of nearest|linear \
                 and one of clamp_to_edge|clamp|repeat|mirrored_repeat|none"
            ));
        }
    }
    Ok(Value::Sampler(
        coordinates.unwrap_or(Coordinates::Pixels),
        addressing.unwrap_or(Addressing::CLAMP_TO_EDGE),
        filter.unwrap_or(Filter::NEAREST),
    ))
}
