//! Arrays that own their memory.

use std::fmt;

use super::reindex::{self, Reindex};
use super::view::{exact_shape, view_methods, view_mut_methods};
use super::{ArrayView, ArrayViewMut, SliceItem, Value};
use crate::engine::{Axes, Operand, OperandMut, bytes, bytes_mut};
use crate::kernel::{Argument, AsArgument, ReadArray};
use crate::memory::{Sealed, SealedMut};
use crate::tune::Restore;
use crate::{AsView, AsViewMut, Buffer, Queue, Result, ResultExt, View, ViewMut};

/// An array of 0 to 8 axes in device memory, in row-major order: the last axis varies fastest.
///
/// It goes to kernels, algorithms and transfers wherever a [`Buffer`] does. They see the elements
/// of an `Array<bool>` as `u8`, and any byte but 0 counts as true.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// let mut y = (&x * -10 + x.sum_axis(0)).eval(&queue)?;
/// oclet::algo::sort(&queue, &mut y)?;
/// assert_eq!(y.to_vec(&queue)?, [-51, -43, -35, -21, -13, -5]);
/// # oclet::Result::<()>::Ok(())
/// ```
pub struct Array<T: Value> {
    buffer: Buffer<T::Stored>,
    shape: Axes<usize>,
}

impl<T: Value> Array<T> {
    /// Gives a buffer a shape with as many elements. Nothing is copied.
    #[track_caller]
    pub fn from_buffer(buffer: Buffer<T::Stored>, shape: impl AsRef<[usize]>) -> Result<Self> {
        Ok(Self { shape: exact_shape(shape.as_ref(), buffer.len()).at_caller()?, buffer })
    }

    /// The elements in row-major order. Nothing is copied.
    pub fn into_buffer(self) -> Buffer<T::Stored> {
        self.buffer
    }

    /// The same elements in another shape. Nothing is copied.
    #[track_caller]
    pub fn into_reshaped(self, shape: impl AsRef<[usize]>) -> Result<Self> {
        Ok(Self { shape: reindex::check_reshape(&self.shape, shape.as_ref()).at_caller()?, ..self })
    }

    /// All of the array, to read.
    pub fn view(&self) -> ArrayView<'_, T> {
        let operand = Operand::row_major(bytes(self.buffer.as_view()), T::TYPE, self.shape);
        ArrayView::new(operand.expect("the shape fits"))
    }

    /// All of the array, to read and write.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        let operand =
            OperandMut::row_major(bytes_mut(self.buffer.as_view_mut()), T::TYPE, self.shape);
        ArrayViewMut::new(operand.expect("the shape fits"))
    }

    view_methods!('_);
    view_mut_methods!();

    /// Makes an array without initialising it.
    ///
    /// # Safety
    ///
    /// No element is read before it has been written.
    pub(crate) unsafe fn uninit(queue: &Queue, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = Axes::shape(shape.as_ref())?;
        // SAFETY: the caller's promise.
        Ok(Self { buffer: unsafe { queue.uninit(shape.elements()) }?, shape })
    }

    fn axes(&self) -> &Axes<usize> {
        &self.shape
    }
}

impl<T: Value> Sealed<T::Stored> for Array<T> {}
impl<T: Value> SealedMut<T::Stored> for Array<T> {}

impl<T: Value> AsView<T::Stored> for Array<T> {
    fn as_view(&self) -> View<'_, T::Stored> {
        self.buffer.as_view()
    }
}

impl<T: Value> AsViewMut<T::Stored> for Array<T> {
    fn as_view_mut(&mut self) -> ViewMut<'_, T::Stored> {
        self.buffer.as_view_mut()
    }
}

impl<T: Value> AsArgument for &Array<T> {
    fn as_argument(&self) -> Argument<'_> {
        Argument::reading(self.buffer.as_view())
    }
}

impl<T: Value> AsArgument for &mut Array<T> {
    fn as_argument(&self) -> Argument<'_> {
        Argument::writing(self.buffer.as_view())
    }
}

impl<T: Value> ReadArray for &Array<T> {}

impl<T: Value> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array<{}>({:?})", T::TYPE, self.shape)
    }
}

impl<T: Value> Restore for Array<T> {
    type Saved = <Buffer<T::Stored> as Restore>::Saved;

    fn save(&self, queue: &Queue) -> Result<Self::Saved> {
        self.buffer.save(queue)
    }

    fn restore(&mut self, queue: &Queue, saved: &Self::Saved) -> Result<()> {
        self.buffer.restore(queue, saved)
    }
}
