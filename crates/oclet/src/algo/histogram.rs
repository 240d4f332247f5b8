//! Histograms with bins of equal width.

use std::any::type_name;
use std::ops::{Bound, RangeBounds};

use super::number::{Kind, greatest_index, kind_of, scalar_of};
use super::recipe::{Family, Form, Recipe};
use super::tuning::Task;
use super::{Index, Number, Snippet};
use crate::engine::{Arguments, Engine};
use crate::{
    AsView, AsViewMut, Element, Error, ErrorKind, Queue, Result, ResultExt, View, ViewMut,
};

static HISTOGRAM: Family = Family {
    name: "histogram",
    gpu: include_str!("kernels/gpu/histogram.cl"),
    cpu: include_str!("kernels/cpu/histogram.cl"),
};

const MOST_BINS: usize = 1 << 30;

/// Cuts `range` into one equal bin for each element of `counts`, and counts the values in each.
///
/// Values outside the range and NaN are not counted. There can be up to 2^30 bins.
///
/// Integers are binned exactly, and `..` is the type's whole range. A range of floats must be
/// finite. The edge below bin `k` is then `start + k * ((end - start) / bins)`, worked out in `f64`
/// and rounded to `T`. A value on an edge belongs to the bin above it, and with `start..=end` the
/// last bin also takes `end`.
///
/// ```
/// use oclet::{Device, Queue, algo};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let ages = queue.upload(&[3u8, 25, 19, 20, 77])?;
/// let mut decades = queue.zeros::<u32>(3)?;
/// algo::histogram(&queue, &ages, 0..30, &mut decades)?;
/// assert_eq!(queue.download(&decades)?, [1, 1, 2]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn histogram<T: Number, C: Index>(
    queue: &Queue,
    input: &impl AsView<T>,
    range: impl RangeBounds<T>,
    counts: &mut impl AsViewMut<C>,
) -> Result<()> {
    let (input, counts) = (input.as_view(), counts.as_view_mut());
    check_sizes::<C>(input.len(), counts.len()).at_caller()?;
    let range = (range.start_bound().cloned(), range.end_bound().cloned());
    match kind_of::<T>() {
        Kind::Float => count_floats(queue, input, range, counts),
        _ => count_integers(queue, input, range, counts),
    }
    .at_caller()
}

fn check_sizes<C: Index>(len: usize, bins: usize) -> Result<()> {
    let message = if !(1..=MOST_BINS).contains(&bins) {
        format!("`counts` has {bins} elements, but a histogram has from 1 to {MOST_BINS} bins")
    } else if len as u64 > greatest_index::<C>() {
        format!("a count of up to {len} does not fit {}; use counts of u64", type_name::<C>())
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::InvalidInput, message))
}

fn count_integers<T: Number, C: Index>(
    queue: &Queue,
    input: View<T>,
    (start, end): (Bound<T>, Bound<T>),
    counts: ViewMut<C>,
) -> Result<()> {
    let values = 1i128 << (8 * size_of::<T>());
    let least = if kind_of::<T>() == Kind::Signed { -values / 2 } else { 0 };
    let start = match start.map(T::widened_integer) {
        Bound::Included(start) => start,
        Bound::Excluded(start) => start + 1,
        Bound::Unbounded => least,
    };
    let end = match end.map(T::widened_integer) {
        Bound::Included(end) => end + 1,
        Bound::Excluded(end) => end,
        Bound::Unbounded => least + values,
    };
    if start >= end {
        return Err(bad_range(start, end));
    }

    // Bins per unit, by long division: a whole number and a fraction that is rounded up.
    let (bins, width) = (counts.len() as u128, (end - start) as u128);
    let (whole, rest) = (bins / width, (bins % width) << 64);
    let (fraction, finer) = (rest / width, ((rest % width) << 64).div_ceil(width));
    let snippet = if size_of::<T>() == 8 {
        bin_snippet(
            &input,
            "x - start > last ? -1 : bin_of_wide(x - start, whole, fraction, finer)",
        )
        .scalar("start", start as u64)
        .scalar("last", (width - 1) as u64)
        .scalar("fraction", fraction as u64)
        .scalar("finer", finer as u64)
    } else {
        bin_snippet(&input, "x - start > last ? -1 : bin_of_narrow(x - start, whole, fraction)")
            .scalar("start", start as u32)
            .scalar("last", (width - 1) as u32)
            .scalar("fraction", fraction as u64 + u64::from(finer > 0))
    };
    // SAFETY: `start` is unsigned, which makes all the arithmetic wrap.
    unsafe { count(queue, snippet.scalar("whole", whole as u64), counts) }
}

