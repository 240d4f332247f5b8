//! Arrays of up to eight axes, and expressions of them that run as fused kernels.
//!
//! ```
//! use oclet::array::*;
//! use oclet::{Device, Queue};
//!
//! let queue = Queue::new(&Device::best()?)?;
//! let counts = Array::from_slice(&queue, [2, 2], &[30u16, 50, 50, 130])?;
//! let dark = Array::from_slice(&queue, [2], &[10.0f32, 50.0])?;
//!
//! // One kernel, one pass over memory, and no temporary array.
//! let mut x = ((counts.cast::<f32>() - &dark) * 0.5).eval(&queue)?;
//! x.update(&queue, |x| x - x.mean_axis(0))?;
//! assert_eq!(x.to_vec(&queue)?, [-5.0, -20.0, 5.0, 20.0]);
//! assert_eq!(x.abs().max().item(&queue)?, 20.0);
//! # oclet::Result::<()>::Ok(())
//! ```
//!
//! An [`Array`] owns its elements, an [`ArrayView`] or an [`ArrayViewMut`] borrows them, and an
//! [`Expr`] describes elements that have not been computed. All have the operators, and the methods
//! of [`Elementwise`], [`Reductions`], [`Sorting`], [`Indexing`] and [`Evaluate`]. Shapes broadcast
//! as in NumPy. Operands have one type, and [`cast`](Elementwise::cast) converts.
//!
//! # Every operation is defined
//!
//! Integer results are the same on every device, and float results are within OpenCL's bounds.
//!
//! | Case | Result |
//! |---|---|
//! | An integer result that does not fit, `MIN / -1` and `-MIN` included | It wraps |
//! | An integer `/` or `%` by zero | 0 |
//! | `/` and `%` of negative numbers | As in Rust: the quotient is rounded toward zero |
//! | A shift by a negative count, or by the type's width or more | The count is taken modulo the width |
//! | NaN in `maximum`, `minimum`, `max` or `min` | NaN |
//! | `0.0` against `-0.0` in those | Either |
//! | A float that `cast` cannot fit in an integer | The nearest integer of the type, and 0 for NaN |
//! | An index of `take` that is out of range | 0 |

mod reindex;
mod slicing;
mod value;

mod owned;
mod view;

mod expr;

mod kernels;
mod plan;

mod evaluate;
mod feed;
mod joining;
mod making;
mod slabs;
mod tuning;

pub use evaluate::{Evaluate, EvaluateTogether};
pub use expr::{
    Border, Elementwise, Expr, Indexing, IntoExpr, Reduction, Reductions, SnippetExpr, Sorting,
};
pub(crate) use feed::{Feed, FeedForm};
pub use joining::{concatenate, stack};
pub use kernels::KernelSource;
pub use num_complex::Complex;
pub use owned::Array;
pub use slabs::Slabs;
pub use slicing::{NewAxis, SliceItem};
pub(crate) use tuning::TUNABLE;
pub use value::{Bits, CastTo, Float, Inexact, Integer, Magnitude, Numeric, Real, Times, Value};
pub use view::{ArrayView, ArrayViewMut};

#[doc(inline)]
pub use crate::__oclet_s as s;
