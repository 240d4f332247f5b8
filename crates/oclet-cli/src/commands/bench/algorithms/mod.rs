//! The algorithms on buffers. A case's name is its operation, its type and its kind of data.

use oclet::{Queue, Result, algo};
use rayon::prelude::*;
use serde_json::json;

use super::distributions::{Distribution, Sample};
use super::suite::{Case, Measured, Size};
use super::timing::Timing;

pub fn cases(size: Size) -> Vec<Case> {
    let len = size.pick(5003, 1 << 24, 1 << 27);
    let case = |op: &str, name: &str, data, run: fn(&Queue, Distribution, usize) -> _| {
        let parameters = json!({ "op": op, "type": name, "data": format!("{data}"), "len": len });
        Case::new(format!("{op} {name} {data}"), parameters, move |queue| run(queue, data, len))
    };
    let cases = Distribution::ALL.map(|data| {
        [case("sort", u32::NAME, data, sort::<u32>), case("gather", u32::NAME, data, gather)]
    });
    cases.into_iter().flatten().collect()
}

fn sort<T: Sample>(queue: &Queue, data: Distribution, len: usize) -> Result<Measured> {
    let mut host = data.values::<T>(0, len);
    let (input, mut keys) = (queue.upload(&host)?, queue.zeros(len)?);
    let restore = |keys: &mut _| queue.copy(&input, keys);
    let timing = Timing::after(queue, &mut keys, restore, |keys| algo::sort(queue, keys))?;
    host.par_sort_unstable_by(T::order);
    Ok(Measured { timing, bytes: None, verified: queue.download(&keys)? == host })
}

fn gather(queue: &Queue, data: Distribution, len: usize) -> Result<Measured> {
    let host = data.below(0, len, len);
    let (indices, mut output) = (queue.upload(&host)?, queue.zeros(len)?);
    let timing = Timing::of(queue, || algo::gather(queue, &indices, &indices, &mut output))?;
    let wanted: Vec<_> = host.par_iter().map(|&index| host[index as usize]).collect();
    Ok(Measured { timing, bytes: Some(12 * len), verified: queue.download(&output)? == wanted })
}
