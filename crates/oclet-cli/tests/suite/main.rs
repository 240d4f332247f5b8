//! The command's tests. They run the built binary, as a user would.

mod common;

mod bench;
mod build;
mod clinfo;
mod discovery;
#[cfg(target_os = "linux")]
mod doctor;
#[cfg(unix)]
mod lock;
mod run;
mod run_check;
mod run_files;
mod run_images;
mod run_numpy;
mod run_structs;
mod run_tables;
mod run_work;
mod tune;
mod usage;
#[cfg(target_os = "linux")]
mod verify;
