//! `oclet run`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use oclet::{Extent, Kernel, NdRange, Program, Queue, Severity};
use serde_json::json;

use crate::array::table::Decimal;
use crate::failure::{Failure, Outcome};
use crate::options::{self, DeviceOption};
use crate::output::{self, GOOD, paint, text};
use crate::run::argument::{self, Argument};
use crate::run::expect::{Expectation, Tolerances, Verdict};
use crate::run::load::Loader;
use crate::run::oclgrind::Oclgrind;
use crate::run::outputs::Outputs;
use crate::run::size::Size;
use crate::run::sweep::{self, Axis, Choice, LOCAL, Sweep};
use crate::run::value::Value;
use crate::run::{printf, watch};
use crate::source::SourceOptions;
use crate::{chatter, diagnostics};

#[derive(clap::Args)]
#[command(
    override_usage = "oclet run [OPTIONS] <FILE>... <--global <SIZE>|--cover <SIZE>> [ARG=VALUE]...",
    after_help = AFTER_HELP,
    group = clap::ArgGroup::new("range").required(true),
)]
pub struct Args {
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    device: DeviceOption,
    /// The kernel to run, if the program has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Run exactly this many work-items
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Size::parse, group = "range")]
    global: Option<Size>,
    /// Run at least this many, rounded up to whole work-groups of a good size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Size::parse, group = "range")]
    cover: Option<Size>,
    /// The size of a work-group
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Size::parse)]
    local: Option<Size>,
    /// Write an argument to a file after the run
    #[arg(long, value_name = "ARG=FILE", value_parser = parse_assignment::<PathBuf>)]
    save: Vec<(String, PathBuf)>,
    /// Print an argument after the run
    #[arg(long, value_name = "ARG")]
    print: Vec<String>,
    /// Compare an argument with a file after the run, and fail if they differ
    #[arg(long, value_name = "ARG=FILE", value_parser = parse_assignment::<String>)]
    expect: Vec<(String, String)>,
    #[command(flatten)]
    tolerances: Tolerances,
    /// Try each value of a define, or with local=64,128 each group size, and keep the fastest
    #[arg(long, value_name = "NAME=VALUE,...", value_parser = Axis::parse, conflicts_with = "check")]
    sweep: Vec<Axis>,
    /// The time after which a sweep starts no further variant
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = options::seconds, requires = "sweep")]
    budget: Duration,
    /// The seed of random:SHAPE
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The decimal sign of text tables, where they leave it in doubt
    #[arg(long, value_name = "SIGN")]
    decimal: Option<Decimal>,
    /// Launch this many times on the same memory, and report the median time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Run on Oclgrind instead of a device, and report stray accesses, races, divergent barriers and
    /// uninitialised values
    #[arg(long)]
    check: bool,
    /// Print one JSON document, also on failure
    #[arg(long)]
    json: bool,
}

const AFTER_HELP: &str = "\
ARG is a parameter's name or its index from 0. Its type comes from the kernel. VALUE is one of:
  2.5  -3  0xff  inf        A number
  1,2,3,4                   A vector, a struct or a short buffer
  @x.npy  @set.npz:name     A buffer or an image from a file: .npy, .npz, .tif, .png, .jpg,
  @x.csv  @x.raw:480x640    .csv, .tsv, .txt or .raw
  zeros:1000  ones:20x50    That many elements, or pixels with the height first
  range:1000[:START[:STEP]] 0, 1, 2 and so on
  random:1000[:LOW:HIGH]    Floats from 0 up to 1, or any integers
  float32:@x.npy            The same converted, or an image with that type of channel
  local:256                 Local memory, in elements
  null                      A null pointer
  sampler:linear,clamp      A sampler

A size may use defines, as in --global 1024/EACH --local TILE.

Examples:
  oclet run saxpy.cl --cover 1000 y=@y.npy x=@x.npy a=2.5 n=1000 --save y=out.npy
  oclet run sum.cl --global 4096 x=random:4096 --expect x=right.npy --sweep local=64,128,256";

