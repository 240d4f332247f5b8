//! Images seen as rows of the host.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::markers::Pixel;
use super::{Area, Region, RegionMut};
use crate::memory::Span;
use crate::memory::map::Mapping;
use crate::queue::Slot;
use crate::{Error, ErrorKind, ImageKind, Queue, Result, ResultExt, sys};

/// The rows of an image or a region, to read. Made by [`Queue::map_image`], and unmapped on drop.
pub struct MappedImage<'a, P> {
    /// Empty regions have none.
    mapping: Option<Mapping>,
    area: Area<'a>,
    /// The bytes between neighbours in the second and in the third dimension.
    pitches: [usize; 2],
    pixel: PhantomData<P>,
}

/// The rows of an image or a region, to read and write. Made by [`Queue::map_image_mut`], and
/// unmapped on drop.
///
/// ```
/// use oclet::{Device, Image2d, Queue, image::Rgba};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut image = Image2d::<Rgba<u8>>::zeros(&queue, [1, 2])?;
/// for (row, value) in queue.map_image_mut(&mut image)?.rows_mut().zip(1..) {
///     row.fill(value);
/// }
/// assert_eq!(queue.download_image(&image)?, [1, 1, 1, 1, 2, 2, 2, 2]);
/// # oclet::Result::<()>::Ok(())
/// ```
pub struct MappedImageMut<'a, P>(MappedImage<'a, P>);

impl Queue {
    /// Waits for the commands that write an image, and shows it or a region as rows.
    #[track_caller]
    pub fn map_image<'a, P: Pixel>(
        &self,
        image: impl Into<Region<'a, P>>,
    ) -> Result<MappedImage<'a, P>> {
        MappedImage::new(self, image.into().area, false).at_caller()
    }

    /// Waits for the commands that use an image, and shows it or a region as mutable rows.
    #[track_caller]
    pub fn map_image_mut<'a, P: Pixel>(
        &self,
        image: impl Into<RegionMut<'a, P>>,
    ) -> Result<MappedImageMut<'a, P>> {
        MappedImage::new(self, image.into().area, true).map(MappedImageMut).at_caller()
    }
}

impl<'a, P: Pixel> MappedImage<'a, P> {
    fn new(queue: &Queue, area: Area<'a>, writes: bool) -> Result<Self> {
        let mut mapped = Self { mapping: None, area, pitches: [0; 2], pixel: PhantomData };
        if area.command(queue, "map")?.is_none() {
            return Ok(mapped);
        }
        let (texture, mut row, mut slice) = (area.texture, 0, 0);
        let (timeline, storage) = (queue.timeline(), texture.storage());
        // Rusticl takes the pixels of an image in a buffer for bytes.
        if let Some(Span { offset, bytes, .. }) = area.as_span() {
            mapped.mapping =
                Some(Mapping::new::<P::Data>(timeline, storage, offset, bytes, writes)?);
            return Ok(mapped);
        }
        let flags = sys::CL_MAP_READ | if writes { sys::CL_MAP_WRITE } else { 0 };
        let (image, origin, size) = (texture.raw(), area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: the area is within a live image.
        let map = |Slot { queue, num_waits, waits, event }| unsafe {
            sys::clEnqueueMapImage(
                queue, image, 0, flags, origin, size, &mut row, &mut slice, num_waits, waits, event,
            )
        };
        mapped.mapping =
            Some(Mapping::through::<P::Data>(timeline, storage, image, area.bytes(), writes, map)?);
        let is_row_array = texture.kind == ImageKind::Image1dArray && slice > 0;
        mapped.pitches = [if is_row_array { slice } else { row }, slice];
        if !mapped.has_separate_rows() {
            let message = format!(
                "clEnqueueMapImage gave the pitches {row} and {slice}, which cannot be those of \
                 {area:?}; download it instead"
            );
            return Err(Error::new(ErrorKind::Driver, message).with_call("clEnqueueMapImage", None));
        }
        Ok(mapped)
    }

    /// Whether the driver's pitches give rows that are aligned and do not overlap.
    fn has_separate_rows(&self) -> bool {
        let mut extent = self.area.size[0] * self.area.texture.pixel_size;
        self.pitches.iter().zip(&self.area.size[1..]).all(|(&pitch, &count)| {
            let fits = pitch >= extent && pitch.is_multiple_of(align_of::<P::Data>());
            extent = extent.saturating_add(pitch.saturating_mul(count - 1));
            count == 1 || fits
        })
    }

    /// The rows in order: those of the first slice or layer, then those of the next.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[P::Data]> {
        // SAFETY: each row is within the mapping. Earlier writes have ended, and the borrow of the
        // image keeps new ones away.
        self.row_pointers().map(|row| unsafe { &*row })
    }

    fn row_pointers(&self) -> impl ExactSizeIterator<Item = *mut [P::Data]> {
        let ([width, height, depth], [row, slice]) = (self.area.size, self.pitches);
        let len = width * self.area.texture.pixel_size / size_of::<P::Data>();
        let start =
            self.mapping.as_ref().map_or(std::ptr::dangling_mut(), Mapping::start::<P::Data>);
        (0..height * depth).map(move |index| {
            let offset = index / height * slice + index % height * row;
            std::ptr::slice_from_raw_parts_mut(start.wrapping_byte_add(offset), len)
        })
    }

    /// Unmaps and reports the outcome, which dropping cannot.
    #[track_caller]
    pub fn unmap(mut self) -> Result<()> {
        self.end().at_caller()
    }
}

impl<P> MappedImage<'_, P> {
    fn end(&mut self) -> Result<()> {
        self.mapping.take().map_or(Ok(()), |mapping| mapping.end(self.area.texture.storage()))
    }
}

impl<P: Pixel> MappedImageMut<'_, P> {
    /// The rows in order: those of the first slice or layer, then those of the next.
    pub fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [P::Data]> {
        // SAFETY: as for `rows`. Earlier reads have ended too, and no two rows overlap.
        self.0.row_pointers().map(|row| unsafe { &mut *row })
    }

    /// Unmaps and reports the outcome, which dropping cannot.
    #[track_caller]
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }
}

impl<'a, P> Deref for MappedImageMut<'a, P> {
    type Target = MappedImage<'a, P>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<P> Drop for MappedImage<'_, P> {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

impl<P> fmt::Debug for MappedImage<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MappedImage({:?})", self.area)
    }
}

impl<P> fmt::Debug for MappedImageMut<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MappedImageMut({:?})", self.0.area)
    }
}
