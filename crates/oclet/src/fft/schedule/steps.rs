//! Lists the passes of a transform, with the arrays between them.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use super::batch::Batch;
use super::route::Route;
use super::{Key, Layout};
use crate::Result;
use crate::engine::{Axes, Built, Geometry};
use crate::fft::pass::{Fit, Form, Job, Limits, Pass, Side, Twiddle};
use crate::fft::problem::Kind;

/// The memory that a step reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Input,
    Output,
    /// Scratch for an inverse real transform, whose other axes go first and must spare the input.
    Spectrum,
    /// Scratch between the passes along one axis.
    Work,
}

/// An array as a step sees it.
#[derive(Clone, Copy)]
pub(super) struct Port {
    pub place: Place,
    pub geometry: Geometry,
    form: Form,
}

/// One launch.
pub(super) struct Step {
    pub pass: Pass,
    pub program: OnceLock<Arc<Built<Fit>>>,
    pub source: Port,
    pub sink: Port,
    pub axis: usize,
    pub batch: Batch,
    /// The number of complex elements in a whole line, before any padding.
    pub length: usize,
    /// Whether an inverse transform conjugates what this step reads, and what it writes.
    pub conjugates: [bool; 2],
}

/// The lines of one pass along an axis.
struct Part {
    job: Job,
    len: usize,
    step: usize,
    twiddle: Twiddle,
}

impl Part {
    fn transform(len: usize, step: usize, twiddle: Twiddle) -> Self {
        Self { job: Job::Transform, len, step, twiddle }
    }

    /// Passes that join ever longer transforms, from consecutive ones of `done` elements.
    fn joining(done: usize, lens: impl Iterator<Item = usize>) -> impl Iterator<Item = Self> {
        lens.scan(done, |step, len| {
            Some(Self::transform(len, std::mem::replace(step, *step * len), Twiddle::Source))
        })
    }

    fn all_of(route: &Route) -> Vec<Self> {
        match route {
            Route::Direct(lens) => {
                let (len, later) = (lens[0], &lens[1..]);
                let mut first = Self::transform(len, later.iter().product(), Twiddle::Neither);
                if !later.is_empty() {
                    first.job = Job::Gather(later.to_vec());
                }
                [first].into_iter().chain(Self::joining(len, later.iter().copied())).collect()
            }
            // The spectrum is never sorted, so the way in is the way out, backwards.
            Route::Bluestein { outer, middle } => {
                let way_out = || Self::joining(*middle, outer.iter().copied());
                let mut parts: Vec<_> =
                    way_out().map(|part| Self { twiddle: Twiddle::Sink, ..part }).collect();
                parts.reverse();
                parts.push(Self {
                    job: Job::Filter,
                    ..Self::transform(*middle, 1, Twiddle::Neither)
                });
                parts.extend(way_out());
                parts
            }
        }
    }
}

struct Planner<'k> {
    key: &'k Key,
    limits: &'k Limits,
    steps: Vec<Step>,
}

/// The steps of a transform that is not empty.
pub(super) fn list(key: &Key, limits: &Limits) -> Result<Vec<Step>> {
    let problem = &key.problem;
    let (axis, others) = (problem.last_axis(), &problem.axes[..problem.axes.len() - 1]);
    // A real line of even length is transformed as a complex one of half that.
    let is_even = problem.shape[axis].is_multiple_of(2);
    let length = problem.shape[axis] / if is_even { 2 } else { 1 };
    let half = if is_even { Form::Folded } else { Form::Half };
    let port = |place, shape, layout: &Layout, is_real: bool| {
        let form = match (is_real, is_even) {
            (false, _) => Form::Complex,
            (true, false) => Form::Real,
            (true, true) if layout.has_aligned_pairs(axis) => Form::AlignedPairs,
            (true, true) => Form::Pairs,
        };
        Port { place, geometry: Geometry { shape, strides: layout.strides, start: 0 }, form }
    };
    let is = |kind| problem.kind == kind;
    let output = port(Place::Output, problem.output_shape(), &key.output, is(Kind::ComplexToReal));
    let input = key.input.as_ref().map_or(output, |layout| {
        port(Place::Input, problem.input_shape(), layout, is(Kind::RealToComplex))
    });

    let mut planner = Planner { key, limits, steps: Vec::new() };
    match problem.kind {
        Kind::Complex => planner.complex_axes(&problem.axes, input, output)?,
        Kind::RealToComplex => {
            planner.axis(axis, length, input, Port { form: half, ..output })?;
            planner.complex_axes(others, output, output)?;
        }
        Kind::ComplexToReal => {
            let mut spectrum = input;
            if !others.is_empty() {
                spectrum = scratch(Place::Spectrum, &input.geometry.shape, &output.geometry)?;
                planner.complex_axes(others, input, spectrum)?;
            }
            planner.axis(axis, length, Port { form: half, ..spectrum }, output)?;
        }
    }
    Ok(planner.steps)
}

