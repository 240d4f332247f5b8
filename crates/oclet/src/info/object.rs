//! What platforms and devices have in common.

use std::ffi::c_void;
use std::{fmt, ptr};

use super::Version;
use crate::sys::Failure;
use crate::{Error, ErrorKind, Result};

/// No machine has more platforms, or devices on a platform; a larger count is a driver's mistake.
const MAX_HANDLES: u32 = 1 << 16;

/// The handle of a platform or a device.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Handle(pub(crate) *mut c_void);

// SAFETY: every OpenCL call on a platform or a device is thread-safe.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

/// Counts and then fetches handles through `call(room, handles, count)`.
#[track_caller]
pub(crate) fn list_handles(
    function: &'static str,
    mut call: impl FnMut(u32, *mut *mut c_void, *mut u32) -> Result<(), Failure>,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    call(0, ptr::null_mut(), &mut count)?;
    if count > MAX_HANDLES {
        let message = format!("{function} counts {count}, more than the limit of {MAX_HANDLES}");
        return Err(Error::new(ErrorKind::Driver, message).with_call(function, None));
    }
    let mut handles = vec![ptr::null_mut(); count as usize];
    if count > 0 {
        call(count, handles.as_mut_ptr(), &mut count)?;
    }
    handles.retain(|handle| !handle.is_null());
    Ok(handles)
}

/// Whether a list of extensions has this one.
pub(crate) fn lists(extensions: &str, name: &str) -> bool {
    extensions.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(name))
}

/// Refuses a feature that `owner`, which has the version `actual`, is too old for.
#[track_caller]
pub(crate) fn require(
    needed: Version,
    feature: &str,
    actual: Version,
    owner: impl fmt::Display,
) -> Result<()> {
    if actual >= needed {
        return Ok(());
    }
    let (needed, actual) = (needed.opencl_name(), actual.opencl_name());
    Err(Error::new(
        ErrorKind::Unsupported,
        format!("{feature} needs {needed}; {owner} has {actual}"),
    ))
}
