//! Chooses the family of kernels that a device runs.

use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fmt};

use crate::{Device, DeviceClass, Error, ErrorKind, Queue, Result, ResultExt};

const VARIABLE: &str = "OCLET_ALGO_PATH";

/// A family of kernels. All give the same results, apart from the rounding of floats.
///
/// A device gets the one that suits it, unless [`force`](Self::force) or the environment variable
/// `OCLET_ALGO_PATH` (`nvidia`, `portable` or `cpu`) says otherwise.
///
/// ```
/// use oclet::algo::Path;
/// use oclet::{Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// Path::Portable.force(&queue)?;
/// assert_eq!(Path::of(&queue)?.to_string(), "portable");
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Path {
    /// For NVIDIA GPUs of compute capability 7.0 and later: inline PTX, and single passes in which
    /// a work-group waits for earlier ones.
    Nvidia,
    /// For any other GPU: plain OpenCL C 1.2, in which no work-group waits for another.
    Portable,
    /// For CPUs: each core streams through contiguous runs.
    Cpu,
}

impl Path {
    /// Every path.
    pub const ALL: &[Self] = &[Self::Nvidia, Self::Portable, Self::Cpu];

    /// The path that algorithms take on this queue.
    #[track_caller]
    pub fn of(queue: &Queue) -> Result<Self> {
        Profile::of(queue).map(|profile| profile.path()).at_caller()
    }

    /// Makes algorithms take this path on the queue's device, in the queue's context.
    ///
    /// Fails with [`ErrorKind::Unsupported`] if the device cannot run it.
    #[track_caller]
    pub fn force(self, queue: &Queue) -> Result<()> {
        let profile = Profile::of(queue).at_caller()?;
        self.check(queue).at_caller()?;
        *profile.path.lock().unwrap_or_else(PoisonError::into_inner) = self;
        Ok(())
    }

    fn check(self, queue: &Queue) -> Result<()> {
        let device = queue.device();
        let need = match self {
            // A program is built for all devices of its context.
            Self::Nvidia if !queue.context().devices().iter().all(runs_our_ptx) => {
                "NVIDIA GPUs of compute capability 7.0 or later"
            }
            // Only the portable kernels keep all their loops within llvmpipe's limit.
            Self::Cpu if device.name()?.contains("llvmpipe") => {
                "a device that does not end loops after 65,535 iterations"
            }
            _ => return Ok(()),
        };
        let message = format!("the {self} path needs {need}; use the portable path on {device}");
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    fn choose(queue: &Queue) -> Result<Self> {
        if let Some(name) = env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
            let path = name.to_string_lossy().parse::<Self>();
            let checked = path.and_then(|path| path.check(queue).map(|()| path));
            return checked.map_err(|error| error.with_details(VARIABLE));
        }
        Ok(match queue.device().class() {
            DeviceClass::Cpu => Self::Cpu,
            _ if Self::Nvidia.check(queue).is_ok() => Self::Nvidia,
            _ => Self::Portable,
        })
    }
}

/// Other drivers for the same cards may answer NVIDIA's queries, but do not compile inline PTX.
fn runs_our_ptx(device: &Device) -> bool {
    device.vendor_key() == "nvidia"
        && device.compute_capability_major_nv().is_ok_and(|major| major >= 7)
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Nvidia => "nvidia",
            Self::Portable => "portable",
            Self::Cpu => "cpu",
        })
    }
}

impl FromStr for Path {
    type Err = Error;

    #[track_caller]
    fn from_str(name: &str) -> Result<Self> {
        match Self::ALL.iter().find(|path| name.trim().eq_ignore_ascii_case(&path.to_string())) {
            Some(path) => Ok(*path),
            None => Err(Error::new(
                ErrorKind::InvalidInput,
                format!("{name:?} is not a path; the paths are nvidia, portable and cpu"),
            )),
        }
    }
}

/// What the algorithms know of a device, read once per context.
pub(super) struct Profile {
    path: Mutex<Path>,
    pub compute_units: usize,
    pub largest_group: usize,
    pub local_bytes: usize,
    pub is_oclgrind: bool,
}

impl Profile {
    pub(super) fn of(queue: &Queue) -> Result<Arc<Self>> {
        let device = queue.device();
        queue.context().cached(device.clone(), || {
            let first_dimension = device.max_work_item_sizes()?.first().copied().unwrap_or(1);
            Ok(Self {
                path: Mutex::new(Path::choose(queue)?),
                compute_units: device.max_compute_units()?.max(1) as usize,
                largest_group: device.max_work_group_size()?.min(first_dimension).max(1),
                local_bytes: usize::try_from(device.local_mem_size()?).unwrap_or(usize::MAX),
                is_oclgrind: device.name()?.contains("Oclgrind"),
            })
        })
    }

    pub(super) fn path(&self) -> Path {
        *self.path.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
