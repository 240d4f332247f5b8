//! The only place that calls OpenCL: the loader, its function table and owned handles.
//!
//! An exported symbol proves nothing, because the loader exports every function whatever the
//! drivers behind it can do. Callers gate each call on the version of their platform and device.

mod environment;
mod functions;
mod handle;
mod loader;

pub(crate) use environment::keeping_lists;
pub(crate) use functions::*;
pub(crate) use handle::{Owned, kind};
pub(crate) use loader::load;
pub(crate) use opencl_sys::*;

/// Why a call did not succeed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Failure {
    /// The driver returned an error code.
    Status { call: &'static str, code: cl_int },
    /// The driver reported success and returned nothing.
    Null { call: &'static str },
    /// The loader is older than the function.
    Missing { call: &'static str },
    /// No loader could be opened, for this reason.
    NoLoader(&'static str),
}