fn count_floats<T: Number, C: Index>(
    queue: &Queue,
    input: View<T>,
    bounds: (Bound<T>, Bound<T>),
    counts: ViewMut<C>,
) -> Result<()> {
    let split = |bound: Bound<T>, infinity| match bound.map(T::widened_float) {
        Bound::Included(limit) => (limit, 1u32),
        Bound::Excluded(limit) => (limit, 0),
        Bound::Unbounded => (infinity, 0),
    };
    let (start, has_start) = split(bounds.0, f64::NEG_INFINITY);
    let (end, has_end) = split(bounds.1, f64::INFINITY);
    if !(start.is_finite() && end.is_finite() && start < end) {
        return Err(bad_range(start, end));
    }

    // The width of the widest ranges overflows unless it is halved.
    let (bins, unit) = (counts.len(), if (end - start).is_finite() { 1.0 } else { 2.0 });
    let step = (end / unit - start / unit) / bins as f64;
    let inner = (0..bins).map(|bin| ((start / unit + bin as f64 * step) * unit).min(end));
    let mut edges = queue.zeros(bins + 1)?;
    let host_edges: Vec<_> = inner.chain([end]).map(T::rounded_from).collect();
    drop(queue.upload_async(host_edges, &mut edges)?);

    let code = "(x > start || (has_start && x == start)) && (x < end || (has_end && x == end)) \
                ? (ulong)bin_between(x, edges, bins, scale) : -1";
    let snippet = bin_snippet(&input, code)
        .table("edges", &edges)
        .scalar("bins", bins as u32)
        .scalar("scale", T::rounded_from(1.0 / (step * unit)))
        .scalar("start", T::rounded_from(start))
        .scalar("end", T::rounded_from(end))
        .scalar("has_start", has_start)
        .scalar("has_end", has_end);
    // SAFETY: `bin_between` gets only values within the edges, and reads no more than `bins + 1`.
    unsafe { count(queue, snippet, counts) }
}

fn bad_range(start: impl std::fmt::Debug, end: impl std::fmt::Debug) -> Error {
    let message = format!(
        "the range {start:?}..{end:?} cannot be cut into bins; it must be finite, and its start \
         below its end"
    );
    Error::new(ErrorKind::InvalidInput, message)
}

/// An expression for the bin of the input's element `x`, which may use the functions of bins.cl.
fn bin_snippet<'a, T: Number>(input: &'a View<T>, code: &str) -> Snippet<'a> {
    Snippet::new(code)
        .definitions(&format!("typedef {} number;", scalar_of::<T>()))
        .definitions(include_str!("kernels/bins.cl"))
        .input("x", input)
}

/// # Safety
///
/// The snippet is safe to run.
unsafe fn count<C: Index>(queue: &Queue, mut bin: Snippet, mut counts: ViewMut<C>) -> Result<()> {
    let engine = Engine::of(queue)?;
    let room = engine.spare_local_bytes() / size_of::<u32>();
    let local_bins = engine.tuning().local_bins.min(room).max(1);
    let recipe = Recipe::new(
        &HISTOGRAM,
        engine.tiling(Task::Histogram, bin.len()?)?,
        &bin,
        Form::Value(u64::LAYOUT),
    );
    let recipe = recipe.define("LOCAL_BINS", local_bins).define("COUNT_WORDS", size_of::<C>() / 4);
    let kernels = engine.kernels(recipe)?;

    let (runs, bins) = (kernels.runs(bin.len()?), counts.len());
    let name = if bins <= local_bins { "count_locally" } else { "count_globally" };
    queue.fill(&mut counts.as_view_mut().cast()?, 0u32)?;
    let arguments = Arguments::over(runs).value(bins as u64).writes(&mut counts);
    // SAFETY: the kernels count only bins below `bins`, and the caller vouches for the snippet.
    unsafe { kernels.launch(queue, name, runs.count, arguments.snippet(&mut bin)) }
}
