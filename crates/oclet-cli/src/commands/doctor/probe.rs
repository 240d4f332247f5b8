//! Checks that load a driver. Each runs in a child process, under a time limit.

use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::time::Duration;

use oclet::{Device, DeviceType, ErrorKind, Platform, Program, Queue, Selector};
use serde_json::{Value, json};

use crate::child::{self, Problem};
use crate::failure::{Failure, Outcome};

const SQUARES: &str = "kernel void squares(global uint *out) {
    uint i = get_global_id(0);
    out[i] = i * i + 1;
}";

pub enum Probe<'a> {
    /// Opens a driver's library by itself.
    #[cfg(target_os = "linux")]
    Library(&'a OsStr),
    /// Lists platforms and devices.
    List,
    /// Builds and runs a kernel on the device with this id.
    Kernel(&'a str),
}

#[derive(Default)]
pub struct Listing {
    pub loader_problem: Option<String>,
    pub platforms: Vec<String>,
    pub devices: Vec<Listed>,
    pub notes: Vec<String>,
    pub selector_problem: Option<String>,
    pub lock_problems: Vec<String>,
    pub lock_notes: Vec<String>,
}

pub struct Listed {
    pub id: String,
    pub title: String,
    /// The vendor key of its driver.
    pub driver: String,
    pub uuid: Option<String>,
    pub pci_address: Option<String>,
    /// The PCI id of the maker, unless the device is a CPU.
    pub gpu_vendor: Option<u64>,
}

/// The parent's side.
pub struct Prober {
    limit: Duration,
}

impl Prober {
    pub fn new(limit: Duration) -> Self {
        Self { limit }
    }

    /// `adjust` may change the child's environment.
    pub fn ask(&self, probe: Probe, adjust: impl FnOnce(&mut Command)) -> Result<Value, Problem> {
        let (name, subject): (_, &OsStr) = match probe {
            #[cfg(target_os = "linux")]
            Probe::Library(path) => ("library", path),
            Probe::List => ("list", "".as_ref()),
            Probe::Kernel(id) => ("kernel", id.as_ref()),
        };
        child::ask(self.limit, |command, answer| {
            adjust(command.args(["doctor", "--probe", name]).arg(subject).arg(answer));
        })
    }

    pub fn list(&self, adjust: impl FnOnce(&mut Command)) -> Result<Listing, Problem> {
        let answer = self.ask(Probe::List, adjust)?;
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let items = |key: &str| answer[key].as_array().into_iter().flatten();
        let device = |device: &Value| Listed {
            id: text(&device["id"]).unwrap_or_default(),
            title: text(&device["title"]).unwrap_or_default(),
            driver: text(&device["driver"]).unwrap_or_default(),
            uuid: text(&device["uuid"]),
            pci_address: text(&device["pci_address"]),
            gpu_vendor: device["gpu_vendor"].as_u64(),
        };
        Ok(Listing {
            loader_problem: text(&answer["loader_problem"]),
            platforms: items("platforms").filter_map(text).collect(),
            devices: items("devices").map(device).collect(),
            notes: items("notes").filter_map(text).collect(),
            selector_problem: text(&answer["selector_problem"]),
            lock_problems: items("lock_problems").filter_map(text).collect(),
            lock_notes: items("lock_notes").filter_map(text).collect(),
        })
    }
}

impl Problem {
    pub fn fix(&self) -> &'static str {
        match self {
            Self::Failed(_) => {
                "if no other job has the device to itself, update or reinstall its driver"
            }
            Self::Crashed { .. } => "update or reinstall the driver, or remove it",
            Self::Hung(_) => "on a slow or busy machine raise --timeout; else update the driver",
        }
    }
}

/// The child's side.
#[derive(clap::Args)]
#[group(id = "probe-args")]
pub struct Args {
    /// The probe's name, its subject, and the file for its answer.
    #[arg(long, hide = true, num_args = 3, allow_hyphen_values = true, action = clap::ArgAction::Set)]
    probe: Vec<OsString>,
}

impl Args {
    /// Runs the probe, if this process is a child.
    pub fn answer(&self) -> Option<Outcome> {
        let [name, subject, file] = &self.probe[..] else { return None };
        let answer = match name.to_str() {
            #[cfg(target_os = "linux")]
            Some("library") => super::icds::open_library(subject).map(|()| json!({})),
            Some("list") => list().map_err(plain),
            Some("kernel") => run_kernel(&subject.to_string_lossy()).map_err(plain),
            _ => return Some(Err(Failure::usage(format!("there is no probe {name:?}")))),
        };
        Some(child::answer(file, answer))
    }
}

fn plain(error: oclet::Error) -> String {
    format!("{error:#}")
}

fn list() -> oclet::Result<Value> {
    let platforms = match Platform::all() {
        Err(error) if error.kind() == ErrorKind::NoDriver => {
            // Where there is a loader, it is a call that has found nothing.
            return Ok(json!({ "loader_problem": error.call().is_none().then(|| plain(error)) }));
        }
        listed => listed?,
    };
    let devices = Device::all()?;
    let describe = |device: &Device| {
        let is_cpu = device.device_type().is_ok_and(|kind| kind.contains(DeviceType::CPU));
        json!({
            "id": device.id().to_string(),
            "title": device.to_string(),
            "driver": device.vendor_key(),
            "uuid": device.uuid().ok().map(|uuid| uuid.to_string()),
            "pci_address": device.pci_address().ok().map(|address| address.to_string()),
            "gpu_vendor": device.vendor_id().ok().filter(|_| !is_cpu),
        })
    };
    let lock_problems = devices.iter().filter_map(|device| device.holder().err()).map(plain);
    Ok(json!({
        "platforms": platforms.iter().map(Platform::to_string).collect::<Vec<_>>(),
        "devices": devices.iter().map(describe).collect::<Vec<_>>(),
        "notes": platforms.iter().filter_map(Platform::note).collect::<Vec<_>>(),
        "selector_problem": Device::best().err().filter(|_| !devices.is_empty()).map(plain),
        "lock_problems": lock_problems.collect::<Vec<_>>(),
        "lock_notes": devices.iter().filter_map(Device::lock_note).collect::<Vec<_>>(),
    }))
}

fn run_kernel(id: &str) -> oclet::Result<Value> {
    let queue = Queue::new(&id.parse::<Selector>()?.best()?)?;
    let program = Program::builder().source("doctor.cl", SQUARES).build(&queue)?;
    let expected: Vec<u32> = (0..256).map(|i| i * i + 1).collect();
    let mut out = queue.zeros::<u32>(expected.len())?;
    // SAFETY: each work-item writes its own element, and there are as many of them.
    unsafe { program.kernel("squares")?.args((&mut out,)).launch(&queue, expected.len())? };
    if queue.download(&out)? != expected {
        return Err(oclet::Error::new(ErrorKind::Corrupted, "it ran, but the result is wrong"));
    }
    Ok(json!({}))
}
