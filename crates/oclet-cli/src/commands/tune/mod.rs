//! `oclet tune`.

mod search;
mod stored;

use std::time::Duration;

use oclet::tune::{Settings, Store};
use serde_json::Value;

use crate::failure::{Failure, Outcome};
use crate::options::{DeviceOption, seconds};

#[derive(clap::Args)]
#[command(after_help = "Tuning can change the order of sums of floats, and so how they round.")]
pub struct Args {
    #[command(flatten)]
    device: DeviceOption,
    /// The time to share among the kernels
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    budget: Duration,
    /// List the stored results of every device, instead of tuning
    #[arg(long, conflicts_with_all = ["forget", "budget", "selector"])]
    list: bool,
    /// Remove the device's stored results, instead of tuning
    #[arg(long, conflicts_with = "budget")]
    forget: bool,
    /// With --forget: those of every device. With no KERNEL, damaged files go too
    #[arg(long, requires = "forget", conflicts_with = "selector")]
    all_devices: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Which kernels, such as `algo`, `algo.scan` or `linalg.tiles:f32` [default: all]
    #[arg(value_name = "KERNEL")]
    kernels: Vec<String>,
}

pub fn run(args: Args) -> Outcome {
    let store = Store::from_env().ok_or_else(|| {
        Failure::new("this user has no data folder; choose one with OCLET_TUNING_DIR")
    })?;
    if args.list {
        stored::list(&args, &store)
    } else if args.forget {
        stored::forget(&args, &store)
    } else {
        search::run(&args, &store)
    }
}

impl Args {
    fn wants(&self, name: &str, class: &str) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|pattern| matches(pattern, name, class))
    }
}

/// A pattern is the first parts of a name, and after a colon the first words of a class.
fn matches(pattern: &str, name: &str, class: &str) -> bool {
    let starts = |whole: &str, start: &str, gaps: &[char]| {
        whole.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(gaps))
    };
    starts(name, pattern, &['.'])
        || pattern.rsplit_once(':').is_some_and(|(name_start, class_start)| {
            starts(name, name_start, &['.']) && starts(class, class_start, &[' ', ','])
        })
}

fn milliseconds(time: Option<Duration>) -> Option<f64> {
    time.map(|time| time.as_secs_f64() * 1e3)
}

/// The cells of the columns BEFORE, AFTER and GAIN.
fn comparison(before: Option<Duration>, after: Duration) -> [String; 3] {
    let cell = |time| milliseconds(time).map_or("failed".into(), |ms| format!("{ms:.3} ms"));
    let gain = before.map(|before| format!("{:.2}×", before.div_duration_f64(after)));
    [cell(before), cell(Some(after)), gain.unwrap_or_default()]
}

fn settings_json(settings: &Settings) -> Value {
    settings.iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_parts() {
        let fits = |pattern| matches(pattern, "linalg.tiles", "f32 large, nvidia path");
        assert!(
            ["linalg", "linalg.tiles", "linalg:f32", "linalg.tiles:f32 large"]
                .into_iter()
                .all(fits)
        );
        assert!(
            !["lin", "", "tiles", "linalg:f3", "linalg:large", "algo:f32"].into_iter().any(fits)
        );
    }
}
