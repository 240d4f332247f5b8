//! The filters that `benchmarks/peer_filters.py` times in CuPy and SciPy.

mod regions;
mod resampling;
mod windows;

use super::suite::{Case, Size};

/// The parameters of each case have a `kind`, by which the peer knows the job, a `shape`, and
/// NumPy's name for the `type` of the elements.
pub fn cases(size: Size) -> Vec<Case> {
    let mut cases = Vec::new();
    cases.extend(windows::cases(size));
    cases.extend(resampling::cases(size));
    cases.extend(regions::cases(size));
    cases
}
