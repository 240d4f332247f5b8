//! The host's side of summaries.cl.

use crate::Element;
use crate::algo::recipe::Recipe;
use crate::engine::{Engine, Path};

/// A larger summary could shrink a group below the two warps that a look-back needs.
const LARGEST_LOOKED_BACK: usize = 64;

/// As large as `summary_t`, with totals of type `T` and counts of type `C`. None is ever made.
#[repr(C)]
pub(super) struct Summary<T, C> {
    open: T,
    tails: C,
}

/// For kernels that only ask whether there is a tail.
pub(super) type Flagged<T> = Summary<T, u32>;

impl<T, C: Element> Summary<T, C> {
    /// Whether groups pass these on within one launch.
    pub(super) fn looks_back(engine: &Engine) -> bool {
        engine.path == Path::Nvidia && size_of::<Self>() <= LARGEST_LOOKED_BACK
    }

    /// Makes a recipe's kernels scan these.
    pub(super) fn scanned_by(mut recipe: Recipe, counts_tails: bool) -> Recipe {
        recipe.scanned_bytes = Some(size_of::<Self>());
        recipe
            .with_type("count_t", C::LAYOUT)
            .define("COUNTS_TAILS", counts_tails)
            .define("HAS_TOTALS", size_of::<T>() > 0)
            .define("SUMMARY_BYTES", size_of::<Self>())
    }
}
