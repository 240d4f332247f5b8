//! Launches the steps of a schedule.

use std::thread;

use super::Schedule;
use super::launch::{Filter, Scaling, Source, launch};
use super::steps::{Place, Port, Step};
use crate::array::Feed;
use crate::engine::{ElementType, Engine, Operand, OperandMut};
use crate::fft::pass::Job;
use crate::{AsViewMut, Buffer, DeviceClass, Queue, Result};

/// What a transform reads.
#[derive(Clone, Copy)]
pub(in crate::fft) enum Input<'a> {
    /// The output.
    InPlace,
    Strided(Operand<'a>),
    /// Its lines are along the schedule's `axis_to_feed`.
    Fused(&'a Feed<'a>),
}

/// The memory between steps. It grows to what a schedule needs.
#[derive(Debug, Default)]
pub(in crate::fft) struct Scratch {
    spectrum: Option<Buffer<u8>>,
    work: Option<Buffer<u8>>,
}

/// The arrays of one transform.
struct Arrays<'a> {
    input: Input<'a>,
    output: OperandMut<'a>,
    scratch: &'a mut Scratch,
    complex: ElementType,
}

impl Scratch {
    pub(in crate::fft) fn bytes(&self) -> usize {
        [&self.spectrum, &self.work].into_iter().flatten().map(Buffer::len).sum()
    }
}

/// # Safety
///
/// No byte is read before it has been written.
unsafe fn allocate(queue: &Queue, bytes: usize, purpose: &str) -> Result<Buffer<u8>> {
    // SAFETY: the caller's promise.
    let buffer = unsafe { queue.uninit(bytes) };
    buffer.map_err(|error| error.with_details(format!("the transform's {purpose}")))
}

impl Schedule {
    /// Gets the scratch, the programs and the filters. It needs no array, and changes none.
    pub(in crate::fft) fn prepare(
        &self,
        engine: &Engine,
        scratch: &mut Scratch,
        feed: Option<&Feed>,
    ) -> Result<()> {
        // Filters come first, so that their scratch is free again before the transform gets its own.
        self.build_side_by_side(engine, feed);
        for (index, step) in self.steps.iter().enumerate() {
            step.program(engine, step.feed(feed))?;
            if step.pass.job == Job::Filter && self.filters[index].get().is_none() {
                let filter = self.make_filter(engine, index)?;
                self.filters[index].get_or_init(|| filter);
            }
        }
        let Scratch { spectrum, work } = scratch;
        for (place, buffer) in [(Place::Spectrum, spectrum), (Place::Work, work)] {
            let bytes = self.scratch_bytes(place);
            if buffer.as_ref().map_or(0, Buffer::len) < bytes {
                *buffer = None;
                // SAFETY: a step reads only the scratch that the one before it wrote.
                *buffer = Some(unsafe { allocate(engine.queue, bytes, "scratch") }?);
            }
        }
        Ok(())
    }

    /// Builds the missing programs into the engine's cache, with a thread for each. One that fails
    /// here is tried again by the caller, who reports the error.
    fn build_side_by_side(&self, engine: &Engine, feed: Option<&Feed>) {
        let missing = || self.steps.iter().filter(|step| step.program.get().is_none());
        // A step that is fed keeps no program, so it always counts as missing. Oclgrind is not
        // thread-safe.
        if missing().count() < 2 || engine.queue.device().class() == DeviceClass::Simulator {
            return;
        }
        thread::scope(|scope| {
            for step in missing() {
                // Compilers recurse deeply.
                let thread = thread::Builder::new().stack_size(16 << 20);
                let form = step.feed(feed);
                drop(thread.spawn_scoped(scope, move || step.build(engine, form).is_ok()));
            }
        });
    }

