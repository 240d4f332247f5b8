//! Reductions: each work-group reduces a run, then one group reduces their results. On the NVIDIA
//! path that group is part of the same launch.

use super::carries::Carries;
use super::number::{Kind, arithmetic, kind_of, ordinal, scalar_of};
use super::recipe::{Family, Form, Recipe};
use super::snippet::one_element;
use super::tuning::Task;
use super::{Number, Operator, Path, Snippet};
use crate::engine::{Arguments, Engine};
use crate::vector::{Uint2, Ulong2};
use crate::{AsView, AsViewMut, Buffer, Element, Error, ErrorKind, Queue, Result, ResultExt, View};

static REDUCE: Family = Family {
    name: "reduce",
    gpu: include_str!("kernels/gpu/reduce.cl"),
    cpu: include_str!("kernels/cpu/reduce.cl"),
};

/// Fewer narrow elements than this take little longer than a launch.
const FEWEST_IN_WORDS: usize = 1 << 18;

/// The sum of the elements. Integers wrap, which [`sum_as`] avoids.
///
/// Floats are added in a fixed tree, so the sum repeats bit for bit on the same device. For `n`
/// elements its error is at most `(1000 + n / 2^20) × EPSILON / 2` times the sum of magnitudes.
#[track_caller]
pub fn sum<T: Number>(queue: &Queue, input: &impl AsView<T>) -> Result<T> {
    fetch(queue, |result| sum_into(queue, input, result))
}

/// Like [`sum`], and leaves it in the one element of `result`.
#[track_caller]
pub fn sum_into<T: Number>(
    queue: &Queue,
    input: &impl AsView<T>,
    result: &mut impl AsViewMut<T>,
) -> Result<()> {
    reduce_numbers(queue, input.as_view(), &Operator::sum(), |a, b| format!("{a} + {b}"), result)
}

/// Like [`sum`], in a type that holds every element exactly, so that the sum need not wrap.
///
/// ```
/// use oclet::{Device, Queue, algo};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let total: u64 = algo::sum_as(&queue, &queue.upload(&[200u8, 100])?)?;
/// assert_eq!(total, 300);
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn sum_as<S: Number + From<T>, T: Number>(queue: &Queue, input: &impl AsView<T>) -> Result<S> {
    fetch(queue, |result| sum_as_into(queue, input, result))
}

/// Like [`sum_as`], and leaves it in the one element of `result`.
#[track_caller]
pub fn sum_as_into<S: Number + From<T>, T: Number>(
    queue: &Queue,
    input: &impl AsView<T>,
    result: &mut impl AsViewMut<S>,
) -> Result<()> {
    reduce_numbers(queue, input.as_view(), &Operator::sum(), |a, b| format!("{a} + {b}"), result)
}

/// Reduces with one of our own operators, whose type holds every element exactly.
///
/// A GPU's work-item holds a fixed number of elements, which are few bytes if they are narrow. So
/// where it can, it takes those in words of four bytes. `join` writes the operator for their parts,
/// which are of type `int`.
#[track_caller]
fn reduce_numbers<T: Number, S: Number>(
    queue: &Queue,
    input: View<T>,
    operator: &Operator<S>,
    join: fn(String, String) -> String,
    result: &mut impl AsViewMut<S>,
) -> Result<()> {
    let is_worth_words = size_of::<T>() < 4
        && input.len() >= FEWEST_IN_WORDS
        && kind_of::<S>() != Kind::Float
        && Path::of(queue)? != Path::Cpu;
    let words = is_worth_words.then(|| input.cast::<u32>().ok()).flatten();
    let (snippet, answer) = match &words {
        None => (Snippet::new("x").input("x", &input), Answer::Total),
        Some(words) => {
            let part = |shift| format!("(int)({})(x >> {shift})", scalar_of::<T>());
            let code = (0..32).step_by(8 * size_of::<T>()).map(part).reduce(join);
            (Snippet::new(code.unwrap_or_default()).input("x", words), Answer::TotalOfWords)
        }
    };
    // SAFETY: the snippet only takes its element apart.
    unsafe { enqueue(queue, snippet, operator, answer, result) }.at_caller()
}

