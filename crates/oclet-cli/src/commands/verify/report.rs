//! What `oclet verify` prints. It holds all that a bug report needs, and nothing about the user.

use std::env::consts::{ARCH, OS};
use std::time::Duration;

use oclet::Queue;
use oclet::algo::Path;
use serde_json::{Value, json};

use crate::child::Problem;
use crate::failure::{Failure, Outcome};
use crate::output::{self, text};

pub enum Verdict {
    Passed,
    Skipped(String),
    /// The first difference from the host's result.
    Wrong(String),
    Broke(Problem),
}

pub struct Finding {
    pub name: &'static str,
    pub verdict: Verdict,
    pub time: Duration,
}

impl Verdict {
    pub fn of(answer: Result<Value, Problem>) -> Self {
        answer.map_or_else(Self::Broke, |answer| {
            let said = |key: &str| answer[key].as_str().map(str::to_owned);
            said("wrong")
                .map(Self::Wrong)
                .or(said("skipped").map(Self::Skipped))
                .unwrap_or(Self::Passed)
        })
    }

    /// One word, and what more there is to say.
    fn words(&self) -> (&'static str, Option<String>) {
        match self {
            Self::Passed => ("passed", None),
            Self::Skipped(reason) => ("skipped", Some(reason.clone())),
            Self::Wrong(difference) => ("wrong", Some(difference.clone())),
            Self::Broke(Problem::Failed(error)) => ("failed", Some(error.clone())),
            Self::Broke(crash @ Problem::Crashed { .. }) => ("crashed", Some(crash.to_string())),
            Self::Broke(hang @ Problem::Hung(_)) => ("hung", Some(hang.to_string())),
        }
    }
}

impl Finding {
    pub fn is_hang(&self) -> bool {
        matches!(self.verdict, Verdict::Broke(Problem::Hung(_)))
    }

    fn is_fault(&self) -> bool {
        matches!(self.verdict, Verdict::Wrong(_) | Verdict::Broke(_))
    }
}

pub fn describe(queue: &Queue) -> oclet::Result<Value> {
    let device = queue.device();
    Ok(json!({
        "id": device.id().to_string(),
        "name": device.name()?,
        "vendor": device.vendor()?,
        "platform": device.platform().to_string(),
        "driver": device.driver_version()?,
        "compute_units": device.max_compute_units()?,
        "largest_group": device.max_work_group_size()?,
        "local_bytes": device.local_mem_size()?,
        "path": Path::of(queue)?.to_string(),
    }))
}

/// Fails if any finding is a fault.
pub fn print(device: &Value, findings: &[Finding], is_json: bool) -> Outcome {
    let (version, system) = (env!("CARGO_PKG_VERSION"), format!("{OS} {ARCH}"));
    let faults: Vec<_> = findings.iter().filter(|found| found.is_fault()).map(|f| f.name).collect();
    if is_json {
        let check = |found: &Finding| {
            let ((result, detail), seconds) = (found.verdict.words(), found.time.as_secs_f64());
            json!({ "name": found.name, "result": result, "detail": detail, "seconds": seconds })
        };
        output::json(&json!({
            "version": version,
            "system": system,
            "device": device,
            "checks": findings.iter().map(check).collect::<Vec<_>>(),
            "faults": faults.len(),
        }))?;
    } else {
        output::line(format_args!("oclet {version} on {system}"))?;
        for (key, value) in device.as_object().into_iter().flatten() {
            let value = value.as_str().map_or_else(|| value.to_string(), text);
            output::line(format_args!("{:14} {value}", key.replace('_', " ")))?;
        }
        output::line("")?;
        let row = |found: &Finding| {
            let seconds = format!("{:5.1} s", found.time.as_secs_f64());
            [found.name.to_owned(), found.verdict.words().0.to_owned(), seconds]
        };
        output::table(["CHECK", "RESULT", "TIME"], &findings.iter().map(row).collect::<Vec<_>>())?;
        for found in findings {
            if let Some(detail) = found.verdict.words().1 {
                output::line(text(format_args!("\n{}: {detail}", found.name)))?;
            }
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    let (count, all) = (faults.len(), findings.len());
    Err(Failure::new(format!("{count} of {all} checks found a fault: {}", faults.join(", "))))
}
