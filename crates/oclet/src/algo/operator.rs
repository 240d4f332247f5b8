//! The binary operators of reductions and scans.

use std::marker::PhantomData;
use std::slice;

use super::number::{Kind, Number, arithmetic, kind_of, limits, ordinal};
use crate::{Element, Layout};

/// An associative way to combine two values, with its identity.
///
/// Reductions and scans keep the order of the elements, so it need not commute.
///
/// ```
/// use oclet::algo::{self, Operator};
/// use oclet::{Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// // SAFETY: the code is defined for all values and touches no memory.
/// let last_nonzero = unsafe { Operator::new("b ? b : a", 0) };
/// assert_eq!(algo::reduce(&queue, &queue.upload(&[7, 0, 9, 0])?, &last_nonzero)?, 9);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Operator<T> {
    pub(super) text: OperatorText,
    value: PhantomData<T>,
}

/// All of an operator that goes into a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct OperatorText {
    pub value: &'static Layout,
    /// An expression of `a` and `b`.
    pub code: String,
    pub definitions: Vec<String>,
    /// What the definitions can include, as names and texts.
    pub headers: Vec<(String, String)>,
    /// The body of a function.
    pub identity: String,
    pub is_commutative: bool,
}

impl<T: Element> Operator<T> {
    /// An operator from an OpenCL C expression of `a`, the earlier value, and `b`, the later one.
    ///
    /// Results are unspecified unless it is associative and `identity` changes no value. For a
    /// `Complex`, `a * b` is [not the complex product](super::Snippet#complex-numbers).
    ///
    /// # Safety
    ///
    /// `code` is one expression that has no side effects, and no undefined behaviour for any
    /// two values of `T`: safe code can use it on any array, and in any order.
    pub unsafe fn new(code: impl Into<String>, identity: T) -> Self {
        // SAFETY: an element has no padding, so all of its bytes are initialised.
        let bytes = unsafe { slice::from_raw_parts((&raw const identity).cast(), size_of::<T>()) };
        let list = bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(", ");
        let union = format!("union {{ uchar bytes[{}]; oclet_value value; }}", bytes.len());
        Self::from_c(code.into(), format!("{union} u = {{{{{list}}}}}; return u.value;"))
    }

    /// Adds functions or macros for the code to use. There `oclet_value` is a name for `T`. They
    /// can `#include` the operator's [`header`](Self::header)s, and `<oclet/complex.h>`.
    ///
    /// # Safety
    ///
    /// With them the code still meets the conditions of [`new`](Self::new), and they redefine
    /// nothing.
    pub unsafe fn definitions(mut self, text: &str) -> Self {
        self.text.definitions.push(text.to_owned());
        self
    }

    /// Offers text to `#include` in the [`definitions`](Self::definitions), under `name`.
    ///
    /// # Safety
    ///
    /// As for [`definitions`](Self::definitions).
    pub unsafe fn header(mut self, name: &str, text: &str) -> Self {
        self.text.headers.push((name.to_owned(), text.to_owned()));
        self
    }

    /// Lets reductions combine elements out of order, which is faster.
    pub fn commutative(mut self) -> Self {
        self.text.is_commutative = true;
        self
    }

    fn from_c(code: String, identity: String) -> Self {
        let (value, definitions, headers) = (T::LAYOUT, Vec::new(), Vec::new());
        let text =
            OperatorText { value, code, definitions, headers, identity, is_commutative: false };
        Self { text, value: PhantomData }
    }

    /// A commutative operator of our own, whose identity is a C expression.
    pub(super) fn built_in(code: String, identity: &str) -> Self {
        Self::from_c(code, ["return ", identity, ";"].concat()).commutative()
    }
}

impl<T: Number> Operator<T> {
    /// Addition. Integers wrap.
    pub fn sum() -> Self {
        Self::built_in(arithmetic::<T>("a", "+", "b"), "0")
    }

    /// Multiplication. Integers wrap.
    pub fn product() -> Self {
        Self::built_in(arithmetic::<T>("a", "*", "b"), "1")
    }

    /// The lesser value. NaN wins over any number, and `-0.0` is less than `0.0`.
    pub fn min() -> Self {
        Self::extreme("<=", limits::<T>().1)
    }

    /// The greater value. NaN wins over any number, and `0.0` is greater than `-0.0`.
    pub fn max() -> Self {
        Self::extreme(">=", limits::<T>().0)
    }

    fn extreme(comparison: &str, identity: &str) -> Self {
        let a_wins = format!("({} {comparison} {})", ordinal::<T>("a"), ordinal::<T>("b"));
        let code = match kind_of::<T>() {
            Kind::Float => format!("((a != a) | ((b == b) & {a_wins})) ? a : b"),
            _ => format!("{a_wins} ? a : b"),
        };
        Self::built_in(code, identity)
    }
}
