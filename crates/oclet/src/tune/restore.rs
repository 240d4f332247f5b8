//! Puts back what a launch has changed.

use crate::{AsView, Buffer, Element, Queue, Result, ViewMut};

/// Data that a launch writes, and that the tuner puts back before each launch and at the end.
///
/// Buffers, mutable views and arrays have it, and so do tuples and vectors of those. Implement it
/// for anything else that your kernel writes.
pub trait Restore {
    /// A copy of the data.
    type Saved;

    /// Makes the copy.
    fn save(&self, queue: &Queue) -> Result<Self::Saved>;

    /// Makes the data equal to the copy again.
    fn restore(&mut self, queue: &Queue, saved: &Self::Saved) -> Result<()>;
}

macro_rules! restore_by_copying {
    ($($array:ty),*) => {$(
        impl<T: Element> Restore for $array {
            type Saved = Buffer<T>;

            fn save(&self, queue: &Queue) -> Result<Buffer<T>> {
                let mut saved = queue.zeros(AsView::len(self))?;
                queue.copy(self, &mut saved).map(|()| saved)
            }

            fn restore(&mut self, queue: &Queue, saved: &Buffer<T>) -> Result<()> {
                queue.copy(saved, self)
            }
        }
    )*};
}

restore_by_copying!(Buffer<T>, ViewMut<'_, T>);

impl<R: Restore> Restore for &mut R {
    type Saved = R::Saved;

    fn save(&self, queue: &Queue) -> Result<R::Saved> {
        R::save(self, queue)
    }

    fn restore(&mut self, queue: &Queue, saved: &R::Saved) -> Result<()> {
        R::restore(self, queue, saved)
    }
}

impl<R: Restore> Restore for Vec<R> {
    type Saved = Vec<R::Saved>;

    fn save(&self, queue: &Queue) -> Result<Self::Saved> {
        self.iter().map(|member| member.save(queue)).collect()
    }

    fn restore(&mut self, queue: &Queue, saved: &Self::Saved) -> Result<()> {
        self.iter_mut().zip(saved).try_for_each(|(member, saved)| member.restore(queue, saved))
    }
}

macro_rules! restore_tuples {
    ($(($($member:ident $index:tt),*))*) => {$(
        impl<$($member: Restore),*> Restore for ($($member,)*) {
            type Saved = ($($member::Saved,)*);

            fn save(&self, queue: &Queue) -> Result<Self::Saved> {
                Ok(($(self.$index.save(queue)?,)*))
            }

            fn restore(&mut self, queue: &Queue, saved: &Self::Saved) -> Result<()> {
                $(self.$index.restore(queue, &saved.$index)?;)*
                Ok(())
            }
        }
    )*};
}

restore_tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
