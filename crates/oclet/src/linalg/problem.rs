//! From the shapes of two operands to a batch of matrix products in one standard form.

use std::mem::swap;

use crate::engine::{Axes, ElementType, Geometry, Operand};
use crate::{Error, Result};

/// NumPy's rules for `matmul`, applied to two shapes.
pub(super) struct Shapes {
    batch: Axes<usize>,
    /// The rows of `a` and the columns of `b`. A vector has none.
    rows: Option<usize>,
    columns: Option<usize>,
    inner: usize,
}

impl Shapes {
    pub(super) fn of(a: &[usize], b: &[usize]) -> Result<Self> {
        let refuse = |reason: String| {
            Err(Error::invalid(format!("cannot multiply shapes {a:?} and {b:?}: {reason}")))
        };
        let (a_batch, rows, a_inner) = match a {
            [] => return refuse("a scalar is no matrix; use `*`".into()),
            [inner] => (&[][..], None, *inner),
            [batch @ .., rows, inner] => (batch, Some(*rows), *inner),
        };
        let (b_batch, inner, columns) = match b {
            [] => return refuse("a scalar is no matrix; use `*`".into()),
            [inner] => (&[][..], *inner, None),
            [batch @ .., inner, columns] => (batch, *inner, Some(*columns)),
        };
        if a_inner != inner {
            return refuse(format!("the inner lengths, {a_inner} and {inner}, differ"));
        }
        let mut batch = Axes::default();
        for from_end in (1..=a_batch.len().max(b_batch.len())).rev() {
            let len = |lens: &[usize]| lens.len().checked_sub(from_end).map_or(1, |at| lens[at]);
            match (len(a_batch), len(b_batch)) {
                (1, len) | (len, 1) => batch.push(len),
                (left, right) if left == right => batch.push(left),
                (left, right) => {
                    return refuse(format!("batches of {left} and {right} do not broadcast"));
                }
            }
        }
        Ok(Self { batch, rows, columns, inner })
    }

    /// The shape of the product.
    pub(super) fn output(&self) -> Axes<usize> {
        self.batch.iter().copied().chain(self.rows).chain(self.columns).collect()
    }
}

/// Where the elements of one matrix lie, in elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    /// For A and B, the stride along the axis that is not k. For C, that between rows.
    pub outer: isize,
    /// For A and B, the stride along k. For C, that between columns.
    pub inner: isize,
    /// How many bytes into its allocation the first element lies.
    pub offset: usize,
}

/// One axis of the batch, with the strides of A, B and C along it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BatchAxis {
    pub len: usize,
    pub strides: [isize; 3],
}

/// C = A B for each of a batch, where A is `m` × `k` and B is `k` × `n`, and C is not empty.
///
/// C's columns are nearer to each other than its rows are, unless `n` is 1. If `m` is 1, so is `n`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Problem {
    pub element: ElementType,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// A, B and C.
    pub sides: [Side; 3],
    /// The fastest axis first. None has a length of 1.
    pub batch: Axes<BatchAxis>,
    /// Whether this is the transposed product, whose A is the caller's second operand.
    pub is_transposed: bool,
}

/// The type in which products are summed.
pub(super) fn sum_type(element: ElementType) -> ElementType {
    if element == ElementType::F16 { ElementType::F32 } else { element }
}

impl Problem {
    /// `shapes` are those of `a` and `b`, and `c` has their output's.
    pub(super) fn new(shapes: &Shapes, [a, b, c]: [&Operand; 3]) -> Self {
        let (has_rows, has_columns) = (shapes.rows.is_some(), shapes.columns.is_some());
        let (a_batch, [a_outer, a_k]) = split(a.geometry(), [has_rows, true]);
        let (b_batch, [b_k, b_outer]) = split(b.geometry(), [true, has_columns]);
        let (c_batch, [c_row, c_column]) = split(c.geometry(), [has_rows, has_columns]);
        let side = |outer, inner, of: &Operand| Side { outer, inner, offset: of.byte_offset() };
        let mut problem = Self {
            element: a.element(),
            m: shapes.rows.unwrap_or(1),
            n: shapes.columns.unwrap_or(1),
            k: shapes.inner,
            sides: [side(a_outer, a_k, a), side(b_outer, b_k, b), side(c_row, c_column, c)],
            batch: Axes::default(),
            is_transposed: false,
        };
        for (from_end, &len) in shapes.batch.iter().rev().enumerate().filter(|(_, len)| **len > 1) {
            // An operand that is broadcast lacks the axis, or has a stride of 0 along it.
            let stride = |all: &[isize]| all.iter().rev().nth(from_end).copied().unwrap_or(0);
            problem.add_batch_axis(BatchAxis {
                len,
                strides: [a_batch, b_batch, c_batch].map(stride),
            });
        }
        let Side { outer, inner, .. } = problem.sides[2];
        if problem.n > 1 && (problem.m == 1 || inner.unsigned_abs() > outer.unsigned_abs()) {
            problem.transpose();
        }
        problem
    }

