//! Turns a description of a job into built kernels, and launches them.

mod arguments;
mod c_types;
mod recipe;
mod shape;
mod source;

use std::sync::Arc;

pub(super) use arguments::Arguments;
pub(super) use recipe::{Family, Form, LocalUse, Recipe, check_precision};
use shape::Shape;

use super::Path;
use super::path::Profile;
use super::tuning::{Tiling, Tuning};
use crate::{Error, ErrorKind, Kernel, NdRange, Queue, Result};

/// A queue, with the path and tuning that hold for one call of an algorithm.
pub(super) struct Engine<'q> {
    pub queue: &'q Queue,
    pub path: Path,
    pub tuning: &'static Tuning,
    profile: Arc<Profile>,
}

/// A built recipe.
pub(super) struct Kernels {
    kernels: Vec<Kernel>,
    shape: Shape,
    tiling: Tiling,
    compute_units: usize,
}

/// An array cut into consecutive runs, one for each work-group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Runs {
    /// The elements in the array.
    pub len: usize,
    /// The elements in each run but the last, which are whole tiles.
    pub run: usize,
    /// The number of runs.
    pub count: usize,
}

impl<'q> Engine<'q> {
    pub(super) fn of(queue: &'q Queue) -> Result<Self> {
        let profile = Profile::of(queue)?;
        let path = profile.path();
        Ok(Self { queue, path, tuning: Tuning::of(path), profile })
    }

    /// The local memory that a kernel can count on. Drivers take some for themselves.
    pub(super) fn spare_local_bytes(&self) -> usize {
        self.profile.local_bytes / 2
    }

    /// Builds the recipe, unless the context has it already.
    pub(super) fn kernels(&self, recipe: Recipe) -> Result<Arc<Kernels>> {
        let (device, recipe) = (self.queue.device(), Arc::new(recipe));
        self.queue.context().cached((device.clone(), self.path, recipe.clone()), || {
            recipe.check(device)?;
            let mut largest_group = self.profile.largest_group;
            loop {
                let kernels = self.build(&recipe, largest_group)?;
                // Only a built kernel tells what its resources allow. NVIDIA understates that.
                for kernel in kernels.kernels.iter().filter(|_| device.vendor_key() != "nvidia") {
                    largest_group = largest_group.min(kernel.work_group_size(device)?.max(1));
                }
                if kernels.shape.group <= largest_group {
                    return Ok(kernels);
                }
            }
        })
    }

    fn build(&self, recipe: &Recipe, largest_group: usize) -> Result<Kernels> {
        let Profile { compute_units, local_bytes, is_oclgrind, .. } = *self.profile;
        let shape = Shape::fit(recipe, self.path, largest_group, local_bytes)?;
        let mut builder = source::assemble(recipe, self.path, shape);
        if is_oclgrind {
            // It cannot run the 128-bit integers and the intrinsics that its optimiser makes.
            builder = builder.option("-cl-opt-disable").define("OCLET_INLINE", "static");
        }
        let program = builder.build(self.queue)?;
        let names = program.signatures().iter().map(|signature| signature.name());
        let kernels = names.map(|name| program.kernel(name)).collect::<Result<_>>()?;
        Ok(Kernels { kernels, shape, tiling: recipe.tiling, compute_units })
    }
}

impl Kernels {
    /// Cuts `len` elements into runs as the tuning asks.
    pub(super) fn runs(&self, len: usize) -> Runs {
        let Tiling { runs_per_unit, shortest_run, longest_run, .. } = self.tiling;
        let tiles = len.div_ceil(self.shape.tile());
        let even_share = tiles.div_ceil(self.compute_units * runs_per_unit);
        let run = even_share.clamp(shortest_run, longest_run) * self.shape.tile();
        Runs { len, run, count: len.div_ceil(run) }
    }

    /// Cuts `len` elements into runs of one tile.
    pub(super) fn tiles(&self, len: usize) -> Runs {
        let run = self.shape.tile();
        Runs { len, run, count: len.div_ceil(run) }
    }

    /// Enqueues `groups` work-groups of a kernel. With none it does nothing.
    ///
    /// # Safety
    ///
    /// The arguments are what the kernel's comment asks for, and the recipe's snippet and operator
    /// are safe to run on them.
    pub(super) unsafe fn launch(
        &self,
        queue: &Queue,
        name: &str,
        groups: usize,
        arguments: Arguments,
    ) -> Result<()> {
        let Some(kernel) = self.kernels.iter().find(|kernel| kernel.name() == name) else {
            let message = format!("the driver built a program without its kernel `{name}`");
            return Err(Error::new(ErrorKind::Driver, message));
        };
        let range = NdRange::new(groups * self.shape.group).local(self.shape.group);
        // SAFETY: the caller's promise.
        unsafe { kernel.args(arguments.list()).launch(queue, range) }
    }
}
