//! Solves Poisson's equation on a square by conjugate gradients, with a sparse matrix.
//!
//! The method's scalars are arrays with no axes, which stay on the device. So the host waits only
//! when it tests for convergence.

#![forbid(unsafe_code)]

use oclet::array::*;
use oclet::sparse::Csr;
use oclet::{Device, Queue, Result};

const SIDE: u32 = 256;
const TOLERANCE: f32 = 1e-6;
const ITERATIONS_PER_TEST: usize = 25;
const MOST_TESTS: usize = 100;

/// Each edge of the grid adds its own four triplets, as the elements of a mesh would.
fn laplacian(queue: &Queue) -> Result<Csr<f32>> {
    let (mut rows, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
    // A point beyond the grid is held at zero, so it has no row or column.
    let point = |i, j| (i < SIDE && j < SIDE).then(|| i * SIDE + j);
    for (along, across) in (0..=SIDE).flat_map(|along| (0..SIDE).map(move |across| (along, across)))
    {
        let before = along.wrapping_sub(1);
        for (a, b) in [
            (point(before, across), point(along, across)),
            (point(across, before), point(across, along)),
        ] {
            for (row, column, value) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] {
                if let (Some(row), Some(column)) = (row, column) {
                    rows.push(row);
                    columns.push(column);
                    values.push(value);
                }
            }
        }
    }
    Csr::from_triplets(queue, [(SIDE * SIDE) as usize; 2], &rows, &columns, &values)
}

/// Solves `matrix` x = `b`, where the matrix is symmetric and positive definite.
fn solve(queue: &Queue, matrix: &Csr<f32>, b: &Array<f32>) -> Result<Array<f32>> {
    // The residual r is b - A x, rr is its squared length, and p is the direction of the next step.
    let (mut r, mut p, mut rr) = (b.eval(queue)?, b.eval(queue)?, b.square().sum().eval(queue)?);
    let (mut x, start) = (Array::zeros(queue, b.shape())?, rr.item(queue)?);
    for test in 1..=MOST_TESTS {
        for _ in 0..ITERATIONS_PER_TEST {
            let q = matrix.matmul(queue, &p)?;
            // A residual that reaches zero between two tests must not give 0 / 0.
            let step = (&rr / (&p * &q).sum().maximum(f32::MIN_POSITIVE)).eval(queue)?;
            let residual = &r - &step * &q;
            let (next_r, next_rr) = (residual.clone(), residual.square().sum()).eval(queue)?;
            let growth = &next_rr / rr.maximum(f32::MIN_POSITIVE);
            (x, p) = (&x + &step * &p, &next_r + growth * &p).eval(queue)?;
            (r, rr) = (next_r, next_rr);
        }
        let left = (rr.item(queue)? / start).sqrt();
        println!("{:4} iterations: the residual is {left:.1e} of b", test * ITERATIONS_PER_TEST);
        if left < TOLERANCE {
            break;
        }
    }
    Ok(x)
}

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let matrix = laplacian(&queue)?;
    let mut random = oclet::algo::Philox::new(1);
    let truth = Array::<f32>::random_uniform(&queue, [matrix.shape()[0]], &mut random)?;
    let x = solve(&queue, &matrix, &matrix.matmul(&queue, &truth)?)?;

    let error = (&x - &truth).abs().max().item(&queue)?;
    println!("{}: {matrix:?} was solved to within {error:.1e}", queue.device());
    assert!(error < 1e-2, "the solver did not converge");
    Ok(())
}
