//! Filters for images and volumes, with the meanings of `scipy.ndimage`.
//!
//! A filter takes an array, a view or an expression of any rank, and gives a new array. It only
//! enqueues kernels. A *window* is the box of elements around one element, from which the result in
//! that place is computed. A [`Border`] says what a window finds beyond the ends of an axis.
//!
//! ```
//! use oclet::array::*;
//! use oclet::filter::{self, Border};
//! # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
//!
//! let counts = Array::from_slice(&queue, [2, 3], &[5u16, 5, 5, 5, 900, 5])?;
//! let clean = filter::median(&queue, &counts, &[3, 3], Border::Reflect)?;
//! assert_eq!(clean.to_vec(&queue)?, [5; 6]);
//! # oclet::Result::<()>::Ok(())
//! ```
//!
//! Filters that add elements take `f32` or `f64`, and compute in that type. Pass an integer image as
//! `image.cast::<f32>()`, which is done as the filter reads it.
//!
//! [`rotate`], [`zoom`], [`shift`], [`affine_transform`] and [`map_coordinates`] read an array between
//! its elements, with an [`Interpolation`]. For them, [`Border::Wrap`] and [`Border::Constant`] are
//! SciPy's `grid-wrap` and `grid-constant`. [`label`] finds connected regions and [`regions`]
//! measures them, and these two wait for the queue.
//!
//! # Errors
//!
//! These are refused as [`InvalidInput`](crate::ErrorKind::InvalidInput): a list that does not have
//! one entry for each axis, a window with a length of 0, a σ that is negative or not finite, and a
//! window of more than 2^24 elements. A filter that works axis by axis has that limit for each axis.

mod border;
mod window;

mod gaussian;
mod linear;
mod order;
mod regions;
mod resample;

pub use gaussian::{Gaussian, gaussian};
pub use linear::{convolve, convolve1d, correlate, correlate1d, laplace, sobel, uniform};
pub use order::{closing, dilation, erosion, maximum, median, minimum, opening, rank};
pub use regions::{Regions, label, regions};
pub use resample::{Frame, Interpolation, affine_transform, map_coordinates, rotate, shift, zoom};

pub use crate::array::Border;
use crate::tune::Family;

pub(crate) static TUNABLE: &[&Family] = &[&window::WINDOWS, &resample::RESAMPLE, &regions::REGIONS];
