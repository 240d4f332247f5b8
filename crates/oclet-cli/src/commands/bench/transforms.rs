//! The Fourier transforms that `benchmarks/peer_transforms.py` times in other libraries.

use std::f64::consts::TAU;

use oclet::algo::Philox;
use oclet::array::*;
use oclet::fft::{self, Plan, RealPlan};
use oclet::{Queue, Result};
use serde_json::json;

use super::suite::{Case, Measured, Size};
use super::timing::Timing;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Complex,
    /// A complex transform of the product of the input and a filter.
    Filtered,
    Real,
    RealInverse,
}

/// A transform of the last `rank` axes of a shape.
struct Job {
    kind: Kind,
    is_double: bool,
    shape: Vec<usize>,
    rank: usize,
}

/// The names of the sweep's cases contain "sweep", and those of the others "fft".
pub fn cases(size: Size) -> Vec<Case> {
    let (long, side, edge) = size.pick((6000, 64, 16), (1 << 20, 1024, 128), (1 << 20, 4096, 512));
    let lines: [&[usize]; 5] = [&[4096], &[1000], &[long], &[side, side], &[edge; 3]];
    let mut jobs = Vec::new();
    let mut add = |kind: Kind, is_double: bool, line: &[usize]| {
        let is_real = matches!(kind, Kind::Real | Kind::RealInverse);
        let elements =
            size.pick(1 << 13, 1 << 23, 1 << 27) << u32::from(is_real) >> u32::from(is_double);
        // A power of two of them, so that 1000 and 4099 have the batch of their neighbours.
        let batch = (elements as f64 / line.iter().product::<usize>() as f64).log2().round();
        let shape = [&[1 << batch.max(0.0) as u32], line].concat();
        jobs.push(Job { kind, is_double, shape, rank: line.len() });
    };
    for line in lines.into_iter().chain([&[1024][..], &[4099], &[16_384]]) {
        add(Kind::Complex, false, line);
    }
    add(Kind::Filtered, false, &[4096]);
    lines.into_iter().for_each(|line| add(Kind::Real, false, line));
    [lines[0], lines[3]].into_iter().for_each(|line| add(Kind::RealInverse, false, line));
    lines.into_iter().chain([&[8192][..]]).for_each(|line| add(Kind::Complex, true, line));
    add(Kind::Real, true, &[4096]);

    let mut cases: Vec<_> = jobs.into_iter().map(|job| job.case(None)).collect();
    for len in sweep(size.pick(3, 100, 100), size.pick(8.0, 20.0, 20.0)) {
        let shape = vec![size.pick(1 << 12, 1 << 22, 1 << 26) / len, len];
        let job = Job { kind: Kind::Complex, is_double: false, shape, rank: 1 };
        cases.push(job.case(Some(format!("sweep_{len:07}"))));
    }
    cases
}

/// Ascending lengths up to `2^power`, spread evenly on a logarithmic scale. Few random lengths
/// have only small factors, though most users' lengths do, so every second one is rounded up to
/// the next with none above 13.
fn sweep(count: usize, power: f64) -> Vec<usize> {
    let is_smooth = |len: &usize| {
        let without = |len: usize, prime: &usize| {
            (0..20).fold(len, |len, _| if len.is_multiple_of(*prime) { len / prime } else { len })
        };
        [2, 3, 5, 7, 11, 13].iter().fold(*len, without) == 1
    };
    let (mut seed, mut last) = (1u64, 1);
    let next = |index: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let within = (seed >> 11) as f64 / (1u64 << 53) as f64;
        let len = (2.0 + (power - 2.0) * (index as f64 + within) / count as f64).exp2() as usize;
        let mut candidates = len.max(last + 1)..;
        last = candidates
            .find(|len| index.is_multiple_of(2) || is_smooth(len))
            .expect("there is no end");
        last
    };
    (0..count).map(next).collect()
}

impl Job {
    /// Without a name, it gets one such as `rfft2_f32_16x4096x4096`.
    fn case(self, name: Option<String>) -> Case {
        let kind = match self.kind {
            Kind::Complex => "fft",
            Kind::Filtered => "filtered_fft",
            Kind::Real => "rfft",
            Kind::RealInverse => "irfft",
        };
        let precision = if self.is_double { "f64" } else { "f32" };
        let parameters =
            json!({ "kind": kind, "type": precision, "shape": self.shape, "axes": self.axes() });
        let counts_bytes = name.is_none();
        let name = name.unwrap_or_else(|| {
            let rank = if self.rank > 1 { self.rank.to_string() } else { String::new() };
            let shape: Vec<_> = self.shape.iter().map(usize::to_string).collect();
            format!("{kind}{rank}_{precision}_{}", shape.join("x"))
        });
        Case::new(name, parameters, move |queue| {
            let measured =
                if self.is_double { self.run::<f64>(queue) } else { self.run::<f32>(queue) }?;
            Ok(Measured { bytes: measured.bytes.filter(|_| counts_bytes), ..measured })
        })
    }

