//! What the library does when its driver misbehaves.

#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

mod job;
mod stage;

mod answers;
mod discovery;
mod makers;
mod memory;
mod sweep;
mod timing;
