//! The ways to make a program. This file builds one from source, through the cache.

pub(super) mod builder;
pub(super) mod foreign;
pub(super) mod link;
pub(super) mod options;
pub(super) mod parameterless;

use std::collections::HashMap;
use std::sync::Arc;

use twox_hash::XxHash3_128;

use super::cache::{ProgramCache, Reader, Writer};
use super::diagnostic::log;
use super::driver::{self, RawKernel};
use super::handle::Raw;
use super::signature::reflect;
use super::source::{self, Inputs, Unit};
use super::{Origin, Program};
use crate::context::ContextCore;
use crate::device::Quirk;
use crate::error::{Error, Result};

/// How many `#include`s only the compiler can follow, because a macro names their header or they
/// are deep within that header itself. Each costs a compilation.
const MAX_EXPANSIONS: usize = 64;

/// What starts the name of the kernel that keeps a program from being empty.
pub(super) const PLACEHOLDER: &str = "oclet_placeholder_";

/// Variables through which drivers take further options.
const OPTION_VARIABLES: [&str; 8] = [
    "POCL_EXTRA_BUILD_FLAGS",
    "OCLGRIND_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "CL_CONFIG_CPU_TARGET_ARCH",
    "CL_CONFIG_CPU_VECTORIZER_MODE",
    "CL_CONFIG_USE_VECTORIZER",
    "RUSTICL_FEATURES",
];

/// All that it takes to build a program again, with a probe after its source.
pub(super) struct Compilation {
    pub(super) unit: Unit,
    pub(super) options: String,
    pub(super) cache: Option<ProgramCache>,
}

/// A builder's settings, checked.
pub(super) struct Plan {
    pub(super) inputs: Inputs,
    pub(super) options: String,
    pub(super) cache: Option<ProgramCache>,
}

impl Plan {
    /// Calls `compile` until the compiler has expanded every macro that names a header.
    pub(super) fn run<T>(
        &self,
        core: &ContextCore,
        compile: impl Fn(&Arc<Compilation>) -> Result<T>,
    ) -> Result<T> {
        let mut expansions = HashMap::new();
        while expansions.len() <= MAX_EXPANSIONS {
            let mut unit = source::flatten(&self.inputs, &expansions)?;
            add_hash_line(core, &mut unit);
            let cache = self.cache.clone().filter(|_| !unit.looks_at_disk);
            let compilation = Arc::new(Compilation { unit, options: self.options.clone(), cache });
            let slot = compilation
                .unit
                .asks_for_names
                .then(|| compilation.slot(core, Unit::INCLUDE))
                .flatten();
            let known = slot.and_then(|(cache, key)| {
                let mut fields = cache.load(key)?;
                Some((fields.number()?.try_into().ok()?, fields.text()?))
            });
            let is_new = |(number, _): &(usize, String)| !expansions.contains_key(number);
            if let Some((number, name)) = known.filter(is_new) {
                expansions.insert(number, name);
                continue;
            }
            let error = match compile(&compilation) {
                Ok(compiled) => return Ok(compiled),
                Err(error) => error,
            };
            let Some((number, name)) = first_expansion(&error, &compilation.unit).filter(is_new)
            else {
                return Err(error);
            };
            if let Some((cache, key)) = slot {
                let mut fields = Writer::default();
                fields.number(number as u64);
                fields.bytes(&name);
                let label = format!("a header's name in {}", compilation.unit.label);
                cache.store(key, [&label, &device_names(core)], &fields);
            }
            expansions.insert(number, name);
        }
        Err(Error::invalid(format!(
            "more than {MAX_EXPANSIONS} includes compute their header's name or are deep within that \
             header itself; write the names out, or use an include guard"
        )))
    }
}

/// The number of the first include that the compiler expanded, and the name that it found.
///
/// Only the first answer holds: its header may change what later macros stand for.
fn first_expansion(error: &Error, unit: &Unit) -> Option<(usize, String)> {
    let entries = log::entries(error.build_log()?, unit);
    let (number, name) = entries.filter_map(|entry| log::tagged(&entry, Unit::INCLUDE)).min()?;
    Some((number, name.trim().into()))
}

/// Puts the unit's hash among its tokens. PoCL's own cache looks at nothing else, and after an edit
/// to comments or blank lines would return a log with the old line numbers.
fn add_hash_line(core: &ContextCore, unit: &mut Unit) {
    let hash = XxHash3_128::oneshot(unit.text());
    unit.set_first_line(&match core.has_quirk(Quirk::CrashesOnEmptyPrograms) {
        true => format!("__kernel void {PLACEHOLDER}{hash:x}(int unused) {{}}"),
        false => format!("typedef int oclet_source_{hash:x};"),
    });
}

impl Compilation {
    /// The cache and the key there of this unit followed by `probe`.
    pub(super) fn slot(&self, core: &ContextCore, probe: &str) -> Option<(&ProgramCache, u128)> {
        let cache = self.cache.as_ref()?;
        let mut key = Writer::default();
        key.bytes(env!("CARGO_PKG_VERSION"));
        key.bytes(XxHash3_128::oneshot(self.unit.text()).to_le_bytes());
        key.bytes(probe);
        key.bytes(&self.options);
        key.number(keeps_binaries(core).into());
        for name in OPTION_VARIABLES {
            key.bytes(std::env::var_os(name).unwrap_or_default().as_encoded_bytes());
        }
        for device in core.devices() {
            key.bytes(device.label());
            key.bytes(device.version().ok()?);
            key.bytes(device.driver_version().ok()?);
            key.bytes(device.platform().version().ok()?);
            key.bytes(device.extensions().ok()?);
            // Virtual machines give CPUs with different instruction sets one name.
            key.number(device.native_vector_width_char().unwrap_or(0).into());
        }
        Some((cache, key.hash()))
    }
}

