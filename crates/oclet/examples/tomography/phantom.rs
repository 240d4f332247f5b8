//! The object that is scanned: a rod with spheroids in it.
//!
//! Its lengths are in half widths of the detector, and its heights in half heights.

use oclet::array::*;
use oclet::{Queue, Result};

/// A spheroid whose density adds to that of the others.
struct Part {
    /// Up, down a slice, and to its right.
    centre: [f32; 3],
    radius: f32,
    half_height: f32,
    density: f32,
}

const PARTS: [Part; 5] = [
    Part { centre: [0.0, 0.02, -0.03], radius: 0.85, half_height: 4.0, density: 1.0 },
    Part { centre: [0.1, -0.35, 0.2], radius: 0.3, half_height: 0.9, density: -0.6 },
    Part { centre: [-0.2, 0.3, -0.35], radius: 0.22, half_height: 0.7, density: 0.8 },
    Part { centre: [0.3, 0.45, 0.3], radius: 0.12, half_height: 0.6, density: -1.0 },
    Part { centre: [0.0, -0.2, -0.5], radius: 0.07, half_height: 0.5, density: 1.0 },
];

/// The density of the densest part.
pub const DENSEST: f32 = 2.0;

impl Part {
    /// The square of the radius at each height. It is negative above and below the part.
    fn squared_radius<'a>(&self, height: &Expr<'a, f32>) -> Expr<'a, f32> {
        (1.0 - ((height - self.centre[0]) / self.half_height).square()) * self.radius.powi(2)
    }
}

/// Turns the indices along an axis of `len` pixels into distances from its middle.
pub fn centred(index: Expr<f32>, len: usize) -> Expr<f32> {
    (index - (len / 2) as f32) * (2.0 / len as f32)
}

/// The integral of the density along the rays that hit the detector at a `height` and a `place`.
pub fn absorption<'a>(
    angle: &Expr<'a, f32>,
    height: &Expr<'a, f32>,
    place: &Expr<'a, f32>,
) -> Expr<'a, f32> {
    let (sin, cos) = angle.sin_cos();
    PARTS.iter().fold(Expr::scalar(0.0), |sum, part| {
        let off_centre = place - (&cos * part.centre[2] - &sin * part.centre[1]);
        let half_chord = (part.squared_radius(height) - off_centre.square()).maximum(0.0).sqrt();
        sum + half_chord * (2.0 * part.density)
    })
}

/// For each slice of a reconstructed volume, the RMS difference from the phantom's density.
///
/// It leaves out the two pixels on either side of a surface, which any reconstruction blurs.
pub fn errors(
    queue: &Queue,
    volume: &[f32],
    [rows, side]: [usize; 2],
    thickness: usize,
) -> Result<Vec<f32>> {
    let (mut errors, pixel) = (vec![0.0; rows], 2.0 / side as f32);
    let [down, right] = [0, 1].map(|axis| centred(Expr::index([side, side], axis), side));
    let slabs = Slabs::new(volume, [rows, side, side], 0, thickness)?;
    slabs.map_into(queue, &mut errors, |slices, own| {
        let height = centred(Expr::index([own.len(), 1, 1], 0) + own.start as f32, rows);
        let (mut difference, mut counts) = (&slices / pixel, Expr::scalar(true));
        for part in &PARTS {
            let from_axis = (&down - part.centre[1]).hypot(&right - part.centre[2]);
            let depth = part.squared_radius(&height).maximum(0.0).sqrt() - from_axis;
            difference = difference - depth.gt(0.0).select(part.density, 0.0);
            counts = counts & depth.abs().gt(2.0 * pixel);
        }
        counts.select(difference.square(), 0.0).over([1, 2]).mean().sqrt().eval(queue)
    })?;
    Ok(errors)
}
