//! Tells a work-group of a scan, a selection or a reduction the total of all that comes before it.
//!
//! On the NVIDIA path the groups find that out among themselves, through records in device memory
//! (look_back.cl). Elsewhere two launches come first: one totals each run, and one scans the totals.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use super::Snippet;
use super::recipe::{Kernels, Runs};
use crate::engine::Arguments;
use crate::{Buffer, Queue, Result};

/// Tiles that share a record of their total, as in look_back.cl.
const BATCH: usize = 32;

/// A record's tag has 30 bits for the epoch.
const LAST_EPOCH: u32 = (1 << 30) - 1;

/// The most queues for which a context keeps records.
const MOST_QUEUES: usize = 16;

/// What `CARRY_PARAMETERS` declares.
pub(super) struct Carries {
    pub runs: Runs,
    memory: Memory,
}

struct Memory {
    bytes: Buffer<u8>,
    /// Tags the records of this launch. Those of earlier launches read as empty, which saves
    /// clearing them. It is 0 for the totals of runs.
    epoch: u32,
}

/// The records that each queue used last, by its handle. Sharing them would make queues wait for
/// each other.
#[derive(Default)]
struct Shelf(Mutex<VecDeque<(usize, Memory)>>);

impl Shelf {
    fn of(queue: &Queue) -> Result<Arc<Self>> {
        queue.context().cached((), || Ok(Self::default()))
    }

    fn take(&self, queue: &Queue) -> Option<Memory> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = kept.iter().position(|(owner, _)| *owner == queue.as_raw().addr())?;
        kept.remove(index).map(|(_, memory)| memory)
    }

    fn put(&self, queue: &Queue, memory: Memory) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.push_front((queue.as_raw().addr(), memory));
        kept.truncate(MOST_QUEUES);
    }
}

impl Carries {
    /// For kernels built with `LOOK_BACK`, whose values have `size` bytes.
    pub(super) fn by_looking_back(queue: &Queue, runs: Runs, size: usize) -> Result<Self> {
        // Each 32-bit word of a value is stored with a 32-bit tag.
        let bytes = (runs.count + runs.count.div_ceil(BATCH)) * size.div_ceil(4) * 8;
        let memory = match Shelf::of(queue)?.take(queue) {
            Some(kept) if kept.bytes.len() >= bytes && kept.epoch < LAST_EPOCH => {
                Memory { epoch: kept.epoch + 1, ..kept }
            }
            _ => Memory { bytes: queue.zeros(bytes.next_power_of_two())?, epoch: 1 },
        };
        Ok(Self { runs, memory })
    }

    /// For kernels built without `LOOK_BACK`, whose values have `size` bytes.
    ///
    /// # Safety
    ///
    /// The kernels were built with this snippet, and it is safe to run.
    pub(super) unsafe fn by_reducing(
        queue: &Queue,
        kernels: &Kernels,
        snippet: &mut Snippet,
        size: usize,
    ) -> Result<Self> {
        let runs = kernels.runs(snippet.len()?);
        // SAFETY: the kernel writes a total for each run.
        unsafe {
            Self::by_accumulating(queue, kernels, runs, size, |totals| {
                let arguments = Arguments::over(runs).writes(totals).snippet(snippet);
                kernels.launch(queue, "reduce_runs", runs.count, arguments)
            })
        }
    }

    /// Like `by_reducing`, where `reduce_runs` takes more arguments than a snippet's.
    ///
    /// # Safety
    ///
    /// The kernels' values have `size` bytes, and `reduce_runs` writes one for each run.
    pub(super) unsafe fn by_accumulating(
        queue: &Queue,
        kernels: &Kernels,
        runs: Runs,
        size: usize,
        reduce_runs: impl FnOnce(&mut Buffer<u8>) -> Result<()>,
    ) -> Result<Self> {
        // SAFETY: the kernel scans the totals that the caller has written, and writes one more.
        unsafe {
            let mut bytes = queue.uninit((runs.count + 1) * size)?;
            reduce_runs(&mut bytes)?;
            let arguments = Arguments::default().value(runs.count as u32).writes(&mut bytes);
            kernels.launch(queue, "accumulate_partials", 1, arguments)?;
            Ok(Self { runs, memory: Memory { bytes, epoch: 0 } })
        }
    }

    /// The first arguments of the one launch that these carries serve.
    pub(super) fn arguments(&mut self) -> Arguments<'_> {
        Arguments::over(self.runs).writes(&mut self.memory.bytes).value(self.memory.epoch)
    }

    /// Keeps the records for the queue's next launch.
    pub(super) fn finish(self, queue: &Queue) -> Result<()> {
        if self.memory.epoch > 0 {
            Shelf::of(queue)?.put(queue, self.memory);
        }
        Ok(())
    }
}
