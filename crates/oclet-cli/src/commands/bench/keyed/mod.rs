//! The keyed and segmented algorithms, over kinds of data and lengths of segment.

mod by_key;
mod by_offsets;
mod lengths;
mod rows;

use oclet::{Queue, Result};
use serde_json::json;

use super::distributions::Distribution;
use super::suite::{Case, Measured, Size};
use lengths::Lengths;

/// What a case works on.
#[derive(Clone, Copy)]
struct Job {
    len: usize,
    data: Distribution,
    /// Without these, the data is the keys, and its runs are the segments.
    lengths: Option<Lengths>,
}

type Operation = (&'static str, fn(&Queue, Job) -> Result<Measured>);

const BY_KEY: [Operation; 4] = [
    ("reduce_by_key", by_key::reduce),
    ("unique", by_key::unique),
    ("run_lengths", by_key::run_lengths),
    ("scan_by_key", by_key::scan),
];

const BY_OFFSETS: [Operation; 2] =
    [("segmented_reduce", by_offsets::reduce), ("segmented_scan", by_offsets::scan)];

const SORTS: [Operation; 2] =
    [("segmented_sort", by_offsets::sort), ("segmented_sort_pairs", by_offsets::sort_pairs)];

const OF_ROWS: [Operation; 3] =
    [("sort_axis", rows::sort), ("argsort_axis", rows::argsort), ("median_axis", rows::median)];

pub fn cases(size: Size) -> Vec<Case> {
    let len = size.pick(5 << 10, 1 << 24, 1 << 26);
    let uniform = |lengths| Job { len, data: Distribution::Uniform, lengths: Some(lengths) };
    let over_data = |lengths| Distribution::ALL.map(|data| Job { len, data, lengths });
    let means = [4, 32, 1000, 30_000, 1 << 22].into_iter().filter(|&mean| mean < len);
    let over_lengths: Vec<_> = means.map(Lengths::About).map(uniform).collect();

    let keyed = [&over_data(None), &*over_lengths].concat();
    let segmented = [&*over_lengths, &[uniform(Lengths::Mixed)]].concat();
    let sorted = [&*over_lengths, &over_data(Some(Lengths::Mixed))].concat();
    let rows = [16, 1024, len / 16].map(Lengths::Exactly).map(uniform).to_vec();
    let groups =
        [(&BY_KEY[..], keyed), (&BY_OFFSETS, segmented), (&SORTS, sorted), (&OF_ROWS, rows)];

    let mut cases = Vec::new();
    for (operations, jobs) in groups {
        for &operation in operations {
            cases.extend(jobs.iter().map(|&job| job.case(operation)));
        }
    }
    cases
}

impl Job {
    fn case(self, (op, run): Operation) -> Case {
        let Self { len, data, lengths } = self;
        let lengths = lengths.map_or("runs".to_owned(), |lengths| lengths.to_string());
        let parameters =
            json!({ "op": op, "len": len, "data": format!("{data}"), "lengths": lengths });
        Case::new(format!("{op} {data} {lengths}"), parameters, move |queue| run(queue, self))
    }

    fn values(self) -> Vec<u32> {
        self.data.values(1, self.len)
    }

    fn offsets(self) -> Vec<u32> {
        match self.lengths {
            Some(lengths) => lengths.offsets(self.len),
            None => lengths::offsets_of_runs(&self.keys()),
        }
    }

    /// Sorted data has runs of 16.
    fn keys(self) -> Vec<u32> {
        let Some(lengths) = self.lengths else {
            return self.data.below(0, self.len, self.len / 16);
        };
        let offsets = lengths.offsets(self.len);
        let segments = lengths::ranges(&offsets).zip(0..);
        segments.flat_map(|(range, key)| range.map(move |_| key)).collect()
    }
}
