//! Programs that do not come from source: binaries, SPIR-V, built-in kernels and raw handles.

use std::fmt;
use std::sync::Arc;

use super::options;
use crate::context::ContextCore;
use crate::device::Quirk;
use crate::error::{Error, ErrorKind, Result, ResultExt};
use crate::program::diagnostic::log;
use crate::program::driver;
use crate::program::handle::Raw;
use crate::program::signature::reflect;
use crate::program::source::Unit;
use crate::program::{Origin, Program};
use crate::sys::{self, Owned, cl_context, cl_program};
use crate::types::{Element, as_bytes};
use crate::{Context, Version};

const SPIRV_MAGIC: u32 = 0x0723_0203;
const SPIRV_HEADER_SIZE: usize = 20;

/// Whether to believe what the driver says of the types of parameters.
#[derive(PartialEq)]
enum Types {
    Trusted,
    Ignored,
}

/// Wraps a program that has been built.
fn wrap(core: &Arc<ContextCore>, raw: Raw, types: Types) -> Result<Program> {
    let mut kernels = reflect::read_kernels(core, &raw, &[])?;
    if types == Types::Ignored {
        let parameters = kernels.iter_mut().flat_map(|kernel| &mut kernel.parameters);
        parameters.for_each(|parameter| parameter.type_name.clear());
    }
    let report = log::report(&driver::logs(core, &raw), &Unit::default(), None);
    Program::new(core, raw, &kernels, report, Origin::Foreign)
}

fn build(core: &ContextCore, raw: Raw, options: &str, label: &str) -> Result<Raw> {
    let attempt = driver::build(core, &raw, &driver::with_signatures(core, options))?;
    attempt.into_logs(&Unit::default(), label).map(|_| raw)
}

impl Program {
    /// Loads what [`binaries`](Self::binaries) gave: one for each device of the context.
    ///
    /// Without the source, typedefs stay unresolved, and Intel's driver tells no types at all; see
    /// [`Signature::is_checked`](crate::Signature::is_checked).
    ///
    /// # Safety
    ///
    /// Each binary must be, unchanged, what this driver gave for this kind of device. Drivers crash
    /// on damaged ones, or run them.
    #[track_caller]
    pub unsafe fn from_binaries(
        target: &impl AsRef<Context>,
        binaries: &[impl AsRef<[u8]>],
    ) -> Result<Self> {
        let core = target.as_ref().core();
        // SAFETY: the caller's promise.
        let raw = unsafe { driver::with_binaries(core, binaries) };
        let raw = raw.and_then(|raw| build(core, raw, "", "the binary"));
        raw.and_then(|raw| wrap(core, raw, Types::Trusted)).at_caller()
    }

    /// Starts a program from a SPIR-V module.
    pub fn spirv(module: impl Into<Vec<u8>>) -> SpirvBuilder {
        SpirvBuilder { module: module.into(), constants: Vec::new(), options: Vec::new() }
    }

    /// A program of kernels that every device of the context lists in
    /// [`built_in_kernels`](crate::Device::built_in_kernels).
    #[track_caller]
    pub fn built_in(target: &impl AsRef<Context>, names: &[&str]) -> Result<Self> {
        built_in(target.as_ref().core(), names).at_caller()
    }

    /// The OpenCL handle. It stays valid while this program or a clone of it lives.
    pub fn as_raw(&self) -> cl_program {
        self.0.raw.raw()
    }

    /// Wraps a program that other code has built, and adds a reference to it.
    ///
    /// Arguments are checked only if it was built with `-cl-kernel-arg-info`.
    ///
    /// # Safety
    ///
    /// `raw` must be a live program, and must not be built again while the result lives.
    #[track_caller]
    pub unsafe fn from_raw(target: &impl AsRef<Context>, raw: cl_program) -> Result<Self> {
        if raw.is_null() {
            return Err(Error::invalid("the program's handle is null"));
        }
        let core = target.as_ref().core();
        // SAFETY: the caller's promise.
        adopt(core, Raw::new(core, unsafe { Owned::retain(raw) }?)).at_caller()
    }

    crate::interop::adopt_raw!(Program, cl_program, target: &impl AsRef<Context>);
    crate::interop::into_raw!(Program, cl_program);
}

fn adopt(core: &Arc<ContextCore>, raw: Raw) -> Result<Program> {
    if driver::program_info::<cl_context>(&raw, sys::CL_PROGRAM_CONTEXT)? != core.raw() {
        return Err(Error::invalid("the program belongs to another context; wrap that one first"));
    }
    let is_built = |device| {
        let status = driver::build_info::<i32>(&raw, device, sys::CL_PROGRAM_BUILD_STATUS);
        status.is_ok_and(|status| status == sys::CL_BUILD_SUCCESS)
    };
    if !core.devices().iter().any(is_built) {
        return Err(Error::invalid("the program has not been built; call clBuildProgram first"));
    }
    let il = driver::require(core, Version::V2_1, "")
        .and_then(|()| driver::program_info::<Vec<u8>>(&raw, sys::CL_PROGRAM_IL));
    let has_il = il.is_ok_and(|il| il.len() >= SPIRV_HEADER_SIZE);
    wrap(core, raw, if has_il { Types::Ignored } else { Types::Trusted })
}

