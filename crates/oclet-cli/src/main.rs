//! The `oclet` command. It uses only the library's public API.

mod array;
mod bindgen;
mod chatter;
mod child;
mod commands;
mod diagnostics;
mod failure;
mod members;
mod options;
mod output;
mod run;
mod source;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

use commands::Command;

/// List, lock and diagnose OpenCL devices, and build and run kernels on them.
#[derive(Parser)]
#[command(name = "oclet", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Environment:
  OCLET_DEVICE      The selector to use when -d is not given
  OCLET_CACHE_DIR   Where built programs are kept; OCLET_NO_CACHE=1 keeps none
  OCLET_TUNING_DIR  Where tuning results are kept; OCLET_NO_TUNING=1 ignores them
  OCLET_LOCK_DIR    Where lock files live
  OCLET_LIBRARY     The OpenCL loader to open

Exit status: 0 success, 1 the job failed, 2 wrong usage, 75 every matching device is locked.";

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match cli.command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(wants_json(&matches)),
    }
}

/// Whether the subcommand, whichever it is, was given `--json`.
fn wants_json(matches: &ArgMatches) -> bool {
    matches!(matches.try_get_one("json"), Ok(Some(true)))
        || matches.subcommand().is_some_and(|(_, inner)| wants_json(inner))
}
