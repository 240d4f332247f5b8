//! Transforms into new arrays, and the choices that they take.

use num_complex::Complex;

use super::problem::{Kind, Problem};
use super::runner::{Direction, Runner};
use super::schedule::Scaling;
use super::{Plan, RealPlan};
use crate::array::{Array, Expr, Float, IntoExpr, Value};
use crate::{Queue, Result, ResultExt};

/// Which direction is divided by the number of points, `n`. The names are NumPy's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse transform is divided by `n`.
    #[default]
    Backward,
    /// Both are divided by the square root of `n`, so that they keep the sum of squares.
    Ortho,
    /// The forward transform is divided by `n`.
    Forward,
}

impl Norm {
    pub(super) fn scaling(self, direction: Direction, points: usize) -> Scaling {
        let divisor = match (self, direction) {
            (Self::Ortho, _) => (points as f64).sqrt(),
            (Self::Backward, Direction::Inverse) | (Self::Forward, Direction::Forward) => {
                points as f64
            }
            _ => 1.0,
        };
        Scaling { is_inverse: direction == Direction::Inverse, factor: 1.0 / divisor }
    }
}

/// The transforms and plans of this module, with other choices than the defaults.
///
/// ```
/// use oclet::array::*;
/// use oclet::fft::{Norm, Options};
/// use oclet::{Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let signal = Array::from_slice(&queue, [4], &[1.0f32, 2.0, 3.0, 4.0])?;
/// let spectrum = Options::new().norm(Norm::Forward).rfft(&queue, &signal, &[0])?;
/// assert_eq!(spectrum.to_vec(&queue)?[0].re, 2.5);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Options {
    norm: Norm,
}

impl Options {
    /// The defaults, which the functions of this module use.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the normalisation.
    #[must_use]
    pub fn norm(mut self, norm: Norm) -> Self {
        self.norm = norm;
        self
    }

    /// [`fft`](super::fft), with these options.
    #[track_caller]
    pub fn fft<'a, T: Float>(
        &self,
        queue: &Queue,
        input: impl IntoExpr<'a, Complex<T>>,
        axes: &[usize],
    ) -> Result<Array<Complex<T>>>
    where
        Complex<T>: Value,
    {
        let problem = |shape: &[usize]| Problem::new(Kind::Complex, T::TYPE, shape, axes);
        self.transform(queue, input.into_expr(), Direction::Forward, problem).at_caller()
    }

    /// [`ifft`](super::ifft), with these options.
    #[track_caller]
    pub fn ifft<'a, T: Float>(
        &self,
        queue: &Queue,
        input: impl IntoExpr<'a, Complex<T>>,
        axes: &[usize],
    ) -> Result<Array<Complex<T>>>
    where
        Complex<T>: Value,
    {
        let problem = |shape: &[usize]| Problem::new(Kind::Complex, T::TYPE, shape, axes);
        self.transform(queue, input.into_expr(), Direction::Inverse, problem).at_caller()
    }

    /// [`rfft`](super::rfft), with these options.
    #[track_caller]
    pub fn rfft<'a, T: Float>(
        &self,
        queue: &Queue,
        signal: impl IntoExpr<'a, T>,
        axes: &[usize],
    ) -> Result<Array<Complex<T>>>
    where
        Complex<T>: Value,
    {
        let problem = |shape: &[usize]| Problem::new(Kind::RealToComplex, T::TYPE, shape, axes);
        self.transform(queue, signal.into_expr(), Direction::Forward, problem).at_caller()
    }

    /// [`irfft`](super::irfft), with these options.
    #[track_caller]
    pub fn irfft<'a, T: Float>(
        &self,
        queue: &Queue,
        spectrum: impl IntoExpr<'a, Complex<T>>,
        axes: &[usize],
        len: usize,
    ) -> Result<Array<T>>
    where
        Complex<T>: Value,
    {
        let problem = |shape: &[usize]| Problem::from_spectrum(T::TYPE, shape, axes, len);
        self.transform(queue, spectrum.into_expr(), Direction::Inverse, problem).at_caller()
    }

    /// [`Plan::new`], with these options.
    #[track_caller]
    pub fn plan<T: Float>(
        &self,
        queue: &Queue,
        shape: impl AsRef<[usize]>,
        axes: &[usize],
    ) -> Result<Plan<T>>
    where
        Complex<T>: Value,
    {
        Plan::with_norm(queue, shape.as_ref(), axes, self.norm).at_caller()
    }

    /// [`RealPlan::new`], with these options.
    #[track_caller]
    pub fn real_plan<T: Float>(
        &self,
        queue: &Queue,
        shape: impl AsRef<[usize]>,
        axes: &[usize],
    ) -> Result<RealPlan<T>>
    where
        Complex<T>: Value,
    {
        RealPlan::with_norm(queue, shape.as_ref(), axes, self.norm).at_caller()
    }

    /// `problem` takes the input's shape, and gives a transform from `I` to `O`.
    pub(super) fn transform<I: Value, O: Value>(
        &self,
        queue: &Queue,
        input: Expr<I>,
        direction: Direction,
        problem: impl FnOnce(&[usize]) -> Result<Problem>,
    ) -> Result<Array<O>> {
        let problem = problem(input.shape()?)?;
        // SAFETY: the transform writes every element before it reads it. If it fails, nobody sees
        // the array.
        let mut output = unsafe { Array::uninit(queue, &*problem.output_shape()) }?;
        Runner::new(queue, self.norm).transform(problem, direction, input, output.view_mut())?;
        Ok(output)
    }
}
