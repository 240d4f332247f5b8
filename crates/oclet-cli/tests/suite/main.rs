//! The command's tests. They run the built binary, as a user would.

mod common;

mod clinfo;
mod discovery;
mod usage;
