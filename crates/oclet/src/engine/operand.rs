//! Strided arrays whose bounds have been checked.
//!
//! This is the one place that holds a geometry against its memory. A kernel that keeps its indices
//! within an operand's shape, and follows its strides, stays within the allocation.

use super::{Arguments, Axes, ElementType, Geometry};
use crate::{AsView, AsViewMut, Error, Queue, Result, View, ViewMut};

/// A strided array to read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand<'a> {
    bytes: View<'a, u8>,
    element: ElementType,
    geometry: Geometry,
}

/// A strided array to write, in which no two indices lead to the same element.
#[derive(Debug)]
pub(crate) struct OperandMut<'a> {
    bytes: ViewMut<'a, u8>,
    element: ElementType,
    geometry: Geometry,
}

impl<'a> Operand<'a> {
    pub(crate) fn new(
        bytes: View<'a, u8>,
        element: ElementType,
        mut geometry: Geometry,
    ) -> Result<Self> {
        let Geometry { shape, strides, start } = geometry;
        Axes::shape(&shape)?;
        let len = bytes.len() / element.size();
        let is_within = match geometry.reach() {
            Some((lowest, highest)) => lowest >= 0 && highest < len as i128,
            None => {
                geometry = Geometry::row_major(shape);
                true
            }
        };
        if !is_within || shape.len() != strides.len() {
            return Err(Error::invalid(format!(
                "the shape {shape:?} with strides {strides:?} from {start} is not within {len} \
                 elements"
            )));
        }
        if !bytes.offset().is_multiple_of(element.size()) {
            return Err(Error::invalid(format!("the array is not aligned for {element}")));
        }
        Ok(Self::checked(bytes, element, geometry))
    }

    /// All of the memory as a row-major array, if it has as many elements as the shape, which comes
    /// from [`Axes::shape`].
    pub(crate) fn row_major(
        bytes: View<'a, u8>,
        element: ElementType,
        shape: Axes<usize>,
    ) -> Option<Self> {
        let fits = shape.elements().checked_mul(element.size()) == Some(bytes.len())
            && bytes.offset().is_multiple_of(element.size());
        fits.then(|| Self::checked(bytes, element, Geometry::row_major(shape)))
    }

    fn checked(bytes: View<'a, u8>, element: ElementType, mut geometry: Geometry) -> Self {
        // An axis of one element may have any stride, which kernels must not trip over.
        for (stride, &len) in geometry.strides.iter_mut().zip(&*geometry.shape) {
            *stride = if len == 1 { 0 } else { *stride };
        }
        Self { bytes, element, geometry }
    }

    /// The same memory, seen in another way.
    pub(crate) fn with_geometry(&self, geometry: Geometry) -> Result<Self> {
        Self::new(self.bytes, self.element, geometry)
    }

    /// An axis of length 1 has a stride of 0.
    pub(crate) fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    pub(crate) fn element(&self) -> ElementType {
        self.element
    }

    /// All of the memory that the geometry was checked against.
    pub(crate) fn bytes(&self) -> View<'a, u8> {
        self.bytes
    }

    /// How many bytes into its allocation the element at index zero lies.
    pub(crate) fn byte_offset(&self) -> usize {
        self.bytes.offset() + self.geometry.start * self.element.size()
    }

    /// A number that stands for the allocation, and the [offset](Self::byte_offset) in it.
    pub(crate) fn address(&self) -> (usize, usize) {
        let allocation = self.bytes.span.allocation.map_or(0, |own| std::ptr::from_ref(own).addr());
        (allocation, self.byte_offset())
    }

    /// Whether both are the same elements in the same order.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let place =
            |own: &Self| (own.address(), own.element, own.geometry.shape, own.geometry.strides);
        place(self) == place(other)
    }

    /// Refuses memory of another context.
    pub(crate) fn check_context(&self, queue: &Queue) -> Result<()> {
        let allocation = self.bytes.span.allocation;
        allocation.map_or(Ok(()), |allocation| queue.check_context(&allocation.core, "the array"))
    }

    /// Whether a kernel may read the memory in accesses of `bytes`, a power of two, starting from
    /// the element at index zero.
    pub(crate) fn is_aligned_to(&self, bytes: usize) -> bool {
        self.byte_offset().is_multiple_of(bytes)
    }

    /// The bytes from the lowest element to the highest, and where in them index zero lies.
    fn used(&self) -> (std::ops::Range<usize>, usize) {
        let Some((lowest, highest)) = self.geometry.reach() else { return (0..0, 0) };
        let (lowest, end, size) = (lowest as usize, highest as usize + 1, self.element.size());
        (lowest * size..end * size, (self.geometry.start - lowest) * size)
    }
}

