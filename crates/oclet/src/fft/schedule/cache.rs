//! Keeps the schedules that were used most recently, within a bounded memory.

use std::sync::{Arc, Mutex};

use super::{Key, Schedule};
use crate::sync::lock;
use crate::{Queue, Result};

const MOST_SCHEDULES: usize = 64;
const MOST_FILTER_BYTES: usize = 256 << 20;

/// The most recently used last.
type Recent = Mutex<Vec<Arc<Schedule>>>;

pub(super) fn get_or_make(
    queue: &Queue,
    key: &Key,
    make: impl FnOnce() -> Result<Schedule>,
) -> Result<Arc<Schedule>> {
    let recent = queue.context().cached(queue.device().clone(), || Ok(Recent::default()))?;
    let mut kept = lock(&recent);
    if let Some(index) = kept.iter().rposition(|schedule| schedule.key == *key) {
        kept[index..].rotate_left(1);
        return Ok(kept[kept.len() - 1].clone());
    }
    // Programs and filters are made later, so nobody waits long for the lock.
    let schedule = Arc::new(make()?);
    if schedule.filter_bytes() <= MOST_FILTER_BYTES {
        kept.push(schedule.clone());
    }
    let mut bytes = 0;
    let is_within_bounds = |schedule: &&Arc<Schedule>| {
        bytes += schedule.filter_bytes();
        bytes <= MOST_FILTER_BYTES
    };
    let staying = kept.iter().rev().take(MOST_SCHEDULES).take_while(is_within_bounds).count();
    let excess = kept.len() - staying;
    let evicted: Vec<_> = kept.drain(..excess).collect();
    // Releasing them calls the driver, which others need not wait for.
    drop((kept, evicted));
    Ok(schedule)
}
