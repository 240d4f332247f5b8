//! Filters for images and volumes, with the meanings of `scipy.ndimage`.

mod border;

pub use crate::array::Border;
use crate::tune::Family;

pub(crate) static TUNABLE: &[&Family] = &[];
