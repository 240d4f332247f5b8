//! Puts entries into the order of their rows.

use super::structure::{Indices, Structure};
use crate::algo::{self, Index, Operator, SortOrder};
use crate::array::{Array, Elementwise, Evaluate, EvaluateTogether, Inexact, s};
use crate::{AsView, Buffer, Element, Queue, Result, View};

/// The bits that hold any index below `bound`.
fn bits_for(bound: usize) -> u32 {
    usize::BITS - bound.saturating_sub(1).leading_zeros()
}

/// Each range of bits is a program of its own, so only whole bytes are asked for.
fn by_bits(bits: u32) -> SortOrder {
    SortOrder::ascending().bits(..bits.max(1).next_multiple_of(8))
}

/// The lists have one length, and the shape has been checked.
pub(super) fn from_triplets<T: Inexact + Element, I: Index>(
    queue: &Queue,
    shape: [usize; 2],
    [rows, columns]: [View<I>; 2],
    values: View<T>,
) -> Result<(Structure, Buffer<T>)> {
    // One sort orders both indices, joined into a key with no unused bits between them.
    let (len, shift) = (values.len(), bits_for(shape[1]));
    let mut keys = {
        let array = |list, name, bound| {
            Array::<u32>::from_buffer(
                Indices::checked(queue, list, name, bound)?.into_buffer(),
                [len],
            )
        };
        let (rows, columns) =
            (array(rows, "rows", shape[0])?, array(columns, "columns", shape[1])?);
        (rows.cast::<u64>() << u64::from(shift) | columns.cast::<u64>()).eval(queue)?
    };
    let mut values = queue.duplicate(&values)?;
    by_bits(shift + bits_for(shape[0])).sort_pairs(queue, &mut keys, &mut values)?;

    // SAFETY: a sum is defined for all floats. Only what `reduce_by_key` has written is read.
    let (sum, mut distinct, mut totals) = unsafe {
        let sum = Operator::new("a + b", std::mem::zeroed::<T>());
        (sum, Array::<u64>::uninit(queue, [len])?, queue.uninit(len)?)
    };
    let entries = algo::reduce_by_key(queue, &keys, &values, &sum, &mut distinct, &mut totals)?;
    drop((keys, values));

    let distinct = distinct.slice(s![..entries])?;
    let (rows, columns) = (distinct >> u64::from(shift), distinct & ((1 << shift) - 1));
    let (rows, columns) = (rows.cast::<u32>(), columns.cast::<u32>()).eval(queue)?;
    let structure = Structure::from_sorted(queue, shape, rows.as_view(), columns.as_view())?;
    Ok((structure, queue.duplicate(&totals.slice(..entries)?)?))
}

pub(super) fn transpose<T: Element>(
    queue: &Queue,
    structure: &Structure,
    values: &Buffer<T>,
) -> Result<(Structure, Buffer<T>)> {
    let ([old_rows, old_columns], len) = (structure.shape(), values.len());
    // SAFETY: `iota` fills the order, which then holds every place once, so the gathers fill the rest.
    let (mut order, mut columns, mut moved) =
        unsafe { (queue.uninit::<u32>(len)?, queue.uninit(len)?, queue.uninit(len)?) };
    // The sort is stable, so the old rows stay in order within each new one.
    let mut rows = queue.duplicate(structure.columns())?;
    algo::iota(queue, &mut order)?;
    by_bits(bits_for(old_columns)).sort_pairs(queue, &mut rows, &mut order)?;
    algo::gather_valid(queue, &structure.entry_rows(queue)?, &order, &mut columns)?;
    algo::gather_valid(queue, values, &order, &mut moved)?;
    let shape = [old_columns, old_rows];
    Ok((Structure::from_sorted(queue, shape, rows.as_view(), columns.as_view())?, moved))
}
