//! Fuses an expression into a kernel of another module.

use super::expr::{Function, Op};
use super::kernels::{Form, Job, feed_source};
use super::reindex::check_axis;
use super::{Expr, Value, plan};
use crate::engine::{Arguments, Axes, Engine, Path};
use crate::{ProgramBuilder, Queue, Result};

/// An expression that a kernel reads as lines along one axis.
///
/// The lines are numbered in row-major order of the other axes. The kernel ends its parameters with
/// `FEED_PARAMETERS`, and calls `feed(line, position FEED_ARGUMENTS)` for each element that it
/// needs. Both indices must be in range. The call gives the element's C type.
pub(crate) struct Feed<'a> {
    job: Job<'a>,
    form: FeedForm,
}

/// The part of a [`Feed`] that belongs in a program's description.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FeedForm(Form);

impl<'a> Feed<'a> {
    /// Enqueues whatever cannot be fused, and lends the rest. The expression must not be empty.
    ///
    /// The feed takes up to about 850 bytes of a kernel's arguments.
    pub(crate) fn with<T: Value, R>(
        queue: &Queue,
        expr: &Expr<T>,
        axis: usize,
        consume: impl FnOnce(&Feed) -> Result<R>,
    ) -> Result<R> {
        let node = expr.term.node()?;
        check_axis(&node.shape, axis)?;
        let is_cpu = Engine::of(queue)?.path == Path::Cpu;
        plan::with_job(queue, node, |mut job| {
            let others: Axes<_> = (0..node.shape.len()).filter(|&other| other != axis).collect();
            job.arrange(&[&others, &[axis]], is_cpu);
            consume(&Feed { form: FeedForm(job.form()), job })
        })
    }

    pub(crate) fn form(&self) -> &FeedForm {
        &self.form
    }

    /// Adds what `FEED_PARAMETERS` declares.
    pub(crate) fn add_to<'b>(&'b self, arguments: Arguments<'b>) -> Arguments<'b> {
        self.job.inputs(self.job.divisors(arguments, &self.job.lens))
    }
}

impl<T: Value> Expr<'_, T> {
    /// Whether a kernel can hold a copy of it for each of some dozens of elements, and still
    /// compile quickly.
    pub(crate) fn is_cheap(&self) -> bool {
        let mut nodes = Vec::from_iter(self.term.node());
        let (mut visited, mut cost) = (0, 0);
        while let Some(&node) = nodes.get(visited).filter(|_| cost <= 50) {
            visited += 1;
            cost += match node.op {
                Op::Apply(Function::Slow(_)) | Op::Snippet(_) => 12,
                _ => 1,
            };
            // What these read is computed by other kernels.
            if matches!(node.op, Op::Reshape | Op::Reduce { .. } | Op::RunningSum { .. } | Op::Sort)
            {
                continue;
            }
            for input in &node.inputs {
                if !nodes.iter().any(|known| std::sync::Arc::ptr_eq(known, input)) {
                    nodes.push(input);
                }
            }
        }
        cost <= 50
    }
}

impl FeedForm {
    /// Adds `feed` to a program, after the engine's prelude. It leaves no other macro defined.
    pub(crate) fn add_to(&self, builder: ProgramBuilder) -> ProgramBuilder {
        builder.source("<feed>", feed_source(&self.0))
    }
}
