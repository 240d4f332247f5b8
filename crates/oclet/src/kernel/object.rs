//! The arguments that are neither values nor arrays: images, samplers, pipes and device queues.

use std::ffi::c_void;

use super::argument::{Argument, AsArgument, Value};
use super::check::{Intent, Offer};
use super::declared::Declare;
use crate::image::{Pixel, Shape};
use crate::memory::{Allocation, Texture};
use crate::queue::Usage;
use crate::{
    DeviceQueue, Element, Error, ErrorKind, Image, ImageKind, ParameterKind, Pipe, Queue, Result,
    Sampler,
};

/// An OpenCL object that a kernel gets by its handle.
#[derive(Clone, Copy)]
pub(super) enum Object<'a> {
    Image(&'a Texture),
    Sampler(&'a Sampler),
    Pipe(&'a Allocation),
    DeviceQueue(&'a DeviceQueue),
}

impl<'a> Object<'a> {
    pub(super) fn raw(self) -> *mut c_void {
        match self {
            Self::Image(texture) => texture.raw(),
            Self::Sampler(sampler) => sampler.as_raw(),
            Self::Pipe(pipe) => pipe.raw(),
            Self::DeviceQueue(queue) => queue.as_raw(),
        }
    }

    pub(super) fn usage(self, writes: bool) -> Usage<'a> {
        match self {
            Self::Image(texture) => texture.usage(writes),
            Self::Sampler(sampler) => sampler.handle.usage(),
            Self::Pipe(pipe) => pipe.usage(true),
            Self::DeviceQueue(queue) => queue.handle.usage(),
        }
    }

    /// What it adds to a launch's bytes in a profile.
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Image(texture) => texture.allocation.capacity,
            _ => 0,
        }
    }

    /// Refuses it for what its type does not tell.
    pub(super) fn check(self, queue: &Queue, parameter: &ParameterKind) -> Result<()> {
        if let (Self::Image(texture), &ParameterKind::Image { access, .. }) = (self, parameter)
            && !texture.rights.allow(access)
        {
            let message = format!(
                "an {texture} cannot be `{access}` on {}; Context::image_formats lists the formats \
                 that can",
                queue.device()
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        self.check_context(queue)
    }

    pub(super) fn check_context(self, queue: &Queue) -> Result<()> {
        match self {
            Self::Image(texture) => queue.check_context(&texture.allocation.core, "the image"),
            Self::Sampler(sampler) => queue.check_context(&sampler.core, "the sampler"),
            Self::Pipe(pipe) => queue.check_context(&pipe.core, "the pipe"),
            Self::DeviceQueue(children) => children.check_host(queue),
        }
    }

    fn offered_as(self, offer: Offer) -> Argument<'a> {
        Argument { offer, value: Value::Object(self) }
    }
}

impl<S: Shape, P: Pixel> AsArgument for &Image<S, P> {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        Object::Image(&self.texture).offered_as(Offer::Image(self.kind(), Intent::Read))
    }
}

impl<S: Shape, P: Pixel> AsArgument for &mut Image<S, P> {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        Object::Image(&self.texture).offered_as(Offer::Image(self.kind(), Intent::Write))
    }
}

impl AsArgument for &Sampler {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        Object::Sampler(self).offered_as(Offer::Sampler)
    }
}

impl<T: Element> AsArgument for &mut Pipe<T> {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        Object::Pipe(&self.allocation).offered_as(Offer::Pipe(T::LAYOUT))
    }
}

impl AsArgument for &DeviceQueue {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        Object::DeviceQueue(self).offered_as(Offer::DeviceQueue)
    }
}

impl<S: Shape, P: Pixel> Declare for &Image<S, P> {
    const OFFER: Offer = Offer::Image(declared_kind::<S, P>(), Intent::Read);
}

impl<S: Shape, P: Pixel> Declare for &mut Image<S, P> {
    const OFFER: Offer = Offer::Image(declared_kind::<S, P>(), Intent::Write);
}

impl Declare for &Sampler {
    const OFFER: Offer = Offer::Sampler;
}

impl<T: Element> Declare for &mut Pipe<T> {
    const OFFER: Offer = Offer::Pipe(T::LAYOUT);
}

impl Declare for &DeviceQueue {
    const OFFER: Offer = Offer::DeviceQueue;
}

const fn declared_kind<S: Shape, P: Pixel>() -> ImageKind {
    let kind = S::KIND.expect("a declaration must name an image's shape, as `Image2d` does");
    match P::FORMAT {
        Some(format) => kind.holding(format),
        None => kind,
    }
}
