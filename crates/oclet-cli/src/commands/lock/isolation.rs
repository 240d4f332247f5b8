//! `--isolate`: hides the other cards of a maker, through the variable that its drivers obey.
//!
//! AMD's and Intel's variables take an index, and no query tells a card's. It may differ from the
//! card's place in OpenCL's list, and a loader may number the platforms anew once cards are hidden.
//! So each likely value is tried in a child process, until one leaves just the card that is held.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::time::Duration;

use oclet::Device;

use crate::commands::doctor::probe::{Listed, Prober};
use crate::failure::{Failure, Outcome};

/// The variables as they were before any driver was loaded.
type Environment = HashMap<OsString, OsString>;

/// How long a driver may take to list its devices.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// How many cards may have an index although OpenCL does not list them beside the one that is held.
const UNLISTED_CARDS: usize = 4;

/// A maker's way to hide cards.
struct Filter {
    variable: &'static str,
    /// The values that may leave the card alone, the likeliest first.
    values: Vec<String>,
    /// Variables that pick from what `variable` leaves, and so must now pick the first.
    later: Vec<&'static str>,
}

/// Makes `command` see `device` alone of its maker's GPUs. Returns the id that it has there.
pub fn isolate(
    device: &Device,
    environment: &Environment,
    command: &mut Command,
) -> Outcome<String> {
    let refusal = |reason| Failure::new(format!("cannot isolate {device}: {reason}"));
    let Some(Filter { variable, values, later }) = Filter::of(device, environment)? else {
        return Err(refusal(
            "only the drivers of NVIDIA, AMD and Intel have a variable for it; select one of those \
             with -d, or leave out --isolate"
                .to_owned(),
        ));
    };
    let prober = Prober::new(TIME_LIMIT);
    for value in &values {
        let settings = || later.iter().map(|&name| (name, "0")).chain([(variable, value.as_str())]);
        let listing = prober.list(|probe| {
            probe.env_clear().envs(environment).envs(settings());
        });
        let listing = listing.map_err(|problem| {
            refusal(format!("with {variable}={value}, listing the devices {problem}"))
        })?;
        let is_rival = |it: &&Listed| it.driver == device.vendor_key() && it.gpu_vendor.is_some();
        let left: Vec<_> = listing.devices.iter().filter(is_rival).collect();
        let Some(own) = left.iter().find(|it| is_same(it, device)) else { continue };
        // A driver that is registered twice lists the card again, on another platform.
        let is_again = |it: &Listed| is_same(it, device) && platform(it) != platform(own);
        if !left.iter().all(|it| it.id == own.id || is_again(it)) {
            break;
        }
        command.envs(settings());
        return Ok(own.id.clone());
    }
    Err(refusal(format!("its driver does not show it alone under any likely value of {variable}")))
}

fn is_same(listed: &Listed, device: &Device) -> bool {
    listed.uuid == device.uuid().ok().map(|uuid| uuid.to_string())
        && listed.pci_address == device.pci_address().ok().map(|address| address.to_string())
}

fn platform(listed: &Listed) -> Option<&str> {
    listed.id.split(':').next()
}

impl Filter {
    fn of(device: &Device, environment: &Environment) -> oclet::Result<Option<Self>> {
        let list = |name: &str| -> Vec<String> {
            let value = environment.get(OsStr::new(name)).filter(|value| !value.is_empty());
            let entries = value.and_then(|value| value.to_str()).map(|value| value.split(','));
            entries.into_iter().flatten().map(|entry| entry.trim().to_owned()).collect()
        };
        let place = device.id().device();
        // Where a scheduler has set the variable, only its own entries are tried.
        let indices = |name, likeliest: usize| -> oclet::Result<Vec<String>> {
            let mut values = list(name);
            if values.is_empty() {
                let count = device.platform().devices()?.len() + UNLISTED_CARDS;
                values.extend((0..count).map(|index| index.to_string()));
            }
            values.get_mut(..=likeliest).into_iter().for_each(|start| start.rotate_right(1));
            Ok(values)
        };
        Ok(Some(match device.vendor_key() {
            "nvidia" => {
                let prefix = if device.name()?.contains(" MIG ") { "MIG" } else { "GPU" };
                let values = vec![format!("{prefix}-{}", device.uuid()?)];
                Self { variable: "CUDA_VISIBLE_DEVICES", values, later: vec![] }
            }
            "amd" => {
                let (variable, for_opencl) = ("ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL");
                let ordinal = list(for_opencl).get(place).and_then(|entry| entry.parse().ok());
                let mut later = Vec::from_iter(list(for_opencl).first().map(|_| for_opencl));
                // HIP obeys CUDA's variable unless its own is set.
                if ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"]
                    .iter()
                    .any(|it| !list(it).is_empty())
                {
                    later.push("HIP_VISIBLE_DEVICES");
                }
                Self { variable, values: indices(variable, ordinal.unwrap_or(place))?, later }
            }
            "intel" => {
                let variable = "ZE_AFFINITY_MASK";
                Self { variable, values: indices(variable, place)?, later: vec![] }
            }
            _ => return Ok(None),
        }))
    }
}
