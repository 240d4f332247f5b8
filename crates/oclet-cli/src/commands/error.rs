//! `oclet error`.

use oclet::Status;

use crate::failure::{Failure, Outcome};
use crate::output::{BOLD, line, paint};

#[derive(clap::Args)]
pub struct Args {
    /// A code or a name: -54, 54 or invalid_work_group_size
    #[arg(value_name = "CODE|NAME", allow_negative_numbers = true)]
    status: String,
}

pub fn run(args: Args) -> Outcome {
    let status: Status = args.status.parse().map_err(Failure::usage)?;
    let (Some(causes), Some(fix)) = (status.causes(), status.fix()) else {
        let code = status.code();
        return Err(Failure::new(format!(
            "{code} is an unknown status: it is not in the Khronos registry, so look for it in \
             the driver's documentation"
        )));
    };
    line(paint(BOLD, status))?;
    line(format_args!("Usual causes: {causes}."))?;
    Ok(line(format_args!("Fix: {fix}."))?)
}
