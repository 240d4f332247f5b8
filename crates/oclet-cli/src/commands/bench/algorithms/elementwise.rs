//! Fills, maps and random numbers.

use oclet::Result;
use oclet::algo::{self, Float, Philox, Snippet};
use rayon::prelude::*;

use super::job::{Job, Value};
use crate::commands::bench::suite::Measured;

fn follows<T: Value>(got: &[T], exact: impl Fn(usize) -> f64 + Sync) -> bool {
    got.par_iter().enumerate().all(|(at, got)| got.is_result(exact(at)))
}

pub fn fill<T: Value>(job: &Job<T>) -> Result<Measured> {
    let mut output = job.queue.zeros(job.len)?;
    let (timing, ()) = job.time(|| job.queue.fill(&mut output, T::from_f64(7.0)))?;
    job.measured(timing, size_of::<T>(), follows(&job.queue.download(&output)?, |_| 7.0))
}

pub fn zeros<T: Value>(job: &Job<T>) -> Result<Measured> {
    let (timing, ()) = job.time(|| job.queue.zeros::<T>(job.len).map(drop))?;
    // This leaves other numbers in the memory that the pool hands out next.
    drop(job.other()?);
    let output = job.queue.download(&job.queue.zeros::<T>(job.len)?)?;
    job.measured(timing, size_of::<T>(), follows(&output, |_| 0.0))
}

pub fn duplicate<T: Value>(job: &Job<T>) -> Result<Measured> {
    let (host, input) = job.input()?;
    let (timing, ()) = job.time(|| job.queue.duplicate(&input).map(drop))?;
    let copy = job.queue.download(&job.queue.duplicate(&input)?)?;
    job.measured(timing, 2 * size_of::<T>(), copy == host)
}

pub fn iota<T: Value>(job: &Job<T>) -> Result<Measured> {
    let mut output = job.queue.zeros::<T>(job.len)?;
    let (timing, ()) = job.time(|| algo::iota(job.queue, &mut output))?;
    job.measured(timing, size_of::<T>(), follows(&job.queue.download(&output)?, |at| at as f64))
}

pub fn scale<T: Value>(job: &Job<T>) -> Result<Measured> {
    let (x, input) = job.input()?;
    let (timing, got) =
        job.time_changing(&input, |x| algo::scale(job.queue, T::from_f64(3.0), x))?;
    job.measured(timing, 2 * size_of::<T>(), follows(&got, |at| 3.0 * x[at].to_f64()))
}

/// `x` starts `offset` elements into its buffer, and `y` at the start of its own.
pub fn axpy<T: Value>(job: &Job<T>, offset: usize) -> Result<Measured> {
    let ((x, input), (y, start), len) = (job.input()?, job.other()?, job.len - offset);
    let (timing, got) = job.time_changing(&start, |y| {
        algo::axpy(job.queue, T::from_f64(2.0), &input.slice(offset..)?, &mut y.slice_mut(..len)?)
    })?;
    let is_right = follows(&got[..len], |at| 2.0 * x[at + offset].to_f64() + y[at].to_f64());
    job.measured(timing, 3 * size_of::<T>(), is_right)
}

/// To `f32`.
pub fn cast<T: Value>(job: &Job<T>) -> Result<Measured> {
    let ((x, input), mut output) = (job.input()?, job.queue.zeros::<f32>(job.len)?);
    let (timing, ()) = job.time(|| algo::cast(job.queue, &input, &mut output))?;
    let is_right = follows(&job.queue.download(&output)?, |at| x[at].to_f64());
    job.measured(timing, size_of::<T>() + 4, is_right)
}

pub fn map<T: Value + Float>(job: &Job<T>) -> Result<Measured> {
    let ((x, input), mut output) = (job.input()?, job.queue.zeros::<T>(job.len)?);
    // SAFETY: arithmetic on floats is defined for all values.
    let (timing, ()) = job.time(|| unsafe {
        let square = Snippet::new("y = x * x + 1").input("x", &input).output("y", &mut output);
        algo::map(job.queue, square)
    })?;
    let is_right = follows(&job.queue.download(&output)?, |at| x[at].to_f64().powi(2) + 1.0);
    job.measured(timing, 2 * size_of::<T>(), is_right)
}

/// Whether the mean and the variance are within six standard errors or so of these.
fn has_moments<T: Value>(values: &[T], mean: f64, variance: f64) -> bool {
    let len = values.len() as f64;
    let moment = |power| {
        let standard = |x: &T| (x.to_f64() - mean) / variance.sqrt();
        values.par_iter().map(|x| standard(x).powi(power)).sum::<f64>() / len
    };
    moment(1).abs() < 6.0 / len.sqrt() && (moment(2) - 1.0).abs() < 9.0 / len.sqrt()
}

pub fn random<T: Value>(job: &Job<T>) -> Result<Measured> {
    let mut output = job.queue.zeros::<T>(job.len)?;
    let (timing, ()) = job.time(|| Philox::new(1).uniform(job.queue, &mut output))?;
    let greatest = if T::SPAN > 1.0 { T::SPAN - 1.0 } else { 1.0 };
    let is_right =
        has_moments(&job.queue.download(&output)?, greatest / 2.0, T::SPAN.powi(2) / 12.0);
    job.measured(timing, size_of::<T>(), is_right)
}

pub fn normal<T: Value + Float>(job: &Job<T>) -> Result<Measured> {
    let mut output = job.queue.zeros::<T>(job.len)?;
    let (timing, ()) = job.time(|| Philox::new(1).normal(job.queue, &mut output))?;
    job.measured(timing, size_of::<T>(), has_moments(&job.queue.download(&output)?, 0.0, 1.0))
}
