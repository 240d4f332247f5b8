//! The work-items of a launch.

use std::fmt;

/// A size or position in one to three dimensions: a `usize`, a `u32`, or an array of either.
///
/// Dimension 0 is the one along which neighbouring work-items lie, usually x.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Extent {
    pub(super) values: [usize; 3],
    pub(super) dimensions: usize,
}

impl Extent {
    /// The value in each dimension.
    pub fn as_slice(&self) -> &[usize] {
        &self.values[..self.dimensions]
    }
}

macro_rules! extents {
    ($($number:ty),*) => {$(
        impl<const N: usize> From<[$number; N]> for Extent {
            #[inline]
            fn from(given: [$number; N]) -> Self {
                const { assert!(matches!(N, 1..=3), "a range has one, two or three dimensions") };
                let values = [0, 1, 2].map(|axis| given.get(axis).map_or(1, |&n| n as usize));
                Self { values, dimensions: N }
            }
        }

        impl From<$number> for Extent {
            #[inline]
            fn from(value: $number) -> Self {
                [value].into()
            }
        }
    )*};
}

extents!(usize, u32);

/// Unsuffixed literals are `i32`. A negative value becomes one that every launch refuses.
impl<const N: usize> From<[i32; N]> for Extent {
    #[inline]
    fn from(given: [i32; N]) -> Self {
        given.map(|value| usize::try_from(value).unwrap_or(usize::MAX)).into()
    }
}

impl From<i32> for Extent {
    #[inline]
    fn from(value: i32) -> Self {
        [value].into()
    }
}

/// It prints as `640 × 480`.
impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values: Vec<_> = self.as_slice().iter().map(usize::to_string).collect();
        f.pad(&values.join(" × "))
    }
}

impl fmt::Debug for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

/// The work-items of a launch, and how they form work-groups.
///
/// Where a range is wanted, an [`Extent`] such as `1000` or `[640, 480]` means [`NdRange::new`].
/// A range without work-items launches nothing.
///
/// ```
/// use oclet::NdRange;
///
/// let tiles = NdRange::new([1024, 768]).local([16, 16]);
/// assert_eq!(tiles.global_size().as_slice(), [1024, 768]);
/// // At least this many work-items, in groups that suit the device.
/// let cells = NdRange::cover([1000, 777]);
/// assert_eq!(cells.local_size(), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct NdRange {
    pub(super) global: Extent,
    pub(super) local: Option<Extent>,
    pub(super) offset: Option<Extent>,
    pub(super) edge: Edge,
}

/// What happens where the work-groups do not fill the global size exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Edge {
    Refuse,
    RoundUp,
    SmallerGroups,
}

impl NdRange {
    /// Exactly this many work-items.
    ///
    /// Without a local size the driver picks one that divides the global size. For a prime that is
    /// 1, which can be 100 times slower than [`cover`](Self::cover).
    #[inline]
    pub fn new(global: impl Into<Extent>) -> Self {
        Self { global: global.into(), local: None, offset: None, edge: Edge::Refuse }
    }

    /// At least this many work-items, rounded up to whole work-groups of a size that suits the
    /// device. The kernel must return early in those beyond the end.
    #[inline]
    pub fn cover(global: impl Into<Extent>) -> Self {
        Self { edge: Edge::RoundUp, ..Self::new(global) }
    }

    /// Sets the size of a work-group.
    #[inline]
    pub fn local(self, local: impl Into<Extent>) -> Self {
        Self { local: Some(local.into()), ..self }
    }

    /// Sets the global id of the first work-item.
    #[inline]
    pub fn offset(self, offset: impl Into<Extent>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    /// Keeps the global size exact, and lets the last work-groups be smaller than the rest.
    ///
    /// The device needs [`non_uniform_work_group_support`], and the program `-cl-std=CL2.0` or later.
    ///
    /// [`non_uniform_work_group_support`]: crate::Device::non_uniform_work_group_support
    pub fn non_uniform(self) -> Self {
        Self { edge: Edge::SmallerGroups, ..self }
    }

    /// The number of work-items, before any rounding.
    pub fn global_size(&self) -> Extent {
        self.global
    }

    /// The size of a work-group, if it has been set.
    pub fn local_size(&self) -> Option<Extent> {
        self.local
    }

    /// The global id of the first work-item, if it has been set.
    pub fn global_offset(&self) -> Option<Extent> {
        self.offset
    }
}

impl<E: Into<Extent>> From<E> for NdRange {
    #[inline]
    fn from(global: E) -> Self {
        Self::new(global)
    }
}
