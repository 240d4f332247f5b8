//! The shapes and pixel formats that an [`Image`](crate::Image) has in its type.
//!
//! A pixel format is a channel order around a channel type: `Rgba<Unorm8>`, `R<f32>`, `Rg<u16>`.
//! Kernels use `read_imagei` for signed integers, `read_imageui` for unsigned ones, and
//! `read_imagef` for all the rest. Other formats, and those known only at run time, are [`Any`].

use std::fmt::Debug;
use std::marker::PhantomData;

use super::{ChannelOrder, ChannelType, ImageFormat};
use crate::{Element, ImageKind};

mod sealed {
    pub trait Sealed: Send + Sync + 'static {}
}
use sealed::Sealed;

/// The dimensions of an image.
pub trait Shape: Sealed {
    /// A size or a position, with `x` first and an array's layer last.
    type Size: Copy + Debug + Default + AsRef<[usize]> + AsMut<[usize]>;
    /// The type in OpenCL C, unless it is chosen at run time.
    const KIND: Option<ImageKind>;
}

/// A pixel format.
pub trait Pixel: Sealed {
    /// What the host's arrays hold: one of these for each channel of each pixel.
    type Data: Element;
    /// The format, unless it is chosen at run time.
    const FORMAT: Option<ImageFormat>;
}

/// The type of one channel.
pub trait Channel: Sealed {
    /// How it is stored.
    type Data: Element;
    /// Its name in OpenCL.
    const TYPE: ChannelType;
}

/// A shape or a pixel format that is chosen at run time. Sizes have three numbers, of which the
/// unused ones are 1, and the host's arrays hold bytes.
#[derive(Debug)]
pub enum Any {}

impl Sealed for Any {}

impl Shape for Any {
    type Size = [usize; 3];
    const KIND: Option<ImageKind> = None;
}

impl Pixel for Any {
    type Data = u8;
    const FORMAT: Option<ImageFormat> = None;
}

macro_rules! shapes {
    ($($(#[$doc:meta])* $name:ident: $kind:ident, $dimensions:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $name {}

        impl Sealed for $name {}

        impl Shape for $name {
            type Size = [usize; $dimensions];
            const KIND: Option<ImageKind> = Some(ImageKind::$kind);
        }
    )*};
}

shapes! {
    /// `[width]`.
    D1: Image1d, 1;
    /// `[width]`, stored in a buffer.
    D1Buffer: Image1dBuffer, 1;
    /// `[width, layers]`.
    D1Array: Image1dArray, 2;
    /// `[width, height]`.
    D2: Image2d, 2;
    /// `[width, height, layers]`.
    D2Array: Image2dArray, 3;
    /// `[width, height, depth]`.
    D3: Image3d, 3;
}

macro_rules! orders {
    ($($(#[$doc:meta])* $name:ident: $order:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<C>(PhantomData<C>);

        impl<C: Channel> Sealed for $name<C> {}

        impl<C: Channel> Pixel for $name<C> {
            type Data = C::Data;
            const FORMAT: Option<ImageFormat> =
                Some(ImageFormat::new(ChannelOrder::$order, C::TYPE));
        }
    )*};
}

orders! {
    /// One channel.
    R: R;
    /// Two channels.
    Rg: RG;
    /// Four channels.
    Rgba: RGBA;
    /// Four channels, stored with blue first.
    Bgra: BGRA;
    /// Four channels in the sRGB colour space, which kernels read as linear values.
    Srgba: SRGBA;
    /// One channel, for `image2d_depth_t` and `image2d_array_depth_t`.
    Depth: DEPTH;
}

/// A `u8` that kernels see as a `float` from 0 to 1.
#[derive(Debug)]
pub enum Unorm8 {}

/// A `u16` that kernels see as a `float` from 0 to 1.
#[derive(Debug)]
pub enum Unorm16 {}

/// An `i8` that kernels see as a `float` from -1 to 1.
#[derive(Debug)]
pub enum Snorm8 {}

/// An `i16` that kernels see as a `float` from -1 to 1.
#[derive(Debug)]
pub enum Snorm16 {}

macro_rules! channels {
    ($($channel:ty: $data:ty, $type:ident;)*) => {$(
        impl Sealed for $channel {}

        impl Channel for $channel {
            type Data = $data;
            const TYPE: ChannelType = ChannelType::$type;
        }
    )*};
}

channels! {
    Unorm8: u8, UNORM_INT8;
    Unorm16: u16, UNORM_INT16;
    Snorm8: i8, SNORM_INT8;
    Snorm16: i16, SNORM_INT16;
    u8: u8, UNSIGNED_INT8;
    u16: u16, UNSIGNED_INT16;
    u32: u32, UNSIGNED_INT32;
    i8: i8, SIGNED_INT8;
    i16: i16, SIGNED_INT16;
    i32: i32, SIGNED_INT32;
    f32: f32, FLOAT;
}

#[cfg(feature = "half")]
channels! {
    half::f16: half::f16, HALF_FLOAT;
}
