//! Borrowed arrays with any strides.

use std::fmt;
use std::marker::PhantomData;

use super::reindex::{self, Reindex};
use super::{Array, SliceItem, Value};
use crate::engine::{Axes, Geometry, Operand, OperandMut};
use crate::{Error, Result, ResultExt, View, ViewMut};

/// A borrowed array, or a part or a rearrangement of one, to read. Making it moves no data.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [2, 2], &[1, 2, 3, 4])?;
/// assert_eq!((x.t() - x.flip(0)?).to_vec(&queue)?, [-2, -1, 1, 2]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy)]
pub struct ArrayView<'a, T> {
    operand: Operand<'a>,
    element: PhantomData<T>,
}

/// A borrowed array, or a part or a rearrangement of one, to read and write.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let mut x = Array::<i32>::zeros(&queue, [5])?;
/// x.slice_mut(s![..;2])?.assign(&queue, 7)?;
/// assert_eq!(x.to_vec(&queue)?, [7, 0, 7, 0, 7]);
/// # oclet::Result::<()>::Ok(())
/// ```
pub struct ArrayViewMut<'a, T> {
    operand: OperandMut<'a>,
    element: PhantomData<T>,
}

/// The rearrangements that arrays, views and expressions share. The type has `reindexed`.
macro_rules! rearrangements {
    ($result:ty) => {
        /// The part that [`s!`](crate::array::s) names.
        #[track_caller]
        pub fn slice(&self, items: impl AsRef<[SliceItem]>) -> Result<$result> {
            self.reindexed(|shape| Reindex::slice(shape, items.as_ref())).at_caller()
        }

        /// A range of one axis, or one position of it, which drops the axis.
        #[track_caller]
        pub fn slice_axis(&self, axis: usize, item: impl Into<SliceItem>) -> Result<$result> {
            self.reindexed(|shape| Reindex::slice_axis(shape, axis, item.into())).at_caller()
        }

        /// The parts of an axis before `index` and from it on.
        #[track_caller]
        pub fn split_at(&self, axis: usize, index: usize) -> Result<($result, $result)> {
            Ok((self.slice_axis(axis, ..index)?, self.slice_axis(axis, index..)?))
        }

        /// The axes in another order: the new axis `k` is the old axis `order[k]`.
        #[track_caller]
        pub fn permute(&self, order: impl AsRef<[usize]>) -> Result<$result> {
            self.reindexed(|shape| Reindex::permute(shape, order.as_ref())).at_caller()
        }

        /// The elements along one axis in reverse order.
        #[track_caller]
        pub fn flip(&self, axis: usize) -> Result<$result> {
            self.slice_axis(axis, SliceItem::from(..).step(-1))
        }

        /// The same elements with an extra axis of length 1, whose number is `axis`.
        #[track_caller]
        pub fn insert_axis(&self, axis: usize) -> Result<$result> {
            self.reindexed(|shape| Reindex::insert_axis(shape, axis)).at_caller()
        }

        /// The elements repeated to fill `shape`, by NumPy's rule.
        #[track_caller]
        pub fn broadcast(&self, shape: impl AsRef<[usize]>) -> Result<$result> {
            self.reindexed(|old| Reindex::broadcast(old, shape.as_ref())).at_caller()
        }
    };
}
pub(super) use rearrangements;

/// The methods of everything that has elements in memory. The type has `view`.
macro_rules! view_methods {
    ($life:lifetime) => {
        /// The length of each axis.
        pub fn shape(&self) -> &[usize] {
            self.axes()
        }

        /// The number of axes.
        pub fn ndim(&self) -> usize {
            self.axes().len()
        }

        /// The number of elements.
        pub fn len(&self) -> usize {
            self.axes().elements()
        }

        /// Whether there are no elements.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The transpose: the axes in reverse order.
        pub fn t(&self) -> ArrayView<$life, T> {
            let reversed = self.reindexed(|shape| Ok(Reindex::reverse_axes(shape)));
            reversed.expect("a transpose has the same elements")
        }

        /// The same elements in row-major order, in another shape.
        ///
        /// This fails for a view whose strides do not allow it. An expression can always be
        /// reshaped.
        #[track_caller]
        pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<ArrayView<$life, T>> {
            self.view().seen_as(|old| reindex::reshape(old, shape.as_ref())).at_caller()
        }

        $crate::array::view::rearrangements!(ArrayView<$life, T>);

        fn reindexed(
            &self,
            how: impl FnOnce(&Axes<usize>) -> Result<Reindex>,
        ) -> Result<ArrayView<$life, T>> {
            self.view().seen_as(|old| Ok(how(&old.shape)?.apply(old)))
        }
    };
}
pub(super) use view_methods;

