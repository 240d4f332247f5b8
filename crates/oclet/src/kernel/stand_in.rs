//! Gives a kernel a pointer into the middle of a buffer.
//!
//! OpenCL takes only whole memory objects. So a part becomes a sub-buffer, or a temporary copy if
//! it does not start where a sub-buffer may, or its buffer can have none.

use super::argument::{Argument, Value};
use crate::memory::{Allocation, Span};
use crate::sys::{Owned, kind};
use crate::{AsView, Buffer, Queue, Result};

/// What the kernel gets in the place of one argument.
pub(super) enum StandIn {
    SubBuffer(Owned<kind::Memory>),
    Copy(Buffer<u8>),
}

impl StandIn {
    /// `span` is not empty, and of the queue's context. `is_too_large` says which sizes of object
    /// the parameter cannot take.
    pub(super) fn new(
        queue: &Queue,
        parent: &Allocation,
        span: Span,
        is_too_large: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let alignment = queue.device().limits().base_address_alignment;
        if span.offset.is_multiple_of(alignment) && parent.allows_sub_buffers() {
            return parent.sub_buffer(span.offset, span.bytes).map(Self::SubBuffer);
        }
        // SAFETY: all of it is written below.
        let mut copy = unsafe { queue.uninit::<u8>(span.bytes) }?;
        if copy.as_view().span.allocation.is_some_and(|block| is_too_large(block.capacity)) {
            let exact = Allocation::on_device(&parent.core, span.bytes)?;
            copy = Buffer::outside_pool(exact);
        }
        queue.copy_span(span, copy.as_view().span)?;
        Ok(Self::Copy(copy))
    }

    /// Makes `argument` pass this in its place.
    pub(super) fn replace<'a>(&'a self, argument: &mut Argument<'a>) {
        match (self, argument.span()) {
            (Self::Copy(copy), _) => argument.value = Value::Array(copy.as_view().span),
            (Self::SubBuffer(handle), Some(span)) => {
                argument.value = Value::SubBuffer(handle.raw(), span);
            }
            (Self::SubBuffer(_), None) => {}
        }
    }

    /// Brings back what the kernel wrote to a copy. Returns whether that took a command.
    pub(super) fn write_back(&self, queue: &Queue, original: &Argument) -> Result<bool> {
        match (self, original.span()) {
            (Self::Copy(copy), Some(span)) if original.writes() => {
                queue.copy_span(copy.as_view().span, span).map(|()| true)
            }
            _ => Ok(false),
        }
    }
}
