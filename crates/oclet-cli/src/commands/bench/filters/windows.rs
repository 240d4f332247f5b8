//! The filters with windows. All have SciPy's default border, which reflects.

use oclet::array::*;
use oclet::filter::{self, Border};
use oclet::{Queue, Result};
use serde_json::json;

use crate::commands::bench::noise::{Checked, measure, noise, noise_at};
use crate::commands::bench::suite::{Case, Measured, Size};

#[derive(Clone, Copy)]
enum Filter {
    Gaussian { sigma: usize },
    Correlate,
    Uniform,
    Maximum,
    Median,
}

/// A filter whose window has the same odd length along each axis.
struct Job {
    filter: Filter,
    side: usize,
    shape: Vec<usize>,
}

pub fn cases(size: Size) -> Vec<Case> {
    // SciPy takes seconds for each call on 2048 × 2048.
    let (side, edge) = size.pick((64, 16), (2048, 160), (8192, 512));
    let (image, volume, odd) = (&[side; 2][..], &[edge; 3][..], &[side - 1, side + 3][..]);
    let gaussian = |sigma| (Filter::Gaussian { sigma }, 8 * sigma + 1);
    let floats = [
        (gaussian(2), image),
        (gaussian(2), volume),
        (gaussian(2), odd),
        (gaussian(10), image),
        ((Filter::Correlate, 7), image),
        ((Filter::Uniform, 5), image),
        ((Filter::Uniform, 101), image),
        ((Filter::Maximum, 15), image),
        ((Filter::Maximum, 101), image),
        ((Filter::Median, 3), image),
        ((Filter::Median, 5), image),
        ((Filter::Median, 3), volume),
        ((Filter::Median, 13), &[side / 4; 2]),
    ];
    let job = |(filter, side), shape: &[usize]| Job { filter, side, shape: shape.to_vec() };
    let mut cases = Vec::from(
        floats.map(|(filter, shape)| job(filter, shape).case("float32", Job::run_on_floats)),
    );
    cases.push(job((Filter::Median, 3), image).case("uint16", Job::run_ordering::<u16>));
    cases.push(job((Filter::Maximum, 15), image).case("uint8", Job::run_ordering::<u8>));
    cases
}

/// The weight of a correlation at this row-major place. None is zero, and they have no symmetry.
fn weight(place: usize) -> f32 {
    (place * place % 23 + 1) as f32 / 512.0
}

impl Job {
    /// It gets a name such as `median5_float32_8192x8192`.
    fn case(self, dtype: &str, run: fn(&Self, &Queue) -> Result<Measured>) -> Case {
        let size = || json!({ "size": self.side });
        let (function, number, arguments) = match self.filter {
            Filter::Gaussian { sigma } => ("gaussian_filter", sigma, json!({ "sigma": sigma })),
            Filter::Correlate => {
                let weights = self.weights();
                let rows: Vec<_> = weights.chunks(self.side).collect();
                ("correlate", self.side, json!({ "weights": rows }))
            }
            Filter::Uniform => ("uniform_filter", self.side, size()),
            Filter::Maximum => ("maximum_filter", self.side, size()),
            Filter::Median => ("median_filter", self.side, size()),
        };
        let shape: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        let name = function.trim_end_matches("_filter");
        let parameters = json!({
            "kind": "window",
            "function": function,
            "arguments": arguments,
            "reach": self.side / 2,
            "shape": self.shape,
            "type": dtype,
        });
        let name = format!("{name}{number}_{dtype}_{}", shape.join("x"));
        Case::new(name, parameters, move |queue| run(&self, queue))
    }

    fn window(&self) -> Vec<usize> {
        vec![self.side; self.shape.len()]
    }

    fn weights(&self) -> Vec<f32> {
        (0..self.window().iter().product()).map(weight).collect()
    }

    fn run_on_floats(&self, queue: &Queue) -> Result<Measured> {
        let (window, border) = (&self.window(), Border::Reflect);
        match self.filter {
            Filter::Gaussian { sigma } => {
                let sigmas = vec![sigma as f64; window.len()];
                self.run::<f32>(queue, |x| filter::gaussian(queue, x, &sigmas, border))
            }
            Filter::Correlate => {
                let weights = Array::from_slice(queue, window, &self.weights())?;
                self.run(queue, |x| filter::correlate(queue, x, &weights, border))
            }
            Filter::Uniform => self.run(queue, |x| filter::uniform(queue, x, window, border)),
            Filter::Maximum | Filter::Median => self.run_ordering::<f32>(queue),
        }
    }

    fn run_ordering<T: Checked>(&self, queue: &Queue) -> Result<Measured> {
        let window = &self.window();
        self.run::<T>(queue, |x| match self.filter {
            Filter::Median => filter::median(queue, x, window, Border::Reflect),
            _ => filter::maximum(queue, x, window, Border::Reflect),
        })
    }

    fn run<T: Checked>(
        &self,
        queue: &Queue,
        filter: impl Fn(&Array<T>) -> Result<Array<T>>,
    ) -> Result<Measured> {
        let input = noise::<T>(queue, 0, &self.shape)?;
        let bytes = input.len() * size_of::<T>();
        measure(queue, bytes, || filter(&input), |place| self.expected::<T>(place))
    }

    /// The result at a row-major place, by its definition.
    fn expected<T: Checked>(&self, place: usize) -> f64 {
        // The place of each element of the window, and the square of its distance from the centre.
        let (mut window, reach) = (vec![(0, 0.0)], (self.side / 2) as isize);
        for (axis, &len) in self.shape.iter().enumerate() {
            let centre = place / self.shape[axis + 1..].iter().product::<usize>() % len;
            let along_axis = |&(outer, square): &(usize, f64)| {
                (-reach..=reach).map(move |offset| {
                    let index = (centre as isize + offset).rem_euclid(2 * len as isize) as usize;
                    (outer * len + index.min(2 * len - 1 - index), square + offset.pow(2) as f64)
                })
            };
            window = window.iter().flat_map(along_axis).collect();
        }
        let mut values: Vec<_> = window.iter().map(|&(place, _)| noise_at::<T>(0, place)).collect();
        let weighted =
            |weights: &[f64]| values.iter().zip(weights).map(|(x, w)| x * w).sum::<f64>();
        match self.filter {
            Filter::Gaussian { sigma } => {
                let bell = |&(_, square): &(_, f64)| (-0.5 * square / sigma.pow(2) as f64).exp();
                let weights: Vec<_> = window.iter().map(bell).collect();
                weighted(&weights) / weights.iter().sum::<f64>()
            }
            Filter::Correlate => {
                weighted(&Vec::from_iter(self.weights().into_iter().map(f64::from)))
            }
            Filter::Uniform => values.iter().sum::<f64>() / values.len() as f64,
            Filter::Maximum => values.into_iter().fold(0.0, f64::max),
            Filter::Median => *values.select_nth_unstable_by(window.len() / 2, f64::total_cmp).1,
        }
    }
}
