//! OpenCL failures as values.

use std::fmt;
use std::panic::Location;

use super::{Error, ErrorKind, Result};

/// An answer, or the reason why OpenCL gave none. Made by [`ResultExt::maybe`].
#[derive(Debug)]
pub enum Maybe<T> {
    /// The answer.
    Value(T),
    /// The driver refused, or the device lacks the feature.
    Failed(Error),
}

impl<T> Maybe<T> {
    /// The answer, if there is one.
    pub fn ok(self) -> Option<T> {
        match self {
            Self::Value(value) => Some(value),
            Self::Failed(_) => None,
        }
    }
}

impl<T: fmt::Display> fmt::Display for Maybe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Failed(error) => match error.status() {
                Some(status) => write!(f, "<{status}>"),
                None => write!(f, "<{}>", error.message()),
            },
        }
    }
}

/// Methods on oclet's [`Result`].
pub trait ResultExt<T>: sealed::Sealed {
    /// Turns an OpenCL failure or a missing feature into a value, and lets other errors pass.
    ///
    /// ```
    /// use oclet::{Error, ErrorKind, ResultExt};
    ///
    /// let refused: oclet::Result<u32> = Err(Error::from_status("clGetDeviceInfo", -30));
    /// assert_eq!(refused.maybe()?.to_string(), "<CL_INVALID_VALUE (-30)>");
    ///
    /// let unrelated: oclet::Result<u32> = Err(Error::new(ErrorKind::Io, "disk full"));
    /// assert!(unrelated.maybe().is_err());
    /// # oclet::Result::<()>::Ok(())
    /// ```
    fn maybe(self) -> Result<Maybe<T>>;

    /// Moves an error's location to the caller. In a `#[track_caller]` function this restores the
    /// user's line after a closure or another thread has lost it.
    #[track_caller]
    fn at_caller(self) -> Result<T>;
}

impl<T> ResultExt<T> for Result<T> {
    fn maybe(self) -> Result<Maybe<T>> {
        match self {
            Ok(value) => Ok(Maybe::Value(value)),
            Err(error) if error.call().is_some() || error.kind() == ErrorKind::Unsupported => {
                Ok(Maybe::Failed(error))
            }
            Err(error) => Err(error),
        }
    }

    #[inline]
    fn at_caller(self) -> Self {
        let location = Location::caller();
        self.map_err(|error| error.at(location))
    }
}

mod sealed {
    pub trait Sealed {}
    impl<T> Sealed for super::Result<T> {}
}
