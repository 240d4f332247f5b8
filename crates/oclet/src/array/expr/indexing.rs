//! The methods that read an array at computed indices.

use std::sync::Arc;

use super::Function::{Add, Lt, Maximum, Minimum, Sub};
use super::{Expr, IntoExpr, Node, Op, Receiver, Term};
use crate::array::reindex::{Link, Reindex, check_axis};
use crate::array::{Integer, Value};
use crate::engine::{Axes, ElementType};
use crate::{Error, Result};

/// What lies beyond the ends of an axis, shown here for the elements `a b c`.
///
/// The names are those of `scipy.ndimage`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Border<T> {
    /// `b a | a b c | c b`, which NumPy's `pad` calls symmetric.
    Reflect,
    /// `c b | a b c | b a`, which NumPy's `pad` calls reflect.
    Mirror,
    /// `a a | a b c | c c`, which NumPy's `pad` calls edge.
    Nearest,
    /// `b c | a b c | a b`.
    Wrap,
    /// This value.
    Constant(T),
}

/// The methods of arrays, views and expressions that read at computed indices.
///
/// They fuse with what follows them. An expression that they read is first computed into a
/// temporary array.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [3], &[10, 20, 30])?;
/// let indices = Array::from_slice(&queue, [3], &[2, -3, 99])?;
/// assert_eq!(x.take(0, &indices).to_vec(&queue)?, [30, 10, 0]);
/// assert_eq!((x.roll(0, 1) - &x).to_vec(&queue)?, [20, -10, -10]);
/// assert_eq!(x.pad([(1, 2)], Border::Mirror).to_vec(&queue)?, [20, 10, 20, 30, 20, 10]);
/// # oclet::Result::<()>::Ok(())
/// ```
pub trait Indexing<'a, T: Value>: Receiver<'a, T> {
    /// The elements at these indices along an axis, which the axes of `indices` replace.
    ///
    /// A negative index counts from the end. An index that is out of range gives zero.
    #[track_caller]
    fn take<I: Integer>(self, axis: usize, indices: impl IntoExpr<'a, I>) -> Expr<'a, T> {
        let inputs = [&self.into_expr().term, &indices.into_expr().term];
        Expr::new(Term::derive(&inputs, |nodes| take(&nodes[0], axis, &nodes[1])))
    }

    /// The elements moved `shift` places along an axis. Those that leave one end enter the other.
    #[track_caller]
    fn roll(self, axis: usize, shift: isize) -> Expr<'a, T> {
        Expr::new(Term::derive(&[&self.into_expr().term], |nodes| {
            check_axis(&nodes[0].shape, axis)?;
            let len = nodes[0].shape[axis];
            let shift = shift.rem_euclid(len.max(1) as isize) as usize;
            // `take` counts the negative ones from the end.
            let indices = Term::index(&[len], 0).binary(Sub, &number(shift));
            take(&nodes[0], axis, indices.node()?)
        }))
    }

    /// The array with more elements before and after each axis, as many as `widths` says.
    #[track_caller]
    fn pad(self, widths: impl AsRef<[(usize, usize)]>, border: Border<T>) -> Expr<'a, T> {
        let (border, fill) = match border {
            Border::Reflect => (Border::Reflect, None),
            Border::Mirror => (Border::Mirror, None),
            Border::Nearest => (Border::Nearest, None),
            Border::Wrap => (Border::Wrap, None),
            Border::Constant(value) => (Border::Constant(()), Some(Expr::scalar(value).term)),
        };
        let fill = fill.unwrap_or_else(|| Term::scalar(T::TYPE, 0));
        let inputs = [&self.into_expr().term, &fill];
        Expr::new(Term::derive(&inputs, |nodes| pad(nodes, widths.as_ref(), border)))
    }

    /// Like [`pad`](Self::pad), along one axis.
    #[track_caller]
    fn pad_axis(self, axis: usize, width: (usize, usize), border: Border<T>) -> Expr<'a, T> {
        let array = self.into_expr();
        let rank = array.shape().map_or(0, <[usize]>::len);
        let widths: Axes<_> =
            (0..rank).map(|own| if own == axis { width } else { (0, 0) }).collect();
        let checked = Term::derive(&[&array.term], |nodes| {
            check_axis(&nodes[0].shape, axis).map(|()| nodes[0].clone().into())
        });
        Expr::new(checked).pad(&*widths, border)
    }
}