fn built_in(core: &Arc<ContextCore>, names: &[&str]) -> Result<Program> {
    if names.is_empty() {
        return Err(Error::invalid("name at least one built-in kernel"));
    }
    for device in core.devices() {
        let listed = device.built_in_kernels()?;
        let offered: Vec<_> = listed.split(';').map(str::trim).filter(|n| !n.is_empty()).collect();
        if let Some(name) = names.iter().find(|name| !offered.contains(name)) {
            let offered = if offered.is_empty() { "none".into() } else { offered.join(", ") };
            let message = format!("{device} has no built-in kernel {name:?}; it has {offered}");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
    }
    let (devices, list) = (driver::device_handles(core), driver::c_string(&names.join(";"))?);
    // SAFETY: the devices are the context's and list these kernels, so they have OpenCL 1.2.
    let handle = unsafe {
        let count = devices.len() as u32;
        sys::clCreateProgramWithBuiltInKernels(core.raw(), count, devices.as_ptr(), list.as_ptr())
    }?;
    let raw = Raw::new(core, handle);
    let raw = match core.has_quirk(Quirk::BuildsBuiltInKernels) {
        true => build(core, raw, "", "the built-in kernels").map_err(|error| {
            error.with_details("PoCL lists these kernels, but its package may lack their code")
        })?,
        false => raw,
    };
    // PoCL 7 does not tell the names of such a program's kernels.
    let kernels = driver::describe_kernels(&raw, names.iter().copied())?;
    Program::new(core, raw, &kernels, Default::default(), Origin::Foreign)
}

/// A SPIR-V module and its settings. Made by [`Program::spirv`].
///
/// SPIR-V does not tell signed from unsigned, so the kernels' signatures are unchecked.
#[derive(Clone)]
#[must_use]
pub struct SpirvBuilder {
    module: Vec<u8>,
    constants: Vec<(u32, Vec<u8>)>,
    options: Vec<String>,
}

impl SpirvBuilder {
    /// Sets the specialisation constant with this `SpecId`. A boolean one takes a `u8`.
    pub fn constant<T: Element>(mut self, id: u32, value: T) -> Self {
        self.constants.push((id, as_bytes(&[value]).to_vec()));
        self
    }

    /// Adds options, as [`ProgramBuilder::option`](crate::ProgramBuilder::option) does.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Builds the module for every device of a [`Context`], or of a [`Queue`](crate::Queue)'s.
    ///
    /// # Safety
    ///
    /// The module must be valid SPIR-V for OpenCL. Only its header is checked, and drivers crash on
    /// damaged modules.
    #[track_caller]
    pub unsafe fn build(&self, target: &impl AsRef<Context>) -> Result<Program> {
        let core = target.as_ref().core();
        let options = self.check(core).at_caller()?;
        let (start, len) = (self.module.as_ptr().cast(), self.module.len());
        // SAFETY: the devices take SPIR-V, and the caller vouches for these `len` bytes.
        let raw = Raw::new(core, unsafe { sys::clCreateProgramWithIL(core.raw(), start, len) }?);
        for (id, value) in &self.constants {
            let (size, start) = (value.len(), value.as_ptr().cast());
            // SAFETY: the devices have OpenCL 2.2, and the value has `size` bytes.
            let result =
                unsafe { sys::clSetProgramSpecializationConstant(raw.raw(), *id, size, start) };
            if let Err(failure) = result {
                let details = format!("specialisation constant {id}, given {size} bytes");
                return Err(Error::from(failure).with_details(details));
            }
        }
        let raw = build(core, raw, &options, "the SPIR-V module");
        raw.and_then(|raw| wrap(core, raw, Types::Ignored)).at_caller()
    }

    /// Checks all that can be checked without the driver, and returns the options.
    fn check(&self, core: &ContextCore) -> Result<String> {
        let magic = self.module.first_chunk().map(|word| u32::from_ne_bytes(*word));
        let len = self.module.len();
        if magic != Some(SPIRV_MAGIC) || len <= SPIRV_HEADER_SIZE || !len.is_multiple_of(4) {
            return Err(Error::invalid(format!(
                "these {len} bytes are not a SPIR-V module, which is whole 32-bit words that \
                 start with {SPIRV_MAGIC:#010x}"
            )));
        }
        driver::require(core, Version::V2_1, "SPIR-V")?;
        for device in core.devices() {
            if !device.il_version().is_ok_and(|listed| listed.contains("SPIR-V")) {
                let message = format!("{device} does not take SPIR-V; build from source instead");
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        }
        if !self.constants.is_empty() {
            driver::require(core, Version::V2_2, "a specialisation constant")?;
        }
        options::parse(&self.options, None)
    }
}

impl fmt::Debug for SpirvBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpirvBuilder")
            .field("len", &self.module.len())
            .field("constants", &self.constants)
            .field("options", &self.options)
            .finish()
    }
}
