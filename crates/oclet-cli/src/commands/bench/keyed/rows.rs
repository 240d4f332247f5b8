//! The cases that order the rows of an array of `f32`.

use oclet::array::*;
use oclet::{Queue, Result};

use super::Job;
use super::lengths::sorting_order;
use crate::commands::bench::suite::Measured;
use crate::commands::bench::timing::Timing;

/// Times `expression`. `wanted` gives a row's results, from the row and the positions that sort it.
fn of_rows<T: Value>(
    queue: &Queue,
    job: Job,
    expression: fn(&Array<f32>) -> Expr<'_, T>,
    wanted: fn(&[f32], &[usize]) -> Vec<T>,
) -> Result<Measured> {
    let (host, offsets) = (job.data.values::<f32>(1, job.len), job.offsets());
    let row = offsets[1] as usize;
    let x = Array::from_slice(queue, [job.len / row, row], &host)?;
    let mut result = Array::zeros(queue, expression(&x).shape()?)?;
    let timing = Timing::of(queue, || result.assign(queue, expression(&x)))?;

    // Floats that are not negative are ordered as their bits.
    let bits: Vec<_> = host.iter().copied().map(f32::to_bits).collect();
    let order: Vec<_> =
        sorting_order(&bits, &offsets).iter().map(|&at| at as usize % row).collect();
    let wanted =
        host.chunks(row).zip(order.chunks(row)).flat_map(|(row, order)| wanted(row, order));
    Ok(Measured { timing, bytes: None, verified: wanted.eq(result.to_vec(queue)?) })
}

pub fn sort(queue: &Queue, job: Job) -> Result<Measured> {
    of_rows(queue, job, |x| x.sort_axis(1), |row, order| order.iter().map(|&at| row[at]).collect())
}

pub fn argsort(queue: &Queue, job: Job) -> Result<Measured> {
    of_rows(
        queue,
        job,
        |x| x.argsort_axis(1),
        |_, order| order.iter().map(|&at| at as u64).collect(),
    )
}

pub fn median(queue: &Queue, job: Job) -> Result<Measured> {
    let middle = |row: &[f32], order: &[usize]| {
        vec![(row[order[(row.len() - 1) / 2]] + row[order[row.len() / 2]]) / 2.0]
    };
    of_rows(queue, job, |x| x.median_axis(1), middle)
}
