//! The untyped graph behind an expression.
//!
//! A node borrows arrays, but its type does not say so: [`Expr`](super::Expr) carries the lifetime.
//! Long chains must be dropped in a loop, and a destructor on a type with a lifetime would keep the
//! arrays borrowed until the expression's variable goes out of scope.

use std::hash::{Hash, Hasher};
use std::mem::{self, MaybeUninit};
use std::sync::Arc;

use super::snippet::SnippetCall;
use crate::array::reindex::Link;
use crate::engine::{Axes, ElementType, Geometry, Operand};

/// One operation, with the type and the shape of its result.
pub(in crate::array) struct Node {
    pub op: Op,
    pub inputs: Vec<Arc<Node>>,
    pub element: ElementType,
    pub shape: Axes<usize>,
    /// The longest chain of operations below it.
    pub depth: usize,
}

pub(in crate::array) enum Op {
    Read(Borrowed<Operand<'static>>),
    /// The bytes of one value, lowest first, at every position.
    Scalar(u128),
    /// The place of each position in this geometry, as an `i64`.
    Position(Geometry),
    /// A function of the inputs, which are broadcast.
    Apply(Function),
    /// The user's code on the inputs, which are broadcast.
    Snippet(Box<SnippetCall>),
    /// The input, whose indices follow from the node's.
    Reindex(Axes<Link>),
    /// The first input at computed indices. For each of its axes there is either a link, or an
    /// `i64` input from the third on. Where such an index is out of range, it is the second input.
    Gather(Axes<Option<Link>>),
    /// The input's elements in another shape.
    Reshape,
    /// Reduces the first input over the axes whose bits are set. A search has the positions as its
    /// second input.
    Reduce {
        reducer: Reducer,
        axes: u8,
        keeps_axes: bool,
    },
    RunningSum {
        axis: usize,
    },
    /// The last input, in the order that sorts the first along the last axis. A second input is of
    /// `u64`, and all have the node's shape.
    Sort,
}

/// What [`Op::Apply`] computes. `kernels/function.rs` has its meaning for each type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::array) enum Function {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Abs,
    Signum,
    And,
    Or,
    Xor,
    Not,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Maximum,
    Minimum,
    Select,
    Cast,
    Re,
    Im,
    Complex,
    /// A function of OpenCL C from floats to a float, which takes an instruction or two.
    Quick(&'static str),
    /// Any other function of OpenCL C from floats to a float.
    Slow(&'static str),
    /// A function of OpenCL C that tests a float.
    Test(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::array) enum Reducer {
    /// Combines the elements with an associative and commutative function.
    Fold(Function),
    /// The sum of the squared deviations from the mean.
    Deviations,
    ArgMin,
    ArgMax,
}

/// A value that borrows an array, with its lifetime erased. It may dangle while it is dropped.
pub(in crate::array) struct Borrowed<T: Copy>(MaybeUninit<T>);

impl Borrowed<Operand<'static>> {
    /// # Safety
    ///
    /// [`get`](Self::get) is only called while the operand's borrow lasts.
    pub(super) unsafe fn new(operand: Operand<'_>) -> Self {
        // SAFETY: only the lifetime changes, and the caller's promise covers that.
        Self(MaybeUninit::new(unsafe { mem::transmute::<Operand<'_>, Operand<'static>>(operand) }))
    }

    /// # Safety
    ///
    /// The operand's borrow lasts for `'a`.
    pub(in crate::array) unsafe fn get_for<'a>(&self) -> Operand<'a> {
        // SAFETY: `new` initialised it.
        unsafe { self.0.assume_init() }
    }

    pub(in crate::array) fn get(&self) -> &Operand<'_> {
        // SAFETY: `new` initialised it, and its caller promised that the borrow still lasts.
        unsafe { self.0.assume_init_ref() }
    }
}

impl Node {
    /// Whether two nodes with the same inputs have the same value.
    ///
    /// Two scalars never do, since a program must not depend on their values.
    pub(in crate::array) fn is_twin_of(&self, other: &Self) -> bool {
        let is_same_op = match (&self.op, &other.op) {
            (Op::Read(own), Op::Read(other)) => own.get().is_same_as(other.get()),
            (Op::Position(own), Op::Position(other)) => own == other,
            (Op::Apply(own), Op::Apply(other)) => own == other,
            (Op::Reindex(own), Op::Reindex(other)) => own == other,
            (Op::Gather(own), Op::Gather(other)) => own == other,
            (Op::Reshape, Op::Reshape) | (Op::Sort, Op::Sort) => true,
            (Op::RunningSum { axis: own }, Op::RunningSum { axis: other }) => own == other,
            (Op::Reduce { reducer, axes, .. }, Op::Reduce { reducer: other, axes: others, .. }) => {
                (reducer, axes) == (other, others)
            }
            _ => false,
        };
        is_same_op && self.element == other.element && self.shape == other.shape
    }

    /// Hashes enough to tell most nodes apart that are not twins.
    pub(in crate::array) fn hash_op(&self, state: &mut impl Hasher) {
        match &self.op {
            Op::Read(operand) => {
                (operand.get().address(), &*operand.get().geometry().strides).hash(state)
            }
            Op::Scalar(_) | Op::Snippet(_) => std::ptr::from_ref(self).hash(state),
            Op::Position(geometry) => (geometry.start, &*geometry.strides).hash(state),
            Op::Apply(function) => function.hash(state),
            Op::Reindex(links) => (**links).hash(state),
            other => mem::discriminant(other).hash(state),
        }
        (*self.shape).hash(state);
    }
}

/// Drops a chain of any length without recursion.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = mem::take(&mut self.inputs);
        while let Some(input) = orphans.pop() {
            if let Some(mut input) = Arc::into_inner(input) {
                orphans.append(&mut input.inputs);
            }
        }
    }
}
