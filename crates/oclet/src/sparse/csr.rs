//! The matrix that users hold.

use std::fmt;

use super::assembly;
use super::product::multiply;
use super::structure::{Indices, Structure, check_size};
use crate::algo::Index;
use crate::array::{Array, Evaluate, Inexact, IntoExpr, s};
use crate::{AsView, AsViewMut, Buffer, Element, Error, Queue, Result, ResultExt, View, ViewMut};

/// A sparse matrix in device memory, as compressed rows, like SciPy's `csr_array`.
///
/// It stores some *entries*, each with a column and a value, one row after the other. Those of row
/// `i` are at `offsets[i]..offsets[i + 1]`. Entries at one position count as their sum, and any
/// other position holds 0.
///
/// Values are `f32`, `f64` or a `Complex` of either. Indices can be given as `u32`, `u64`, `i32` or
/// `i64`, and are kept as `u32`. So there are at most 2^32 − 2 rows, columns and entries.
pub struct Csr<T> {
    structure: Structure,
    /// One for each entry.
    values: Buffer<T>,
}

impl<T: Inexact + Element> Csr<T> {
    /// Makes a matrix with `values[i]` in row `rows[i]` and column `columns[i]`, in any order.
    ///
    /// Values at one position are summed into one entry, and each row's entries are sorted by
    /// column. An index outside the shape is an error that names its place.
    #[track_caller]
    pub fn from_triplets<I: Index>(
        queue: &Queue,
        shape: [usize; 2],
        rows: &[I],
        columns: &[I],
        values: &[T],
    ) -> Result<Self> {
        check_size(shape, values.len()).at_caller()?;
        let (rows, columns) = (queue.upload(rows)?, queue.upload(columns)?);
        Self::from_triplet_buffers(queue, shape, &rows, &columns, &queue.upload(values)?)
    }

    /// Like [`from_triplets`](Self::from_triplets), for triplets that are on the device.
    #[track_caller]
    pub fn from_triplet_buffers<I: Index>(
        queue: &Queue,
        shape: [usize; 2],
        rows: &impl AsView<I>,
        columns: &impl AsView<I>,
        values: &impl AsView<T>,
    ) -> Result<Self> {
        let (rows, columns, values) = (rows.as_view(), columns.as_view(), values.as_view());
        let made = Self::check(queue, shape, &[("rows", rows), ("columns", columns)], values.len())
            .and_then(|()| assembly::from_triplets(queue, shape, [rows, columns], values));
        made.map(|(structure, values)| Self { structure, values }).at_caller()
    }

    /// Makes a matrix from its three arrays, which SciPy calls `indptr`, `indices` and `data`.
    ///
    /// There is one offset more than there are rows, and they rise from 0 to the number of entries.
    /// A row's columns may be in any order, and may repeat. An offset or a column that is out of
    /// range is an error that names its place.
    #[track_caller]
    pub fn from_slices<O: Index, I: Index>(
        queue: &Queue,
        shape: [usize; 2],
        offsets: &[O],
        columns: &[I],
        values: &[T],
    ) -> Result<Self> {
        check_size(shape, values.len()).at_caller()?;
        let (offsets, columns) = (queue.upload(offsets)?, queue.upload(columns)?);
        Self::owning(queue, shape, offsets.as_view(), columns.as_view(), queue.upload(values)?)
            .at_caller()
    }

    /// Like [`from_slices`](Self::from_slices), for arrays that are on the device. They are copied.
    #[track_caller]
    pub fn from_buffers<O: Index, I: Index>(
        queue: &Queue,
        shape: [usize; 2],
        offsets: &impl AsView<O>,
        columns: &impl AsView<I>,
        values: &impl AsView<T>,
    ) -> Result<Self> {
        Self::owning(queue, shape, offsets.as_view(), columns.as_view(), queue.duplicate(values)?)
            .at_caller()
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.structure.shape()
    }

    /// The number of entries, those whose value is 0 included.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// Where each row's entries start, and where the last row's end.
    pub fn offsets(&self) -> View<'_, u32> {
        self.structure.offsets().as_view()
    }

    /// The column of each entry.
    pub fn columns(&self) -> View<'_, u32> {
        self.structure.columns().as_view()
    }

    /// The value of each entry.
    pub fn values(&self) -> View<'_, T> {
        self.values.as_view()
    }

    /// The values, to change. The entries keep their positions, so nothing is checked again.
    pub fn values_mut(&mut self) -> ViewMut<'_, T> {
        self.values.as_view_mut()
    }

    /// The product with a vector of shape `[columns]`, or a dense matrix of shape `[columns, k]`.
    ///
    /// The result has the shape `[rows]` or `[rows, k]`. The call does not wait, and the work is
    /// shared evenly whatever the lengths of the rows. Unless `x` is row-major in memory, it is
    /// computed or copied first.
    #[track_caller]
    pub fn matmul<'a>(&self, queue: &Queue, x: impl IntoExpr<'a, T>) -> Result<Array<T>> {
        let x = x.into_expr().to_row_major(queue).at_caller()?;
        multiply(queue, &self.structure, &self.values, Some(x.view())).at_caller()
    }

    /// The main diagonal, with 0 where there is no entry. The call does not wait.
    #[track_caller]
    pub fn diagonal(&self, queue: &Queue) -> Result<Array<T>> {
        let [rows, columns] = self.shape();
        let all = multiply(queue, &self.structure, &self.values, None).at_caller()?;
        if rows <= columns { Ok(all) } else { all.slice(s![..columns])?.eval(queue) }
    }

    /// The transpose, as a new matrix whose rows are sorted by column. Nothing is conjugated.
    #[track_caller]
    pub fn transpose(&self, queue: &Queue) -> Result<Self> {
        let made = assembly::transpose(queue, &self.structure, &self.values);
        made.map(|(structure, values)| Self { structure, values }).at_caller()
    }

    fn owning<O: Index, I: Index>(
        queue: &Queue,
        shape: [usize; 2],
        offsets: View<O>,
        columns: View<I>,
        values: Buffer<T>,
    ) -> Result<Self> {
        Self::check(queue, shape, &[("columns", columns)], values.len())?;
        let columns = Indices::checked(queue, columns, "columns", shape[1])?;
        Ok(Self { structure: Structure::new(queue, shape[0], offsets, columns)?, values })
    }

    /// Refuses what the host alone can see to be wrong.
    fn check<I: Index>(
        queue: &Queue,
        shape: [usize; 2],
        lists: &[(&str, View<I>)],
        values: usize,
    ) -> Result<()> {
        T::TYPE.require(queue.device())?;
        check_size(shape, values)?;
        match lists.iter().find(|(_, list)| list.len() != values) {
            None => Ok(()),
            Some((name, list)) => Err(Error::invalid(format!(
                "`{name}` has {} elements, but `values` has {values}",
                list.len()
            ))),
        }
    }
}

impl<T: Inexact + Element> fmt::Debug for Csr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Csr<{}>({:?}, {} entries)", T::TYPE, self.shape(), self.nnz())
    }
}
