//! Arrays, and expressions of them that run as fused kernels.
