//! Lays out a trip through local memory so that few work-items want one bank at once.

use super::tile::{Tile, WARP};

/// The bytes that local memory serves at once.
const BANKS_BYTES: usize = 128;

/// Which element of which line each work-item takes first.
#[derive(Clone, Copy)]
pub(super) enum Pattern {
    /// The group goes through the lines in order, each of this many elements.
    Flat { len: usize },
    /// A stage writes runs of `span` elements, a block apart.
    Scattered { is_across: bool, span: usize, block: usize },
    /// A stage reads consecutive elements.
    Consecutive { is_across: bool },
}

/// A line takes `pitch` slots, with a `gap` after each `block` of elements.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub pitch: usize,
    pub block: usize,
    pub gap: usize,
}

impl Pattern {
    fn line_and_element(self, tile: &Tile, item: usize) -> (usize, usize) {
        let in_stage = |is_across| match is_across {
            true => (item % tile.lines, item / tile.lines),
            false => (item / tile.items, item % tile.items),
        };
        match self {
            Self::Flat { len } => (item / len, item % len),
            Self::Consecutive { is_across } => in_stage(is_across),
            Self::Scattered { is_across, span, block } => {
                let (line, j) = in_stage(is_across);
                (line, j / span * block + j % span)
            }
        }
    }
}

impl Layout {
    /// The layout with the fewest conflicts among those that fit in `room` bytes.
    pub(super) fn choose(tile: &Tile, patterns: [Pattern; 2], slot: usize, room: usize) -> Self {
        let (banks, padded) = (BANKS_BYTES / slot, tile.padded());
        let (block, even_gap) = match patterns[0] {
            // With this gap each run starts at the bank where the one before it ended.
            Pattern::Scattered { span, block, .. } if block < padded => {
                (block, (span + banks - block % banks) % banks)
            }
            _ => (padded, 0),
        };
        let with_gap = |gap: usize| {
            let least = padded + padded / block * gap;
            let pitches = least..least + if tile.lines > 1 { banks } else { 1 };
            pitches.map(move |pitch| Self { pitch, block, gap })
        };
        let items = tile.group().min(4 * WARP);
        let accesses = patterns.map(|pattern| {
            (0..items).map(|item| pattern.line_and_element(tile, item)).collect::<Vec<_>>()
        });
        let turns = |layout: &Self| -> usize {
            let together = accesses.iter().flat_map(|accesses| accesses.chunks(banks));
            together.map(|accesses| layout.turns(accesses, banks)).sum()
        };
        let gaps = [0, 1, even_gap].into_iter().filter(|&gap| gap <= even_gap && 4 * gap <= block);
        let fitting = gaps.flat_map(with_gap).filter(|it| it.pitch * tile.lines * slot <= room);
        fitting.min_by_key(turns).unwrap_or(Self { pitch: padded, block, gap: 0 })
    }

    /// How many of these accesses fall on the busiest bank.
    fn turns(&self, accesses: &[(usize, usize)], banks: usize) -> usize {
        let mut wanted = [0; BANKS_BYTES / 4];
        for &(line, element) in accesses {
            wanted[(line * self.pitch + element + element / self.block * self.gap) % banks] += 1;
        }
        wanted.into_iter().max().unwrap_or(0)
    }
}
