//! Separate compiling and linking.

use std::sync::Arc;
use std::{fmt, ptr};

use super::{Compilation, options};
use crate::context::ContextCore;
use crate::device::Quirk;
use crate::error::{Error, Result, ResultExt};
use crate::program::diagnostic::{Diagnostic, Report, log};
use crate::program::driver::{self, Attempt};
use crate::program::handle::{Raw, building};
use crate::program::signature::reflect;
use crate::program::source::Unit;
use crate::program::{Origin, Program};
use crate::sys::{self, Failure, Owned};
use crate::{Context, Version};

/// Compiled code that has yet to be linked: one object, or a library of them.
///
/// [`ProgramBuilder::compile`](crate::ProgramBuilder::compile) makes one, and [`Program::link`]
/// takes them.
#[derive(Clone)]
pub struct ProgramObject {
    raw: Arc<Raw>,
    core: Arc<ContextCore>,
    parts: Vec<Part>,
    report: Report,
}

/// One compiled unit. Its compilation is kept so that its types can be probed.
#[derive(Clone)]
pub(in crate::program) struct Part {
    raw: Arc<Raw>,
    pub(in crate::program) compilation: Option<Arc<Compilation>>,
}

impl ProgramObject {
    fn single(
        core: &Arc<ContextCore>,
        raw: Raw,
        compilation: Option<Arc<Compilation>>,
        report: Report,
    ) -> Self {
        let raw = Arc::new(raw);
        Self {
            parts: vec![Part { raw: raw.clone(), compilation }],
            raw,
            core: core.clone(),
            report,
        }
    }

    /// Links objects into a library, which can be linked again.
    #[track_caller]
    pub fn library(objects: &[&Self]) -> Result<Self> {
        link_objects(objects, "-create-library").at_caller()
    }

    /// Loads what [`binaries`](Self::binaries) gave.
    ///
    /// # Safety
    ///
    /// As for [`Program::from_binaries`].
    #[track_caller]
    pub unsafe fn from_binaries(
        target: &impl AsRef<Context>,
        binaries: &[impl AsRef<[u8]>],
    ) -> Result<Self> {
        let core = target.as_ref().core();
        // SAFETY: the caller's promise.
        let raw = unsafe { driver::with_binaries(core, binaries) }.at_caller()?;
        Ok(Self::single(core, raw, None, Report::default()))
    }

    /// The driver's binary for each device of the context.
    #[track_caller]
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        driver::binaries(&self.core, &self.raw).at_caller()
    }

    /// The OpenCL handle. It stays valid while this object or a clone of it lives.
    pub fn as_raw(&self) -> sys::cl_program {
        self.raw.raw()
    }

    /// The compiler's warnings.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.report.diagnostics
    }

    /// The log as the driver wrote it.
    pub fn build_log(&self) -> &str {
        &self.report.log
    }
}

impl fmt::Debug for ProgramObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ProgramObject").field(&label(&self.parts)).finish()
    }
}

impl Program {
    /// Links objects and libraries of one context. `options` are the linker's, and may be empty.
    #[track_caller]
    pub fn link(objects: &[&ProgramObject], options: &str) -> Result<Self> {
        let link = || {
            let linked = link_objects(objects, &options::parse(&[options.into()], None)?)?;
            let ProgramObject { raw, core, parts, report } = linked;
            let origin = Origin::Linked(parts);
            let kernels = reflect::read_kernels(&core, &raw, &origin.units())?;
            // SAFETY: `raw` keeps the program alive.
            let raw = Raw::new(&core, unsafe { Owned::retain(raw.raw()) }?);
            Self::new(&core, raw, &kernels, report, origin)
        };
        link().at_caller()
    }
}

fn label(parts: &[Part]) -> String {
    let label =
        |part: &Part| part.compilation.as_ref().map_or("a binary", |r| &r.unit.label).to_owned();
    parts.iter().map(label).collect::<Vec<_>>().join(", ")
}

pub(in crate::program) fn compile(
    core: &Arc<ContextCore>,
    compilation: &Arc<Compilation>,
) -> Result<ProgramObject> {
    let (raw, attempt) = compile_unit(core, &compilation.unit, &compilation.options)?;
    let logs = attempt.into_logs(&compilation.unit, &compilation.unit.label)?;
    let report = log::report(&logs, &compilation.unit, None);
    Ok(ProgramObject::single(core, raw, Some(compilation.clone()), report))
}

