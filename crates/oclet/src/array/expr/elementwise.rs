//! The methods that work on each element by itself.

use num_complex::Complex;

use super::Function::{self, Add, Div, Maximum, Minimum, Mul, Not, Quick, Slow, Sub};
use super::{Expr, IntoExpr, Receiver, Term};
use crate::array::{CastTo, Float, Inexact, Integer, Magnitude, Numeric, Real, Value};

/// Methods without arguments, each as `name: bound -> result = |x| term;`.
macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident: $bound:ident -> $result:ty = |$x:ident| $term:expr;)*) => {$(
        $(#[$doc])*
        fn $name(self) -> Expr<'a, $result>
        where
            T: $bound,
        {
            let $x = &self.into_expr().term;
            Expr::new($term)
        }
    )*};
}

/// Methods with one more operand of the same type.
macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident: $bound:ident -> $result:ty = |$x:ident, $y:ident| $term:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        fn $name(self, $y: impl IntoExpr<'a, T>) -> Expr<'a, $result>
        where
            T: $bound,
        {
            let ($x, $y) = (&self.into_expr().term, &$y.into_expr().term);
            Expr::new($term)
        }
    )*};
}

/// Functions from a float to a float that OpenCL C has too.
macro_rules! built_in {
    ($($name:ident: $function:expr, $doc:literal;)*) => {
        unary!($(#[doc = $doc] $name: Float -> T = |x| x.unary($function);)*);
    };
}

/// The methods of arrays, views and expressions that work on each element by itself.
///
/// Operands are broadcast. The float functions are those of Rust's `f32`, within the error bounds
/// of OpenCL. The [module's page](crate::array#every-operation-is-defined) has the corner cases.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [4], &[-4.0f32, 0.25, 9.0, 400.0])?;
/// let roots = x.lt(0.0).select(0.0, x.sqrt()).clamp(0.0, 10.0);
/// assert_eq!(roots.round().cast::<u8>().to_vec(&queue)?, [0, 1, 3, 10]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[expect(clippy::wrong_self_convention, reason = "`Self` is a reference or a view")]
pub trait Elementwise<'a, T: Value>: Receiver<'a, T> {
    /// Converts as `as` does. Integers wrap. A float becomes an integer by rounding toward zero and
    /// saturating, and NaN becomes 0.
    fn cast<U: Value>(self) -> Expr<'a, U>
    where
        T: CastTo<U>,
    {
        Expr::new(self.into_expr().term.cast(U::TYPE))
    }

    /// `if_true` where this array of `bool` is true, and `if_false` elsewhere.
    #[track_caller]
    fn select<U: Value>(
        self,
        if_true: impl IntoExpr<'a, U>,
        if_false: impl IntoExpr<'a, U>,
    ) -> Expr<'a, U>
    where
        Self: IntoExpr<'a, bool>,
    {
        let condition = IntoExpr::<bool>::into_expr(self).term;
        Expr::new(condition.select(&if_true.into_expr().term, &if_false.into_expr().term))
    }

    binary! {
        /// Whether the elements are equal.
        eq: Numeric -> bool = |x, other| x.compare(Function::Eq, other);
        /// Whether the elements differ. NaN differs from everything.
        ne: Numeric -> bool = |x, other| x.compare(Function::Ne, other);
        /// Whether the element is less than the other.
        lt: Real -> bool = |x, other| x.compare(Function::Lt, other);
        /// Whether the element is at most the other.
        le: Real -> bool = |x, other| x.compare(Function::Le, other);
        /// Whether the element is greater than the other.
        gt: Real -> bool = |x, other| other.compare(Function::Lt, x);
        /// Whether the element is at least the other.
        ge: Real -> bool = |x, other| other.compare(Function::Le, x);
        /// The greater of two elements, or NaN if either is NaN.
        maximum: Real -> T = |x, other| x.binary(Maximum, other);
        /// The lesser of two elements, or NaN if either is NaN.
        minimum: Real -> T = |x, other| x.binary(Minimum, other);
        /// The quotient that goes with [`rem_euclid`](Self::rem_euclid).
        div_euclid: Real -> T = |x, divisor| x.div_euclid(divisor);
        /// The remainder that is never negative.
        rem_euclid: Real -> T = |x, divisor| x.rem_euclid(divisor);
        /// The element to a float power.
        powf: Float -> T = |x, exponent| x.binary(Slow("pow"), exponent);
        /// The logarithm to any base.
        log: Float -> T = |x, base| x.ln().binary(Div, &base.ln());
        /// The angle of the point whose y is this element, from -π to π.
        atan2: Float -> T = |y, x| y.binary(Slow("atan2"), x);
        /// The square root of the sum of two squares, without overflow on the way.
        hypot: Float -> T = |x, other| x.binary(Slow("hypot"), other);
        /// The element with the sign of another.
        copysign: Float -> T = |x, sign| x.binary(Quick("copysign"), sign);
        /// The mean of two elements, without overflow on the way.
        midpoint: Float -> T = |x, other| {
            x.binary(Mul, &x.like(0.5)).binary(Add, &other.binary(Mul, &x.like(0.5)))
        };
    }

    /// The element, but at least `least` and at most `greatest`, which prevails. NaN stays NaN.
    #[track_caller]
    fn clamp(self, least: impl IntoExpr<'a, T>, greatest: impl IntoExpr<'a, T>) -> Expr<'a, T>
    where
        T: Real,
    {
        self.maximum(least).minimum(greatest)
    }

    /// `self * factor + addend`, rounded once.
    #[track_caller]
    fn mul_add(self, factor: impl IntoExpr<'a, T>, addend: impl IntoExpr<'a, T>) -> Expr<'a, T>
    where
        T: Float,
    {
        let inputs = [&self.into_expr().term, &factor.into_expr().term, &addend.into_expr().term];
        Expr::new(Term::apply(Quick("fma"), T::TYPE, &inputs))
    }

    /// An integer to a power, by multiplications that wrap. Each exponent is another program.
    fn pow(self, exponent: u32) -> Expr<'a, T>
    where
        T: Integer,
    {
        Expr::new(self.into_expr().term.pow(exponent))
    }

    /// The element to an integer power, by multiplications. Each exponent is another program.
    fn powi(self, exponent: i32) -> Expr<'a, T>
    where
        T: Inexact,
    {
        let power = self.into_expr().term.pow(exponent.unsigned_abs());
        Expr::new(if exponent < 0 { power.recip() } else { power })
    }

    /// The sine and the cosine.
    fn sin_cos(self) -> (Expr<'a, T>, Expr<'a, T>)
    where
        T: Float,
    {
        let angle = self.into_expr();
        (angle.sin(), angle.cos())
    }

    unary! {
        /// The absolute value, which is real for a complex number. The least integer stays itself.
        abs: Magnitude -> T::Output = |x| x.abs();
        /// The element times itself.
        square: Numeric -> T = |x| x.pow(2);
        /// The sign: -1, 0 or 1 for an integer; -1, 1 or NaN for a float, whose zero has a sign.
        signum: Real -> T = |x| x.unary(Function::Signum);
        /// One over the element.
        recip: Inexact -> T = |x| x.recip();
        /// The exponential function.
        exp: Inexact -> T = |x| x.exp();
        /// The natural logarithm.
        ln: Inexact -> T = |x| x.ln();
        /// The real part.
        re: Inexact -> T::Real = |x| x.re();
        /// The imaginary part.
        im: Inexact -> T::Real = |x| x.im();
        /// The complex conjugate.
        conj: Inexact -> T = |x| x.conj();
        /// The angle in the complex plane, from -π to π.
        arg: Inexact -> T::Real = |x| x.arg();
        /// The square of the absolute value.
        norm_sqr: Inexact -> T::Real = |x| x.norm_sqr();
        /// The element less its whole part.
        fract: Float -> T = |x| x.binary(Sub, &x.unary(Quick("trunc")));
        /// Radians as degrees.
        to_degrees: Float -> T = |x| x.binary(Mul, &x.like(1f64.to_degrees()));
        /// Degrees as radians.
        to_radians: Float -> T = |x| x.binary(Mul, &x.like(1f64.to_radians()));
        /// Whether the element is NaN.
        is_nan: Float -> bool = |x| x.test("isnan");
        /// Whether the element is infinite.
        is_infinite: Float -> bool = |x| x.test("isinf");
        /// Whether the element is neither infinite nor NaN.
        is_finite: Float -> bool = |x| x.test("isfinite");
        /// Whether the element is finite, and neither zero nor subnormal.
        is_normal: Float -> bool = |x| x.test("isnormal");
        /// Whether the element is subnormal. Some devices treat such numbers as zero.
        is_subnormal: Float -> bool = |x| x.is_subnormal();
        /// Whether the sign bit is set.
        is_sign_negative: Float -> bool = |x| x.test("signbit");
        /// Whether the sign bit is clear.
        is_sign_positive: Float -> bool = |x| x.test("signbit").unary(Not);
    }

    built_in! {
        floor: Quick("floor"), "The greatest whole number that is not above the element.";
        ceil: Quick("ceil"), "The least whole number that is not below the element.";
        trunc: Quick("trunc"), "The whole part.";
        round: Quick("round"), "The nearest whole number, with halves away from zero.";
        round_ties_even: Quick("rint"), "The nearest whole number, with halves to the even one.";
        sqrt: Quick("sqrt"), "The square root.";
        cbrt: Slow("cbrt"), "The cube root.";
        exp2: Slow("exp2"), "Two to the power of the element.";
        exp_m1: Slow("expm1"), "`exp(x) - 1`, which is accurate near zero.";
        ln_1p: Slow("log1p"), "`ln(1 + x)`, which is accurate near zero.";
        log2: Slow("log2"), "The logarithm to base 2.";
        log10: Slow("log10"), "The logarithm to base 10.";
        sin: Slow("sin"), "The sine of an angle in radians.";
        cos: Slow("cos"), "The cosine of an angle in radians.";
        tan: Slow("tan"), "The tangent of an angle in radians.";
        asin: Slow("asin"), "The inverse sine.";
        acos: Slow("acos"), "The inverse cosine.";
        atan: Slow("atan"), "The inverse tangent.";
        sinh: Slow("sinh"), "The hyperbolic sine.";
        cosh: Slow("cosh"), "The hyperbolic cosine.";
        tanh: Slow("tanh"), "The hyperbolic tangent.";
        asinh: Slow("asinh"), "The inverse hyperbolic sine.";
        acosh: Slow("acosh"), "The inverse hyperbolic cosine.";
        atanh: Slow("atanh"), "The inverse hyperbolic tangent.";
        erf: Slow("erf"), "The error function.";
        erfc: Slow("erfc"), "`1 - erf(x)`, which is accurate for large elements.";
    }
}

impl<'a, T: Value, R: Receiver<'a, T>> Elementwise<'a, T> for R {}

impl<'a, F: Float> Expr<'a, Complex<F>>
where
    Complex<F>: Value,
{
    /// Complex numbers with these real and imaginary parts.
    #[track_caller]
    pub fn from_parts(re: impl IntoExpr<'a, F>, im: impl IntoExpr<'a, F>) -> Self {
        Self::new(Term::complex(&re.into_expr().term, &im.into_expr().term))
    }

    /// Complex numbers with these absolute values and angles.
    #[track_caller]
    pub fn from_polar(radius: impl IntoExpr<'a, F>, angle: impl IntoExpr<'a, F>) -> Self {
        Self::new(Term::polar(&radius.into_expr().term, &angle.into_expr().term))
    }
}
