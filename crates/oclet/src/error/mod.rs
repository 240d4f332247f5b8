//! The one error type.

mod maybe;
mod status;
mod table;

use std::any::Any;
use std::panic::Location;
use std::{fmt, io};

pub use maybe::{Maybe, ResultExt};
pub use status::Status;

use crate::sys::Failure;

/// The result of anything in oclet that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no OpenCL loader, or no driver behind it.
    NoDriver,
    /// An OpenCL call failed, or its answer made no sense.
    Driver,
    /// The device or platform lacks a feature.
    Unsupported,
    /// No device matches.
    NoDevice,
    /// Every matching device is locked.
    Busy,
    /// A value, length, range or text was refused before the driver saw it.
    InvalidInput,
    /// A program did not compile or link.
    Build,
    /// Arguments or a declaration disagree with a kernel's signature.
    Signature,
    /// Memory could not be allocated.
    OutOfMemory,
    /// A command failed after it was enqueued, or depends on one that did.
    CommandFailed,
    /// The host's and the device's copies of an array differ.
    Corrupted,
    /// A file or folder could not be used.
    Io,
}

/// A failure, with its cause and the line of your program that met it.
///
/// `Debug` prints the same text as `Display`, so `?` in `main` gives a readable message.
///
/// ```
/// use oclet::{Error, Status};
///
/// let error = Error::from_status("clEnqueueNDRangeKernel", -54).with_details("step 7");
/// assert_eq!(error.status(), Some(Status::INVALID_WORK_GROUP_SIZE));
/// assert!(error.to_string().starts_with("step 7: clEnqueueNDRangeKernel failed"));
/// ```
pub struct Error(Box<Inner>);

struct Inner {
    kind: ErrorKind,
    message: String,
    call: Option<&'static str>,
    status: Option<Status>,
    details: Option<String>,
    location: &'static Location<'static>,
    /// Data of a higher layer, such as the diagnostics of a build.
    payload: Option<Box<dyn Any + Send + Sync>>,
}

impl Error {
    /// An error that did not come from an OpenCL call.
    #[cold]
    #[track_caller]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            kind,
            message: message.into(),
            call: None,
            status: None,
            details: None,
            location: Location::caller(),
            payload: None,
        }))
    }

    /// The error of an OpenCL call that gave this code.
    #[cold]
    #[track_caller]
    pub fn from_status(call: &'static str, status: impl Into<Status>) -> Self {
        let status = status.into();
        let kind = match status {
            Status::MEM_OBJECT_ALLOCATION_FAILURE | Status::OUT_OF_HOST_MEMORY => {
                ErrorKind::OutOfMemory
            }
            Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => ErrorKind::CommandFailed,
            _ => ErrorKind::Driver,
        };
        let mut message = format!("{call} failed with {status}");
        if let Some(causes) = status.causes() {
            message += &format!(": {causes}");
        }
        Self::new(kind, message).with_call(call, Some(status))
    }

    /// Says what was being done. The text goes before the message and any earlier details.
    #[must_use]
    pub fn with_details(mut self, details: impl fmt::Display) -> Self {
        self.0.details = Some(match self.0.details.take() {
            Some(earlier) => format!("{details}: {earlier}"),
            None => details.to_string(),
        });
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The explanation, without details and location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The OpenCL function that failed, if one did.
    pub fn call(&self) -> Option<&'static str> {
        self.0.call
    }

    /// The code that the driver gave, if it gave one.
    pub fn status(&self) -> Option<Status> {
        self.0.status
    }

    /// What was being done.
    pub fn details(&self) -> Option<&str> {
        self.0.details.as_deref()
    }

    /// Where your program called oclet.
    pub fn location(&self) -> &'static Location<'static> {
        self.0.location
    }

    /// Input that is refused before the driver sees it.
    #[cold]
    #[track_caller]
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn with_call(mut self, call: &'static str, status: Option<Status>) -> Self {
        self.0.call = Some(call);
        self.0.status = status;
        self
    }

    pub(crate) fn with_payload(mut self, payload: impl Any + Send + Sync) -> Self {
        self.0.payload = Some(Box::new(payload));
        self
    }

    pub(crate) fn payload<T: Any>(&self) -> Option<&T> {
        self.0.payload.as_ref()?.downcast_ref()
    }

    pub(crate) fn at(mut self, location: &'static Location<'static>) -> Self {
        self.0.location = location;
        self
    }
}

/// The alternate form, `{:#}`, leaves out the location.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(details) = self.details() {
            write!(f, "{details}: ")?;
        }
        f.write_str(self.message())?;
        if f.alternate() {
            return Ok(());
        }
        let gap = if self.message().contains('\n') { '\n' } else { ' ' };
        write!(f, "{gap}(at {}:{})", self.location().file(), self.location().line())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    #[track_caller]
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}

#[doc(hidden)]
impl From<Failure> for Error {
    #[cold]
    #[track_caller]
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Status { call, code } => Self::from_status(call, code),
            Failure::Null { call } => {
                Self::new(ErrorKind::Driver, format!("{call} reported success but gave nothing"))
                    .with_call(call, None)
            }
            Failure::Missing { call } => {
                let message = format!("needs an OpenCL loader that has {call}; update the loader");
                Self::new(ErrorKind::Unsupported, message).with_call(call, None)
            }
            Failure::NoLoader(reason) => Self::new(ErrorKind::NoDriver, reason),
        }
    }
}
