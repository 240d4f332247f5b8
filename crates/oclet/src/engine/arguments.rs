//! The arguments of the built-in kernels.
//!
//! An array travels as its whole allocation and an offset in bytes, so a view may start anywhere
//! and costs no sub-buffer. `READS` and `WRITES` in prelude.cl declare such a pair.

use crate::{AsView, AsViewMut, Base, Element, KernelArg, Null, View, ViewMut};

/// A kernel's arguments, in order.
pub(crate) struct Arguments<'a>(Vec<Argument<'a>>);

/// Unboxed, because a short kernel takes little longer than a few dozen allocations.
pub(crate) enum Argument<'a> {
    Reads(Base<View<'a, u8>>),
    Writes(Base<ViewMut<'a, u8>>),
    Uint(u32),
    Ulong(u64),
    Other(&'a dyn KernelArg),
}

impl From<u32> for Argument<'_> {
    fn from(value: u32) -> Self {
        Self::Uint(value)
    }
}

impl From<u64> for Argument<'_> {
    fn from(value: u64) -> Self {
        Self::Ulong(value)
    }
}

impl Default for Arguments<'_> {
    fn default() -> Self {
        Self(Vec::with_capacity(16))
    }
}

impl<'a> Arguments<'a> {
    pub(crate) fn value(mut self, value: impl Into<Argument<'a>>) -> Self {
        self.0.push(value.into());
        self
    }

    pub(crate) fn borrowed(self, value: &'a dyn KernelArg) -> Self {
        self.value(Argument::Other(value))
    }

    pub(crate) fn reads<T: Element>(self, array: &'a impl AsView<T>) -> Self {
        self.reads_from(bytes(array.as_view()), 0)
    }

    /// Passes the view with a pointer that is `start` bytes into it.
    pub(super) fn reads_from(self, view: View<'a, u8>, start: usize) -> Self {
        self.value(Argument::Reads(view.base())).value((view.offset() + start) as u64)
    }

    pub(crate) fn writes<T: Element>(self, array: &'a mut impl AsViewMut<T>) -> Self {
        self.writes_from(bytes_mut(array.as_view_mut()), 0)
    }

    /// Passes the view with a pointer that is `start` bytes into it.
    pub(super) fn writes_from(self, view: ViewMut<'a, u8>, start: usize) -> Self {
        let offset = (view.offset() + start) as u64;
        self.value(Argument::Writes(view.base())).value(offset)
    }

    /// Stands for an array that the kernel leaves alone.
    pub(crate) fn absent(self) -> Self {
        self.borrowed(&Null).value(0u64)
    }

    pub(super) fn list(&self) -> Vec<&dyn KernelArg> {
        let erased = self.0.iter().map(|argument| match argument {
            Argument::Reads(array) => array as &dyn KernelArg,
            Argument::Writes(array) => array,
            Argument::Uint(number) => number,
            Argument::Ulong(number) => number,
            Argument::Other(other) => *other,
        });
        erased.collect()
    }
}

pub(crate) fn bytes<T: Element>(view: View<'_, T>) -> View<'_, u8> {
    view.cast().expect("any array is whole bytes")
}

pub(crate) fn bytes_mut<T: Element>(view: ViewMut<'_, T>) -> ViewMut<'_, u8> {
    view.cast().expect("any array is whole bytes")
}
