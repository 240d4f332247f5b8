//! Programs: sources, builds, diagnostics, signatures and the cache.

mod build;
mod cache;
mod diagnostic;
mod driver;
mod handle;
mod probe;
mod queries;
mod signature;
mod source;
mod structs;
#[cfg(test)]
mod tests;

use std::ffi::CString;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

pub use build::builder::ProgramBuilder;
pub use build::foreign::SpirvBuilder;
pub use build::link::ProgramObject;
pub use build::options::DefineValue;
pub use cache::{CacheEntry, ProgramCache};
pub use diagnostic::{Diagnostic, Severity};
pub use queries::{BinaryType, BuildStatus};
pub use signature::{DataType, Parameter, ParameterKind, Signature};
pub use structs::{DeviceField, DeviceStruct};

use crate::context::{Context, ContextCore};
use crate::error::{Error, ErrorKind, Result, ResultExt};
use crate::queue::Usage;
use crate::sys::{Owned, kind};
use build::{Compilation, link};
use diagnostic::{Report, log};
use driver::RawKernel;
use handle::Raw;
use probe::outline::Outline;
use signature::reflect;
use source::Unit;
use structs::check;

/// Built kernels, for every device of one context. Clones share them.
///
/// ```
/// use oclet::{Device, Program, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let program = Program::builder()
///     .header("real.h", "typedef float real;")
///     .source("scale.cl", r#"
///         #include "real.h"
///         kernel void scale(global real* x) { x[get_global_id(0)] *= FACTOR; }
///     "#)
///     .define("FACTOR", 2.0f32)
///     .build(&queue)?;
///
/// let scale = &program.signatures()[0];
/// assert_eq!(scale.to_string(), "kernel void scale(global real* x)");
/// assert_eq!(scale.parameters()[0].resolved(), "float*");
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Program(Arc<Inner>);

struct Inner {
    raw: Raw,
    core: Arc<ContextCore>,
    signatures: Vec<Signature>,
    /// The driver's name for each kernel.
    symbols: Vec<CString>,
    report: Report,
    origin: Origin,
    outline: Outline,
    verdicts: Mutex<Vec<check::Verdict>>,
}

/// Where a program came from, which decides how its types can be probed.
enum Origin {
    /// Probes follow the text of `probed`, which differs only after the detour for kernels
    /// without parameters.
    Source {
        compilation: Arc<Compilation>,
        probed: Arc<Compilation>,
        is_cached: bool,
    },
    Linked(Vec<link::Part>),
    Foreign,
}

impl Origin {
    fn units(&self) -> Vec<&Unit> {
        match self {
            Self::Source { compilation, .. } => vec![&compilation.unit],
            Self::Linked(parts) => {
                parts.iter().filter_map(|part| Some(&part.compilation.as_ref()?.unit)).collect()
            }
            Self::Foreign => Vec::new(),
        }
    }
}

impl Program {
    /// Starts a program from OpenCL C.
    pub fn builder() -> ProgramBuilder {
        ProgramBuilder::new()
    }

    fn new(
        core: &Arc<ContextCore>,
        raw: Raw,
        kernels: &[RawKernel],
        report: Report,
        origin: Origin,
    ) -> Result<Self> {
        let symbols = kernels.iter().map(|kernel| driver::c_string(&kernel.symbol));
        let outline = Outline::default();
        Ok(Self(Arc::new(Inner {
            raw,
            core: core.clone(),
            signatures: reflect::signatures(core, &origin, kernels, &outline)?,
            symbols: symbols.collect::<Result<_>>()?,
            report,
            origin,
            outline,
            verdicts: Mutex::default(),
        })))
    }

    /// Its kernels, in the order of the source (`CL_PROGRAM_KERNEL_NAMES`, `CL_PROGRAM_NUM_KERNELS`).
    pub fn signatures(&self) -> &[Signature] {
        &self.0.signatures
    }

    /// The signature of one kernel. If there is none of that name, the error suggests the nearest.
    #[track_caller]
    pub fn signature(&self, name: &str) -> Result<&Signature> {
        Ok(&self.0.signatures[self.position(name)?])
    }

    /// The compiler's warnings, also when the program came from the cache.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.report.diagnostics
    }

    /// The log as the driver wrote it when it compiled the program (`CL_PROGRAM_BUILD_LOG`).
    pub fn build_log(&self) -> &str {
        &self.0.report.log
    }

    /// Reads what another tool says about the [`source`](Self::source) that the driver got, in lines
    /// such as `file:line:column: error: message`, and leads each back to your own files.
    pub fn parse_log(&self, log: &str) -> Vec<Diagnostic> {
        let nothing = Unit::default();
        log::diagnose(log, self.0.origin.units().first().unwrap_or(&&nothing))
    }

    /// The files that it includes through a macro, as in `#include HEADER(gain)`, by the paths at
    /// which they were found. [`kernels!`](crate::kernels) may need a `#[header]` for each.
    pub fn computed_headers(&self) -> Vec<&Path> {
        let units = self.0.origin.units().into_iter();
        units.flat_map(|unit| &unit.computed_headers).map(AsRef::as_ref).collect()
    }

    /// Whether it was found in the [`ProgramCache`].
    pub fn is_cached(&self) -> bool {
        matches!(self.0.origin, Origin::Source { is_cached: true, .. })
    }

    /// Its context (`CL_PROGRAM_CONTEXT`).
    pub fn context(&self) -> Context {
        Context::from_core(&self.0.core)
    }

    /// Gives up this reference and reports the outcome, which dropping cannot. The program itself
    /// goes with the last of its clones and kernels.
    #[track_caller]
    pub fn release(self) -> Result<()> {
        if let Some(inner) = Arc::into_inner(self.0) {
            inner.raw.release()?;
        }
        Ok(())
    }

    /// What a launch of one of its kernels must declare.
    #[inline]
    pub(crate) fn usage(&self) -> Option<Usage<'_>> {
        self.0.raw.usage()
    }

    pub(crate) fn core(&self) -> &Arc<ContextCore> {
        &self.0.core
    }

    /// A new OpenCL kernel, by the name that the user wrote.
    #[track_caller]
    pub(crate) fn create_kernel(
        &self,
        name: &str,
    ) -> Result<(Owned<kind::Kernel>, Arc<Signature>)> {
        let index = self.position(name)?;
        let kernel = driver::create_kernel(&self.0.raw, &self.0.symbols[index]).at_caller()?;
        Ok((kernel, Arc::new(self.0.signatures[index].clone())))
    }

    #[track_caller]
    fn position(&self, name: &str) -> Result<usize> {
        let names = || self.signatures().iter().map(Signature::name);
        if let Some(index) = names().position(|known| known == name) {
            return Ok(index);
        }
        let wanted: String = name.chars().take(256).collect::<String>().to_lowercase();
        let nearest =
            names().min_by_key(|known| strsim::osa_distance(&known.to_lowercase(), &wanted));
        let advice = match nearest {
            Some(nearest) => {
                let all = names().collect::<Vec<_>>().join(", ");
                format!("did you mean `{nearest}`? Its kernels are: {all}")
            }
            None => "it has no kernels at all; mark their functions `kernel`".into(),
        };
        let message = format!("the program has no kernel `{}`: {advice}", name.escape_debug());
        Err(Error::new(ErrorKind::InvalidInput, message))
    }
}

crate::interop::identified_by_handle!(Program);

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.signatures().iter().map(Signature::name).collect();
        f.debug_struct("Program").field("kernels", &names).finish_non_exhaustive()
    }
}
