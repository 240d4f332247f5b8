//! What is to be transformed, once it has been checked.

use crate::engine::{Axes, ElementType};
use crate::{Error, ErrorKind, Result};

/// Beyond this, the square of a position in a chirp has too many turns to estimate in an `f32`.
const LONGEST: usize = u32::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// Forward or inverse.
    Complex,
    RealToComplex,
    ComplexToReal,
}

/// A transform, whatever the layout of its arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Problem {
    pub kind: Kind,
    pub is_double: bool,
    /// The shape of the signal. In a real transform, the spectrum's differs along the last of the
    /// `axes`.
    pub shape: Axes<usize>,
    pub axes: Axes<usize>,
}

/// Refuses axes that cannot be transformed.
pub(super) fn check_axes(shape: &[usize], axes: &[usize]) -> Result<()> {
    if axes.is_empty() {
        return Err(Error::invalid("a transform needs at least one axis"));
    }
    for (index, &axis) in axes.iter().enumerate() {
        let message = match shape.get(axis) {
            None => format!("the shape {shape:?} has no axis {axis}"),
            Some(_) if axes[..index].contains(&axis) => format!("{axes:?} repeats axis {axis}"),
            Some(0) => format!("axis {axis} of the shape {shape:?} has length 0, and no transform"),
            Some(_) => continue,
        };
        return Err(Error::invalid(message));
    }
    Ok(())
}

impl Problem {
    pub(super) fn new(
        kind: Kind,
        element: ElementType,
        shape: &[usize],
        axes: &[usize],
    ) -> Result<Self> {
        let shape = Axes::shape(shape)?;
        check_axes(&shape, axes)?;
        if let Some(len) = axes.iter().map(|&axis| shape[axis]).find(|&len| len > LONGEST) {
            let message = format!("a transform has at most {LONGEST} points per axis, not {len}");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(Self { kind, is_double: element.is_double(), shape, axes: Axes::new(axes)? })
    }

    /// The transform that makes `len` real numbers along the last axis of a spectrum.
    pub(super) fn from_spectrum(
        element: ElementType,
        spectrum: &[usize],
        axes: &[usize],
        len: usize,
    ) -> Result<Self> {
        check_axes(spectrum, axes)?;
        let axis = axes[axes.len() - 1];
        if len == 0 || len / 2 + 1 != spectrum[axis] {
            let odd = 2 * spectrum[axis] - 1;
            let fitting = if odd == 1 { "1".into() } else { format!("{} or {odd}", odd - 1) };
            return Err(Error::invalid(format!(
                "axis {axis} of a spectrum of shape {spectrum:?} comes from a length of \
                 {fitting}, not {len}"
            )));
        }
        let mut shape = Axes::new(spectrum)?;
        shape[axis] = len;
        Self::new(Kind::ComplexToReal, element, &shape, axes)
    }

    /// The axis that a real transform halves.
    pub(super) fn last_axis(&self) -> usize {
        self.axes[self.axes.len() - 1]
    }

    pub(super) fn spectrum_shape(&self) -> Axes<usize> {
        let mut shape = self.shape;
        if self.kind != Kind::Complex {
            shape[self.last_axis()] = shape[self.last_axis()] / 2 + 1;
        }
        shape
    }

    pub(super) fn input_shape(&self) -> Axes<usize> {
        if self.kind == Kind::ComplexToReal { self.spectrum_shape() } else { self.shape }
    }

    pub(super) fn output_shape(&self) -> Axes<usize> {
        if self.kind == Kind::ComplexToReal { self.shape } else { self.spectrum_shape() }
    }

    /// The number of points in one transform.
    pub(super) fn points(&self) -> usize {
        self.axes.iter().map(|&axis| self.shape[axis]).product()
    }

    pub(super) fn complex_type(&self) -> ElementType {
        if self.is_double { ElementType::ComplexF64 } else { ElementType::ComplexF32 }
    }
}