fn compile_unit(core: &ContextCore, unit: &Unit, options: &str) -> Result<(Raw, Attempt)> {
    driver::require(core, Version::V1_2, "separate compiling")?;
    let raw = driver::with_source(core, unit)?;
    let options = driver::with_signatures(core, options);
    let text = driver::c_string(&options)?;
    let (all, headers, names) = (ptr::null(), ptr::null(), ptr::null());
    // SAFETY: the options have been checked or vouched for, there are no headers, and without a
    // callback the call blocks.
    let result = building(core, || unsafe {
        let none = ptr::null_mut();
        sys::clCompileProgram(raw.raw(), 0, all, text.as_ptr(), 0, headers, names, None, none)
    });
    let logs = driver::logs(core, &raw);
    Ok((raw, Attempt { result, logs, options }))
}

fn link_objects(objects: &[&ProgramObject], options: &str) -> Result<ProgramObject> {
    let Some(ProgramObject { core, .. }) = objects.first() else {
        return Err(Error::invalid("there is nothing to link; give at least one object"));
    };
    if let Some(index) = objects.iter().position(|object| object.core.raw() != core.raw()) {
        let message = format!("objects 0 and {index} belong to different contexts");
        return Err(Error::invalid(message));
    }
    let parts: Vec<_> = objects.iter().flat_map(|object| object.parts.clone()).collect();
    let inputs: Vec<&Raw> = objects.iter().map(|object| &*object.raw).collect();
    let (raw, logs) = link(core, &inputs, options, &label(&parts))?;
    let mut report = Report::default();
    for object in objects {
        report.log += &object.report.log;
        report.diagnostics.extend_from_slice(&object.report.diagnostics);
    }
    report.log += &logs.concat();
    Ok(ProgramObject { raw: Arc::new(raw), core: core.clone(), parts, report })
}

fn link(
    core: &ContextCore,
    inputs: &[&Raw],
    options: &str,
    label: &str,
) -> Result<(Raw, Vec<String>)> {
    driver::require(core, Version::V1_2, "linking")?;
    let options = match core.has_quirk(Quirk::LinkerDropsSignatures) {
        true => driver::with_signatures(core, options),
        false => options.into(),
    };
    let text = driver::c_string(&options)?;
    let inputs: Vec<_> = inputs.iter().map(|input| input.raw()).collect();
    let devices = driver::device_handles(core);
    let mut code = sys::CL_SUCCESS;
    // SAFETY: the arrays hold live handles of this context, the options have been checked, and
    // without a callback the call blocks. A failed link may return a program too, for its log.
    let handle = building(core, || unsafe {
        let raw = sys::clLinkProgram(
            core.raw(),
            devices.len() as u32,
            devices.as_ptr(),
            text.as_ptr(),
            inputs.len() as u32,
            inputs.as_ptr(),
            None,
            ptr::null_mut(),
            &mut code,
        );
        raw.map(|raw| (!raw.is_null()).then(|| Owned::adopt(raw)))
    })?;
    let raw = handle.map(|handle| Raw::new(core, handle));
    let call = "clLinkProgram";
    let result = if code == sys::CL_SUCCESS { Ok(()) } else { Err(Failure::Status { call, code }) };
    let logs = raw.as_ref().map(|raw| driver::logs(core, raw)).unwrap_or_default();
    let logs = Attempt { result, logs, options }.into_logs(&Unit::default(), label)?;
    Ok((raw.ok_or(Failure::Null { call })?, logs))
}

/// Links the parts again, with `unit` in place of the one at `index`. If it does not compile, this
/// is that attempt.
pub(in crate::program) fn relink(
    core: &ContextCore,
    parts: &[Part],
    index: usize,
    unit: &Unit,
    options: &str,
) -> Result<(Raw, Attempt)> {
    let (object, attempt) = compile_unit(core, unit, options)?;
    if attempt.result.is_err() {
        return Ok((object, attempt));
    }
    let mut inputs: Vec<&Raw> = parts.iter().map(|part| &*part.raw).collect();
    inputs[index] = &object;
    Ok((link(core, &inputs, "", &label(parts))?.0, attempt))
}
