//! Finds the shift between two noisy pictures of one scene, by phase correlation.
//!
//! A shift only turns the phases of a spectrum. So the product of one spectrum with the conjugate
//! of the other, with its magnitudes divided out, is the spectrum of a single peak at the shift.

#![forbid(unsafe_code)]

use oclet::algo::Philox;
use oclet::array::*;
use oclet::fft::{self, Mode};
use oclet::{Device, Queue, Result};

const ROWS: usize = 480;
const COLUMNS: usize = 640;

/// How far down and to the right the scene has moved from `before` to `after`.
fn find_shift(queue: &Queue, before: &Array<f32>, after: &Array<f32>) -> Result<[isize; 2]> {
    // A transform joins opposite edges. Fading them out keeps that seam from matching itself.
    let fade = |axis, len: usize| {
        (Expr::<f32>::index([ROWS, COLUMNS], axis) * (std::f32::consts::PI / len as f32)).sin()
    };
    let spectrum = |picture| fft::rfft(queue, picture * fade(0, ROWS) * fade(1, COLUMNS), &[0, 1]);
    let (before, after) = (spectrum(before)?, spectrum(after)?);

    let cross = &after * before.conj();
    let peaks = fft::irfft(queue, &cross / (cross.abs() + 1e-12), &[0, 1], COLUMNS)?;

    // With no shift, the peak would be in the middle.
    let peak = fft::fftshift(&peaks, &[0, 1])?.argmax().item(queue)? as usize;
    let from_middle = |index: usize, len: usize| index as isize - (len / 2) as isize;
    Ok([from_middle(peak / COLUMNS, ROWS), from_middle(peak % COLUMNS, COLUMNS)])
}

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let mut random = Philox::new(7);
    let grain = Array::<f32>::random_normal(&queue, [ROWS + 100, COLUMNS + 100], &mut random)?;
    let blur = Array::full(&queue, [5, 5], 0.2)?;
    let scene = fft::convolve(&queue, &grain, &blur, &[0, 1], Mode::Same)?;

    // The noise is as strong as the scene.
    let mut photograph = |top: usize, left: usize| -> Result<Array<f32>> {
        let noise = Array::random_normal(&queue, [ROWS, COLUMNS], &mut random)?;
        (scene.slice(s![top..top + ROWS, left..left + COLUMNS])? + &noise).eval(&queue)
    };
    let (before, after) = (photograph(50, 50)?, photograph(33, 92)?);

    let [down, right] = find_shift(&queue, &before, &after)?;
    println!("The scene moved by {down} rows and {right} columns.");
    assert_eq!([down, right], [17, -42]);
    Ok(())
}
