//! Why a command stops, and the exit status that says so.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use oclet::ErrorKind;

use crate::output::{self, BAD, paint, text};

const FAILED: u8 = 1;
const USAGE: u8 = 2;
/// `EX_TEMPFAIL`: the same command may succeed later.
const BUSY: u8 = 75;

/// The result of a subcommand.
pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    message: Option<String>,
}

impl Failure {
    /// The job failed.
    pub fn new(message: impl Display) -> Self {
        Self { status: FAILED, message: Some(format!("{message:#}")) }
    }

    /// The command line is wrong.
    pub fn usage(message: impl Display) -> Self {
        Self::new(message).with_status(USAGE)
    }

    /// Ends with this status when there is nothing left to say.
    pub fn silent(status: u8) -> Self {
        Self { status, message: None }
    }

    /// Says what the failure concerns.
    pub fn about(self, subject: impl Display) -> Self {
        Self { message: self.message.map(|message| format!("{subject}: {message}")), ..self }
    }

    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    pub fn with_status(self, status: u8) -> Self {
        Self { status, ..self }
    }

    /// Prints the message. With `json`, stdout gets a document too unless it already has one.
    pub fn report(self, json: bool) -> ExitCode {
        if let Some(message) = self.message {
            output::note(format_args!("{}: {}", paint(BAD, "error"), text(&message)));
            if json && !output::has_written_json() {
                // The failure being reported matters more than a second one here.
                let _ = output::json(&serde_json::json!({ "error": message }));
            }
        }
        self.status.into()
    }
}

impl From<oclet::Error> for Failure {
    fn from(error: oclet::Error) -> Self {
        let status = if error.kind() == ErrorKind::Busy { BUSY } else { FAILED };
        Self::new(error).with_status(status)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            // The reader has all it wants, as with `oclet info | head`.
            io::ErrorKind::BrokenPipe => Self::silent(0),
            _ => Self::new(error),
        }
    }
}
