//! The frequencies of a spectrum, their order, and the lengths that are fast.

use super::factors::next_product;
use super::problem::check_axes;
use crate::array::{Elementwise, Expr, Float, Indexing, IntoExpr, Value};
use crate::{Error, Result, ResultExt};

/// The frequency of each element of an [`fft`](super::fft) of `len` samples, `spacing` apart.
///
/// They are in cycles per unit of the spacing: 0, the positive ones, then the negative ones. The
/// expression takes no memory.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
/// let frequencies = oclet::fft::fftfreq::<f32>(4, 0.5)?;
/// assert_eq!(frequencies.to_vec(&queue)?, [0.0, 0.5, -1.0, -0.5]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn fftfreq<T: Float>(len: usize, spacing: f64) -> Result<Expr<'static, T>> {
    let lowest = lowest_frequency::<T>(len, spacing).at_caller()?;
    let index = Expr::<i64>::index([len], 0);
    index.shape()?;
    let cycles = index.lt(len.div_ceil(2) as i64).select(&index, &index - len as i64);
    Ok(cycles.cast::<T>() * lowest)
}

/// The frequency of each element of an [`rfft`](super::rfft) of `len` samples, `spacing` apart.
#[track_caller]
pub fn rfftfreq<T: Float>(len: usize, spacing: f64) -> Result<Expr<'static, T>> {
    let lowest = lowest_frequency::<T>(len, spacing).at_caller()?;
    Ok(Expr::<T>::index([len / 2 + 1], 0) * lowest)
}

fn lowest_frequency<T: Float>(len: usize, spacing: f64) -> Result<Expr<'static, T>> {
    let frequency = 1.0 / (len as f64 * spacing);
    if !frequency.is_finite() {
        let message = format!("{len} samples with a spacing of {spacing} have no frequencies");
        return Err(Error::invalid(message));
    }
    // A device without `f64` must not see one.
    Ok(match T::TYPE.is_double() {
        true => Expr::scalar(frequency).cast(),
        false => Expr::scalar(frequency as f32).cast(),
    })
}

/// A spectrum with frequency 0 moved to the middle of each of the `axes`, so that they ascend.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
/// let x = Array::from_slice(&queue, [5], &[0, 1, 2, -2, -1])?;
/// assert_eq!(oclet::fft::fftshift(&x, &[0])?.to_vec(&queue)?, [-2, -1, 0, 1, 2]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn fftshift<'a, T: Value>(input: impl IntoExpr<'a, T>, axes: &[usize]) -> Result<Expr<'a, T>> {
    roll_halves(input.into_expr(), axes, 1).at_caller()
}

/// Undoes [`fftshift`]. The two differ only for odd lengths.
#[track_caller]
pub fn ifftshift<'a, T: Value>(input: impl IntoExpr<'a, T>, axes: &[usize]) -> Result<Expr<'a, T>> {
    roll_halves(input.into_expr(), axes, -1).at_caller()
}

fn roll_halves<'a, T: Value>(
    input: Expr<'a, T>,
    axes: &[usize],
    way: isize,
) -> Result<Expr<'a, T>> {
    let shape = input.shape()?;
    check_axes(shape, axes)?;
    let roll =
        |rolled: Expr<'a, T>, &axis: &usize| rolled.roll(axis, way * (shape[axis] / 2) as isize);
    Ok(axes.iter().fold(input.clone(), roll))
}

/// The least length that is at least `len` and has no prime factor above 7. Pad a signal to it
/// where its exact length does not matter.
///
/// It is `len` itself if there is no such `usize`.
///
/// ```
/// assert_eq!(oclet::fft::next_fast_len(4099), 4116);
/// ```
pub fn next_fast_len(len: usize) -> usize {
    next_product(len, &[2, 3, 5, 7]).unwrap_or(len)
}
