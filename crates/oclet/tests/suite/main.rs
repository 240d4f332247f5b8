//! The tests of the library, in one executable.

mod common;

mod algo;
mod buffers;
mod devices;
mod errors;
mod events;
mod images;
mod launches;
mod locks;
mod ordering;
mod profiling;
mod selection;
mod signatures;
