//! Histograms and scattered sums.

use oclet::algo::{self, Bins, Summation};
use oclet::{Buffer, Result};

use super::job::{Job, Value, add};
use crate::commands::bench::suite::Measured;

/// The elements for each place of a scatter-add, as of particles for each cell of a mesh.
const PER_PLACE: usize = 128;

/// A value's bin among a power of two of them, which the host can work out exactly.
fn bin_of<T: Value>(value: T, bins: usize) -> usize {
    (value.to_f64() / T::SPAN * bins as f64) as usize
}

pub fn count<T: Value>(job: &Job<T>, bins: usize, has_edges: bool) -> Result<Measured> {
    let ((x, input), mut counts) = (job.input()?, job.queue.zeros::<u32>(bins)?);
    let edge = |bin| T::from_f64(T::SPAN * bin as f64 / bins as f64);
    let spacing = match has_edges {
        true => Bins::between((0..=bins).map(edge).collect::<Vec<_>>()),
        false => Bins::equal(edge(0)..=edge(bins)),
    };
    let (timing, ()) = job.time(|| spacing.count(job.queue, &input, &mut counts))?;
    let mut wanted = vec![0; bins];
    x.into_iter().for_each(|value| wanted[bin_of(value, bins)] += 1);
    job.measured(timing, size_of::<T>(), job.queue.download(&counts)? == wanted)
}

fn has_sums<T: Value>(
    job: &Job<T>,
    sums: &Buffer<T>,
    terms: impl Iterator<Item = (usize, T)>,
) -> Result<bool> {
    let mut wanted = vec![0.0; sums.len()];
    terms.for_each(|(place, term)| wanted[place] = add(wanted[place], term));
    Ok(job.queue.download(sums)?.into_iter().zip(wanted).all(|(got, exact)| got.is_result(exact)))
}

pub fn weighted<T: Value>(job: &Job<T>) -> Result<Measured> {
    let ((x, input), (w, weights), mut sums) = (job.input()?, job.other()?, job.queue.zeros(256)?);
    let bins = Bins::equal(T::default()..=T::from_f64(T::SPAN));
    let (timing, ()) =
        job.time(|| bins.sum(job.queue, &input, &weights, Summation::Fastest, &mut sums))?;
    let is_right = has_sums(job, &sums, x.into_iter().map(|value| bin_of(value, 256)).zip(w))?;
    job.measured(timing, 2 * size_of::<T>(), is_right)
}

pub fn scatter_add<T: Value>(job: &Job<T>, is_repeatable: bool) -> Result<Measured> {
    let mut sums = job.queue.zeros(job.len / PER_PLACE)?;
    let ((w, weights), (places, indices)) = (job.other()?, job.indices(sums.len())?);
    let summation = if is_repeatable { Summation::Repeatable } else { Summation::Fastest };
    let (timing, ()) = job.time(|| {
        job.queue.fill(&mut sums, T::default())?;
        algo::scatter_add(job.queue, &weights, &indices, summation, &mut sums)
    })?;
    let is_right = has_sums(job, &sums, places.into_iter().map(|place| place as usize).zip(w))?;
    job.measured(timing, 4 + size_of::<T>(), is_right)
}
