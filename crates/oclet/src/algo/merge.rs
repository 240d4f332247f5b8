//! Merges two sorted arrays. Each group makes one stretch of the output, and finds by a binary
//! search where its share of each input starts.

use super::recipe::{Family, LocalUse, Recipe, Runs};
use super::search::ordinal_of;
use super::snippet::same_len;
use super::tuning::Task;
use super::words::as_words;
use super::{Number, Path};
use crate::engine::{Arguments, Engine};
use crate::{AsView, AsViewMut, Element, Queue, Result, ResultExt, View, ViewMut};

static MERGE: Family = Family {
    name: "merge",
    gpu: include_str!("kernels/gpu/merge.cl"),
    cpu: include_str!("kernels/cpu/merge.cl"),
};

/// Merges two sorted arrays into `output`, which is as long as both together.
///
/// The inputs are in the order of [`sort`](super::sort). If they are not, the output is an
/// unspecified choice of their elements.
#[track_caller]
pub fn merge<K: Number>(
    queue: &Queue,
    first: &impl AsView<K>,
    second: &impl AsView<K>,
    output: &mut impl AsViewMut<K>,
) -> Result<()> {
    let (first, second, output) = (first.as_view(), second.as_view(), output.as_view_mut());
    same_len(("first + second", first.len() + second.len()), ("output", output.len()))
        .at_caller()?;
    enqueue::<K, u8>(queue, Arrays { first, second, output }, None).at_caller()
}

/// Merges keys as [`merge`] does, and moves each value with its key. Each argument is a pair of keys
/// and values. Equal keys keep their order, and those of `first` come before those of `second`.
///
/// ```
/// use oclet::{Device, Queue, algo};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let (times, energies) = (queue.upload(&[1, 5])?, queue.upload(&[0.1f32, 0.5])?);
/// let (new_times, new_energies) = (queue.upload(&[3])?, queue.upload(&[0.3f32])?);
/// let (mut all_times, mut all_energies) = (queue.zeros(3)?, queue.zeros(3)?);
/// let output = (&mut all_times, &mut all_energies);
/// algo::merge_pairs(&queue, (&times, &energies), (&new_times, &new_energies), output)?;
/// assert_eq!(queue.download(&all_energies)?, [0.1, 0.3, 0.5]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn merge_pairs<K: Number, V: Element>(
    queue: &Queue,
    first: (&impl AsView<K>, &impl AsView<V>),
    second: (&impl AsView<K>, &impl AsView<V>),
    output: (&mut impl AsViewMut<K>, &mut impl AsViewMut<V>),
) -> Result<()> {
    let lengths = [
        (("first.0", first.0.len()), ("first.1", first.1.len())),
        (("second.0", second.0.len()), ("second.1", second.1.len())),
        (("output.0", output.0.len()), ("output.1", output.1.len())),
        (("first + second", first.0.len() + second.0.len()), ("output", output.0.len())),
    ];
    lengths.into_iter().try_for_each(|(one, other)| same_len(one, other)).at_caller()?;
    let keys = Arrays::new(first.0, second.0, output.0);
    enqueue(queue, keys, Some(Arrays::new(first.1, second.1, output.1))).at_caller()
}

/// The keys or the values of a merge. The output is as long as the inputs together.
struct Arrays<'a, T> {
    first: View<'a, T>,
    second: View<'a, T>,
    output: ViewMut<'a, T>,
}

impl<'a, T: Element> Arrays<'a, T> {
    fn new(
        first: &'a impl AsView<T>,
        second: &'a impl AsView<T>,
        output: &'a mut impl AsViewMut<T>,
    ) -> Self {
        Self { first: first.as_view(), second: second.as_view(), output: output.as_view_mut() }
    }

    fn add_to<'b>(&'b mut self, arguments: Arguments<'b>) -> Arguments<'b> {
        arguments.reads(&self.first).reads(&self.second).writes(&mut self.output)
    }
}

/// Each key has a value, if there are any.
fn enqueue<K: Number, V: Element>(
    queue: &Queue,
    mut keys: Arrays<K>,
    mut values: Option<Arrays<V>>,
) -> Result<()> {
    let (engine, len, first_len) = (Engine::of(queue)?, keys.output.len(), keys.first.len());
    let (ordinal, form) = ordinal_of(&keys.first);
    let mut recipe = Recipe::new(&MERGE, engine.tiling(Task::Merge, len)?, &ordinal, form)
        .with_type("key_t", K::LAYOUT);
    if values.is_some() {
        recipe = recipe.with_type("payload_t", as_words::<V>());
    }
    recipe.local_use = LocalUse { per_element: size_of::<K>().max(2), ..Default::default() };
    let kernels = engine.kernels(recipe)?;

    let mut splits = None;
    let mut runs = kernels.runs(len);
    if engine.path != Path::Cpu {
        // As `STEPS` in gpu/merge.cl.
        let (tile, group) = (kernels.tiles(len).run, kernels.shape().group);
        let run = ((tile / group - 1) | 1) * group;
        runs = Runs { len, run, count: len.div_ceil(run) };
        // SAFETY: the kernel writes a split for each run and one more, and reads only the keys.
        unsafe {
            let splits = splits.insert(queue.uninit::<u64>(runs.count + 1)?);
            let arguments = Arguments::over(runs).value(first_len as u64).writes(splits);
            let arguments = arguments.reads(&keys.first).reads(&keys.second);
            kernels.launch(queue, "find_splits", (runs.count + 1).div_ceil(group), arguments)?;
        }
    }
    let mut arguments = keys.add_to(Arguments::over(runs).value(first_len as u64));
    if let Some(values) = &mut values {
        arguments = values.add_to(arguments);
    }
    if let Some(splits) = &splits {
        arguments = arguments.reads(splits);
    }
    // SAFETY: the lengths agree, and the kernel stays within them for keys in any order.
    unsafe { kernels.launch(queue, "merge", runs.count, arguments) }
}
