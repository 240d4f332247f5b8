//! Reads an array between its elements.
//!
//! Each function says where in the input every element of the result lies. One kernel then
//! interpolates there.

mod affine;
mod launch;
mod spline;
mod tuning;

use affine::Affine;
use launch::{Coordinates, Resampling};
pub(super) use tuning::RESAMPLE;

use super::Border;
use crate::array::{Array, Float, IntoExpr};
use crate::{Error, Queue, Result, ResultExt};

/// How a value between an array's elements is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest element, or the later of two that are equally near. SciPy's `order=0`.
    Nearest,
    /// A straight line between two elements along each axis. SciPy's `order=1`.
    Linear,
    /// The cubic B-spline that passes through all elements. SciPy's `order=3`, with its prefilter.
    Cubic,
}

/// The shape of the result of [`rotate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Frame {
    /// That of the input, whose corners are cut off. SciPy's `reshape=False`.
    Same,
    /// One that just holds all of the input. SciPy's `reshape=True`.
    Full,
}

/// An array of this `shape` whose element at `index` is the input at `matrix · index + offset`.
///
/// The matrix has a row for each axis of the input, and a column for each axis of the result. As in
/// SciPy it leads from the result to the input, so it is the inverse of the motion that one sees.
/// An axis of the input is only carried along if its row picks one index and its offset is 0. At
/// most three others are interpolated.
#[track_caller]
pub fn affine_transform<'a, T: Float>(
    queue: &Queue,
    input: impl IntoExpr<'a, T>,
    matrix: &[impl AsRef<[f64]>],
    offset: &[f64],
    shape: impl AsRef<[usize]>,
    interpolation: Interpolation,
    border: Border<T>,
) -> Result<Array<T>> {
    let job = Resampling { input: input.into_expr(), interpolation, border };
    let map = Affine::new(job.input.shape()?, matrix, offset, shape.as_ref()).at_caller()?;
    job.run(queue, Coordinates::Affine(&map)).at_caller()
}

/// Stretches each axis by its factor, and rounds its length.
///
/// The first and the last element of an axis stay its first and its last, as in SciPy.
#[track_caller]
pub fn zoom<'a, T: Float>(
    queue: &Queue,
    input: impl IntoExpr<'a, T>,
    factors: &[f64],
    interpolation: Interpolation,
    border: Border<T>,
) -> Result<Array<T>> {
    let job = Resampling { input: input.into_expr(), interpolation, border };
    let map = Affine::zoom(job.input.shape()?, factors).at_caller()?;
    job.run(queue, Coordinates::Affine(&map)).at_caller()
}

/// Moves the elements toward higher indices, by one distance for each axis.
///
/// ```
/// use oclet::array::*;
/// use oclet::filter::{self, Interpolation};
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [3], &[4.0f32, 8.0, 16.0])?;
/// let moved = filter::shift(&queue, &x, &[0.5], Interpolation::Linear, Border::Constant(0.0))?;
/// assert_eq!(moved.to_vec(&queue)?, [2.0, 6.0, 12.0]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn shift<'a, T: Float>(
    queue: &Queue,
    input: impl IntoExpr<'a, T>,
    distances: &[f64],
    interpolation: Interpolation,
    border: Border<T>,
) -> Result<Array<T>> {
    let job = Resampling { input: input.into_expr(), interpolation, border };
    let map = Affine::shift(job.input.shape()?, distances).at_caller()?;
    job.run(queue, Coordinates::Affine(&map)).at_caller()
}

/// Turns each plane of two `axes` about its centre. The order of the two does not matter.
///
/// A positive angle turns a picture anticlockwise, if its first row is shown at the top.
#[track_caller]
pub fn rotate<'a, T: Float>(
    queue: &Queue,
    input: impl IntoExpr<'a, T>,
    degrees: f64,
    axes: [usize; 2],
    frame: Frame,
    interpolation: Interpolation,
    border: Border<T>,
) -> Result<Array<T>> {
    let job = Resampling { input: input.into_expr(), interpolation, border };
    let map = Affine::rotation(job.input.shape()?, degrees, axes, frame).at_caller()?;
    job.run(queue, Coordinates::Affine(&map)).at_caller()
}

/// The values of an input of one to three axes at any `coordinates`.
///
/// The first axis of the coordinates has one position for each axis of the input. Their other axes
/// are those of the result. [`stack`](crate::array::stack) makes such an array.
#[track_caller]
pub fn map_coordinates<'a, 'c, T: Float>(
    queue: &Queue,
    input: impl IntoExpr<'a, T>,
    coordinates: impl IntoExpr<'c, T>,
    interpolation: Interpolation,
    border: Border<T>,
) -> Result<Array<T>> {
    let job = Resampling { input: input.into_expr(), interpolation, border };
    let coordinates = coordinates.into_expr();
    let (shape, given) = (job.input.shape()?, coordinates.shape()?);
    if shape.is_empty() {
        return Err(Error::invalid("an array without axes has no coordinates"));
    }
    if given.first() != Some(&shape.len()) {
        return Err(Error::invalid(format!(
            "for an input of the shape {shape:?} the coordinates need a first axis of length {}, \
             but their shape is {given:?}",
            shape.len()
        )));
    }
    job.run(queue, Coordinates::Given(&coordinates)).at_caller()
}
