//! The algorithms, on every path that the device can run.

mod complex;
mod compound;
mod elements;
mod histogram;
mod indexed;
mod keyed;
mod limits;
mod map;
mod merge;
mod random;
mod rank;
mod reduce;
mod scan;
mod scatter_add;
mod search;
mod segmented;
mod segmented_sort;
mod segments;
mod select;
mod snippets;
mod sort;
mod sort_bits;
mod stress;

use std::fmt::Debug;

use oclet::algo::{Number, Operator, Path};
use oclet::vector::Uint2;
use oclet::{DeviceClass, ErrorKind, Queue};

use crate::common;

/// A queue for each path, each in a context of its own.
pub fn on_each_path(mut test: impl FnMut(&Queue)) {
    let mut tested = 0;
    for path in Path::ALL {
        let queue = common::isolated().build().unwrap();
        // A GPU gives the CPU kernels one work-item per run, which is right but slow.
        let is_gpu = queue.device().class() <= DeviceClass::IntegratedGpu;
        if *path == Path::Cpu && is_gpu {
            continue;
        }
        match path.force(&queue) {
            Ok(()) => {
                println!("on the {path} path");
                test(&queue);
                tested += 1;
            }
            Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}"),
        }
    }
    assert!(tested > 0);
}

/// For tests of many types, which need many builds: every path on a GPU, else the device's own.
pub fn on_fast_paths(mut test: impl FnMut(&Queue)) {
    let queue = common::queue();
    if queue.device().class() <= DeviceClass::IntegratedGpu {
        on_each_path(test);
    } else {
        test(&queue);
    }
}

/// A length of several runs that the device gets through quickly.
pub fn long(queue: &Queue) -> usize {
    match queue.device().class() {
        DeviceClass::Simulator => 9_001,
        DeviceClass::Cpu => 300_007,
        _ => 6_000_011,
    }
}

/// Lengths around the powers of two, then `long`.
pub fn lengths(queue: &Queue) -> Vec<usize> {
    let step = if queue.device().class() == DeviceClass::Simulator { 6 } else { 1 };
    let powers = (0..=long(queue).ilog2().min(19)).step_by(step).map(|k| 1usize << k);
    powers.flat_map(|power| [power - 1, power, power + 1]).chain([long(queue)]).collect()
}

/// What the tests need of a number.
pub trait Sample: Number + Debug + PartialOrd {
    fn from_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
    fn total_cmp(&self, other: &Self) -> std::cmp::Ordering;
    /// The type's ends and oddities.
    fn extremes() -> Vec<Self>;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Sample for $type {
            fn from_bits(bits: u64) -> Self { bits as Self }
            fn bits(self) -> u64 { self as u64 }
            fn total_cmp(&self, other: &Self) -> std::cmp::Ordering { self.cmp(other) }
            fn extremes() -> Vec<Self> { vec![Self::MIN, Self::MAX, 0, 1, !0] }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Sample for $type {
            fn from_bits(bits: u64) -> Self { <$type>::from_bits(bits as _) }
            fn bits(self) -> u64 { self.to_bits().into() }
            fn total_cmp(&self, other: &Self) -> std::cmp::Ordering { <$type>::total_cmp(self, other) }
            fn extremes() -> Vec<Self> {
                let positive = [0.0, Self::from_bits(1), Self::MAX, Self::INFINITY, Self::NAN];
                positive.into_iter().flat_map(|x| [x, -x]).collect()
            }
        }
    )*};
}

integers!(i8, u8, i16, u16, i32, u32, i64, u64);
floats!(f32, f64);

/// Numbers with random bits.
pub fn random<T: Sample>(seed: u64, len: usize) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| T::from_bits(rng.u64(..))).collect()
}

/// Numbers of several kinds: random with the type's oddities, equal, sorted, and few.
pub fn kinds_of_data<T: Sample>(seed: u64, len: usize) -> [Vec<T>; 4] {
    let (mut varied, extremes) = (random::<T>(seed, len), T::extremes());
    let few = varied.iter().map(|x| extremes[(x.bits() % 251) as usize % extremes.len()]).collect();
    varied.iter_mut().step_by(7).zip(&extremes).for_each(|(place, oddity)| *place = *oddity);
    [varied.clone(), vec![T::from_bits(77); len], sorted(varied), few]
}

pub fn sorted<T: Sample>(mut values: Vec<T>) -> Vec<T> {
    values.sort_by(T::total_cmp);
    values
}

/// Values as their bits, so that NaN can be compared.
pub fn bits_of<T: Sample>(values: &[T]) -> Vec<u64> {
    values.iter().map(|value| value.bits()).collect()
}

/// A buffer whose elements from 1 on are `values`, for views that are not aligned.
pub fn behind_one<T: Sample>(queue: &Queue, values: &[T]) -> oclet::Buffer<T> {
    queue.upload(&[&[T::from_bits(1)], values].concat()).unwrap()
}

/// Whether the device has `f64`. If not, says that the test skips it.
pub fn has_f64(queue: &Queue) -> bool {
    let has = queue.device().has_extension("cl_khr_fp64");
    if !has {
        common::skip("f64");
    }
    has
}

/// Like `assert_eq!`, and shows only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(got: &[T], wanted: &[T]) {
    assert_eq!(got.len(), wanted.len());
    if let Some(at) = (0..got.len()).find(|&at| got[at] != wanted[at]) {
        panic!("at {at} of {}: got {:?}, wanted {:?}", got.len(), got[at], wanted[at]);
    }
}

/// Composition of the maps `x -> m * x + c`, which is associative but does not commute.
pub fn composition() -> Operator<Uint2> {
    // SAFETY: unsigned arithmetic is defined for all values.
    unsafe { Operator::new("(uint2)(a.x * b.x, a.y * b.x + b.y)", Uint2::from([1, 0])) }
}

pub fn compose(a: Uint2, b: Uint2) -> Uint2 {
    Uint2::from([a[0].wrapping_mul(b[0]), a[1].wrapping_mul(b[0]).wrapping_add(b[1])])
}

/// Odd factors, so that no map erases those before it.
pub fn random_maps(len: usize) -> Vec<Uint2> {
    let pair = |bits: u64| Uint2::from([bits as u32 | 1, (bits >> 32) as u32]);
    random(len as u64, len).into_iter().map(pair).collect()
}
