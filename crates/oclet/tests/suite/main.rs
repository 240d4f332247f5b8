//! The library's tests. They run on the device that `Device::best()` chooses.

mod common;

mod devices;
mod errors;
mod selection;
