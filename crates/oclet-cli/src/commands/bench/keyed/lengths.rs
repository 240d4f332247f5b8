//! Lengths of segment, which `benchmarks/peer_keyed.cu` makes likewise, and results on the host.

use std::fmt;
use std::ops::Range;

use rayon::prelude::*;

use crate::commands::bench::reference::mix;

#[derive(Clone, Copy)]
pub enum Lengths {
    Exactly(usize),
    /// Evenly spread around this mean.
    About(usize),
    /// From 0 to millions, with about as many elements in each octave.
    Mixed,
}

impl Lengths {
    /// The last segment is cut short at `len`.
    pub fn offsets(self, len: usize) -> Vec<u32> {
        let (mut offsets, mut end) = (vec![0], 0);
        while end < len {
            let bits = mix(offsets.len() as u64);
            let random = (bits >> 32) as usize;
            end += match self {
                Self::Exactly(length) => length,
                Self::About(mean) => 1 + random % (2 * mean - 1),
                Self::Mixed => random % (2 << (bits | 1 << 22).trailing_zeros()),
            };
            offsets.push(end.min(len) as u32);
        }
        offsets
    }
}

/// The word in the names of cases, and in their parameter `lengths`.
impl fmt::Display for Lengths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(length) => write!(f, "exactly-{length}"),
            Self::About(mean) => write!(f, "about-{mean}"),
            Self::Mixed => f.write_str("mixed"),
        }
    }
}

pub fn offsets_of_runs(keys: &[u32]) -> Vec<u32> {
    let is_end = |&at: &usize| at == 0 || at == keys.len() || keys[at - 1] != keys[at];
    (0..=keys.len()).filter(is_end).map(|at| at as u32).collect()
}

pub fn ranges(offsets: &[u32]) -> impl Iterator<Item = Range<usize>> {
    offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}

pub fn sums(values: &[u32], offsets: &[u32]) -> Vec<u32> {
    ranges(offsets).map(|range| values[range].iter().copied().fold(0, u32::wrapping_add)).collect()
}

pub fn running_sums(mut values: Vec<u32>, offsets: &[u32]) -> Vec<u32> {
    for at in ranges(offsets).flat_map(|range| range.skip(1)) {
        values[at] = values[at].wrapping_add(values[at - 1]);
    }
    values
}

/// The positions of the keys after a stable sort of each segment.
pub fn sorting_order(keys: &[u32], offsets: &[u32]) -> Vec<u32> {
    let mut pairs: Vec<_> = keys.iter().copied().zip(0..).collect();
    ranges(offsets).for_each(|range| pairs[range].par_sort_unstable());
    pairs.into_iter().map(|(_, position)| position).collect()
}
