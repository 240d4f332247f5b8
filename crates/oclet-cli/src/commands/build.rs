//! `oclet build`.

use oclet::{Parameter, ParameterKind, Program, Queue, Signature};
use serde_json::{Value, json};

use crate::diagnostics;
use crate::failure::Outcome;
use crate::options::DeviceOption;
use crate::output::{self, BOLD, DIM, GOOD, paint, text};
use crate::source::SourceOptions;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    device: DeviceOption,
    /// Show the log as the driver wrote it too
    #[arg(long)]
    log: bool,
    /// Print one JSON document, also on failure
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let device = args.device.selector()?.best();
    let name = device.as_ref().ok().and_then(|device| device.name().ok());
    let result = device.and_then(|device| args.source.build_quietly(&Queue::new(&device)?));
    if args.log {
        output::note(text(log(&result)));
    }
    if args.json {
        output::json(&to_json(&result, name.as_deref()))?;
    }
    let program = args.source.show(result)?;
    if program.signatures().is_empty() {
        output::warning("the program has no kernels; mark their functions `kernel`");
    }
    if !args.json {
        program.signatures().iter().try_for_each(list)?;
        let verb = if program.is_cached() { "Cached" } else { "Built" };
        output::note(format_args!("{} for {}", paint(GOOD, verb), text(&program.devices()[0])));
    }
    Ok(())
}

fn log(result: &oclet::Result<Program>) -> &str {
    result.as_ref().map_or_else(|error| error.build_log().unwrap_or(""), Program::build_log)
}

/// Prints a kernel with one parameter to a line, and what its typedefs stand for.
fn list(signature: &Signature) -> std::io::Result<()> {
    let (name, parameters) = (paint(BOLD, signature.name()), signature.parameters());
    if parameters.is_empty() {
        return output::line(format_args!("kernel void {name}()"));
    }
    output::line(format_args!("kernel void {name}("))?;
    for (index, parameter) in parameters.iter().enumerate() {
        let end = if index + 1 == parameters.len() { ')' } else { ',' };
        let mut line = format!("    {}{end}", text(parameter));
        if parameter.resolved() != parameter.declared() {
            line += &paint(DIM, format_args!("  // {}", parameter.resolved()));
        }
        output::line(line)?;
    }
    Ok(())
}

fn to_json(result: &oclet::Result<Program>, device: Option<&str>) -> Value {
    let kernel = |signature: &Signature| {
        let args: Value = signature.parameters().iter().map(parameter_to_json).collect();
        json!({ "name": signature.name(), "args": args })
    };
    let mut document = json!({
        "device": device,
        "cached": result.as_ref().is_ok_and(Program::is_cached),
        "kernels": result.iter().flat_map(Program::signatures).map(kernel).collect::<Value>(),
        "diagnostics": diagnostics::of(result).iter().map(diagnostics::to_json).collect::<Value>(),
        "log": log(result),
    });
    if let Err(error) = result {
        document["error"] = format!("{error:#}").into();
    }
    document
}

fn parameter_to_json(parameter: &Parameter) -> Value {
    // Images and pipes live in global memory, as OpenCL's own query says.
    let (space, is_const, access) = match parameter.kind() {
        ParameterKind::Pointer { space, is_const, .. } => (space.to_string(), *is_const, None),
        ParameterKind::Image { access, .. } | ParameterKind::Pipe { access, .. } => {
            ("global".into(), false, Some(access.to_string()))
        }
        _ => ("private".into(), false, None),
    };
    json!({
        "name": parameter.name(),
        "space": space,
        "declared": parameter.declared(),
        "resolved": parameter.resolved(),
        "const": is_const,
        "access": access,
    })
}
