//! Images and samplers as arguments. A signature has no pixel format, so it comes from the value.

use std::path::Path;

use half::f16;
use oclet::{
    Addressing, ChannelOrder, ChannelType, Coordinates, Filter, Image, ImageFormat, ImageKind,
    Queue, Scalar,
};

use super::element::load;
use super::value::Value;
use crate::array::{Array, Dtype, Form, png};
use crate::failure::{Failure, Outcome};

/// A type of channel: its word in a value, how the host stores it, and what OpenCL calls it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Channel(&'static str, Scalar, ChannelType);

/// The first with a number type is the default for arrays of it.
const CHANNELS: [Channel; 12] = [
    Channel("float32", Scalar::F32, ChannelType::FLOAT),
    Channel("float16", Scalar::F16, ChannelType::HALF_FLOAT),
    Channel("unorm8", Scalar::U8, ChannelType::UNORM_INT8),
    Channel("unorm16", Scalar::U16, ChannelType::UNORM_INT16),
    Channel("snorm8", Scalar::I8, ChannelType::SNORM_INT8),
    Channel("snorm16", Scalar::I16, ChannelType::SNORM_INT16),
    Channel("uint8", Scalar::U8, ChannelType::UNSIGNED_INT8),
    Channel("uint16", Scalar::U16, ChannelType::UNSIGNED_INT16),
    Channel("uint32", Scalar::U32, ChannelType::UNSIGNED_INT32),
    Channel("int8", Scalar::I8, ChannelType::SIGNED_INT8),
    Channel("int16", Scalar::I16, ChannelType::SIGNED_INT16),
    Channel("int32", Scalar::I32, ChannelType::SIGNED_INT32),
];

impl Channel {
    pub fn named(word: &str) -> Option<Self> {
        CHANNELS.into_iter().find(|channel| channel.0 == word)
    }

    /// The bytes that a kernel reads as 1.
    fn one(self) -> Vec<u8> {
        let size = self.1.size();
        let bits = match self.2 {
            ChannelType::FLOAT => 1f32.to_bits(),
            ChannelType::HALF_FLOAT => f16::ONE.to_bits().into(),
            ChannelType::UNORM_INT8 | ChannelType::UNORM_INT16 => u32::MAX,
            ChannelType::SNORM_INT8 | ChannelType::SNORM_INT16 => (1 << (8 * size - 1)) - 1,
            _ => 1,
        };
        let mut bytes = bits.to_le_bytes()[..size].to_vec();
        Dtype::Number(self.1).make_native(cfg!(target_endian = "big"), &mut bytes);
        bytes
    }
}

/// The image that an array stands for.
struct Plan {
    /// Width first.
    size: Vec<usize>,
    order: ChannelOrder,
    channel: Channel,
    /// Devices have no images of three channels, so those get an opaque fourth.
    lacks_alpha: bool,
}

fn is_depth(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::Image2dDepth | ImageKind::Image2dArrayDepth)
}

impl Plan {
    fn new(kind: ImageKind, form: &Form, chosen: Option<Channel>) -> Option<Self> {
        let choices = chosen.as_ref().map_or(&CHANNELS[..], std::slice::from_ref);
        let channel = *choices.iter().find(|channel| form.dtype == Dtype::Number(channel.1))?;
        let (sides, channels) = form.shape.split_at_checked(kind.dimensions())?;
        let order = match channels {
            [] | [1] if is_depth(kind) => ChannelOrder::DEPTH,
            [] | [1] => ChannelOrder::R,
            [2] => ChannelOrder::RG,
            [3 | 4] => ChannelOrder::RGBA,
            _ => return None,
        };
        let size = sides.iter().rev().copied().collect();
        Some(Self { size, order, channel, lacks_alpha: channels == [3] })
    }

    fn zeros(&self, queue: &Queue, kind: ImageKind) -> oclet::Result<Image> {
        Image::with_format(queue, kind, &self.size, ImageFormat::new(self.order, self.channel.2))
    }
}

/// Says what an array must be like.
fn wants(kind: ImageKind, chosen: Option<Channel>) -> String {
    let dtypes = chosen.map_or("float16, float32 or integers of up to 32 bits".into(), |channel| {
        Dtype::Number(channel.1).to_string()
    });
    let axes = kind.dimensions();
    format!(
        "this `{kind}` takes {dtypes}, with {axes} axes and perhaps one more of 1 to 4 channels"
    )
}

/// The image, and the array that it is saved as.
pub fn create(queue: &Queue, kind: ImageKind, value: &Value) -> Outcome<(Image, Form)> {
    let (chosen, value) = match value {
        Value::Pixels(channel, inner) => (Some(*channel), &**inner),
        _ => (None, value),
    };
    let (plan, Array { form, mut bytes }) = match value {
        Value::File(path) => read(path, kind, chosen)?,
        Value::Zeros(shape) => {
            let dtype = Dtype::Number(chosen.unwrap_or(CHANNELS[0]).1);
            let mut form = Form { dtype, shape: shape.clone() };
            form.shape.extend((shape.len() == kind.dimensions() && !is_depth(kind)).then_some(4));
            let misfit = Failure::usage(format_args!("{}, not {form}", wants(kind, chosen)));
            return Ok((Plan::new(kind, &form, chosen).ok_or(misfit)?.zeros(queue, kind)?, form));
        }
        _ => {
            return Err(Failure::usage("this parameter takes @FILE.png, @FILE.npy or zeros:SHAPE"));
        }
    };
    let mut image = plan.zeros(queue, kind)?;
    if plan.lacks_alpha {
        let opaque = plan.channel.one();
        bytes = bytes
            .chunks(3 * opaque.len())
            .flat_map(|rgb| [rgb, &opaque])
            .flatten()
            .copied()
            .collect();
    }
    queue.upload_image_into(&bytes, &mut image)?;
    Ok((image, form))
}

fn read(path: &Path, kind: ImageKind, chosen: Option<Channel>) -> Outcome<(Plan, Array)> {
    let (name, wants) = (path.display(), wants(kind, chosen));
    if !png::is_named(path) {
        let fit = |form: &Form| Plan::new(kind, form, chosen).map(|plan| |array| Ok((plan, array)));
        return load(path, &wants, fit);
    }
    let array =
        png::read(path).map_err(|flaw| Failure::new(format!("cannot read {name}: {flaw}")))?;
    if kind != ImageKind::Image2d {
        return Err(Failure::new(format_args!("a PNG is an `image2d_t`; use an .npy file")));
    }
    let misfit = Failure::new(format_args!("{name} holds {}, but {wants}", array.form));
    Ok((Plan::new(kind, &array.form, chosen).ok_or(misfit)?, array))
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
