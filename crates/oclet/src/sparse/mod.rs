//! Sparse matrices, and their products with vectors and dense matrices.
//!
//! ```
//! use oclet::array::*;
//! use oclet::{Device, Queue, sparse::Csr};
//!
//! let queue = Queue::new(&Device::best()?)?;
//! let (rows, columns) = ([0u32, 1, 1, 0], [0, 0, 2, 0]);
//! let matrix = Csr::from_triplets(&queue, [2, 3], &rows, &columns, &[1.0f32, 2.0, 3.0, 4.0])?;
//! let x = Array::from_slice(&queue, [3], &[1.0, 10.0, 100.0])?;
//! assert_eq!(matrix.matmul(&queue, &x)?.to_vec(&queue)?, [5.0, 302.0]);
//! # oclet::Result::<()>::Ok(())
//! ```
//!
//! Making a matrix waits for the device, which checks it. Its products do not wait. The same product
//! on the same device gives the same bits, until the device is [tuned](crate::tune) again.

mod structure;

mod product;

mod assembly;
mod csr;
mod tuning;

pub use csr::Csr;

pub(crate) const TUNABLE: &[&crate::tune::Family] = &[&tuning::PRODUCT];
