//! The methods that combine many elements.

use std::fmt;

use super::Function::{Add, And, Div, Maximum, Minimum, Mul, Or};
use super::{Elementwise, Expr, IntoExpr, Op, Receiver, Reducer, Term};
use crate::array::reindex::{Reindex, check_axis};
use crate::array::{Float, Inexact, Numeric, Real, Value};
use crate::engine::{Axes, ElementType, Geometry};
use crate::{Error, Result};

/// An array and some of its axes, over which to reduce it. [`Reductions::over`] makes one.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [2, 2], &[1, 3, 20, 50])?;
/// let above_least = &x - x.over([1]).keep_axes().min();
/// assert_eq!(above_least.to_vec(&queue)?, [0, 2, 0, 30]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Reduction<'a, T> {
    input: Expr<'a, T>,
    /// One bit for each axis that is reduced.
    axes: u8,
    keeps_axes: bool,
}

impl<'a, T: Value> Reduction<'a, T> {
    /// Leaves each reduced axis in the result with a length of 1, so that the result broadcasts
    /// against the array.
    pub fn keep_axes(self) -> Self {
        Self { keeps_axes: true, ..self }
    }

    /// The sum, which is 0 for no elements. Integers wrap.
    #[track_caller]
    pub fn sum(&self) -> Expr<'a, T>
    where
        T: Numeric,
    {
        self.reduce(&self.input.term, Reducer::Fold(Add), Some(0.0))
    }

    /// The product, which is 1 for no elements. Integers wrap.
    #[track_caller]
    pub fn product(&self) -> Expr<'a, T>
    where
        T: Numeric,
    {
        self.reduce(&self.input.term, Reducer::Fold(Mul), Some(1.0))
    }

    /// The mean, which is NaN for no elements.
    #[track_caller]
    pub fn mean(&self) -> Expr<'a, T>
    where
        T: Inexact,
    {
        Expr::new(self.sum().term.scaled(Div, &Term::constant(T::TYPE.real(), self.len() as f64)))
    }

    /// The variance: the sum of the squared deviations from the mean, divided by the number of
    /// elements less `ddof`. It is NaN unless that divisor is positive.
    #[track_caller]
    pub fn var(&self, ddof: f64) -> Expr<'a, T>
    where
        T: Float,
    {
        let freedom = self.len() as f64 - ddof;
        let divisor = if freedom > 0.0 { freedom } else { f64::NAN };
        self.reduce::<T>(&self.input.term, Reducer::Deviations, Some(f64::NAN))
            / T::rounded_from(divisor)
    }

    /// The standard deviation: the square root of [`var`](Self::var).
    #[track_caller]
    pub fn std(&self, ddof: f64) -> Expr<'a, T>
    where
        T: Float,
    {
        self.var(ddof).sqrt()
    }

    /// The least element, or NaN if there is one. No elements are an error.
    #[track_caller]
    pub fn min(&self) -> Expr<'a, T>
    where
        T: Real,
    {
        self.reduce(&self.input.term, Reducer::Fold(Minimum), None)
    }

    /// The greatest element, or NaN if there is one. No elements are an error.
    #[track_caller]
    pub fn max(&self) -> Expr<'a, T>
    where
        T: Real,
    {
        self.reduce(&self.input.term, Reducer::Fold(Maximum), None)
    }

    /// The position of the first NaN or else the first least element, counted in row-major order
    /// over the reduced axes. No elements are an error.
    #[track_caller]
    pub fn argmin(&self) -> Expr<'a, u64>
    where
        T: Real,
    {
        self.reduce(&self.input.term, Reducer::ArgMin, None)
    }

    /// Like [`argmin`](Self::argmin), for the greatest element.
    #[track_caller]
    pub fn argmax(&self) -> Expr<'a, u64>
    where
        T: Real,
    {
        self.reduce(&self.input.term, Reducer::ArgMax, None)
    }

    #[track_caller]
    fn new(input: Expr<'a, T>, axes: Option<&[usize]>) -> Self {
        let mut bits = 0;
        let checked = Term::derive(&[&input.term], |mut nodes| {
            bits = axis_bits(&nodes[0].shape, axes)?;
            Ok(nodes.remove(0).into())
        });
        Self { input: Expr::new(checked), axes: bits, keeps_axes: false }
    }

    /// How many elements go into each result.
    fn len(&self) -> usize {
        let lengths = self.input.shape().unwrap_or_default().iter().enumerate();
        lengths.filter(|(axis, _)| self.axes >> axis & 1 == 1).map(|(_, len)| len).product()
    }

    #[track_caller]
    fn reduce<U: Value>(
        &self,
        input: &Term,
        reducer: Reducer,
        if_empty: Option<f64>,
    ) -> Expr<'a, U> {
        Expr::new(input.reduce(reducer, self.axes, self.keeps_axes, if_empty))
    }
}

impl<'a> Reduction<'a, bool> {
    /// Whether any element is true.
    #[track_caller]
    pub fn any(&self) -> Expr<'a, bool> {
        self.reduce(&self.input.term, Reducer::Fold(Or), Some(0.0))
    }

    /// Whether every element is true.
    #[track_caller]
    pub fn all(&self) -> Expr<'a, bool> {
        self.reduce(&self.input.term, Reducer::Fold(And), Some(1.0))
    }

    /// How many elements are true.
    #[track_caller]
    pub fn count(&self) -> Expr<'a, u64> {
        // Narrow counters are faster.
        let counter =
            if u32::try_from(self.len()).is_ok() { ElementType::U32 } else { ElementType::U64 };
        let ones = self.input.term.cast(counter);
        let count = ones.reduce(Reducer::Fold(Add), self.axes, self.keeps_axes, Some(0.0));
        Expr::new(count.cast(ElementType::U64))
    }
}

