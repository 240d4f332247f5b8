//! What the engine keeps for one device in one context.

use std::sync::{Arc, Mutex};

use super::Path;
use super::cache::RecentPrograms;
use crate::sync::lock;
use crate::{Queue, Result};

/// A device's limits, which are read once, with its path and its programs.
pub(super) struct Hardware {
    path: Mutex<Path>,
    pub compute_units: usize,
    pub largest_group: usize,
    pub local_bytes: usize,
    pub is_oclgrind: bool,
    pub programs: RecentPrograms,
}

impl Hardware {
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
                programs: RecentPrograms::default(),
            })
        })
    }

    pub(super) fn path(&self) -> Path {
        *lock(&self.path)
    }

    pub(super) fn set_path(&self, path: Path) {
        *lock(&self.path) = path;
    }
}
