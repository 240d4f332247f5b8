//! The vertices whose elements are in memory.

use super::graph::{Graph, QuickMap};
use crate::array::expr::{Node, Op};
use crate::engine::{Operand, OperandMut};
use crate::{AsView, AsViewMut, Buffer, Queue, Result};

/// Row-major memory for the elements of a node.
pub(super) enum Place<'a> {
    Temporary(Buffer<u8>),
    /// An array that the caller wants the node in.
    Result(OperandMut<'a>),
}

impl Place<'_> {
    /// # Safety
    ///
    /// No element is read before it has been written.
    pub(super) unsafe fn temporary(queue: &Queue, node: &Node) -> Result<Self> {
        let bytes = node.shape.elements().saturating_mul(node.element.size());
        // SAFETY: the caller's promise.
        let buffer = unsafe { queue.uninit(bytes) };
        let purpose = || format!("a temporary array of the shape {:?}", node.shape);
        buffer.map(Self::Temporary).map_err(|error| error.with_details(purpose()))
    }

    pub(super) fn readable(&self, node: &Node) -> Operand<'_> {
        match self {
            Self::Temporary(buffer) => {
                Operand::row_major(buffer.as_view(), node.element, node.shape)
                    .expect("it was made for the node")
            }
            Self::Result(operand) => operand.as_operand(),
        }
    }

    pub(super) fn writable(&mut self, node: &Node) -> OperandMut<'_> {
        match self {
            Self::Temporary(buffer) => {
                OperandMut::row_major(buffer.as_view_mut(), node.element, node.shape)
                    .expect("it was made for the node")
            }
            Self::Result(operand) => operand.reborrow(),
        }
    }
}

/// The stored vertices that have been computed, and are still needed.
#[derive(Default)]
pub(super) struct Stored<'a>(pub QuickMap<usize, Place<'a>>);

impl Stored<'_> {
    /// The vertex's elements, if they are in memory.
    pub(super) fn operand<'s>(&'s self, graph: &'s Graph, vertex: usize) -> Option<Operand<'s>> {
        let node = graph[vertex].node;
        match (self.0.get(&vertex), &node.op) {
            (Some(place), _) => Some(place.readable(node)),
            (None, Op::Read(operand)) => Some(*operand.get()),
            (None, _) => None,
        }
    }
}
