//! Pixel formats as values.

use std::fmt;

use crate::info::{Decode, open_enum};
use crate::sys;

open_enum! {
    /// Which channels a pixel has, in the order in which they are stored.
    pub struct ChannelOrder(u32) {
        /// Red.
        R = CL_R,
        /// Alpha.
        A = CL_A,
        /// Red and green.
        RG = CL_RG,
        /// Red and alpha.
        RA = CL_RA,
        /// Red, green and blue, packed into one integer.
        RGB = CL_RGB,
        /// Red, green, blue and alpha.
        RGBA = CL_RGBA,
        /// Blue, green, red and alpha.
        BGRA = CL_BGRA,
        /// Alpha, red, green and blue.
        ARGB = CL_ARGB,
        /// Alpha, blue, green and red.
        ABGR = CL_ABGR,
        /// One value that kernels read in all four lanes.
        INTENSITY = CL_INTENSITY,
        /// One value that kernels read as red, green and blue.
        LUMINANCE = CL_LUMINANCE,
        /// Depth.
        DEPTH = CL_DEPTH,
        /// Red and an ignored channel.
        RX = CL_Rx,
        /// Red, green and an ignored channel.
        RGX = CL_RGx,
        /// Red, green, blue and an ignored channel, packed into one integer.
        RGBX = CL_RGBx,
        /// Red, green and blue in the sRGB colour space.
        SRGB = CL_sRGB,
        /// The same and an ignored channel.
        SRGBX = CL_sRGBx,
        /// Red, green, blue and alpha in the sRGB colour space.
        SRGBA = CL_sRGBA,
        /// Blue, green, red and alpha in the sRGB colour space.
        SBGRA = CL_sBGRA,
    }

    /// How a channel is stored, and what kernels see of it.
    pub struct ChannelType(u32) {
        /// An `i8` that kernels see as a `float` from -1 to 1.
        SNORM_INT8 = CL_SNORM_INT8,
        /// An `i16` that kernels see as a `float` from -1 to 1.
        SNORM_INT16 = CL_SNORM_INT16,
        /// A `u8` that kernels see as a `float` from 0 to 1.
        UNORM_INT8 = CL_UNORM_INT8,
        /// A `u16` that kernels see as a `float` from 0 to 1.
        UNORM_INT16 = CL_UNORM_INT16,
        /// Channels of 5, 6 and 5 bits in a `u16`.
        UNORM_SHORT_565 = CL_UNORM_SHORT_565,
        /// Three channels of 5 bits in a `u16`.
        UNORM_SHORT_555 = CL_UNORM_SHORT_555,
        /// Three channels of 10 bits in a `u32`.
        UNORM_INT_101010 = CL_UNORM_INT_101010,
        /// Three channels of 10 bits and one of 2 in a `u32`.
        UNORM_INT_101010_2 = CL_UNORM_INT_101010_2,
        /// An `i8`.
        SIGNED_INT8 = CL_SIGNED_INT8,
        /// An `i16`.
        SIGNED_INT16 = CL_SIGNED_INT16,
        /// An `i32`.
        SIGNED_INT32 = CL_SIGNED_INT32,
        /// A `u8`.
        UNSIGNED_INT8 = CL_UNSIGNED_INT8,
        /// A `u16`.
        UNSIGNED_INT16 = CL_UNSIGNED_INT16,
        /// A `u32`.
        UNSIGNED_INT32 = CL_UNSIGNED_INT32,
        /// An `f16` that kernels see as a `float`.
        HALF_FLOAT = CL_HALF_FLOAT,
        /// An `f32`.
        FLOAT = CL_FLOAT,
    }
}

/// The format of an image's pixels. It prints as `CL_RGBA/CL_UNORM_INT8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    order: ChannelOrder,
    channel_type: ChannelType,
}

impl ImageFormat {
    /// Pixels with these channels, each of this type.
    pub const fn new(order: ChannelOrder, channel_type: ChannelType) -> Self {
        Self { order, channel_type }
    }

    /// Which channels a pixel has.
    pub const fn order(self) -> ChannelOrder {
        self.order
    }

    /// How each channel is stored.
    pub const fn channel_type(self) -> ChannelType {
        self.channel_type
    }

    /// The size of a pixel in bytes. It is not known for a vendor's own formats, nor for those
    /// with ignored or three whole channels, on which drivers disagree.
    pub const fn pixel_size(self) -> Option<usize> {
        use {ChannelOrder as O, ChannelType as T};
        let channel = match self.channel_type {
            T::SNORM_INT8 | T::UNORM_INT8 | T::SIGNED_INT8 | T::UNSIGNED_INT8 => 1,
            T::SNORM_INT16 | T::UNORM_INT16 | T::SIGNED_INT16 | T::UNSIGNED_INT16 => 2,
            T::HALF_FLOAT => 2,
            T::SIGNED_INT32 | T::UNSIGNED_INT32 | T::FLOAT => 4,
            T::UNORM_SHORT_565 | T::UNORM_SHORT_555 => return Some(2),
            T::UNORM_INT_101010 | T::UNORM_INT_101010_2 => return Some(4),
            _ => return None,
        };
        let channels = match self.order {
            O::R | O::A | O::INTENSITY | O::LUMINANCE | O::DEPTH => 1,
            O::RG | O::RA => 2,
            O::RGBA | O::BGRA | O::ARGB | O::ABGR | O::SRGBA | O::SBGRA => 4,
            _ => return None,
        };
        Some(channels * channel)
    }

    /// The four lanes that `clEnqueueFillImage` takes: integers for integer formats, else floats.
    /// `None` if an integer format cannot hold the colour.
    pub(super) fn encode(self, color: [f64; 4]) -> Option<[u32; 4]> {
        let (least, most): (f64, f64) = match self.channel_type {
            ChannelType::SIGNED_INT8 => (i8::MIN.into(), i8::MAX.into()),
            ChannelType::SIGNED_INT16 => (i16::MIN.into(), i16::MAX.into()),
            ChannelType::SIGNED_INT32 => (i32::MIN.into(), i32::MAX.into()),
            ChannelType::UNSIGNED_INT8 => (0.0, u8::MAX.into()),
            ChannelType::UNSIGNED_INT16 => (0.0, u16::MAX.into()),
            ChannelType::UNSIGNED_INT32 => (0.0, u32::MAX.into()),
            _ => return Some(color.map(|lane| (lane as f32).to_bits())),
        };
        let fits = |&lane: &f64| (least..=most).contains(&lane) && lane as i64 as f64 == lane;
        color.iter().all(fits).then(|| color.map(|lane| lane as i64 as u32))
    }

    pub(super) fn to_raw(self) -> sys::cl_image_format {
        sys::cl_image_format {
            image_channel_order: self.order.as_raw(),
            image_channel_data_type: self.channel_type.as_raw(),
        }
    }

    pub(super) fn from_raw([order, channel_type]: [u32; 2]) -> Self {
        Self::new(ChannelOrder::from_raw(order), ChannelType::from_raw(channel_type))
    }
}

impl Decode for ImageFormat {
    const SIZE: Option<usize> = <[u32; 2]>::SIZE;

    fn decode(bytes: &[u8]) -> Option<Self> {
        Decode::decode(bytes).map(Self::from_raw)
    }
}

impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.order, self.channel_type)
    }
}
