//! The jobs on which the tilings are timed and checked. Their segments have all kinds of length.

use std::ops::Range;

use super::Scan;
use crate::algo::{self, Operator};
use crate::tune::{Workload, workload};
use crate::{Buffer, Queue, Result};

type Made = Result<Box<dyn Workload>>;
type Words = Buffer<u32>;

/// Random values in segments.
struct Data {
    values: Vec<u32>,
    offsets: Vec<u32>,
}

impl Data {
    fn new(len: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut offsets, mut end) = (vec![0], 0);
        while end < len {
            // Each power of two up to 2^15 gets about as many elements.
            let longest = 2 << random.u32(..).trailing_zeros().min(14);
            end = len.min(end + random.usize(1..=longest));
            offsets.push(end as u32);
        }
        Self { values: (0..len).map(|_| random.u32(..)).collect(), offsets }
    }

    fn segments(&self) -> impl Iterator<Item = Range<usize>> {
        self.offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// Each segment's start is its key.
    fn keys(&self) -> Vec<u32> {
        self.segments().flat_map(|range| range.clone().map(move |_| range.start as u32)).collect()
    }

    fn distinct(&self) -> &[u32] {
        &self.offsets[..self.offsets.len() - 1]
    }

    fn running_sums(&self) -> Vec<u32> {
        let mut sums = self.values.clone();
        for at in self.segments().flat_map(|range| range.skip(1)) {
            sums[at] = sums[at].wrapping_add(sums[at - 1]);
        }
        sums
    }

    fn sums(&self) -> Vec<u32> {
        let running = self.running_sums();
        self.segments().map(|range| running[range.end - 1]).collect()
    }

    fn sorted(&self) -> Vec<u32> {
        let mut sorted = self.values.clone();
        self.segments().for_each(|range| sorted[range].sort_unstable());
        sorted
    }
}

/// A job that turns the arrays `start` into `expected`.
fn turning(
    queue: &Queue,
    start: &[&[u32]],
    expected: &[&[u32]],
    run: impl Fn(&Queue, &mut Vec<Words>) -> Result<()> + 'static,
) -> Made {
    let arrays = start.iter().map(|array| queue.upload(array)).collect::<Result<Vec<_>>>()?;
    let expected: Vec<_> = expected.iter().map(|array| algo::host_checksum(array)).collect();
    workload(queue, arrays, run, move |queue, arrays| {
        let sums = arrays.iter().map(|array| algo::checksum(queue, array));
        Ok(sums.collect::<Result<Vec<_>>>()? == expected)
    })
}

/// A job that writes `expected`, given two inputs.
fn producing(
    queue: &Queue,
    inputs: [&[u32]; 2],
    expected: &[&[u32]],
    run: fn(&Queue, &Words, &Words, &mut [Words]) -> Result<()>,
) -> Made {
    let (first, second) = (queue.upload(inputs[0])?, queue.upload(inputs[1])?);
    let zeros = vec![0; expected[0].len()];
    let start = vec![&*zeros; expected.len()];
    turning(queue, &start, expected, move |queue, outputs| run(queue, &first, &second, outputs))
}

pub(super) fn reduce_by_key(queue: &Queue, len: usize) -> Made {
    let data = Data::new(len);
    let expected = [data.distinct(), &data.sums()];
    producing(queue, [&data.keys(), &data.values], &expected, |queue, keys, values, outputs| {
        let [distinct, sums] = outputs else { unreachable!("two are expected") };
        algo::reduce_by_key(queue, keys, values, &Operator::sum(), distinct, sums).map(drop)
    })
}

pub(super) fn unique(queue: &Queue, len: usize) -> Made {
    let data = Data::new(len);
    producing(queue, [&data.keys(), &[]], &[data.distinct()], |queue, keys, _, outputs| {
        algo::unique(queue, keys, &mut outputs[0]).map(drop)
    })
}

pub(super) fn scan_by_key(queue: &Queue, len: usize) -> Made {
    let data = Data::new(len);
    let inputs = [&data.keys(), &*data.values];
    producing(queue, inputs, &[&data.running_sums()], |queue, keys, values, outputs| {
        algo::scan_by_key(queue, keys, values, &Operator::sum(), Scan::Inclusive, &mut outputs[0])
    })
}

pub(super) fn segmented_reduce(queue: &Queue, len: usize) -> Made {
    let data = Data::new(len);
    let inputs = [&*data.values, &data.offsets];
    producing(queue, inputs, &[&data.sums()], |queue, values, offsets, outputs| {
        algo::segmented_reduce(queue, values, offsets, &Operator::sum(), &mut outputs[0])
    })
}

pub(super) fn segmented_scan(queue: &Queue, len: usize) -> Made {
    let data = Data::new(len);
    let inputs = [&*data.values, &data.offsets];
    producing(queue, inputs, &[&data.running_sums()], |queue, values, offsets, outputs| {
        let sum = Operator::sum();
        algo::segmented_scan(queue, values, offsets, &sum, Scan::Inclusive, &mut outputs[0])
    })
}

pub(super) fn segmented_sort(queue: &Queue, len: usize) -> Made {
    let data = Data::new(len);
    let offsets = queue.upload(&data.offsets)?;
    turning(queue, &[&data.values], &[&data.sorted()], move |queue, arrays| {
        algo::segmented_sort(queue, &mut arrays[0], &offsets)
    })
}

/// Each value is a copy of its key.
pub(super) fn segmented_sort_pairs(queue: &Queue, len: usize) -> Made {
    let data = Data::new(len);
    let (offsets, sorted) = (queue.upload(&data.offsets)?, data.sorted());
    turning(queue, &[&data.values, &data.values], &[&sorted, &sorted], move |queue, arrays| {
        let [keys, values] = &mut arrays[..] else { unreachable!("there are two") };
        algo::segmented_sort_pairs(queue, keys, values, &offsets)
    })
}
