//! Where the elements of a strided array lie.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::{Error, Result};

/// The most axes that an array can have.
pub(crate) const MAX_RANK: usize = 8;

/// One value for each axis, without a heap allocation.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Axes<T> {
    /// Those past the rank stay at their default, so that the derived traits are right.
    values: [T; MAX_RANK],
    rank: u8,
}

impl<T: Copy + Default> Axes<T> {
    pub(crate) fn new(values: &[T]) -> Result<Self> {
        check_rank(values.len())?;
        Ok(values.iter().copied().collect())
    }

    /// Adds an axis at the end. There must be room for it.
    pub(crate) fn push(&mut self, value: T) {
        self.values[self.rank as usize] = value;
        self.rank += 1;
    }

    pub(crate) fn insert(&mut self, axis: usize, value: T) -> Result<()> {
        check_rank(self.len() + 1)?;
        self.push(value);
        self[axis..].rotate_right(1);
        Ok(())
    }
}

fn check_rank(rank: usize) -> Result<()> {
    if rank > MAX_RANK {
        return Err(Error::invalid(format!("an array has at most {MAX_RANK} axes, not {rank}")));
    }
    Ok(())
}

/// There must be at most [`MAX_RANK`] values.
impl<T: Copy + Default> FromIterator<T> for Axes<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut axes = Self::default();
        values.into_iter().for_each(|value| axes.push(value));
        axes
    }
}

impl<T> Deref for Axes<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values[..self.rank as usize]
    }
}

impl<T> DerefMut for Axes<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[..self.rank as usize]
    }
}

impl<T: fmt::Debug> fmt::Debug for Axes<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}

impl Axes<usize> {
    /// Takes a shape whose lengths, leaving out zeros, have a product that fits an `isize`. So no
    /// product of some of its lengths overflows.
    pub(crate) fn shape(lengths: &[usize]) -> Result<Self> {
        let shape = Self::new(lengths)?;
        let product =
            lengths.iter().try_fold(1usize, |product, &len| product.checked_mul(len.max(1)));
        match product.map(isize::try_from) {
            Some(Ok(_)) => Ok(shape),
            _ => Err(Error::invalid(format!("the size of the shape {shape:?} overflows"))),
        }
    }

    /// The number of elements in a shape.
    pub(crate) fn elements(&self) -> usize {
        self.iter().product()
    }
}

/// The element at an index lies at `start + Σ index[axis] * strides[axis]`, counted in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub shape: Axes<usize>,
    pub strides: Axes<isize>,
    pub start: usize,
}

impl Geometry {
    /// Consecutive elements, with the last axis fastest. The shape comes from [`Axes::shape`].
    pub(crate) fn row_major(shape: Axes<usize>) -> Self {
        let mut strides: Axes<isize> = shape.iter().map(|_| 1).collect();
        for axis in (1..shape.len()).rev() {
            strides[axis - 1] = strides[axis] * shape[axis].max(1) as isize;
        }
        Self { shape, strides, start: 0 }
    }

    pub(crate) fn is_row_major(&self) -> bool {
        let wanted = Self::row_major(self.shape).strides;
        let agrees = |axis: usize| self.shape[axis] == 1 || self.strides[axis] == wanted[axis];
        self.shape.contains(&0) || (0..self.shape.len()).all(agrees)
    }

    /// The places of the lowest and the highest element, unless there is none.
    pub(crate) fn reach(&self) -> Option<(i128, i128)> {
        let (mut lowest, mut highest) = (self.start as i128, self.start as i128);
        for (&len, &stride) in self.shape.iter().zip(&*self.strides) {
            let extent = len.checked_sub(1)? as i128 * stride as i128;
            lowest = lowest.saturating_add(extent.min(0));
            highest = highest.saturating_add(extent.max(0));
        }
        Some((lowest, highest))
    }

    /// Whether each axis steps over all that the axes with smaller strides cover. Then no two
    /// indices lead to one element.
    pub(crate) fn is_one_to_one(&self) -> bool {
        let axes = self.strides.iter().zip(&*self.shape).filter(|(_, len)| **len > 1);
        let mut axes: Axes<_> = axes.map(|(stride, &len)| (stride.unsigned_abs(), len)).collect();
        axes.sort_unstable();
        let cover = |covered: usize, &(stride, len): &(usize, usize)| {
            (stride > covered).then(|| covered.saturating_add(stride.saturating_mul(len - 1)))
        };
        self.shape.contains(&0) || axes.iter().try_fold(0, cover).is_some()
    }
}
