//! The products on which settings are timed and checked.
//!
//! Their elements are small whole numbers, so every order of summing gives the same exact result.
//! They repeat along each axis with a period that is prime, so the host finds that result quickly,
//! and a kernel that is off by some tiles does not.

use num_complex::Complex;

use super::launch::{Factors, multiply};
use super::plan::Plan;
use super::problem::{BatchAxis, Problem, Side, sum_type};
use crate::engine::ElementType::{self, ComplexF32, ComplexF64, F16, F32, F64};
use crate::engine::{Axes, Engine, Geometry, Operand, OperandMut};
use crate::tune::{Workload, workload};
use crate::{AsView, AsViewMut, Buffer, KernelArg, Queue, Result, algo};

/// The types of element, in the order of the families' classes.
pub(super) const TYPES: [ElementType; 5] = [F32, F64, ComplexF32, ComplexF64, F16];

pub(super) fn type_number(element: ElementType) -> usize {
    TYPES.iter().position(|known| *known == element).expect("only these types are multiplied")
}

/// The periods along the batch, m, n and k.
const PERIODS: [usize; 4] = [3, 29, 31, 37];

/// A batch of products of dense matrices.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub element: ElementType,
    pub batches: usize,
    /// m, n and k.
    pub sizes: [usize; 3],
    /// Whether A lies in memory column by column.
    pub transposes_a: bool,
}

impl Job {
    pub(super) const fn new(element: ElementType, sizes: [usize; 3]) -> Self {
        Self { element, batches: 1, sizes, transposes_a: false }
    }

    /// Those of A, B and C.
    fn geometries(&self) -> [Geometry; 3] {
        let [m, n, k] = self.sizes;
        let dense = |rows, columns| {
            Geometry::row_major([self.batches, rows, columns].into_iter().collect())
        };
        let mut a = dense(m, k);
        if self.transposes_a {
            a.strides[1..].copy_from_slice(&[1, m as isize]);
        }
        [a, dense(k, n), dense(m, n)]
    }

    /// An element of A or B, for indices within their periods.
    fn value(&self, batch: usize, outer: usize, k: usize) -> Complex<i64> {
        let mut random = fastrand::Rng::with_seed((batch << 16 | outer << 8 | k) as u64);
        let im = if self.element.is_complex() { random.i64(-1..=1) } else { 0 };
        Complex::new(random.i64(-2..=2), im)
    }
}

/// Builds the job's program, without any memory for it.
pub(super) fn build(engine: &Engine, job: Job) -> Result<()> {
    let ([m, n, k], [a, b, c]) = (job.sizes, job.geometries().map(|geometry| geometry.strides));
    let side = |outer, inner| Side { outer, inner, offset: 0 };
    let b_outer = if n > 1 { b[2] } else { 0 };
    let sides = [side(a[1], a[2]), side(b_outer, b[1]), side(c[1], b_outer)];
    let axis = BatchAxis { len: job.batches, strides: [a[0], b[0], c[0]] };
    let batch: Axes<_> = Some(axis).filter(|axis| axis.len > 1).into_iter().collect();
    let problem = Problem { element: job.element, m, n, k, sides, batch, is_transposed: false };
    Plan::new(engine, problem).map(drop)
}

pub(super) fn make(queue: &Queue, job: Job) -> Result<Box<dyn Workload>> {
    let ([m, n, k], [batch_period, m_period, n_period, k_period]) = (job.sizes, PERIODS);
    let (element, sum) = (job.element, sum_type(job.element));
    let batch = (job.batches, batch_period);
    let (along_m, along_n, along_k) = ((m, m_period), (n, n_period), (k, k_period));
    // B takes other values than A does.
    let b_value = |batch, k, column| job.value(batch, m_period + column, k);
    let a = if job.transposes_a {
        periodic(element, [batch, along_k, along_m], |batch, k, row| job.value(batch, row, k))
    } else {
        periodic(element, [batch, along_m, along_k], |batch, row, k| job.value(batch, row, k))
    };
    let a = queue.upload(&a)?;
    let b = queue.upload(&periodic(element, [batch, along_k, along_n], b_value))?;
    let expected =
        queue.upload(&periodic(sum, [batch, along_m, along_n], |batch, row, column| {
            let repeats = |at: usize| (k - at).div_ceil(k_period) as i64;
            let term = |at| job.value(batch, row, at) * b_value(batch, at, column) * repeats(at);
            (0..k.min(k_period)).map(term).sum()
        }))?;
    let (output, expected) =
        (queue.zeros::<u8>(expected.len())?, algo::checksum(queue, &expected)?);

    let run = move |queue: &Queue, c: &mut Buffer<u8>| {
        let [a_geometry, b_geometry, c_geometry] = job.geometries();
        let a = Operand::new(a.as_view(), element, a_geometry)?;
        let b = Operand::new(b.as_view(), element, b_geometry)?;
        let neutral: [&dyn KernelArg; 2] = match sum {
            F64 => [&1f64, &0f64],
            ComplexF32 => [&Complex::<f32>::ONE, &Complex::<f32>::ZERO],
            ComplexF64 => [&Complex::<f64>::ONE, &Complex::<f64>::ZERO],
            _ => [&1f32, &0f32],
        };
        let factors = Factors { given: neutral, neutral, alpha_is_zero: false };
        multiply(queue, [a, b], OperandMut::new(c.as_view_mut(), sum, c_geometry)?, factors)
    };
    workload(queue, output, run, move |queue, c| Ok(algo::checksum(queue, c)? == expected))
}

/// The bytes of a row-major array, given the length and the period of each axis.
fn periodic(
    element: ElementType,
    axes: [(usize, usize); 3],
    value: impl Fn(usize, usize, usize) -> Complex<i64>,
) -> Vec<u8> {
    let along = |(len, period): (usize, usize), piece: &dyn Fn(usize) -> Vec<u8>| {
        let first: Vec<_> = (0..len.min(period)).map(piece).collect();
        let mut bytes = first.concat().repeat(len / period);
        bytes.extend(first[..len % period].concat());
        bytes
    };
    along(axes[0], &|i| along(axes[1], &|j| along(axes[2], &|k| encode(element, value(i, j, k)))))
}

fn encode(element: ElementType, value: Complex<i64>) -> Vec<u8> {
    let part = |part: i64| match element.real() {
        F64 => (part as f64).to_ne_bytes().to_vec(),
        // The bits of -2 to 2.
        F16 => [0xc000u16, 0xbc00, 0, 0x3c00, 0x4000][(part + 2) as usize].to_ne_bytes().to_vec(),
        _ => (part as f32).to_ne_bytes().to_vec(),
    };
    if element.is_complex() { [part(value.re), part(value.im)].concat() } else { part(value.re) }
}
