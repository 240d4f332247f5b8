//! The methods that put elements in order.

use super::Function::{Add, Eq, Mul};
use super::{Expr, Op, Receiver, Term};
use crate::Result;
use crate::array::reindex::{Reindex, check_axis};
use crate::array::{Float, Real, Value};
use crate::engine::ElementType;

/// The methods of arrays, views and expressions that order elements. They have NumPy's meanings.
///
/// NaN comes after every number, whatever its sign. Each method gives an expression, and leaves the
/// array alone. The sorted elements are stored in memory, and for `argsort_axis` so are their
/// positions. A sort takes scratch memory for one more copy of all that, and 8 bytes for each line
/// along the axis. [`explain`](crate::array::Evaluate::explain) omits the sort's own kernels.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [2, 3], &[7.0f32, 1.0, 4.0, 0.0, 9.0, 3.0])?;
/// assert_eq!(x.sort_axis(1).to_vec(&queue)?, [1.0, 4.0, 7.0, 0.0, 3.0, 9.0]);
/// assert_eq!(x.median_axis(1).to_vec(&queue)?, [4.0, 3.0]);
/// # oclet::Result::<()>::Ok(())
/// ```
pub trait Sorting<'a, T: Value>: Receiver<'a, T> {
    /// The elements in ascending order along an axis. `-0.0` comes before `0.0`, and each NaN
    /// becomes a plain one.
    #[track_caller]
    fn sort_axis(self, axis: usize) -> Expr<'a, T>
    where
        T: Real,
    {
        Expr::new(self.into_expr().term.along(axis, |rows| Ok(rows.sorted_rows())))
    }

    /// The positions along an axis that would sort it. Equal elements keep their order, and for that
    /// both zeros count as equal, as do all NaNs.
    #[track_caller]
    fn argsort_axis(self, axis: usize) -> Expr<'a, u64>
    where
        T: Real,
    {
        Expr::new(self.into_expr().term.along(axis, Term::sorting_positions))
    }

    /// The middle element in sorted order, or the mean of the middle two, over one axis, which goes.
    /// It is NaN if any element is, or if there is none.
    #[track_caller]
    fn median_axis(self, axis: usize) -> Expr<'a, T>
    where
        T: Float,
    {
        let term = self.into_expr().term;
        Expr::new(Term::derive(&[&term], |_| term.with_last(axis)?.row_medians()))
    }

    /// [`median_axis`](Self::median_axis) over all axes.
    #[track_caller]
    fn median(self) -> Expr<'a, T>
    where
        T: Float,
    {
        let term = self.into_expr().term;
        Expr::new(Term::derive(&[&term], |nodes| {
            term.reshaped(&[nodes[0].shape.elements()])?.row_medians()
        }))
    }
}

impl<'a, T: Value, R: Receiver<'a, T>> Sorting<'a, T> for R {}

/// A *row* lies along the last axis.
impl Term {
    /// Moves an axis to the end.
    fn with_last(&self, axis: usize) -> Result<Self> {
        self.reindexed(|shape| {
            check_axis(shape, axis)?;
            let others = (0..shape.len()).filter(|&other| other != axis);
            Reindex::permute(shape, &others.chain([axis]).collect::<Vec<_>>())
        })
    }

    /// Does along `axis` what `change` does to rows.
    #[track_caller]
    fn along(&self, axis: usize, change: impl FnOnce(&Self) -> Result<Self>) -> Self {
        Self::derive(&[self], |nodes| {
            let last = nodes[0].shape.len().saturating_sub(1);
            if axis == last && !nodes[0].shape.is_empty() {
                return change(self);
            }
            let changed = change(&self.with_last(axis)?)?;
            let order: Vec<_> = (0..axis).chain([last]).chain(axis..last).collect();
            changed.reindexed(|shape| Reindex::permute(shape, &order))
        })
    }

    fn is_float(&self) -> bool {
        !self.element().is_integer()
    }

    /// The sort puts a NaN first if its sign is set, so each becomes one whose sign is not.
    fn with_plain_nans(&self) -> Self {
        let bits = match self.element() {
            ElementType::F32 => 0x7fc0 << 16,
            ElementType::F64 => 0x7ff8 << 48,
            _ => return self.clone(),
        };
        self.test("isnan").select(&Self::scalar(self.element(), bits), self)
    }

    fn sort(inputs: &[&Self]) -> Self {
        Self::derive(inputs, |nodes| {
            let moved = &nodes[nodes.len() - 1];
            let (element, shape) = (moved.element, moved.shape);
            Ok(Self::new(Op::Sort, nodes, element, shape))
        })
    }

    fn sorted_rows(&self) -> Self {
        Self::sort(&[&self.with_plain_nans()])
    }

    fn sorting_positions(&self) -> Result<Self> {
        let (shape, mut keys) = (self.node()?.shape, self.with_plain_nans());
        if self.is_float() {
            let zero = self.like(0.0);
            keys = self.compare(Eq, &zero).select(&zero, &keys);
        }
        Ok(Self::sort(&[&keys, &Self::index(&shape, shape.len() - 1).cast(ElementType::U64)]))
    }

    fn row_medians(&self) -> Result<Self> {
        let shape = self.node()?.shape;
        let (&len, others) = shape.split_last().expect("there are rows");
        if len == 0 {
            return self.like(f64::NAN).reindexed(|one| Reindex::broadcast(one, others));
        }
        let sorted = self.sorted_rows();
        let at = |rank: usize| {
            sorted.reindexed(|shape| Reindex::slice_axis(shape, others.len(), rank.into()))
        };
        let (mut median, greatest) = (at(len / 2)?, at(len - 1)?);
        if len % 2 == 0 {
            median = at(len / 2 - 1)?.binary(Add, &median).binary(Mul, &self.like(0.5));
        }
        Ok(greatest.test("isnan").select(&greatest, &median))
    }
}