pub(super) fn device_names(core: &ContextCore) -> String {
    core.devices().iter().map(|device| device.label()).collect::<Vec<_>>().join(", ")
}

/// Whether entries hold binaries, or leave the code to the driver's own cache.
fn keeps_binaries(core: &ContextCore) -> bool {
    let is = |name, value| std::env::var_os(name).is_some_and(|found| found == value);
    if core.has_quirk(Quirk::BinariesCompileAllKernels) {
        is("POCL_KERNEL_CACHE", "0")
    } else if core.has_quirk(Quirk::BinariesNeedCompiling) {
        is("CUDA_CACHE_DISABLE", "1")
    } else {
        true
    }
}

/// A program that the driver has built, and what a cache entry keeps of it.
pub(super) struct Built {
    pub(super) raw: Raw,
    /// The driver's own cache knows the program only by the options that it was built with.
    pub(super) options: String,
    pub(super) logs: Vec<String>,
    pub(super) kernels: Vec<RawKernel>,
    /// Whether it took the detour of [`parameterless`].
    pub(super) took_detour: bool,
}

/// Loads a program from the cache, or else compiles and stores it.
pub(super) fn build(
    core: &Arc<ContextCore>,
    compilation: &Arc<Compilation>,
    compile: fn(&ContextCore, &Compilation) -> Result<Built>,
) -> Result<Program> {
    let slot = compilation.slot(core, "");
    let loaded = slot.and_then(|(cache, key)| load(core, compilation, cache.load(key)?));
    let is_cached = loaded.is_some();
    let built = match loaded {
        Some(built) => built,
        None => compile(core, compilation)?,
    };
    if let Some((cache, key)) = slot.filter(|_| !is_cached)
        && let Some(fields) = entry(core, &built)
    {
        cache.store(key, [&compilation.unit.label, &device_names(core)], &fields);
    }
    let report = log::report(&built.logs, &compilation.unit, None);
    let with_parameters =
        built.took_detour.then(|| parameterless::with_parameters(compilation, &built.kernels));
    let probed = with_parameters.map_or_else(|| compilation.clone(), Arc::new);
    let origin = Origin::Source { compilation: compilation.clone(), probed, is_cached };
    Program::new(core, built.raw, &built.kernels, report, origin)
}

/// Compiles the unit with `options` in place of the compilation's own.
pub(super) fn from_source(
    core: &ContextCore,
    compilation: &Compilation,
    mut options: String,
) -> Result<Built> {
    // After a hit in the driver's own cache, our entry would lack the warnings for good.
    if compilation.cache.is_some() && core.has_quirk(Quirk::LosesLogOfCachedPrograms) {
        options = format!("-DOCLET_BUILD={} {options}", fastrand::u64(..));
    }
    let raw = driver::with_source(core, &compilation.unit)?;
    let logs = driver::build(core, &raw, &options)?
        .into_logs(&compilation.unit, &compilation.unit.label)?;
    let kernels = reflect::read_kernels(core, &raw, &[&compilation.unit])?;
    Ok(Built { raw, options, logs, kernels, took_detour: false })
}

pub(super) fn compile(core: &ContextCore, compilation: &Compilation) -> Result<Built> {
    from_source(core, compilation, driver::with_signatures(core, &compilation.options))
}

pub(super) fn compile_or_detour(core: &ContextCore, compilation: &Compilation) -> Result<Built> {
    match compile(core, compilation) {
        Err(error) if parameterless::is_the_cause(&error) => {
            parameterless::compile(core, compilation)
        }
        result => result,
    }
}

fn entry(core: &ContextCore, built: &Built) -> Option<Writer> {
    let mut binaries = Vec::new();
    if keeps_binaries(core) {
        binaries = driver::binaries(core, &built.raw).ok()?;
    }
    let mut fields = Writer::default();
    fields.number(built.took_detour.into());
    fields.bytes(&built.options);
    fields.list(&built.logs, |fields, log| fields.bytes(log));
    fields.list(&built.kernels, |fields, kernel| kernel.write(fields));
    fields.list(&binaries, |fields, binary| fields.bytes(binary));
    Some(fields)
}

fn load(core: &ContextCore, compilation: &Compilation, mut fields: Reader) -> Option<Built> {
    let took_detour = fields.number()? == 1;
    let options = fields.text()?;
    let logs = fields.list(Reader::text)?;
    let kernels = fields.list(RawKernel::read)?;
    let binaries = fields.list(Reader::bytes)?;
    let raw = match binaries.is_empty() {
        true => driver::with_source(core, &compilation.unit),
        // SAFETY: the entry is this user's, its checksum holds, and its key names these devices
        // and their driver. Like the user's executables, it is trusted not to be forged.
        false => unsafe { driver::with_binaries(core, &binaries) },
    };
    let raw = raw.ok()?;
    driver::build(core, &raw, &options).ok()?.result.ok()?;
    Some(Built { raw, options, logs, kernels, took_detour })
}
