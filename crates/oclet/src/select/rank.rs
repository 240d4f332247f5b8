//! Spreading the processes of a parallel job over a node's devices.

use super::Selector;
use crate::{Device, Error, Result};

/// Where launchers put a process's rank on its node. Slurm's comes last, because under `mpirun`
/// or Flux inside a Slurm job all ranks inherit one `SLURM_LOCALID`.
const VARIABLES: [&str; 6] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "PALS_LOCAL_RANKID",
    "FLUX_TASK_LOCAL_ID",
    "SLURM_LOCALID",
];

impl Selector {
    /// The device for this process of an MPI, Flux or Slurm job. It takes no lock.
    ///
    /// The ranks on a node take turns through the matching devices of the best class, so they
    /// share GPUs when they outnumber them, and none is sent to the CPU. Outside a job this is
    /// [`Self::best`].
    #[track_caller]
    pub fn by_local_rank(&self) -> Result<Device> {
        let rank = local_rank()?;
        let mut devices = self.devices()?;
        // One driver only: a second may offer the same hardware again.
        let best = devices[0].clone();
        devices.retain(|device| {
            device.class() == best.class() && device.id().platform() == best.id().platform()
        });
        Ok(devices.swap_remove(rank % devices.len()))
    }
}

#[track_caller]
fn local_rank() -> Result<usize> {
    let set = |name| Some((name, std::env::var_os(name).filter(|value| !value.is_empty())?));
    let Some((name, value)) = VARIABLES.into_iter().find_map(set) else { return Ok(0) };
    match value.to_string_lossy().trim().parse() {
        Ok(rank) => Ok(rank),
        Err(_) => Err(Error::invalid(format!("{name}={value:?} is not a rank such as 0 or 3"))),
    }
}
