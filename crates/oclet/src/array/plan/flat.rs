//! A shortcut for the commonest expression: a few functions of scalars and of row-major arrays that
//! have the result's shape. On small arrays, planning it in full would take longer than its kernel.

use crate::Queue;
use crate::array::expr::{Node, Op};
use crate::array::kernels::{Action, Job, Role, Scope, Stream, Strides};
use crate::engine::{Axes, ElementType, Geometry, OperandMut};

/// The most nodes, each counted once for each use. So few always fit in one kernel.
const MOST_NODES: usize = 32;

/// Whether the shortcut applies. It never does to an expression that would be refused.
pub(super) fn applies(queue: &Queue, node: &Node, result: &Geometry) -> bool {
    result.is_row_major()
        && result.shape.elements() > 1
        && is_flat(queue, node, &result.shape, &mut { MOST_NODES })
}

fn is_flat(queue: &Queue, node: &Node, shape: &Axes<usize>, room: &mut usize) -> bool {
    let Some(left) = room.checked_sub(1) else { return false };
    *room = left;
    let is_plain = match &node.op {
        Op::Read(operand) => {
            node.shape == *shape
                && node.element != ElementType::Bool
                && operand.get().geometry().is_row_major()
                && operand.get().check_context(queue).is_ok()
                && node.element.require(queue.device()).is_ok()
        }
        Op::Scalar(_) | Op::Apply(_) => node.element.require(queue.device()).is_ok(),
        _ => false,
    };
    is_plain && node.inputs.iter().all(|input| is_flat(queue, input, shape, room))
}

/// The job of an expression that the shortcut [`applies`] to. It runs over one axis.
pub(super) fn job<'a>(node: &'a Node, result: OperandMut<'a>) -> Job<'a> {
    let mut job = Job::new([result.geometry().shape.elements()].into_iter().collect());
    let value = step(&mut job, node, &mut Vec::new());
    job.write(value, Role::Write, Strides::new(&[1]), result);
    job
}

fn step<'a>(job: &mut Job<'a>, node: &'a Node, scalars: &mut Vec<(&'a Node, u16)>) -> u16 {
    match &node.op {
        Op::Read(operand) => {
            job.load(Stream::memory(Role::Read, Strides::new(&[1]), *operand.get()), Scope::Body)
        }
        Op::Scalar(bits) => match scalars.iter().find(|(known, _)| std::ptr::eq(*known, node)) {
            Some(&(_, known)) => known,
            None => {
                scalars.push((node, job.scalar(node.element, *bits)));
                scalars[scalars.len() - 1].1
            }
        },
        Op::Apply(function) => {
            let inputs: Axes<_> =
                node.inputs.iter().map(|input| step(job, input, scalars)).collect();
            job.step_once(Action::Apply(*function), node.element, &inputs)
        }
        _ => unreachable!("the expression is flat"),
    }
}
