//! Corrects a detector's raw frames for its dark current and its uneven beam, and removes the
//! stripes that faulty pixels leave.

#![forbid(unsafe_code)]

use std::time::Instant;

use oclet::algo::Philox;
use oclet::array::*;
use oclet::{Device, DeviceClass, Queue, Result};

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let side = if queue.device().class() <= DeviceClass::IntegratedGpu { 1024 } else { 256 };
    let (frame, shape) = ([side, side], [256, side, side]);

    // A stand-in for an experiment: a ripple travels through the frames, and each pixel has an
    // error of its own that the flat field does not know of.
    let mut random = Philox::new(1);
    let mut per_pixel = |least: f32, range: f32| {
        (&Array::<f32>::random_uniform(&queue, frame, &mut random)? * range + least).eval(&queue)
    };
    let (dark, flat, error) = (per_pixel(90.0, 20.0)?, per_pixel(4e4, 1e4)?, per_pixel(-0.1, 0.2)?);
    let phase = Expr::<f32>::index(shape, 0) + Expr::index(shape, 2);
    let truth = 1.0 + 0.5 * (phase * (std::f32::consts::TAU / 64.0)).sin();
    let counts = &dark + (&flat - &dark) * (-(&truth + &error)).exp();
    let raw = counts.round().cast::<u16>().eval(&queue)?;

    // One kernel, one pass over memory, and no temporary array.
    let absorption = -((raw.cast::<f32>() - &dark) / (&flat - &dark)).maximum(1e-6).ln();
    let mut x = absorption.eval(&queue)?;
    let stripes = (x.mean_axis(0) - x.mean()).eval(&queue)?;
    x.update(&queue, |x| x - &stripes)?;
    let worst = (&x - &truth).abs().max().item(&queue)?;

    let start = Instant::now();
    x.assign(&queue, &absorption)?;
    queue.finish()?;
    println!("{}: {shape:?} pixels corrected in {:.2?}", queue.device(), start.elapsed());
    println!("The kernel: {}", absorption.explain(&queue)?[0].name());
    println!("The largest error after removing the stripes: {worst:.5}");
    assert!(worst < 2e-3, "the stripes are still there");
    Ok(())
}
