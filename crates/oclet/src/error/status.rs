//! OpenCL's status codes.

use std::fmt;
use std::str::FromStr;

use super::table::{ROWS, Row};
use super::{Error, Result};

/// A status code of OpenCL. Codes that oclet does not know keep their number.
///
/// It parses from `-54`, `54`, `CL_INVALID_WORK_GROUP_SIZE` or `invalid_work_group_size`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Status(pub(super) i32);

impl Status {
    /// The number.
    pub const fn code(self) -> i32 {
        self.0
    }

    /// The name in C, such as `CL_INVALID_VALUE`.
    pub fn name(self) -> Option<&'static str> {
        self.row().map(|row| row.name)
    }

    /// What usually causes it.
    pub fn causes(self) -> Option<&'static str> {
        self.row().map(|row| row.causes)
    }

    /// What usually cures it.
    pub fn fix(self) -> Option<&'static str> {
        self.row().map(|row| row.fix)
    }

    /// Checks the code that a raw call returned.
    #[track_caller]
    pub fn check(call: &'static str, code: i32) -> Result<()> {
        if code == Self::SUCCESS.0 { Ok(()) } else { Err(Error::from_status(call, code)) }
    }

    /// Makes a raw call that writes its code through a parameter, and checks that code.
    ///
    /// ```
    /// # use oclet::Status;
    /// # fn clCreateThing(code: &mut i32) -> usize { *code = -6; 0 }
    /// let error = Status::check_out("clCreateThing", |code| clCreateThing(code)).unwrap_err();
    /// assert_eq!(error.status(), Some(Status::OUT_OF_HOST_MEMORY));
    /// ```
    #[track_caller]
    pub fn check_out<T>(call: &'static str, make: impl FnOnce(&mut i32) -> T) -> Result<T> {
        let mut code = Self::SUCCESS.0;
        let value = make(&mut code);
        Self::check(call, code).map(|()| value)
    }

    fn row(self) -> Option<&'static Row> {
        ROWS.iter().find(|row| row.status == self)
    }
}

impl From<i32> for Status {
    fn from(code: i32) -> Self {
        Self(code)
    }
}

impl FromStr for Status {
    type Err = Error;

    #[track_caller]
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Ok(code) = text.parse::<i32>() {
            return Ok(Self(code.min(code.wrapping_neg())));
        }
        let name = text.to_ascii_uppercase().replace('-', "_");
        match ROWS.iter().find(|row| row.name == name || row.name["CL_".len()..] == name) {
            Some(row) => Ok(row.status),
            None => Err(Error::invalid(format!(
                "{text:?} is not an OpenCL status; give a code such as -54 or a name such as \
                 CL_INVALID_WORK_GROUP_SIZE"
            ))),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name().unwrap_or("unknown status"), self.0)
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
