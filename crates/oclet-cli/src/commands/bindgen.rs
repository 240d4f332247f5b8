//! `oclet bindgen`.

use oclet::Queue;

use crate::failure::Outcome;
use crate::options::DeviceOption;
use crate::output::{line, text};
use crate::source::SourceOptions;
use crate::{bindgen, chatter};

#[derive(clap::Args)]
#[command(after_help = "\
Paths are written as they are given. Run it in the root of your package, or in the folder that
the Rust file goes to:
  oclet bindgen kernels/heat.cl > src/heat.rs")]
pub struct Args {
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    device: DeviceOption,
}

pub fn run(args: Args) -> Outcome {
    let program = args.source.build(&Queue::new(&args.device.device()?)?)?;
    let bindings = chatter::without(|| bindgen::generate(&program, &args.source))?;
    Ok(line(text(bindings))?)
}
