//! Takes a transform's arrays to the schedule that suits them.

use std::fmt;
use std::sync::Arc;

use super::Norm;
use super::problem::Problem;
use super::schedule::{Input, Key, Layout, Schedule, Scratch};
use crate::array::{ArrayViewMut, Expr, Feed, Value};
use crate::engine::Engine;
use crate::{Error, Queue, Result};

/// How many layouts a plan stays ready for, whatever the context's cache drops.
const MOST_SCHEDULES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Forward,
    Inverse,
}

/// A queue, with the schedules and the scratch of the transforms that have run on it.
pub(super) struct Runner {
    queue: Queue,
    norm: Norm,
    schedules: Vec<Arc<Schedule>>,
    scratch: Scratch,
}

impl Runner {
    pub(super) fn new(queue: &Queue, norm: Norm) -> Self {
        Self { queue: queue.clone(), norm, schedules: Vec::new(), scratch: Scratch::default() }
    }

    fn schedule(&mut self, engine: &Engine, key: Key) -> Result<Arc<Schedule>> {
        if let Some(schedule) = self.schedules.iter().find(|schedule| schedule.key == key) {
            return Ok(schedule.clone());
        }
        let schedule = Schedule::get(engine, key)?;
        self.schedules.truncate(MOST_SCHEDULES - 1);
        self.schedules.insert(0, schedule.clone());
        Ok(schedule)
    }

    /// Gets ready for a transform from one whole array to another.
    pub(super) fn prepare(&mut self, problem: Problem) -> Result<()> {
        let queue = self.queue.clone();
        let engine = Engine::of(&queue)?;
        let [input, output] =
            [problem.input_shape(), problem.output_shape()].map(Layout::row_major);
        let schedule = self.schedule(&engine, Key::new(&engine, problem, Some(input), output)?)?;
        schedule.prepare(&engine, &mut self.scratch, None)
    }

    /// The types of the elements are those of the problem.
    pub(super) fn transform<I: Value, O: Value>(
        &mut self,
        problem: Problem,
        direction: Direction,
        input: Expr<I>,
        output: ArrayViewMut<O>,
    ) -> Result<()> {
        check_shape("input", input.shape()?, &problem.input_shape())?;
        check_shape("output", output.shape(), &problem.output_shape())?;
        let (queue, output) = (self.queue.clone(), output.into_operand());
        let (engine, layout) = (Engine::of(&queue)?, Layout::of(&output.as_operand()));
        let scaling = self.norm.scaling(direction, problem.points());

        if input.as_view().is_none() && input.is_cheap() {
            let schedule = self.schedule(&engine, Key::fused(&engine, problem, layout)?)?;
            if let Some(axis) = schedule.axis_to_feed() {
                // SAFETY: the key was made for this output and an expression of this shape.
                return Feed::with(&queue, &input, axis, |feed| unsafe {
                    schedule.run(&engine, Input::Fused(feed), output, &mut self.scratch, scaling)
                });
            }
        }
        let input = input.to_strided(&queue)?;
        let input = input.operand();
        let key = Key::new(&engine, problem, Some(Layout::of(&input)), layout)?;
        let schedule = self.schedule(&engine, key)?;
        // SAFETY: the key was made from these arrays, whose shapes and types are the problem's.
        unsafe { schedule.run(&engine, Input::Strided(input), output, &mut self.scratch, scaling) }
    }

    /// The problem is complex, and of the type of the elements.
    pub(super) fn in_place<T: Value>(
        &mut self,
        problem: Problem,
        direction: Direction,
        data: ArrayViewMut<T>,
    ) -> Result<()> {
        check_shape("data", data.shape(), &problem.shape)?;
        let (queue, data) = (self.queue.clone(), data.into_operand());
        let engine = Engine::of(&queue)?;
        let key = Key::new(&engine, problem, None, Layout::of(&data.as_operand()))?;
        let scaling = self.norm.scaling(direction, problem.points());
        let schedule = self.schedule(&engine, key)?;
        // SAFETY: the key was made from this array, whose shape and type are the problem's.
        unsafe { schedule.run(&engine, Input::InPlace, data, &mut self.scratch, scaling) }
    }

    pub(super) fn scratch_bytes(&self) -> usize {
        self.scratch.bytes()
    }

    pub(super) fn describe(
        &self,
        f: &mut fmt::Formatter<'_>,
        name: &str,
        problem: &Problem,
    ) -> fmt::Result {
        f.debug_struct(name)
            .field("shape", &problem.shape)
            .field("axes", &problem.axes)
            .field("norm", &self.norm)
            .finish_non_exhaustive()
    }
}

fn check_shape(role: &str, given: &[usize], wanted: &[usize]) -> Result<()> {
    if given != wanted {
        let message = format!("the plan's {role} has the shape {wanted:?}, not {given:?}");
        return Err(Error::invalid(message));
    }
    Ok(())
}
