//! The library's tests. They run on the device that `Device::best()` chooses.

mod common;

mod errors;
