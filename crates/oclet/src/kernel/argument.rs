//! The things that a kernel can be given.

use std::marker::PhantomData;
use std::slice;

use super::check::{Data, Intent, Offer};
use super::object::Object;
use crate::memory::Span;
use crate::queue::Usage;
use crate::types::as_bytes;
use crate::{AsView, Base, Buffer, Element, Svm, View, ViewMut, sys};

/// One argument of a kernel.
///
/// | Parameter | Argument |
/// |---|---|
/// | A number, vector or struct | An [`Element`] of that very type: `2.0f32` for `float` |
/// | `global const T*`, `constant T*` | `&Buffer<T>` or a [`View`] |
/// | `global T*` | `&mut Buffer<T>` or a [`ViewMut`], or [`ReadOnly`] if it is only read |
/// | A `global` or `constant` pointer that is optional | [`Null`] |
/// | `local T*` | [`Local`] |
/// | `read_only image2d_t` and so on | [`&Image`](crate::Image) of that shape |
/// | A `write_only` or `read_write` image | `&mut Image` |
/// | `sampler_t` | [`&Sampler`](crate::Sampler) |
/// | Either end of a `pipe T` | [`&mut Pipe<T>`](crate::Pipe) |
/// | `queue_t` | [`&DeviceQueue`](crate::DeviceQueue) |
///
/// An [`Svm`] array or an `Array` goes wherever a buffer does.
/// [`Untyped`] serves programs that learn the types only at run time.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "pass buffers as `&buffer` or `&mut buffer`, and sizes as `u32` or `u64`",
    note = "pass a generic array as `array.as_view()` or `array.as_view_mut()`",
    note = "compute an array's expression or view first, with `.eval(&queue)?`"
)]
pub trait KernelArg: AsArgument {}

impl<A: AsArgument> KernelArg for A {}

/// Seals [`KernelArg`].
pub trait AsArgument {
    fn as_argument(&self) -> Argument<'_>;
}

/// What an argument claims to be, and what the driver gets.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "it cannot be named outside the crate")]
pub struct Argument<'a> {
    pub(super) offer: Offer,
    pub(super) value: Value<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Bytes(&'a [u8]),
    /// The kernel's pointer is to the start of the span.
    Array(Span<'a>),
    /// The kernel's pointer is to the start of the span's allocation.
    Base(Span<'a>),
    /// A sub-buffer that holds just the span.
    SubBuffer(sys::cl_mem, Span<'a>),
    /// This many bytes of local memory.
    Local(usize),
    Object(Object<'a>),
    Null,
}

impl<'a> Argument<'a> {
    #[cfg(feature = "array")]
    pub(crate) fn reading<T: Element>(view: View<'a, T>) -> Self {
        Self::array(view, Intent::Read)
    }

    /// The caller has the only access to the view.
    #[cfg(feature = "array")]
    pub(crate) fn writing<T: Element>(view: View<'a, T>) -> Self {
        Self::array(view, Intent::Write)
    }

    #[inline]
    fn array<T: Element>(view: View<'a, T>, intent: Intent) -> Self {
        Self { offer: Offer::Array(Data::Typed(T::LAYOUT), intent), value: Value::Array(view.span) }
    }

    #[inline]
    pub(super) fn writes(&self) -> bool {
        matches!(self.offer, Offer::Array(_, Intent::Write) | Offer::Image(_, Intent::Write))
    }

    #[inline]
    pub(super) fn usage(&self) -> Option<Usage<'a>> {
        match self.value {
            Value::Object(object) => Some(object.usage(self.writes())),
            _ => Some(self.span()?.allocation?.usage(self.writes())),
        }
    }

    /// What it adds to a launch's bytes in a profile.
    #[inline]
    pub(super) fn bytes(&self) -> usize {
        match self.value {
            Value::Object(object) => object.bytes(),
            _ => self.span().map_or(0, |span| span.bytes),
        }
    }

    #[inline]
    pub(super) fn span(&self) -> Option<Span<'a>> {
        match self.value {
            Value::Array(span) | Value::Base(span) | Value::SubBuffer(_, span) => Some(span),
            _ => None,
        }
    }

    fn at_base(mut self) -> Self {
        if let Value::Array(span) = self.value {
            self.value = Value::Base(span);
        }
        self
    }

    fn vouched_read(mut self) -> Self {
        if let Offer::Array(data, Intent::Read) = self.offer {
            self.offer = Offer::Array(data, Intent::VouchedRead);
        }
        self
    }

    fn untyped(mut self) -> Self {
        match (&mut self.offer, self.value) {
            (Offer::Array(data, _), Value::Array(Span { bytes, .. }))
            | (Offer::Local(data), Value::Local(bytes)) => *data = Data::Bytes(bytes),
            _ => {}
        }
        self
    }
}

/// Memory that each work-group gets for a `local` pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local<T> {
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Local<T> {
    /// Room for `len` elements.
    pub const fn new(len: usize) -> Self {
        Self { len, element: PhantomData }
    }

    /// The number of elements.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }
}

/// A null pointer, for a buffer that the kernel can do without.
#[derive(Clone, Copy, Debug)]
pub struct Null;

/// An array for a pointer that is only read, although it is not declared `const`.
///
/// The `unsafe` of the launch then covers the promise that the kernel does not write to it.
#[derive(Clone, Copy, Debug)]
pub struct ReadOnly<A>(pub A);

/// Bytes that take the type of their parameter. Only their size and kind are checked.
///
/// It wraps `&[u8]` for a value, or an array or [`Local`] of `u8` for a pointer.
#[derive(Clone, Copy, Debug)]
pub struct Untyped<A>(pub A);

impl<T: Element> AsArgument for T {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        let value = Value::Bytes(as_bytes(slice::from_ref(self)));
        Argument { offer: Offer::Value(Data::Typed(T::LAYOUT)), value }
    }
}

/// A value for a parameter whose C type was generated from `T`, so that only its size is checked.
pub(crate) struct BytesOf<T>(pub T);

impl<T: Element> AsArgument for BytesOf<T> {
    fn as_argument(&self) -> Argument<'_> {
        Argument { offer: Offer::Value(Data::Bytes(size_of::<T>())), ..self.0.as_argument() }
    }
}

