//! Selections, gathers and scatters.

use oclet::algo::{self, Predicate, Snippet};
use oclet::{Buffer, Result};
use rayon::prelude::*;

use super::job::{Job, Value};
use crate::commands::bench::distributions::Distribution;
use crate::commands::bench::suite::Measured;

/// Keeps the values in the lower half of their range.
pub fn select<T: Value>(job: &Job<T>, keeps_rest: bool) -> Result<Measured> {
    let ((x, input), mut output) = (job.input()?, job.queue.zeros(job.len)?);
    let (half, run) =
        (T::from_f64(T::SPAN / 2.0), if keeps_rest { algo::partition } else { algo::select });
    let (timing, kept) = job.time(|| {
        // SAFETY: a comparison is defined for all values.
        let is_low = unsafe { Predicate::new(Snippet::new("x < limit").scalar("limit", half)) };
        run(job.queue, &input, is_low, &mut output)
    })?;
    let (low, high): (Vec<T>, Vec<T>) = x.par_iter().partition(|&&value| value < half);
    let got = job.queue.download(&output)?;
    let is_right = got.get(..kept) == Some(&low) && (!keeps_rest || got[kept..] == high);
    let written = if keeps_rest { job.len } else { low.len() };
    Ok(Measured { timing, bytes: Some((job.len + written) * size_of::<T>()), verified: is_right })
}

/// The indices are of the job's kind of data. Sorted ones name each place in turn.
fn indices<T: Value>(job: &Job<T>) -> Result<(Vec<u32>, Buffer<u32>)> {
    match job.data {
        Distribution::Sorted => job.on_both((0..job.len as u32).collect()),
        _ => job.indices(job.len),
    }
}

pub fn gather<T: Value>(job: &Job<T>, checks: bool) -> Result<Measured> {
    let ((x, input), (places, indices)) = (job.other()?, indices(job)?);
    let mut output = job.queue.zeros(job.len)?;
    let run = if checks { algo::gather } else { algo::gather_valid };
    let (timing, ()) = job.time(|| run(job.queue, &input, &indices, &mut output))?;
    let got = job.queue.download(&output)?;
    let is_right = got.par_iter().zip(places).all(|(&got, place)| got == x[place as usize]);
    job.measured(timing, 4 + 2 * size_of::<T>(), is_right)
}

pub fn scatter<T: Value>(job: &Job<T>, checks: bool) -> Result<Measured> {
    scatter_to(job, indices(job)?, checks)
}

/// Scatters by indices of which none repeats, and no two neighbours are near each other.
pub fn permute<T: Value>(job: &Job<T>) -> Result<Measured> {
    // The factor is a prime above any length.
    let places = (0..job.len as u64).map(|at| (at * 2_654_435_761 % job.len as u64) as u32);
    scatter_to(job, job.on_both(places.collect())?, true)
}

fn scatter_to<T: Value>(
    job: &Job<T>,
    (places, indices): (Vec<u32>, Buffer<u32>),
    checks: bool,
) -> Result<Measured> {
    let ((x, input), mut output) = (job.other()?, job.queue.zeros(job.len)?);
    let run = if checks { algo::scatter } else { algo::scatter_valid };
    let (timing, ()) = job.time(|| run(job.queue, &input, &indices, &mut output))?;
    let mut wanted = vec![T::default(); job.len];
    places.into_iter().zip(x).for_each(|(place, value)| wanted[place as usize] = value);
    job.measured(timing, 4 + 2 * size_of::<T>(), job.queue.download(&output)? == wanted)
}
