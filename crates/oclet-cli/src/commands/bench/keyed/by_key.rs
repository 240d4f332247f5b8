//! The cases whose segments are runs of `u32` keys.

use oclet::algo::{self, Operator, Scan};
use oclet::{Buffer, Queue, Result};

use super::Job;
use super::lengths::{ranges, running_sums, sums};
use crate::commands::bench::suite::Measured;
use crate::commands::bench::timing::Timing;

/// Times a job that reads `inputs` arrays, and writes each run's key and perhaps its total.
fn per_run(
    queue: &Queue,
    job: Job,
    inputs: usize,
    wanted_totals: Option<Vec<u32>>,
    run: impl Fn(&Buffer<u32>, &mut Buffer<u32>, &mut Buffer<u32>) -> Result<usize>,
) -> Result<Measured> {
    let host = job.keys();
    let wanted: Vec<_> = host.chunk_by(u32::eq).map(|run| run[0]).collect();
    let (keys, mut runs) = (queue.upload(&host)?, 0);
    let (mut distinct, mut totals) = (queue.zeros(wanted.len())?, queue.zeros(wanted.len())?);
    let timing = Timing::of(queue, || run(&keys, &mut distinct, &mut totals).map(|n| runs = n))?;

    let (totals, outputs) = (queue.download(&totals)?, 1 + usize::from(wanted_totals.is_some()));
    let verified = runs == wanted.len()
        && queue.download(&distinct)? == wanted
        && wanted_totals.is_none_or(|wanted| totals == wanted);
    Ok(Measured { timing, bytes: Some(4 * (inputs * job.len + outputs * wanted.len())), verified })
}

pub fn reduce(queue: &Queue, job: Job) -> Result<Measured> {
    let host = job.values();
    let (values, sum) = (queue.upload(&host)?, Operator::sum());
    per_run(queue, job, 2, Some(sums(&host, &job.offsets())), |keys, distinct, totals| {
        algo::reduce_by_key(queue, keys, &values, &sum, distinct, totals)
    })
}

pub fn unique(queue: &Queue, job: Job) -> Result<Measured> {
    per_run(queue, job, 1, None, |keys, distinct, _| algo::unique(queue, keys, distinct))
}

pub fn run_lengths(queue: &Queue, job: Job) -> Result<Measured> {
    let wanted = ranges(&job.offsets()).map(|range| range.len() as u32).collect();
    per_run(queue, job, 1, Some(wanted), |keys, distinct, lengths| {
        algo::run_lengths(queue, keys, distinct, lengths)
    })
}

pub fn scan(queue: &Queue, job: Job) -> Result<Measured> {
    let (host, sum) = (job.values(), Operator::sum());
    let (keys, values) = (queue.upload(&job.keys())?, queue.upload(&host)?);
    let mut output = queue.zeros(job.len)?;
    let timing = Timing::of(queue, || {
        algo::scan_by_key(queue, &keys, &values, &sum, Scan::Inclusive, &mut output)
    })?;
    let verified = queue.download(&output)? == running_sums(host, &job.offsets());
    Ok(Measured { timing, bytes: Some(12 * job.len), verified })
}
