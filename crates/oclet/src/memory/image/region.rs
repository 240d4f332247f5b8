//! Borrowed parts of images.

use std::fmt;
use std::marker::PhantomData;

use super::markers::Pixel;
use super::{Image, Texture, padded};
use crate::memory::Span;
use crate::queue::Command;
use crate::{Error, ImageKind, Queue, Result};

/// A box of pixels that is known to lie within its image.
#[derive(Clone, Copy)]
pub(super) struct Area<'a> {
    pub texture: &'a Texture,
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

impl<'a> Area<'a> {
    pub(super) fn whole(texture: &'a Texture) -> Self {
        Self { texture, origin: [0; 3], size: texture.size }
    }

    #[track_caller]
    pub(super) fn within(texture: &'a Texture, origin: &[usize], size: &[usize]) -> Result<Self> {
        let area = Self { texture, origin: padded(origin, 0), size: padded(size, 1) };
        let end = |axis: usize| area.origin[axis].checked_add(area.size[axis]);
        match (0..3).find(|&axis| end(axis).is_none_or(|end| end > texture.size[axis])) {
            None => Ok(area),
            Some(axis) => Err(Error::invalid(format!(
                "a region of {size:?} at {origin:?} reaches past an {texture} in dimension {axis}"
            ))),
        }
    }

    /// The size when packed.
    pub(super) fn bytes(&self) -> usize {
        self.size.iter().product::<usize>() * self.texture.pixel_size
    }

    /// The same pixels as a range of the buffer that a 1-D image is stored in.
    pub(super) fn as_span(&self) -> Option<Span<'a>> {
        let all =
            self.texture.buffer().filter(|_| self.texture.kind == ImageKind::Image1dBuffer)?;
        Some(all.part(self.origin[0] * self.texture.pixel_size, self.bytes()))
    }

    /// How many `P::Data` it holds.
    pub(super) fn len<P: Pixel>(&self) -> usize {
        self.bytes() / size_of::<P::Data>()
    }

    /// The command, once it is known that `queue` may use the image, or `None` if there is no work.
    pub(super) fn command(&self, queue: &Queue, name: &'static str) -> Result<Option<Command<'_>>> {
        queue.check_context(&self.texture.allocation.core, "the image")?;
        Ok(Some(Command::transfer(name, self.bytes())).filter(|command| command.bytes > 0))
    }

    /// Refuses an array that does not hold exactly these pixels.
    pub(super) fn check_len<P: Pixel>(&self, len: usize) -> Result<()> {
        if len == self.len::<P>() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{:?} pixels in {} are {} elements, but the array has {len}; slice the array or take \
             a region of the image",
            self.shown_size(),
            self.texture.format,
            self.len::<P>(),
        )))
    }

    pub(super) fn shown_size(&self) -> &[usize] {
        &self.size[..self.texture.kind.dimensions()]
    }
}

/// A part of an image, to read. Made by [`Image::region`], and from `&Image` for all of it.
pub struct Region<'a, P> {
    pub(super) area: Area<'a>,
    pixel: PhantomData<P>,
}

/// A part of an image, to write. Made by [`Image::region_mut`], and from `&mut Image` for all of it.
pub struct RegionMut<'a, P> {
    pub(super) area: Area<'a>,
    pixel: PhantomData<P>,
}

impl<'a, P> Region<'a, P> {
    pub(super) fn new(area: Area<'a>) -> Self {
        Self { area, pixel: PhantomData }
    }
}

impl<'a, P> RegionMut<'a, P> {
    /// The caller has the only access to the image for `'a`.
    pub(super) fn new(area: Area<'a>) -> Self {
        Self { area, pixel: PhantomData }
    }
}

impl<P> Clone for Region<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Region<'_, P> {}

impl<'a, S, P> From<&'a Image<S, P>> for Region<'a, P> {
    fn from(image: &'a Image<S, P>) -> Self {
        Self::new(Area::whole(&image.texture))
    }
}

impl<'a, S, P> From<&'a mut Image<S, P>> for RegionMut<'a, P> {
    fn from(image: &'a mut Image<S, P>) -> Self {
        Self::new(Area::whole(&image.texture))
    }
}

impl fmt::Debug for Area<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?} of an {}", self.size, self.origin, self.texture)
    }
}

impl<P> fmt::Debug for Region<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Region({:?})", self.area)
    }
}

impl<P> fmt::Debug for RegionMut<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RegionMut({:?})", self.area)
    }
}
