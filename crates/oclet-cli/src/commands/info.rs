//! `oclet info`.

use std::io;

use oclet::{Device, InfoEntry, InfoUnit, InfoValue, Platform};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::options::DeviceOption;
use crate::output::{self, BOLD, DIM, WARN, line, paint, text};

/// Wide enough for all names but the two about dot products.
const NAME_WIDTH: usize = 49;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    device: DeviceOption,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Print only the queries whose name contains one of these, in any letter case
    #[arg(value_name = "TEXT")]
    filters: Vec<String>,
}

/// A platform's answers and those of its chosen devices.
struct Section {
    platform: Platform,
    entries: Vec<InfoEntry>,
    devices: Vec<(Device, Vec<InfoEntry>)>,
}

impl Section {
    fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.devices.iter().all(|(_, entries)| entries.is_empty())
    }
}

pub fn run(args: Args) -> Outcome {
    let selector = args.device.selector()?;
    let chosen = if selector.is_empty() { Device::all()? } else { selector.devices()? };
    let filters: Vec<String> = args.filters.iter().map(|text| text.to_uppercase()).collect();
    let filtered = |mut entries: Vec<InfoEntry>| {
        let wanted = |name: String| filters.iter().any(|filter| name.contains(filter));
        entries.retain(|entry| filters.is_empty() || wanted(entry.name().to_uppercase()));
        entries
    };

    let mut sections = Vec::new();
    for platform in Platform::all()? {
        let mut devices = platform.devices().unwrap_or_default();
        devices.retain(|device| chosen.iter().any(|chosen| chosen.id() == device.id()));
        if selector.is_empty() || !devices.is_empty() {
            let devices = devices.iter().map(|device| (device.clone(), filtered(device.report())));
            let (entries, devices) = (filtered(platform.report()), devices.collect());
            sections.push(Section { platform, entries, devices });
        }
    }
    if sections.iter().all(Section::is_empty) {
        let filters = args.filters.join(" or ");
        let message = format!("no query has {filters} in its name; `oclet info` prints them all");
        return Err(Failure::new(message));
    }
    if args.json {
        let platforms: Vec<Value> = sections.iter().map(section_json).collect();
        return Ok(output::json(&json!({ "platforms": platforms }))?);
    }
    Ok(sections.iter().try_for_each(print_section)?)
}

fn print_section(Section { platform, entries, devices }: &Section) -> io::Result<()> {
    line(paint(BOLD, format_args!("Platform {}: {platform}", platform.index())))?;
    entries.iter().try_for_each(print_entry)?;
    if let Some(note) = platform.note() {
        output::note(format_args!("{}: {}", paint(WARN, "note"), text(note)));
    }
    for (device, entries) in devices {
        line(paint(BOLD, format_args!("Device {device}")))?;
        entries.iter().try_for_each(print_entry)?;
    }
    Ok(())
}

fn print_entry(entry: &InfoEntry) -> io::Result<()> {
    let value = match (entry.value(), entry.unit(), entry.needs()) {
        (Ok(&InfoValue::Number(bytes @ 1024..)), Some(InfoUnit::Bytes), _) => {
            format!("{bytes} bytes ({})", output::size(bytes))
        }
        (Ok(value), Some(unit), _) => text(format_args!("{value} {unit}")),
        (Ok(value), None, _) => text(value),
        (Err(_), _, Some(need)) => paint(DIM, format_args!("<needs {need}>")),
        (Err(error), ..) => match error.status() {
            Some(status) => paint(WARN, format_args!("<{status}>")),
            None => paint(WARN, format_args!("<{}>", error.message())),
        },
    };
    line(format!("  {:NAME_WIDTH$}  {value}", entry.name()).trim_end())
}

fn section_json(Section { platform, entries, devices }: &Section) -> Value {
    let devices = devices.iter().map(
        |(device, entries)| json!({ "id": device.id().to_string(), "info": entries_json(entries) }),
    );
    json!({
        "index": platform.index(),
        "info": entries_json(entries),
        "devices": devices.collect::<Value>(),
        "note": platform.note(),
    })
}

fn entries_json(entries: &[InfoEntry]) -> Value {
    entries.iter().map(|entry| (entry.name(), entry_json(entry))).collect()
}

fn entry_json(entry: &InfoEntry) -> Value {
    match (entry.value(), entry.needs()) {
        (Ok(value), _) => value_json(value),
        (Err(_), Some(need)) => json!({ "unsupported": format!("needs {need}") }),
        (Err(error), None) => {
            let name = error.status().and_then(|status| status.name());
            let code = error.status().map(|status| status.code());
            json!({ "error": name.unwrap_or(error.message()), "code": code })
        }
    }
}

fn value_json(value: &InfoValue) -> Value {
    match value {
        InfoValue::None => Value::Null,
        InfoValue::Bool(value) => json!(value),
        InfoValue::Number(number) => json!(number),
        InfoValue::Text(text) => json!(text),
        InfoValue::Flags { raw, names } => json!({ "raw": raw, "names": names }),
        InfoValue::NameVersion(pair) => {
            json!({ "name": pair.name(), "version": pair.version().to_string() })
        }
        InfoValue::List(items) => items.iter().map(value_json).collect(),
        other => json!(other.to_string()),
    }
}
