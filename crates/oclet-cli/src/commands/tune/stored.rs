//! Lists and forgets results.

use oclet::tune::{Entry, Store};
use serde_json::{Value, json};

use super::{Args, comparison, milliseconds, settings_json};
use crate::failure::Outcome;
use crate::output::{self, text};

pub(super) fn list(args: &Args, store: &Store) -> Outcome {
    let (listing, dir) = (store.list()?, store.dir().to_string_lossy());
    let entries = listing.entries().iter().filter(|entry| args.wants(entry.name(), entry.class()));
    if args.json {
        let ignored = listing.ignored();
        let ignored =
            ignored.map(|(path, why)| json!({ "path": path.to_string_lossy(), "reason": why }));
        let (entries, ignored): (Value, Value) =
            (entries.map(to_json).collect(), ignored.collect());
        return Ok(output::json(&json!({ "dir": dir, "entries": entries, "ignored": ignored }))?);
    }
    let rows: Vec<_> = entries.map(to_row).collect();
    if !rows.is_empty() {
        output::table(["KERNEL", "CLASS", "DEVICE", "DRIVER", "GAIN", "SETTINGS"], &rows)?;
    }
    for (path, reason) in listing.ignored() {
        output::note(text(format_args!("ignoring {}: {reason}", path.display())));
    }
    output::note(format_args!("{} in {}", count(rows.len()), text(dir)));
    Ok(())
}

pub(super) fn forget(args: &Args, store: &Store) -> Outcome {
    let device = if args.all_devices { None } else { Some(args.device.device()?) };
    let removed = if device.is_none() && args.kernels.is_empty() {
        store.clear()?
    } else {
        store.forget(|entry| {
            args.wants(entry.name(), entry.class())
                && device.as_ref().is_none_or(|device| entry.is_for(device))
        })?
    };
    let dir = store.dir().to_string_lossy();
    if args.json {
        output::json(&json!({ "dir": dir, "removed": removed }))?;
    } else {
        output::note(format_args!("removed {} from {}", count(removed), text(dir)));
    }
    Ok(())
}

fn count(results: usize) -> String {
    format!("{results} {}", if results == 1 { "result" } else { "results" })
}

fn to_row(entry: &Entry) -> [String; 6] {
    let [_, _, gain] = comparison(entry.default_time(), entry.time());
    let [name, class, device, driver] =
        [entry.name(), entry.class(), entry.device(), entry.driver()].map(str::to_owned);
    [name, class, device, driver, gain, entry.settings().to_string()]
}

fn to_json(entry: &Entry) -> Value {
    json!({
        "kernel": entry.name(),
        "class": entry.class(),
        "device": entry.device(),
        "driver": entry.driver(),
        "before_ms": milliseconds(entry.default_time()),
        "after_ms": milliseconds(Some(entry.time())),
        "settings": settings_json(entry.settings()),
        "path": entry.path().to_string_lossy(),
    })
}
