//! The OpenCL calls of a build.

use std::ffi::{CStr, CString};
use std::ptr;

use super::build::parameterless;
use super::cache::{Reader, Writer};
use super::diagnostic::log;
use super::handle::{Raw, building};
use super::source::Unit;
use super::{Diagnostic, Severity};
use crate::context::ContextCore;
use crate::error::{Error, ErrorKind, Result, Status};
use crate::info::{self, Decode};
use crate::sys::{self, Failure, Owned, cl_device_id, kind};
use crate::{Device, Version};

pub(super) fn device_handles(core: &ContextCore) -> Vec<cl_device_id> {
    core.devices().iter().map(Device::as_raw).collect()
}

pub(super) fn require(core: &ContextCore, version: Version, feature: &str) -> Result<()> {
    core.devices().iter().try_for_each(|device| device.require(version, feature))
}

/// The options with the one that makes the driver keep the kernels' signatures.
pub(super) fn with_signatures(core: &ContextCore, options: &str) -> String {
    match require(core, Version::V1_2, "") {
        Ok(()) => format!("-cl-kernel-arg-info {options}").trim_end().into(),
        Err(_) => options.into(),
    }
}

pub(super) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::invalid(format!("{text:?} has a NUL character")))
}

pub(super) fn with_source(core: &ContextCore, unit: &Unit) -> Result<Raw> {
    let (text, len) = (unit.text().as_ptr().cast(), unit.text().len());
    // SAFETY: one string of `len` bytes, and a unit is never empty.
    Ok(Raw::new(core, unsafe { sys::clCreateProgramWithSource(core.raw(), 1, &text, &len) }?))
}

/// # Safety
///
/// Each binary is, unchanged, what the driver gave for the device at the same position.
pub(super) unsafe fn with_binaries(
    core: &ContextCore,
    binaries: &[impl AsRef<[u8]>],
) -> Result<Raw> {
    let devices = device_handles(core);
    let binaries: Vec<&[u8]> = binaries.iter().map(AsRef::as_ref).collect();
    if binaries.len() != devices.len() || binaries.iter().any(|binary| binary.is_empty()) {
        let sizes: Vec<_> = binaries.iter().map(|binary| binary.len()).collect();
        return Err(Error::invalid(format!(
            "a program needs one binary for each of the context's {} devices, \
             but got binaries of {sizes:?} bytes",
            devices.len()
        )));
    }
    let (starts, lens): (Vec<_>, Vec<_>) = binaries.iter().map(|b| (b.as_ptr(), b.len())).unzip();
    // SAFETY: the three arrays have one entry for each device, and the caller vouches for the bytes.
    let handle = unsafe {
        sys::clCreateProgramWithBinary(
            core.raw(),
            devices.len() as u32,
            devices.as_ptr(),
            lens.as_ptr(),
            starts.as_ptr(),
            ptr::null_mut(),
        )
    }?;
    Ok(Raw::new(core, handle))
}

/// What a call to the compiler or the linker gave.
pub(super) struct Attempt {
    pub(super) result: Result<(), Failure>,
    /// One for each device.
    pub(super) logs: Vec<String>,
    pub(super) options: String,
}

impl Attempt {
    /// The logs, or the error with its diagnostics.
    pub(super) fn into_logs(self, unit: &Unit, label: &str) -> Result<Vec<String>> {
        let Err(failure) = self.result else { return Ok(self.logs) };
        let Failure::Status { call, code } = failure else { return Err(failure.into()) };
        let refusal = || format!("the driver refused one of the options '{}'", self.options);
        let reason = match code {
            _ if self.logs.iter().any(|log| log.contains(log::MESA_REFUSAL)) => refusal(),
            sys::CL_BUILD_PROGRAM_FAILURE
            | sys::CL_COMPILE_PROGRAM_FAILURE
            | sys::CL_LINK_PROGRAM_FAILURE => format!("{call} failed, and its log gives no reason"),
            sys::CL_INVALID_BUILD_OPTIONS
            | sys::CL_INVALID_COMPILER_OPTIONS
            | sys::CL_INVALID_LINKER_OPTIONS => refusal(),
            _ => return Err(Error::from(failure).with_details(label)),
        };
        let mut report = log::report(&self.logs, unit, Some(&reason));
        if parameterless::is_in(&report.log) {
            report.diagnostics.push(Diagnostic::new(Severity::Note, parameterless::ADVICE.into()));
        }
        Err(report.into_error(label).with_call(call, Some(Status::from(code))))
    }
}

