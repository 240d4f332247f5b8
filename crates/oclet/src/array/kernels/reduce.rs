//! Launches the kernels that reduce some of their axes.
//!
//! A reduction runs *across* memory if neighbouring elements go to different results, and *along*
//! it otherwise. Where there are too few results to fill the device, or too many elements for one
//! work-item to add accurately, the reduced positions are *split* among several groups. Each leaves
//! a partial total, and a second kernel merges those.

use std::cmp::Reverse;

use super::Launcher;
use super::blocks::power_below;
use super::form::Form;
use super::function::total_size;
use super::job::{Job, Strides};
use super::program::{ExprProgram, Fit, Walk};
use super::source::Block;
use crate::array::tuning::REDUCE;
use crate::engine::{Arguments, Axes, Built};
use crate::{Buffer, Result};

/// The most totals that a work-item adds one after the other. It bounds the rounding error.
const MOST_TURNS: usize = 64;

/// The fewest blocks that are worth a CPU's work-item.
const CPU_LEAST_BLOCKS: usize = 2048;

/// The work-items that should touch one stretch of memory together.
const WAVE: usize = 32;

/// The most bytes of running totals in a GPU's group, or in a CPU's work-item.
const MOST_TOTAL_BYTES: usize = 24 << 10;

/// The work of one pass: `kept` blocks of results, each over `reduced` blocks of positions.
#[derive(Clone, Copy)]
struct Pass {
    kept: usize,
    reduced: usize,
    team: Team,
    /// The fewest turns that are worth a split.
    least_turns: usize,
}

/// How a group's work-items share its results, as `TEAM_PARAMETERS` in reduction.cl describes.
#[derive(Clone, Copy)]
struct Team {
    inner: usize,
    lanes: usize,
    width: usize,
}

impl Launcher<'_> {
    /// Reduces over the axes whose bits are set.
    pub(in crate::array) fn reduce(&self, mut job: Job, axes: u8) -> Result<()> {
        let (kept, is_across) = arrange(&mut job, axes, self.is_cpu());
        let [group, item_bytes, waves] = REDUCE.values(&self.engine, usize::from(!is_across))?;
        let (rank, size) = (job.lens.len(), totals_size(&job.steps, self.is_cpu()));
        let room = MOST_TOTAL_BYTES.min(self.engine.target().local_bytes * 3 / 4) / size;
        let group = group.min(power_below(room));

        let pack_axis = if is_across { kept - 1 } else { rank - 1 };
        let mut most_pack = job.most_items();
        if is_across {
            // On a GPU, totals in registers cannot be picked by a variable, as a tail would need.
            most_pack = most_pack.min(room / group).min(1 << job.lens[pack_axis].trailing_zeros());
        }
        let pack = job.choose_pack(pack_axis, most_pack, self.is_cpu());
        let packets = |axis: usize| job.lens[axis] / if axis == pack_axis { pack } else { 1 };
        let row_axis = (kept..rank).max_by_key(|&axis| packets(axis)).unwrap_or(kept);
        let rows = match self.is_cpu() {
            true => power_below((item_bytes / 64).min(4 * job.most_items() / pack)),
            false => job.choose_rows(row_axis, pack, item_bytes),
        };
        let block = Block { rows, pack, row_axes: 1 << row_axis, pack_axis };
        let strip = if self.is_cpu() { power_below(room / pack).min(256) } else { 1 };
        let inner = if is_across { job.lens[pack_axis].div_ceil(pack) } else { 1 };
        let program =
            ExprProgram { form: job.form(), block, walk: Walk::Reduce { kept, strip }, group };
        let built = self.engine.program(&program)?;

        let pass = |job: &Job, span: usize| {
            let blocks = job.blocks(block, span);
            let (results, positions) = blocks.counts.split_at(kept);
            let (kept, reduced) = (results.iter().product(), positions.iter().product());
            let team = self.team(kept, reduced, inner, strip, &built);
            let least_turns = if self.is_cpu() {
                (CPU_LEAST_BLOCKS / team.width).clamp(4, MOST_TURNS)
            } else {
                4
            };
            (Pass { kept, reduced, team, least_turns }, blocks)
        };
        // A team's lanes take neighbouring rows.
        let team = pass(&job, 1).0.team;
        let (first, blocks) = pass(&job, if row_axis == rank - 1 { team.lanes } else { 1 });
        let results = job.lens[..kept].iter().product();
        let reduction = Reduction { built: &built, results, size, waves };
        let (first, name) = (Pass { team, ..first }, &built.fit.name);
        let mut partials = self.pass(&reduction, first, name, &mut job, |arguments, job| {
            job.divisors(arguments.borrowed(&blocks.numbers), &blocks.counts)
        })?;

        let name = partials.as_ref().map(|_| format!("{name}_merge")).unwrap_or_default();
        while let Some(earlier) = partials {
            let splits = earlier.len() / (results * size);
            let pass = Pass {
                kept: results,
                reduced: splits,
                team: self.team(results, splits, results, strip, &built),
                least_turns: if self.is_cpu() { MOST_TURNS } else { 4 },
            };
            partials = self.pass(&reduction, pass, &name, &mut job, |arguments, _| {
                arguments.reads(&earlier)
            })?;
        }
        Ok(())
    }

    /// `inner` results in a row are neighbours in memory.
    fn team(
        &self,
        kept: usize,
        reduced: usize,
        inner: usize,
        strip: usize,
        built: &Built<Fit>,
    ) -> Team {
        if self.is_cpu() {
            let width = kept.div_ceil(4 * self.engine.compute_units()).max(inner).min(strip);
            return Team { inner: 1, lanes: 1, width };
        }
        let group = built.fit.group;
        let inner = inner.min(WAVE).min(group);
        // Lanes cost a tree at the end, so there are only enough to fill a wave and the device, and
        // to leave each a few turns.
        let to_fill = (2048 * self.engine.compute_units()).div_ceil(kept).max(WAVE.div_ceil(inner));
        let lanes = to_fill
            .min(reduced)
            .max(reduced / 8)
            .next_power_of_two()
            .min(power_below(group / inner));
        Team { inner, lanes, width: group / (inner * lanes) * inner }
    }

    /// Launches one pass. Returns its partial totals, unless it wrote the results.
    fn pass<'a: 'b, 'b>(
        &self,
        reduction: &Reduction,
        pass: Pass,
        name: &str,
        job: &'b mut Job<'a>,
        own_arguments: impl FnOnce(Arguments<'b>, &Job) -> Arguments<'b>,
    ) -> Result<Option<Buffer<u8>>> {
        let Pass { kept, reduced, team: Team { inner, lanes, width }, least_turns } = pass;
        let (teams, all_turns) = (kept.div_ceil(width), reduced.div_ceil(lanes));
        let wanted_groups = reduction.waves * self.engine.compute_units();
        let turns = match all_turns {
            // Another launch would take longer.
            ..=16 => all_turns,
            _ => (all_turns.saturating_mul(teams) / wanted_groups).clamp(least_turns, MOST_TURNS),
        };
        let splits = all_turns.div_ceil(turns);
        let bytes = if splits > 1 {
            (splits * reduction.results).saturating_mul(reduction.size)
        } else {
            0
        };
        // SAFETY: each split writes a total for each result, and nothing reads padding.
        let mut partials = unsafe { self.queue().uninit::<u8>(bytes) }?;

        let run = all_turns.div_ceil(splits) * lanes;
        let numbers = [
            kept,
            reduced,
            reduction.results,
            run,
            width,
            lanes.ilog2() as usize,
            usize::from(splits == 1),
        ];
        let arguments = own_arguments(Arguments::default(), job);
        let arguments =
            numbers.iter().fold(arguments, |arguments, &number| arguments.value(number as u64));
        let arguments = arguments.value(job.divisor(inner)).value(job.divisor(teams));
        let arguments = job.arguments(arguments).writes(&mut partials);
        // SAFETY: the teams cover the results and the splits the reduced positions, and each stream
        // was checked at all of them. A snippet's author has vouched for it.
        unsafe { self.launch(reduction.built, name, teams * splits, arguments) }?;
        Ok((splits > 1).then_some(partials))
    }
}