    /// Runs the chirp through the steps up to the one that filters, which leaves its spectrum in
    /// the very order in which that step will want it.
    ///
    /// Every queue of the context may use the filter, so it must not depend on what the caller's
    /// queue is waiting for. It is made on a queue of its own, and is complete when this returns.
    fn make_filter(&self, engine: &Engine, filtering: usize) -> Result<Buffer<u8>> {
        let queue =
            Queue::builder(engine.queue.device()).context(engine.queue.context()).build()?;
        let mut own = Engine::of(&queue)?;
        own.path = engine.path;
        let bytes = self.scratch_bytes(Place::Work);
        // SAFETY: a step reads only the scratch that the one before it wrote.
        let mut scratch = Some(unsafe { allocate(&queue, bytes, "scratch") }?);
        let steps = &self.steps[..=filtering];
        let first =
            steps.iter().rposition(|step| step.pass.source.chirps).expect("there is a way in");
        let bytes = self.bytes_of(steps[filtering].pass.whole);
        // SAFETY: the last of these steps writes all of it, and none of them reads it.
        let mut filter = unsafe { allocate(&queue, bytes, "filter") }?;
        let complex = self.key.problem.complex_type();
        for step in &steps[first..] {
            let work = view(&mut scratch, complex, &step.sink)?;
            // SAFETY: a pass in place reads each element before it writes it.
            let source = Source::Array(unsafe { work.alias() }.into_operand());
            let scaling = Scaling { is_inverse: false, factor: 1.0 };
            // SAFETY: the step was planned for `work`. The first one does not read its source.
            unsafe { launch(&own, step, source, work, Filter::Makes(&mut filter), scaling) }?;
        }
        queue.finish()?;
        Ok(filter)
    }

    /// Enqueues the transform. Whatever can run short is got before any array is written.
    ///
    /// # Safety
    ///
    /// The arrays have the types, the shapes and the layouts of the schedule's key.
    pub(in crate::fft) unsafe fn run(
        &self,
        engine: &Engine,
        input: Input,
        mut output: OperandMut,
        scratch: &mut Scratch,
        scaling: Scaling,
    ) -> Result<()> {
        let feed = if let Input::Fused(feed) = input { Some(feed) } else { None };
        self.prepare(engine, scratch, feed)?;
        let complex = self.key.problem.complex_type();
        let mut arrays = Arrays { input, output: output.reborrow(), scratch, complex };
        for (index, (step, filter)) in self.steps.iter().zip(&self.filters).enumerate() {
            let factor = if index + 1 == self.steps.len() { scaling.factor } else { 1.0 };
            let filter = filter.get().map_or(Filter::Absent, Filter::Reads);
            let (source, sink) = arrays.of(step)?;
            // SAFETY: by the caller's promise, these are the arrays that the step was planned for.
            unsafe { launch(engine, step, source, sink, filter, Scaling { factor, ..scaling }) }?;
        }
        Ok(())
    }
}

fn view<'a>(
    buffer: &'a mut Option<Buffer<u8>>,
    complex: ElementType,
    port: &Port,
) -> Result<OperandMut<'a>> {
    let buffer = buffer.as_mut().expect("the scratch was prepared");
    OperandMut::new(buffer.as_view_mut(), complex, port.geometry)
}

impl Arrays<'_> {
    /// What a step reads, and what it writes.
    fn of(&mut self, step: &Step) -> Result<(Source<'_>, OperandMut<'_>)> {
        let Scratch { spectrum, work } = self.scratch;
        let (mut output, mut spectrum, mut work) =
            (Some(&mut self.output), Some(spectrum), Some(work));
        let mut take = |port: &Port| {
            let taken = match port.place {
                Place::Input => None,
                Place::Output => output.take().map(|output| Ok(output.reborrow())),
                Place::Spectrum => spectrum.take().map(|buffer| view(buffer, self.complex, port)),
                Place::Work => work.take().map(|buffer| view(buffer, self.complex, port)),
            };
            taken.transpose()
        };
        let sink = take(&step.sink)?.expect("no step writes the input");
        let is_input = step.source.place == Place::Input;
        let source = match (take(&step.source)?, self.input) {
            (Some(source), _) => Source::Array(source.into_operand()),
            (None, Input::Strided(input)) if is_input => Source::Array(input),
            (None, Input::Fused(feed)) if is_input => Source::Expression(feed),
            // SAFETY: in a pass in place, one group reads a line, waits, and then writes it.
            (None, _) => Source::Array(unsafe { sink.alias() }.into_operand()),
        };
        Ok((source, sink))
    }
}
