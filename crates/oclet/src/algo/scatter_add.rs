//! Sums into the places that indices name.

use super::indexed::{check_range, unsigned_bound};
use super::snippet::{Data, Role, same_len};
use super::tally::{self, MOST_BINS, Summation};
use super::words::as_words;
use super::{Index, Number, Snippet};
use crate::engine::bytes;
use crate::engine::c_types::check_precision;
use crate::{AsView, AsViewMut, Queue, Result, ResultExt};

/// Adds each `input[i]` to `output[indices[i]]`. Integers wrap.
///
/// It waits for the device to check the indices. If one is out of range, it fails and writes
/// nothing. [`scatter_add_valid`] makes no check.
#[track_caller]
pub fn scatter_add<T: Number, I: Index>(
    queue: &Queue,
    input: &impl AsView<T>,
    indices: &impl AsView<I>,
    summation: Summation,
    output: &mut impl AsViewMut<T>,
) -> Result<()> {
    same_len(("indices", indices.len()), ("input", input.len())).at_caller()?;
    check_range(queue, indices.as_view(), "output", output.len()).at_caller()?;
    scatter_add_valid(queue, input, indices, summation, output)
}

/// Like [`scatter_add`], but it skips the elements whose index is out of range.
#[track_caller]
pub fn scatter_add_valid<T: Number, I: Index>(
    queue: &Queue,
    input: &impl AsView<T>,
    indices: &impl AsView<I>,
    summation: Summation,
    output: &mut impl AsViewMut<T>,
) -> Result<()> {
    let (input, indices, mut output) = (input.as_view(), indices.as_view(), output.as_view_mut());
    same_len(("indices", indices.len()), ("input", input.len())).at_caller()?;
    check_precision(queue.device(), T::LAYOUT).at_caller()?;
    // A bin has 32 bits, so a longer output is served in parts.
    let places = unsigned_bound::<I>(output.len()) as usize;
    for first in (0..places).step_by(MOST_BINS) {
        let part = output.slice_mut(first..places.min(first + MOST_BINS))?;
        let bin = Snippet::new("place - first < UINT_MAX ? (uint)(place - first) : -1")
            .bind("place", Role::Input, as_words::<I>(), Data::Reads(bytes(indices)))
            .scalar("first", first as u64);
        // SAFETY: unsigned arithmetic is defined for all values, and the lengths agree.
        unsafe { tally::add(queue, bin, input, summation, part) }.at_caller()?;
    }
    Ok(())
}
