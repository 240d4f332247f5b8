//! The tests of the library, in one executable.

mod common;
mod scratch;

mod algo;
mod buffers;
mod cache;
mod devices;
mod diagnostics;
mod errors;
mod events;
mod images;
mod launches;
mod locks;
mod mirror;
mod ordering;
mod profiling;
mod programs;
mod selection;
mod signatures;
mod sources;
