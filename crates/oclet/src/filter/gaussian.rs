//! The Gaussian filter and its derivatives.

use super::Border;
use super::window::{self, MOST_ELEMENTS, Stage};
use crate::array::{Array, Float, IntoExpr};
use crate::{Error, Queue, Result, ResultExt};

/// SciPy leaves an axis alone up to this σ, whatever the order.
const NEGLIGIBLE_SIGMA: f64 = 1e-15;

/// Higher derivatives of a sampled and truncated Gaussian mean nothing.
const HIGHEST_ORDER: usize = 32;

/// Smooths with a Gaussian, like SciPy's `gaussian_filter`.
///
/// `sigmas` has a standard deviation for each axis, in elements, and 0 leaves an axis alone. The
/// window reaches 4 σ each way. [`Gaussian`] gives derivatives and other reaches.
#[track_caller]
pub fn gaussian<'a, T: Float>(
    queue: &Queue,
    input: impl IntoExpr<'a, T>,
    sigmas: &[f64],
    border: Border<T>,
) -> Result<Array<T>> {
    Gaussian::new(sigmas).apply(queue, input, border)
}

/// A [`gaussian`] filter with other choices than the defaults.
///
/// ```
/// use oclet::filter::Gaussian;
///
/// // The slope along the rows of an image. `apply` runs it.
/// let slope = Gaussian::new(&[1.5, 1.5]).orders(&[0, 1]).truncate(3.0);
/// ```
#[derive(Clone, Debug)]
pub struct Gaussian {
    sigmas: Vec<f64>,
    orders: Vec<usize>,
    truncate: f64,
}

impl Gaussian {
    /// The filter with a standard deviation for each axis, in elements.
    pub fn new(sigmas: &[f64]) -> Self {
        Self { sigmas: sigmas.to_vec(), orders: vec![0; sigmas.len()], truncate: 4.0 }
    }

    /// Takes the derivative of this order, up to 32, along each axis. The default is 0, which only
    /// smooths. As in SciPy, an axis whose σ is 0 is left alone whatever its order.
    #[must_use]
    pub fn orders(mut self, orders: &[usize]) -> Self {
        self.orders = orders.to_vec();
        self
    }

    /// Ends the window this many σ from its centre, rounded to whole elements. The default is 4.
    #[must_use]
    pub fn truncate(mut self, sigmas: f64) -> Self {
        self.truncate = sigmas;
        self
    }

    /// Filters an array, a view or an expression.
    #[track_caller]
    pub fn apply<'a, T: Float>(
        &self,
        queue: &Queue,
        input: impl IntoExpr<'a, T>,
        border: Border<T>,
    ) -> Result<Array<T>> {
        let input = input.into_expr();
        let stages = self.stages(input.shape()?).at_caller()?;
        window::apply(queue, &input, stages, border).at_caller()
    }

    fn stages(&self, shape: &[usize]) -> Result<Vec<Stage>> {
        window::check_list(shape, &self.sigmas, "sigmas")?;
        window::check_list(shape, &self.orders, "orders")?;
        check_distance("truncate", self.truncate)?;
        let mut stages = Vec::new();
        for (axis, (&sigma, &order)) in self.sigmas.iter().zip(&self.orders).enumerate() {
            check_distance("sigma", sigma)?;
            if order > HIGHEST_ORDER {
                let message = format!("an order is at most {HIGHEST_ORDER}, not {order}");
                return Err(Error::invalid(message));
            }
            let radius = (self.truncate * sigma + 0.5) as usize;
            if radius >= MOST_ELEMENTS / 2 {
                return Err(Error::invalid(format!(
                    "a sigma of {sigma:?} needs a window of more than {MOST_ELEMENTS} elements"
                )));
            }
            if sigma > NEGLIGIBLE_SIGMA && (radius, order) != (0, 0) {
                stages.push(Stage::weighing(axis, weights(sigma, order, radius)));
            }
        }
        Ok(stages)
    }
}

fn check_distance(name: &str, value: f64) -> Result<()> {
    if !(value.is_finite() && value >= 0.0) {
        let message = format!("{name} must be finite and not negative, but is {value}");
        return Err(Error::invalid(message));
    }
    Ok(())
}

/// A derivative of the Gaussian whose samples add up to 1, mirrored for a correlation.
fn weights(sigma: f64, order: usize, radius: usize) -> Vec<f64> {
    let variance = sigma * sigma;
    let offsets = (0..=2 * radius).map(|k| radius as f64 - k as f64);
    let bell = |x: f64| (-0.5 * x * x / variance).exp();
    // Each derivative is the bell times a Hermite polynomial, which follows from the two before it.
    let polynomial = |x: f64| {
        let next = |(last, this): (f64, f64), n| (this, -(x * this + n as f64 * last) / variance);
        (0..order).fold((0.0, 1.0), next).1
    };
    let total: f64 = offsets.clone().map(bell).sum();
    offsets.map(|x| polynomial(x) * bell(x) / total).collect()
}
