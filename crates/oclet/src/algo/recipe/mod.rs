//! Turns a recipe, which describes one of the algorithms' programs, into kernels that work on tiles.

mod arguments;
mod description;
mod shape;
mod source;

use std::borrow::Cow;
use std::sync::Arc;

pub(super) use description::{Family, Form, LARGEST_ELEMENT, LocalUse, Recipe};
use shape::Shape;

use super::Snippet;
use super::tuning::{Tiling, Tuning};
use crate::engine::{Arguments, Built, Description, Draft, Engine, Target};
use crate::{Queue, Result};

/// A built recipe.
#[derive(Clone)]
pub(super) struct Kernels {
    built: Arc<Built<Shape>>,
    tiling: Tiling,
    compute_units: usize,
    /// The name of the snippet, for profiles and traces.
    alias: Option<Cow<'static, str>>,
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

impl Description for Recipe {
    type Fit = Shape;

    fn draft(&self, target: &Target) -> Result<Draft<Shape>> {
        self.check(target.device)?;
        let shape = Shape::fit(self, target.path, target.largest_group, target.local_bytes)?;
        let builder = source::assemble(self, target, shape);
        Ok(Draft { builder, group: [shape.group, 1, 1], fit: shape })
    }
}

impl Engine<'_> {
    pub(super) fn tuning(&self) -> &'static Tuning {
        Tuning::of(self.path)
    }

    /// Builds the recipe, unless the context has it already.
    pub(super) fn kernels(&self, recipe: Recipe) -> Result<Kernels> {
        let (tiling, compute_units) = (recipe.tiling, self.compute_units());
        let built =
            self.program(&recipe).map_err(|error| recipe.explain(error, self.queue.device()))?;
        Ok(Kernels { built, tiling, compute_units, alias: None })
    }
}

impl Kernels {
    /// Makes the launches appear under the snippet's name, if it has one.
    pub(super) fn named_after(self, snippet: &Snippet) -> Self {
        Self { alias: snippet.name.clone(), ..self }
    }

    pub(super) fn shape(&self) -> Shape {
        self.built.fit
    }

    /// Cuts `len` elements into runs as the tuning asks.
    pub(super) fn runs(&self, len: usize) -> Runs {
        let Tiling { runs_per_unit, shortest_run, longest_run, .. } = self.tiling;
        let tiles = len.div_ceil(self.shape().tile());
        let even_share = tiles.div_ceil(self.compute_units * runs_per_unit);
        let run = even_share.clamp(shortest_run, longest_run) * self.shape().tile();
        Runs { len, run, count: len.div_ceil(run) }
    }

    /// Cuts `len` elements into runs of one tile.
    pub(super) fn tiles(&self, len: usize) -> Runs {
        let run = self.shape().tile();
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
        // SAFETY: the caller's promise.
        let launch = || unsafe { self.built.launch(queue, name, [groups], arguments) };
        match &self.alias {
            None => launch(),
            Some(alias) if name == "map" => {
                queue.timeline().with_alias(|| alias.to_string(), launch)
            }
            Some(alias) => queue.timeline().with_alias(|| format!("{alias}: {name}"), launch),
        }
    }
}
