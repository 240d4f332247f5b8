//! `oclet run`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use oclet::{Extent, Kernel, NdRange, Program, Queue, Severity};
use serde_json::json;

use crate::diagnostics;
use crate::failure::{Failure, Outcome};
use crate::options::DeviceOption;
use crate::output::{self, GOOD, paint, text};
use crate::run::argument::{self, Argument};
use crate::run::oclgrind::Oclgrind;
use crate::run::outputs::Outputs;
use crate::run::printf;
use crate::run::value::{Value, parse_count};
use crate::source::SourceOptions;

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
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_extent, group = "range")]
    global: Option<Extent>,
    /// Run at least this many, rounded up to whole work-groups of a good size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_extent, group = "range")]
    cover: Option<Extent>,
    /// The size of a work-group
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_extent)]
    local: Option<Extent>,
    /// Write an argument to a file after the run
    #[arg(long, value_name = "ARG=FILE", value_parser = parse_save)]
    save: Vec<(String, PathBuf)>,
    /// Print an argument after the run
    #[arg(long, value_name = "ARG")]
    print: Vec<String>,
    /// Launch this many times on the same memory, and report the median time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Run on Oclgrind instead of a device, and report stray accesses, races and divergent barriers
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
  @x.npy                    A buffer from a NumPy file
  zeros:1000  zeros:20x50   A buffer of that many elements
  local:256                 Local memory, in elements
  null                      A null pointer
  @x.png  @x.npy            An image; zeros:480x640 is an empty one, height first
  uint8:@x.png              An image with that type of channel
  sampler:linear,clamp      A sampler

Example:
  oclet run saxpy.cl --cover 1000 y=@y.npy x=@x.npy a=2.5 n=1000 --save y=out.npy";

fn parse_extent(text: &str) -> Result<Extent, String> {
    let sizes = text.split(',').map(parse_count).collect::<Result<Vec<_>, _>>();
    match sizes.map_err(|flaw| format!("{flaw}; a range is written 1000 or 640,480"))?[..] {
        [x] => Ok(x.into()),
        [x, y] => Ok([x, y].into()),
        [x, y, z] => Ok([x, y, z].into()),
        _ => Err("a range has at most three dimensions".into()),
    }
}

/// `ARG` and the rest, if the text starts with a name or an index and `=`.
fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let is_word = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
    text.split_once('=').filter(|(name, _)| !name.is_empty() && is_word(name))
}

fn parse_save(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = split_assignment(text).filter(|(_, path)| !path.is_empty());
    parts
        .map(|(name, path)| (name.into(), path.into()))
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

    fn range(&self) -> NdRange {
        let range = self.global.map(NdRange::new).or(self.cover.map(NdRange::cover));
        let range = range.expect("the parser demands one of the two");
        self.local.map_or(range, |local| range.local(local))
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

pub fn run(mut args: Args) -> Outcome {
    let values = args.take_values()?;
    // SAFETY: nothing has started a thread yet.
    let checker = args.check.then(|| unsafe { Oclgrind::start() }).transpose()?;
    args.source.options.extend(args.check.then(|| Oclgrind::BUILD_OPTION.into()));
    let device = checker.as_ref().map_or_else(|| args.device.device(), |c| Ok(c.device.clone()))?;
    let queue = Queue::builder(&device).profiling(true).build()?;

    let kernel = args.choose_kernel(&args.source.build(&queue)?)?;
    let range = kernel.resolve(&device, args.range())?;
    let mut arguments = argument::bind(&queue, &kernel, &values)?;
    let outputs = Outputs::plan(kernel.signature(), &arguments, &args.save, &args.print)?;
    let launches = (0..args.repeat).map(|_| launch(&queue, &kernel, &mut arguments, range));
    let mut times = printf::around(args.json, || launches.collect::<Outcome<Vec<_>>>())??;
    times.sort();

    let findings = checker.map(|checker| checker.findings(kernel.program())).transpose()?;
    let faults =
        findings.iter().flatten().filter(|found| found.severity() == Severity::Error).count();
    diagnostics::show(findings.as_deref().unwrap_or_default());
    let median = (times[times.len() / 2] + times[(times.len() - 1) / 2]) / 2;
    let [fastest, median] = [times[0], median].map(|time| time.as_secs_f64() * 1e3);
    let mut summary = format!("{} over {} on {device}", kernel.name(), range.global_size());
    summary += &match (args.check, args.repeat) {
        (true, _) => ": no faults".into(),
        (_, 1) => format!(" in {median:.3} ms"),
        (_, runs) => format!(" in {median:.3} ms (median of {runs} runs, fastest {fastest:.3} ms)"),
    };
    if faults == 0 {
        output::note(format_args!("{} {}", paint(GOOD, "Ran"), text(summary)));
        outputs.save(&queue, &arguments)?;
    }
    if args.json {
        output::json(&json!({
            "device": device.name()?,
            "kernel": kernel.name(),
            "global": range.global_size().as_slice(),
            "local": range.local_size().as_ref().map(Extent::as_slice),
            "runs": args.repeat,
            "median_ms": median,
            "min_ms": fastest,
            "values": outputs.to_json(&queue, &arguments)?,
            "findings": findings.map(|all| all.iter().map(diagnostics::to_json).collect::<Vec<_>>()),
        }))?;
    } else if faults == 0 {
        outputs.print(&queue, &arguments)?;
    }
    match faults {
        0 => Ok(()),
        1 => Err(Failure::new(format_args!("Oclgrind found a fault in {}", kernel.name()))),
        _ => Err(Failure::new(format_args!("Oclgrind found {faults} faults in {}", kernel.name()))),
    }
}

/// Runs the kernel once, and says how long it took.
fn launch(
    queue: &Queue,
    kernel: &Kernel,
    arguments: &mut [Argument],
    range: NdRange,
) -> Outcome<Duration> {
    let arguments: Vec<_> = arguments.iter_mut().map(Argument::as_kernel_arg).collect();
    let start = Instant::now();
    // SAFETY: whoever runs a kernel from the command line trusts it as they would a program.
    let event = unsafe { kernel.args(arguments).launch_with_event(queue, range) }?;
    event.wait()?;
    let on_host = start.elapsed();
    let timing = event.timing()?;
    Ok(if timing.is_fake() { on_host } else { timing.duration() })
}
