//! `oclet verify`. Only its children load a driver, one after the other.

mod checks;
mod report;
mod trial;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use oclet::{ErrorKind, Queue, Selector};
use serde_json::{Value, json};

use crate::child::{self, Problem};
use crate::failure::{Failure, Outcome};
use crate::options::{self, DeviceOption};
use checks::Check;
use report::{Finding, Verdict};
use trial::{Fault, Trial};

/// The question that asks a child which device it has.
const DESCRIBE: &str = "device";

/// A device that has hung this often is probably stuck, and each further check would take as long.
const MOST_HANGS: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    device: DeviceOption,
    /// How long a driver may take over each check
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = options::seconds)]
    timeout: Duration,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Run only the checks whose names start with one of these, such as `fft` or `algo.sort`
    #[arg(value_name = "CHECK")]
    checks: Vec<String>,
    /// For a child: its question, and the file for its answer.
    #[arg(long, hide = true, num_args = 2, action = clap::ArgAction::Set)]
    child: Vec<OsString>,
}

pub fn run(args: Args) -> Outcome {
    let selector = args.device.selector()?;
    if let [question, file] = &args.child[..] {
        return child::answer(file, reply(&selector, &question.to_string_lossy()));
    }
    let wanted = choose(&args.checks)?;
    let ask = |selector: &str, question: &str| {
        child::ask(args.timeout, |command, file| {
            command
                .args(["verify", &format!("--device={selector}"), "--child", question])
                .arg(file);
        })
    };
    let device = ask(&selector.to_string(), DESCRIBE).map_err(|problem| match problem {
        Problem::Failed(error) => Failure::new(error),
        other => Failure::new(format!("opening the device {other}; try `oclet doctor`")),
    })?;
    // The best device of a selector may change while the checks run.
    let id = device["id"].as_str().unwrap_or_default();

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed:>3} {wide_msg}");
    let bar = ProgressBar::new(wanted.len() as u64).with_style(style.expect("a valid template"));
    bar.enable_steady_tick(Duration::from_secs(1));
    let mut findings: Vec<Finding> = Vec::new();
    for Check { name, .. } in wanted {
        bar.set_message(*name);
        let (start, hangs) = (Instant::now(), findings.iter().filter(|found| found.is_hang()));
        let verdict = if hangs.count() < MOST_HANGS {
            Verdict::of(ask(id, name))
        } else {
            Verdict::Skipped("the device has hung".into())
        };
        findings.push(Finding { name, verdict, time: start.elapsed() });
        bar.inc(1);
    }
    bar.finish_and_clear();
    report::print(&device, &findings, args.json)
}

fn choose(prefixes: &[String]) -> Outcome<Vec<&'static Check>> {
    let is_named = |check: &Check, prefix: &String| check.name.starts_with(prefix);
    if let Some(prefix) = prefixes.iter().find(|p| !checks::all().any(|check| is_named(check, p))) {
        let names: Vec<_> = checks::all().map(|check| check.name).collect();
        let message = format!("no check starts with {prefix:?}; they are {}", names.join(", "));
        return Err(Failure::usage(message));
    }
    let is_wanted = |check: &&Check| prefixes.iter().any(|prefix| is_named(check, prefix));
    Ok(checks::all().filter(|check| prefixes.is_empty() || is_wanted(check)).collect())
}

/// What a child does.
fn reply(selector: &Selector, question: &str) -> Result<Value, String> {
    let plain = |error: oclet::Error| format!("{error:#}");
    let queue = selector.best().and_then(|device| Queue::new(&device)).map_err(plain)?;
    if question == DESCRIBE {
        return report::describe(&queue).map_err(plain);
    }
    let check = checks::all().find(|check| check.name == question).ok_or("no such check")?;
    let lacks_doubles = !queue.device().has_extension("cl_khr_fp64");
    match (check.run)(&Trial::new(queue)) {
        Ok(()) => Ok(json!({})),
        Err(Fault::Wrong(difference)) => Ok(json!({ "wrong": difference })),
        Err(Fault::Refused(error))
            if lacks_doubles
                && check.name.ends_with("f64")
                && error.kind() == ErrorKind::Unsupported =>
        {
            Ok(json!({ "skipped": "the device has no f64" }))
        }
        Err(Fault::Refused(error)) => Err(plain(error)),
    }
}
