//! Ways to make an array.

use super::expr::Term;
use super::view::exact_shape;
use super::{Array, Evaluate, Expr, Float, Real, Value};
use super::{Elementwise, Numeric};
use crate::algo::Philox;
use crate::{Error, Queue, Result, ResultExt};

impl<T: Value> Array<T> {
    /// Uploads elements that are in row-major order.
    #[track_caller]
    pub fn from_slice(queue: &Queue, shape: impl AsRef<[usize]>, values: &[T]) -> Result<Self> {
        let shape = exact_shape(shape.as_ref(), values.len()).at_caller()?;
        Self::from_buffer(queue.upload(T::as_stored(values))?, &*shape)
    }

    /// Uploads an ndarray, whatever the order of its elements in memory.
    #[cfg(feature = "ndarray")]
    #[track_caller]
    pub fn from_ndarray<D: ndarray::Dimension>(
        queue: &Queue,
        array: &ndarray::ArrayRef<T, D>,
    ) -> Result<Self> {
        let row_major = array.as_standard_layout();
        Self::from_slice(queue, array.shape(), row_major.as_slice().expect("it is row-major"))
    }

    /// An array of zeros, or of `false`.
    #[track_caller]
    pub fn zeros(queue: &Queue, shape: impl AsRef<[usize]>) -> Result<Self> {
        Expr::<T>::new(Term::scalar(T::TYPE, 0)).broadcast(shape)?.eval(queue)
    }

    /// An array with one value everywhere.
    #[track_caller]
    pub fn full(queue: &Queue, shape: impl AsRef<[usize]>, value: T) -> Result<Self> {
        Expr::scalar(value).broadcast(shape)?.eval(queue)
    }
}

impl<T: Numeric> Array<T> {
    /// An array of ones.
    #[track_caller]
    pub fn ones(queue: &Queue, shape: impl AsRef<[usize]>) -> Result<Self> {
        Expr::<T>::new(Term::constant(T::TYPE, 1.0)).broadcast(shape)?.eval(queue)
    }

    /// The identity matrix with `n` rows.
    #[track_caller]
    pub fn eye(queue: &Queue, n: usize) -> Result<Self> {
        let index = |axis| Expr::<i64>::index([n, n], axis);
        index(0).eq(index(1)).cast::<T>().eval(queue)
    }
}

impl<T: Real> Array<T> {
    /// The numbers from `start` up to but not including `end`, `step` apart.
    ///
    /// ```
    /// use oclet::array::*;
    /// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
    /// assert_eq!(Array::range(&queue, 9, 0, -4)?.to_vec(&queue)?, [9, 5, 1]);
    /// # oclet::Result::<()>::Ok(())
    /// ```
    #[track_caller]
    pub fn range(queue: &Queue, start: T, end: T, step: T) -> Result<Self> {
        let len = if T::TYPE.is_integer() {
            let [start, end, step] = [start, end, step].map(T::widened_integer);
            let distance = ((end - start) * step.signum()).max(0).unsigned_abs();
            (step != 0).then(|| distance.div_ceil(step.unsigned_abs()))
        } else {
            let [start, end, step] = [start, end, step].map(T::widened_float);
            let steps = ((end - start) / step).ceil();
            // The last step may round to the end.
            let last = T::widened_float(T::rounded_from(start + (steps - 1.0) * step));
            let reaches_end = steps > 1.0 && (end - last) * step.signum() <= 0.0;
            (steps.is_finite() && step.is_finite()).then(|| steps as u128 - u128::from(reaches_end))
        };
        let Some(len) = len.and_then(|len| usize::try_from(len).ok()) else {
            let message = format!("steps of {step:?} from {start:?} to {end:?} cannot be counted");
            return Err(Error::invalid(message));
        };
        (Expr::<T>::index([len], 0) * step + start).eval(queue)
    }

    /// Random integers over the type's whole range, or random floats in `0.0..1.0`.
    #[track_caller]
    pub fn random_uniform(
        queue: &Queue,
        shape: impl AsRef<[usize]>,
        generator: &mut Philox,
    ) -> Result<Self> {
        // SAFETY: the generator writes every element.
        let mut array = unsafe { Self::uninit(queue, shape) }.at_caller()?;
        generator.uniform(queue, &mut array)?;
        Ok(array)
    }
}

impl<T: Float> Array<T> {
    /// `len` evenly spaced numbers from `start` to `end`, both included.
    #[track_caller]
    pub fn linspace(queue: &Queue, start: T, end: T, len: usize) -> Result<Self> {
        let gaps = len.saturating_sub(1).max(1);
        let step = T::rounded_from((T::widened_float(end) - T::widened_float(start)) / gaps as f64);
        let is_last = Expr::<u64>::index([len], 0).eq(gaps as u64);
        is_last.select(end, Expr::<T>::index([len], 0) * step + start).eval(queue)
    }

    /// Random numbers from the normal distribution with mean 0 and variance 1.
    #[track_caller]
    pub fn random_normal(
        queue: &Queue,
        shape: impl AsRef<[usize]>,
        generator: &mut Philox,
    ) -> Result<Self> {
        // SAFETY: the generator writes every element.
        let mut array = unsafe { Self::uninit(queue, shape) }.at_caller()?;
        generator.normal(queue, &mut array)?;
        Ok(array)
    }
}
