//! How the kernels for regions share out their jobs, and the job that tunes that.

use super::kernels::{LABEL, WORDS};
use super::label;
use crate::array::{Array, Elementwise, Evaluate, Expr};
use crate::engine::{Engine, Path};
use crate::tune::{Family, Space, Workload, workload};
use crate::{DeviceClass, Queue, Result};

/// The work-items in a group, and the jobs of each.
pub(in crate::filter) static REGIONS: Family =
    Family::new("filter.regions", &["large"], &[WORDS, LABEL], space, squares);

fn space(engine: &Engine, _: usize) -> Space {
    match engine.path {
        Path::Cpu => Space::new().parameter("group", [1]).around("items", 2048, &[512, 8192]),
        _ => Space::new().around("group", 256, &[64, 128, 512]).around("items", 1, &[2, 4, 8]),
    }
}

/// Labels a grid of squares.
fn squares(queue: &Queue, _: usize) -> Result<Box<dyn Workload>> {
    const PITCH: u32 = 13;
    let across: u32 = match queue.device().class() {
        DeviceClass::Simulator => 5,
        DeviceClass::DiscreteGpu => 630,
        _ => 160,
    };
    let shape = [(across * PITCH) as usize; 2];
    let [row, column] = [0, 1].map(|axis| Expr::<u32>::index(shape, axis));
    let mask = ((&row % PITCH).gt(2) & (&column % PITCH).gt(2)).eval(queue)?;
    let numbers = row / PITCH * across + column / PITCH + 1;
    let expected = mask.select(numbers, 0).to_vec(queue)?;
    workload(
        queue,
        Array::full(queue, shape, u32::MAX)?,
        move |queue, labels| label(queue, &mask, 1).map(|found| *labels = found.0),
        move |queue, labels| Ok(labels.to_vec(queue)? == expected),
    )
}
