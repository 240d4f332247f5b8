//! `--sweep`: has the tuner try every combination of some defines and group sizes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use oclet::tune::{Outcome as Fate, Report, Settings, Space, Trial, Tunable, Tuner};
use oclet::{Error, ErrorKind, Kernel, NdRange, Program, ProgramBuilder, Queue};
use serde_json::{Map, Value, json};

use super::argument::{self, Argument};
use super::expect::Expectation;
use super::size::Size;
use crate::failure::{Failure, Outcome};
use crate::output::{self, text};

/// The name under which group sizes are swept. It is a keyword, so no define has it.
pub const LOCAL: &str = "local";

/// A define or the group size, and the values to try.
#[derive(Clone)]
pub struct Axis {
    pub name: String,
    values: Vec<String>,
}

/// One value for each axis.
pub type Choice<'a> = Vec<(&'a str, &'a str)>;

impl Axis {
    pub fn parse(text: &str) -> Result<Self, String> {
        let usage =
            "expected NAME=VALUE,VALUE such as TILE=8,16, or local=64,128 or local=8x8,16x16";
        let (name, values) = text.split_once('=').ok_or(usage)?;
        let values: Vec<String> = values.split(',').map(|value| value.trim().into()).collect();
        if name.is_empty() || values.iter().any(String::is_empty) {
            return Err(usage.into());
        } else if name == LOCAL {
            values.iter().try_for_each(|value| group_size(value).map(drop))?;
        }
        Ok(Self { name: name.into(), values })
    }
}

/// From `16x8`.
pub fn group_size(value: &str) -> Result<Size, String> {
    Size::parse(&value.replace('x', ","))
}

/// The program with a choice's defines.
pub fn with_defines(source: &ProgramBuilder, choice: &Choice) -> ProgramBuilder {
    let defines = choice.iter().filter(|(name, _)| *name != LOCAL);
    defines.fold(source.clone(), |builder, &(name, value)| builder.define(name, value))
}

/// The first combination that builds, which gives the arguments their types. If none does, the
/// first one's error.
pub fn first_build(
    queue: &Queue,
    source: &ProgramBuilder,
    axes: &[Axis],
) -> oclet::Result<Program> {
    let defines: Vec<_> = axes.iter().filter(|axis| axis.name != LOCAL).collect();
    let count = defines.iter().fold(1_usize, |count, axis| count.saturating_mul(axis.values.len()));
    let build = |mut number: usize| {
        let choice = defines.iter().map(|axis| {
            let value = &axis.values[number % axis.values.len()];
            number /= axis.values.len();
            (&*axis.name, &**value)
        });
        with_defines(source, &choice.collect()).build(queue)
    };
    // A fault that no define cures should not cost a compilation for each combination.
    let tries = count.min(MOST_FIRST_BUILDS);
    build(0).or_else(|error| (1..tries).find_map(|number| build(number).ok()).ok_or(error))
}

const MOST_FIRST_BUILDS: usize = 16;

/// A kernel in all its variants.
pub struct Sweep<'a> {
    pub queue: &'a Queue,
    pub source: &'a ProgramBuilder,
    /// One variant, whose parameters all must have.
    pub kernel: &'a Kernel,
    pub axes: &'a [Axis],
    pub range: &'a (dyn Fn(&Choice) -> Result<NdRange, String> + Sync),
}

/// How each variant fared, the fastest first.
pub struct Results<'a> {
    rows: Vec<Row<'a>>,
    is_exhaustive: bool,
}

struct Row<'a> {
    choice: Choice<'a>,
    time: Option<Duration>,
    /// `best`, `right`, `unchecked`, `wrong`, `not built` or `not run`.
    result: &'static str,
    reason: Option<String>,
}

