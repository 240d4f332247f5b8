//! The order in which a pass goes through its whole lines.

use std::cmp::Reverse;

use crate::engine::{Axes, Geometry};

/// A batch axis, with its strides in the arrays that are read and written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BatchAxis {
    pub len: usize,
    pub source: isize,
    pub sink: isize,
}

/// The batch axes of a pass, the fastest last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Batch {
    pub axes: Axes<BatchAxis>,
    /// How many consecutive whole lines lie closer together than the elements of one, in the array
    /// that is read and in the one that is written.
    pub neighbours: [usize; 2],
}

impl Batch {
    /// Follows the memory of the sink, unless only the source has lines side by side. With
    /// `keeps_order`, the lines stay in row-major order.
    pub(super) fn new(source: &Geometry, sink: &Geometry, axis: usize, keeps_order: bool) -> Self {
        let is_inner = |array: &Geometry, other: usize| {
            (1..array.strides[axis].unsigned_abs()).contains(&array.strides[other].unsigned_abs())
        };
        let is_batch = |&other: &usize| other != axis && sink.shape[other] > 1;
        let mut order: Axes<usize> = (0..sink.shape.len()).filter(is_batch).collect();
        let has_inner = |array| order.iter().any(|&other| is_inner(array, other));
        let leader = if has_inner(source) && !has_inner(sink) { source } else { sink };
        if !keeps_order {
            // A repeated element is as good as a distant one.
            order.sort_by_key(|&other| {
                Reverse(leader.strides[other].unsigned_abs().wrapping_sub(1))
            });
        }
        let neighbours = [source, sink].map(|array| {
            let inner = order.iter().rev().take_while(|&&other| is_inner(array, other));
            inner.map(|&other| sink.shape[other]).product()
        });

        let mut axes = Axes::<BatchAxis>::default();
        for &other in order.iter() {
            let (len, source, sink) =
                (sink.shape[other], source.strides[other], sink.strides[other]);
            let spans = |stride: isize| stride.checked_mul(len as isize);
            match axes.last_mut() {
                Some(last)
                    if Some(last.source) == spans(source) && Some(last.sink) == spans(sink) =>
                {
                    *last = BatchAxis { len: last.len * len, source, sink };
                }
                _ => axes.push(BatchAxis { len, source, sink }),
            }
        }
        if axes.is_empty() {
            axes.push(BatchAxis { len: 1, source: 0, sink: 0 });
        }
        Self { axes, neighbours }
    }

    pub(super) fn lines(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    /// How many consecutive whole lines a pass takes before it moves on within them.
    pub(super) fn inner(&self) -> usize {
        self.neighbours[0].max(self.neighbours[1])
    }
}