/// `ARG` and the rest, if the text starts with a name or an index and `=`.
fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let is_word = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
    text.split_once('=').filter(|(name, _)| !name.is_empty() && is_word(name))
}

fn parse_assignment<T: From<String>>(text: &str) -> Result<(String, T), &'static str> {
    let parts = split_assignment(text).filter(|(_, path)| !path.is_empty());
    parts
        .map(|(name, path)| (name.into(), path.to_owned().into()))
        .ok_or("expected ARG=FILE, such as y=out.npy")
}

impl Args {
    /// Takes each `ARG=VALUE` from among the files, which is where the parser has put it.
    fn take_values(&mut self) -> Outcome<Vec<(String, Value)>> {
        let mut values = Vec::new();
        for word in std::mem::take(&mut self.source.files) {
            let text = word.to_string_lossy();
            let Some((name, value)) = split_assignment(&text) else {
                self.source.files.push(word);
                continue;
            };
            let value =
                value.parse().map_err(|flaw| Failure::usage(format_args!("{text}: {flaw}")))?;
            values.push((name.to_owned(), value));
        }
        match self.source.files.is_empty() {
            true => Err(Failure::usage("no FILE was given; write ./a=b.cl if its name has a =")),
            false => Ok(values),
        }
    }

    /// Refuses settings that contradict each other, and sizes that name no define.
    fn check_names(&self) -> Outcome {
        let mut names: Vec<_> = self.source.defines().map(|(name, _)| name).collect();
        names.extend(self.local.as_ref().map(|_| LOCAL));
        for Axis { name, .. } in &self.sweep {
            if names.contains(&name.as_str()) {
                return Err(Failure::usage(format_args!(
                    "`{name}` is swept, so it cannot be given again"
                )));
            }
            names.push(name);
        }
        let mut used =
            [&self.global, &self.cover, &self.local].into_iter().flatten().flat_map(Size::names);
        used.find(|name| !names.contains(name)).map_or(Ok(()), |name| {
            Err(Failure::usage(format_args!(
                "`{name}` is not a count, nor a define of -D or --sweep"
            )))
        })
    }

    fn range(&self, choice: &Choice) -> Result<NdRange, String> {
        let defines: Vec<_> = self.source.defines().chain(choice.iter().copied()).collect();
        let range = match (&self.global, &self.cover) {
            (Some(global), _) => NdRange::new(global.evaluate(&defines, false)?),
            (_, Some(cover)) => NdRange::cover(cover.evaluate(&defines, true)?),
            _ => unreachable!("the parser demands one of the two"),
        };
        let swept = choice.iter().find(|(name, _)| *name == LOCAL);
        match swept
            .map(|(_, value)| sweep::group_size(value))
            .transpose()?
            .as_ref()
            .or(self.local.as_ref())
        {
            Some(local) => Ok(range.local(local.evaluate(&defines, false)?)),
            None => Ok(range),
        }
    }

    fn choose_kernel(&self, program: &Program) -> Outcome<Kernel> {
        let names: Vec<_> = program.signatures().iter().map(|kernel| kernel.name()).collect();
        match (self.kernel.as_deref(), &names[..]) {
            (Some(name), _) | (None, &[name]) => Ok(program.kernel(name)?),
            (None, []) => {
                Err(Failure::new("the program has no kernels; mark their functions `kernel`"))
            }
            (None, _) => Err(Failure::usage(format_args!(
                "the program has several kernels; choose one with --kernel: {}",
                names.join(", ")
            ))),
        }
    }
}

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
        return watch::run_worker(&saves, args.json, args.check);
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
                "findings": findings.map(|all| all.iter().map(diagnostics::to_json).collect::<Vec<_>>()),
                "expected": verdicts.iter().map(Verdict::to_json).collect::<Vec<_>>(),
                "sweep": swept,
            })).map_err(Failure::from),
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