/// Builds a program that no other thread has yet.
pub(super) fn build(core: &ContextCore, program: &Raw, options: &str) -> Result<Attempt> {
    let text = c_string(options)?;
    let (all, none) = (ptr::null(), ptr::null_mut());
    // SAFETY: the options have been checked or vouched for, and without a callback the call blocks.
    let result = building(core, || unsafe {
        sys::clBuildProgram(program.raw(), 0, all, text.as_ptr(), None, none)
    });
    Ok(Attempt { result, logs: logs(core, program), options: options.into() })
}

pub(super) fn build_info<T: Decode>(program: &Raw, device: &Device, name: u32) -> Result<T> {
    // SAFETY: both handles are live, and `get` passes valid pointers.
    info::get(|size, value, size_ret| unsafe {
        sys::clGetProgramBuildInfo(program.raw(), device.as_raw(), name, size, value, size_ret)
    })
}

pub(super) fn logs(core: &ContextCore, program: &Raw) -> Vec<String> {
    let log = |device| {
        let bytes: Vec<u8> = build_info(program, device, sys::CL_PROGRAM_BUILD_LOG).ok()?;
        Some(String::from_utf8_lossy(&bytes).replace('\0', ""))
    };
    core.devices().iter().map(|device| log(device).unwrap_or_default()).collect()
}

/// Any query but `CL_PROGRAM_BINARIES`.
pub(super) fn program_info<T: Decode>(program: &Raw, name: u32) -> Result<T> {
    // SAFETY: the handle is live, `get` passes valid pointers, and the query only writes to them.
    info::get(|size, value, size_ret| unsafe {
        sys::clGetProgramInfo(program.raw(), name, size, value, size_ret)
    })
}

