//! Launches the kernels that compute one result for each position.

use std::cmp::Reverse;

use super::Launcher;
use super::blocks::{SMALL, power_below};
use super::form::{LOOP_AXIS, Role, Way};
use super::job::{Job, Stream};
use super::program::{ExprProgram, Walk};
use super::source::Block;
use crate::Result;
use crate::array::tuning::{MAP, TRANSPOSE};
use crate::engine::{Arguments, Axes};

/// The fewest positions that are worth a work-item on a CPU.
const SHORTEST_RUN: usize = 1 << 14;

/// The most arrays that go through local memory.
const MOST_STAGED: usize = 4;

impl Launcher<'_> {
    pub(in crate::array) fn map(&self, mut job: Job) -> Result<()> {
        // The positions are visited in the order of the memory that is written.
        let written = job.streams.iter().find(|stream| stream.role == Role::Write);
        let strides = written.expect("a job writes").strides;
        let mut order: Axes<usize> = (0..job.shape.len()).collect();
        order.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs()));
        job.arrange(&[&order], self.is_cpu());
        match transposed_axis(&job) {
            Some(other_axis) => self.map_tiles(job, other_axis),
            None => self.map_blocks(job),
        }
    }

    fn map_blocks(&self, mut job: Job) -> Result<()> {
        let pack_axis = job.lens.len() - 1;
        let pack = job.choose_pack(pack_axis, job.most_items(), self.is_cpu());
        let [group, item_bytes] = MAP.values(&self.engine, usize::from(pack == 1))?;
        let row_axis = row_axis(&job, pack);
        let rows = match self.is_cpu() && pack > 1 {
            true => 1,
            false => job.choose_rows(row_axis, pack, item_bytes),
        };
        let block = Block { rows, pack, row_axes: 1 << row_axis, pack_axis };
        let program = ExprProgram { form: job.form(), block, walk: Walk::Map, group };
        let built = self.engine.program(&program)?;

        // Neighbouring work-items must touch neighbouring memory, so rows with few blocks after
        // them lie further apart.
        let inner = job.lens[row_axis + 1..].iter().product::<usize>().div_ceil(pack);
        let blocks = job.blocks(block, built.fit.group.div_ceil(inner).next_power_of_two());
        let count: usize = blocks.counts.iter().product();
        let run = match self.is_cpu() {
            true => {
                count.div_ceil(8 * self.engine.compute_units()).max(SHORTEST_RUN / (rows * pack))
            }
            false => built.fit.group,
        };
        let arguments = Arguments::default().borrowed(&blocks.numbers).value(run as u64);
        let arguments = job.divisors(arguments, &blocks.counts);
        // SAFETY: the blocks cover the job's positions once, and each stream was checked at all of
        // them. A snippet's author has vouched for it.
        unsafe {
            self.launch(&built, &built.fit.name, count.div_ceil(run), job.arguments(arguments))
        }
    }

    fn map_tiles(&self, mut job: Job, other_axis: usize) -> Result<()> {
        let (last_axis, target) = (job.lens.len() - 1, self.engine.target());
        let [group, items] = TRANSPOSE.values(&self.engine, 0)?;
        let staged = job
            .streams
            .iter_mut()
            .filter(|stream| fast_axis(stream, last_axis) == Some(other_axis));
        let mut staged_bytes = 0;
        for stream in staged.take(MOST_STAGED) {
            stream.way = Way::Staged;
            staged_bytes += stream.element.size();
        }
        // A tile takes up to half as much again for its padding.
        let room = power_below(target.local_bytes * 5 / 8 / staged_bytes);
        let group = group.min(power_below(target.largest_group)).min(room);
        let items = if self.is_cpu() { items } else { items.min(job.most_items().max(4)) };
        let bits = (group * items).min(room).ilog2();
        let needed = |axis: usize| job.lens[axis].next_power_of_two().ilog2();
        let other_bits =
            needed(other_axis).min((bits / 2).max(bits.saturating_sub(needed(last_axis))));
        let last_bits = bits - other_bits;

        let rows = if self.is_cpu() { 1 } else { (1 << bits) / group };
        let block = Block {
            rows,
            pack: 1,
            row_axes: 1 << last_axis | 1 << other_axis,
            pack_axis: last_axis,
        };
        let walk = Walk::Transpose { other_axis, last_bits, other_bits };
        let built = self.engine.program(&ExprProgram { form: job.form(), block, walk, group })?;

        let mut tiles = job.lens.clone();
        tiles[last_axis] = tiles[last_axis].div_ceil(1 << last_bits);
        tiles[other_axis] = tiles[other_axis].div_ceil(1 << other_bits);
        let lens = Arguments::default()
            .value(job.lens[last_axis] as u64)
            .value(job.lens[other_axis] as u64);
        let arguments = job.divisors(lens, &tiles);
        // SAFETY: the tiles cover the job's positions once, and each stream was checked at all of
        // them. A snippet's author has vouched for it.
        unsafe {
            self.launch(&built, &built.fit.name, tiles.iter().product(), job.arguments(arguments))
        }
    }
}

/// The axis along which an input's elements lie closest, if it strides along the last one.
fn fast_axis(stream: &Stream, last_axis: usize) -> Option<usize> {
    let strides = stream.role == Role::Read
        && stream.strides[last_axis] != 0
        && stream.strides[LOOP_AXIS] == 0;
    stream.fastest_axis(last_axis + 1).filter(|&axis| strides && axis != last_axis)
}

/// The axis to tile together with the last one, if an input is transposed and tiles would be full.
///
/// Caches make up for the strides of a small or narrow matrix.
fn transposed_axis(job: &Job) -> Option<usize> {
    let last_axis = job.lens.len() - 1;
    let axis = job.streams.iter().find_map(|stream| fast_axis(stream, last_axis))?;
    (job.lens[last_axis] >= 8 && job.lens[last_axis] * job.lens[axis] >= 4096).then_some(axis)
}

/// The axis along which a block's rows lie. Arrays that repeat along it are read once for all rows.
fn row_axis(job: &Job, pack: usize) -> usize {
    let last_axis = job.lens.len() - 1;
    let repeated = |axis: usize| {
        let repeats =
            |s: &&Stream| s.is_traffic() && s.strides[axis] == 0 && s.strides[last_axis] != 0;
        job.streams.iter().filter(repeats).count()
    };
    let is_long = |&axis: &usize| job.lens[axis] >= 32 || job.shape.elements() < SMALL;
    let longest = || {
        (0..=last_axis)
            .max_by_key(|&axis| job.lens[axis] / if axis == last_axis { pack } else { 1 })
    };
    (0..last_axis).filter(is_long).max_by_key(|&axis| repeated(axis)).or_else(longest).unwrap_or(0)
}
