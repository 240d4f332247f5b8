//! Running a command on Windows, where the console sends Ctrl-C to it directly.

use std::io;
use std::process::Command;
use std::sync::Arc;

pub struct Supervisor;

impl Supervisor {
    pub fn new() -> Self {
        Self
    }

    /// Runs the command to its end, and returns its status. One that does not fit becomes 1.
    pub fn run(self, command: &mut Command) -> io::Result<u8> {
        // The lock dies with this process, so it must outlive a command that handles Ctrl-C.
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
        Ok(command.status()?.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
    }
}
