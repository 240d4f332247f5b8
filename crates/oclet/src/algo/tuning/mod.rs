//! The one table of defaults for how each path cuts each job into pieces.
//!
//! A work-group handles one tile at a time. It takes either a single tile or a run of consecutive
//! ones. On the CPU path a group is one work-item, and a tile is one turn of a vectorised loop.

mod families;
mod workloads;

pub(crate) use families::TUNABLE;
pub(super) use families::Task;

use super::Path;

/// The wishes of one kernel. The engine shrinks them to what the device and the types allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tiling {
    /// Work-items in a group, a power of two.
    pub group: usize,
    /// Bytes of an array that a work-item holds per tile.
    pub item_bytes: usize,
    /// Runs to make for each compute unit, as far as the next two fields allow.
    pub runs_per_unit: usize,
    /// The fewest tiles that are worth a group.
    pub shortest_run: usize,
    /// The most tiles in a run. This bounds rounding errors, counters and the length of loops.
    pub longest_run: usize,
    /// The registers for a work-item, where NVIDIA's compiler should not choose.
    pub registers: Option<usize>,
}

const fn tiling(group: usize, item_bytes: usize, runs_per_unit: usize, run: [usize; 2]) -> Tiling {
    let [shortest_run, longest_run] = run;
    Tiling { group, item_bytes, runs_per_unit, shortest_run, longest_run, registers: None }
}

impl Tiling {
    /// The same tile in a group of at most `largest`.
    pub(super) fn in_group_of_at_most(self, largest: usize) -> Self {
        let group = self.group.min(largest);
        Self { group, item_bytes: self.item_bytes * self.group / group, ..self }
    }
}

pub(super) struct Tuning {
    pub map: Tiling,
    /// Gather and scatter, where an element counts as four bytes.
    pub indexed: Tiling,
    /// A block of random bits counts as an element of four bytes.
    pub random: Tiling,
    pub histogram: Tiling,
    /// The most bins that a group counts in local memory.
    pub local_bins: usize,
    /// How many times the histogram's bytes a work-item takes at least, if it only counts into
    /// local memory. That needs few registers, so more elements can be on their way.
    pub counting_factor: usize,
    /// The needles of a binary search.
    pub search: Tiling,
    pub merge: Tiling,
    pub reduce: Tiling,
    /// The largest group of a reduction that needs many registers. Few larger ones would fit a
    /// compute unit.
    pub largest_heavy_group: usize,
    pub scan: Tiling,
    pub select: Tiling,
    pub sort_count: Tiling,
    pub sort_keys: Tiling,
    pub sort_pairs: Tiling,
}

// Columns: group, bytes per work-item, runs per compute unit, [shortest, longest] run in tiles.

/// Measured on an H100.
const NVIDIA: Tuning = Tuning {
    map: tiling(512, 32, 1, [1, 1]),
    indexed: tiling(256, 16, 1, [1, 1]),
    random: tiling(256, 64, 1, [1, 1]),
    histogram: tiling(512, 32, 8, [1, 64]),
    local_bins: 8192,
    counting_factor: 2,
    search: tiling(256, 8, 1, [1, 1]),
    merge: tiling(256, 64, 1, [1, 1]),
    reduce: tiling(512, 64, 8, [1, 4]),
    largest_heavy_group: 256,
    scan: tiling(256, 256, 8, [1, 256]),
    // Only a partition has runs.
    select: tiling(256, 128, 8, [1, 2]),
    sort_count: tiling(256, 64, 8, [1, 256]),
    sort_keys: tiling(256, 144, 16, [1, 64]),
    // With fewer registers three groups share a compute unit, which is a tenth slower than two.
    sort_pairs: Tiling { registers: Some(128), ..tiling(256, 144, 16, [1, 64]) },
};

/// Sized for 32 KiB of local memory and few registers.
const PORTABLE: Tuning = Tuning {
    map: tiling(256, 32, 1, [1, 1]),
    indexed: tiling(256, 16, 1, [1, 1]),
    random: tiling(256, 64, 1, [1, 1]),
    histogram: tiling(256, 64, 8, [1, 64]),
    local_bins: 4096,
    counting_factor: 1,
    search: tiling(256, 8, 1, [1, 1]),
    merge: tiling(256, 64, 1, [1, 1]),
    reduce: tiling(256, 64, 8, [1, 256]),
    largest_heavy_group: 256,
    scan: tiling(256, 128, 16, [1, 64]),
    select: tiling(256, 112, 16, [1, 64]),
    sort_count: tiling(256, 64, 8, [1, 64]),
    // An odd number of 16-byte packets keeps the work-items on different memory banks.
    sort_keys: tiling(256, 112, 16, [1, 64]),
    sort_pairs: tiling(256, 112, 16, [1, 64]),
};

const CPU: Tuning = Tuning {
    map: tiling(1, 128, 4, [512, 8192]),
    indexed: tiling(1, 128, 4, [256, 8192]),
    random: tiling(1, 128, 4, [64, 8192]),
    histogram: tiling(1, 128, 4, [2048, 65536]),
    local_bins: 65536,
    counting_factor: 1,
    search: tiling(1, 64, 4, [64, 8192]),
    merge: tiling(1, 128, 4, [512, 8192]),
    reduce: tiling(1, 128, 4, [128, 512]),
    largest_heavy_group: 1,
    scan: tiling(1, 128, 4, [128, 512]),
    select: tiling(1, 128, 4, [128, 4096]),
    sort_count: tiling(1, 128, 4, [512, 1 << 17]),
    sort_keys: tiling(1, 128, 4, [512, 1 << 17]),
    sort_pairs: tiling(1, 128, 4, [512, 1 << 17]),
};

/// The numbers of keys with one digit that a CPU may write at once, best first.
pub(super) const CPU_SORT_BATCHES: [usize; 4] = [64, 32, 16, 8];

/// The most that the batches of all digits take, so that they stay in a core's own cache.
pub(super) const CPU_SORT_BATCH_BYTES: usize = 256 << 10;

impl Tuning {
    pub(super) fn of(path: Path) -> &'static Self {
        match path {
            Path::Nvidia => &NVIDIA,
            Path::Portable => &PORTABLE,
            Path::Cpu => &CPU,
        }
    }
}
