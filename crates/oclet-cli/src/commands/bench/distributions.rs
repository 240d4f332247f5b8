//! Kinds of data, on which an algorithm's time may differ.
//!
//! Each element is a function of its position, in integer arithmetic, so that
//! `benchmarks/peer_suite.cuh` makes the very same data.

use std::cmp::Ordering;
use std::fmt;

use oclet::algo::Number;
use rayon::prelude::*;

use super::reference::mix;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Distribution {
    Uniform,
    Equal,
    /// Rising evenly over the whole range.
    Sorted,
    /// Sixteen values in no order.
    Few,
    /// The chance of a value falls as its inverse, over sixteen octaves.
    HeavyTailed,
}

impl Distribution {
    pub const ALL: [Self; 5] =
        [Self::Uniform, Self::Equal, Self::Sorted, Self::Few, Self::HeavyTailed];

    /// The element at `position` of `len`, as a fraction of 2^64.
    fn fraction(self, seed: u64, position: usize, len: usize) -> u64 {
        let bits = mix((seed << 40) + position as u64);
        match self {
            Self::Uniform => bits,
            Self::Equal => 1 << 63,
            Self::Sorted => u64::MAX / len as u64 * position as u64,
            Self::Few => mix(bits % 16),
            Self::HeavyTailed => bits >> (bits % 16),
        }
    }

    fn generate<T: Send>(self, seed: u64, len: usize, from: impl Fn(u64) -> T + Sync) -> Vec<T> {
        (0..len).into_par_iter().map(|position| from(self.fraction(seed, position, len))).collect()
    }

    /// Integers from all that the type has, or floats in `0.0..1.0`.
    pub fn values<T: Sample>(self, seed: u64, len: usize) -> Vec<T> {
        self.generate(seed, len, T::from_fraction)
    }

    /// Whole numbers in `0..bound`, such as keys or indices.
    pub fn below(self, seed: u64, len: usize, bound: usize) -> Vec<u32> {
        self.generate(seed, len, |fraction| (((fraction >> 32) * bound as u64) >> 32) as u32)
    }
}

/// The word in the names of cases, and in their parameter `data`.
impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Uniform => "uniform",
            Self::Equal => "equal",
            Self::Sorted => "sorted",
            Self::Few => "few",
            Self::HeavyTailed => "heavy-tailed",
        })
    }
}

/// A type of which data can be made. None of its values is negative or NaN.
pub trait Sample: Number + PartialOrd {
    /// The word in the names of cases, and in their parameter `type`.
    const NAME: &str;

    fn from_fraction(fraction: u64) -> Self;

    fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).expect("the data has no NaN")
    }
}

macro_rules! samples {
    ($($type:ty: $fraction:ident => $value:expr;)*) => {$(
        impl Sample for $type {
            const NAME: &str = stringify!($type);

            fn from_fraction($fraction: u64) -> Self {
                $value
            }
        }
    )*};
}

samples! {
    u8: fraction => (fraction >> 56) as u8;
    u16: fraction => (fraction >> 48) as u16;
    u32: fraction => (fraction >> 32) as u32;
    u64: fraction => fraction;
    f32: fraction => (fraction >> 40) as f32 / (1u64 << 24) as f32;
    f64: fraction => (fraction >> 11) as f64 / (1u64 << 53) as f64;
}
