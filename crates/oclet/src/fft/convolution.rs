//! Convolution and correlation through the product of two spectra.

use std::ops::Range;

use num_complex::Complex;

use super::problem::{Kind, Problem, check_axes};
use super::runner::Direction;
use super::{Options, next_fast_len};
use crate::array::{
    Array, Border, Elementwise, Evaluate, Expr, Indexing, Inexact, IntoExpr, Numeric,
};
use crate::{Error, Queue, Result, ResultExt};

/// Which part of a convolution or a correlation is wanted, along an axis where the two arrays have
/// the lengths `n` and `m`. The names are SciPy's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// Every offset at which the arrays overlap: `n + m - 1` elements.
    Full,
    /// The middle `n` of those.
    Same,
    /// The offsets at which one array lies wholly within the other: `|n - m| + 1` elements.
    Valid,
}

impl Mode {
    /// Its place within the full result.
    fn window(self, n: usize, m: usize) -> Range<usize> {
        match self {
            Self::Full => 0..n + m - 1,
            Self::Same => (m - 1) / 2..(m - 1) / 2 + n,
            Self::Valid => n.min(m) - 1..n.max(m),
        }
    }
}

/// The convolution of two real or complex arrays over `axes`, like SciPy's `fftconvolve`.
///
/// The arrays have the same number of axes, and are zero beyond their ends. Along the other axes
/// they broadcast. Rounding errors are relative to the largest results, and a NaN spreads to all.
///
/// ```
/// use oclet::array::*;
/// use oclet::fft::{self, Mode};
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let signal = Array::from_slice(&queue, [3], &[1.0f32, 2.0, 3.0])?;
/// let difference = Array::from_slice(&queue, [2], &[1.0, -1.0])?;
/// let steps = fft::convolve(&queue, &signal, &difference, &[0], Mode::Full)?;
/// assert_eq!(steps.round().to_vec(&queue)?, [1.0, 1.0, 1.0, -3.0]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn convolve<'a, 'b, T: Inexact>(
    queue: &Queue,
    a: impl IntoExpr<'a, T>,
    b: impl IntoExpr<'b, T>,
    axes: &[usize],
    mode: Mode,
) -> Result<Array<T>>
where
    Complex<T::Real>: Numeric,
{
    convolution(queue, a.into_expr(), b.into_expr(), axes, mode).at_caller()
}

/// The cross-correlation over `axes`, like SciPy's `correlate`: the [`convolve`] of `a` with `b`
/// reversed and conjugated.
///
/// Element `k` of the full result is the sum of `a[j + k - (m - 1)] * conj(b[j])`, where `m` is the
/// length of `b`.
#[track_caller]
pub fn correlate<'a, 'b, T: Inexact>(
    queue: &Queue,
    a: impl IntoExpr<'a, T>,
    b: impl IntoExpr<'b, T>,
    axes: &[usize],
    mode: Mode,
) -> Result<Array<T>>
where
    Complex<T::Real>: Numeric,
{
    let b = b.into_expr();
    check_axes(b.shape()?, axes).at_caller()?;
    let reversed = axes.iter().try_fold(b.conj(), |b, &axis| b.flip(axis)).at_caller()?;
    convolution(queue, a.into_expr(), reversed, axes, mode).at_caller()
}

fn check_shapes(a: &[usize], b: &[usize], axes: &[usize], mode: Mode) -> Result<()> {
    let refuse = |reason| Err(Error::invalid(format!("the shapes {a:?} and {b:?} {reason}")));
    if a.len() != b.len() {
        return refuse("have different numbers of axes");
    }
    check_axes(a, axes)?;
    check_axes(b, axes)?;
    let fits = |axis| axes.contains(&axis) || a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1;
    if !(0..a.len()).all(fits) {
        return refuse("do not broadcast along the axes that are not convolved");
    }
    let contains = |a: &[usize], b: &[usize]| axes.iter().all(|&axis| a[axis] >= b[axis]);
    if mode == Mode::Valid && !contains(a, b) && !contains(b, a) {
        return refuse("have no valid part, because neither lies within the other");
    }
    Ok(())
}

fn convolution<T: Inexact>(
    queue: &Queue,
    a: Expr<T>,
    b: Expr<T>,
    axes: &[usize],
    mode: Mode,
) -> Result<Array<T>>
where
    Complex<T::Real>: Numeric,
{
    let (a_shape, b_shape) = (a.shape()?, b.shape()?);
    check_shapes(a_shape, b_shape, axes, mode)?;
    let mut axes = axes.to_vec();
    axes.sort_unstable();
    let window = |axis: usize| mode.window(a_shape[axis], b_shape[axis]);
    let [forward, inverse] = match T::TYPE.is_complex() {
        true => [Kind::Complex; 2],
        false => [Kind::RealToComplex, Kind::ComplexToReal],
    };

    // Transforms give a circular convolution. What wraps around must miss the window.
    let period = |axis: usize| {
        let (n, m, window) = (a_shape[axis], b_shape[axis], window(axis));
        let least = (n + m - 1 - window.start).max(window.end).max(m);
        let is_halved = forward == Kind::RealToComplex && Some(&axis) == axes.last();
        if is_halved {
            next_fast_len(least.div_ceil(2)).saturating_mul(2)
        } else {
            next_fast_len(least)
        }
    };
    let padded = |shape: &[usize]| -> Vec<usize> {
        let len = |axis| if axes.contains(&axis) { period(axis) } else { shape[axis] };
        (0..shape.len()).map(len).collect()
    };
    let spectrum = |input: Expr<T>| -> Result<Array<Complex<T::Real>>> {
        let shape = input.shape()?;
        let widths: Vec<_> =
            padded(shape).iter().zip(shape).map(|(new, old)| (0, new - old)).collect();
        let input = input.pad(widths, Border::Constant(crate::types::zeroed()));
        let problem = |shape: &[usize]| Problem::new(forward, T::TYPE, shape, &axes);
        Options::new().transform(queue, input, Direction::Forward, problem)
    };
    let spectra = (spectrum(a.clone())?, spectrum(b.clone())?);
    let problem = |shape: &[usize]| Problem::new(inverse, T::TYPE, &padded(shape), &axes);
    let product = &spectra.0 * &spectra.1;
    let circular: Array<T> =
        Options::new().transform(queue, product, Direction::Inverse, problem)?;
    drop(spectra);

    let wanted =
        axes.iter().try_fold(circular.view(), |view, &axis| view.slice_axis(axis, window(axis)))?;
    if wanted.shape() == circular.shape() { Ok(circular) } else { wanted.eval(queue) }
}