/// A dense complex array whose axes are in the same order in memory as those of `model`.
fn scratch(place: Place, shape: &[usize], model: &Geometry) -> Result<Port> {
    let shape = Axes::shape(shape)?;
    let mut order: Axes<usize> = (0..shape.len()).collect();
    order.sort_by_key(|&axis| model.strides[axis].unsigned_abs());
    let (mut strides, mut stride) = (model.strides, 1);
    for &axis in order.iter() {
        strides[axis] = stride;
        stride *= shape[axis] as isize;
    }
    Ok(Port { place, geometry: Geometry { shape, strides, start: 0 }, form: Form::Complex })
}

impl Planner<'_> {
    fn batch(&self, axis: usize, source: &Port, sink: &Port) -> Batch {
        let is_fused = self.key.is_fused && source.place == Place::Input;
        Batch::new(&source.geometry, &sink.geometry, axis, is_fused)
    }

    fn route(&self, axis: usize, length: usize, source: &Port, sink: &Port) -> Route {
        Route::choose(length, self.batch(axis, source, sink).inner(), self.limits)
    }

    fn complex_axes(&mut self, axes: &[usize], mut source: Port, sink: Port) -> Result<()> {
        let shape = sink.geometry.shape;
        // Several passes need no scratch while there are two arrays, so such an axis goes first.
        let mut axes = axes.to_vec();
        axes.sort_by_cached_key(|&axis| {
            (self.route(axis, shape[axis], &source, &sink).is_single_pass(), Reverse(axis))
        });
        for axis in axes {
            self.axis(axis, shape[axis], source, sink)?;
            source = sink;
        }
        Ok(())
    }

    /// Adds the steps that transform `length` complex elements along an axis.
    fn axis(&mut self, axis: usize, length: usize, mut source: Port, mut sink: Port) -> Result<()> {
        let route = self.route(axis, length, &source, &sink);
        let unfolds_apart = sink.form == Form::Folded && !route.is_single_pass();
        if unfolds_apart {
            sink.form = Form::Complex;
        }
        let parts = Part::all_of(&route);
        let last = parts.len() - 1;
        let whole = parts[last].len * parts[last].step;
        let is_padded = whole > length;

        // After the first pass all work in place: in the sink itself, if that has the room.
        let mut between = sink;
        if is_padded || source.place == sink.place || [Form::Real, Form::Half].contains(&sink.form)
        {
            let mut shape = sink.geometry.shape;
            shape[axis] = whole;
            between = scratch(Place::Work, &shape, &sink.geometry)?;
        }
        for (index, part) in parts.into_iter().enumerate() {
            let target = if index == last { sink } else { between };
            let ends = [index == 0, index == last];
            let mut step = self.step(axis, [length, whole], part, source, target);
            [step.pass.source.chirps, step.pass.sink.chirps] =
                ends.map(|is_end| is_padded && is_end);
            step.conjugates = ends.map(|is_end| is_end || !is_padded);
            self.steps.push(step);
            source = target;
        }
        if unfolds_apart {
            let part = Part { job: Job::Unfold, ..Part::transform(1, 1, Twiddle::Neither) };
            self.steps.push(self.step(axis, [length, length / 2 + 1], part, sink, sink));
        }
        Ok(())
    }

    fn step(&self, axis: usize, lengths: [usize; 2], part: Part, source: Port, sink: Port) -> Step {
        let ([length, whole], Part { job, len, step, twiddle }) = (lengths, part);
        let batch = self.batch(axis, &source, &sink);
        let side = |port: &Port, neighbours: usize, step: usize| Side {
            form: port.form,
            is_across: step > 1 || (if len == whole { neighbours } else { batch.inner() }) > 1,
            is_dense: port.geometry.strides[axis] == 1,
            chirps: false,
        };
        let sink_step = if matches!(job, Job::Gather(_)) { 1 } else { step };
        let sides =
            [side(&source, batch.neighbours[0], step), side(&sink, batch.neighbours[1], sink_step)];
        let is_far = |port: &Port| {
            port.geometry.reach().is_some_and(|(lowest, highest)| highest - lowest >= 1 << 30)
        };
        // `chirp` in numbers.cl multiplies a position by a few periods.
        let longest = if whole > length { 1 << 26 } else { 1 << 28 };
        let pass = Pass {
            job,
            is_double: self.key.problem.is_double,
            len,
            whole,
            step,
            twiddle,
            source: sides[0],
            sink: sides[1],
            rank: batch.axes.len(),
            has_inner: len < whole && batch.inner() > 1,
            most_neighbours: batch.inner().saturating_mul(step).min(32).next_power_of_two(),
            is_wide: is_far(&source) || is_far(&sink) || whole >= longest,
            settings: self.key.settings[usize::from(sides.iter().any(|side| side.is_across))],
        };
        let (program, conjugates) = (OnceLock::new(), [false; 2]);
        Step { pass, program, source, sink, axis, batch, length, conjugates }
    }
}
