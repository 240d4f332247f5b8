//! Launches one step.

use std::f64::consts::FRAC_PI_4;
use std::sync::Arc;

use super::steps::{Place, Step};
use crate::array::{Feed, FeedForm};
use crate::engine::{Arguments, Built, Engine, Operand, OperandMut};
use crate::fft::pass::{FedPass, Fit};
use crate::{Buffer, KernelArg, Result};

/// What a step reads.
pub(super) enum Source<'a> {
    Array(Operand<'a>),
    Expression(&'a Feed<'a>),
}

/// What a step does with a filter that is in a buffer.
pub(super) enum Filter<'a> {
    Absent,
    Reads(&'a Buffer<u8>),
    /// It works on the chirp, in place of the first whole line, and ignores the rest.
    Makes(&'a mut Buffer<u8>),
}

/// The direction of a transform, and the factor of its result.
#[derive(Clone, Copy)]
pub(in crate::fft) struct Scaling {
    pub is_inverse: bool,
    pub factor: f64,
}

impl Step {
    /// The form of the transform's expression, if this is the step that computes it.
    pub(super) fn feed<'f>(&self, feed: Option<&'f Feed>) -> Option<&'f FeedForm> {
        feed.filter(|_| self.source.place == Place::Input).map(Feed::form)
    }

    pub(super) fn build(
        &self,
        engine: &Engine,
        feed: Option<&FeedForm>,
    ) -> Result<Arc<Built<Fit>>> {
        match feed {
            Some(feed) => engine.program(&FedPass(self.pass.clone(), feed.clone())),
            None => engine.program(&self.pass),
        }
    }

    /// The program, with its tables on the device. The step keeps the one that reads an array.
    pub(super) fn program(
        &self,
        engine: &Engine,
        feed: Option<&FeedForm>,
    ) -> Result<Arc<Built<Fit>>> {
        if let (Some(program), None) = (self.program.get(), feed) {
            return Ok(program.clone());
        }
        let program = self.build(engine, feed)?;
        program.fit.tables(engine.queue)?;
        if feed.is_none() {
            self.program.get_or_init(|| program.clone());
        }
        Ok(program)
    }
}

/// # Safety
///
/// The source and the sink have the types and the strides that the step was planned for, and at
/// least its shapes. A filter has a whole padded line.
pub(super) unsafe fn launch(
    engine: &Engine,
    step: &Step,
    source: Source,
    sink: OperandMut,
    filter: Filter,
    scaling: Scaling,
) -> Result<()> {
    let Step { pass, batch, length, .. } = step;
    let feed = if let Source::Expression(feed) = source { Some(feed.form()) } else { None };
    let program = step.program(engine, feed)?;
    let tables = program.fit.tables(engine.queue)?;
    let doubles = [FRAC_PI_4 / *length as f64, scaling.factor];
    let floats = doubles.map(|number| number as f32);
    let makes_filter = matches!(filter, Filter::Makes(_));
    let [conjugates_source, conjugates_sink] =
        step.conjugates.map(|may| u32::from(may && scaling.is_inverse));
    let flags = conjugates_source | conjugates_sink << 1 | u32::from(makes_filter) << 2;
    let (whole_lines, inner) = if makes_filter { (1, 1) } else { (batch.lines(), batch.inner()) };
    let lines = whole_lines * (pass.whole / pass.len);

    let mut arguments = Arguments::default().writes_strided(sink);
    arguments = match tables {
        Some(tables) => arguments.reads(tables),
        None => arguments.absent(),
    };
    arguments = match filter {
        Filter::Absent => arguments.absent().absent(),
        Filter::Reads(filter) => arguments.reads(filter).absent(),
        Filter::Makes(filter) => arguments.absent().writes(filter),
    };
    arguments =
        arguments.value(flags).value(*length as u32).value(lines as u64).value(inner as u64);
    for (double, float) in doubles.iter().zip(&floats) {
        arguments =
            arguments.borrowed(if pass.is_double { double as &dyn KernelArg } else { float });
    }
    let strides = [&step.source, &step.sink].map(|port| port.geometry.strides[step.axis]);
    let axes = batch.axes.iter().flat_map(|axis| [axis.len as isize, axis.source, axis.sink]);
    for number in strides.into_iter().chain(axes) {
        arguments = arguments.value(number as u64);
    }
    arguments = match source {
        Source::Array(array) => arguments.reads_strided(&array),
        Source::Expression(feed) => feed.add_to(arguments),
    };
    let groups = [lines.div_ceil(program.fit.lines_in_group)];
    // SAFETY: these are the `PARAMETERS` of lines.cl. The kernel keeps to the batch's indices and
    // to positions within a whole line, all of which the caller has promised are in the arrays.
    unsafe { program.launch(engine.queue, "transform", groups, arguments) }
}
