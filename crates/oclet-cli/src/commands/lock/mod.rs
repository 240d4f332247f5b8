//! `oclet lock`.

mod isolation;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
pub mod supervisor;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::Command;
use std::time::Duration;

use oclet::{ErrorKind, Lease, Selector, Wait};
use supervisor::Supervisor;

use crate::failure::{Failure, Outcome};
use crate::options::{self, DeviceOption};
use crate::output::text;

/// What shells exit with when a command is not found, and when it cannot be run.
const NOT_FOUND: u8 = 127;
const NOT_RUNNABLE: u8 = 126;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    device: DeviceOption,
    /// How long to wait for a free device [default: give up at once]
    #[arg(long, value_name = "SECONDS|forever", value_parser = wait, allow_negative_numbers = true)]
    wait: Option<Wait>,
    /// Lock a GPU, and hide its maker's other cards from the command
    ///
    /// Sets CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES or ZE_AFFINITY_MASK, which CUDA, HIP and
    /// SYCL programs obey too.
    #[arg(long)]
    isolate: bool,
    /// The command and its arguments. It gets the device's id in OCLET_DEVICE and PYOPENCL_CTX
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Outcome {
    // Loaders and drivers edit the environment and the signal handlers of the process that they
    // start in. The command must get both as they were.
    let environment: HashMap<_, _> = std::env::vars_os().collect();
    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]).env_clear().envs(&environment);
    let supervisor = Supervisor::new();

    let mut selector = args.device.selector()?;
    if args.isolate {
        // On the CPU the command would see every card, and hold none.
        selector = format!("{selector},gpu").trim_start_matches(',').parse()?;
    }
    let mut lease = lock(&selector, args.wait.unwrap_or(Wait::No))?;
    let id = match args.isolate {
        true => isolation::isolate(lease.device(), &environment, &mut command)?,
        false => lease.device().id().to_string(),
    };
    command.env("OCLET_DEVICE", &id).env("PYOPENCL_CTX", &id);
    lease.lend(&mut command);
    match supervisor.run(&mut command) {
        Ok(0) => Ok(()),
        Ok(status) => Err(Failure::silent(status)),
        Err(error) => {
            let missing = error.kind() == io::ErrorKind::NotFound;
            let failure = Failure::new(format!("cannot run {:?}: {error}", args.command[0]));
            Err(failure.with_status(if missing { NOT_FOUND } else { NOT_RUNNABLE }))
        }
    }
}

/// Locks a device, and says on stderr whom it has to wait for.
fn lock(selector: &Selector, wait: Wait) -> oclet::Result<Lease> {
    let may_wait = ![Wait::No, Wait::For(Duration::ZERO)].contains(&wait);
    match selector.lock(Wait::No) {
        Err(error) if error.kind() == ErrorKind::Busy && may_wait => {}
        outcome => return outcome,
    }
    for device in selector.devices()? {
        if let Ok(Some(holder)) = device.holder() {
            let line = text(format!("oclet: waiting for {device}, which is locked by {holder}"));
            // One write, so that the lines of several waiters do not mix.
            let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
        }
    }
    selector.lock(wait)
}

fn wait(text: &str) -> Result<Wait, String> {
    if text.eq_ignore_ascii_case("forever") {
        return Ok(Wait::Forever);
    }
    options::seconds(text).map(Wait::For).map_err(|form| form + ", or `forever`")
}
