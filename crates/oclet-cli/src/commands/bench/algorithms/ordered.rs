//! Sorts, searches, merges and ranks.

use oclet::Result;
use oclet::algo::{self, SortOrder};
use rayon::prelude::*;

use super::job::{Job, Value};
use crate::commands::bench::distributions::{Distribution, Sample};
use crate::commands::bench::suite::Measured;
use crate::commands::bench::timing::Timing;

/// The `k` of `top_k`.
const FIRST: usize = 100;

fn sorted<T: Sample>(mut values: Vec<T>) -> Vec<T> {
    values.par_sort_unstable_by(T::order);
    values
}

/// Whether `origins` are the positions of `keys` in the order of a stable sort. They rise strictly
/// in that order, so none can repeat.
fn is_order_of<T: Value>(origins: &[u32], keys: &[T]) -> bool {
    let pair = |origin: u32| (keys[origin as usize], origin);
    origins.par_iter().all(|&origin| (origin as usize) < keys.len())
        && origins.par_windows(2).all(|two| pair(two[0]) < pair(two[1]))
}

fn is_gathered<T: Value>(got: &[T], origins: &[u32], keys: &[T]) -> bool {
    got.par_iter().zip(origins).all(|(got, &origin)| keys.get(origin as usize) == Some(got))
}

pub fn sort<T: Value>(job: &Job<T>) -> Result<Measured> {
    let (x, input) = job.input()?;
    let (timing, got) = job.time_changing(&input, |keys| algo::sort(job.queue, keys))?;
    job.measured(timing, 2 * size_of::<T>(), got == sorted(x))
}

/// The keys have only so many bits.
pub fn sort_pairs(job: &Job<u32>, bits: u32) -> Result<Measured> {
    let (queue, (x, input)) = (job.queue, job.indices(1 << bits)?);
    let mut pairs = (queue.zeros(job.len)?, queue.zeros::<u32>(job.len)?);
    let timing = Timing::after(
        queue,
        &mut pairs,
        |(keys, origins)| queue.copy(&input, keys).and_then(|()| algo::iota(queue, origins)),
        |(keys, origins)| SortOrder::ascending().bits(..bits).sort_pairs(queue, keys, origins),
    )?;
    let (got, origins) = (queue.download(&pairs.0)?, queue.download(&pairs.1)?);
    job.measured(timing, 16, is_order_of(&origins, &x) && is_gathered(&got, &origins, &x))
}

pub fn argsort<T: Value>(job: &Job<T>) -> Result<Measured> {
    let ((x, input), mut origins) = (job.input()?, job.queue.zeros::<u32>(job.len)?);
    let (timing, ()) = job.time(|| algo::argsort(job.queue, &input, &mut origins))?;
    job.measured(timing, size_of::<T>() + 4, is_order_of(&job.queue.download(&origins)?, &x))
}

/// The needles are of the job's kind of data, and the sorted array is a sixteenth as long.
pub fn bound<T: Value>(job: &Job<T>, is_upper: bool) -> Result<Measured> {
    let (keys, table) = job.on_both(Distribution::Sorted.values::<T>(1, job.len / 16))?;
    let ((x, needles), mut positions) = (job.input()?, job.queue.zeros::<u32>(job.len)?);
    let search = if is_upper { algo::upper_bound } else { algo::lower_bound };
    let (timing, ()) = job.time(|| search(job.queue, &table, &needles, &mut positions))?;
    let is_right = job.queue.download(&positions)?.par_iter().zip(x).all(|(&position, needle)| {
        let comes_before = |key: &T| *key < needle || is_upper && *key == needle;
        let halves = keys.split_at_checked(position as usize);
        halves.is_some_and(|(before, after)| {
            before.last().is_none_or(comes_before) && !after.first().is_some_and(comes_before)
        })
    });
    job.measured(timing, size_of::<T>() + 4, is_right)
}

/// Merges the two halves of the data, each sorted beforehand. The values are positions.
pub fn merge<T: Value>(job: &Job<T>, has_values: bool) -> Result<Measured> {
    let (queue, half, mut x) = (job.queue, job.len / 2, job.data.values::<T>(0, job.len));
    x[..half].par_sort_unstable_by(T::order);
    x[half..].par_sort_unstable_by(T::order);
    let (input, mut output) = (queue.upload(&x)?, queue.zeros(job.len)?);
    let (first, second) = (&input.slice(..half)?, &input.slice(half..)?);
    if !has_values {
        let (timing, ()) = job.time(|| algo::merge(queue, first, second, &mut output))?;
        return job.measured(timing, 2 * size_of::<T>(), queue.download(&output)? == sorted(x));
    }
    let (mut places, mut origins) = (queue.zeros::<u32>(job.len)?, queue.zeros(job.len)?);
    algo::iota(queue, &mut places)?;
    let (first, second) = ((first, &places.slice(..half)?), (second, &places.slice(half..)?));
    let (timing, ()) =
        job.time(|| algo::merge_pairs(queue, first, second, (&mut output, &mut origins)))?;
    let (got, origins) = (queue.download(&output)?, queue.download(&origins)?);
    let is_right = is_order_of(&origins, &x) && is_gathered(&got, &origins, &x);
    job.measured(timing, 2 * size_of::<T>() + 8, is_right)
}

pub fn first_k<T: Value>(job: &Job<T>, is_top: bool) -> Result<Measured> {
    let (queue, (x, input)) = (job.queue, job.input()?);
    let (mut values, mut origins) = (queue.zeros(FIRST)?, queue.zeros::<u32>(FIRST)?);
    let run = if is_top { algo::top_k } else { algo::bottom_k };
    let (timing, ()) = job.time(|| run(queue, &input, &mut values, &mut origins))?;
    let order = |&a: &u32, &b: &u32| {
        let by_value = x[a as usize].order(&x[b as usize]);
        if is_top { by_value.reverse() } else { by_value }.then(a.cmp(&b))
    };
    let mut all: Vec<_> = (0..job.len as u32).collect();
    let (wanted, ..) = all.select_nth_unstable_by(FIRST, order);
    wanted.sort_by(order);
    let is_right =
        queue.download(&origins)? == wanted && is_gathered(&queue.download(&values)?, wanted, &x);
    job.measured(timing, size_of::<T>(), is_right)
}

pub fn kth_least<T: Value>(job: &Job<T>) -> Result<Measured> {
    let ((mut x, input), k) = (job.input()?, job.len / 3);
    let (timing, got) = job.time(|| algo::kth_least(job.queue, &input, k))?;
    job.measured(timing, size_of::<T>(), got == *x.select_nth_unstable_by(k, T::order).1)
}

/// The median.
pub fn quantile<T: Value>(job: &Job<T>) -> Result<Measured> {
    let (x, input) = job.input()?;
    let (timing, got) = job.time(|| algo::quantile(job.queue, &input, 0.5))?;
    let x = sorted(x);
    let wanted = (x[(job.len - 1) / 2].to_f64() + x[job.len / 2].to_f64()) / 2.0;
    job.measured(timing, size_of::<T>(), got == Some(wanted))
}
