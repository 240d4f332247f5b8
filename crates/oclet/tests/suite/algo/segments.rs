//! What the tests of keyed and segmented algorithms share.

use std::ops::Range;

use oclet::algo::{Index, Operator, Scan};
use oclet::vector::Uint2;
use oclet::{Buffer, Element};

use super::*;

/// A length of several tiles that the device gets through quickly.
pub fn several_tiles(queue: &Queue) -> usize {
    if queue.device().class() == DeviceClass::Simulator { 4_500 } else { long(queue) }
}

/// Where segments lie in an array.
#[derive(Clone)]
pub struct Segments {
    pub offsets: Vec<usize>,
    /// The elements in the array.
    pub len: usize,
}

impl Segments {
    /// Segments of these lengths, with `margin` other elements on either side.
    pub fn of(lengths: impl IntoIterator<Item = usize>, margin: usize) -> Self {
        let mut offsets = vec![margin];
        for length in lengths {
            offsets.push(offsets[offsets.len() - 1] + length);
        }
        Self { len: offsets[offsets.len() - 1] + margin, offsets }
    }

    /// About `len` elements in tiny, empty, middling and long segments, in stretches of each.
    pub fn mixed(seed: u64, len: usize, margin: usize) -> Self {
        let (mut random, mut lengths) = (fastrand::Rng::with_seed(seed), Vec::new());
        for longest in [1, 3, 40, 700] {
            let mut left = len / 10;
            while left > 0 {
                lengths.push(random.usize(..=longest).min(left));
                left -= lengths[lengths.len() - 1];
            }
        }
        lengths.push(len * 6 / 10);
        lengths.extend(vec![0; len / 10]);
        lengths.extend([1, 2, 0]);
        Self::of(lengths, margin)
    }

    /// The layouts at which some kernel does something special.
    pub fn awkward(queue: &Queue) -> Vec<Self> {
        let mut all = vec![Self::of([], 0), Self::of([], 2), Self::of([0, 0], 0), Self::of([1], 0)];
        all.push(Self::mixed(1, several_tiles(queue), 3));
        if queue.device().class() != DeviceClass::Simulator {
            all.push(Self::of([long(queue)], 0));
            all.push(Self::of(vec![1; 20_000], 1));
            all.push(Self::of([vec![5], vec![0; 50_000], vec![5]].concat(), 0));
            // These end on both sides of every tile's end.
            all.push(Self::of([1024; 40], 0));
            all.push(Self::of([0, 1, 0, 2].repeat(9_000), 0));
            all.push(Self::of((2030..2060).chain(3830..3850).chain(4080..4110), 0));
        }
        all
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.offsets.windows(2).map(|ends| ends[0]..ends[1])
    }

    pub fn upload<I: Index + Sample>(&self, queue: &Queue) -> Buffer<I> {
        let offsets: Vec<_> = self.offsets.iter().map(|&at| I::from_bits(at as u64)).collect();
        queue.upload(&offsets).unwrap()
    }
}

/// An operator, with what it does on the host and a source of values for it.
pub struct Monoid<T> {
    pub operator: Operator<T>,
    pub identity: T,
    pub combine: fn(T, T) -> T,
    pub values: fn(usize) -> Vec<T>,
}

impl<T: Element> Monoid<T> {
    pub fn total(&self, values: &[T]) -> T {
        values.iter().copied().fold(self.identity, self.combine)
    }

    pub fn scan(&self, values: &[T], scan: Scan, output: &mut [T]) {
        let mut total = self.identity;
        for (&value, place) in values.iter().zip(output) {
            let after = (self.combine)(total, value);
            *place = if scan == Scan::Exclusive { total } else { after };
            total = after;
        }
    }
}

/// It does not commute, and its identity is not zero.
pub fn maps() -> Monoid<Uint2> {
    let identity = Uint2::from([1, 0]);
    Monoid { operator: composition(), identity, combine: compose, values: random_maps }
}

/// The factors are odd, so that no product becomes zero.
pub fn byte_products() -> Monoid<i8> {
    let values = |len| random::<i8>(2, len).into_iter().map(|factor| factor | 1).collect();
    Monoid { operator: Operator::product(), identity: 1, combine: i8::wrapping_mul, values }
}

/// The terms are small whole numbers, whose sums are exact in any order.
pub fn float_sums() -> Monoid<f32> {
    let values = |len| random::<i8>(3, len).into_iter().map(|term| f32::from(term % 3)).collect();
    Monoid { operator: Operator::sum(), identity: 0.0, combine: |a, b| a + b, values }
}

/// A `Complex` is less aligned in Rust than in OpenCL C.
#[cfg(feature = "num-complex")]
pub fn complex_sums() -> Monoid<num_complex::Complex32> {
    use num_complex::Complex32;
    let values = |len| {
        let parts = (float_sums().values)(2 * len);
        parts.chunks(2).map(|parts| Complex32::new(parts[0], parts[1])).collect()
    };
    // SAFETY: a sum is defined for all floats.
    let operator = unsafe { Operator::new("a + b", Complex32::ZERO) };
    Monoid { operator, identity: Complex32::ZERO, combine: |a, b| a + b, values }
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Ends {
    first: u16,
    last: u16,
    count: u16,
}

/// A struct whose size is no power of two. The counts wrap, so 0 marks a missing end.
pub fn ends() -> Monoid<Ends> {
    let join = "Ends join(Ends a, Ends b) {
        Ends both = {a.first ? a.first : b.first, b.last ? b.last : a.last, a.count + b.count};
        return both;
    }";
    let identity = Ends { first: 0, last: 0, count: 0 };
    Monoid {
        // SAFETY: the function is defined for all values.
        operator: unsafe { Operator::new("join(a, b)", identity).definitions(join) },
        identity,
        combine: |a, b| Ends {
            first: if a.first == 0 { b.first } else { a.first },
            last: if b.last == 0 { a.last } else { b.last },
            count: a.count.wrapping_add(b.count),
        },
        values: |len| {
            random(4, len).into_iter().map(|x| Ends { first: x, last: x, count: 1 }).collect()
        },
    }
}

/// The largest element that there can be.
pub fn wide_sums() -> Monoid<[u32; 64]> {
    let add = "oclet_value add(oclet_value a, oclet_value b) {
        for (int k = 0; k < 64; k++) a.at[k] += b.at[k];
        return a;
    }";
    Monoid {
        // SAFETY: the function is defined for all values.
        operator: unsafe { Operator::new("add(a, b)", [0; 64]).definitions(add) },
        identity: [0; 64],
        combine: |a, b| std::array::from_fn(|k| a[k].wrapping_add(b[k])),
        values: |len| {
            random::<u32>(5, len).iter().map(|x| std::array::from_fn(|k| x >> (k % 32))).collect()
        },
    }
}