impl<'a> OperandMut<'a> {
    pub(crate) fn new(
        bytes: ViewMut<'a, u8>,
        element: ElementType,
        geometry: Geometry,
    ) -> Result<Self> {
        let geometry = Operand::new(bytes.as_view(), element, geometry)?.geometry;
        if !geometry.is_one_to_one() {
            return Err(Error::invalid("a view that repeats elements cannot be written"));
        }
        Ok(Self { bytes, element, geometry })
    }

    /// Like [`Operand::row_major`].
    pub(crate) fn row_major(
        bytes: ViewMut<'a, u8>,
        element: ElementType,
        shape: Axes<usize>,
    ) -> Option<Self> {
        let geometry = Operand::row_major(bytes.as_view(), element, shape)?.geometry;
        Some(Self { bytes, element, geometry })
    }

    /// The same memory, seen in another way.
    pub(crate) fn with_geometry(self, geometry: Geometry) -> Result<Self> {
        Self::new(self.bytes, self.element, geometry)
    }

    /// An axis of length 1 has a stride of 0.
    pub(crate) fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    pub(crate) fn as_operand(&self) -> Operand<'_> {
        Operand { bytes: self.bytes.as_view(), element: self.element, geometry: self.geometry }
    }

    pub(crate) fn reborrow(&mut self) -> OperandMut<'_> {
        let (element, geometry) = (self.element, self.geometry);
        OperandMut { bytes: self.bytes.as_view_mut(), element, geometry }
    }

    /// All of the memory that the geometry was checked against.
    pub(crate) fn into_bytes(self) -> ViewMut<'a, u8> {
        self.bytes
    }

    /// Like [`ViewMut::marked_as_split`].
    pub(crate) fn marked_as_split(self) -> Self {
        Self { bytes: self.bytes.marked_as_split(), ..self }
    }

    /// A second handle to the same elements.
    ///
    /// # Safety
    ///
    /// No kernel reads or writes an element through one handle while another work-item writes it
    /// through the other, and no element is mapped while the other handle can reach it.
    pub(crate) unsafe fn alias(&self) -> Self {
        Self { bytes: ViewMut::new(self.bytes.span), ..*self }
    }

    /// The same elements, to read, for as long as this could have lived.
    pub(crate) fn into_operand(self) -> Operand<'a> {
        let (element, geometry) = (self.element, self.geometry);
        Operand { bytes: View::new(self.bytes.span), element, geometry }
    }
}

impl<'a> Arguments<'a> {
    /// Adds what `READS` declares. The pointer is to the element at index zero.
    pub(crate) fn reads_strided(self, operand: &Operand<'a>) -> Self {
        let (used, start) = operand.used();
        self.reads_from(operand.bytes.slice(used).expect("the operand was checked"), start)
    }

    /// Adds what `WRITES` declares. The pointer is to the element at index zero.
    pub(crate) fn writes_strided(self, operand: OperandMut<'a>) -> Self {
        let (used, start) = operand.as_operand().used();
        self.writes_from(operand.bytes.into_slice(used).expect("the operand was checked"), start)
    }
}
