//! The program that `build`, `run` and `bindgen` work on.

use std::path::PathBuf;

use oclet::{Context, Program, ProgramBuilder};

use crate::failure::{Failure, Outcome};
use crate::{chatter, diagnostics};

/// `FILE… -I -D --option`. Add it to a subcommand with `#[command(flatten)]`.
#[derive(clap::Args)]
pub struct SourceOptions {
    /// OpenCL C files, compiled as one program in this order
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Look for headers in this folder too
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// Define a macro, as 1 if no value is given
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Pass an option to the compiler, such as -cl-std=CL3.0 or -Werror
    #[arg(long = "option", value_name = "OPTION", allow_hyphen_values = true)]
    pub options: Vec<String>,
    /// Code of our own that goes before the files.
    #[arg(skip)]
    pub preamble: Option<&'static str>,
}

impl SourceOptions {
    /// The name and the value of each `-D`.
    pub fn defines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.defines.iter().map(|define| define.split_once('=').unwrap_or((define, "1")))
    }

    /// Builds the program, and shows its warnings and errors on stderr.
    pub fn build(&self, target: &impl AsRef<Context>) -> Outcome<Program> {
        self.show(self.build_quietly(target))
    }

    pub fn build_quietly(&self, target: &impl AsRef<Context>) -> oclet::Result<Program> {
        chatter::without(|| self.builder().build(target))
    }

    pub fn builder(&self) -> ProgramBuilder {
        let mut builder = Program::builder();
        builder =
            self.preamble.iter().fold(builder, |builder, text| builder.source("<oclet>", text));
        builder = self.files.iter().fold(builder, |builder, file| builder.file(file));
        builder = self.include_dirs.iter().fold(builder, |builder, dir| builder.include_dir(dir));
        builder =
            self.defines().fold(builder, |builder, (name, value)| builder.define(name, value));
        self.options.iter().fold(builder, |builder, option| builder.option(option))
    }

    /// Shows the warnings and errors of a build on stderr.
    pub fn show(&self, result: oclet::Result<Program>) -> Outcome<Program> {
        diagnostics::show(diagnostics::of(&result));
        result.map_err(|error| {
            if error.diagnostics().is_empty() {
                return error.into();
            }
            // The error's own message would repeat them.
            let names: Vec<_> = self.files.iter().map(|file| file.to_string_lossy()).collect();
            Failure::new(format_args!("{} did not build", names.join(", ")))
        })
    }
}
