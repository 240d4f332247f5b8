//! Transforms that are prepared once and keep their memory.

use std::fmt;
use std::marker::PhantomData;

use num_complex::Complex;

use super::Norm;
use super::problem::{Kind, Problem};
use super::runner::{Direction, Runner};
use crate::array::{ArrayViewMut, Float, IntoExpr, Value};
use crate::{Queue, Result, ResultExt};

/// Complex transforms of one shape on one queue, in place or into a given array.
///
/// A plan builds its kernels and takes its scratch when it is made, so a call on whole arrays only
/// enqueues kernels. The first call in place, or on views in another layout, may need more of
/// both, which the plan then keeps.
///
/// ```
/// use oclet::array::*;
/// use oclet::{Device, Queue, fft};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut x = Array::full(&queue, [3, 4], Complex::new(1.0f32, 0.0))?;
/// let mut plan = fft::Plan::new(&queue, x.shape(), &[1])?;
/// plan.forward_in_place(&mut x)?;
/// assert_eq!(x.to_vec(&queue)?[0], Complex::new(4.0, 0.0));
/// # oclet::Result::<()>::Ok(())
/// ```
pub struct Plan<T> {
    problem: Problem,
    runner: Runner,
    precision: PhantomData<T>,
}

impl<T: Float> Plan<T>
where
    Complex<T>: Value,
{
    /// Prepares transforms over these `axes` of arrays of this `shape`.
    ///
    /// [`Options::plan`](super::Options::plan) does so with another normalisation.
    #[track_caller]
    pub fn new(queue: &Queue, shape: impl AsRef<[usize]>, axes: &[usize]) -> Result<Self> {
        Self::with_norm(queue, shape.as_ref(), axes, Norm::default()).at_caller()
    }

    pub(super) fn with_norm(
        queue: &Queue,
        shape: &[usize],
        axes: &[usize],
        norm: Norm,
    ) -> Result<Self> {
        let problem = Problem::new(Kind::Complex, T::TYPE, shape, axes)?;
        let mut runner = Runner::new(queue, norm);
        runner.prepare(problem)?;
        Ok(Self { problem, runner, precision: PhantomData })
    }

    /// Writes the [`fft`](super::fft) of `input` to `output`.
    #[track_caller]
    pub fn forward<'i, 'o>(
        &mut self,
        input: impl IntoExpr<'i, Complex<T>>,
        output: impl Into<ArrayViewMut<'o, Complex<T>>>,
    ) -> Result<()> {
        let (input, output) = (input.into_expr(), output.into());
        self.runner.transform(self.problem, Direction::Forward, input, output).at_caller()
    }

    /// Writes the [`ifft`](super::ifft) of `input` to `output`.
    #[track_caller]
    pub fn inverse<'i, 'o>(
        &mut self,
        input: impl IntoExpr<'i, Complex<T>>,
        output: impl Into<ArrayViewMut<'o, Complex<T>>>,
    ) -> Result<()> {
        let (input, output) = (input.into_expr(), output.into());
        self.runner.transform(self.problem, Direction::Inverse, input, output).at_caller()
    }

    /// Replaces `data` by its [`fft`](super::fft).
    #[track_caller]
    pub fn forward_in_place<'a>(
        &mut self,
        data: impl Into<ArrayViewMut<'a, Complex<T>>>,
    ) -> Result<()> {
        self.runner.in_place(self.problem, Direction::Forward, data.into()).at_caller()
    }

    /// Replaces `data` by its [`ifft`](super::ifft).
    #[track_caller]
    pub fn inverse_in_place<'a>(
        &mut self,
        data: impl Into<ArrayViewMut<'a, Complex<T>>>,
    ) -> Result<()> {
        self.runner.in_place(self.problem, Direction::Inverse, data.into()).at_caller()
    }

    /// The shape of the arrays that it transforms.
    pub fn shape(&self) -> &[usize] {
        &self.problem.shape
    }

    /// The device memory that it holds for the data between its kernels.
    pub fn scratch_bytes(&self) -> usize {
        self.runner.scratch_bytes()
    }
}