macro_rules! extremes {
    ($($which:literal: $value:ident, $value_into:ident, $place:ident, $place_into:ident, $invert:literal;)*) => {$(
        #[doc = concat!("The ", $which, " element, or `None` if there is none.")]
        ///
        /// If any element is NaN, so is the result. `-0.0` is less than `0.0`.
        #[track_caller]
        pub fn $value<T: Number>(queue: &Queue, input: &impl AsView<T>) -> Result<Option<T>> {
            let input = &input.as_view();
            if input.is_empty() {
                return Ok(None);
            }
            fetch(queue, |result| $value_into(queue, input, result)).map(Some)
        }

        #[doc = concat!("Like [`", stringify!($value), "`], and leaves it in the one element of")]
        /// `result`. An empty input is an error.
        #[track_caller]
        pub fn $value_into<T: Number>(
            queue: &Queue,
            input: &impl AsView<T>,
            result: &mut impl AsViewMut<T>,
        ) -> Result<()> {
            let input = &input.as_view();
            not_empty(input.len(), $which)?;
            let join = |a, b| format!("{}({a}, {b})", stringify!($value));
            reduce_numbers(queue, *input, &Operator::$value(), join, result)
        }

        #[doc = concat!("The position of the first ", $which, " element, or of the first NaN if")]
        /// there is one. `None` if the input is empty.
        #[track_caller]
        pub fn $place<T: Number>(queue: &Queue, input: &impl AsView<T>) -> Result<Option<usize>> {
            let input = &input.as_view();
            if input.is_empty() {
                return Ok(None);
            }
            let position = fetch(queue, |result| locate(queue, input, $invert, result))?;
            Ok(Some(position as usize))
        }

        #[doc = concat!("Like [`", stringify!($place), "`], and leaves it in the one element of")]
        /// `result`. An empty input is an error.
        #[track_caller]
        pub fn $place_into<T: Number>(
            queue: &Queue,
            input: &impl AsView<T>,
            result: &mut impl AsViewMut<u64>,
        ) -> Result<()> {
            let input = &input.as_view();
            not_empty(input.len(), $which)?;
            locate(queue, input, $invert, result).at_caller()
        }
    )*};
}

extremes! {
    "least": min, min_into, argmin, argmin_into, false;
    "greatest": max, max_into, argmax, argmax_into, true;
}

/// The sum of the products `x[i] * y[i]`, added as in [`sum`].
#[track_caller]
pub fn dot<T: Number>(queue: &Queue, x: &impl AsView<T>, y: &impl AsView<T>) -> Result<T> {
    fetch(queue, |result| dot_into(queue, x, y, result))
}

/// Like [`dot`], and leaves it in the one element of `result`.
#[track_caller]
pub fn dot_into<T: Number>(
    queue: &Queue,
    x: &impl AsView<T>,
    y: &impl AsView<T>,
    result: &mut impl AsViewMut<T>,
) -> Result<()> {
    let product = Snippet::new(arithmetic::<T>("x", "*", "y")).input("x", x).input("y", y);
    // SAFETY: the product is defined for all values.
    unsafe { map_reduce_into(queue, product, &Operator::sum(), result) }
}

/// Combines the elements, in order. An empty input gives the operator's identity.
#[track_caller]
pub fn reduce<T: Element>(
    queue: &Queue,
    input: &impl AsView<T>,
    operator: &Operator<T>,
) -> Result<T> {
    fetch(queue, |result| reduce_into(queue, input, operator, result))
}

/// Like [`reduce`], and leaves the value in the one element of `result`.
#[track_caller]
pub fn reduce_into<T: Element>(
    queue: &Queue,
    input: &impl AsView<T>,
    operator: &Operator<T>,
    result: &mut impl AsViewMut<T>,
) -> Result<()> {
    // SAFETY: the snippet only names its element.
    unsafe { map_reduce_into(queue, Snippet::new("x").input("x", input), operator, result) }
}

/// Evaluates the snippet, an expression, at each position and combines the values, in one pass.
///
/// Each value is converted to the operator's type, so this also sums narrow numbers in a wide type.
///
/// # Safety
///
/// The snippet meets [its conditions](Snippet#safety-of-the-functions-that-run-it).
#[track_caller]
pub unsafe fn map_reduce<T: Element>(
    queue: &Queue,
    snippet: Snippet,
    operator: &Operator<T>,
) -> Result<T> {
    // SAFETY: the caller's promise.
    fetch(queue, |result| unsafe { map_reduce_into(queue, snippet, operator, result) })
}

/// Like [`map_reduce`], and leaves the value in the one element of `result`.
///
/// # Safety
///
/// As for [`map_reduce`].
#[track_caller]
pub unsafe fn map_reduce_into<T: Element>(
    queue: &Queue,
    snippet: Snippet,
    operator: &Operator<T>,
    result: &mut impl AsViewMut<T>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { enqueue(queue, snippet, operator, Answer::Total, result) }.at_caller()
}