impl<'a, T: Value, R: Receiver<'a, T>> Indexing<'a, T> for R {}

fn number(value: usize) -> Term {
    Term::scalar(ElementType::I64, value as u128)
}

fn take(source: &Arc<Node>, axis: usize, indices: &Arc<Node>) -> Result<Term> {
    check_axis(&source.shape, axis)?;
    let (before, after) = (&source.shape[..axis], &source.shape[axis + 1..]);
    let shape = Axes::shape(&[before, &indices.shape, after].concat())?;
    let link = |other: usize| match other.cmp(&axis) {
        std::cmp::Ordering::Less => Some(Link::to(other)),
        std::cmp::Ordering::Equal => None,
        std::cmp::Ordering::Greater => Some(Link::to(other + indices.shape.len() - 1)),
    };
    let links = (0..source.shape.len()).map(link).collect();

    // A `u64` that is too large for an `i64` stays negative, and so out of range.
    let mut places = Term::from(indices.clone()).cast(ElementType::I64);
    if indices.element.is_signed_integer() {
        let from_end = places.binary(Add, &number(source.shape[axis]));
        places = places.compare(Lt, &number(0)).select(&from_end, &places);
    }
    let own_axes = (0..indices.shape.len()).map(|own| Link::to(axis + own)).collect();
    let places = places.reindexed(|_| Ok(Reindex { shape, links: own_axes }))?;
    let zero = Term::scalar(source.element, 0);
    let inputs = vec![source.clone(), zero.node()?.clone(), places.node()?.clone()];
    Ok(Term::new(Op::Gather(links), inputs, source.element, shape))
}

/// `inputs` are the array and the value of a constant border.
fn pad(mut inputs: Vec<Arc<Node>>, widths: &[(usize, usize)], border: Border<()>) -> Result<Term> {
    let (old, element) = (inputs[0].shape, inputs[0].element);
    if widths.len() != old.len() {
        let message =
            format!("the shape {old:?} needs {} pairs of widths, not {}", old.len(), widths.len());
        return Err(Error::invalid(message));
    }
    let padded = |(len, (before, after)): (&usize, &(usize, usize))| {
        len.saturating_add(*before).saturating_add(*after)
    };
    let shape = Axes::shape(&old.iter().zip(widths).map(padded).collect::<Axes<_>>())?;
    let mut links = Axes::default();
    for (axis, &(before, after)) in widths.iter().enumerate() {
        let len = old[axis];
        links.push((len == shape[axis]).then(|| Link::to(axis)));
        if len == shape[axis] {
            continue;
        }
        if len == 0 && border != Border::Constant(()) {
            return Err(Error::invalid(format!("axis {axis} has no elements to pad with")));
        }
        // It broadcasts along the other axes, so it is small even if it must be stored.
        let line: Axes<_> =
            (axis..shape.len()).map(|k| if k == axis { shape[k] } else { 1 }).collect();
        let place = Term::index(&line, 0).binary(Sub, &number(before));
        inputs.push(folded(&place, len, before.max(after), border).node()?.clone());
    }
    Ok(Term::new(Op::Gather(links), inputs, element, shape))
}

/// Brings places that are up to `width` outside an axis of `len` elements into it.
fn folded(place: &Term, len: usize, width: usize, border: Border<()>) -> Term {
    // The places repeat with a period. A border that reflects comes back from `turn`.
    let (period, turn) = match border {
        Border::Constant(()) => return place.clone(),
        Border::Nearest => {
            return place.binary(Maximum, &number(0)).binary(Minimum, &number(len - 1));
        }
        Border::Wrap => (len, None),
        Border::Reflect => (2 * len, Some(2 * len - 1)),
        Border::Mirror => ((2 * len - 2).max(1), Some(2 * len - 2)),
    };
    let is_near = width < len;
    let period = number(period);
    let place = if is_near {
        // Within one period, no division is needed.
        let place = place.compare(Lt, &number(0)).select(&place.binary(Add, &period), place);
        place.compare(Lt, &period).select(&place, &place.binary(Sub, &period))
    } else {
        place.rem_euclid(&period)
    };
    turn.map_or(place.clone(), |turn| place.binary(Minimum, &number(turn).binary(Sub, &place)))
}
