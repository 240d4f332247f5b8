//! Chooses the block of positions that a work-item computes, and counts the blocks.

use super::form::{LOOP_AXIS, Role, Way};
use super::job::{Job, Stream};
use super::source::Block;
use crate::vector::Ulong8;

/// The widest load or store of a GPU, in bytes.
const WIDEST_ACCESS: usize = 16;

/// The narrowest store that a GPU makes at its full rate, in bytes.
const WORD: usize = 4;

/// The elements in a CPU's packet, which its compiler turns into vectors.
const CPU_PACK: usize = 16;

/// About the most instructions in a block, which bounds the time to compile and the registers.
const MOST_INSTRUCTIONS: usize = 512;

/// Below this many positions speed does not matter, so the lengths do not influence the program.
pub(super) const SMALL: usize = 1 << 16;

/// The greatest power of two that is at most `number`, and at least 1.
pub(super) fn power_below(number: usize) -> usize {
    1 << number.max(1).ilog2()
}

impl Job<'_> {
    /// The most positions that a block may have.
    pub(super) fn most_items(&self) -> usize {
        power_below(MOST_INSTRUCTIONS / self.steps.cost()).min(64)
    }

    /// Chooses how many neighbours along `axis` make a packet, at most `most`, and which arrays move
    /// a packet at once.
    pub(super) fn choose_pack(&mut self, axis: usize, most: usize, is_cpu: bool) -> usize {
        let len = self.lens[axis];
        if is_cpu {
            let is_long = len >= CPU_PACK || self.lens.len() == 1;
            let vectorises = !self.steps.has_loops() || self.is_contiguous(axis);
            return if is_long && vectorises { CPU_PACK } else { 1 };
        }
        let moves = |s: &Stream| s.is_traffic() && (s.strides[axis] != 0 || s.role == Role::Gather);
        let is_wide = |stream: &Stream, pack: usize| {
            let is_aligned =
                |other: usize| other == axis || stream.strides[other] % pack as isize == 0;
            stream.role != Role::Gather
                && stream.strides[axis] == 1
                && stream.start.is_multiple_of(pack)
                && (0..=LOOP_AXIS).all(is_aligned)
        };
        let moving = || self.streams.iter().filter(|stream| moves(stream));
        let widest = moving().map(|stream| stream.element.size()).max().unwrap_or(WIDEST_ACCESS);
        // The last few elements of each line are computed one by one, which only long lines hide.
        let suits = |pack: usize| {
            len.is_multiple_of(pack) || len >= 64 * pack || self.shape.elements() == len
        };
        let [full, word] =
            [WIDEST_ACCESS, WORD].map(|bytes| power_below((bytes / widest).min(most)));
        let pack = if suits(full) && moving().all(|stream| is_wide(stream, full)) {
            full
        } else if suits(word)
            && moving().all(|stream| stream.role != Role::Write || is_wide(stream, word))
        {
            word
        } else {
            1
        };
        for stream in self
            .streams
            .iter_mut()
            .filter(|stream| pack > 1 && moves(stream) && is_wide(stream, pack))
        {
            stream.way = Way::Wide;
        }
        pack
    }

    /// Whether no array has gaps along the axis.
    fn is_contiguous(&self, axis: usize) -> bool {
        self.streams
            .iter()
            .all(|stream| !stream.is_traffic() || matches!(stream.strides[axis], 0 | 1))
    }

    /// Chooses how many rows make a block, so that a work-item reads about `bytes` of an array.
    pub(super) fn choose_rows(&self, axis: usize, pack: usize, bytes: usize) -> usize {
        let varying = |role: fn(Role) -> bool| {
            let streams = self
                .streams
                .iter()
                .filter(|s| s.is_traffic() && role(s.role) && s.strides[axis] != 0);
            streams.map(|stream| stream.element.size()).max()
        };
        let size = varying(|role| role != Role::Write).or(varying(|_| true)).unwrap_or(WORD);
        power_below((bytes / (pack * size)).min(self.most_items() / pack).min(16))
    }

    /// Cuts the positions into blocks whose rows lie `span` apart, a power of two.
    pub(super) fn blocks(&self, block: Block, span: usize) -> Blocks {
        let Block { rows, pack, pack_axis, .. } = block;
        let row_axis = block.row_axes.trailing_zeros() as usize;
        let (mut counts, len) = (self.lens.clone(), self.lens[pack_axis]);
        counts[pack_axis] = len / pack;
        let row_count = counts[row_axis];
        let span = span.min(row_count.div_ceil(rows).next_power_of_two());
        counts[row_axis] = row_count / (span * rows) * span + (row_count % (span * rows)).min(span);
        let tail_block = counts[pack_axis];
        counts[pack_axis] += usize::from(len % pack > 0);
        let count = counts.iter().product();
        let numbers = [
            row_count,
            span.ilog2() as usize,
            tail_block,
            len / pack * pack,
            len % pack,
            count,
            0,
            0,
        ];
        Blocks { counts, numbers: Ulong8::new(numbers.map(|number| number as u64)) }
    }
}

/// How a job's positions are cut into blocks.
pub(super) struct Blocks {
    /// The blocks along each axis.
    pub counts: Vec<usize>,
    /// What blocks.cl calls `blocks`. Each argument adds to the cost of a launch, so they are one.
    pub numbers: Ulong8,
}
