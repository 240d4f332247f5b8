//! OpenCL's vector types, with the size and alignment that they have on a device.
//!
//! Each converts to and from an array and dereferences to one. A vector of three lanes takes the
//! room of four, which is why `[f32; 3]` is not a `float3`.
//!
//! ```
//! use oclet::vector::Float3;
//!
//! let mut position = Float3::new([1.0, 2.0, 3.0]);
//! position[2] = 0.5;
//! assert_eq!(*position, [1.0, 2.0, 0.5]);
//! assert_eq!(size_of::<Float3>(), 16);
//! ```

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::{Element, Layout, Scalar, zeroed};

macro_rules! vectors {
    ($($type:ty, $scalar:ident: $($name:ident $lanes:literal $size:literal),*;)*) => {$($(
        #[doc = concat!(stringify!($lanes), " lanes of `", stringify!($type), "`.")]
        #[derive(Clone, Copy, Default)]
        #[repr(C, align($size))]
        pub struct $name {
            lanes: [$type; $lanes],
            spare: [$type; $size / size_of::<$type>() - $lanes],
        }

        impl $name {
            /// A vector with these lanes.
            pub const fn new(lanes: [$type; $lanes]) -> Self {
                Self { lanes, spare: zeroed() }
            }
        }

        // SAFETY: the two arrays of numbers fill the struct exactly.
        unsafe impl Element for $name {
            const LAYOUT: &'static Layout = &Layout::Vector(Scalar::$scalar, $lanes);
        }

        impl From<[$type; $lanes]> for $name {
            fn from(lanes: [$type; $lanes]) -> Self {
                Self::new(lanes)
            }
        }

        impl From<$name> for [$type; $lanes] {
            fn from(vector: $name) -> Self {
                vector.lanes
            }
        }

        impl Deref for $name {
            type Target = [$type; $lanes];

            fn deref(&self) -> &Self::Target {
                &self.lanes
            }
        }

        impl DerefMut for $name {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.lanes
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.lanes == other.lanes
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.lanes.fmt(f)
            }
        }
    )*)*};
}

// Each entry is a name, its lanes and its size in bytes.
vectors! {
    i8, I8: Char2 2 2, Char3 3 4, Char4 4 4, Char8 8 8, Char16 16 16;
    u8, U8: Uchar2 2 2, Uchar3 3 4, Uchar4 4 4, Uchar8 8 8, Uchar16 16 16;
    i16, I16: Short2 2 4, Short3 3 8, Short4 4 8, Short8 8 16, Short16 16 32;
    u16, U16: Ushort2 2 4, Ushort3 3 8, Ushort4 4 8, Ushort8 8 16, Ushort16 16 32;
    i32, I32: Int2 2 8, Int3 3 16, Int4 4 16, Int8 8 32, Int16 16 64;
    u32, U32: Uint2 2 8, Uint3 3 16, Uint4 4 16, Uint8 8 32, Uint16 16 64;
    i64, I64: Long2 2 16, Long3 3 32, Long4 4 32, Long8 8 64, Long16 16 128;
    u64, U64: Ulong2 2 16, Ulong3 3 32, Ulong4 4 32, Ulong8 8 64, Ulong16 16 128;
    f32, F32: Float2 2 8, Float3 3 16, Float4 4 16, Float8 8 32, Float16 16 64;
    f64, F64: Double2 2 16, Double3 3 32, Double4 4 32, Double8 8 64, Double16 16 128;
}

#[cfg(feature = "half")]
vectors! {
    half::f16, F16: Half2 2 4, Half3 3 8, Half4 4 8, Half8 8 16, Half16 16 32;
}
