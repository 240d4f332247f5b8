//! The types of an array's elements, as the host and the kernels see them.

use std::fmt;

use super::c_types::check_precision;
use crate::{Device, Element, Result};

macro_rules! element_types {
    ($($variant:ident: $rust:literal, $c:literal, $size:literal;)*) => {
        /// The type of an array's elements. It prints as its name in Rust.
        ///
        /// Unlike a [`Layout`](crate::Layout), it tells `bool` from `u8` and `Complex` from a
        /// vector.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ElementType {
            $($variant,)*
        }

        impl ElementType {
            /// The C type that holds an element. It needs no extension but `cl_khr_fp64`: a `bool`
            /// is a byte that is true unless it is 0, and an `f16` is its bits.
            pub(crate) const fn c_name(self) -> &'static str {
                match self { $(Self::$variant => $c,)* }
            }

            pub(crate) const fn size(self) -> usize {
                match self { $(Self::$variant => $size,)* }
            }
        }

        impl fmt::Display for ElementType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $rust,)* })
            }
        }
    };
}

element_types! {
    Bool: "bool", "uchar", 1;
    I8: "i8", "char", 1;
    U8: "u8", "uchar", 1;
    I16: "i16", "short", 2;
    U16: "u16", "ushort", 2;
    I32: "i32", "int", 4;
    U32: "u32", "uint", 4;
    I64: "i64", "long", 8;
    U64: "u64", "ulong", 8;
    F16: "f16", "ushort", 2;
    F32: "f32", "float", 4;
    F64: "f64", "double", 8;
    ComplexF32: "Complex<f32>", "float2", 8;
    ComplexF64: "Complex<f64>", "double2", 16;
}

impl ElementType {
    pub(crate) const fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub(crate) const fn is_integer(self) -> bool {
        self.is_signed_integer() || matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub(crate) const fn is_complex(self) -> bool {
        matches!(self, Self::ComplexF32 | Self::ComplexF64)
    }

    /// The type of a complex number's parts. Any other type is its own.
    pub(crate) const fn real(self) -> Self {
        match self {
            Self::ComplexF32 => Self::F32,
            Self::ComplexF64 => Self::F64,
            other => other,
        }
    }

    /// Whether a program with this type must enable `cl_khr_fp64`.
    pub(crate) const fn is_double(self) -> bool {
        matches!(self.real(), Self::F64)
    }

    /// Refuses a type that the device lacks.
    pub(crate) fn require(self, device: &Device) -> Result<()> {
        if self.is_double() { check_precision(device, f64::LAYOUT) } else { Ok(()) }
    }
}
