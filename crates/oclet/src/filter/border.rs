//! How a [`Border`] reaches a kernel.

use super::Border;
use crate::array::Value;

/// The text of border.cl, which comes after the engine's prelude and a typedef of `index_t`.
pub(super) const SOURCE: &str = include_str!("kernels/border.cl");

/// The number by which border.cl knows the border.
pub(super) fn code<T>(border: &Border<T>) -> u32 {
    match border {
        Border::Reflect => 0,
        Border::Mirror => 1,
        Border::Nearest => 2,
        Border::Wrap => 3,
        Border::Constant(_) => 4,
    }
}

/// The value of a constant border, and zero for any other.
pub(super) fn fill<T: Value<Stored = T> + crate::Element>(border: &Border<T>) -> T {
    match *border {
        Border::Constant(value) => value,
        _ => crate::types::zeroed(),
    }
}
