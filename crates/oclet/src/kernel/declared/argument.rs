//! The types that a declaration can name, and the arguments of its calls.

use crate::kernel::argument::{Argument, AsArgument};
use crate::kernel::arguments::WithArguments;
use crate::kernel::check::{Data, Intent, Offer};
use crate::{Element, KernelArg, Local, Null, ReadOnly, View, ViewMut};

/// A kernel argument whose type alone says which parameters it fits.
///
/// Implementing it is all that it takes to let `kernels!` declare a type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of a kernel's parameter",
    note = "declare arrays as `&[T]` or `&mut [T]`, and sizes as `u32` or `u64`",
    note = "a struct needs `#[derive(oclet::Element)]`"
)]
pub trait Declare: KernelArg {
    /// What every value of the type offers.
    const OFFER: Offer;
}

#[diagnostic::do_not_recommend]
impl<T: Element> Declare for T {
    const OFFER: Offer = Offer::Value(Data::Typed(T::LAYOUT));
}

impl<T: Element> Declare for View<'_, T> {
    const OFFER: Offer = Offer::Array(Data::Typed(T::LAYOUT), Intent::Read);
}

impl<T: Element> Declare for ReadOnly<View<'_, T>> {
    const OFFER: Offer = Offer::Array(Data::Typed(T::LAYOUT), Intent::VouchedRead);
}

impl<T: Element> Declare for ViewMut<'_, T> {
    const OFFER: Offer = Offer::Array(Data::Typed(T::LAYOUT), Intent::Write);
}

impl<T: Element> Declare for Local<T> {
    const OFFER: Offer = Offer::Local(Data::Typed(T::LAYOUT));
}

/// An array or a null pointer. An empty buffer has no handle, so every empty array is null.
#[derive(Debug)]
pub struct Optional<A>(pub Option<A>);

impl<A: AsArgument> AsArgument for Optional<A> {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        let has_elements = |array: &Argument| array.bytes() > 0;
        self.0.as_ref().map(A::as_argument).filter(has_elements).unwrap_or(Null.as_argument())
    }
}

/// A tuple of any length, with a function that lends its members.
#[derive(Debug)]
pub struct Held<T, F> {
    values: T,
    lend: F,
}

impl<T, F> Held<T, F> {
    /// Holds `values` until the launch.
    #[inline]
    pub fn new<const N: usize>(values: T, lend: F) -> Self
    where
        F: Fn(&T) -> [&dyn KernelArg; N],
    {
        Self { values, lend }
    }
}

impl<T, F, const N: usize> WithArguments for Held<T, F>
where
    F: Fn(&T) -> [&dyn KernelArg; N],
{
    #[inline]
    fn with_arguments<R>(&self, consume: impl FnOnce(&[Argument]) -> R) -> R {
        consume(&(self.lend)(&self.values).map(|value| value.as_argument()))
    }
}
