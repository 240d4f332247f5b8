//! Lists the built-in kernels that can be tuned. It lies below every module that has any.

use crate::tune::{BuiltIn, Family};

const MODULES: &[&[&Family]] = &[
    // One line for each module.
    crate::algo::TUNABLE,
    crate::algo::TUNABLE_SEGMENTS,
    #[cfg(feature = "array")]
    crate::array::TUNABLE,
    #[cfg(feature = "array")]
    crate::fft::TUNABLE,
    #[cfg(feature = "array")]
    crate::filter::TUNABLE,
    #[cfg(feature = "array")]
    crate::linalg::TUNABLE,
    #[cfg(feature = "array")]
    crate::sparse::TUNABLE,
];

impl BuiltIn {
    /// Every built-in kernel that can be tuned, once for each of its classes.
    pub fn all() -> Vec<Self> {
        MODULES.iter().copied().flatten().flat_map(|family| family.classes()).collect()
    }
}
