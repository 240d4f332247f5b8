//! What the tuner may choose for the transforms, and the jobs on which it tries that.

use std::cell::RefCell;
use std::rc::Rc;

use num_complex::Complex;

use super::pass::Settings;
use super::{Plan, ifft};
use crate::algo::Philox;
use crate::array::Reductions;
use crate::array::{
    Array, ArrayView, ArrayViewMut, Elementwise, Evaluate, Expr, Float, Inexact, Numeric,
};
use crate::engine::{ElementType, Engine, Path};
use crate::tune::{Family, Space, Workload, workload};
use crate::{AsView, AsViewMut, Buffer, DeviceClass, Queue, Result};

pub(crate) static TUNABLE: &[&Family] = &[&PASSES];

/// A class is twice whether it is for `f64`, plus whether its passes go across lines.
static PASSES: Family = Family::new(
    "fft.pass",
    &["f32 rows", "f32 columns", "f64 rows", "f64 columns"],
    &[
        include_str!("kernels/lines.cl"),
        include_str!("kernels/gpu_common.cl"),
        include_str!("kernels/gpu_stage.cl"),
        include_str!("kernels/cpu.cl"),
        include_str!("kernels/cpu_stage.cl"),
    ],
    space,
    transforms,
);

/// The settings only steer the choice of a pass's tile, which keeps within the device's limits.
fn space(engine: &Engine, class: usize) -> Space {
    let (is_double, is_across) = (class / 2 == 1, class % 2 == 1);
    let can_run = !is_double || ElementType::F64.require(engine.queue.device()).is_ok();
    let is_gpu = can_run && engine.path != Path::Cpu;
    let when = |holds: bool, values: &'static [usize]| if holds { values } else { &[] };
    // A CPU's 16 registers hold 8 complex vectors.
    let values = if is_gpu { 16 } else { 8 };
    Space::new()
        .around("values", values, when(can_run, &[8, 16, 32]))
        .around("group", if is_across { 256 } else { 128 }, when(is_gpu, &[64, 128, 256, 512]))
        .around("run_bytes", 128, when(is_gpu && is_across, &[64, 256]))
}

/// The settings for passes along lines, and for those across them.
pub(super) fn settings(engine: &Engine, is_double: bool) -> Result<[Settings; 2]> {
    let of_class = |class: usize| -> Result<Settings> {
        let [values, group, run_bytes] = PASSES.values(engine, class)?;
        Ok(Settings { values, group, run_bytes })
    };
    let rows = 2 * usize::from(is_double);
    Ok([of_class(rows)?, of_class(rows + 1)?])
}

fn transforms(queue: &Queue, class: usize) -> Result<Box<dyn Workload>> {
    let count = match queue.device().class() {
        DeviceClass::Simulator => 1,
        DeviceClass::Cpu => 8,
        _ => 128,
    };
    let (shape, axis) =
        if class.is_multiple_of(2) { ([count * 256, 1024], 1) } else { ([512, count * 512], 0) };
    if class / 2 == 0 {
        job::<f32>(queue, shape, axis, 1e-4)
    } else {
        job::<f64>(queue, shape, axis, 1e-12)
    }
}

fn job<T: Float>(
    queue: &Queue,
    shape: [usize; 2],
    axis: usize,
    tolerance: f32,
) -> Result<Box<dyn Workload>>
where
    Complex<T>: Numeric + Inexact<Real = T>,
{
    let mut random = Philox::new(1);
    let mut part = || Array::<T>::random_normal(queue, shape, &mut random);
    let input = Rc::new(Expr::from_parts(&part()?, &part()?).eval(queue)?);
    let plan = RefCell::new(Plan::new(queue, shape, &[axis])?);
    let original = input.clone();
    let run = move |_: &Queue, output: &mut Buffer<Complex<T>>| {
        plan.borrow_mut().forward(&*input, ArrayViewMut::from_flat(output.as_view_mut(), shape)?)
    };
    // The way back has the settings that were in force before the trial.
    let check = move |queue: &Queue, output: &Buffer<Complex<T>>| {
        let back = ifft(queue, ArrayView::from_flat(output.as_view(), shape)?, &[axis])?;
        let worst = (&back - &*original).norm_sqr().max().cast::<f32>().item(queue)?;
        Ok(worst.sqrt() < tolerance)
    };
    workload(queue, queue.zeros(shape[0] * shape[1])?, run, check)
}
