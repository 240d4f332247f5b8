//! How the kernels of expressions cut their work into pieces, and the jobs that tune them.
//!
//! These are wishes. Each kernel shrinks them to what the device and the expression allow.

use super::{Array, Evaluate, Expr, IntoExpr, Reductions};
use crate::engine::Path;
use crate::tune::{Family, Space, Workload, workload};
use crate::{DeviceClass, Queue, Result};

pub(crate) static TUNABLE: &[&Family] = &[&MAP, &TRANSPOSE, &REDUCE];

/// The work-items in a group, and the bytes of an array that each reads at once. Its classes are the
/// kernels that move whole packets, and those that cannot.
pub(super) static MAP: Family = Family::new(
    "array.map",
    &["aligned", "unaligned"],
    &[include_str!("kernels/blocks.cl"), include_str!("kernels/map.cl")],
    |engine, _| match engine.path {
        Path::Cpu => fixed(&[("group", 1), ("item_bytes", 64)]),
        _ => groups(256).around("item_bytes", 32, &[16, 64]),
    },
    |queue, class| {
        let skipped = class as isize;
        on_matrix(
            queue,
            move |x| x.slice(super::s![1.., skipped..]).map(|x| x * 3),
            move |at, side| {
                (1..side)
                    .flat_map(|row| (class..side).map(move |column| 3 * at(row, column)))
                    .collect()
            },
        )
    },
);

/// The work-items in a group, and the elements of a tile that each holds.
pub(super) static TRANSPOSE: Family = Family::new(
    "array.transpose",
    &["large"],
    &[include_str!("kernels/transpose.cl")],
    |engine, _| match engine.path {
        Path::Cpu => fixed(&[("group", 1)]).around("items", 16384, &[1024, 4096]),
        _ => groups(256).around("items", 16, &[4, 8]),
    },
    |queue, _| {
        on_matrix(
            queue,
            |x| Ok(x.t().into_expr()),
            |at, side| (0..side * side).map(|place| at(place % side, place / side)).collect(),
        )
    },
);

/// The work-items in a group, the bytes of an array that each reads at once, and the groups to make
/// for each compute unit. Its classes are the reductions across memory, and along it.
pub(super) static REDUCE: Family = Family::new(
    "array.reduce",
    &["across", "along"],
    &[include_str!("kernels/reduce_gpu.cl"), include_str!("kernels/reduce_cpu.cl")],
    |engine, _| match engine.path {
        Path::Cpu => fixed(&[("group", 1)]).around("item_bytes", 512, &[128, 256]).around(
            "waves",
            4,
            &[1, 16],
        ),
        _ => groups(256).around("item_bytes", 64, &[32, 128]).around("waves", 16, &[8, 32, 128]),
    },
    |queue, axis| {
        on_matrix(
            queue,
            move |x| Ok(x.sum_axis(axis)),
            move |at, side| {
                let element = |line, k| if axis == 0 { at(k, line) } else { at(line, k) };
                (0..side).map(|line| (0..side).map(|k| element(line, k)).sum()).collect()
            },
        )
    },
);

fn groups(default: usize) -> Space {
    Space::new().around("group", default, &[64, 128, 256, 512])
}

fn fixed(values: &[(&str, usize)]) -> Space {
    values.iter().fold(Space::new(), |space, &(name, value)| space.parameter(name, [value]))
}

/// The job of assigning an expression of a square matrix. `expected` gets its elements and its side.
fn on_matrix(
    queue: &Queue,
    expr: impl Fn(&Array<i32>) -> Result<Expr<i32>> + 'static,
    expected: impl FnOnce(fn(usize, usize) -> i32, usize) -> Vec<i32>,
) -> Result<Box<dyn Workload>> {
    let side = match queue.device().class() {
        DeviceClass::Simulator => 64,
        DeviceClass::DiscreteGpu => 8192,
        _ => 2048,
    };
    let at = |row: usize, column: usize| ((row * 31 + column * 17) % 1009) as i32;
    let values: Vec<_> = (0..side * side).map(|place| at(place / side, place % side)).collect();
    let x = Array::from_slice(queue, [side, side], &values)?;
    let result = Array::full(queue, expr(&x)?.shape()?, -1)?;
    let expected = expected(at, side);
    workload(
        queue,
        result,
        move |queue, result| result.assign(queue, expr(&x)?),
        move |queue, result| Ok(result.to_vec(queue)? == expected),
    )
}
