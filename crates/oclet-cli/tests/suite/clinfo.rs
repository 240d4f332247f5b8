//! `oclet info` against `clinfo --raw`, an independent reader of the same drivers.

use std::process::Command;

use serde_json::Value;

use crate::common::{Run, oclet, skip};

#[test]
fn info_agrees_with_clinfo_on_every_shared_value() {
    if Command::new("clinfo").arg("--version").output().is_err() {
        return skip("clinfo");
    }
    // PoCL would otherwise derive its memory sizes from what is free at the moment.
    let run = |command: &mut Command| command.env("POCL_MEMORY_LIMIT", "1").run().succeeds(&[]);
    let report = run(oclet(&["info", "--json"]).env_remove("OCLET_DEVICE")).json();
    let mut compared = 0;
    for platform in report["platforms"].as_array().unwrap() {
        for device in platform["devices"].as_array().unwrap() {
            let id = device["id"].as_str().unwrap();
            for line in run(Command::new("clinfo").args(["--raw", "-d", id])).stdout.lines() {
                let line =
                    line.strip_prefix('[').map_or(line, |rest| rest.split_once(']').unwrap().1);
                let (name, theirs) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
                let is_undefined = device["info"]["CL_DEVICE_LUID_VALID"] == false
                    && ["CL_DEVICE_LUID_KHR", "CL_DEVICE_NODE_MASK_KHR"].contains(&name);
                // There clinfo prints whatever the driver left, and oclet prints zero.
                let theirs = match name {
                    "CL_DEVICE_LUID_KHR" if is_undefined => "0000-000000000000",
                    _ if is_undefined => "0",
                    _ => theirs,
                };
                let names = [name, name.trim_end_matches("_KHR")];
                let find = |name| device["info"].get(name).or(platform["info"].get(name));
                if let Some(ours) = names.into_iter().find_map(find) {
                    assert!(agree(name, ours, theirs.trim()), "{id} {name}: {ours} or {theirs}");
                    compared += 1;
                }
            }
        }
    }
    assert!(compared >= 60, "only {compared} values are shared");
}

fn agree(name: &str, ours: &Value, theirs: &str) -> bool {
    if ours.get("error").is_some() || ours.get("unsupported").is_some() {
        // clinfo also asks for some values that a device is too old for, and prints the refusal.
        return theirs.starts_with('<');
    }
    match ours {
        Value::Number(number) => {
            theirs == number.to_string() || theirs == format!("{:#x}", number.as_u64().unwrap())
        }
        Value::String(version) if name.ends_with("NUMERIC_VERSION") => packed(version) == theirs,
        Value::String(id) if name.contains("UID") => id.replace('-', "") == theirs.replace('-', ""),
        Value::String(address) if name.contains("PCI_BUS_INFO") => theirs.ends_with(address),
        Value::String(text) => text == theirs,
        // clinfo names this bit for single precision only.
        _ if ["CL_DEVICE_DOUBLE_FP_CONFIG", "CL_DEVICE_HALF_FP_CONFIG"].contains(&name) => {
            words(&spell(ours).replace("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT", "")) == words(theirs)
        }
        _ => words(&spell(ours)) == words(theirs),
    }
}

/// A truth value, list or bit field as clinfo spells it.
fn spell(value: &Value) -> String {
    match value {
        Value::Bool(true) => "CL_TRUE".into(),
        Value::Bool(false) => "CL_FALSE".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(spell).collect::<Vec<_>>().join(" "),
        Value::Object(flags) if flags.contains_key("raw") => spell(&flags["names"]),
        Value::Object(pair) => {
            format!("{}:{}", spell(&pair["name"]), packed(&spell(&pair["version"])))
        }
        other => other.to_string(),
    }
}

fn words(text: &str) -> Vec<&str> {
    // clinfo shows an empty list as CL_NONE, and has a name for one value that oclet leaves a number.
    let words = text.split_whitespace().filter(|word| !["|", "CL_NONE"].contains(word));
    let mut words: Vec<_> = words
        .map(|word| if word == "CL_DEVICE_PARTITION_BY_NAMES_INTEL" { "0x4052" } else { word })
        .collect();
    words.sort_unstable();
    words
}

fn packed(version: &str) -> String {
    let numbers = version.split('.').map(|number| number.parse::<u32>().unwrap());
    match numbers.zip([22, 12, 0]).map(|(number, shift)| number << shift).sum::<u32>() {
        0 => "0".into(),
        packed => format!("{packed:#x}"),
    }
}
