//! Inputs whose every element the host can compute by itself, and results checked against those.

use oclet::array::*;
use oclet::{Queue, Result};
use rayon::prelude::*;

use super::suite::Measured;
use super::timing::Timing;

/// The results that are checked, spread evenly from the first to the last.
const SAMPLES: usize = 61;

const MULTIPLIERS: [u32; 2] = [0x9E37_79B1, 0x85EB_CA6B];

/// A number that the host can check.
pub trait Checked: Real + Magnitude<Output = Self> {
    /// How many different values the noise has. They are the whole numbers from 0 on.
    const LEVELS: u32;

    fn to_f64(self) -> f64;
}

macro_rules! checked {
    ($($type:ty: $levels:expr),*) => {$(
        impl Checked for $type {
            const LEVELS: u32 = $levels;

            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}

checked!(u8: 1 << 6, u16: 1 << 12, u64: 1 << 12, f32: 1 << 12, f64: 1 << 12);

/// The element of [`noise`] at this row-major place.
pub fn noise_at<T: Checked>(seed: u32, place: usize) -> f64 {
    let mixed = (place as u32).wrapping_add(seed << 28).wrapping_mul(MULTIPLIERS[0]);
    f64::from(((mixed ^ mixed >> 15).wrapping_mul(MULTIPLIERS[1]) >> 16) % T::LEVELS)
}

/// Whole numbers in no order.
pub fn noise<T: Checked>(queue: &Queue, seed: u32, shape: &[usize]) -> Result<Array<T>> {
    let mixed = (Expr::<u32>::index([shape.iter().product()], 0) + (seed << 28)) * MULTIPLIERS[0];
    let levels = (((&mixed ^ &mixed >> 15) * MULTIPLIERS[1]) >> 16) % T::LEVELS;
    levels.cast::<T>().eval(queue)?.into_reshaped(shape)
}

/// Times a job that reads `input_bytes`, and checks a sample of its result against `expected`.
pub fn measure<T: Checked>(
    queue: &Queue,
    input_bytes: usize,
    job: impl Fn() -> Result<Array<T>>,
    expected: impl Fn(usize) -> f64 + Sync,
) -> Result<Measured> {
    let timing = Timing::of(queue, || job().map(drop))?;
    let result = job()?.into_buffer();
    let mut places: Vec<_> = (0..SAMPLES).map(|k| k * (result.len() - 1) / (SAMPLES - 1)).collect();
    places.dedup();
    let fetch =
        |&place: &usize| Ok((place, queue.download(&result.slice(place..=place)?)?[0].to_f64()));
    let samples = places.iter().map(fetch).collect::<Result<Vec<_>>>()?;
    let verified = samples.par_iter().all(|&(place, got)| {
        let wanted = expected(place);
        (got - wanted).abs() <= 1e-5 * wanted.abs() + 1e-3
    });
    Ok(Measured { timing, bytes: Some(input_bytes + result.len() * size_of::<T>()), verified })
}