impl<T> fmt::Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.runner.describe(f, "Plan", &self.problem)
    }
}

/// Transforms between real arrays of one shape and their spectra, on one queue.
///
/// It is made ready for [`forward`](Self::forward) on whole arrays. The first
/// [`inverse`](Self::inverse), and the first call on views in another layout, may build kernels
/// and take scratch, which the plan then keeps. No call changes its input.
///
/// ```
/// use oclet::array::*;
/// use oclet::{Device, Queue, fft};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let signal = Array::from_slice(&queue, [4], &[1.0f32, 2.0, 3.0, 4.0])?;
/// let mut plan = fft::RealPlan::new(&queue, signal.shape(), &[0])?;
/// let mut spectrum = Array::zeros(&queue, plan.spectrum_shape())?;
/// plan.forward(&signal, &mut spectrum)?;
/// assert_eq!(spectrum.to_vec(&queue)?[1], Complex::new(-2.0, 2.0));
/// # oclet::Result::<()>::Ok(())
/// ```
pub struct RealPlan<T> {
    problem: Problem,
    spectrum_shape: Vec<usize>,
    runner: Runner,
    precision: PhantomData<T>,
}

impl<T: Float> RealPlan<T>
where
    Complex<T>: Value,
{
    /// Prepares transforms over these `axes` of real arrays of this `shape`. The spectrum is
    /// halved along the last of the `axes`.
    ///
    /// [`Options::real_plan`](super::Options::real_plan) does so with another normalisation.
    #[track_caller]
    pub fn new(queue: &Queue, shape: impl AsRef<[usize]>, axes: &[usize]) -> Result<Self> {
        Self::with_norm(queue, shape.as_ref(), axes, Norm::default()).at_caller()
    }

    pub(super) fn with_norm(
        queue: &Queue,
        shape: &[usize],
        axes: &[usize],
        norm: Norm,
    ) -> Result<Self> {
        let problem = Problem::new(Kind::RealToComplex, T::TYPE, shape, axes)?;
        let mut runner = Runner::new(queue, norm);
        runner.prepare(problem)?;
        let spectrum_shape = problem.spectrum_shape().to_vec();
        Ok(Self { problem, spectrum_shape, runner, precision: PhantomData })
    }

    /// Writes the [`rfft`](super::rfft) of `signal` to `spectrum`.
    #[track_caller]
    pub fn forward<'i, 'o>(
        &mut self,
        signal: impl IntoExpr<'i, T>,
        spectrum: impl Into<ArrayViewMut<'o, Complex<T>>>,
    ) -> Result<()> {
        let (input, output) = (signal.into_expr(), spectrum.into());
        self.runner.transform(self.problem, Direction::Forward, input, output).at_caller()
    }

    /// Writes the [`irfft`](super::irfft) of `spectrum` to `signal`.
    #[track_caller]
    pub fn inverse<'i, 'o>(
        &mut self,
        spectrum: impl IntoExpr<'i, Complex<T>>,
        signal: impl Into<ArrayViewMut<'o, T>>,
    ) -> Result<()> {
        let problem = Problem { kind: Kind::ComplexToReal, ..self.problem };
        let (input, output) = (spectrum.into_expr(), signal.into());
        self.runner.transform(problem, Direction::Inverse, input, output).at_caller()
    }

    /// The shape of the real arrays.
    pub fn shape(&self) -> &[usize] {
        &self.problem.shape
    }

    /// The shape of their spectra.
    pub fn spectrum_shape(&self) -> &[usize] {
        &self.spectrum_shape
    }

    /// The device memory that it holds for the data between its kernels.
    pub fn scratch_bytes(&self) -> usize {
        self.runner.scratch_bytes()
    }
}

impl<T> fmt::Debug for RealPlan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.runner.describe(f, "RealPlan", &self.problem)
    }
}