impl<T: Value> fmt::Debug for Reduction<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes: Vec<_> = (0..u8::BITS).filter(|axis| self.axes >> axis & 1 == 1).collect();
        write!(f, "Reduction({:?} over {axes:?})", self.input)
    }
}

/// One bit for each of the axes, or for every axis of the shape.
fn axis_bits(shape: &[usize], axes: Option<&[usize]>) -> Result<u8> {
    let Some(axes) = axes else { return Ok(((1u16 << shape.len()) - 1) as u8) };
    axes.iter().try_fold(0, |bits, &axis| {
        check_axis(shape, axis)?;
        match bits >> axis & 1 {
            0 => Ok(bits | 1 << axis),
            _ => Err(Error::invalid(format!("axis {axis} is named twice in {axes:?}"))),
        }
    })
}

impl Term {
    #[track_caller]
    fn reduce(&self, reducer: Reducer, axes: u8, keeps_axes: bool, if_empty: Option<f64>) -> Self {
        Self::derive(&[self], |mut inputs| {
            let whole = inputs[0].shape;
            let is_reduced = |axis: usize| axes >> axis & 1 == 1;
            let lengths = |wanted: bool| {
                (0..whole.len())
                    .map(move |axis| (is_reduced(axis) == wanted).then_some(whole[axis]))
            };
            let shape: Axes<usize> =
                lengths(false).filter_map(|len| len.or(keeps_axes.then_some(1))).collect();
            let reduced: Axes<usize> = lengths(true).map(|len| len.unwrap_or(1)).collect();
            if reduced.contains(&0) {
                let message = format!("the shape {whole:?} has no elements to choose from");
                let value = if_empty.ok_or_else(|| Error::invalid(message))?;
                return self.like(value).reindexed(|one| Reindex::broadcast(one, &shape));
            }
            let mut element = self.element();
            if matches!(reducer, Reducer::ArgMin | Reducer::ArgMax) {
                inputs.push(Self::position(Geometry::row_major(reduced)).node()?.clone());
                element = ElementType::U64;
            }
            Ok(Self::new(Op::Reduce { reducer, axes, keeps_axes }, inputs, element, shape))
        })
    }
}

/// Pairs of methods that reduce over all axes and over one.
macro_rules! reductions {
    ($($name:ident $name_axis:ident ($($ddof:ident)?) -> $result:ty where $subject:ident: $bound:path,
        $element:ty;)*) => {$(
        #[doc = concat!("[`Reduction::", stringify!($name), "`] over all axes.")]
        #[track_caller]
        fn $name(self $(, $ddof: f64)?) -> Expr<'a, $result>
        where
            $subject: $bound,
        {
            Reduction::<$element>::new(IntoExpr::<$element>::into_expr(self), None).$name($($ddof)?)
        }

        #[doc = concat!("[`Reduction::", stringify!($name), "`] over one axis, which goes.")]
        #[track_caller]
        fn $name_axis(self, axis: usize $(, $ddof: f64)?) -> Expr<'a, $result>
        where
            $subject: $bound,
        {
            let input = IntoExpr::<$element>::into_expr(self);
            Reduction::<$element>::new(input, Some(&[axis])).$name($($ddof)?)
        }
    )*};
}

/// The methods of arrays, views and expressions that combine many elements.
///
/// Each gives an expression, so its result stays on the device and broadcasts. A reduction over all
/// axes has the shape `[]`, and [`item`](crate::array::Evaluate::item) fetches its value. On one
/// device, results repeat bit for bit, and rounding errors grow as those of a pairwise sum.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [2, 3], &[1, 9, 2, 7, 3, 8])?;
/// assert_eq!(x.argmax_axis(1).to_vec(&queue)?, [1, 2]);
/// assert_eq!(x.gt(x.min() + 5).count().item(&queue)?, 3);
/// # oclet::Result::<()>::Ok(())
/// ```
pub trait Reductions<'a, T: Value>: Receiver<'a, T> {
    /// Chooses any axes to reduce over.
    #[track_caller]
    fn over(self, axes: impl AsRef<[usize]>) -> Reduction<'a, T> {
        Reduction::new(self.into_expr(), Some(axes.as_ref()))
    }

    reductions! {
        sum sum_axis () -> T where T: Numeric, T;
        product product_axis () -> T where T: Numeric, T;
        mean mean_axis () -> T where T: Inexact, T;
        var var_axis (ddof) -> T where T: Float, T;
        std std_axis (ddof) -> T where T: Float, T;
        min min_axis () -> T where T: Real, T;
        max max_axis () -> T where T: Real, T;
        argmin argmin_axis () -> u64 where T: Real, T;
        argmax argmax_axis () -> u64 where T: Real, T;
        any any_axis () -> bool where Self: IntoExpr<'a, bool>, bool;
        all all_axis () -> bool where Self: IntoExpr<'a, bool>, bool;
        count count_axis () -> u64 where Self: IntoExpr<'a, bool>, bool;
    }

    /// The running sum along an axis, each element included. Integers wrap. It is less accurate than
    /// a reduction, since it adds up to 65,536 elements one after the other.
    #[track_caller]
    fn cumsum(self, axis: usize) -> Expr<'a, T>
    where
        T: Numeric,
    {
        Expr::new(Term::derive(&[&self.into_expr().term], |inputs| {
            let shape = inputs[0].shape;
            check_axis(&shape, axis)?;
            Ok(Term::new(Op::RunningSum { axis }, inputs, T::TYPE, shape))
        }))
    }
}

impl<'a, T: Value, R: Receiver<'a, T>> Reductions<'a, T> for R {}
