//! A stand-in for an experiment: what a faulty 16-bit detector sees of the phantom.

use std::f32::consts::PI;

use oclet::algo::Philox;
use oclet::array::*;
use oclet::{Queue, Result};

use super::phantom;

/// The share of the pixels that count nothing.
const DEAD: f32 = 0.002;
/// The share of the pixels whose gain has drifted since the flat field was taken. Each leaves a
/// stripe through the projections, and a ring in its slice.
const DRIFTED: f32 = 0.03;
/// A stray ray saturates the pixel where the normal noise is above this, one time in a thousand.
const STRAY: f32 = 3.1;

/// Projections at equal steps over half a turn.
pub struct Scan {
    /// Angles, rows and columns.
    pub shape: [usize; 3],
    pub counts: Vec<u16>,
    /// What the detector counts without a beam.
    pub dark: Array<f32>,
    /// What it counts with a beam and no object.
    pub flat: Array<f32>,
}

impl Scan {
    /// Simulates as many projections at a time as have the pixels of `thickness` rows of all.
    pub fn simulate(queue: &Queue, shape: [usize; 3], thickness: usize) -> Result<Self> {
        let ([angles, rows, columns], mut random) = (shape, Philox::new(1));
        let chances = Array::<f32>::random_uniform(queue, [4, rows, columns], &mut random)?;
        let chance = |which: usize| chances.slice_axis(0, which);
        let (dark, flat) = (chance(0)? * 20.0 + 90.0, chance(1)? * 1e4 + 4e4);
        let gain = chance(2)?.lt(DRIFTED).select(chance(3)? * 0.3 + 0.85, 1.0);
        let gain = chance(2)?.lt(DEAD).select(0.0, gain);
        let (dark, flat, gain) = (dark, flat, gain).eval(queue)?;
        let [height, place] = [(0, rows), (1, columns)]
            .map(|(axis, len)| phantom::centred(Expr::index([rows, columns], axis), len));

        let mut counts = vec![0; angles * rows * columns];
        let at_once = (angles * thickness).div_ceil(rows);
        for (turn, counts) in counts.chunks_mut(at_once * rows * columns).enumerate() {
            let shape = [counts.len() / (rows * columns), rows, columns];
            let index = Expr::index([shape[0], 1, 1], 0) + (turn * at_once) as f32;
            let absorption = phantom::absorption(&(index * (PI / angles as f32)), &height, &place);
            let photons = (&flat - &dark) * &gain * (-absorption).exp();
            let noise = Array::<f32>::random_normal(queue, shape, &mut random)?;
            let noisy = &dark + &photons + photons.sqrt() * &noise;
            let seen = noise.gt(STRAY).select(u16::MAX, noisy.round().cast::<u16>());
            queue.download_into(&seen.eval(queue)?, counts)?;
        }
        Ok(Self { shape, counts, dark, flat })
    }
}
