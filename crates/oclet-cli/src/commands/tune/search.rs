//! Tunes the built-in kernels, one after another.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use oclet::algo::Path;
use oclet::tune::{BuiltIn, Outcome as Fate, Report, Store, Tuner};
use oclet::{DeviceClass, Queue};
use serde_json::{Value, json};

use super::{Args, comparison, matches, milliseconds, settings_json};
use crate::failure::{Failure, Outcome};
use crate::output::{self, text};

/// The steps of the progress bar for each kernel.
const STEPS: usize = 100;

/// How the tuning of one kernel ended.
enum Ending {
    Stored(Report),
    Failed(oclet::Error),
    /// The budget ran out before its turn.
    NotReached,
}

pub(super) fn run(args: &Args, store: &Store) -> Outcome {
    let (start, all) = (Instant::now(), BuiltIn::all());
    check_patterns(&args.kernels, &all)?;
    let device = args.device.device()?;
    if device.class() == DeviceClass::Simulator {
        return Err(Failure::new(format!("{device} is a simulator, whose times mean nothing")));
    }
    store.check_writable()?;
    let queue = Queue::new(&device)?;
    let (name, path) = (device.name()?, Path::of(&queue)?);
    let mut kernels = Vec::new();
    for kernel in all.into_iter().filter(|kernel| args.wants(kernel.name(), kernel.class())) {
        kernels.extend(kernel.is_tunable(&queue)?.then_some(kernel));
    }
    if kernels.is_empty() {
        return Err(Failure::new(format!("those kernels have nothing to tune on the {path} path")));
    }
    if !args.json {
        output::note(text(format_args!("{name} ({}), {path} path", device.id())));
    }

    let endings = tune_each(&queue, &kernels, start, args.budget);
    let results = || kernels.iter().zip(&endings);
    let dir = store.dir().to_string_lossy();
    if args.json {
        let results: Value = results().map(to_json).collect();
        let path = path.to_string();
        output::json(&json!({ "device": name, "path": path, "dir": dir, "results": results }))?;
    } else {
        let rows: Vec<_> = results().map(to_row).collect();
        output::table(["KERNEL", "CLASS", "BEFORE", "AFTER", "GAIN", "TRIED", "CHANGES"], &rows)?;
        if endings.iter().any(|ending| matches!(ending, Ending::Stored(_))) {
            output::note(format_args!(
                "Later runs use the results in {}. Sums of floats may now round differently.",
                text(dir)
            ));
        }
    }
    let failures = results().filter_map(|(kernel, ending)| match ending {
        Ending::Failed(error) => Some(format!("{}, {}: {error:#}", kernel.name(), kernel.class())),
        _ => None,
    });
    let failures: Vec<_> = failures.collect();
    if failures.is_empty() { Ok(()) } else { Err(Failure::new(failures.join("\n"))) }
}

fn check_patterns(patterns: &[String], all: &[BuiltIn]) -> Outcome {
    let is_known = |pattern: &&String| all.iter().any(|k| matches(pattern, k.name(), k.class()));
    let Some(unknown) = patterns.iter().find(|pattern| !is_known(pattern)) else { return Ok(()) };
    let families = all.chunk_by(|a, b| a.name() == b.name()).map(|family| {
        let classes: Vec<_> = family.iter().map(BuiltIn::class).collect();
        format!("\n  {}: {}", family[0].name(), classes.join(", "))
    });
    Err(Failure::usage(format!(
        "no built-in kernel matches {unknown:?}; the kernels and their classes are:{}",
        families.collect::<String>()
    )))
}

/// Each kernel gets an equal share of the time that is left. Its winner is stored at once, so an
/// interruption loses only the search under way.
fn tune_each(queue: &Queue, kernels: &[BuiltIn], start: Instant, budget: Duration) -> Vec<Ending> {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>3} {wide_msg}");
    let bar = ProgressBar::new((kernels.len() * STEPS) as u64);
    bar.set_style(style.expect("the template is valid"));
    let tune = |(done, kernel): (usize, &BuiltIn)| {
        let left = budget.saturating_sub(start.elapsed());
        if left.is_zero() {
            return Ending::NotReached;
        }
        bar.set_message(format!("{}, {}", kernel.name(), kernel.class()));
        let show =
            |fraction: f64| bar.set_position(((done as f64 + fraction) * STEPS as f64) as u64);
        let tuner =
            Tuner::new(queue).budget(left / (kernels.len() - done) as u32).trials(usize::MAX);
        let report = tuner.on_progress(|progress| show(progress.fraction())).run_built_in(kernel);
        queue.context().pool().trim();
        match report.and_then(|report| report.save().map(|_| report)) {
            Ok(report) => Ending::Stored(report),
            Err(error) => Ending::Failed(error),
        }
    };
    let endings = kernels.iter().enumerate().map(tune).collect();
    bar.finish_and_clear();
    endings
}

fn to_row((kernel, ending): (&BuiltIn, &Ending)) -> [String; 7] {
    let (name, class, blank) = (kernel.name().to_owned(), kernel.class().to_owned(), String::new);
    let untuned = |why: &str| {
        [name.clone(), class.clone(), blank(), blank(), blank(), "0".into(), why.into()]
    };
    let (report, best) = match ending {
        Ending::Stored(report) => (report, report.best().expect("a winner was stored")),
        Ending::Failed(_) => return untuned("(failed)"),
        Ending::NotReached => return untuned("(out of time)"),
    };
    let [before, after, gain] =
        comparison(report.defaults().time(), best.time().unwrap_or_default());
    let pairs = best.settings().iter().zip(report.defaults().settings().iter());
    let changes =
        pairs.filter(|(new, old)| new != old).map(|((name, value), _)| format!("{name}={value}"));
    [
        name,
        class,
        before,
        after,
        gain,
        report.trials().len().to_string(),
        changes.collect::<Vec<_>>().join(" "),
    ]
}

fn to_json((kernel, ending): (&BuiltIn, &Ending)) -> Value {
    let mut result = json!({ "kernel": kernel.name(), "class": kernel.class() });
    match ending {
        Ending::NotReached => result["status"] = "not reached".into(),
        Ending::Failed(error) => {
            result["status"] = "failed".into();
            result["error"] = format!("{error:#}").into();
        }
        Ending::Stored(report) => {
            let best = report.best().expect("a winner was stored");
            result["status"] = "tuned".into();
            result["before_ms"] = milliseconds(report.defaults().time()).into();
            result["after_ms"] = milliseconds(best.time()).into();
            result["settings"] = settings_json(best.settings());
            let trials = report.trials().iter().map(|trial| {
                let outcome = match trial.outcome() {
                    Fate::Timed(_) => "timed",
                    Fate::Wrong => "wrong",
                    Fate::BuildFailed(_) => "not built",
                    _ => "not run",
                };
                let (settings, ms) = (settings_json(trial.settings()), milliseconds(trial.time()));
                json!({ "settings": settings, "outcome": outcome, "ms": ms })
            });
            result["trials"] = trials.collect();
        }
    }
    result
}
