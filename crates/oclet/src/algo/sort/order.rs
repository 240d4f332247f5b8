//! The options of a sort.

use std::ops::{Bound, Range, RangeBounds};

use super::{column, sort_by, sort_positions};
use crate::algo::number::{Kind, kind_of};
use crate::algo::{Index, Number};
use crate::{AsView, AsViewMut, Element, Error, Queue, Result, ResultExt};

/// The direction of a sort, and the bits of the keys that count.
///
/// A sort makes one pass over its arrays for each eight bits. So keys that are known to be small,
/// such as the numbers of cells, are sorted sooner when the other bits are left out.
///
/// ```
/// use oclet::algo::SortOrder;
/// use oclet::{Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut keys = queue.upload(&[0x12u32, 0x31, 0x22])?;
/// SortOrder::ascending().bits(..4).sort(&queue, &mut keys)?;
/// assert_eq!(queue.download(&keys)?, [0x31, 0x12, 0x22]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct SortOrder {
    pub(super) is_descending: bool,
    first_bit: u32,
    /// Behind the last bit. `None` stands for the key's width.
    end_bit: Option<u32>,
}

impl SortOrder {
    /// From the least key to the greatest.
    pub const fn ascending() -> Self {
        Self { is_descending: false, first_bit: 0, end_bit: None }
    }

    /// From the greatest key to the least.
    pub const fn descending() -> Self {
        Self { is_descending: true, ..Self::ascending() }
    }

    /// Compares only these bits of integer keys, where bit 0 is the lowest. Keys that agree in them
    /// keep their order. A range that includes the sign bit is read as a signed number.
    ///
    /// Each distinct range is compiled once.
    pub fn bits(self, range: impl RangeBounds<u32>) -> Self {
        let first_bit = match range.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end_bit = match range.end_bound() {
            Bound::Included(&last) => Some(last.saturating_add(1)),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => None,
        };
        Self { first_bit, end_bit, ..self }
    }

    /// Like [`sort`](super::sort), in this order.
    #[track_caller]
    pub fn sort<K: Number>(self, queue: &Queue, keys: &mut impl AsViewMut<K>) -> Result<()> {
        sort_by(queue, keys.as_view_mut(), None, self).at_caller()
    }

    /// Like [`sort_pairs`](super::sort_pairs), in this order.
    #[track_caller]
    pub fn sort_pairs<K: Number, V: Element>(
        self,
        queue: &Queue,
        keys: &mut impl AsViewMut<K>,
        values: &mut impl AsViewMut<V>,
    ) -> Result<()> {
        sort_by(queue, keys.as_view_mut(), Some(column(values.as_view_mut())), self).at_caller()
    }

    /// Like [`argsort`](super::argsort), in this order.
    #[track_caller]
    pub fn argsort<K: Number, I: Index>(
        self,
        queue: &Queue,
        keys: &impl AsView<K>,
        indices: &mut impl AsViewMut<I>,
    ) -> Result<()> {
        sort_positions(queue, keys.as_view(), indices.as_view_mut(), self).at_caller()
    }

    /// The bits that count in a `K`.
    pub(super) fn bits_of<K: Number>(self) -> Result<Range<usize>> {
        let width = 8 * size_of::<K>();
        let bits = self.first_bit as usize..self.end_bit.map_or(width, |end| end as usize);
        if bits.start > bits.end || bits.end > width {
            let message = format!("the bits {bits:?} are not within a key of {width} bits");
            return Err(Error::invalid(message));
        }
        if kind_of::<K>() == Kind::Float && bits.len() < width {
            let message =
                "only integers can be sorted on some of their bits; cast the view to them";
            return Err(Error::invalid(message));
        }
        Ok(bits)
    }
}
