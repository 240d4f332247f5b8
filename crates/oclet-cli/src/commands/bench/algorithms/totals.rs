//! Reductions and scans.

use oclet::Result;
use oclet::algo::{self, Float, Operator, Snippet};
use rayon::prelude::*;

use super::job::{Job, Value, add};
use crate::commands::bench::suite::Measured;

fn total<T: Value>(values: &[T]) -> f64 {
    values.iter().copied().fold(0.0, add)
}

fn products<T: Value>(x: &[T], y: &[T]) -> f64 {
    x.par_iter().zip(y).map(|(x, y)| x.to_f64() * y.to_f64()).sum()
}

/// The first position of the greatest or the least value.
fn first_extreme<T: Value>(values: &[T], is_greatest: bool) -> usize {
    let beats = |new: T, old: T| if is_greatest { new > old } else { new < old };
    (0..values.len()).fold(0, |best, at| if beats(values[at], values[best]) { at } else { best })
}

pub fn sum<T: Value>(job: &Job<T>, offset: usize) -> Result<Measured> {
    let (x, input) = job.input()?;
    let (timing, got) = job.time(|| algo::sum(job.queue, &input.slice(offset..)?))?;
    job.measured(timing, size_of::<T>(), got.is_result(total(&x[offset..])))
}

pub fn sum_as<T: Value>(job: &Job<T>) -> Result<Measured>
where
    u64: From<T>,
{
    let (x, input) = job.input()?;
    let (timing, got) = job.time(|| algo::sum_as::<u64, T>(job.queue, &input))?;
    job.measured(timing, size_of::<T>(), got == x.into_iter().map(u64::from).sum::<u64>())
}

pub fn extreme<T: Value>(job: &Job<T>, is_greatest: bool) -> Result<Measured> {
    let ((x, input), find) = (job.input()?, if is_greatest { algo::max } else { algo::min });
    let (timing, got) = job.time(|| find(job.queue, &input))?;
    job.measured(timing, size_of::<T>(), got == Some(x[first_extreme(&x, is_greatest)]))
}

pub fn place_of_extreme<T: Value>(job: &Job<T>, is_greatest: bool) -> Result<Measured> {
    let ((x, input), find) = (job.input()?, if is_greatest { algo::argmax } else { algo::argmin });
    let (timing, got) = job.time(|| find(job.queue, &input))?;
    job.measured(timing, size_of::<T>(), got == Some(first_extreme(&x, is_greatest)))
}

pub fn dot<T: Value + Float>(job: &Job<T>) -> Result<Measured> {
    let ((x, left), (y, right)) = (job.input()?, job.other()?);
    let (timing, got) = job.time(|| algo::dot(job.queue, &left, &right))?;
    job.measured(timing, 2 * size_of::<T>(), got.is_result(products(&x, &y)))
}

/// With an operator that is not known to commute.
pub fn reduce<T: Value + Float>(job: &Job<T>) -> Result<Measured> {
    // SAFETY: arithmetic on floats is defined for all values.
    let ((x, input), sum) = (job.input()?, unsafe { Operator::new("a + b", T::default()) });
    let (timing, got) = job.time(|| algo::reduce(job.queue, &input, &sum))?;
    job.measured(timing, size_of::<T>(), got.is_result(total(&x)))
}

pub fn map_reduce<T: Value + Float>(job: &Job<T>) -> Result<Measured> {
    let (x, input) = job.input()?;
    // SAFETY: arithmetic on floats is defined for all values.
    let (timing, got) = job.time(|| unsafe {
        algo::map_reduce(job.queue, Snippet::new("x * x").input("x", &input), &Operator::<T>::sum())
    })?;
    job.measured(timing, size_of::<T>(), got.is_result(products(&x, &x)))
}

pub fn checksum<T: Value>(job: &Job<T>) -> Result<Measured> {
    let (x, input) = job.input()?;
    let (timing, got) = job.time(|| algo::checksum(job.queue, &input))?;
    job.measured(timing, size_of::<T>(), got == algo::host_checksum(&x))
}

/// The input and the output both start `offset` elements into their buffers.
pub fn running_sum<T: Value>(job: &Job<T>, is_inclusive: bool, offset: usize) -> Result<Measured> {
    let ((x, input), mut output) = (job.input()?, job.queue.zeros(job.len)?);
    let (input, mut output) = (input.slice(offset..)?, output.slice_mut(offset..)?);
    let scan = if is_inclusive { algo::inclusive_sum } else { algo::exclusive_sum };
    let (timing, ()) = job.time(|| scan(job.queue, &input, &mut output))?;
    let mut total = 0.0;
    let is_right = job.queue.download(&output)?.iter().zip(&x[offset..]).all(|(got, &term)| {
        let before = total;
        total = add(total, term);
        got.is_result(if is_inclusive { total } else { before })
    });
    job.measured(timing, 2 * size_of::<T>(), is_right)
}

pub fn running_maximum<T: Value>(job: &Job<T>) -> Result<Measured> {
    let ((x, input), mut greatest) = (job.input()?, T::default());
    let (timing, got) = job
        .time_changing(&input, |x| algo::inclusive_scan_in_place(job.queue, x, &Operator::max()))?;
    let is_right = got.into_iter().zip(x).all(|(got, value)| {
        greatest = if value > greatest { value } else { greatest };
        got == greatest
    });
    job.measured(timing, 2 * size_of::<T>(), is_right)
}
