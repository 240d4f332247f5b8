//! Plans tiled.cl, the product of matrices on a GPU.

use super::plan::{LONGEST_SLICE, Plan, Slices};
use super::problem::{Problem, WIDEST_ACCESS, sum_type};
use super::program::{Kernel, ProductProgram};
use super::tilings::{self, Copying, Kind, Shape, Tiling};
use crate::Result;
use crate::engine::{ElementType, Engine};

/// A shorter slice would spend too much of its time starting and storing.
const SHORTEST_SLICE: usize = 256;

fn shape_of(problem: &Problem) -> Shape {
    let (narrow, sums) = (problem.m.min(problem.n), problem.batches() * problem.m * problem.n);
    let is_packed = |which| problem.access(which).pack * problem.element.size() == WIDEST_ACCESS;
    if narrow < 48 {
        Shape::Narrow
    } else if sums < 2048 * 2048 || (narrow < 512 && !narrow.is_multiple_of(128)) {
        Shape::Medium
    } else if is_packed(0) && is_packed(1) {
        Shape::Large
    } else {
        Shape::Unaligned
    }
}

/// Gives nothing on a device that is too small for any tile.
pub(super) fn plan(
    engine: &Engine,
    problem: Problem,
    largest_group: usize,
) -> Result<Option<Plan>> {
    let Problem { m, n, k, element, .. } = problem;
    let (kind, target) = (Kind::of(engine, element), engine.target());
    let mut tiling = tilings::in_force(engine, element, shape_of(&problem))?;
    while tiling.group() > largest_group || kind.local_bytes(&tiling) >= target.local_bytes {
        match tiling.smaller() {
            Some(smaller) => tiling = smaller,
            None => return Ok(None),
        }
    }
    let Tiling { rows, columns, depth, .. } = tiling;
    let (group, groups) =
        (tiling.group(), problem.batches() * m.div_ceil(rows) * n.div_ceil(columns));
    let wanted = engine.compute_units() * tiling.fill / group / groups;
    let slices = Slices::new(k, wanted, [SHORTEST_SLICE, LONGEST_SLICE]);

    let (is_tensor, run) = (kind.is_tensor(), WIDEST_ACCESS / sum_type(element).size());
    // The pack of an operand, and whether it goes to local memory without passing through registers.
    let staging = |which, size: usize| {
        let access = problem.access(which).at_most(size * depth / group);
        let access = if is_tensor { access } else { access.at_most(run) };
        let is_converted = element == ElementType::F16 && (!is_tensor || access.pack == 1);
        match (tiling.copying, access.along_k && !is_tensor) {
            _ if is_converted => (access.pack, false),
            (Copying::Registers, _) | (Copying::Mixed, true) => (access.pack, false),
            (Copying::Asynchronous, true) => (1, true),
            (_, false) => (access.pack, true),
        }
    };
    let ((a_pack, a_async), (b_pack, b_async)) = (staging(0, rows), staging(1, columns));
    let packs = [a_pack, b_pack, if is_tensor { 2 } else { run }];
    let mut description =
        ProductProgram::new(Kernel::Tiled, &slices.first_pass(&problem), packs, group).with([
            ("A_SIZE", rows),
            ("B_SIZE", columns),
            ("DEPTH", depth),
            ("ITEM_ROWS", tiling.item_rows),
            ("ITEM_COLUMNS", tiling.item_columns),
            ("LANE_ROWS", tiling.lane_rows),
            ("STAGES", if a_async || b_async { tiling.stages } else { 2 }),
            ("PREFETCH", tiling.prefetch),
            ("A_SHORT", (m < rows).into()),
            ("B_SHORT", (n < columns).into()),
            ("A_ASYNC", a_async.into()),
            ("B_ASYNC", b_async.into()),
            ("TENSOR", is_tensor.into()),
            ("CAPABILITY", kind.capability),
            ("FRAGMENT_DEPTH", tiling.fragment_depth),
            ("BY_COLUMNS", tiling.by_columns),
            ("RUN", run),
        ]);
    description.vector = Some(("RUN_WIDE", run));
    description.registers = Some(tiling.registers).filter(|&registers| registers > 0);
    Ok(Some(Plan { problem, description, groups, slices }))
}
