//! Elementwise maps.

use super::number::{Kind, arithmetic, kind_of, limits, scalar_of};
use super::recipe::{Family, Form, Recipe};
use super::tuning::Task;
use super::{Number, Snippet};
use crate::engine::{Arguments, Engine};
use crate::{AsView, AsViewMut, Queue, Result, ResultExt};

static MAP: Family = Family {
    name: "map",
    gpu: include_str!("kernels/gpu/map.cl"),
    cpu: include_str!("kernels/cpu/map.cl"),
};

/// Runs the snippet, one or more statements, at each position of its arrays.
///
/// `return;` ends the work on one position, and keeps what was assigned before it.
///
/// ```
/// use oclet::algo::{self, Snippet};
/// use oclet::{Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let force = queue.upload(&[2.0f32, -4.0])?;
/// let (mut speed, mut place) = (queue.zeros::<f32>(2)?, queue.upload(&[1.0f32, 1.0])?);
/// let step = Snippet::new("v += f * dt; x += v * dt;")
///     .input("f", &force)
///     .update("v", &mut speed)
///     .update("x", &mut place)
///     .scalar("dt", 0.5f32);
/// // SAFETY: arithmetic on floats is defined for all values.
/// unsafe { algo::map(&queue, step)? };
/// assert_eq!(queue.download(&place)?, [1.5, 0.0]);
/// # oclet::Result::<()>::Ok(())
/// ```
///
/// # Safety
///
/// The snippet meets [its conditions](Snippet#safety-of-the-functions-that-run-it).
#[track_caller]
pub unsafe fn map(queue: &Queue, snippet: Snippet) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { enqueue(queue, snippet) }.at_caller()
}

/// Adds `a * x` to `y`. Integers wrap. For floats the device may round once or twice.
#[track_caller]
pub fn axpy<T: Number>(
    queue: &Queue,
    a: T,
    x: &impl AsView<T>,
    y: &mut impl AsViewMut<T>,
) -> Result<()> {
    let code = ["y = ", &arithmetic::<T>(&arithmetic::<T>("a", "*", "x"), "+", "y")].concat();
    // SAFETY: the arithmetic is defined for all values.
    unsafe {
        map(queue, Snippet::new(code).name("axpy").scalar("a", a).input("x", x).update("y", y))
    }
}

/// Multiplies `x` by `a`. Integers wrap.
#[track_caller]
pub fn scale<T: Number>(queue: &Queue, a: T, x: &mut impl AsViewMut<T>) -> Result<()> {
    let code = ["x = ", &arithmetic::<T>("a", "*", "x")].concat();
    // SAFETY: the arithmetic is defined for all values.
    unsafe { map(queue, Snippet::new(code).name("scale").scalar("a", a).update("x", x)) }
}

/// Fills `output` with 0, 1, 2 and so on, converted as by `as`: integers wrap and floats round.
#[track_caller]
pub fn iota<T: Number>(queue: &Queue, output: &mut impl AsViewMut<T>) -> Result<()> {
    // SAFETY: any position converts to any number.
    unsafe { map(queue, Snippet::new("output = i").name("iota").output("output", output)) }
}

/// Converts each element as `as` does.
///
/// Integers wrap. A float becomes an integer by rounding toward zero and saturating, and NaN
/// becomes zero.
#[track_caller]
pub fn cast<T: Number, U: Number>(
    queue: &Queue,
    input: &impl AsView<T>,
    output: &mut impl AsViewMut<U>,
) -> Result<()> {
    let code = if kind_of::<T>() == Kind::Float && kind_of::<U>() != Kind::Float {
        let ((least, greatest), from, to) = (limits::<U>(), scalar_of::<T>(), scalar_of::<U>());
        format!(
            "output = input != input ? 0 : input <= ({from}){least} ? {least} \
             : input >= ({from}){greatest} ? {greatest} : ({to})input"
        )
    } else {
        "output = input".to_owned()
    };
    // SAFETY: a float is converted only if the integer can hold it.
    unsafe {
        map(queue, Snippet::new(code).name("cast").input("input", input).output("output", output))
    }
}

/// # Safety
///
/// The snippet is safe to run.
unsafe fn enqueue(queue: &Queue, mut snippet: Snippet) -> Result<()> {
    let len = snippet.len()?;
    let engine = Engine::of(queue)?;
    let recipe = Recipe::new(&MAP, engine.tiling(Task::Map, len)?, &snippet, Form::Statements);
    let kernels = engine.kernels(recipe)?.named_after(&snippet);
    let runs = kernels.runs(len);
    // SAFETY: each array has `len` elements, and the caller vouches for the snippet.
    unsafe { kernels.launch(queue, "map", runs.count, Arguments::over(runs).snippet(&mut snippet)) }
}
