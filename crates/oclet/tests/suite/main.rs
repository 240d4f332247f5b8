//! The tests of the library, in one executable.

mod common;
mod scratch;

mod algo;
#[cfg(feature = "array")]
mod array;
mod buffers;
mod cache;
mod callbacks;
mod declared;
mod devices;
mod diagnostics;
mod errors;
mod events;
#[cfg(feature = "array")]
mod fft;
mod fields;
#[cfg(feature = "array")]
mod filter;
mod images;
mod interop;
mod large_buffers;
mod launches;
#[cfg(feature = "array")]
mod linalg;
mod locks;
mod mirror;
mod ordering;
mod out_of_memory;
mod out_of_order;
mod pipes;
mod plain_opencl;
mod profiling;
mod programs;
mod queries;
mod selection;
mod several_devices;
mod shared_memory;
mod signatures;
mod soundness;
mod sources;
#[cfg(feature = "array")]
mod sparse;
mod structs;
mod tune;
mod vouched;
