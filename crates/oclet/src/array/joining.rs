//! Joins arrays along an axis.

use super::reindex::check_axis;
use super::{Array, Expr, IntoExpr, Value};
use crate::engine::Axes;
use crate::{Error, Queue, Result, ResultExt};

/// Joins arrays, views or expressions along an axis that they have. Their other lengths agree.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [2], &[1, 2])?;
/// let joined = concatenate(&queue, 0, [x.into_expr(), -&x])?;
/// assert_eq!(joined.to_vec(&queue)?, [1, 2, -1, -2]);
/// assert_eq!(stack(&queue, 1, [&x, &x])?.to_vec(&queue)?, [1, 1, 2, 2]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn concatenate<'a, T: Value>(
    queue: &Queue,
    axis: usize,
    parts: impl IntoIterator<Item = impl IntoExpr<'a, T>>,
) -> Result<Array<T>> {
    let parts: Vec<_> = parts.into_iter().map(IntoExpr::into_expr).collect();
    join(queue, axis, &parts).at_caller()
}

/// Joins arrays, views or expressions of one shape along a new axis, whose number is `axis`.
#[track_caller]
pub fn stack<'a, T: Value>(
    queue: &Queue,
    axis: usize,
    parts: impl IntoIterator<Item = impl IntoExpr<'a, T>>,
) -> Result<Array<T>> {
    let parts = parts.into_iter().map(|part| part.into_expr().insert_axis(axis));
    parts.collect::<Result<Vec<_>>>().and_then(|parts| join(queue, axis, &parts)).at_caller()
}

fn join<T: Value>(queue: &Queue, axis: usize, parts: &[Expr<T>]) -> Result<Array<T>> {
    let Some(first) = parts.first() else {
        return Err(Error::invalid("there is no array to join"));
    };
    let first = first.shape()?;
    check_axis(first, axis)?;
    let mut shape = Axes::new(first)?;
    shape[axis] = 0;
    for part in parts {
        let other = part.shape()?;
        let agrees = |k: usize| k == axis || first[k] == other[k];
        if other.len() != first.len() || !(0..first.len()).all(agrees) {
            return Err(Error::invalid(format!(
                "the shapes {first:?} and {other:?} cannot be joined along axis {axis}"
            )));
        }
        shape[axis] = shape[axis].saturating_add(other[axis]);
    }
    // SAFETY: the parts cover it.
    let mut joined = unsafe { Array::uninit(queue, &*shape) }?;
    let mut start = 0;
    for part in parts {
        let end = start + part.shape()?[axis];
        joined.slice_axis_mut(axis, start..end)?.assign(queue, part)?;
        start = end;
    }
    Ok(joined)
}
