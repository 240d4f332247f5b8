//! `oclet doctor`, on a healthy machine and on broken ones.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::common::{Ran, Run, oclet, skip};

/// The doctor with this folder for locks and cache.
fn doctor(folder: &Path, args: &[&str]) -> Command {
    let mut command = oclet(&[&["doctor"], args].concat());
    command.env("OCLET_LOCK_DIR", folder).env("OCLET_CACHE_DIR", folder.join("new/cache"));
    command
}

/// The doctor with this folder's ICD files as the only drivers.
fn doctor_of_icds(folder: &Path, args: &[&str]) -> Ran {
    let mut command = doctor(folder, &[&["--json"], args].concat());
    // CUDA's loader needs the final slash.
    command.env("OCL_ICD_VENDORS", folder.join("")).env_remove("OCL_ICD_FILENAMES").run()
}

/// Asserts a finding of this check that has a fix, and these parts in its message or its fix.
#[track_caller]
fn finds(ran: &Ran, check: &str, parts: &[&str]) {
    let report = ran.json();
    let found = report["findings"].as_array().unwrap().iter().any(|finding| {
        let text = format!("{} {}", finding["message"], finding["fix"]);
        finding["check"] == check
            && finding["fix"].is_string()
            && parts.iter().all(|part| text.contains(part))
    });
    assert!(found, "no {check} finding says {parts:?}: {report:#}");
}

/// Compiles C into a library, and registers that as `NAME.icd`.
fn register(folder: &Path, name: &str, source: &str) {
    let [code, library, icd] = ["c", "so", "icd"].map(|it| folder.join(name).with_extension(it));
    fs::write(&code, source).unwrap();
    Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &code]).run().succeeds(&[]);
    fs::write(icd, format!("{}\n", library.display())).unwrap();
}

#[test]
fn a_working_device_passes_and_nothing_is_left_behind() {
    let folder = tempfile::tempdir().unwrap();
    let device = oclet::Device::best().unwrap();
    let works = format!("{device} builds and runs a kernel");
    doctor(folder.path(), &[]).run().succeeds(&[&works, "Working devices"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn unusable_folders_and_a_wrong_selector_are_findings_but_devices_still_work() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = doctor(file.path(), &["--json"]);
    let ran = command.env("OCLET_DEVICE", "no such card").run().succeeds(&[]);
    let path = file.path().to_str().unwrap();
    finds(&ran, "cache", &[path, "OCLET_CACHE_DIR"]);
    finds(&ran, "locks", &[path, "OCLET_LOCK_DIR"]);
    finds(&ran, "selector", &["no such card"]);
    assert!(ran.json()["working"][0].is_string());
}

#[test]
fn no_loader_is_a_finding() {
    let folder = tempfile::tempdir().unwrap();
    let ran = doctor(folder.path(), &["--json"]).env("OCLET_LIBRARY", "/absent/libOpenCL.so").run();
    finds(&ran.fails(1, &[]), "loader", &["/absent/libOpenCL.so", "unset"]);
}

#[test]
fn missing_and_broken_registrations_are_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let ran = doctor_of_icds(folder, &[]).fails(1, &[]);
    finds(&ran, "drivers", &["no .icd file", folder.to_str().unwrap(), "pocl-opencl-icd"]);

    fs::write(folder.join("gone.icd"), "libgone.so\n").unwrap();
    fs::write(folder.join("empty.icd"), "").unwrap();
    fs::write(folder.join("windows.icd"), "libm.so.6\r\n").unwrap();
    fs::write(folder.join("maths.icd"), "libm.so.6").unwrap();
    fs::write(folder.join("text.icd"), folder.join("gone.icd").to_str().unwrap()).unwrap();
    register(folder, "stale", "extern int absent_symbol; int *use = &absent_symbol;");
    register(folder, "idle", "void *clGetExtensionFunctionAddress(char *name) { return 0; }");
    let ran = doctor_of_icds(folder, &[]).fails(1, &[]);
    finds(&ran, "drivers", &["gone.icd", "libgone.so: cannot open shared object file"]);
    finds(&ran, "drivers", &["empty.icd", "it is empty"]);
    finds(&ran, "drivers", &["windows.icd", "carriage return"]);
    finds(&ran, "drivers", &["maths.icd", "not an OpenCL driver"]);
    finds(&ran, "drivers", &["text.icd", "file too short"]);
    finds(&ran, "drivers", &["stale.icd", "undefined symbol: absent_symbol"]);
    finds(&ran, "drivers", &["idle.icd", "offers no platform"]);
}

#[test]
fn a_driver_that_crashes_or_hangs_is_a_finding() {
    let run = |body: &str, timeout| {
        let folder = tempfile::tempdir().unwrap();
        let headers = "#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>\n";
        let source = format!("{headers}void *clGetExtensionFunctionAddress(char *n) {{ {body} }}");
        register(folder.path(), "bad", &source);
        doctor_of_icds(folder.path(), &["--timeout", timeout]).fails(1, &[])
    };
    let ran = run(r#"fputs("GPU fell off the bus", stderr); raise(SIGKILL);"#, "60");
    finds(&ran, "drivers", &["bad.icd", "crashed", "SIGKILL", "fell off the bus"]);
    finds(&ran, "platforms", &["crashed"]);
    finds(&run("for (;;) pause();", "0.5"), "drivers", &["bad.icd", "did not finish in 500ms"]);
}

#[test]
fn a_device_that_cannot_run_the_kernel_is_a_finding() {
    let Some(ids) = crate::common::two_devices() else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut command = doctor(folder.path(), &["--json"]);
    let ran = command.env("POCL_EXTRA_BUILD_FLAGS", "-Dget_global_id=broken").run();
    finds(&ran, "device", &[&format!("({})", ids[0]), "failed"]);
    assert!(!ran.json()["working"].as_array().unwrap().contains(&ids[0].as_str().into()));
}

#[test]
fn a_driver_that_is_registered_twice_is_a_finding() {
    let is_icd = |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "icd");
    let Some(icd) = std::env::var_os("OCL_ICD_VENDORS")
        .and_then(|vendors| fs::read_dir(vendors).ok())
        .and_then(|files| files.flatten().map(|file| file.path()).find(is_icd))
    else {
        return skip("OCL_ICD_VENDORS, as scripts/with-driver sets it");
    };
    let folder = tempfile::tempdir().unwrap();
    fs::copy(&icd, folder.path().join("first.icd")).unwrap();
    assert!(!doctor_of_icds(folder.path(), &[]).stdout.contains("twice"));
    fs::copy(&icd, folder.path().join("second.icd")).unwrap();
    let ran = doctor_of_icds(folder.path(), &[]).succeeds(&[]);
    finds(&ran, "drivers", &["registered twice", "first.icd", "second.icd"]);
}

#[test]
fn pocl_without_a_usable_home_is_told_of_its_cache_variable() {
    let Some(_) = crate::common::two_devices() else { return };
    let (folder, file) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let mut command = doctor(folder.path(), &["--json"]);
    command.env("HOME", file.path()).env_remove("XDG_CACHE_HOME").env_remove("POCL_CACHE_DIR");
    finds(&command.run(), "cache", &[file.path().to_str().unwrap(), "POCL_CACHE_DIR"]);
    let cured = command.env("POCL_CACHE_DIR", folder.path().join("pocl")).run().succeeds(&[]);
    assert!(!cured.stdout.contains("POCL_CACHE_DIR"), "{cured:?}");
}
