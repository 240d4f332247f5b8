//! `oclet run`.

mod args;

use std::time::{Duration, Instant};

pub use args::Args;
use oclet::{Extent, Kernel, NdRange, Queue, Severity};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output::{self, GOOD, paint, text};
use crate::run::argument::{self, Argument};
use crate::run::expect::{Expectation, Verdict};
use crate::run::load::Loader;
use crate::run::oclgrind::Oclgrind;
use crate::run::outputs::Outputs;
use crate::run::sweep::{self, Choice, Sweep};
use crate::run::{printf, watch};
use crate::{chatter, diagnostics};

/// A kernel with its arguments on the device.
struct Job {
    arguments: Vec<Argument>,
    kernel: Kernel,
    queue: Queue,
}

pub fn run(mut args: Args) -> Outcome {
    let values = args.take_values()?;
    args.check_names()?;
    if !watch::is_worker() {
        let saves: Vec<_> = args.save.iter().map(|(_, path)| path.as_path()).collect();
        return watch::run_worker(&saves, args.json, args.check, args.reads_stream(&values));
    }
    // SAFETY: nothing has started a thread yet.
    let checker = args.check.then(|| unsafe { Oclgrind::start() }).transpose()?;
    args.source.options.extend(args.check.then(|| Oclgrind::BUILD_OPTION.into()));
    args.source.preamble = args.check.then_some(Oclgrind::PREAMBLE);
    let device = checker.as_ref().map_or_else(|| args.device.device(), |c| Ok(c.device.clone()))?;
    let queue = Queue::builder(&device).profiling(true).build()?;

    let built =
        chatter::without(|| sweep::first_build(&queue, &args.source.builder(), &args.sweep));
    let kernel = args.choose_kernel(&args.source.show(built)?)?;
    let mut range = None;
    if args.sweep.is_empty() {
        range = Some(kernel.resolve(&device, args.range(&Choice::new()).map_err(Failure::usage)?)?);
    }
    let loader = Loader {
        limit: device.max_mem_alloc_size()?,
        seed: args.seed,
        decimal: args.decimal,
        may_convert: false,
        keeps_axes: false,
    };
    let arguments = chatter::without(|| argument::bind(&queue, &kernel, &values, loader))?;
    let outputs = Outputs::plan(kernel.signature(), &arguments, &args.save, &args.print)?;
    let expectations = args.expect.iter().map(|given| {
        let loaded =
            Expectation::load(kernel.signature(), &arguments, given, loader, args.tolerances);
        loaded.map_err(|failure| failure.about("--expect"))
    });
    let expectations = expectations.collect::<Outcome<Vec<_>>>()?;
    let mut job = Job { arguments, kernel, queue };
    let (range, swept) = match range {
        Some(range) => (range, None),
        None => job.sweep(&args, &expectations).map(|(range, swept)| (range, Some(swept)))?,
    };
    job.finish(&args, range, Ending { checker, outputs, expectations: &expectations, swept })
}

/// What is done with a kernel's results.
struct Ending<'a> {
    checker: Option<Oclgrind>,
    outputs: Outputs<'a>,
    expectations: &'a [Expectation],
    /// The trials of the sweep that chose it, as JSON.
    swept: Option<serde_json::Value>,
}

impl Job {
    /// Makes the best variant its kernel. Returns the range for that, and the trials as JSON.
    fn sweep(
        &mut self,
        args: &Args,
        expectations: &[Expectation],
    ) -> Outcome<(NdRange, serde_json::Value)> {
        if expectations.is_empty() {
            output::warning("without --expect, a variant that is fast because it is wrong can win");
        }
        let (queue, source) = (&self.queue, &args.source.builder());
        let range = &|choice: &Choice| args.range(choice);
        let sweep = Sweep { queue, source, kernel: &self.kernel, axes: &args.sweep, range };
        let search = || sweep.run(&mut self.arguments, expectations, args.budget);
        let results = chatter::without(|| printf::around(args.json, search))??;
        if !args.json {
            results.show()?;
        } else if let Err(failure) = results.best() {
            output::json(&json!({ "error": failure.message(), "sweep": results.to_json() }))?;
        }
        let best = results.best()?;
        let (kernel, range) = chatter::without(|| sweep.variant(best))?;
        let (range, trials) = (kernel.resolve(queue.device(), range)?, results.to_json());
        self.kernel = kernel;
        Ok((range, trials))
    }

