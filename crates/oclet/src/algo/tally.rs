//! Adds counts or weights to the bins that a snippet names, for histograms and scatter-add.

use std::sync::Arc;

use super::number::{Kind, kind_of};
use super::recipe::{Family, Form, Recipe, Runs};
use super::snippet::{Data, Role};
use super::tuning::Task;
use super::words::as_words;
use super::{Index, Number, Operator, Path, Snippet, SortOrder};
use super::{axpy, gather_valid, map, reduce_by_key, scatter_valid};
use crate::engine::{Arguments, Engine, bytes};
use crate::{AsViewMut, Device, Element, Layout, Queue, Result, View, ViewMut};

static HISTOGRAM: Family = Family {
    name: "histogram",
    gpu: include_str!("kernels/gpu/histogram.cl"),
    cpu: include_str!("kernels/cpu/histogram.cl"),
};

pub(super) const MOST_BINS: usize = 1 << 30;

/// With this many copies of a tally, each of a GPU's neighbouring work-items has its own.
const MOST_COPIES: usize = 32;

/// The order in which the terms of scattered sums are added. It matters only for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Summation {
    /// In whatever order they arrive, so the rounding of floats can differ from run to run.
    ///
    /// On NVIDIA's GPUs, subnormal `f32` terms and sums may count as zero.
    ///
    /// It takes no scratch memory. But where the device has no atomics of the type's size, it is
    /// the same as `Repeatable`. That is so for integers of 8 and 16 bits, and for `f64` without
    /// `cl_khr_int64_base_atomics`.
    Fastest,
    /// In a fixed order, so floats repeat bit for bit on the same device.
    ///
    /// It sorts the terms, and waits for the device. The scratch memory is up to three copies of
    /// the terms, with twelve more bytes for each and four for each sum.
    Repeatable,
}

/// What a snippet's bin depends on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BinOf {
    Value,
    ValueAndPosition,
}

/// What each element adds to its bin.
enum Amount<'a, T> {
    One(BinOf),
    Weight(View<'a, T>),
}

/// Sets `counts`, which has at most [`MOST_BINS`], to how often the snippet names each bin.
///
/// # Safety
///
/// The snippet is safe to run.
pub(super) unsafe fn count<C: Index>(
    queue: &Queue,
    bin: Snippet,
    bin_of: BinOf,
    counts: ViewMut<C>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { add_atomically(queue, bin, Amount::One(bin_of), counts) }
}

/// Adds each weight to the element of `sums`, of at most [`MOST_BINS`], that the snippet names.
///
/// # Safety
///
/// The snippet is safe to run, and has one input, as long as `weights`.
pub(super) unsafe fn add<W: Number>(
    queue: &Queue,
    bin: Snippet,
    weights: View<W>,
    summation: Summation,
    sums: ViewMut<W>,
) -> Result<()> {
    let is_float = kind_of::<W>() == Kind::Float;
    // A program is built for all devices of its context.
    let has_wide_atomics = |device: &Device| device.has_extension("cl_khr_int64_base_atomics");
    let has_atomics = match size_of::<W>() {
        8 => !is_float || queue.context().devices().iter().all(has_wide_atomics),
        size => size == 4,
    };
    // SAFETY: the caller's promise.
    unsafe {
        if has_atomics && (summation == Summation::Fastest || !is_float) {
            add_atomically(queue, bin, Amount::Weight(weights), sums)
        } else {
            add_by_sorting(queue, bin, weights, sums)
        }
    }
}