/// What all passes of a reduction share.
struct Reduction<'a> {
    built: &'a Built<Fit>,
    results: usize,
    /// The bytes of the totals for one result.
    size: usize,
    waves: usize,
}

/// Orders the kept axes and then the reduced ones as the largest array lies in memory. Returns how
/// many are kept, and whether the reduction runs across memory.
fn arrange(job: &mut Job, axes: u8, is_cpu: bool) -> (usize, bool) {
    let largest = |job: &Job| {
        let traffic = job.streams.iter().enumerate().filter(|(_, stream)| stream.is_traffic());
        traffic
            .max_by_key(|(_, stream)| stream.extent.saturating_mul(stream.element.size()))
            .map(|(place, _)| place)
    };
    let leader = largest(job);
    let strides = leader.map_or(Strides::default(), |leader| job.streams[leader].strides);
    let [kept, reduced] = [0, 1].map(|bit| {
        let mut group: Axes<usize> =
            (0..job.shape.len()).filter(|axis| axes >> axis & 1 == bit).collect();
        group.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs().wrapping_sub(1)));
        group
    });
    let kept = job.arrange(&[&kept, &reduced], is_cpu);
    let fastest = leader.and_then(|leader| job.streams[leader].fastest_axis(job.lens.len()));
    (kept, fastest.is_some_and(|axis| axis < kept))
}

/// The size of `totals` in reduction.cl.
fn totals_size(form: &Form, is_cpu: bool) -> usize {
    let index_size = if form.has_long_indices { 8 } else { 4 };
    let members =
        form.totals().map(|(_, reducer, element)| total_size(reducer, element, index_size, is_cpu));
    let (size, alignment) = members.fold((0usize, 1), |(end, widest), (size, alignment)| {
        (end.next_multiple_of(alignment) + size, alignment.max(widest))
    });
    size.next_multiple_of(alignment)
}
