//! The coefficients of the cubic B-spline that passes through an array's elements.
//!
//! They are the elements filtered along each axis with the weights `√3 · POLE^|k|`. SciPy applies
//! those by a recursion, which runs along a line from end to end. They fall below the rounding error
//! within a few dozen elements, so here they are an ordinary correlation, which is parallel.

use crate::array::{Array, Expr, Float, Indexing};
use crate::filter::Border;
use crate::filter::window::{self, Stage};
use crate::{Queue, Result};

/// `√3 - 2`.
const POLE: f64 = -0.267_949_192_431_122_7;

/// The distance at which the weights end.
fn radius<T: Float>() -> usize {
    if T::TYPE.is_double() { 28 } else { 13 }
}

/// How many coefficients lie before and after the elements along each interpolated axis.
///
/// Those of a border that repeats the elements repeat in the same way. Those of another border take
/// some way to settle on its value.
pub(super) fn margin<T: Float>(border: Border<T>) -> usize {
    match border {
        Border::Reflect | Border::Mirror | Border::Wrap => 0,
        Border::Nearest | Border::Constant(_) => radius::<T>(),
    }
}

/// The coefficients along the `axes`, with their margins.
pub(super) fn coefficients<T: Float>(
    queue: &Queue,
    input: &Expr<T>,
    axes: &[usize],
    border: Border<T>,
) -> Result<Array<T>> {
    let radius = radius::<T>() as i32;
    let weights = || (-radius..=radius).map(|k| 3f64.sqrt() * POLE.powi(k.abs())).collect();
    let stages = axes.iter().rev().map(|&axis| Stage::weighing(axis, weights())).collect();

    let margin = margin(border);
    let width = |axis| if axes.contains(&axis) { (margin, margin) } else { (0, 0) };
    let widths: Vec<_> = (0..input.shape()?.len()).map(width).collect();
    let padded = if margin == 0 { input.clone() } else { input.pad(widths, border) };
    window::apply(queue, &padded, stages, border)
}