/// Marks the arguments that are arrays to read.
pub trait ReadArray: AsArgument {}

macro_rules! arrays {
    ($($intent:ident: $($array:ty),*;)*) => {$($(
        impl<T: Element> AsArgument for $array {
            #[inline]
            fn as_argument(&self) -> Argument<'_> {
                Argument::array(self.as_view(), Intent::$intent)
            }
        }
    )*)*};
}

arrays! {
    Read: &Buffer<T>, &Svm<T>, View<'_, T>, &View<'_, T>, &ViewMut<'_, T>;
    Write: &mut Buffer<T>, &mut Svm<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>;
}

impl<T: Element> ReadArray for &Buffer<T> {}
impl<T: Element> ReadArray for &Svm<T> {}
impl<T: Element> ReadArray for View<'_, T> {}
impl<T: Element> ReadArray for &View<'_, T> {}
impl<T: Element> ReadArray for &ViewMut<'_, T> {}
impl<T: Element> ReadArray for Base<View<'_, T>> {}

impl<V: AsArgument> AsArgument for Base<V> {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        self.0.as_argument().at_base()
    }
}

impl<A: ReadArray> AsArgument for ReadOnly<A> {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        self.0.as_argument().vouched_read()
    }
}

impl<T: Element> AsArgument for Local<T> {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        // OpenCL has no empty local memory.
        let bytes = self.len.max(1).saturating_mul(size_of::<T>());
        Argument { offer: Offer::Local(Data::Typed(T::LAYOUT)), value: Value::Local(bytes) }
    }
}

impl AsArgument for Null {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        Argument { offer: Offer::Null, value: Value::Null }
    }
}

impl AsArgument for Untyped<&[u8]> {
    fn as_argument(&self) -> Argument<'_> {
        Argument { offer: Offer::Value(Data::Bytes(self.0.len())), value: Value::Bytes(self.0) }
    }
}

macro_rules! untyped {
    ($($bytes:ty),*) => {$(
        impl AsArgument for Untyped<$bytes> {
            fn as_argument(&self) -> Argument<'_> {
                self.0.as_argument().untyped()
            }
        }
    )*};
}

untyped!(&Buffer<u8>, &mut Buffer<u8>, View<'_, u8>, ViewMut<'_, u8>, Local<u8>);

impl AsArgument for &(dyn KernelArg + '_) {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        (**self).as_argument()
    }
}

impl AsArgument for Box<dyn KernelArg + '_> {
    fn as_argument(&self) -> Argument<'_> {
        (**self).as_argument()
    }
}