/// The methods of everything that can be written. The type has `view_mut`.
macro_rules! view_mut_methods {
    () => {
        /// The part that [`s!`](crate::array::s) names, to read and write.
        #[track_caller]
        pub fn slice_mut(&mut self, items: impl AsRef<[SliceItem]>) -> Result<ArrayViewMut<'_, T>> {
            self.view_mut().into_slice(items)
        }

        /// A range or one position of an axis, to read and write.
        #[track_caller]
        pub fn slice_axis_mut(
            &mut self,
            axis: usize,
            item: impl Into<SliceItem>,
        ) -> Result<ArrayViewMut<'_, T>> {
            let part = Reindex::slice_axis(self.axes(), axis, item.into()).at_caller()?;
            self.view_mut().into_reindexed(part)
        }

        /// The parts of an axis before `index` and from it on, both to read and write.
        #[track_caller]
        pub fn split_at_mut(
            &mut self,
            axis: usize,
            index: usize,
        ) -> Result<(ArrayViewMut<'_, T>, ArrayViewMut<'_, T>)> {
            self.view_mut().into_split_at(axis, index)
        }
    };
}
pub(super) use view_mut_methods;

impl<'a, T: Value> ArrayView<'a, T> {
    /// Sees a buffer's elements, or a range of them, as a row-major array.
    #[track_caller]
    pub fn from_flat(elements: View<'a, T::Stored>, shape: impl AsRef<[usize]>) -> Result<Self> {
        let geometry =
            Geometry::row_major(exact_shape(shape.as_ref(), elements.len()).at_caller()?);
        Ok(Self::new(Operand::new(crate::engine::bytes(elements), T::TYPE, geometry)?))
    }

    /// The elements as a range of a buffer, for a kernel, an algorithm or a transfer.
    ///
    /// This fails unless they are consecutive and in row-major order.
    #[track_caller]
    pub fn as_flat(&self) -> Result<View<'a, T::Stored>> {
        self.operand.bytes().cast()?.slice(flat_range(self.operand.geometry()).at_caller()?)
    }

    /// How many elements apart the neighbours along each axis lie. It is 0 for a length of 1.
    pub fn strides(&self) -> &[isize] {
        &self.operand.geometry().strides
    }

    /// A copy of this view.
    pub fn view(&self) -> Self {
        *self
    }

    view_methods!('a);

    /// The operand's elements are of type `T`.
    pub(crate) fn new(operand: Operand<'a>) -> Self {
        assert_eq!(operand.element(), T::TYPE);
        Self { operand, element: PhantomData }
    }

    pub(crate) fn operand(&self) -> Operand<'a> {
        self.operand
    }

    pub(super) fn seen_as(&self, how: impl FnOnce(&Geometry) -> Result<Geometry>) -> Result<Self> {
        Ok(Self::new(self.operand.with_geometry(how(self.operand.geometry())?)?))
    }

    fn axes(&self) -> &Axes<usize> {
        &self.operand.geometry().shape
    }
}

impl<'a, T: Value> ArrayViewMut<'a, T> {
    /// Sees a buffer's elements, or a range of them, as a row-major array.
    #[track_caller]
    pub fn from_flat(elements: ViewMut<'a, T::Stored>, shape: impl AsRef<[usize]>) -> Result<Self> {
        let geometry =
            Geometry::row_major(exact_shape(shape.as_ref(), elements.len()).at_caller()?);
        Ok(Self::new(OperandMut::new(crate::engine::bytes_mut(elements), T::TYPE, geometry)?))
    }

