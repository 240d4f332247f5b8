//! Counter-based random numbers.

use super::number::{Kind, kind_of};
use super::recipe::{Family, Form, Recipe};
use super::tuning::Task;
use super::{Float, Number};
use crate::engine::{Arguments, Engine};
use crate::vector::Ulong2;
use crate::{AsViewMut, Queue, Result, ResultExt, ViewMut};

const SOURCE: &str = include_str!("kernels/random.cl");
static RANDOM: Family = Family { name: "random", gpu: SOURCE, cpu: SOURCE };

const BLOCK_BYTES: usize = 16;

/// The random number generator Philox4x32-10. It is not for cryptography.
///
/// It turns its seed and a counter into a block of 16 bytes. An array takes consecutive blocks,
/// lowest bits first, and the counter moves on to the next unused block. Uniform numbers are the
/// same on every device, and normal ones differ only by rounding.
///
/// ```
/// use oclet::algo::{self, Philox};
/// use oclet::{Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let (mut random, mut noise) = (Philox::new(42), queue.zeros::<f32>(10_000)?);
/// random.normal(&queue, &mut noise)?;
/// let variance = algo::dot(&queue, &noise, &noise)? / 10_000.0;
/// assert!((variance - 1.0).abs() < 0.05);
/// assert_eq!(random.counter(), 2_500);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Philox {
    key: u64,
    counter: u128,
}

impl Philox {
    /// A generator with the seed as its key, and a counter of zero.
    pub const fn new(seed: u64) -> Self {
        Self { key: seed, counter: 0 }
    }

    /// Moves to the start of one of the seed's streams, each of 2^64 blocks.
    ///
    /// Give each process or device of a job its own.
    #[must_use]
    pub const fn with_stream(self, stream: u64) -> Self {
        self.with_counter((stream as u128) << 64)
    }

    /// Moves to a block, for example to resume from a checkpoint.
    #[must_use]
    pub const fn with_counter(self, counter: u128) -> Self {
        Self { counter, ..self }
    }

    /// The number of the next block. Its upper half is the stream.
    pub const fn counter(&self) -> u128 {
        self.counter
    }

    /// Fills `output` with integers over the type's whole range, or with floats in `0.0..1.0`.
    ///
    /// The floats are multiples of 2^-24 in `f32`, and of 2^-53 in `f64`.
    #[track_caller]
    pub fn uniform<T: Number>(
        &mut self,
        queue: &Queue,
        output: &mut impl AsViewMut<T>,
    ) -> Result<()> {
        let distribution = if kind_of::<T>() == Kind::Float { "UNIFORM" } else { "INTEGERS" };
        self.generate(queue, distribution, output.as_view_mut()).at_caller()
    }

    /// Fills `output` from the normal distribution with mean 0 and variance 1.
    ///
    /// It uses the Box-Muller transform, whose tails end at 6.7 in `f32` and at 9.4 in `f64`.
    #[track_caller]
    pub fn normal<T: Float>(
        &mut self,
        queue: &Queue,
        output: &mut impl AsViewMut<T>,
    ) -> Result<()> {
        self.generate(queue, "NORMAL", output.as_view_mut()).at_caller()
    }

    fn generate<T: Number>(
        &mut self,
        queue: &Queue,
        distribution: &'static str,
        mut output: ViewMut<T>,
    ) -> Result<()> {
        let engine = Engine::of(queue)?;
        let recipe = Recipe::new(
            &RANDOM,
            engine.tiling(Task::Random, output.len())?,
            &"".into(),
            Form::Statements,
        )
        .with_type("element_t", T::LAYOUT)
        .define("ELEMENT_BYTES", size_of::<T>())
        .define(distribution, true);
        let kernels = engine.kernels(recipe)?;
        let blocks = kernels.runs(output.len().div_ceil(BLOCK_BYTES / size_of::<T>()));
        let counter = Ulong2::from([self.counter as u64, (self.counter >> 64) as u64]);
        let arguments = Arguments::over(blocks).value(output.len() as u64);
        let arguments = arguments.borrowed(&counter).value(self.key).writes(&mut output);
        // SAFETY: the kernel writes only the output's elements.
        unsafe { kernels.launch(queue, "generate", blocks.count, arguments) }?;
        self.counter = self.counter.wrapping_add(blocks.len as u128);
        Ok(())
    }
}
