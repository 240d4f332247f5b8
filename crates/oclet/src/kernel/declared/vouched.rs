//! Calls whose range and conditions the kernel's author has fixed.

use std::fmt;

use crate::{Call, Error, Event, Extent, KernelArg, KernelArgs, NdRange, Queue, Result, ResultExt};

/// A call of a kernel that its author has [vouched for](crate::kernels#vouching). Launching it is
/// safe, and needs no range.
#[must_use = "a call does nothing until it is launched"]
pub struct VouchedCall<'k, A> {
    call: Call<'k, A>,
    /// An error if a condition does not hold.
    range: Result<NdRange>,
}

/// Makes a call safe to launch.
///
/// # Safety
///
/// If `range` is one, the call meets the demands of [`Call::launch`] with it on any device. If it
/// has no local size, that holds with every local size.
#[inline]
pub unsafe fn vouch<A>(call: Call<'_, A>, range: Result<NdRange>) -> VouchedCall<'_, A> {
    VouchedCall { call, range }
}

impl<'k, A: KernelArgs> VouchedCall<'k, A> {
    /// Chooses the size of a work-group.
    ///
    /// The launch fails if the declaration fixes another with `local`, or if it has an exact
    /// `global` size that this one does not divide.
    #[inline]
    pub fn local(self, size: impl Into<Extent>) -> Self {
        let size = size.into();
        let range = self.range.and_then(|range| match range.local_size() {
            Some(fixed) if fixed != size => Err(Error::invalid(format!(
                "the work-groups cannot be {size}, because they are already fixed at {fixed}"
            ))),
            _ => Ok(range.local(size)),
        });
        Self { range, ..self }
    }

    /// Checks the declaration's conditions and enqueues the kernel. It does not wait.
    #[inline]
    #[track_caller]
    pub fn launch(self, queue: &Queue) -> Result<()> {
        let (call, range) = self.admit()?;
        // SAFETY: the promise made to `vouch`.
        unsafe { call.launch(queue, range) }
    }

    /// Like [`launch`](Self::launch), and returns an event that ends when the results are in place.
    #[track_caller]
    pub fn launch_with_event(self, queue: &Queue) -> Result<Event> {
        let (call, range) = self.admit()?;
        // SAFETY: the promise made to `vouch`.
        unsafe { call.launch_with_event(queue, range) }
    }

    #[inline]
    #[track_caller]
    fn admit(self) -> Result<(Call<'k, A>, NdRange)> {
        let range = self.range.map_err(|error| error.with_details(self.call.kernel.name()));
        Ok((self.call, range.at_caller()?))
    }
}

impl<A> fmt::Debug for VouchedCall<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VouchedCall").field("call", &self.call).field("range", &self.range).finish()
    }
}

/// An input of a term.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a vouched range or condition",
    note = "they are made of integers, such as `n` or `x.len()`"
)]
pub trait Whole {
    /// The same number, in a type that holds them all.
    fn widen(self) -> i128;
}

macro_rules! whole {
    ($($type:ty),*) => {$(
        impl Whole for $type {
            #[inline]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}

whole!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

/// An expression of a declaration, evaluated for one call.
#[derive(Debug)]
pub struct Term<T, const N: usize> {
    text: &'static str,
    names: [&'static str; N],
    inputs: [i128; N],
    value: Option<T>,
}

impl<T, const N: usize> Term<T, N> {
    /// `formula` gives nothing if it overflows or divides by zero.
    #[inline]
    pub fn new(
        text: &'static str,
        names: [&'static str; N],
        inputs: [i128; N],
        formula: impl FnOnce([i128; N]) -> Option<T>,
    ) -> Self {
        Self { text, names, inputs, value: formula(inputs) }
    }

    #[cold]
    fn refuse(&self, role: &str, flaw: &str) -> Error {
        let flaw = if self.value.is_some() { flaw } else { "overflows or divides by zero" };
        let mut message = format!("the {role} `{}` {flaw}", self.text);
        for (index, (name, input)) in self.names.iter().zip(self.inputs).enumerate() {
            message += &format!("{} {name} = {input}", if index == 0 { ":" } else { "," });
        }
        Error::invalid(message)
    }
}

impl<const N: usize> Term<bool, N> {
    /// Fails unless the condition holds.
    #[inline]
    pub fn require(self) -> Result<()> {
        match self.value {
            Some(true) => Ok(()),
            _ => Err(self.refuse("condition", "does not hold")),
        }
    }
}

impl<const N: usize> Term<i128, N> {
    /// The value as a number of work-items.
    #[inline]
    pub fn size(self) -> Result<usize> {
        let size = self.value.and_then(|value| value.try_into().ok());
        size.ok_or_else(|| self.refuse("size", "is negative or too large"))
    }
}

/// What the name of an array parameter stands for in a term.
#[derive(Clone, Copy, Debug)]
pub struct Length(usize);

impl Length {
    /// Measures the argument that the kernel will get: an array of `T`, or a null pointer.
    #[inline]
    pub fn of<T>(array: &impl KernelArg) -> Self {
        Self(array.as_argument().bytes() / size_of::<T>())
    }

    /// The number of elements. A null pointer has none.
    #[inline]
    pub fn len(self) -> usize {
        self.0
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Whether the kernel gets a pointer. For an empty array it does not.
    #[inline]
    pub fn is_some(self) -> bool {
        !self.is_empty()
    }

    /// Whether the pointer is null.
    #[inline]
    pub fn is_none(self) -> bool {
        self.is_empty()
    }
}
