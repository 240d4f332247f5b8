//! What the cases of the algorithms share.

use std::marker::PhantomData;

use oclet::{Buffer, Queue, Result};

use crate::commands::bench::distributions::{Distribution, Sample};
use crate::commands::bench::suite::Measured;
use crate::commands::bench::timing::Timing;

/// One case: `len` elements of type `T`.
pub struct Job<'a, T> {
    pub queue: &'a Queue,
    pub data: Distribution,
    pub len: usize,
    element: PhantomData<T>,
}

impl<'a, T: Value> Job<'a, T> {
    pub fn new(queue: &'a Queue, data: Distribution, len: usize) -> Self {
        Self { queue, data, len, element: PhantomData }
    }

    /// Data of the job's kind, on the host and on the device.
    pub fn input(&self) -> Result<(Vec<T>, Buffer<T>)> {
        self.on_both(self.data.values(0, self.len))
    }

    /// Uniform data that has nothing to do with the input.
    pub fn other(&self) -> Result<(Vec<T>, Buffer<T>)> {
        self.on_both(Distribution::Uniform.values(1, self.len))
    }

    /// Indices of the job's kind, below `bound`.
    pub fn indices(&self, bound: usize) -> Result<(Vec<u32>, Buffer<u32>)> {
        self.on_both(self.data.below(0, self.len, bound))
    }

    pub fn on_both<U: Sample>(&self, host: Vec<U>) -> Result<(Vec<U>, Buffer<U>)> {
        self.queue.upload(&host).map(|device| (host, device))
    }

    /// Times `run`, and gives its last answer too.
    pub fn time<R: Default>(&self, mut run: impl FnMut() -> Result<R>) -> Result<(Timing, R)> {
        let mut answer = R::default();
        let timing = Timing::of(self.queue, || run().map(|new| answer = new))?;
        Ok((timing, answer))
    }

    /// Times `run` on a copy of `start`, and gives what it made of it.
    pub fn time_changing(
        &self,
        start: &Buffer<T>,
        run: impl FnMut(&mut Buffer<T>) -> Result<()>,
    ) -> Result<(Timing, Vec<T>)> {
        let mut data = self.queue.duplicate(start)?;
        let timing =
            Timing::after(self.queue, &mut data, |data| self.queue.copy(start, data), run)?;
        Ok((timing, self.queue.download(&data)?))
    }

    /// The outcome of a job that must move this many bytes for each element.
    pub fn measured(&self, timing: Timing, bytes_each: usize, verified: bool) -> Result<Measured> {
        Ok(Measured { timing, bytes: Some(bytes_each * self.len), verified })
    }
}

/// A number whose arithmetic the host can follow.
pub trait Value: Sample + Default {
    /// One more than the greatest value of the data.
    const SPAN: f64;

    fn to_f64(self) -> f64;
    fn from_f64(value: f64) -> Self;

    /// Whether this is the result of additions and products whose true value is `exact`. Integers
    /// wrap, and must have had a result below 2^53 before that.
    fn is_result(self, exact: f64) -> bool;
}

macro_rules! values {
    ($($type:ty: $span:expr, |$got:ident, $exact:ident| $is_result:expr;)*) => {$(
        impl Value for $type {
            const SPAN: f64 = $span as f64;

            fn to_f64(self) -> f64 {
                self as f64
            }

            fn from_f64(value: f64) -> Self {
                value as Self
            }

            fn is_result(self, $exact: f64) -> bool {
                let $got = self;
                $is_result
            }
        }
    )*};
}

values! {
    u8: 1 << 8, |got, exact| got == exact as u64 as u8;
    u16: 1 << 16, |got, exact| got == exact as u64 as u16;
    u32: 1u64 << 32, |got, exact| got == exact as u64 as u32;
    u64: 1u128 << 64, |got, exact| got == exact as u64;
    f32: 1, |got, exact| (f64::from(got) - exact).abs() <= 1e-4 * exact;
    f64: 1, |got, exact| (got - exact).abs() <= 1e-9 * exact;
}

/// Adds as the device does, as far as [`Value::is_result`] can tell: integers stay below 2^53.
pub fn add<T: Value>(total: f64, term: T) -> f64 {
    let sum = total + term.to_f64();
    if T::SPAN > 1.0 && sum >= T::SPAN { sum - T::SPAN } else { sum }
}
