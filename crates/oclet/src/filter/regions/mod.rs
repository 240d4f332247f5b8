//! Finds connected regions, and measures them. Each kernel's file explains its method.

mod kernels;
mod label;
mod measure;
mod tuning;

pub use label::label;
pub use measure::{Regions, regions};
pub(super) use tuning::REGIONS;
