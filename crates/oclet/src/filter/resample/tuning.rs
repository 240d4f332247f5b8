//! The shape of a resampling's tiles, and the job that tunes it.

use super::{Frame, Interpolation, launch, rotate};
use crate::array::{Array, Evaluate, Expr};
use crate::engine::{Engine, Path};
use crate::filter::Border;
use crate::tune::{Family, Space, Workload, workload};
use crate::{DeviceClass, Queue, Result};

/// The work-items in a group and how many of them lie side by side, both powers of two, and the rows
/// and the columns that each writes.
pub(in crate::filter) static RESAMPLE: Family =
    Family::new("filter.resample", &["large"], &[launch::SOURCE], space, rotation);

fn space(engine: &Engine, _: usize) -> Space {
    match engine.path {
        Path::Cpu => Space::new()
            .parameter("group", [1])
            .parameter("width", [1])
            .around("item_rows", 64, &[16, 256])
            .around("item_columns", 32, &[16, 64]),
        // Eight floats fill a sector, the least that a GPU writes to its memory.
        _ => Space::new()
            .around("group", 256, &[64, 128, 512])
            .around("width", 8, &[16, 32])
            .around("item_rows", 1, &[2, 4])
            .around("item_columns", 4, &[2, 8]),
    }
}

/// Turns a ramp, which linear interpolation reproduces.
fn rotation(queue: &Queue, _: usize) -> Result<Box<dyn Workload>> {
    const DEGREES: f64 = 30.0;
    let side = match queue.device().class() {
        DeviceClass::Simulator => 64,
        DeviceClass::DiscreteGpu => 8192,
        _ => 1024,
    };
    let [row, column] = [0, 1].map(|axis| Expr::<f32>::index([side, side], axis));
    let ramp = (row + column * 2.0).eval(queue)?;
    let last = side as f64 - 1.0;
    let (sin, cos) = DEGREES.to_radians().sin_cos();
    let expected = move |place: usize| {
        let [y, x] = [place / side, place % side].map(|index| index as f64 - last / 2.0);
        let within = |from_centre: f64| (from_centre + last / 2.0).clamp(0.0, last);
        within(cos * y + sin * x) + 2.0 * within(cos * x - sin * y)
    };
    workload(
        queue,
        Array::full(queue, [side, side], -1.0f32)?,
        move |queue, result| {
            let (linear, border) = (Interpolation::Linear, Border::Nearest);
            *result = rotate(queue, &ramp, DEGREES, [0, 1], Frame::Same, linear, border)?;
            Ok(())
        },
        move |queue, result| {
            let is_right = |(place, got)| (f64::from(got) - expected(place)).abs() < 0.05;
            Ok(result.to_vec(queue)?.into_iter().enumerate().all(is_right))
        },
    )
}
