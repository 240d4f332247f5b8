//! `oclet doctor`.
//!
//! This process never loads a driver. Whatever does runs in a child, in `probe`, so that a crash
//! or a hang is one more finding.

mod finding;
mod folders;
#[cfg(target_os = "linux")]
mod gpus;
#[cfg(target_os = "linux")]
mod icds;
pub mod probe;

use std::time::Duration;

use finding::{Finding, Report};
use probe::{Listing, Probe, Prober};

use crate::child::Problem;
use crate::failure::{Failure, Outcome};
use crate::options;

#[derive(clap::Args)]
pub struct Args {
    /// How long a driver may take over each check
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = options::seconds)]
    timeout: Duration,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    probe: probe::Args,
}

pub fn run(args: Args) -> Outcome {
    if let Some(outcome) = args.probe.answer() {
        return outcome;
    }
    let prober = Prober::new(args.timeout);
    let mut report = Report::new(args.json);

    let listing = prober.list(|_| ());
    let no_loader = listing.as_ref().ok().and_then(|listing| listing.loader_problem.as_deref());
    if listing.is_ok() {
        report.add(check_loader(no_loader))?;
    }
    #[cfg(target_os = "linux")]
    for finding in icds::check(&prober, no_loader.is_none()) {
        report.add(finding)?;
    }
    if let Some(finding) = check_listing(&listing) {
        report.add(finding)?;
    }
    let listing = listing.unwrap_or_default();
    for note in &listing.notes {
        let fix = "if its hardware is here, install that hardware's kernel driver (Rusticl needs \
                   RUSTICL_ENABLE=radeonsi, iris or llvmpipe); if not, it does no harm";
        report.add(Finding::warning("platforms", note, fix))?;
    }
    #[cfg(target_os = "linux")]
    for finding in gpus::check("/".as_ref(), &listing.devices) {
        report.add(finding)?;
    }
    if let Some(problem) = &listing.selector_problem {
        report.add(Finding::problem("selector", problem, "correct or unset OCLET_DEVICE"))?;
    }
    report.add(folders::check_cache())?;
    if let Some(finding) = folders::check_pocl_cache(&listing.platforms) {
        report.add(finding)?;
    }
    report.add(folders::check_locks(&listing.lock_problems))?;
    for note in &listing.lock_notes {
        let fix = "show every job the same cards; for AMD's, let jobs read /sys, and see that \
                   ROCR_VISIBLE_DEVICES and GPU_DEVICE_ORDINAL name only cards that OpenCL offers";
        report.add(Finding::warning("locks", note, fix))?;
    }

    let mut working = Vec::new();
    for device in &listing.devices {
        report.add(match prober.ask(Probe::Kernel(&device.id), |_| ()) {
            Ok(_) => {
                working.push(device.id.clone());
                Finding::fine("device", format!("{} builds and runs a kernel", device.title))
            }
            Err(problem) => {
                let message = format!("a test kernel on {} {problem}", device.title);
                Finding::problem("device", message, problem.fix())
            }
        })?;
    }
    report.finish(&working, listing.devices.len())?;
    if working.is_empty() { Err(Failure::silent(1)) } else { Ok(()) }
}

fn check_loader(problem: Option<&str>) -> Finding {
    let Some(problem) = problem else { return Finding::fine("loader", "the OpenCL loader opens") };
    // The library's message ends with the way out.
    let (what, fix) = problem.rsplit_once("; ").unwrap_or((problem, "install an OpenCL loader"));
    Finding::problem("loader", what, fix)
}

fn check_listing(listing: &Result<Listing, Problem>) -> Option<Finding> {
    let (message, fix) = match listing {
        Err(problem) => (format!("listing the devices {problem}"), problem.fix()),
        Ok(listing) if listing.platforms.is_empty() && listing.loader_problem.is_none() => (
            "the loader finds no platform".into(),
            "install your GPU's driver, or PoCL for the CPU; if OCL_ICD_VENDORS names a folder, \
             end it with a slash, which some loaders need",
        ),
        Ok(_) => return None,
    };
    Some(Finding::problem("platforms", message, fix))
}
