//! A *schedule* is the list of launches for one transform of arrays in one layout.

mod batch;
mod cache;
mod launch;
mod route;
mod run;
mod steps;

use std::sync::{Arc, OnceLock};

pub(super) use self::launch::Scaling;
pub(super) use self::run::{Input, Scratch};
use self::steps::{Place, Step};
use super::pass::{Job, Limits, Settings};
use super::problem::Problem;
use super::tuning;
use crate::engine::{Axes, Engine, Geometry, Operand, Path};
use crate::{Buffer, Result};

/// What a schedule needs to know of an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Layout {
    /// An axis of length 1 has a stride of 0.
    strides: Axes<isize>,
    /// Whether its first element is aligned for an access of two.
    starts_on_pair: bool,
}

impl Layout {
    pub(super) fn of(operand: &Operand) -> Self {
        let starts_on_pair = operand.is_aligned_to(2 * operand.element().size());
        Self { strides: operand.geometry().strides, starts_on_pair }
    }

    /// That of a whole array.
    pub(super) fn row_major(shape: Axes<usize>) -> Self {
        let strides = Geometry::row_major(shape).strides;
        let stride = |axis: usize| if shape[axis] == 1 { 0 } else { strides[axis] };
        Self { strides: (0..shape.len()).map(stride).collect(), starts_on_pair: true }
    }

    fn has_aligned_pairs(&self, axis: usize) -> bool {
        let suits = |(other, stride): (usize, &isize)| match other == axis {
            true => *stride == 1,
            false => stride % 2 == 0,
        };
        self.starts_on_pair && self.strides.iter().enumerate().all(suits)
    }
}

/// All that decides a schedule on one device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    problem: Problem,
    /// There is none in a transform in place.
    input: Option<Layout>,
    /// Whether the input is an expression, which the first pass computes.
    is_fused: bool,
    output: Layout,
    path: Path,
    /// For passes along lines, and across them.
    settings: [Settings; 2],
}

impl Key {
    pub(super) fn new(
        engine: &Engine,
        problem: Problem,
        input: Option<Layout>,
        output: Layout,
    ) -> Result<Self> {
        let settings = tuning::settings(engine, problem.is_double)?;
        Ok(Self { problem, input, is_fused: false, output, path: engine.path, settings })
    }

    /// For an input that is an expression.
    pub(super) fn fused(engine: &Engine, problem: Problem, output: Layout) -> Result<Self> {
        let input = Layout { starts_on_pair: false, ..Layout::row_major(problem.input_shape()) };
        Ok(Self { is_fused: true, ..Self::new(engine, problem, Some(input), output)? })
    }
}

pub(super) struct Schedule {
    pub key: Key,
    steps: Vec<Step>,
    /// For each step, the filter that it reads from a buffer, once that has been made.
    filters: Vec<OnceLock<Buffer<u8>>>,
}

impl Schedule {
    /// Makes the schedule, unless the context still has it.
    pub(super) fn get(engine: &Engine, key: Key) -> Result<Arc<Self>> {
        cache::get_or_make(engine.queue, &key, || {
            let problem = &key.problem;
            problem.complex_type().require(engine.queue.device())?;
            let steps = match problem.shape.contains(&0) {
                true => Vec::new(),
                false => steps::list(&key, &Limits::of(&engine.target(), problem.is_double))?,
            };
            Ok(Self { key, filters: steps.iter().map(|_| OnceLock::new()).collect(), steps })
        })
    }

    /// The axis of the first pass, if that has room for the arguments of an expression. OpenCL
    /// promises 1,024 bytes for all.
    pub(super) fn axis_to_feed(&self) -> Option<usize> {
        self.steps.first().filter(|step| step.pass.rank <= 2).map(|step| step.axis)
    }

    /// The size of that many complex numbers. One that overflows is still too large to allocate.
    fn bytes_of(&self, elements: usize) -> usize {
        elements.saturating_mul(self.key.problem.complex_type().size())
    }

    /// The device memory that the schedule holds on to.
    fn filter_bytes(&self) -> usize {
        let filtering = self.steps.iter().filter(|step| step.pass.job == Job::Filter);
        self.bytes_of(filtering.map(|step| step.pass.whole).sum())
    }

    fn scratch_bytes(&self, place: Place) -> usize {
        let writing = self.steps.iter().filter(|step| step.sink.place == place);
        self.bytes_of(writing.map(|step| step.sink.geometry.shape.elements()).max().unwrap_or(0))
    }
}