    fn axes(&self) -> Vec<usize> {
        (self.shape.len() - self.rank..self.shape.len()).collect()
    }

    fn run<T: Float + Into<f64>>(&self, queue: &Queue) -> Result<Measured>
    where
        Complex<T>: Numeric + Inexact<Real = T>,
    {
        let (shape, axes) = (&self.shape, &self.axes());
        let mut random = Philox::new(1);
        let mut noise = || Array::<T>::random_normal(queue, shape, &mut random);
        // The plan is made within the first call, so that its time includes the builds.
        let (timing, bytes, verified) = match self.kind {
            Kind::Complex | Kind::Filtered => {
                let input = Expr::from_parts(&noise()?, &noise()?).eval(queue)?;
                let filter = input.slice_axis(0, ..1)?.eval(queue)?;
                let source =
                    if self.kind == Kind::Filtered { &input * &filter } else { input.into_expr() };
                let (mut output, mut plan) = (Array::zeros(queue, shape)?, None);
                let timing = Timing::of(queue, || {
                    made(&mut plan, || Plan::new(queue, shape, axes))?.forward(&source, &mut output)
                })?;
                (timing, 4 * size_of::<T>() * input.len(), is_spectrum(queue, &source, &output)?)
            }
            Kind::Real => {
                let (signal, mut halved) = (noise()?, shape.clone());
                halved[self.rank] = shape[self.rank] / 2 + 1;
                let (mut spectrum, mut plan) = (Array::zeros(queue, halved)?, None);
                let timing = Timing::of(queue, || {
                    made(&mut plan, || RealPlan::new(queue, shape, axes))?
                        .forward(&signal, &mut spectrum)
                })?;
                let source = Expr::from_parts(&signal, Expr::scalar(0).cast::<T>());
                (
                    timing,
                    size_of::<T>() * (signal.len() + 2 * spectrum.len()),
                    is_spectrum(queue, &source, &spectrum)?,
                )
            }
            Kind::RealInverse => {
                let signal = noise()?;
                let spectrum = fft::rfft(queue, &signal, axes)?;
                let (mut output, mut plan) =
                    (Array::zeros(queue, shape)?, RealPlan::new(queue, shape, axes)?);
                let timing = Timing::of(queue, || plan.inverse(&spectrum, &mut output))?;
                let error: f64 = (&output - &signal).abs().max().item(queue)?.into();
                (timing, size_of::<T>() * (signal.len() + 2 * spectrum.len()), error < 1e-4)
            }
        };
        Ok(Measured { timing, bytes: Some(bytes), verified })
    }
}

fn made<P>(plan: &mut Option<P>, make: impl FnOnce() -> Result<P>) -> Result<&mut P> {
    match plan {
        Some(plan) => Ok(plan),
        None => Ok(plan.insert(make()?)),
    }
}

/// Checks one frequency of every transform against the definition, and the power of all of them
/// against that of the signal, which is white noise. The first axis is the batch.
fn is_spectrum<T: Float + Into<f64>>(
    queue: &Queue,
    signal: &Expr<Complex<T>>,
    spectrum: &Array<Complex<T>>,
) -> Result<bool>
where
    Complex<T>: Numeric + Inexact<Real = T>,
{
    let shape = signal.shape()?;
    let wave = |&len: &usize| {
        let turns = (0..len).map(|n| (n * (len / 3) % len) as f64 / len as f64);
        let parts: Vec<_> = turns.map(|turn| (-TAU * turn).sin_cos()).collect();
        let parts: Vec<_> = parts.iter().flat_map(|&(sin, cos)| [cos as f32, sin as f32]).collect();
        Array::from_slice(queue, [len, 2], &parts)
    };
    let waves = shape[1..].iter().map(wave).collect::<Result<Vec<_>>>()?;
    let (mut expected, mut found) = (signal.clone(), spectrum.view());
    for axis in (1..shape.len()).rev() {
        let part = |index: usize| waves[axis - 1].slice_axis(1, index).map(|part| part.cast::<T>());
        expected = (expected * Expr::from_parts(part(0)?, part(1)?)).sum_axis(axis);
        found = found.slice_axis(axis, shape[axis] / 3)?;
    }
    let power = |x: Expr<Complex<T>>| x.norm_sqr().mean().item(queue).map(Into::<f64>::into);
    let typical = power(signal.clone())? * shape[1..].iter().product::<usize>() as f64;
    let worst: f64 = (expected - found).norm_sqr().max().item(queue)?.into();
    Ok(worst < 1e-9 * typical && (power(spectrum.into_expr())? / typical - 1.0).abs() < 0.1)
}
