//! Rotations, zooms and other resamplings, checked against their definitions.

use oclet::array::*;
use oclet::filter::{self, Frame, Interpolation};
use oclet::{Queue, Result};
use serde_json::{Value, json};

use crate::commands::bench::noise::{Checked, measure, noise, noise_at};
use crate::commands::bench::suite::{Case, Measured, Size};

const DEGREES: f64 = 30.0;
const DISTANCES: [f64; 2] = [0.4, -2.7];
const MATRIX: [[f64; 3]; 3] = [[0.96, 0.2, -0.2], [-0.16, 0.96, 0.23], [0.24, -0.19, 0.95]];
const OFFSET: [f64; 3] = [1.5, -2.25, 0.4];
/// How far given coordinates lie from their own index, at most.
const JITTER: f32 = 4.0;

#[derive(Clone, Copy)]
enum Motion {
    Rotate,
    /// To twice the length of each axis.
    Zoom,
    Shift,
    Affine,
    Coordinates,
}

/// A cubic one has a mirrored border, and any other a border of zeros.
struct Job {
    motion: Motion,
    interpolation: Interpolation,
    /// That of the input, whose axes all have one length.
    shape: Vec<usize>,
}

pub fn cases(size: Size) -> Vec<Case> {
    use Interpolation::{Cubic, Linear, Nearest};
    let (side, edge) = size.pick((70, 18), (4096, 256), (8192, 512));
    let jobs = [
        (Motion::Rotate, Nearest, vec![side; 2]),
        (Motion::Rotate, Linear, vec![side; 2]),
        (Motion::Rotate, Cubic, vec![side; 2]),
        (Motion::Zoom, Linear, vec![side / 2; 2]),
        (Motion::Shift, Cubic, vec![side; 2]),
        (Motion::Affine, Linear, vec![edge; 3]),
        (Motion::Coordinates, Linear, vec![side; 2]),
    ];
    jobs.map(|(motion, interpolation, shape)| Job { motion, interpolation, shape }.case()).into()
}

impl Job {
    fn case(self) -> Case {
        let (function, mut arguments) = match self.motion {
            Motion::Rotate => ("rotate", json!({ "angle": DEGREES, "reshape": false })),
            Motion::Zoom => ("zoom", json!({ "zoom": 2 })),
            Motion::Shift => ("shift", json!({ "shift": DISTANCES })),
            Motion::Affine => ("affine_transform", json!({ "matrix": MATRIX, "offset": OFFSET })),
            Motion::Coordinates => ("map_coordinates", json!({})),
        };
        let (name, order, mode) = match self.interpolation {
            Interpolation::Nearest => ("nearest", 0, "grid-constant"),
            Interpolation::Linear => ("linear", 1, "grid-constant"),
            _ => ("cubic", 3, "mirror"),
        };
        (arguments["order"], arguments["mode"]) = (Value::from(order), Value::from(mode));
        let parameters = json!({
            "kind": "resampling",
            "function": function,
            "shape": self.shape,
            "type": "float32",
            "arguments": arguments,
            "jitter": JITTER,
        });
        let name = format!("{function}_{name}_{}d", self.shape.len());
        Case::new(name, parameters, move |queue| self.run(queue))
    }

    fn run(&self, queue: &Queue) -> Result<Measured> {
        let (shape, how) = (&self.shape, self.interpolation);
        let x = (&noise::<f32>(queue, 0, shape)? / f32::LEVELS as f32).eval(queue)?;
        let border =
            if how == Interpolation::Cubic { Border::Mirror } else { Border::Constant(0.0) };
        let mut places = Array::zeros(queue, [0])?;
        if let Motion::Coordinates = self.motion {
            let jitter = noise::<f32>(queue, 1, shape)?;
            let jitter = &jitter * (JITTER / f32::LEVELS as f32);
            places = stack(queue, 0, [0, 1].map(|axis| Expr::index(shape, axis) + &jitter))?;
        }
        let job = || match self.motion {
            Motion::Rotate => filter::rotate(queue, &x, DEGREES, [0, 1], Frame::Same, how, border),
            Motion::Zoom => filter::zoom(queue, &x, &[2.0; 2], how, border),
            Motion::Shift => filter::shift(queue, &x, &DISTANCES, how, border),
            Motion::Affine => {
                filter::affine_transform(queue, &x, &MATRIX, &OFFSET, shape, how, border)
            }
            Motion::Coordinates => filter::map_coordinates(queue, &x, &places, how, border),
        };
        let bytes = size_of::<f32>() * (x.len() + places.len());
        measure(queue, bytes, job, |place| self.value_at(&self.coordinates(place), 0))
    }

    /// Where the result's element at this row-major place lies in the input.
    fn coordinates(&self, place: usize) -> Vec<f64> {
        let (len, rank) = (self.shape[0], self.shape.len() as u32);
        let new = if let Motion::Zoom = self.motion { 2 * len } else { len };
        let index: Vec<_> = (0..rank).rev().map(|k| (place / new.pow(k) % new) as f64).collect();
        let along = |axis: usize| match self.motion {
            Motion::Rotate => {
                let ((sin, cos), centre) = (DEGREES.to_radians().sin_cos(), (len - 1) as f64 / 2.0);
                let across = [sin, -sin][axis] * (index[1 - axis] - centre);
                centre + cos * (index[axis] - centre) + across
            }
            Motion::Zoom => index[axis] * (len - 1) as f64 / (new - 1) as f64,
            Motion::Shift => index[axis] - DISTANCES[axis],
            Motion::Affine => (0..3).fold(OFFSET[axis], |sum, k| sum + MATRIX[axis][k] * index[k]),
            Motion::Coordinates => {
                let jitter = noise_at::<f32>(1, place) as f32 * (JITTER / f32::LEVELS as f32);
                f64::from(index[axis] as f32 + jitter)
            }
        };
        (0..index.len()).map(along).collect()
    }

    /// Interpolates along the last axes. `outer` is the row-major place among the others.
    fn value_at(&self, coordinates: &[f64], outer: usize) -> f64 {
        let Some((&coordinate, rest)) = coordinates.split_first() else {
            return noise_at::<f32>(0, outer) / f64::from(f32::LEVELS);
        };
        let (len, whole) = (self.shape[0] as i64, coordinate.floor() as i64);
        let is_cubic = self.interpolation == Interpolation::Cubic;
        let reach = if is_cubic { 16 } else { 1 };
        let term = |tap: i64| {
            let mirrored = (len - 1) - (tap.rem_euclid(2 * len - 2) - (len - 1)).abs();
            let value = self.value_at(rest, outer * len as usize + mirrored as usize);
            if is_cubic || tap == mirrored {
                self.weight(coordinate - tap as f64) * value
            } else {
                0.0
            }
        };
        (whole - reach..=whole + reach).map(term).sum()
    }

    /// What an element adds to a result that lies this far after it.
    fn weight(&self, distance: f64) -> f64 {
        let b_spline = |at: f64| {
            let cube = |within: f64| (within - at.abs()).max(0.0).powi(3);
            (cube(2.0) - 4.0 * cube(1.0)) / 6.0
        };
        let coefficient = |k: i32| 3f64.sqrt() * (3f64.sqrt() - 2.0).powi(k.abs());
        match self.interpolation {
            Interpolation::Nearest => f64::from((-0.5..0.5).contains(&distance)),
            Interpolation::Linear => (1.0 - distance.abs()).max(0.0),
            _ => (-20..=20).map(|k| coefficient(k) * b_spline(distance - f64::from(k))).sum(),
        }
    }
}
