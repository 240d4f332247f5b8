//! The arguments of the algorithms' kernels.
//!
//! An array travels as its whole allocation and an offset in bytes, so a view may start anywhere
//! and costs no sub-buffer. `READS` and `WRITES` in common.cl declare such a pair.

use super::Runs;
use crate::algo::snippet::{Data, Role, Snippet, bytes, bytes_mut};
use crate::{AsView, AsViewMut, Base, Element, KernelArg, Null, View, ViewMut};

/// A kernel's arguments, in order.
pub(in crate::algo) struct Arguments<'a>(Vec<Argument<'a>>);

/// Unboxed, because a short kernel takes little longer than a few dozen allocations.
pub(in crate::algo) enum Argument<'a> {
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
    /// Starts with `ulong len, ulong run`.
    pub(in crate::algo) fn over(runs: Runs) -> Self {
        Self::default().value(runs.len as u64).value(runs.run as u64)
    }

    pub(in crate::algo) fn value(mut self, value: impl Into<Argument<'a>>) -> Self {
        self.0.push(value.into());
        self
    }

    pub(in crate::algo) fn borrowed(self, value: &'a dyn KernelArg) -> Self {
        self.value(Argument::Other(value))
    }

    pub(in crate::algo) fn reads<T: Element>(self, array: &'a impl AsView<T>) -> Self {
        let view = bytes(array.as_view());
        self.value(Argument::Reads(view.base())).value(view.offset() as u64)
    }

    pub(in crate::algo) fn writes<T: Element>(self, array: &'a mut impl AsViewMut<T>) -> Self {
        let view = bytes_mut(array.as_view_mut());
        let offset = view.offset() as u64;
        self.value(Argument::Writes(view.base())).value(offset)
    }

    /// Stands for an array that the kernel leaves alone.
    pub(in crate::algo) fn absent(self) -> Self {
        self.borrowed(&Null).value(0u64)
    }

    /// Adds what `SNIPPET_PARAMETERS` declares: inputs, written arrays, tables, then scalars.
    pub(in crate::algo) fn snippet(self, snippet: &'a mut Snippet) -> Self {
        let mut variables: Vec<_> = snippet.text.variables.iter().zip(&mut snippet.data).collect();
        variables.sort_by_key(|(variable, _)| match variable.role {
            Role::Input => 0,
            Role::Output | Role::Update => 1,
            Role::Table => 2,
            Role::Scalar => 3,
        });
        variables.into_iter().fold(self, |arguments, (_, data)| match data {
            Data::Reads(view) => arguments.reads(&*view),
            Data::Writes(view) => arguments.writes(view),
            Data::Value(value) => arguments.borrowed(&**value),
        })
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
