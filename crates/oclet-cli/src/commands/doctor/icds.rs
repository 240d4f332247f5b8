//! The drivers that are registered with the loader.
//!
//! An ICD file holds the name of a driver's library. The loader passes over one that it cannot
//! open and says nothing, so each is tried here by itself.

use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::Finding;
use super::probe::{Probe, Prober};
use crate::child::Problem;

const INSTALL: &str = "install your GPU's driver, or for the CPU run `apt install pocl-opencl-icd`";

/// No path is longer.
const MAX_ICD_BYTES: u64 = 4096;

/// One driver's registration.
struct Icd {
    /// The file or the variable that names it.
    origin: String,
    library: io::Result<OsString>,
}

pub fn check(prober: &Prober, has_loader: bool) -> Vec<Finding> {
    let set = |name| Some((name, std::env::var_os(name).filter(|value| !value.is_empty())?));
    let vendors = set("OCL_ICD_VENDORS").or_else(|| set("OPENCL_VENDOR_PATH"));
    let place = PathBuf::from(vendors.as_ref().map_or("/etc/OpenCL/vendors".as_ref(), |v| &*v.1));
    let (mut icds, reason) = match registered_in(&place) {
        Ok(icds) => (icds, String::new()),
        Err(error) => (vec![], format!(" ({error})")),
    };
    if let Some((name, list)) = set("OCL_ICD_FILENAMES") {
        let listed = std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty());
        icds.extend(listed.map(|path| Icd { origin: name.into(), library: Ok(path.into()) }));
    }
    if icds.is_empty() {
        let message = format!("no driver is registered: no .icd file is in {place:?}{reason}");
        let fix = vendors.map(|(name, _)| format!("correct or unset {name}, or {INSTALL}"));
        return vec![Finding::problem("drivers", message, fix.as_deref().unwrap_or(INSTALL))];
    }
    let mut offered = Vec::new();
    icds.iter().map(|icd| examine(icd, prober, has_loader, &mut offered)).collect()
}

/// Besides a folder, the loader ocl-icd takes one ICD file or one library.
fn registered_in(place: &Path) -> io::Result<Vec<Icd>> {
    let is_icd = |path: &Path| path.extension().is_some_and(|extension| extension == "icd");
    let from_file = |path: &Path| Icd { origin: path.display().to_string(), library: read(path) };
    let is_bare = place.parent() == Some("".as_ref());
    if place.is_dir() {
        let mut files: Vec<_> = fs::read_dir(place)?.flatten().map(|it| it.path()).collect();
        files.sort();
        Ok(files.iter().filter(|path| is_icd(path)).map(|path| from_file(path)).collect())
    } else if is_icd(place) {
        let usual = Path::new("/etc/OpenCL/vendors").join(place);
        Ok(vec![from_file(if is_bare && usual.exists() { &usual } else { place })])
    } else if is_bare || fs::metadata(place)?.is_file() {
        Ok(vec![Icd { origin: "OCL_ICD_VENDORS".into(), library: Ok(place.into()) }])
    } else {
        Ok(vec![])
    }
}

/// Reads the name as loaders do, which drop one final newline and nothing else.
fn read(file: &Path) -> io::Result<OsString> {
    if !fs::metadata(file)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut name = Vec::new();
    fs::File::open(file)?.take(MAX_ICD_BYTES).read_to_end(&mut name)?;
    name.truncate(name.iter().position(|&byte| byte == 0).unwrap_or(name.len()));
    name.pop_if(|last| *last == b'\n');
    if name.is_empty() {
        return Err(io::Error::other("it is empty"));
    }
    Ok(OsString::from_vec(name))
}

/// `offered` collects the platforms of each registration so far, with its origin.
fn examine<'a>(
    Icd { origin, library }: &'a Icd,
    prober: &Prober,
    has_loader: bool,
    offered: &mut Vec<(&'a str, String)>,
) -> Finding {
    let library = match library {
        Ok(library) => library,
        Err(error) => {
            let fix = "make it a readable file with the path of the driver's library, or remove it";
            return Finding::problem("drivers", format!("cannot use {origin}: {error}"), fix);
        }
    };
    let subject = format!("{library:?}, which {origin} names,");
    let failed = |doing, problem: Problem, fix: Option<&str>| {
        let message = format!("{doing} {subject} {problem}");
        Finding::problem("drivers", message, fix.unwrap_or(problem.fix()))
    };
    if let Err(problem) = prober.ask(Probe::Library(library), |_| ()) {
        let name = library.to_string_lossy();
        let fix = match name.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}') == name {
            true => "reinstall the driver and the libraries that it needs, or remove this entry",
            false => "leave only the name in it: no blank, carriage return or byte-order mark",
        };
        return failed("loading", problem, Some(fix));
    }
    if !has_loader {
        return Finding::fine("drivers", format!("{subject} loads"));
    }
    match platforms_of(library, prober) {
        Ok(names) if names.is_empty() => {
            let fix = "if its hardware is here, load the kernel driver of the same version, or \
                       reboot after an update; if not, it does no harm";
            Finding::warning("drivers", format!("{subject} loads but offers no platform"), fix)
        }
        Ok(names) => {
            let names = names.join(", ");
            if let Some((first, _)) = offered.iter().find(|(_, known)| *known == names) {
                let message = format!("{names} is registered twice: by {first} and by {origin}");
                let fix = "remove one, unless you want two versions; a loader may list each of the \
                           driver's devices twice";
                return Finding::warning("drivers", message, fix);
            }
            let finding = Finding::fine("drivers", format!("{origin} offers {names}"));
            offered.push((origin, names));
            finding
        }
        Err(problem) => failed("starting", problem, None),
    }
}

/// What the loader finds when this is the only driver.
fn platforms_of(library: &OsStr, prober: &Prober) -> Result<Vec<String>, Problem> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("only.icd"), library.as_encoded_bytes())?;
    let listing = prober.list(|command| {
        // Some loaders join folder and name with nothing in between.
        command.env("OCL_ICD_VENDORS", folder.path().join("")).env_remove("OCL_ICD_FILENAMES");
    })?;
    Ok(listing.platforms)
}

/// Runs in a child. The error is the dynamic linker's reason.
pub fn open_library(name: &OsStr) -> Result<(), String> {
    // SAFETY: the loader would run the same initialisers, and this process exists to take the risk.
    let library = unsafe { libloading::Library::new(name) }
        .map_err(|error| error.source().unwrap_or(&error).to_string())?;
    // SAFETY: the symbol is not used.
    let is_driver = unsafe { library.get::<*const ()>(c"clGetExtensionFunctionAddress") }.is_ok();
    // Drivers do not expect to be unloaded.
    std::mem::forget(library);
    if is_driver { Ok(()) } else { Err("it is not an OpenCL driver".to_owned()) }
}
