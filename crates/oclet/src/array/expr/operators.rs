//! The operators of arrays, views and expressions.

use std::ops;

use num_complex::Complex;

use super::{Expr, Function, IntoExpr, Source};
use crate::array::{Array, ArrayView, ArrayViewMut, Bits, Integer, Numeric, Real, Times, Value};

/// Calls `$action` with each type that has operators, for elements of type `$element`.
macro_rules! for_operands {
    ($action:ident, $element:ty, $($rest:tt)*) => {
        $action!(&'a Array<$element>, $($rest)*);
        $action!(ArrayView<'a, $element>, $($rest)*);
        $action!(&ArrayView<'a, $element>, $($rest)*);
        $action!(&'a ArrayViewMut<'_, $element>, $($rest)*);
        $action!(Expr<'a, $element>, $($rest)*);
        $action!(&Expr<'a, $element>, $($rest)*);
    };
}

macro_rules! unary {
    ($operand:ty, $trait:ident $method:ident $function:ident $bound:ident) => {
        impl<'a, T: $bound> ops::$trait for $operand {
            type Output = Expr<'a, T>;

            fn $method(self) -> Expr<'a, T> {
                Expr::new(self.into_source().term.unary(Function::$function))
            }
        }
    };
}

macro_rules! binary {
    ($left:ty, $trait:ident $method:ident $function:ident $bound:ident) => {
        impl<'a, T: $bound, R: IntoExpr<'a, T>> ops::$trait<R> for $left {
            type Output = Expr<'a, T>;

            #[track_caller]
            fn $method(self, right: R) -> Expr<'a, T> {
                Expr::new(
                    self.into_source().term.binary(Function::$function, &right.into_expr().term),
                )
            }
        }
    };
}

/// `*` and `/`, which also take a complex and a real operand.
macro_rules! scaling {
    ($left:ty, $trait:ident $method:ident) => {
        impl<'a, T: Times<R::Item>, R: Source<'a>> ops::$trait<R> for $left {
            type Output = Expr<'a, T::Output>;

            #[track_caller]
            fn $method(self, right: R) -> Self::Output {
                Expr::new(
                    self.into_source().term.scaled(Function::$trait, &right.into_source().term),
                )
            }
        }
    };
}

for_operands!(unary, T, Neg neg Neg Numeric);
for_operands!(unary, T, Not not Not Bits);
for_operands!(binary, T, Add add Add Numeric);
for_operands!(binary, T, Sub sub Sub Numeric);
for_operands!(binary, T, Rem rem Rem Real);
for_operands!(binary, T, BitAnd bitand And Bits);
for_operands!(binary, T, BitOr bitor Or Bits);
for_operands!(binary, T, BitXor bitxor Xor Bits);
for_operands!(binary, T, Shl shl Shl Integer);
for_operands!(binary, T, Shr shr Shr Integer);
for_operands!(scaling, T, Mul mul);
for_operands!(scaling, T, Div div);

/// With a scalar on the left, Rust needs an implementation for each type of scalar.
macro_rules! scalar_first {
    ($right:ty, $scalar:ty => $result:ty: $($trait:ident $method:ident),*) => {$(
        #[doc(hidden)]
        impl<'a> ops::$trait<$right> for $scalar {
            type Output = Expr<'a, $result>;

            #[inline]
            #[track_caller]
            fn $method(self, right: $right) -> Self::Output {
                Expr::<$scalar>::scalar(self).$method(right)
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        for_operands!(scalar_first, $type, $type => $type: Add add, Sub sub, Mul mul, Div div, Rem rem);
        for_operands!(scalar_first, $type, $type => $type: BitAnd bitand, BitOr bitor, BitXor bitxor);
        for_operands!(scalar_first, $type, $type => $type: Shl shl, Shr shr);
    )*};
}

macro_rules! floats {
    ($($type:ty, $complex:ty;)*) => {$(
        for_operands!(scalar_first, $type, $type => $type: Add add, Sub sub, Mul mul, Div div, Rem rem);
        for_operands!(scalar_first, $complex, $complex => $complex: Add add, Sub sub, Mul mul, Div div);
        for_operands!(scalar_first, $complex, $type => $complex: Mul mul, Div div);
        for_operands!(scalar_first, $type, $complex => $complex: Mul mul, Div div);
    )*};
}

integers!(i8, u8, i16, u16, i32, u32, i64, u64);
floats!(f32, Complex<f32>; f64, Complex<f64>;);
for_operands!(scalar_first, bool, bool => bool: BitAnd bitand, BitOr bitor, BitXor bitxor);

/// Nothing implements it. It is there so that the compiler says what to write.
#[diagnostic::on_unimplemented(
    message = "an operator cannot take an `Array` by value",
    label = "borrow it, as in `&x + &y`"
)]
pub trait ByValue {}

/// Like [`ByValue`].
#[diagnostic::on_unimplemented(
    message = "an `Array` changes only on a queue",
    label = "write `x.update(&queue, |x| x + &y)?`"
)]
pub trait InPlace {}

macro_rules! slips {
    ($($trait:ident $method:ident, $assign:ident $assign_method:ident;)*) => {$(
        #[doc(hidden)]
        impl<T: Value, R: ByValue> ops::$trait<R> for Array<T> {
            type Output = Self;

            fn $method(self, _: R) -> Self {
                self
            }
        }

        #[doc(hidden)]
        impl<T: Value, R: InPlace> ops::$assign<R> for Array<T> {
            fn $assign_method(&mut self, _: R) {}
        }
    )*};
}

slips! {
    Add add, AddAssign add_assign;
    Sub sub, SubAssign sub_assign;
    Mul mul, MulAssign mul_assign;
    Div div, DivAssign div_assign;
}
