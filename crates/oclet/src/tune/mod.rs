//! Finds the fastest settings of a kernel.
