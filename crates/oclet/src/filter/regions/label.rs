//! Labels the connected regions of a mask.

use super::kernels::{Kernels, Task, Volume, WORD_BITS, accumulate, last};
use crate::array::{Array, Expr, IntoExpr};
use crate::engine::Arguments;
use crate::vector::Uint2;
use crate::{Error, Queue, Result, ResultExt, algo};

/// Numbers the connected regions in which `mask` is true, and counts them. The call waits.
///
/// The mask has one to three axes. Regions get the labels from 1 on, in the row-major order of their
/// first elements as in SciPy, and the background gets 0.
///
/// Two elements are neighbours if their indices differ by 1 along at most `connectivity` axes, and
/// are equal along the others. So 1, SciPy's default, gives 4 neighbours in a picture and 6 in a
/// volume; 2 gives 8 and 18; and 3 gives 26.
///
/// ```
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [2, 3], &[true, false, true, false, true, true])?;
/// let (labels, count) = oclet::filter::label(&queue, &x, 1)?;
/// assert_eq!((labels.to_vec(&queue)?, count), (vec![1, 0, 2, 0, 2, 2], 2));
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn label<'a>(
    queue: &Queue,
    mask: impl IntoExpr<'a, bool>,
    connectivity: usize,
) -> Result<(Array<u32>, usize)> {
    label_mask(queue, &mask.into_expr(), connectivity).at_caller()
}

fn label_mask(
    queue: &Queue,
    mask: &Expr<bool>,
    connectivity: usize,
) -> Result<(Array<u32>, usize)> {
    let shape = mask.shape()?;
    Volume::check(shape)?;
    if !(1..=shape.len()).contains(&connectivity) {
        return Err(Error::invalid(format!(
            "the connectivity counts the axes along which neighbours differ, so for the shape \
             {shape:?} it is from 1 to {}, not {connectivity}",
            shape.len()
        )));
    }
    if shape.contains(&0) {
        return Ok((Array::zeros(queue, shape)?, 0));
    }
    // An axis of length 1 has no neighbours, and as the last it would cut every run short.
    let volume = Volume::new(shape.iter().copied().filter(|&len| len > 1));
    let (Volume { planes, rows, columns }, len) = (volume, volume.len());
    let kernels = Kernels::new(queue, Task::Label)?;

    let word_count = volume.words();
    // SAFETY: the mask has `len` bytes, and the kernel writes all of both new buffers.
    let (words, mut earlier_runs) = unsafe {
        let mask = mask.to_row_major(queue)?;
        let (mut words, mut runs) = (queue.uninit::<Uint2>(word_count)?, queue.uninit(word_count)?);
        let list = Arguments::default().value(len).value(columns).value(word_count as u32);
        let list = list.reads_strided(&mask.operand()).writes(&mut words).writes(&mut runs);
        kernels.launch("label_pack", word_count, list)?;
        (words, runs)
    };
    // The background counts as a run.
    let run_count = accumulate(queue, &mut earlier_runs)? + 1;

    // SAFETY: the words name no run beyond `run_count`, and a run's parent is never above it. Each
    // new buffer is written in full before it is read, and `labels` starts its allocation.
    unsafe {
        let (mut parents, mut numbers) =
            (queue.uninit::<u32>(run_count)?, queue.uninit(run_count)?);
        let mut labels = Array::uninit(queue, shape)?;
        algo::iota(queue, &mut parents)?;

        let list = Arguments::default().value(planes).value(rows).value(columns);
        let list = list.value(connectivity as u32).reads(&words).reads(&earlier_runs);
        let stretches = (planes * rows) as usize * (columns as usize).div_ceil(WORD_BITS);
        kernels.launch("label_join", stretches, list.writes(&mut parents))?;

        let list = Arguments::default().value(run_count as u32);
        kernels.launch(
            "label_flatten",
            run_count,
            list.writes(&mut parents).writes(&mut numbers),
        )?;
        algo::inclusive_sum_in_place(queue, &mut numbers)?;

        let list = Arguments::default().value(len).reads(&words).reads(&earlier_runs);
        let list = list.reads(&parents).reads(&numbers).writes(&mut labels);
        kernels.launch("label_paint", len.div_ceil(4) as usize, list)?;
        Ok((labels, last(queue, &numbers)?))
    }
}
