//! The arguments of the algorithms' kernels.
//!
//! An array travels as its whole allocation and an offset in bytes, so a view may start anywhere
//! and costs no sub-buffer. `READS` and `WRITES` in common.cl declare such a pair.

use super::Runs;
use crate::algo::snippet::{Data, Role, Snippet, bytes, bytes_mut};
use crate::{AsView, AsViewMut, Element, KernelArg, View, ViewMut};

/// A kernel's arguments, in order.
#[derive(Default)]
pub(in crate::algo) struct Arguments<'a>(Vec<Argument<'a>>);

enum Argument<'a> {
    Reads(View<'a, u8>),
    Writes(ViewMut<'a, u8>),
    Other(Box<dyn KernelArg + 'a>),
}

impl<'a> Arguments<'a> {
    /// Starts with `ulong len, ulong run`.
    pub(in crate::algo) fn over(runs: Runs) -> Self {
        Self::default().value(runs.len as u64).value(runs.run as u64)
    }

    pub(in crate::algo) fn value(self, value: impl KernelArg + 'a) -> Self {
        self.and(Argument::Other(Box::new(value)))
    }

    pub(in crate::algo) fn reads<T: Element>(self, array: &'a impl AsView<T>) -> Self {
        self.and(Argument::Reads(bytes(array.as_view())))
    }

    pub(in crate::algo) fn writes<T: Element>(self, array: &'a mut impl AsViewMut<T>) -> Self {
        self.and(Argument::Writes(bytes_mut(array.as_view_mut())))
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
            Data::Value(value) => arguments.value(&**value as &dyn KernelArg),
        })
    }

    fn and(mut self, argument: Argument<'a>) -> Self {
        self.0.push(argument);
        self
    }

    pub(super) fn list(&mut self) -> Vec<Box<dyn KernelArg + '_>> {
        let mut list = Vec::<Box<dyn KernelArg>>::with_capacity(2 * self.0.len());
        for argument in &mut self.0 {
            match argument {
                Argument::Reads(view) => {
                    list.push(Box::new(view.base()));
                    list.push(Box::new(view.offset() as u64));
                }
                Argument::Writes(view) => {
                    let offset = view.offset() as u64;
                    list.push(Box::new(view.base_mut()));
                    list.push(Box::new(offset));
                }
                Argument::Other(value) => list.push(Box::new(&**value)),
            }
        }
        list
    }
}
