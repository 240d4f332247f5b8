//! How each path cuts the work on arrays into pieces.

use crate::engine::Path;

/// The wishes of the kernels, which shrink them to what the device and the expression allow.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// Work-items in a group of an elementwise kernel.
    pub map_group: usize,
    /// The bytes of an array that such a work-item reads at once.
    pub map_bytes: usize,
    /// Work-items in a group that transposes a tile.
    pub tile_group: usize,
    /// The elements of a tile that each of them holds.
    pub tile_items: usize,
    /// Work-items in a group of a reduction.
    pub reduce_group: usize,
    /// The bytes of an array that such a work-item reads at once.
    pub reduce_bytes: usize,
    /// The groups that a reduction makes for each compute unit, if it is large enough.
    pub reduce_waves: usize,
}

const GPU: Settings = Settings {
    map_group: 256,
    map_bytes: 32,
    tile_group: 256,
    tile_items: 16,
    reduce_group: 256,
    reduce_bytes: 64,
    reduce_waves: 32,
};

const CPU: Settings = Settings {
    map_group: 1,
    map_bytes: 64,
    tile_group: 1,
    tile_items: 4096,
    reduce_group: 1,
    reduce_bytes: 512,
    reduce_waves: 8,
};

impl Settings {
    pub(super) fn of(path: Path) -> Self {
        if path == Path::Cpu { CPU } else { GPU }
    }
}
