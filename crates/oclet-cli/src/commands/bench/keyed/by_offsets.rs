//! The cases whose segments are given by offsets. All arrays are of `u32`.

use oclet::algo::{self, Operator, Scan};
use oclet::{Buffer, Queue, Result};

use super::Job;
use super::lengths::{running_sums, sorting_order, sums};
use crate::commands::bench::suite::Measured;
use crate::commands::bench::timing::Timing;

/// Times a job that reads the values and the offsets, and should write what `on_host` gives.
fn producing(
    queue: &Queue,
    job: Job,
    on_host: fn(Vec<u32>, &[u32]) -> Vec<u32>,
    run: impl Fn(&Buffer<u32>, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>,
) -> Result<Measured> {
    let host = (job.values(), job.offsets());
    let (values, offsets) = (queue.upload(&host.0)?, queue.upload(&host.1)?);
    let wanted = on_host(host.0, &host.1);
    let mut output = queue.zeros(wanted.len())?;
    let timing = Timing::of(queue, || run(&values, &offsets, &mut output))?;
    let bytes = Some(4 * (values.len() + offsets.len() + output.len()));
    Ok(Measured { timing, bytes, verified: queue.download(&output)? == wanted })
}

pub fn reduce(queue: &Queue, job: Job) -> Result<Measured> {
    let on_host = |values: Vec<u32>, offsets: &[u32]| sums(&values, offsets);
    producing(queue, job, on_host, |values, offsets, output| {
        algo::segmented_reduce(queue, values, offsets, &Operator::sum(), output)
    })
}

pub fn scan(queue: &Queue, job: Job) -> Result<Measured> {
    producing(queue, job, running_sums, |values, offsets, output| {
        algo::segmented_scan(queue, values, offsets, &Operator::sum(), Scan::Inclusive, output)
    })
}

pub fn sort(queue: &Queue, job: Job) -> Result<Measured> {
    sorting(queue, job, false)
}

pub fn sort_pairs(queue: &Queue, job: Job) -> Result<Measured> {
    sorting(queue, job, true)
}

/// The values are the keys' first positions.
fn sorting(queue: &Queue, job: Job, has_values: bool) -> Result<Measured> {
    let host = (job.values(), job.offsets());
    let (input, offsets) = (queue.upload(&host.0)?, queue.upload(&host.1)?);
    let mut arrays = (queue.zeros(job.len)?, queue.zeros::<u32>(job.len)?);
    let restore = |(keys, values): &mut (_, _)| {
        queue.copy(&input, keys).and_then(|()| algo::iota(queue, values))
    };
    let timing = Timing::after(queue, &mut arrays, restore, |(keys, values)| match has_values {
        true => algo::segmented_sort_pairs(queue, keys, values, &offsets),
        false => algo::segmented_sort(queue, keys, &offsets),
    })?;
    let order = sorting_order(&host.0, &host.1);
    let wanted = order.iter().map(|&position| host.0[position as usize]);
    let verified = wanted.eq(queue.download(&arrays.0)?)
        && (!has_values || queue.download(&arrays.1)? == order);
    Ok(Measured { timing, bytes: None, verified })
}