    /// Adds a slower axis. Where it only continues the rows or another axis, that one grows instead.
    fn add_batch_axis(&mut self, axis: BatchAxis) {
        let continues = |len: usize, strides: [isize; 3]| {
            strides.map(|stride| stride.checked_mul(len as isize)) == axis.strides.map(Some)
        };
        let [a, _, c] = &mut self.sides;
        if self.m == 1 && axis.strides[1] == 0 {
            (self.m, a.outer, c.outer) = (axis.len, axis.strides[0], axis.strides[2]);
        } else if continues(self.m, [a.outer, 0, c.outer]) {
            self.m *= axis.len;
        } else if let Some(last) = self.batch.last_mut()
            && continues(last.len, last.strides)
        {
            last.len *= axis.len;
        } else {
            self.batch.push(axis);
        }
    }

    /// Turns C = A B into Cᵀ = Bᵀ Aᵀ.
    pub(super) fn transpose(&mut self) {
        swap(&mut self.m, &mut self.n);
        self.sides.swap(0, 1);
        let c = &mut self.sides[2];
        swap(&mut c.outer, &mut c.inner);
        self.batch.iter_mut().for_each(|axis| axis.strides.swap(0, 1));
        self.is_transposed ^= true;
    }

    /// Makes each column of B a product of its own.
    pub(super) fn split_columns(&mut self) {
        if self.n > 1 {
            let [_, b, c] = &mut self.sides;
            self.batch.push(BatchAxis { len: self.n, strides: [0, b.outer, c.inner] });
            self.batch.rotate_right(1);
            (self.n, b.outer, c.inner) = (1, 0, 0);
        }
    }

    pub(super) fn batches(&self) -> usize {
        self.batch.iter().map(|axis| axis.len).product()
    }

    /// The same products, written to a row-major array of batches × `m` × `n`.
    pub(super) fn with_dense_output(mut self) -> Self {
        self.sides[2] = Side { outer: self.n as isize, inner: 1, offset: 0 };
        let mut stride = self.m * self.n;
        for axis in self.batch.iter_mut() {
            axis.strides[2] = stride as isize;
            stride *= axis.len;
        }
        self
    }

    /// How a kernel can move the elements of A (0), B (1) or C (2).
    pub(super) fn access(&self, which: usize) -> Access {
        let Side { outer, inner, offset } = self.sides[which];
        let lens = [(self.m, self.k), (self.n, self.k), (self.m, self.n)][which];
        // A stride of 0 repeats one element, so the other axis is the one worth following.
        let distance = |stride: isize| stride.unsigned_abs().wrapping_sub(1);
        let along_k = which == 2 || distance(inner) <= distance(outer);
        let (fast, slow, len) =
            if along_k { (inner, outer, lens.1) } else { (outer, inner, lens.0) };

        let size = if which == 2 { sum_type(self.element) } else { self.element }.size();
        let pack = WIDEST_ACCESS / size;
        let mut steps = self.batch.iter().map(|axis| axis.strides[which]).chain([slow]);
        let is_aligned = offset.is_multiple_of(WIDEST_ACCESS)
            && len.is_multiple_of(pack)
            && steps.all(|stride| stride.unsigned_abs().is_multiple_of(pack));
        let is_unit = fast == 1;
        Access { along_k, is_unit, pack: if is_unit && is_aligned { pack } else { 1 } }
    }
}

/// The widest load or store of a GPU, in bytes.
pub(super) const WIDEST_ACCESS: usize = 16;

/// The kind of an operand's layout, for which a program is made. product.cl describes the fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub along_k: bool,
    pub is_unit: bool,
    /// A power of two. Any smaller one is as safe.
    pub pack: usize,
}

impl Access {
    pub(super) fn at_most(self, pack: usize) -> Self {
        Self { pack: self.pack.min(pack), ..self }
    }
}

/// The strides of the batch, and of those of the two last axes that the array has. Others get 0.
fn split(geometry: &Geometry, has: [bool; 2]) -> (&[isize], [isize; 2]) {
    let own = has.iter().filter(|has| **has).count();
    let (batch, last) = geometry.strides.split_at(geometry.strides.len() - own);
    let mut last = last.iter().copied();
    (batch, has.map(|has| if has { last.next().unwrap_or(0) } else { 0 }))
}
