//! The kernels of expressions: what they are made of, how they are written, and their launches.
//!
//! A kernel visits each *position* of a shape. A *job* lists the *steps* that it takes there, and
//! the *streams*: the arrays that it walks through, each with a stride along every axis. The job's
//! *form* is what is left when lengths, strides and scalars are taken away, and decides the program.
//! A work-item computes a *block* of positions at once: a few *rows*, each a *packet* of neighbours
//! that one access can move.

mod blocks;
mod form;
mod function;
mod job;
mod map;
mod program;
mod reduce;
mod running_sum;
mod sort;
mod source;

use std::cell::RefCell;

pub(super) use form::{Action, Form, LOOP_AXIS, Role, Scope};
pub(super) use job::{Job, Stream, Strides};
use program::Fit;
pub(super) use program::Pieces;
pub(super) use source::{Parameter, feed_source, undefine};

use crate::engine::{Arguments, Built, Engine, Path};
use crate::{Queue, Result};

/// One launch of a kernel that an expression becomes. [`explain`](super::Evaluate::explain) lists
/// them.
#[derive(Clone, PartialEq, Eq)]
pub struct KernelSource {
    name: String,
    source: String,
}

impl KernelSource {
    /// The kernel's name, as profiles and traces show it. It lists the main operations.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The OpenCL C of the kernel's program. Its details may change in any release.
    pub fn source(&self) -> &str {
        &self.source
    }
}

impl std::fmt::Debug for KernelSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("KernelSource").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Launches jobs, or only lists their kernels.
pub(super) struct Launcher<'q> {
    engine: Engine<'q>,
    listing: Option<RefCell<Vec<KernelSource>>>,
}

impl<'q> Launcher<'q> {
    pub(super) fn new(queue: &'q Queue, only_lists: bool) -> Result<Self> {
        Ok(Self { engine: Engine::of(queue)?, listing: only_lists.then(RefCell::default) })
    }

    pub(super) fn queue(&self) -> &'q Queue {
        self.engine.queue
    }

    pub(super) fn into_listing(self) -> Vec<KernelSource> {
        self.listing.unwrap_or_default().into_inner()
    }

    fn is_cpu(&self) -> bool {
        self.engine.path == Path::Cpu
    }

    /// # Safety
    ///
    /// As for [`Built::launch`].
    unsafe fn launch(
        &self,
        built: &Built<Fit>,
        name: &str,
        groups: usize,
        arguments: Arguments,
    ) -> Result<()> {
        let Some(listing) = &self.listing else {
            // SAFETY: the caller's promise.
            return unsafe { built.launch(self.queue(), name, [groups], arguments) };
        };
        listing
            .borrow_mut()
            .push(KernelSource { name: name.to_owned(), source: built.fit.text.clone() });
        Ok(())
    }
}
