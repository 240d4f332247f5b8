//! The checks. Each holds whole results against the host's, through the public API alone.
//!
//! Every family of built-in kernels belongs in one. CI also gives the programs that they build to
//! other makers' compilers.

mod algorithms;
mod arrays;
mod filters;
mod numerics;
mod runtime;

use super::trial::{Checked, Trial};

pub struct Check {
    /// It ends in `f64` if the device needs that type.
    pub name: &'static str,
    pub run: fn(&Trial) -> Checked,
}

const fn check(name: &'static str, run: fn(&Trial) -> Checked) -> Check {
    Check { name, run }
}

pub fn all() -> impl Iterator<Item = &'static Check> {
    [runtime::CHECKS, algorithms::CHECKS, arrays::CHECKS, numerics::CHECKS, filters::CHECKS]
        .into_iter()
        .flatten()
}
