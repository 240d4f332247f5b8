//! The constants that a pass reads, computed on the host in double precision.

use std::f64::consts::FRAC_PI_2;

use num_complex::Complex;

use crate::fft::factors::prime_factors;

/// `exp(-2πi power / period)`. Quarter turns are taken out first, so that no digits are lost.
pub(super) fn root(power: usize, period: usize) -> Complex<f64> {
    let (power, period) = ((power % period) as i64, period as i64);
    let quarters = (4 * power + period / 2) / period;
    let (sin, cos) = ((4 * power - quarters * period) as f64 / period as f64 * FRAC_PI_2).sin_cos();
    match quarters % 4 {
        0 => Complex::new(cos, -sin),
        1 => Complex::new(-sin, -cos),
        2 => Complex::new(-cos, sin),
        _ => Complex::new(sin, cos),
    }
}

/// The factors by which Bluestein's algorithm multiplies a line before and after its convolution.
pub(super) fn chirp(len: usize) -> impl Iterator<Item = Complex<f64>> {
    (0..len).map(move |n| root(n * n, 2 * len))
}

/// The spectrum of the conjugate chirp, wrapped around a line of `padded` elements, with the scale
/// of the inverse transform.
pub(super) fn filter(len: usize, padded: usize) -> Vec<Complex<f64>> {
    let mut wrapped = vec![Complex::new(0.0, 0.0); padded];
    for (n, factor) in chirp(len).enumerate() {
        wrapped[n] = factor.conj();
        wrapped[(padded - n) % padded] = factor.conj();
    }
    let roots: Vec<_> = (0..padded).map(|power| root(power, padded)).collect();
    // A Stockham transform, like that of the GPU's kernels.
    let mut span = 1;
    for radix in prime_factors(padded) {
        let (block, butterflies) = (span * radix, padded / radix);
        let output = |k: usize| {
            let first = k / block * span + k % span;
            let root = |r: usize| roots[r * k % block * (padded / block)];
            (0..radix).map(|r| wrapped[first + r * butterflies] * root(r)).sum()
        };
        wrapped = (0..padded).map(output).collect();
        span = block;
    }
    wrapped.into_iter().map(|z| z / padded as f64).collect()
}

/// All the tables of a pass, as the words of one buffer.
pub(super) struct Tables {
    is_double: bool,
    pub words: Vec<u32>,
}

impl Tables {
    pub(super) fn new(is_double: bool) -> Self {
        Self { is_double, words: Vec::new() }
    }

    /// Where the next table starts, counted in complex numbers.
    fn end(&self) -> usize {
        self.words.len() / if self.is_double { 4 } else { 2 }
    }

    /// Adds a table, and says where it starts.
    pub(super) fn add(&mut self, numbers: impl IntoIterator<Item = Complex<f64>>) -> usize {
        let start = self.end();
        for part in numbers.into_iter().flat_map(|z| [z.re, z.im]) {
            if self.is_double {
                let bytes = part.to_ne_bytes();
                self.words.extend(bytes.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)));
            } else {
                self.words.push((part as f32).to_bits());
            }
        }
        start
    }

    /// Adds the last table, and says where it starts.
    pub(super) fn end_with_indices(&mut self, indices: &[usize]) -> usize {
        let start = self.end();
        self.words.extend(indices.iter().map(|&index| index as u32));
        start
    }
}
