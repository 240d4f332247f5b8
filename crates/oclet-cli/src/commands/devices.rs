//! `oclet devices`.

use oclet::{Device, DeviceType, Holder, Platform};
use serde_json::{Value, json};

use crate::failure::Outcome;
use crate::options::DeviceOption;
use crate::output::{self, WARN, paint, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    device: DeviceOption,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let selector = args.device.selector()?;
    let mut notes: Vec<String> = Platform::all()?.iter().filter_map(Platform::note).collect();
    let devices = match selector.devices() {
        Ok(devices) => devices,
        Err(error) if args.json => {
            output::json(&json!({ "devices": [], "notes": notes, "error": format!("{error:#}") }))?;
            return Err(error.into());
        }
        Err(error) => return Err(error.into()),
    };
    let devices: Vec<_> = devices.iter().map(|device| (device, device.holder())).collect();
    for error in devices.iter().filter_map(|(_, holder)| holder.as_ref().err()) {
        let note = format!("{error:#}");
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    if args.json {
        let devices: Vec<Value> = devices.iter().map(to_json).collect();
        return Ok(output::json(&json!({ "devices": devices, "notes": notes }))?);
    }
    let rows: Vec<_> = devices.iter().map(to_row).collect();
    output::table(["ID", "NAME", "CLASS", "UNITS", "MEMORY", "PLATFORM", "IN USE"], &rows)?;
    for note in notes {
        output::note(format_args!("{}: {}", paint(WARN, "note"), text(note)));
    }
    Ok(())
}

/// A device, and who has locked it.
type Entry<'a> = (&'a Device, oclet::Result<Option<Holder>>);

fn to_row((device, holder): &Entry) -> [String; 7] {
    let unknown = |_| "?".to_owned();
    [
        device.id().to_string(),
        device.name().map_or_else(unknown, |name| name.replace(char::is_control, "\u{fffd}")),
        device.class().to_string(),
        device.max_compute_units().map_or_else(unknown, |units| units.to_string()),
        device.global_mem_size().map_or_else(unknown, output::size),
        device.platform().to_string(),
        match holder {
            Ok(Some(holder)) => format!("by {holder}"),
            Ok(None) => "no".to_owned(),
            Err(_) => "?".to_owned(),
        },
    ]
}

fn to_json((device, holder): &Entry) -> Value {
    let describe = |holder: &Holder| json!({ "pid": holder.pid(), "program": holder.program() });
    json!({
        "id": device.id().to_string(),
        "name": device.name().unwrap_or_default(),
        "platform": device.platform().name().unwrap_or_default(),
        "vendor": device.vendor_key(),
        "type": type_name(device.device_type().unwrap_or_default()),
        "in_use": holder.as_ref().ok().map(Option::is_some),
        "holder": holder.as_ref().ok().and_then(Option::as_ref).map(describe),
        "class": device.class().to_string(),
        "version": device.opencl_version().to_string(),
        "compute_units": device.max_compute_units().ok(),
        "memory": device.global_mem_size().ok(),
    })
}

fn type_name(kind: DeviceType) -> &'static str {
    let names = [
        (DeviceType::GPU, "gpu"),
        (DeviceType::CPU, "cpu"),
        (DeviceType::ACCELERATOR, "accelerator"),
    ];
    names.iter().find(|(bit, _)| kind.contains(*bit)).map_or("custom", |(_, name)| name)
}
