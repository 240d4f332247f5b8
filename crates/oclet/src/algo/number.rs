//! The element types of the built-in operations, and their arithmetic in OpenCL C.

use crate::{Element, Layout, Scalar};

/// An integer of 8 to 64 bits, `f32` or `f64`.
pub trait Number: Element + Sealed {}

/// A type for positions in an array, and for counts: `u32`, `u64`, `i32` or `i64`.
///
/// A negative index is out of range. It does not count from the end.
pub trait Index: Number {}

/// `f32` or `f64`.
pub trait Float: Number {}

/// Conversions as by `as`. Their names keep clear of those in users' own numeric traits.
pub trait Sealed {
    fn widened_integer(number: Self) -> i128;
    fn widened_float(number: Self) -> f64;
    fn rounded_from(float: f64) -> Self;
    /// The number whose bits are the lowest of these.
    fn having_low_bits(bits: u64) -> Self;
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Sealed for $type {
            fn widened_integer(number: Self) -> i128 { number as i128 }
            fn widened_float(number: Self) -> f64 { number as f64 }
            fn rounded_from(float: f64) -> Self { float as Self }
            fn having_low_bits(bits: u64) -> Self {
                Self::from_le_bytes(std::array::from_fn(|byte| bits.to_le_bytes()[byte]))
            }
        }
        impl Number for $type {}
    )*};
}

numbers!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);

impl Index for u32 {}
impl Index for u64 {}
impl Index for i32 {}
impl Index for i64 {}
impl Float for f32 {}
impl Float for f64 {}

/// How the bits of a number are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Unsigned,
    Signed,
    Float,
}

pub(super) fn scalar_of<T: Number>() -> Scalar {
    match T::LAYOUT {
        Layout::Scalar(scalar) => *scalar,
        _ => unreachable!("numbers are scalars"),
    }
}

pub(super) fn kind_of<T: Number>() -> Kind {
    match scalar_of::<T>() {
        Scalar::F32 | Scalar::F64 => Kind::Float,
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Kind::Signed,
        _ => Kind::Unsigned,
    }
}

/// The greatest position or count that an `I` can hold.
pub(crate) fn greatest_index<I: Index>() -> u64 {
    u64::MAX >> (64 - 8 * size_of::<I>() + usize::from(kind_of::<I>() == Kind::Signed))
}

/// C for `left operator right`, to be converted to `T`. Integers wrap, where plain C would leave
/// overflow undefined.
pub(super) fn arithmetic<T: Number>(left: &str, operator: &str, right: &str) -> String {
    let widen = match kind_of::<T>() {
        Kind::Float => "(",
        _ if size_of::<T>() == 8 => "(ulong)(",
        _ => "(uint)(",
    };
    [widen, left, ")", operator, widen, right, ")"].concat()
}

/// C for an integer that is ordered like the variable `name`, with floats as in `total_cmp`.
pub(super) fn ordinal<T: Number>(name: &str) -> String {
    match scalar_of::<T>() {
        Scalar::F32 => format!("(as_int({name}) ^ ((as_int({name}) >> 31) & INT_MAX))"),
        Scalar::F64 => format!("(as_long({name}) ^ ((as_long({name}) >> 63) & LONG_MAX))"),
        _ => name.to_owned(),
    }
}

/// C for the least and the greatest value.
pub(super) fn limits<T: Number>() -> (&'static str, &'static str) {
    match scalar_of::<T>() {
        Scalar::I8 => ("CHAR_MIN", "CHAR_MAX"),
        Scalar::U8 => ("0", "UCHAR_MAX"),
        Scalar::I16 => ("SHRT_MIN", "SHRT_MAX"),
        Scalar::U16 => ("0", "USHRT_MAX"),
        Scalar::I32 => ("INT_MIN", "INT_MAX"),
        Scalar::U32 => ("0", "UINT_MAX"),
        Scalar::I64 => ("LONG_MIN", "LONG_MAX"),
        Scalar::U64 => ("0", "ULONG_MAX"),
        _ => ("-INFINITY", "INFINITY"),
    }
}
