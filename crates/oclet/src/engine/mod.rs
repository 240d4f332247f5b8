//! What all built-in kernels share: it builds their programs, keeps them, and launches them.
//!
//! A module says which program it needs with a *description*: a value that decides all of the
//! program's text, and that is the key under which the program is kept. On a miss the engine asks
//! the description for a *draft* that suits the device, builds it, and asks again with a smaller
//! limit if the built kernels cannot run groups of the drafted size. What the description settled
//! on, such as the size of its tiles, comes back with the program as its *fit*.

mod arguments;
mod bulk;
pub(crate) mod c_types;
mod cache;
mod description;
#[cfg(feature = "array")]
mod element;
#[cfg(feature = "array")]
mod geometry;
mod hardware;
mod hasher;
#[cfg(feature = "array")]
mod operand;
mod path;

use std::sync::Arc;

pub(crate) use arguments::{Arguments, bytes, bytes_mut};
pub(crate) use description::{Built, Description, Draft, INLINE, Target};
#[cfg(feature = "array")]
pub use element::ElementType;
#[cfg(feature = "array")]
pub(crate) use geometry::{Axes, Geometry, MAX_RANK};
use hardware::Hardware;
pub(crate) use hasher::QuickHasher;
#[cfg(feature = "array")]
pub(crate) use operand::{Operand, OperandMut};
pub use path::Path;

use crate::{Queue, Result};

/// A queue, with the path that holds for one call of a built-in operation.
pub(crate) struct Engine<'q> {
    pub queue: &'q Queue,
    pub path: Path,
    hardware: Arc<Hardware>,
}

impl<'q> Engine<'q> {
    pub(crate) fn of(queue: &'q Queue) -> Result<Self> {
        let hardware = Hardware::of(queue)?;
        Ok(Self { queue, path: hardware.path(), hardware })
    }

    pub(crate) fn compute_units(&self) -> usize {
        self.hardware.compute_units
    }

    /// The local memory that a kernel can count on. Drivers take some for themselves.
    pub(crate) fn spare_local_bytes(&self) -> usize {
        self.hardware.local_bytes / 2
    }

    /// The device's limits, before any kernel has lowered them.
    pub(crate) fn target(&self) -> Target<'q> {
        let Hardware { largest_group, local_bytes, .. } = *self.hardware;
        let (device, path) = (self.queue.device(), self.path);
        let context_devices = self.queue.context().devices();
        Target { device, context_devices, path, largest_group, local_bytes }
    }

    /// The compiler's warnings since the last call.
    pub(crate) fn take_warnings(&self) -> Vec<crate::Diagnostic> {
        self.hardware.take_warnings()
    }

    /// Builds the program, unless the context still has it.
    pub(crate) fn program<D: Description>(&self, description: &D) -> Result<Arc<Built<D::Fit>>> {
        let build = || {
            let built = Built::new(self.queue, self.target(), description)?;
            self.hardware.add_warnings(built.warnings());
            Ok(built)
        };
        self.hardware.programs.get_or_make(self.path, description, build)
    }
}