impl<'a> Sweep<'a> {
    /// The tuner's settings are positions in the lists of values.
    fn choice(&self, settings: &Settings) -> Choice<'a> {
        let pairs = self.axes.iter().zip(settings.iter());
        pairs.map(|(axis, (_, index))| (&*axis.name, &*axis.values[index])).collect()
    }

    pub fn variant(&self, choice: &Choice) -> oclet::Result<(Kernel, NdRange)> {
        let invalid = |message: String| Error::new(ErrorKind::InvalidInput, message);
        let kernel =
            with_defines(self.source, choice).build(self.queue)?.kernel(self.kernel.name())?;
        if kernel.signature() != self.kernel.signature() {
            return Err(invalid(
                "its parameters have other types than the arguments were made for".into(),
            ));
        }
        Ok((kernel, (self.range)(choice).map_err(invalid)?))
    }

    /// Leaves the arguments as they were.
    pub fn run(
        &self,
        arguments: &mut Vec<Argument>,
        expectations: &[Expectation],
        budget: Duration,
    ) -> Outcome<Results<'a>> {
        let add = |space: Space, axis: &Axis| space.parameter(&axis.name, 0..axis.values.len());
        let tunable =
            Tunable::new("oclet run", self.source, self.axes.iter().fold(Space::new(), add))?;
        let (current, mut mismatches) = (RefCell::new(None), HashMap::new());
        let report = Tuner::new(self.queue).budget(budget).trials(usize::MAX).run(
            &tunable,
            &[],
            arguments,
            |settings| self.variant(&self.choice(settings)),
            |(kernel, range), settings, arguments| {
                current.replace(Some(settings.clone()));
                let arguments = argument::as_kernel_args(arguments);
                // SAFETY: whoever runs a kernel from the command line trusts it as a program.
                unsafe { kernel.args(arguments).launch(self.queue, *range) }
            },
            |arguments| {
                for expectation in expectations {
                    let verdict = expectation.compare(self.queue, arguments)?;
                    if verdict.differing > 0 {
                        mismatches.extend(current.take().map(|it| (it, verdict.to_string())));
                        return Ok(false);
                    }
                }
                Ok(true)
            },
        )?;
        let passed = if expectations.is_empty() { "unchecked" } else { "right" };
        let rows =
            report.trials().iter().map(|trial| self.row(&report, trial, passed, &mismatches));
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|row| row.time.unwrap_or(Duration::MAX));
        Ok(Results { rows, is_exhaustive: report.is_exhaustive() })
    }

    fn row(
        &self,
        report: &Report,
        trial: &Trial,
        passed: &'static str,
        mismatches: &HashMap<Settings, String>,
    ) -> Row<'a> {
        let cause = |error: &Error| {
            let first =
                error.diagnostics().iter().find(|it| it.severity() == oclet::Severity::Error);
            let message = first.map_or(error.message(), |diagnostic| diagnostic.message());
            message.lines().next().map(String::from)
        };
        let (result, reason) = match trial.outcome() {
            _ if report.best().is_some_and(|best| best.settings() == trial.settings()) => {
                ("best", None)
            }
            Fate::Timed(_) => (passed, None),
            Fate::BuildFailed(error) => ("not built", cause(error)),
            Fate::LaunchFailed(error) => ("not run", cause(error)),
            _ => ("wrong", mismatches.get(trial.settings()).cloned()),
        };
        Row { choice: self.choice(trial.settings()), time: trial.time(), result, reason }
    }
}

impl<'a> Results<'a> {
    pub fn best(&self) -> Outcome<&Choice<'a>> {
        let best = self.rows.iter().find(|row| row.result == "best");
        best.map(|row| &row.choice).ok_or(Failure::new("no variant ran and gave the right result"))
    }

    pub fn show(&self) -> Outcome {
        let row = |row: &Row| {
            let settings = row.choice.iter().map(|(name, value)| format!("{name}={value}"));
            let reason = row.reason.as_ref().map(|reason| format!(": {reason}"));
            [
                settings.collect::<Vec<_>>().join(" "),
                row.milliseconds().map(|time| format!("{time:.3} ms")).unwrap_or_default(),
                text(row.result) + &reason.unwrap_or_default(),
            ]
        };
        output::table(
            ["SETTINGS", "TIME", "RESULT"],
            &self.rows.iter().map(row).collect::<Vec<_>>(),
        )?;
        if !self.is_exhaustive {
            output::warning("not every variant was tried; give more time with --budget");
        }
        Ok(())
    }

    pub fn to_json(&self) -> Value {
        let trial = |row: &Row| {
            let settings = row.choice.iter().map(|&(name, value)| (name.into(), value.into()));
            json!({
                "settings": settings.collect::<Map<_, _>>(),
                "median_ms": row.milliseconds(),
                "result": row.result,
                "reason": row.reason,
            })
        };
        let trials: Value = self.rows.iter().map(trial).collect();
        json!({ "exhaustive": self.is_exhaustive, "trials": trials })
    }
}

impl Row<'_> {
    fn milliseconds(&self) -> Option<f64> {
        self.time.map(|time| time.as_secs_f64() * 1e3)
    }
}
