//! Filters of images.

use oclet::array::*;
use oclet::filter::{self, Border, Interpolation};

use super::super::trial::{Checked, Trial, near, numbers, same};
use super::{Check, check};

pub const CHECKS: &[Check] = &[
    check("filter.linear", linear),
    check("filter.rank", rank),
    check("filter.long_window", long_window),
    check("filter.resample", resample),
    check("filter.label", label),
];

/// What `reduce` makes of the window around each pixel, with the nearest pixel as the border.
fn over_windows<'a, R>(
    [rows, columns]: [usize; 2],
    pixels: &'a [f32],
    [height, width]: [usize; 2],
    reduce: impl Fn(Vec<f32>) -> R + 'a,
) -> impl Iterator<Item = R> + 'a {
    let clamp = |at: usize, side: usize, len: usize| at.saturating_sub(side / 2).min(len - 1);
    (0..pixels.len()).map(move |at| {
        let row = |nth| clamp(at / columns + nth / width, height, rows);
        let column = |nth| clamp(at % columns + nth % width, width, columns);
        reduce((0..height * width).map(|nth| pixels[row(nth) * columns + column(nth)]).collect())
    })
}

fn linear(trial: &Trial) -> Checked {
    let (queue, shape) = (&trial.queue, trial.shape);
    let ((x, pixels), (weights, factors)) =
        (trial.array(1, &shape, 250)?, trial.array::<f32>(2, &[5, 5], 9)?);
    let weigh = |window: Vec<f32>| window.iter().zip(&factors).map(|(x, w)| x * w).sum();
    let got = filter::correlate(queue, &x, &weights, Border::Nearest)?;
    trial.gives("correlate", &got, over_windows(shape, &pixels, [5; 2], weigh))?;

    // A σ of 1 reaches four pixels each way.
    let bell: Vec<_> = (-4..=4).map(|x| (-0.5 * f64::from(x * x)).exp()).collect();
    let scale = bell.iter().sum::<f64>().powi(-2);
    let term = |(nth, x): (usize, f32)| bell[nth / 9] * bell[nth % 9] * scale * f64::from(x);
    let wanted = over_windows(shape, &pixels, [9; 2], |window| {
        window.into_iter().enumerate().map(term).sum()
    });
    let got = filter::gaussian(queue, &x, &[1.0, 1.0], Border::Nearest)?.to_vec(queue)?;
    near("gaussian", &got, wanted, 1e-3)
}

fn rank(trial: &Trial) -> Checked {
    let (queue, shape, (x, pixels)) =
        (&trial.queue, trial.shape, trial.array(3, &trial.shape, 250)?);
    let ranked = |side, rank: usize| {
        over_windows(shape, &pixels, [side; 2], move |mut window| {
            *window.select_nth_unstable_by(rank, f32::total_cmp).1
        })
    };
    trial.gives("median", &filter::median(queue, &x, &[3, 3], Border::Nearest)?, ranked(3, 4))?;
    trial.gives("rank", &filter::rank(queue, &x, 30, &[7, 7], Border::Nearest)?, ranked(7, 30))?;
    trial.gives("maximum", &filter::maximum(queue, &x, &[7, 7], Border::Nearest)?, ranked(7, 48))
}

/// Windows this long have kernels of their own, for each of the two axes.
fn long_window(trial: &Trial) -> Checked {
    let (queue, shape) = (&trial.queue, trial.shape);
    // With few values, every long window would have the same maximum.
    let pixels: Vec<_> =
        numbers(6, shape[0] * shape[1], 20_000).into_iter().map(|number| number as f32).collect();
    let x = Array::from_slice(queue, shape, &pixels)?;
    let (weights, factors) = trial.array::<f32>(7, &[41], 9)?;
    let weigh = |window: Vec<f32>| window.iter().zip(&factors).map(|(x, w)| x * w).sum();
    let greatest = |window: Vec<f32>| window.into_iter().fold(0.0, f32::max);
    for (axis, weighed, widest) in [(0, [41, 1], [301, 1]), (1, [1, 41], [1, 101])] {
        let got = filter::correlate1d(queue, &x, &weights, axis, Border::Nearest)?;
        trial.gives("correlate1d", &got, over_windows(shape, &pixels, weighed, weigh))?;
        let got = filter::maximum(queue, &x, &widest, Border::Nearest)?;
        trial.gives("a long maximum", &got, over_windows(shape, &pixels, widest, greatest))?;
    }
    Ok(())
}

fn resample(trial: &Trial) -> Checked {
    let (queue, shape, (x, pixels)) =
        (&trial.queue, trial.shape, trial.array(4, &trial.shape, 250)?);
    let shifted = |by: [f64; 2], interpolation| {
        filter::shift(queue, &x, &by, interpolation, Border::Nearest)?.to_vec(queue)
    };
    let between = |w: Vec<f32>| f64::from(w[0] + w[1] + w[3] + w[4]) / 4.0;
    let wanted = over_windows(shape, &pixels, [3; 2], between);
    near("a linear shift", &shifted([0.5, 0.5], Interpolation::Linear)?, wanted, 1e-2)?;
    // A spline goes through the pixels.
    let wanted = over_windows(shape, &pixels, [3; 2], |window| window[2].into());
    near("a cubic shift", &shifted([1.0, -1.0], Interpolation::Cubic)?, wanted, 1e-2)
}

fn label(trial: &Trial) -> Checked {
    let (queue, columns) = (&trial.queue, trial.shape[1]);
    // At this density regions are large and winding.
    let (x, pixels) = trial.array::<u8>(5, &trial.shape, 100)?;
    let (mut wanted, mut sizes) = (vec![0u32; pixels.len()], Vec::new());
    for seed in 0..pixels.len() {
        let (mut front, mut size) = (vec![seed], 0u64);
        while let Some(at) = front.pop() {
            if pixels.get(at).is_some_and(|&pixel| pixel < 58) && wanted[at] == 0 {
                (wanted[at], size) = (sizes.len() as u32 + 1, size + 1);
                front.extend([at + columns, at.wrapping_sub(columns)]);
                front.extend((at % columns > 0).then(|| at - 1));
                front.extend((at % columns + 1 < columns).then_some(at + 1));
            }
        }
        sizes.extend((size > 0).then_some(size));
    }
    let (labels, count) = filter::label(queue, x.lt(58), 1)?;
    same("the number of regions", &[count], [sizes.len()])?;
    trial.gives("label", &labels, wanted)?;
    let regions = filter::regions(queue, &labels, count, x.cast::<f32>())?;
    trial.gives("the sizes of regions", regions.sizes().cast::<u64>(), sizes)
}
