//! The command line of `oclet run`.

use std::path::PathBuf;
use std::time::Duration;

use oclet::{Kernel, NdRange, Program};

use crate::array::table::Decimal;
use crate::failure::{Failure, Outcome};
use crate::options::{self, DeviceOption};
use crate::run::expect::{Expectation, Tolerances};
use crate::run::size::Size;
use crate::run::sweep::{self, Axis, Choice, LOCAL};
use crate::run::value::Value;
use crate::source::SourceOptions;

#[derive(clap::Args)]
#[command(
    override_usage = "oclet run [OPTIONS] <FILE>... <--global <SIZE>|--cover <SIZE>> [ARG=VALUE]...",
    after_help = AFTER_HELP,
    group = clap::ArgGroup::new("range").required(true),
)]
pub struct Args {
    #[command(flatten)]
    pub source: SourceOptions,
    #[command(flatten)]
    pub device: DeviceOption,
    /// The kernel to run, if the program has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Run exactly this many work-items
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Size::parse, group = "range")]
    pub global: Option<Size>,
    /// Run at least this many, rounded up to whole work-groups of a good size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Size::parse, group = "range")]
    pub cover: Option<Size>,
    /// The size of a work-group
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Size::parse)]
    pub local: Option<Size>,
    /// Write an argument to a file after the run
    #[arg(long, value_name = "ARG=FILE", value_parser = parse_assignment::<PathBuf>)]
    pub save: Vec<(String, PathBuf)>,
    /// Print an argument after the run
    #[arg(long, value_name = "ARG")]
    pub print: Vec<String>,
    /// Compare an argument with a file after the run, and fail if they differ
    #[arg(long, value_name = "ARG=FILE", value_parser = parse_assignment::<String>)]
    pub expect: Vec<(String, String)>,
    #[command(flatten)]
    pub tolerances: Tolerances,
    /// Try each value of a define, or with local=64,128 each group size, and keep the fastest
    #[arg(long, value_name = "NAME=VALUE,...", value_parser = Axis::parse, conflicts_with = "check")]
    pub sweep: Vec<Axis>,
    /// The time after which a sweep starts no further variant
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds)]
    #[arg(default_value = "300", requires = "sweep")]
    pub budget: Duration,
    /// The seed of random:SHAPE
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The decimal sign of text tables, where they leave it in doubt
    #[arg(long, value_name = "SIGN")]
    pub decimal: Option<Decimal>,
    /// Launch this many times on the same memory, and report the median time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub repeat: u32,
    /// Run on Oclgrind instead of a device, and report stray accesses, races, divergent barriers and
    /// uninitialised values
    #[arg(long)]
    pub check: bool,
    /// Print one JSON document, also on failure
    #[arg(long)]
    pub json: bool,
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
    pub fn take_values(&mut self) -> Outcome<Vec<(String, Value)>> {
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

    /// Whether an input is a pipe or the like, which can be read only once.
    pub fn reads_stream(&self, values: &[(String, Value)]) -> bool {
        let is_stream =
            |path: &PathBuf| path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        let names_stream =
            |value: &Value| matches!(value.split_prefix().1, Value::File(path) if is_stream(path));
        self.source.files.iter().any(is_stream)
            || values.iter().any(|(_, value)| names_stream(value))
            || self.expect.iter().any(|(_, source)| names_stream(&Expectation::value(source)))
    }

    /// Refuses settings that contradict each other, and sizes that name no define.
    pub fn check_names(&self) -> Outcome {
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

    pub fn range(&self, choice: &Choice) -> Result<NdRange, String> {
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

    pub fn choose_kernel(&self, program: &Program) -> Outcome<Kernel> {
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
