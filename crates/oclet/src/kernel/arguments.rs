//! Lists of arguments.

use super::KernelArg;
use super::argument::Argument;

/// All the arguments of a launch: a tuple of up to 24 [`KernelArg`]s, or an array, slice or vector
/// of `&dyn KernelArg` or `Box<dyn KernelArg>`.
///
/// Tuples and arrays need no heap allocation.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of kernel arguments",
    note = "write a tuple, such as `(&mut y, &x, 2.0f32)`, or `(&mut y,)` for one argument"
)]
pub trait KernelArgs: WithArguments {}

impl<A: WithArguments> KernelArgs for A {}

/// Seals [`KernelArgs`].
pub trait WithArguments {
    fn with_arguments<R>(&self, consume: impl FnOnce(&[Argument<'_>]) -> R) -> R;
}

macro_rules! tuples {
    () => {
        impl WithArguments for () {
            fn with_arguments<R>(&self, consume: impl FnOnce(&[Argument<'_>]) -> R) -> R {
                consume(&[])
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<$first: KernelArg, $($rest: KernelArg),*> WithArguments for ($first, $($rest,)*) {
            #[inline]
            #[allow(non_snake_case)]
            fn with_arguments<R>(&self, consume: impl FnOnce(&[Argument<'_>]) -> R) -> R {
                let ($first, $($rest,)*) = self;
                consume(&[$first.as_argument(), $($rest.as_argument()),*])
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P Q S T U V W X Y);

impl<A: KernelArg, const N: usize> WithArguments for [A; N] {
    #[inline]
    fn with_arguments<R>(&self, consume: impl FnOnce(&[Argument<'_>]) -> R) -> R {
        consume(&self.each_ref().map(A::as_argument))
    }
}

impl<A: KernelArg> WithArguments for &[A] {
    fn with_arguments<R>(&self, consume: impl FnOnce(&[Argument<'_>]) -> R) -> R {
        consume(&self.iter().map(A::as_argument).collect::<Vec<_>>())
    }
}

impl<A: KernelArg> WithArguments for Vec<A> {
    fn with_arguments<R>(&self, consume: impl FnOnce(&[Argument<'_>]) -> R) -> R {
        self.as_slice().with_arguments(consume)
    }
}
