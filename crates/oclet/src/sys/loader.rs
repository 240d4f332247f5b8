//! Opens the ICD loader, once for the life of the process.

use std::error::Error;
use std::ffi::OsStr;
use std::sync::OnceLock;

use libloading::Library;

use super::Failure;
use super::functions::Table;

/// The versioned name comes first: the other exists only where an SDK is installed.
const NAMES: &[&str] = if cfg!(windows) {
    &["OpenCL.dll"]
} else if cfg!(target_os = "macos") {
    &["/System/Library/Frameworks/OpenCL.framework/OpenCL"]
} else {
    &["libOpenCL.so.1", "libOpenCL.so"]
};

const HOW_TO_INSTALL: &str = if cfg!(target_os = "linux") {
    "install your GPU's driver, or on Debian and Ubuntu run \
     `apt install ocl-icd-libopencl1 pocl-opencl-icd` to use the CPU"
} else {
    "install your GPU's driver"
};

/// Returns the function table. The loader is never closed: drivers keep threads running in it.
#[inline]
pub(crate) fn load() -> Result<&'static Table, Failure> {
    static LOADED: OnceLock<Result<(Library, Table), String>> = OnceLock::new();
    match LOADED.get_or_init(find) {
        Ok((_, table)) => Ok(table),
        Err(reason) => Err(Failure::NoLoader(reason)),
    }
}

fn find() -> Result<(Library, Table), String> {
    if let Some(path) = std::env::var_os("OCLET_LIBRARY").filter(|path| !path.is_empty()) {
        return open(&path).map_err(|reason| {
            format!(
                "cannot open {path:?}, the OpenCL loader that OCLET_LIBRARY names ({reason}); \
                 correct or unset the variable"
            )
        });
    }
    let mut tried = Vec::new();
    for name in NAMES {
        match open(name.as_ref()) {
            Ok(loaded) => return Ok(loaded),
            Err(reason) => tried.push(format!("{name} ({reason})")),
        }
    }
    Err(format!("no OpenCL loader found: tried {}; {HOW_TO_INSTALL}", tried.join(" and ")))
}

fn open(name: &OsStr) -> Result<(Library, Table), String> {
    // SAFETY: this is the system's OpenCL loader or the one that the user named. Trusting its
    // initialisers is what linking against it would do too.
    let library = unsafe { Library::new(name) }
        .map_err(|error| error.source().unwrap_or(&error).to_string())?;
    // SAFETY: `load` keeps the library open for as long as the table.
    let table = unsafe { Table::resolve(&library) };
    if !table.is_opencl() {
        return Err("it does not export clGetPlatformIDs".to_owned());
    }
    Ok((library, table))
}
