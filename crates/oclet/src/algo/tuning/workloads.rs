//! The jobs on which the algorithms' tilings are timed and checked.
//!
//! The right result is worked out on the host, and compared by its checksum. Lengths are odd, so
//! that the last tile is partly empty.

use crate::algo::{self, Philox, Predicate};
use crate::tune::{Workload, workload};
use crate::{Buffer, Queue, Result};

type Made = Result<Box<dyn Workload>>;

/// Distinct numbers in no order.
fn scrambled(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9e37_79b1)
}

fn numbers(len: usize, number: impl FnMut(usize) -> u32) -> Vec<u32> {
    (0..len - 1).map(number).collect()
}

/// A job that turns `start` into `expected`.
fn turning(
    queue: &Queue,
    start: Buffer<u32>,
    expected: &[u32],
    run: impl Fn(&Queue, &mut Buffer<u32>) -> Result<()> + 'static,
) -> Made {
    let expected = algo::host_checksum(expected);
    workload(queue, start, run, move |queue, data| Ok(algo::checksum(queue, data)? == expected))
}

/// A job that writes `expected`, given `input`.
fn producing(
    queue: &Queue,
    input: &[u32],
    expected: &[u32],
    run: fn(&Queue, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>,
) -> Made {
    let (input, output) = (queue.upload(input)?, queue.zeros(expected.len())?);
    turning(queue, output, expected, move |queue, output| run(queue, &input, output))
}

pub(super) fn map(queue: &Queue, len: usize) -> Made {
    let expected = numbers(len, |i| scrambled(i).wrapping_mul(3));
    producing(queue, &numbers(len, scrambled), &expected, |queue, x, y| algo::axpy(queue, 3, x, y))
}

/// Gathers from places near each other, where the tiling matters most.
pub(super) fn indexed(queue: &Queue, len: usize) -> Made {
    let indices = numbers(len, |i| (i ^ 5).min(len - 2) as u32);
    let expected = numbers(len, |i| indices[indices[i] as usize]);
    producing(queue, &indices, &expected, |queue, x, y| algo::gather_valid(queue, x, x, y))
}

/// The stream does not depend on how it is cut, so short pieces, which are never tuned, give it too.
pub(super) fn random(queue: &Queue, len: usize) -> Made {
    const PIECE: usize = 1 << 17;
    let (mut expected, mut generator) = (queue.zeros::<u32>(len - 1)?, Philox::new(1));
    for start in (0..len).step_by(PIECE) {
        generator.uniform(queue, &mut expected.slice_mut(start..(start + PIECE).min(len - 1))?)?;
    }
    let run = |queue: &Queue, output: &mut Buffer<u32>| Philox::new(1).uniform(queue, output);
    turning(queue, queue.zeros(len - 1)?, &queue.download(&expected)?, run)
}

pub(super) fn histogram(queue: &Queue, len: usize) -> Made {
    let (input, mut counts) = (numbers(len, |i| scrambled(i) >> 24), [0; 256]);
    input.iter().for_each(|&value| counts[value as usize] += 1);
    producing(queue, &input, &counts, |queue, x, counts| algo::histogram(queue, x, 0..256, counts))
}

/// Looks for scattered needles among the even numbers.
pub(super) fn search(queue: &Queue, len: usize) -> Made {
    let needles = numbers(len, |i| scrambled(i) % (2 * len as u32 - 2));
    let expected = numbers(len, |i| needles[i].div_ceil(2));
    let (sorted, needles) =
        (queue.upload(&numbers(len, |i| 2 * i as u32))?, queue.upload(&needles)?);
    turning(queue, queue.zeros(len - 1)?, &expected, move |queue, positions| {
        algo::lower_bound(queue, &sorted, &needles, positions)
    })
}

/// Merges two random halves of the whole numbers.
pub(super) fn merge(queue: &Queue, len: usize) -> Made {
    let (expected, mut random) = (numbers(len, |i| i as u32), fastrand::Rng::with_seed(1));
    let (first, second): (Vec<u32>, Vec<u32>) = expected.iter().partition(|_| random.bool());
    let (first, second) = (queue.upload(&first)?, queue.upload(&second)?);
    turning(queue, queue.zeros(len - 1)?, &expected, move |queue, output| {
        algo::merge(queue, &first, &second, output)
    })
}

pub(super) fn reduce(queue: &Queue, len: usize) -> Made {
    let input = numbers(len, scrambled);
    let total = input.iter().copied().fold(0, u32::wrapping_add);
    producing(queue, &input, &[total], algo::sum_into)
}

pub(super) fn scan(queue: &Queue, len: usize) -> Made {
    let mut total = 0u32;
    let expected = numbers(len, |i| {
        total = total.wrapping_add(scrambled(i));
        total
    });
    producing(queue, &numbers(len, scrambled), &expected, algo::inclusive_sum)
}

pub(super) fn select(queue: &Queue, len: usize) -> Made {
    let input = numbers(len, |i| scrambled(i) * (scrambled(i * 7 + i / 3) >> 31));
    let kept: Vec<_> = input.iter().copied().filter(|&value| value != 0).collect();
    let expected = (kept.len(), algo::host_checksum(&kept));
    let outputs = (queue.zeros::<u32>(input.len())?, queue.zeros::<u64>(1)?);
    let input = queue.upload(&input)?;
    workload(
        queue,
        outputs,
        move |queue, (kept, count)| {
            algo::select_into(queue, &input, Predicate::flags(&input), kept, count)
        },
        move |queue, (kept, count)| {
            let sum = algo::checksum(queue, &kept.slice(..expected.0)?)?;
            Ok((queue.download(count)?[0] as usize, sum) == expected)
        },
    )
}

/// The rank of each key among all, and the key of a rank, which has random low digits.
fn ranked(len: usize) -> (Vec<u32>, impl Fn(usize) -> u32) {
    let mut ranks = numbers(len, |i| i as u32);
    fastrand::Rng::with_seed(1).shuffle(&mut ranks);
    let spare_bits = 32 - len.ilog2();
    (ranks, move |rank| (rank as u32) << spare_bits | scrambled(rank) >> (32 - spare_bits))
}

pub(super) fn sort_keys(queue: &Queue, len: usize) -> Made {
    let (ranks, key) = ranked(len);
    let keys = queue.upload(&numbers(len, |i| key(ranks[i] as usize)))?;
    turning(queue, keys, &numbers(len, key), algo::sort)
}

/// The keys are the first half of the data, and their ranks, as values, the second.
pub(super) fn sort_pairs(queue: &Queue, len: usize) -> Made {
    let (ranks, key) = ranked(len);
    // The gap keeps the values aligned.
    let start = [numbers(len, |i| key(ranks[i] as usize)), vec![0], ranks].concat();
    let expected = [numbers(len, key), vec![0], numbers(len, |i| i as u32)].concat();
    turning(queue, queue.upload(&start)?, &expected, move |queue, data| {
        let (keys, mut values) = data.split_at_mut(len)?;
        algo::sort_pairs(queue, &mut keys.into_slice(..len - 1)?, &mut values)
    })
}