/// The binary for each device of the context, in the context's order.
pub(super) fn binaries(core: &ContextCore, program: &Raw) -> Result<Vec<Vec<u8>>> {
    let sizes: Vec<usize> = program_info(program, sys::CL_PROGRAM_BINARY_SIZES)?;
    let mut binaries = Vec::new();
    for size in sizes {
        let mut binary = Vec::new();
        if binary.try_reserve_exact(size).is_err() {
            let message = format!("no memory for a program binary of {size} bytes");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        binary.resize(size, 0);
        binaries.push(binary);
    }
    let start = |binary: &mut Vec<u8>| match binary.is_empty() {
        true => ptr::null_mut(),
        false => binary.as_mut_ptr(),
    };
    let mut starts: Vec<*mut u8> = binaries.iter_mut().map(start).collect();
    let (size, value) = (size_of_val(&starts[..]), starts.as_mut_ptr().cast());
    // SAFETY: each pointer is null or has room for the size that the driver just gave.
    unsafe {
        sys::clGetProgramInfo(program.raw(), sys::CL_PROGRAM_BINARIES, size, value, ptr::null_mut())
    }?;
    let order: Vec<cl_device_id> = program_info(program, sys::CL_PROGRAM_DEVICES)?;
    // PoCL keeps one binary for all the sub-devices of a device, under that device's handle.
    let binary_of = |device: &Device| {
        let index = order.iter().position(|&handle| handle == device.as_raw()).unwrap_or(0);
        binaries.get(index).cloned().unwrap_or_default()
    };
    Ok(core.devices().iter().map(binary_of).collect())
}

pub(super) fn create_kernel(program: &Raw, name: &CStr) -> Result<Owned<kind::Kernel>> {
    // SAFETY: the handle is live, and the name ends with a NUL.
    Ok(unsafe { sys::clCreateKernel(program.raw(), name.as_ptr()) }?)
}

/// What the driver says of a kernel, before typedefs are resolved.
#[derive(Clone, Debug)]
pub(super) struct RawKernel {
    /// The driver's name for it.
    pub(super) symbol: String,
    /// The user's name for it.
    pub(super) name: String,
    pub(super) parameters: Vec<RawParameter>,
}

/// Without a type name, nothing is known of the parameter.
#[derive(Clone, Debug, Default)]
pub(super) struct RawParameter {
    pub(super) name: String,
    pub(super) type_name: String,
    pub(super) space: u32,
    pub(super) access: u32,
    pub(super) qualifiers: u64,
}

impl RawKernel {
    pub(super) fn write(&self, fields: &mut Writer) {
        fields.bytes(&self.symbol);
        fields.bytes(&self.name);
        fields.list(&self.parameters, |fields, parameter| {
            fields.bytes(&parameter.name);
            fields.bytes(&parameter.type_name);
            fields.number(parameter.space.into());
            fields.number(parameter.access.into());
            fields.number(parameter.qualifiers);
        });
    }

    pub(super) fn read(fields: &mut Reader) -> Option<Self> {
        let (symbol, name) = (fields.text()?, fields.text()?);
        let parameters = fields.list(|fields| {
            Some(RawParameter {
                name: fields.text()?,
                type_name: fields.text()?,
                space: fields.number()?.try_into().ok()?,
                access: fields.number()?.try_into().ok()?,
                qualifiers: fields.number()?,
            })
        })?;
        Some(Self { symbol, name, parameters })
    }
}

/// No device takes more parameters than this, so a larger count is a driver's mistake.
const MAX_PARAMETERS: u32 = 1 << 16;

/// The kernels of a built program whose names pass `is_wanted`.
pub(super) fn kernels(
    core: &ContextCore,
    program: &Raw,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<RawKernel>> {
    require(core, Version::V1_2, "listing a program's kernels")?;
    // Asking an empty program for names fails on Intel and crashes NVIDIA.
    if program_info::<usize>(program, sys::CL_PROGRAM_NUM_KERNELS)? == 0 {
        return Ok(Vec::new());
    }
    let names: String = program_info(program, sys::CL_PROGRAM_KERNEL_NAMES)?;
    let names = names.split(';').map(str::trim).filter(|name| !name.is_empty() && is_wanted(name));
    describe_kernels(program, names)
}

pub(super) fn describe_kernels<'a>(
    program: &Raw,
    names: impl Iterator<Item = &'a str>,
) -> Result<Vec<RawKernel>> {
    let describe = |name: &str| {
        let kernel = create_kernel(program, &c_string(name)?).map_err(|error| {
            // Oclgrind links a kernel only now, and denies having one that does not link.
            if error.status() != Some(Status::INVALID_KERNEL_NAME) {
                return error;
            }
            let message = "the driver compiled it but cannot load it; \
                           it may call a function that has no body";
            Error::new(ErrorKind::Build, message).with_call("clCreateKernel", error.status())
        })?;
        // SAFETY: the handle is live, and `get` passes valid pointers.
        let count: u32 = info::get(|size, value, size_ret| unsafe {
            sys::clGetKernelInfo(kernel.raw(), sys::CL_KERNEL_NUM_ARGS, size, value, size_ret)
        })?;
        if count > MAX_PARAMETERS {
            let message = format!("the driver says that it has {count} parameters");
            return Err(Error::new(ErrorKind::Driver, message));
        }
        let parameters =
            (0..count).map(|index| parameter(&kernel, index)).collect::<Result<_>>()?;
        Ok(RawKernel { symbol: name.into(), name: name.into(), parameters })
    };
    names.map(|name| describe(name).map_err(|e| e.with_details(format!("kernel {name}")))).collect()
}

fn parameter(kernel: &Owned<kind::Kernel>, index: u32) -> Result<RawParameter> {
    /// `None` if the driver does not know. A failure must not turn the checks off unnoticed.
    fn ask<T: Decode>(kernel: &Owned<kind::Kernel>, index: u32, name: u32) -> Result<Option<T>> {
        const UNKNOWN: [Status; 2] = [Status::KERNEL_ARG_INFO_NOT_AVAILABLE, Status::INVALID_VALUE];
        // SAFETY: the handle is live, the platform has OpenCL 1.2, and `get` passes valid pointers.
        let call = |size, value, size_ret| unsafe {
            sys::clGetKernelArgInfo(kernel.raw(), index, name, size, value, size_ret)
        };
        match info::get(call) {
            Err(error) if error.status().is_some_and(|s| UNKNOWN.contains(&s)) => Ok(None),
            answer => answer.map(Some),
        }
    }
    let name = ask(kernel, index, sys::CL_KERNEL_ARG_NAME)?;
    let name = name.filter(|name: &String| !name.is_empty()).unwrap_or(format!("arg{index}"));
    let (Some(type_name), Some(space), Some(access), Some(qualifiers)) = (
        ask(kernel, index, sys::CL_KERNEL_ARG_TYPE_NAME)?,
        ask(kernel, index, sys::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?,
        ask(kernel, index, sys::CL_KERNEL_ARG_ACCESS_QUALIFIER)?,
        ask(kernel, index, sys::CL_KERNEL_ARG_TYPE_QUALIFIER)?,
    ) else {
        return Ok(RawParameter { name, ..RawParameter::default() });
    };
    Ok(RawParameter { name, type_name, space, access, qualifiers })
}
