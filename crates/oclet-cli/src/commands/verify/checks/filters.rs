//! Filters of images.

use oclet::array::*;
use oclet::filter::{self, Border, Interpolation};

use super::super::trial::{Checked, Trial, near, same};
use super::{Check, check};

pub const CHECKS: &[Check] = &[
    check("filter.linear", linear),
    check("filter.rank", rank),
    check("filter.resample", resample),
    check("filter.label", label),
];

/// What `reduce` makes of the square window around each pixel, with the nearest pixel as the border.
fn over_windows<'a, R>(
    [rows, columns]: [usize; 2],
    pixels: &'a [f32],
    side: usize,
    reduce: impl Fn(Vec<f32>) -> R + 'a,
) -> impl Iterator<Item = R> + 'a {
    let clamp = move |at: usize, len: usize| at.saturating_sub(side / 2).min(len - 1);
    (0..pixels.len()).map(move |at| {
        let (row, column) = (at / columns, at % columns);
        let place =
            |nth| clamp(row + nth / side, rows) * columns + clamp(column + nth % side, columns);
        reduce((0..side * side).map(|nth| pixels[place(nth)]).collect())
    })
}

fn linear(trial: &Trial) -> Checked {
    let (queue, shape) = (&trial.queue, trial.shape);
    let ((x, pixels), (weights, factors)) =
        (trial.array(1, &shape, 250)?, trial.array::<f32>(2, &[5, 5], 9)?);
    let weigh = |window: Vec<f32>| window.iter().zip(&factors).map(|(x, w)| x * w).sum();
    let got = filter::correlate(queue, &x, &weights, Border::Nearest)?;
    trial.gives("correlate", &got, over_windows(shape, &pixels, 5, weigh))?;

    // A σ of 1 reaches four pixels each way.
    let bell: Vec<_> = (-4..=4).map(|x| (-0.5 * f64::from(x * x)).exp()).collect();
    let scale = bell.iter().sum::<f64>().powi(-2);
    let term = |(nth, x): (usize, f32)| bell[nth / 9] * bell[nth % 9] * scale * f64::from(x);
    let wanted =
        over_windows(shape, &pixels, 9, |window| window.into_iter().enumerate().map(term).sum());
    let got = filter::gaussian(queue, &x, &[1.0, 1.0], Border::Nearest)?.to_vec(queue)?;
    near("gaussian", &got, wanted, 1e-3)
}

fn rank(trial: &Trial) -> Checked {
    let (queue, shape, (x, pixels)) =
        (&trial.queue, trial.shape, trial.array(3, &trial.shape, 250)?);
    let ranked = |side, rank: usize| {
        over_windows(shape, &pixels, side, move |mut window| {
            *window.select_nth_unstable_by(rank, f32::total_cmp).1
        })
    };
    trial.gives("median", &filter::median(queue, &x, &[3, 3], Border::Nearest)?, ranked(3, 4))?;
    trial.gives("rank", &filter::rank(queue, &x, 30, &[7, 7], Border::Nearest)?, ranked(7, 30))?;
    trial.gives("maximum", &filter::maximum(queue, &x, &[7, 7], Border::Nearest)?, ranked(7, 48))
}

fn resample(trial: &Trial) -> Checked {
    let (queue, shape, (x, pixels)) =
        (&trial.queue, trial.shape, trial.array(4, &trial.shape, 250)?);
    let shifted = |by: [f64; 2], interpolation| {
        filter::shift(queue, &x, &by, interpolation, Border::Nearest)?.to_vec(queue)
    };
    let between = |w: Vec<f32>| f64::from(w[0] + w[1] + w[3] + w[4]) / 4.0;
    let wanted = over_windows(shape, &pixels, 3, between);
    near("a linear shift", &shifted([0.5, 0.5], Interpolation::Linear)?, wanted, 1e-2)?;
    // A spline goes through the pixels.
    let wanted = over_windows(shape, &pixels, 3, |window| window[2].into());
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
