//! Arrays and expressions, on every path that the device can run.

mod bad_input;
mod functions;
mod fusion;
mod indexing;
mod interplay;
mod layouts;
mod making;
#[cfg(feature = "ndarray")]
mod random;
mod reductions;
mod slabs;
mod sorting;

use oclet::array::*;
use oclet::{DeviceClass, Queue};

use crate::algo::{on_each_path, on_fast_paths};

/// Small numbers in no order, whose sums are exact in any type.
pub fn scrambled(len: usize) -> Vec<i32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.i32(-9..10)).collect()
}

pub fn vector<T: Value>(queue: &Queue, values: &[T]) -> Array<T> {
    Array::from_slice(queue, [values.len()], values).unwrap()
}

/// The elements of an expression.
#[track_caller]
pub fn host<'a, T: Value>(queue: &Queue, expr: impl IntoExpr<'a, T>) -> Vec<T> {
    expr.into_expr().to_vec(queue).unwrap()
}

pub fn is_simulator(queue: &Queue) -> bool {
    queue.device().class() == DeviceClass::Simulator
}

/// Whether the device has `f64`. If not, the test says that it is skipped.
pub fn has_doubles(queue: &Queue) -> bool {
    let has = queue.device().has_extension("cl_khr_fp64");
    if !has {
        crate::common::skip("cl_khr_fp64");
    }
    has
}
