//! Options that several subcommands share.

use std::time::Duration;

use oclet::{Device, Selector};

use crate::failure::{Failure, Outcome};

/// `-d`. Add it to a subcommand with `#[command(flatten)]`.
#[derive(clap::Args)]
pub struct DeviceOption {
    /// Which devices to use, such as `gpu,fp64` or `1:0` [default: $OCLET_DEVICE]
    ///
    /// Terms are separated by commas and must all hold: an id (1:0), a type (gpu, cpu,
    /// accelerator), a vendor (nvidia, amd, intel, apple, pocl, mesa), a capability (fp64, fp16,
    /// images, cl_khr_..., mem>=8GiB, version>=3.0), uuid=..., pci=..., or part of a name.
    #[arg(short = 'd', long = "device", value_name = "SELECTOR")]
    selector: Option<String>,
}

impl DeviceOption {
    pub fn selector(&self) -> Outcome<Selector> {
        self.selector.as_deref().map_or_else(Selector::from_env, str::parse).map_err(Failure::usage)
    }

    /// The best matching device.
    pub fn device(&self) -> Outcome<Device> {
        Ok(self.selector()?.best()?)
    }
}

/// Reads a length of time.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let time = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    time.ok_or_else(|| "write a number of seconds such as 30 or 0.5".to_owned())
}
