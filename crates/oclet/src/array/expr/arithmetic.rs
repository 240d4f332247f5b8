//! Functions that are written in terms of simpler ones.

use super::Term;
use super::node::Function::{
    self, Abs, Add, And, Div, Im, Lt, Mul, Ne, Neg, Quick, Re, Rem, Slow, Sub,
};
use crate::engine::ElementType;

impl Term {
    /// A number of this term's type.
    pub(super) fn like(&self, value: f64) -> Self {
        Self::constant(self.element(), value)
    }

    /// A product or a quotient, in which one side may be complex and the other real.
    #[track_caller]
    pub(super) fn scaled(&self, function: Function, other: &Self) -> Self {
        match (self.element().is_complex(), other.element().is_complex()) {
            (true, false) => Self::complex(
                &self.re().binary(function, other),
                &self.im().binary(function, other),
            ),
            (false, true) if function == Mul => {
                Self::complex(&self.binary(Mul, &other.re()), &self.binary(Mul, &other.im()))
            }
            (false, true) => self.cast(other.element()).binary(function, other),
            _ => self.binary(function, other),
        }
    }

    #[track_caller]
    pub(super) fn complex(re: &Self, im: &Self) -> Self {
        let element = match re.element() {
            ElementType::F64 => ElementType::ComplexF64,
            _ => ElementType::ComplexF32,
        };
        Self::apply(Function::Complex, element, &[re, im])
    }

    #[track_caller]
    pub(super) fn polar(radius: &Self, angle: &Self) -> Self {
        let (cos, sin) = (angle.unary(Slow("cos")), angle.unary(Slow("sin")));
        Self::complex(&radius.binary(Mul, &cos), &radius.binary(Mul, &sin))
    }

    pub(super) fn re(&self) -> Self {
        let element = self.element();
        if element.is_complex() { Self::apply(Re, element.real(), &[self]) } else { self.clone() }
    }

    pub(super) fn im(&self) -> Self {
        Self::apply(Im, self.element().real(), &[self])
    }

    pub(super) fn conj(&self) -> Self {
        match self.element().is_complex() {
            true => Self::complex(&self.re(), &self.im().unary(Neg)),
            false => self.clone(),
        }
    }

    pub(super) fn abs(&self) -> Self {
        match self.element().is_complex() {
            true => self.re().binary(Slow("hypot"), &self.im()),
            false => self.unary(Abs),
        }
    }

    pub(super) fn arg(&self) -> Self {
        self.im().binary(Slow("atan2"), &self.re())
    }

    pub(super) fn norm_sqr(&self) -> Self {
        let square = |part: Self| part.binary(Mul, &part);
        match self.element().is_complex() {
            true => square(self.re()).binary(Add, &square(self.im())),
            false => square(self.clone()),
        }
    }

    pub(super) fn exp(&self) -> Self {
        let radius = self.re().unary(Slow("exp"));
        if self.element().is_complex() { Self::polar(&radius, &self.im()) } else { radius }
    }

    pub(super) fn ln(&self) -> Self {
        match self.element().is_complex() {
            true => Self::complex(&self.abs().unary(Slow("log")), &self.arg()),
            false => self.unary(Slow("log")),
        }
    }

    pub(super) fn recip(&self) -> Self {
        self.like(1.0).binary(Div, self)
    }

    /// A power by repeated squaring.
    pub(super) fn pow(&self, exponent: u32) -> Self {
        let Some(highest) = exponent.checked_ilog2() else {
            return Self::derive(&[self], |nodes| {
                self.like(1.0).reindexed(|one| super::Reindex::broadcast(one, &nodes[0].shape))
            });
        };
        (0..highest).rev().fold(self.clone(), |power, bit| {
            let square = power.binary(Mul, &power);
            if exponent >> bit & 1 == 1 { square.binary(Mul, self) } else { square }
        })
    }

    #[track_caller]
    pub(super) fn rem_euclid(&self, divisor: &Self) -> Self {
        let rest = self.binary(Rem, divisor);
        rest.compare(Lt, &self.like(0.0)).select(&rest.binary(Add, &divisor.abs()), &rest)
    }

    #[track_caller]
    pub(super) fn div_euclid(&self, divisor: &Self) -> Self {
        let mut quotient = self.binary(Div, divisor);
        if !self.element().is_integer() {
            quotient = quotient.unary(Quick("trunc"));
        }
        let is_short = self.binary(Rem, divisor).compare(Lt, &self.like(0.0));
        is_short.select(&quotient.binary(Sub, &divisor.unary(Function::Signum)), &quotient)
    }

    pub(super) fn test(&self, name: &'static str) -> Self {
        Self::apply(Function::Test(name), ElementType::Bool, &[self])
    }

    pub(super) fn is_subnormal(&self) -> Self {
        let is_odd = self.test("isfinite").compare(Ne, &self.test("isnormal"));
        is_odd.binary(And, &self.compare(Ne, &self.like(0.0)))
    }
}
