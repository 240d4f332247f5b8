//! The elements of given ranks, found without a full sort.

mod narrowing;

use narrowing::Keys;

use super::number::{Kind, kind_of};
use super::snippet::same_len;
use super::sort::check_positions;
use super::{Index, Number, SortOrder, gather_valid, max};
use crate::{AsView, AsViewMut, Error, Queue, Result, ResultExt, View, ViewMut};

/// The element that [`sort`](super::sort) would put at position `k`, so `k = 0` gives the least.
///
/// It reads the input two or three times, or up to six times for 64-bit elements. The scratch memory
/// is at most a seventh of the input.
#[track_caller]
pub fn kth_least<T: Number>(queue: &Queue, input: &impl AsView<T>, k: usize) -> Result<T> {
    let input = input.as_view();
    if k >= input.len() {
        let message = format!("`k` is {k}, but `input` has {} elements", input.len());
        return Err(Error::invalid(message)).at_caller();
    }
    let found = Keys::new(queue, input, SortOrder::ascending()).and_then(|keys| keys.at(&[k]));
    Ok(found.at_caller()?[0])
}

/// The value below which the fraction `q` of the elements lie, so `q = 0.5` gives the median.
///
/// As NumPy does by default, it interpolates linearly between the elements on both sides of the
/// sorted position `q * (len - 1)`. It gives NaN if any element is NaN, and `None` for no elements.
///
/// ```
/// use oclet::{Device, Queue, algo};
///
/// let queue = Queue::new(&Device::best()?)?;
/// assert_eq!(algo::quantile(&queue, &queue.upload(&[40, 10, 30, 20])?, 0.5)?, Some(25.0));
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn quantile<T: Number>(queue: &Queue, input: &impl AsView<T>, q: f64) -> Result<Option<f64>> {
    if !(0.0..=1.0).contains(&q) {
        return Err(Error::invalid(format!("`q` is {q}, but must be from 0 to 1"))).at_caller();
    }
    let input = input.as_view();
    let Some(last) = input.len().checked_sub(1) else { return Ok(None) };
    let is_nan = |value| T::widened_float(value).is_nan();
    if kind_of::<T>() == Kind::Float && max(queue, &input)?.is_some_and(is_nan) {
        return Ok(Some(f64::NAN));
    }
    let position = q * last as f64;
    let ranks = [position.floor(), position.ceil()].map(|rank| last.min(rank as usize));
    let found = Keys::new(queue, input, SortOrder::ascending()).and_then(|keys| keys.at(&ranks));
    let found = found.at_caller()?;
    let (below, above) = (T::widened_float(found[0]), T::widened_float(found[1]));
    Ok(Some(interpolate(below, above, position.fract())))
}

fn interpolate(below: f64, above: f64, fraction: f64) -> f64 {
    if below == above {
        below
    } else if (above - below).is_finite() {
        (below + (above - below) * fraction).min(above)
    } else {
        below * (1.0 - fraction) + above * fraction
    }
}

/// Fills `values` with the greatest elements, from the greatest down, and `positions` with where
/// they are. The two are of one length, which is the `k`.
///
/// The result is the start of what [`argsort_descending`](super::argsort_descending) gives, so of
/// equal elements the earlier comes first. It waits for the device. The scratch memory is two
/// copies of the result and of a 64th of the input, or that of a sort if `k` is over a quarter.
///
/// ```
/// use oclet::{Device, Queue, algo};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let (mut peaks, mut places) = (queue.zeros(2)?, queue.zeros::<u32>(2)?);
/// algo::top_k(&queue, &queue.upload(&[3u32, 9, 1, 7])?, &mut peaks, &mut places)?;
/// assert_eq!((queue.download(&peaks)?, queue.download(&places)?), (vec![9, 7], vec![1, 3]));
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn top_k<T: Number, I: Index>(
    queue: &Queue,
    input: &impl AsView<T>,
    values: &mut impl AsViewMut<T>,
    positions: &mut impl AsViewMut<I>,
) -> Result<()> {
    let (values, positions) = (values.as_view_mut(), positions.as_view_mut());
    first_k(queue, input.as_view(), SortOrder::descending(), values, positions).at_caller()
}

/// Like [`top_k`], for the least elements, from the least up.
#[track_caller]
pub fn bottom_k<T: Number, I: Index>(
    queue: &Queue,
    input: &impl AsView<T>,
    values: &mut impl AsViewMut<T>,
    positions: &mut impl AsViewMut<I>,
) -> Result<()> {
    let (values, positions) = (values.as_view_mut(), positions.as_view_mut());
    first_k(queue, input.as_view(), SortOrder::ascending(), values, positions).at_caller()
}

fn first_k<T: Number, I: Index>(
    queue: &Queue,
    input: View<T>,
    order: SortOrder,
    mut values: ViewMut<T>,
    mut positions: ViewMut<I>,
) -> Result<()> {
    let (len, k) = (input.len(), values.len());
    same_len(("values", k), ("positions", positions.len()))?;
    if k > len {
        return Err(Error::invalid(format!("`values` has {k} elements, but `input` only {len}")));
    }
    check_positions::<I>(len)?;
    let keys = Keys::new(queue, input, order)?;
    if k == 0 {
        return Ok(());
    }
    // Candidates are counted in 32 bits.
    if k > (len / 4).min(1 << 31) {
        // SAFETY: the sort fills it.
        let mut all = unsafe { queue.uninit::<I>(len) }?;
        order.argsort(queue, &input, &mut all)?;
        queue.copy(&all.slice(..k)?, &mut positions)?;
        return gather_valid(queue, &input, &positions, &mut values);
    }
    // Candidates arrive in no order. Sorting them by position first settles the ties.
    let (mut candidates, mut places) = keys.first::<I>(k)?;
    SortOrder::ascending().sort_pairs(queue, &mut places, &mut candidates)?;
    order.sort_pairs(queue, &mut candidates, &mut places)?;
    queue.copy(&candidates.slice(..k)?, &mut values)?;
    queue.copy(&places.slice(..k)?, &mut positions)
}
