//! The algorithms on buffers. A case's name is its operation, its type and its kind of data.
//!
//! `benchmarks/peer_algorithms.cu` does the same jobs on the same data.

mod elementwise;
mod histograms;
mod job;
mod moves;
mod ordered;
mod totals;

use serde_json::json;

use super::distributions::{Distribution, Sample};
use super::suite::{Case, Size};
use job::Job;

/// The data for operations whose time cannot depend on it.
const ANY: &[Distribution] = &[Distribution::Uniform];
const EACH: &[Distribution] = &Distribution::ALL;

pub fn cases(size: Size) -> Vec<Case> {
    let (len, mut cases) = (size.pick(5003, 1 << 24, 1 << 27), Vec::new());
    // Each row is an operation, and then its types with their kinds of data.
    macro_rules! rows {
        ($($op:literal, $run:expr, $($type:ty: $kinds:expr),+;)*) => {$($(
            for &data in $kinds {
                let (name, data_name) = (<$type>::NAME, data.to_string());
                let parameters = json!({ "op": $op, "type": name, "data": data_name, "len": len });
                cases.push(Case::new(format!("{} {name} {data}", $op), parameters, move |queue| {
                    $run(&Job::<$type>::new(queue, data, len))
                }));
            }
        )+)*};
    }
    rows! {
        "fill", elementwise::fill, u8: ANY, f32: ANY, f64: ANY;
        "zeros", elementwise::zeros, f32: ANY;
        "duplicate", elementwise::duplicate, f32: ANY;
        "iota", elementwise::iota, u32: ANY;
        "scale", elementwise::scale, f32: ANY;
        "axpy", |job| elementwise::axpy(job, 0), u8: ANY, f32: ANY, f64: ANY;
        "axpy_offset", |job| elementwise::axpy(job, 1), f32: ANY;
        "cast", elementwise::cast, u8: ANY, u16: ANY;
        "map", elementwise::map, f32: ANY;
        "random_uniform", elementwise::random, u8: ANY, u32: ANY, f32: ANY, f64: ANY;
        "random_normal", elementwise::normal, f32: ANY, f64: ANY;

        "sum", |job| totals::sum(job, 0), u8: ANY, u32: ANY, f32: ANY, f64: ANY;
        "sum_offset", |job| totals::sum(job, 1), f32: ANY;
        "sum_as", totals::sum_as, u8: ANY, u16: ANY, u32: ANY;
        "min", |job| totals::extreme(job, false), f32: ANY;
        "max", |job| totals::extreme(job, true), u8: ANY, u16: ANY, f32: ANY;
        "argmin", |job| totals::place_of_extreme(job, false), f32: ANY;
        "argmax", |job| totals::place_of_extreme(job, true), u8: ANY, f32: EACH, f64: ANY;
        "dot", totals::dot, f32: ANY, f64: ANY;
        "reduce", totals::reduce, f32: ANY;
        "map_reduce", totals::map_reduce, f32: ANY;
        "checksum", totals::checksum, u32: ANY;
        "inclusive_sum", |job| totals::running_sum(job, true, 0), u8: ANY, f32: ANY, f64: ANY;
        "inclusive_sum_offset", |job| totals::running_sum(job, true, 1), f32: ANY;
        "exclusive_sum", |job| totals::running_sum(job, false, 0), u32: ANY;
        "scan_in_place", totals::running_maximum, u32: ANY;

        "select", |job| moves::select(job, false), u8: ANY, f32: EACH;
        "partition", |job| moves::select(job, true), f32: EACH;
        "gather", |job| moves::gather(job, true), f32: EACH, f64: ANY;
        "gather_valid", |job| moves::gather(job, false), f32: EACH;
        "scatter", |job| moves::scatter(job, true), f32: EACH;
        "scatter_valid", |job| moves::scatter(job, false), f32: EACH;
        "scatter_permutation", moves::permute, f32: ANY;

        "histogram_256", |job| histograms::count(job, 256, false), u8: EACH, f32: EACH;
        "histogram_65536", |job| histograms::count(job, 65536, false), u16: EACH, f32: EACH;
        "histogram_edges", |job| histograms::count(job, 256, true), f32: EACH;
        "histogram_weighted", histograms::weighted, f32: EACH;
        "scatter_add", |job| histograms::scatter_add(job, false), u32: EACH, f32: EACH, f64: ANY;
        "scatter_add_repeatable", |job| histograms::scatter_add(job, true), f32: EACH;

        "sort", ordered::sort, u8: ANY, u16: ANY, u32: EACH, u64: ANY, f32: ANY;
        "sort_pairs", |job| ordered::sort_pairs(job, 32), u32: EACH;
        "sort_pairs_16_bits", |job| ordered::sort_pairs(job, 16), u32: EACH;
        "argsort", ordered::argsort, f32: ANY;
        "lower_bound", |job| ordered::bound(job, false), u32: EACH, f32: ANY, f64: ANY;
        "upper_bound", |job| ordered::bound(job, true), u32: ANY;
        "merge", |job| ordered::merge(job, false), u32: EACH, f32: ANY, u64: ANY;
        "merge_pairs", |job| ordered::merge(job, true), u32: EACH;
        "top_k", |job| ordered::first_k(job, true), u32: ANY, f32: EACH;
        "bottom_k", |job| ordered::first_k(job, false), f32: ANY;
        "kth_least", ordered::kth_least, u16: ANY, f32: EACH, f64: ANY;
        "quantile", ordered::quantile, f32: ANY;
    }
    cases
}