    /// The elements as a range of a buffer, for a kernel, an algorithm or a transfer.
    ///
    /// This fails unless they are consecutive and in row-major order.
    #[track_caller]
    pub fn into_flat(self) -> Result<ViewMut<'a, T::Stored>> {
        let range = flat_range(self.operand.geometry()).at_caller()?;
        self.operand.into_bytes().cast()?.into_slice(range)
    }

    /// The same elements, to read.
    pub fn view(&self) -> ArrayView<'_, T> {
        ArrayView::new(self.operand.as_operand())
    }

    /// The same elements, for a shorter time.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        ArrayViewMut::new(self.operand.reborrow())
    }

    view_methods!('_);
    view_mut_methods!();

    /// Like [`slice_mut`](Self::slice_mut), for as long as this view could have lived.
    #[track_caller]
    pub fn into_slice(self, items: impl AsRef<[SliceItem]>) -> Result<Self> {
        let part = Reindex::slice(self.axes(), items.as_ref()).at_caller()?;
        self.into_reindexed(part)
    }

    /// Like [`split_at_mut`](Self::split_at_mut), for as long as this view could have lived.
    #[track_caller]
    pub fn into_split_at(self, axis: usize, index: usize) -> Result<(Self, Self)> {
        let [before, after] = Reindex::split(self.axes(), axis, index).at_caller()?;
        let operand = self.operand.marked_as_split();
        // SAFETY: each handle is narrowed at once, and the two parts share no element.
        let other = Self::new(unsafe { operand.alias() });
        Ok((Self::new(operand).into_reindexed(before)?, other.into_reindexed(after)?))
    }

    /// Like [`permute`](Self::permute), and the result can be written.
    #[track_caller]
    pub fn into_permuted(self, order: impl AsRef<[usize]>) -> Result<Self> {
        let permuted = Reindex::permute(self.axes(), order.as_ref()).at_caller()?;
        self.into_reindexed(permuted)
    }

    /// Like [`reshape`](Self::reshape), and the result can be written.
    #[track_caller]
    pub fn into_reshaped(self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let geometry = reindex::reshape(self.operand.geometry(), shape.as_ref()).at_caller()?;
        self.operand.with_geometry(geometry).map(Self::new)
    }

    /// The operand's elements are of type `T`.
    pub(crate) fn new(operand: OperandMut<'a>) -> Self {
        assert_eq!(operand.as_operand().element(), T::TYPE);
        Self { operand, element: PhantomData }
    }

    pub(crate) fn into_operand(self) -> OperandMut<'a> {
        self.operand
    }

    pub(super) fn into_reindexed(self, how: Reindex) -> Result<Self> {
        let geometry = how.apply(self.operand.geometry());
        self.operand.with_geometry(geometry).map(Self::new)
    }

    fn axes(&self) -> &Axes<usize> {
        &self.operand.geometry().shape
    }
}

/// Takes a shape for exactly `len` elements.
pub(super) fn exact_shape(shape: &[usize], len: usize) -> Result<Axes<usize>> {
    let shape = Axes::shape(shape)?;
    if shape.elements() != len {
        let needed = shape.elements();
        return Err(Error::invalid(format!(
            "the shape {shape:?} has {needed} elements, not {len}"
        )));
    }
    Ok(shape)
}

fn flat_range(geometry: &Geometry) -> Result<std::ops::Range<usize>> {
    let Geometry { shape, strides, start } = *geometry;
    if !geometry.is_row_major() {
        return Err(Error::invalid(format!(
            "a view of the shape {shape:?} with strides {strides:?} is not one range of its \
             buffer; copy it with `eval`"
        )));
    }
    Ok(start..start + shape.elements())
}

impl<'a, T: Value> From<&'a Array<T>> for ArrayView<'a, T> {
    fn from(array: &'a Array<T>) -> Self {
        array.view()
    }
}

impl<'a, T: Value> From<&'a mut Array<T>> for ArrayViewMut<'a, T> {
    fn from(array: &'a mut Array<T>) -> Self {
        array.view_mut()
    }
}

impl<'a, T: Value> From<&'a mut ArrayViewMut<'_, T>> for ArrayViewMut<'a, T> {
    fn from(view: &'a mut ArrayViewMut<'_, T>) -> Self {
        view.view_mut()
    }
}

impl<T: Value> fmt::Debug for ArrayView<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ArrayView<{}>({:?}, strides {:?})", T::TYPE, self.shape(), self.strides())
    }
}

impl<T: Value> fmt::Debug for ArrayViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Geometry { shape, strides, .. } = self.operand.geometry();
        write!(f, "ArrayViewMut<{}>({shape:?}, strides {strides:?})", T::TYPE)
    }
}
