//! The affine maps of zooms, shifts and rotations, as SciPy defines them.

use super::Frame;
use crate::engine::Axes;
use crate::filter::window::check_list;
use crate::{Error, Result};

/// The result's element at `index` lies at `matrix · index + offset` in the input.
pub(super) struct Affine {
    /// A row for each axis of the input, and a column for each axis of the result.
    pub matrix: Vec<Axes<f64>>,
    pub offset: Axes<f64>,
    /// That of the result.
    pub shape: Axes<usize>,
}

impl Affine {
    pub(super) fn new(
        input: &[usize],
        matrix: &[impl AsRef<[f64]>],
        offset: &[f64],
        shape: &[usize],
    ) -> Result<Self> {
        let shape = Axes::shape(shape)?;
        check_list(input, matrix, "rows in the matrix")?;
        check_list(input, offset, "offsets")?;
        let row = |row: &[f64]| {
            check_list(&shape, row, "columns in the matrix")?;
            Axes::new(row)
        };
        let matrix = matrix.iter().map(|each| row(each.as_ref())).collect::<Result<_>>()?;
        Ok(Self { matrix, offset: Axes::new(offset)?, shape })
    }

    pub(super) fn shift(input: &[usize], distances: &[f64]) -> Result<Self> {
        check_list(input, distances, "distances")?;
        let offset = distances.iter().map(|distance| -distance).collect();
        Ok(Self { offset, ..Self::identity(input) })
    }

    pub(super) fn zoom(input: &[usize], factors: &[f64]) -> Result<Self> {
        check_list(input, factors, "factors")?;
        let mut map = Self::identity(input);
        for (axis, (&old, &factor)) in input.iter().zip(factors).enumerate() {
            if !(factor.is_finite() && factor >= 0.0) {
                let message =
                    format!("a factor must be finite and not negative, but one is {factor}");
                return Err(Error::invalid(message));
            }
            let new = (old as f64 * factor).round_ties_even();
            map.shape[axis] = new as usize;
            if new > 1.0 {
                map.matrix[axis][axis] = (old as f64 - 1.0) / (new - 1.0);
            }
        }
        Ok(Self { shape: Axes::shape(&map.shape)?, ..map })
    }

    pub(super) fn rotation(
        input: &[usize],
        degrees: f64,
        mut axes: [usize; 2],
        frame: Frame,
    ) -> Result<Self> {
        axes.sort_unstable();
        if axes[0] == axes[1] || axes[1] >= input.len() {
            let message = format!("{axes:?} are not two different axes of the shape {input:?}");
            return Err(Error::invalid(message));
        }
        if !degrees.is_finite() {
            return Err(Error::invalid(format!("an angle must be finite, not {degrees}")));
        }
        let (sin, cos) = sin_cos_degrees(degrees);
        let (turn, old) = ([[cos, sin], [-sin, cos]], axes.map(|axis| input[axis] as f64));
        let new = match frame {
            Frame::Same => old,
            Frame::Full => turn.map(|[a, b]| (a.abs() * old[0] + b.abs() * old[1] + 0.5).floor()),
        };
        let centre = |len: f64| (len - 1.0) / 2.0;
        let mut map = Self::identity(input);
        for (k, (axis, [a, b])) in axes.into_iter().zip(turn).enumerate() {
            (map.matrix[axis][axes[0]], map.matrix[axis][axes[1]]) = (a, b);
            map.offset[axis] = centre(old[k]) - (a * centre(new[0]) + b * centre(new[1]));
            map.shape[axis] = new[k] as usize;
        }
        Ok(Self { shape: Axes::shape(&map.shape)?, ..map })
    }

    fn identity(shape: &[usize]) -> Self {
        let row = |axis| (0..shape.len()).map(|other| f64::from(other == axis)).collect();
        Self {
            matrix: (0..shape.len()).map(row).collect(),
            offset: shape.iter().map(|_| 0.0).collect(),
            shape: shape.iter().copied().collect(),
        }
    }

    /// The axis of the result whose index is the coordinate along this axis of the input, which has
    /// `len` elements, and never leaves it. Such an axis needs no interpolation.
    pub(super) fn carried_to(&self, axis: usize, len: usize) -> Option<usize> {
        let mut used = self.matrix[axis].iter().enumerate().filter(|(_, entry)| **entry != 0.0);
        match (used.next(), used.next()) {
            (Some((to, 1.0)), None) if self.offset[axis] == 0.0 && self.shape[to] <= len => {
                Some(to)
            }
            _ => None,
        }
    }

    /// No coordinate along this axis of the input is larger in magnitude. It may be NaN.
    pub(super) fn reach(&self, axis: usize) -> f64 {
        let spans = self.matrix[axis].iter().zip(&*self.shape);
        self.offset[axis].abs() + spans.map(|(step, &len)| step.abs() * len as f64).sum::<f64>()
    }
}

/// Exact at right angles, so that a quarter turn only moves elements.
fn sin_cos_degrees(degrees: f64) -> (f64, f64) {
    let degrees = degrees % 360.0;
    let quarters = (degrees / 90.0).round();
    let (sin, cos) = (degrees - 90.0 * quarters).to_radians().sin_cos();
    [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quarters.rem_euclid(4.0) as usize]
}