    /// Launches the kernel, and reports on it.
    fn finish(mut self, args: &Args, range: NdRange, ending: Ending) -> Outcome {
        let Ending { checker, mut outputs, expectations, swept } = ending;
        let launches =
            (0..args.repeat).map(|_| launch(&self.queue, &self.kernel, &mut self.arguments, range));
        let mut times = printf::around(args.json, || launches.collect::<Outcome<Vec<_>>>())??;
        times.sort();
        let median = (times[times.len() / 2] + times[(times.len() - 1) / 2]) / 2;
        let [fastest, median] = [times[0], median].map(|time| time.as_secs_f64() * 1e3);

        let findings =
            checker.map(|checker| checker.findings(self.kernel.program())).transpose()?;
        let faults =
            findings.iter().flatten().filter(|it| it.severity() == Severity::Error).count();
        diagnostics::show(findings.as_deref().unwrap_or_default());
        if faults > 0 {
            outputs = outputs.without_saves();
        }
        let verdicts = expectations.iter().map(|it| it.compare(&self.queue, &self.arguments));
        let verdicts = verdicts.collect::<oclet::Result<Vec<_>>>()?;
        let mut results = outputs.collect(&self.queue, &self.arguments)?;
        let (name, device) = (self.kernel.name().to_owned(), self.queue.device().clone());
        // Damage that a kernel did to the heap may show only as its memory is freed.
        self.arguments.clear();
        self.queue.context().pool().trim();
        drop(self);

        let mut summary = format!("{name} over {} on {device}", range.global_size());
        summary += &match (args.check, args.repeat) {
            (true, _) => ": no faults".into(),
            (_, 1) => format!(" in {median:.3} ms"),
            (_, runs) => {
                format!(" in {median:.3} ms (median of {runs} runs, fastest {fastest:.3} ms)")
            }
        };
        if faults == 0 {
            output::note(format_args!("{} {}", paint(GOOD, "Ran"), text(summary)));
            results.save()?;
        }
        let findings = findings.map(|all| all.iter().map(diagnostics::to_json).collect::<Vec<_>>());
        let shown = match args.json {
            true => output::json(&json!({
                "device": device.name()?,
                "kernel": name,
                "global": range.global_size().as_slice(),
                "local": range.local_size().as_ref().map(Extent::as_slice),
                "runs": args.repeat,
                "median_ms": median,
                "min_ms": fastest,
                "values": results.to_json(),
                "findings": findings,
                "expected": verdicts.iter().map(Verdict::to_json).collect::<Vec<_>>(),
                "sweep": swept,
            }))
            .map_err(Failure::from),
            false if faults == 0 => results.print(),
            false => Ok(()),
        };
        // A reader that has closed the pipe must not turn a failed test into a success.
        judge(&name, faults, &verdicts).and(shown)
    }
}

fn judge(kernel: &str, faults: usize, verdicts: &[Verdict]) -> Outcome {
    match faults {
        0 => {}
        1 => return Err(Failure::new(format_args!("Oclgrind found a fault in {kernel}"))),
        _ => return Err(Failure::new(format_args!("Oclgrind found {faults} faults in {kernel}"))),
    }
    let mut mismatches = Vec::new();
    for verdict in verdicts {
        match verdict.differing {
            0 => output::note(format_args!("{}: {}", paint(GOOD, "Right"), text(verdict))),
            _ => mismatches.push(verdict.to_string()),
        }
    }
    if mismatches.is_empty() { Ok(()) } else { Err(Failure::new(mismatches.join("\n"))) }
}

/// Runs the kernel once, and says how long it took.
fn launch(
    queue: &Queue,
    kernel: &Kernel,
    arguments: &mut [Argument],
    range: NdRange,
) -> Outcome<Duration> {
    let arguments = argument::as_kernel_args(arguments);
    let start = Instant::now();
    // SAFETY: whoever runs a kernel from the command line trusts it as they would a program.
    let event = unsafe { kernel.args(arguments).launch_with_event(queue, range) }?;
    event.wait()?;
    let on_host = start.elapsed();
    let timing = event.timing()?;
    Ok(if timing.is_fake() { on_host } else { timing.duration() })
}