/// Has `compute` leave one value on the device, and waits for it.
#[track_caller]
pub(super) fn fetch<T: Element>(
    queue: &Queue,
    compute: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Result<T> {
    // SAFETY: it is read only after `compute` has filled it.
    let mut result = unsafe { queue.uninit(1) }?;
    compute(&mut result).at_caller()?;
    Ok(queue.download(&result)?[0])
}

#[track_caller]
fn not_empty(len: usize, which: &str) -> Result<()> {
    if len > 0 {
        return Ok(());
    }
    Err(Error::new(ErrorKind::InvalidInput, format!("an empty array has no {which} element")))
}

/// Finds the least pair of a rank and a position. NaN has the lowest rank either way.
fn locate<T: Number>(
    queue: &Queue,
    input: &impl AsView<T>,
    invert: bool,
    result: &mut impl AsViewMut<u64>,
) -> Result<()> {
    // A narrow pair takes half the registers, and is compared as one number.
    let is_narrow = size_of::<T>() <= 4 && u32::try_from(input.len()).is_ok();
    let (word, top_bit) = if is_narrow { ("uint", 31) } else { ("ulong", 63) };
    let sign = if kind_of::<T>() == Kind::Unsigned { 0 } else { 1u64 << top_bit };
    let flip = if invert { !sign } else { sign };
    let mut rank = format!("({word}){} ^ ({word}){flip:#x}ul", ordinal::<T>("x"));
    if kind_of::<T>() == Kind::Float {
        rank = format!("x != x ? 0 : {rank}");
    }
    let pair = Snippet::new(format!("({word}2)({rank}, ({word})i)")).input("x", input);
    // SAFETY: the snippet is defined for all values.
    unsafe {
        if is_narrow {
            let lesser = "((ulong)a.x << 32 | a.y) < ((ulong)b.x << 32 | b.y) ? a : b";
            let lesser = Operator::<Uint2>::built_in(lesser.into(), "(uint2)UINT_MAX");
            enqueue(queue, pair, &lesser, Answer::Position, result)
        } else {
            let lesser = "((a.x < b.x) | ((a.x == b.x) & (a.y < b.y))) ? a : b";
            let lesser = Operator::<Ulong2>::built_in(lesser.into(), "(ulong2)ULONG_MAX");
            enqueue(queue, pair, &lesser, Answer::Position, result)
        }
    }
}

/// What a reduction leaves in its result.
#[derive(PartialEq)]
enum Answer {
    Total,
    /// The same, where each element is a word of narrow numbers.
    TotalOfWords,
    /// The second half of a total that is a rank and a position.
    Position,
}

/// Reduces the snippet's values, and stores the answer in `result`.
///
/// # Safety
///
/// The snippet is safe to run.
unsafe fn enqueue<T: Element, R: Element>(
    queue: &Queue,
    mut snippet: Snippet,
    operator: &Operator<T>,
    answer: Answer,
    result: &mut impl AsViewMut<R>,
) -> Result<()> {
    let len = snippet.len()?;
    let result = &mut result.as_view_mut();
    one_element("result", result.len())?;
    let engine = Engine::of(queue)?;
    let mut tiling = engine.tiling(Task::Reduce, len)?;
    let is_wide_search = answer == Answer::Position && size_of::<T>() == size_of::<Ulong2>();
    if answer == Answer::TotalOfWords || is_wide_search {
        tiling = tiling.in_group_of_at_most(engine.tuning().largest_heavy_group);
    }
    let recipe = Recipe::new(&REDUCE, tiling, &snippet, Form::Value(T::LAYOUT));
    let recipe = recipe.operator(operator).with_type("result_t", R::LAYOUT);
    let looks_back = engine.path == Path::Nvidia;
    let kernels = engine
        .kernels(
            recipe.define("IS_SEARCH", answer == Answer::Position).define("LOOK_BACK", looks_back),
        )?
        .named_after(&snippet);
    let runs = kernels.runs(len);
    if looks_back {
        let mut carries = Carries::by_looking_back(queue, runs, size_of::<T>())?;
        let arguments = carries.arguments().writes(result).snippet(&mut snippet);
        // SAFETY: there is a record for each run, and one more group to collect them.
        unsafe { kernels.launch(queue, "reduce", runs.count + 1, arguments) }?;
        return carries.finish(queue);
    }
    // SAFETY: the first kernel writes a partial result for each run, and the second reads those.
    unsafe {
        let mut partials = queue.uninit::<T>(runs.count.max(1))?;
        let arguments = Arguments::over(runs).writes(&mut partials).snippet(&mut snippet);
        kernels.launch(queue, "reduce_runs", runs.count, arguments)?;
        let arguments = Arguments::default().value(runs.count as u32);
        kernels.launch(queue, "reduce_partials", 1, arguments.reads(&partials).writes(result))
    }
}
