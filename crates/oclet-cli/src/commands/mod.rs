//! The subcommands. Each has a module with its `Args` and a `run`.

mod bench;
mod bindgen;
mod build;
mod cache;
mod completions;
mod devices;
mod doctor;
mod error;
mod info;
mod lock;
mod run;
mod tune;
mod verify;

#[cfg(unix)]
pub use lock::supervisor::Supervisor;

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the devices, best first
    Devices(devices::Args),
    /// Print what platforms and devices say about themselves
    Info(info::Args),
    /// Run a command while holding the best free device
    Lock(lock::Args),
    /// Say why OpenCL does not work here, and what to change
    Doctor(doctor::Args),
    /// Hold transfers and every family of built-in kernels on a device against the host
    Verify(verify::Args),
    /// Explain an OpenCL status code
    Error(error::Args),
    /// Compile OpenCL C files and list their kernels, or show their errors
    Build(build::Args),
    /// Run a kernel on numbers, arrays, tables and pictures
    Run(Box<run::Args>),
    /// Time and verify the algorithms, transfers and launches on a device
    Bench(bench::Args),
    /// Find and keep the fastest settings of the built-in kernels on a device
    Tune(tune::Args),
    /// Print the Rust declarations of a program's kernels and structs
    Bindgen(bindgen::Args),
    /// Show or clear the built programs that are kept on disk
    Cache(cache::Args),
    /// Print completions for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Devices(args) => devices::run(args),
            Self::Info(args) => info::run(args),
            Self::Lock(args) => lock::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Error(args) => error::run(args),
            Self::Build(args) => build::run(args),
            Self::Run(args) => run::run(*args),
            Self::Bench(args) => bench::run(args),
            Self::Tune(args) => tune::run(args),
            Self::Bindgen(args) => bindgen::run(args),
            Self::Cache(args) => cache::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
