//! The local size that the driver would choose.

use std::ffi::c_void;
use std::ptr;

use super::{Extent, Kernel, NdRange};
use crate::{Error, ErrorKind, Queue, Result, Status, Version, sys};

const EXTENSION: &str = "cl_khr_suggested_local_work_size";
const FUNCTION: &str = "clGetKernelSuggestedLocalWorkSizeKHR";

type Suggest = unsafe extern "system" fn(
    sys::cl_command_queue,
    sys::cl_kernel,
    u32,
    *const usize,
    *const usize,
    *mut usize,
) -> i32;

/// Refuses a device that cannot be asked.
pub(super) fn require(queue: &Queue) -> Result<()> {
    let device = queue.device();
    if device.has_extension(EXTENSION) || device.require(Version::V3_1, "").is_ok() {
        return Ok(());
    }
    let message = format!(
        "a suggested local size needs OpenCL 3.1 or {EXTENSION}, which {device} lacks; \
         NdRange::cover chooses one on any device"
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// # Safety
///
/// `require` has passed, it is our turn, and the kernel's arguments are set and live.
pub(super) unsafe fn ask(kernel: &Kernel, queue: &Queue, range: &NdRange) -> Result<Extent> {
    let (device, global) = (queue.device(), range.global.values.as_ptr());
    let offset = range.offset.as_ref().map_or(ptr::null(), |offset| offset.values.as_ptr());
    let (queue, kernel, dimensions) = (queue.as_raw(), kernel.as_raw(), range.global.dimensions);
    let mut values = [1; 3];
    // Most loaders are older than the core function, so the extension's comes first.
    let extension = match device.has_extension(EXTENSION) {
        true => device.platform().extension_function(FUNCTION)?,
        false => None,
    };
    let (count, answer) = (dimensions as u32, values.as_mut_ptr());
    // SAFETY: the function has the type that the extension gives it, and each list has three values.
    unsafe {
        match extension {
            Some(address) => {
                let suggest = std::mem::transmute::<*mut c_void, Suggest>(address.as_ptr());
                Status::check(FUNCTION, suggest(queue, kernel, count, offset, global, answer))?;
            }
            None => sys::clGetKernelSuggestedLocalWorkSize(
                queue, kernel, count, offset, global, answer,
            )?,
        }
    }
    Ok(Extent { values, dimensions })
}