/// Without weights, the totals start from zero and each element adds 1.
///
/// # Safety
///
/// As for [`add`], and the device has atomics for a `T`.
unsafe fn add_atomically<'a, T: Number>(
    queue: &Queue,
    mut bin: Snippet<'a>,
    amount: Amount<'a, T>,
    mut totals: ViewMut<T>,
) -> Result<()> {
    let (weights, is_by_value) = match amount {
        Amount::One(bin_of) => (None, bin_of == BinOf::Value),
        Amount::Weight(weights) => (Some(weights), false),
    };
    let is_float = kind_of::<T>() == Kind::Float;
    let total = if is_float { T::LAYOUT } else { as_words::<T>() };
    let tally: &Layout = if weights.is_some() { total } else { u32::LAYOUT };
    let element_bytes = bin.text.variables.iter().filter(|variable| variable.role == Role::Input);
    let element_bytes = element_bytes.map(|variable| variable.layout.size()).sum::<usize>();
    if let Some(weights) = weights {
        bin = bin.bind("weight", Role::Input, tally, Data::Reads(bytes(weights)));
    }
    let (engine, len, bins) = (Engine::of(queue)?, bin.len()?, totals.len());
    let room = match engine.path {
        // That driver takes next to none of the local memory for itself.
        Path::Nvidia => engine.target().local_bytes,
        _ => engine.spare_local_bytes(),
    };
    let local_bins =
        (room.min(engine.tuning().local_bins * size_of::<u32>()) / tally.size()).max(1);
    let mut tiling = engine.tiling(Task::Histogram, len)?;
    let counts_on_gpu = engine.path != Path::Cpu && weights.is_none();
    let by_byte = counts_on_gpu && is_by_value && element_bytes == 1 && local_bins >= 256;
    let rows = if by_byte { 256 } else { bins };
    if counts_on_gpu {
        // Narrow elements come in the same number of bytes as wide ones.
        let least = if rows <= local_bins { engine.tuning().counting_factor } else { 1 };
        tiling.item_bytes *= (4 / element_bytes).max(least);
    }
    let copies = 1usize << (local_bins / rows).clamp(1, MOST_COPIES).ilog2();
    let recipe = Recipe::new(&HISTOGRAM, tiling, &bin, Form::Value(u32::LAYOUT))
        .with_type("total_t", total)
        .with_type("tally_t", tally)
        .define("TOTAL_WORDS", total.size() / 4)
        .define("TALLY_WORDS", tally.size() / 4)
        .define("WEIGHTED", weights.is_some())
        .define("BY_BYTE", by_byte)
        .define("COPIES", if engine.path == Path::Cpu { 1 } else { copies })
        .define("FLOATING", is_float)
        .define("LOCAL_BINS", local_bins);
    let kernels = engine.kernels(recipe)?;
    if weights.is_none() {
        // Only now, so that a program that cannot be built leaves the counts as they were.
        queue.fill(&mut totals.as_view_mut().cast()?, 0u32)?;
    }

    let mut runs = kernels.runs(len);
    if is_float && engine.path == Path::Cpu {
        // A core adds its run from left to right, which would lose digits if it were long.
        let run = runs.run.min((16 * bins).clamp(1 << 14, 1 << 17));
        runs = Runs { len, run, count: len.div_ceil(run) };
    }
    let name = if rows <= local_bins { "tally_all_bins" } else { "tally_busy_bins" };
    let arguments = Arguments::over(runs).value(bins as u32).writes(&mut totals);
    // SAFETY: the kernels touch only bins below `bins`, and the caller vouches for the snippet.
    unsafe { kernels.launch(queue, name, runs.count, arguments.snippet(&mut bin)) }
}

/// # Safety
///
/// As for [`add`].
unsafe fn add_by_sorting<W: Number>(
    queue: &Queue,
    mut bin: Snippet,
    weights: View<W>,
    mut sums: ViewMut<W>,
) -> Result<()> {
    // Terms without a bin get the one behind the last, which the final scatter skips.
    let (len, no_bin) = (weights.len(), sums.len() as u32);
    let text = Arc::make_mut(&mut bin.text);
    text.code = format!("term_bin = min((uint)({}), no_bin)", text.code);
    // SAFETY: the map fills `bins`, and only what the reduction fills of the others is read. The
    // caller vouches for the snippet.
    let (mut bins, mut used_bins, mut totals) = unsafe {
        let mut bins = queue.uninit::<u32>(len)?;
        map(queue, bin.scalar("no_bin", no_bin).output("term_bin", &mut bins))?;
        (bins, queue.uninit(len)?, queue.uninit(len)?)
    };
    let mut terms = queue.duplicate(&weights)?;
    let bits = (u32::BITS - no_bin.leading_zeros()).next_multiple_of(8);
    SortOrder::ascending().bits(..bits).sort_pairs(queue, &mut bins, &mut terms)?;
    let used = reduce_by_key(queue, &bins, &terms, &Operator::sum(), &mut used_bins, &mut totals)?;

    let (used_bins, mut updated) = (used_bins.slice(..used)?, terms.slice_mut(..used)?);
    gather_valid(queue, &sums, &used_bins, &mut updated)?;
    axpy(queue, W::rounded_from(1.0), &totals.slice(..used)?, &mut updated)?;
    scatter_valid(queue, &updated, &used_bins, &mut sums)
}
