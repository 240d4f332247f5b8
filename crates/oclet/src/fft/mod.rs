//! Fast Fourier transforms of any length, over any axes, in `f32` and `f64`.
//!
//! Signs, scales and layouts are those of `numpy.fft`. A function transforms the given `axes` of an
//! array, a view or an expression, once for each index of the other axes.
//!
//! ```
//! use oclet::array::*;
//! use oclet::{Device, Queue, fft};
//!
//! let queue = Queue::new(&Device::best()?)?;
//! let signal = Array::from_slice(&queue, [4], &[3.0f32, 1.0, 3.0, 1.0])?;
//! let spectrum = fft::rfft(&queue, &signal, &[0])?;
//! let slow = fft::rfftfreq::<f32>(4, 1.0)?.lt(0.4).cast::<f32>();
//! let smooth = fft::irfft(&queue, &spectrum * slow, &[0], 4)?;
//! assert_eq!(smooth.to_vec(&queue)?, [2.0; 4]);
//! # oclet::Result::<()>::Ok(())
//! ```
//!
//! [`Options`] choose another normalisation. A [`Plan`] or a [`RealPlan`] writes into arrays of
//! yours. [`convolve`] and [`correlate`] are built on the transforms.
//!
//! # Errors
//!
//! No axis, a repeated or missing one, and one of length 0 are refused as
//! [`InvalidInput`](crate::ErrorKind::InvalidInput). All memory is taken before any array is
//! written, so a shortage leaves every array as it was.

mod factors;
mod problem;

mod pass;
mod schedule;
mod tuning;

mod options;
mod plan;
mod runner;

mod convolution;
mod frequencies;

pub use convolution::{Mode, convolve, correlate};
pub use frequencies::{fftfreq, fftshift, ifftshift, next_fast_len, rfftfreq};
use num_complex::Complex;
pub use options::{Norm, Options};
pub use plan::{Plan, RealPlan};
pub(crate) use tuning::TUNABLE;

use crate::array::{Array, Float, IntoExpr, Value};
use crate::{Queue, Result};

/// The discrete Fourier transform over `axes`, like NumPy's `fftn`.
///
/// Along an axis of length `n`, element `k` becomes the sum of `x[j] * exp(-2πi j k / n)`.
#[track_caller]
pub fn fft<'a, T: Float>(
    queue: &Queue,
    input: impl IntoExpr<'a, Complex<T>>,
    axes: &[usize],
) -> Result<Array<Complex<T>>>
where
    Complex<T>: Value,
{
    Options::new().fft(queue, input, axes)
}

/// Undoes [`fft`], like NumPy's `ifftn`: the exponent is positive, and the sum is divided by `n`.
#[track_caller]
pub fn ifft<'a, T: Float>(
    queue: &Queue,
    input: impl IntoExpr<'a, Complex<T>>,
    axes: &[usize],
) -> Result<Array<Complex<T>>>
where
    Complex<T>: Value,
{
    Options::new().ifft(queue, input, axes)
}

/// The transform of real numbers over `axes`, like NumPy's `rfftn`.
///
/// Along the last of the `axes` it gives only the `n / 2 + 1` frequencies that are not negative.
/// The others are their conjugates.
#[track_caller]
pub fn rfft<'a, T: Float>(
    queue: &Queue,
    signal: impl IntoExpr<'a, T>,
    axes: &[usize],
) -> Result<Array<Complex<T>>>
where
    Complex<T>: Value,
{
    Options::new().rfft(queue, signal, axes)
}

/// Undoes [`rfft`], like NumPy's `irfftn`.
///
/// `len` is the signal's length along the last of the `axes`, where the spectrum must have
/// `len / 2 + 1` elements. Imaginary parts that no real signal could give are ignored: that of
/// frequency 0 and, if `len` is even, that of the highest frequency.
#[track_caller]
pub fn irfft<'a, T: Float>(
    queue: &Queue,
    spectrum: impl IntoExpr<'a, Complex<T>>,
    axes: &[usize],
    len: usize,
) -> Result<Array<T>>
where
    Complex<T>: Value,
{
    Options::new().irfft(queue, spectrum, axes, len)
}
