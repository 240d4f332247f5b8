//! Stable radix sort.

mod order;
mod passes;

pub use order::SortOrder;
pub(super) use passes::Order;
use passes::{Column, Sort};

use super::number::greatest_index;
use super::snippet::same_len;
use super::{Index, Number, iota};
use crate::engine::bytes_mut;
use crate::engine::c_types::check_precision;
use crate::{
    AsView, AsViewMut, Element, Error, ErrorKind, Queue, Result, ResultExt, View, ViewMut,
};

/// Sorts the keys in ascending order. Floats are ordered as by [`f32::total_cmp`], so a NaN
/// comes first if its sign bit is set, and last otherwise.
///
/// It takes scratch memory for one copy of the keys, and a few percent more.
///
/// ```
/// use oclet::{Device, Queue, algo};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut keys = queue.upload(&[2.5f32, -1.0, 0.0])?;
/// algo::sort(&queue, &mut keys)?;
/// assert_eq!(queue.download(&keys)?, [-1.0, 0.0, 2.5]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn sort<K: Number>(queue: &Queue, keys: &mut impl AsViewMut<K>) -> Result<()> {
    sort_by(queue, keys.as_view_mut(), None, SortOrder::ascending()).at_caller()
}

/// Like [`sort`], from the greatest key to the least.
#[track_caller]
pub fn sort_descending<K: Number>(queue: &Queue, keys: &mut impl AsViewMut<K>) -> Result<()> {
    sort_by(queue, keys.as_view_mut(), None, SortOrder::descending()).at_caller()
}

/// Sorts the keys as [`sort`] does, and moves each value with its key. Equal keys keep their order.
#[track_caller]
pub fn sort_pairs<K: Number, V: Element>(
    queue: &Queue,
    keys: &mut impl AsViewMut<K>,
    values: &mut impl AsViewMut<V>,
) -> Result<()> {
    sort_by(queue, keys.as_view_mut(), Some(column(values.as_view_mut())), SortOrder::ascending())
        .at_caller()
}

/// Like [`sort_pairs`], from the greatest key to the least. Equal keys still keep their order.
#[track_caller]
pub fn sort_pairs_descending<K: Number, V: Element>(
    queue: &Queue,
    keys: &mut impl AsViewMut<K>,
    values: &mut impl AsViewMut<V>,
) -> Result<()> {
    sort_by(queue, keys.as_view_mut(), Some(column(values.as_view_mut())), SortOrder::descending())
        .at_caller()
}

/// Fills `indices` with the positions of the keys in ascending order, and leaves the keys alone.
/// Equal keys keep their order.
///
/// [`gather`](super::gather) then puts any other array into that order.
#[track_caller]
pub fn argsort<K: Number, I: Index>(
    queue: &Queue,
    keys: &impl AsView<K>,
    indices: &mut impl AsViewMut<I>,
) -> Result<()> {
    sort_positions(queue, keys.as_view(), indices.as_view_mut(), SortOrder::ascending()).at_caller()
}

/// Like [`argsort`], from the greatest key to the least. Equal keys still keep their order.
#[track_caller]
pub fn argsort_descending<K: Number, I: Index>(
    queue: &Queue,
    keys: &impl AsView<K>,
    indices: &mut impl AsViewMut<I>,
) -> Result<()> {
    sort_positions(queue, keys.as_view(), indices.as_view_mut(), SortOrder::descending())
        .at_caller()
}

fn sort_positions<K: Number, I: Index>(
    queue: &Queue,
    keys: View<K>,
    mut indices: ViewMut<I>,
    order: SortOrder,
) -> Result<()> {
    let len = keys.len();
    same_len(("keys", len), ("indices", indices.len()))?;
    check_precision(queue.device(), K::LAYOUT)?;
    check_positions::<I>(len)?;
    order.bits_of::<K>()?;
    let mut copy = queue.duplicate(&keys)?;
    iota(queue, &mut indices)?;
    sort_by(queue, copy.as_view_mut(), Some(column(indices)), order)
}

/// Refuses a type that is too narrow for the positions of `len` keys.
pub(super) fn check_positions<I: Index>(len: usize) -> Result<()> {
    if len.saturating_sub(1) as u64 <= greatest_index::<I>() {
        return Ok(());
    }
    let index = std::any::type_name::<I>();
    let message = format!("{index} cannot hold the positions of {len} keys; use u64 indices");
    Err(Error::new(ErrorKind::InvalidInput, message))
}

fn column<T: Element>(array: ViewMut<'_, T>) -> Column<'_> {
    Column { bytes: bytes_mut(array), size: size_of::<T>() }
}

fn sort_by<K: Number>(
    queue: &Queue,
    keys: ViewMut<K>,
    values: Option<Column>,
    order: SortOrder,
) -> Result<()> {
    if let Some(values) = &values {
        same_len(("keys", keys.len()), ("values", values.len()))?;
    }
    check_precision(queue.device(), K::LAYOUT)?;
    let (bits, order) = (order.bits_of::<K>()?, Order::of::<K>(order));
    Sort { keys: column(keys), values, order, bits }.run(queue)
}
