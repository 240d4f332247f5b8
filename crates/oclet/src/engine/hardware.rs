//! What the engine keeps for one device in one context.

use std::sync::{Arc, Mutex};

use super::Path;
use super::cache::RecentPrograms;
use crate::sync::lock;
use crate::{Diagnostic, Queue, Result};

/// Bounds the memory of a program that never reads its warnings.
const MOST_WARNINGS: usize = 1000;

/// A device's limits, which are read once, with its path and its programs.
///
/// Any buffer of the context keeps it alive, so nothing in it may hold a buffer or a queue.
pub(super) struct Hardware {
    path: Mutex<Path>,
    /// The pieces of hardware that each run whole work-groups, such as NVIDIA's multiprocessors.
    pub compute_units: usize,
    pub largest_group: usize,
    pub local_bytes: usize,
    pub programs: RecentPrograms,
    /// What the compiler said of those programs, the oldest first.
    warnings: Mutex<Vec<Diagnostic>>,
}

impl Hardware {
    pub(super) fn of(queue: &Queue) -> Result<Arc<Self>> {
        let device = queue.device();
        queue.context().cached_code(device.clone(), || {
            let first_dimension = device.max_work_item_sizes()?.first().copied().unwrap_or(1);
            let units = device.max_compute_units()? / device.limits().units_per_group;
            Ok(Self {
                path: Mutex::new(Path::choose(queue)?),
                compute_units: units.max(1) as usize,
                largest_group: device.max_work_group_size()?.min(first_dimension).max(1),
                local_bytes: usize::try_from(device.local_mem_size()?).unwrap_or(usize::MAX),
                programs: RecentPrograms::default(),
                warnings: Mutex::default(),
            })
        })
    }

    pub(super) fn add_warnings(&self, new: &[Diagnostic]) {
        let mut warnings = lock(&self.warnings);
        warnings.extend_from_slice(new);
        let excess = warnings.len().saturating_sub(MOST_WARNINGS);
        warnings.drain(..excess);
    }

    pub(super) fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut lock(&self.warnings))
    }

    pub(super) fn path(&self) -> Path {
        *lock(&self.path)
    }

    pub(super) fn set_path(&self, path: Path) {
        *lock(&self.path) = path;
    }
}
