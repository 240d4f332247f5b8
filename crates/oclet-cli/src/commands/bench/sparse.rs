//! The sparse jobs that `benchmarks/peer_sparse.py` times in CuPy or SciPy, on the same matrices.

use oclet::array::*;
use oclet::sparse::Csr;
use oclet::{Element, Queue, Result};
use serde_json::json;

use super::suite::{Case, Measured, Size};
use super::timing::Timing;

/// The iterations in one timing of conjugate gradients.
const ITERATIONS: usize = 10;

#[derive(Clone, Copy)]
enum Pattern {
    /// Five points on a square grid.
    Poisson,
    /// The k-th longest row has 1/k of the columns.
    PowerLaw,
    /// Every row has 512 entries.
    LongRows,
    /// One row is full, and all others are empty.
    OneRow,
}

/// A square matrix on the host, whose values are small and whole.
struct Host {
    offsets: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<i8>,
}

impl Pattern {
    fn name(self) -> &'static str {
        match self {
            Self::Poisson => "poisson",
            Self::PowerLaw => "power_law",
            Self::LongRows => "long_rows",
            Self::OneRow => "one_row",
        }
    }

    /// `rows` is a power of four.
    fn make(self, rows: usize) -> Host {
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let side = rows.isqrt();
        for row in 0..rows {
            let len = match self {
                Self::Poisson => 0,
                Self::PowerLaw => rows / (row * 40_503 % rows + 1),
                Self::LongRows => rows.min(512),
                Self::OneRow => rows * usize::from(row == rows / 2),
            };
            // One column from each of `len` equal ranges, so that they rise and never repeat.
            for nth in 0..len {
                let mixed = (columns.len() as u32).wrapping_mul(0x9E37_79B1) as usize >> 8;
                columns.push((nth * (rows / len) + mixed % (rows / len)) as u32);
                values.push(1 + (values.len() % 3) as i8);
            }
            if let Self::Poisson = self {
                let around = [
                    row.checked_sub(side),
                    (row % side > 0).then(|| row - 1),
                    Some(row),
                    (row % side + 1 < side).then_some(row + 1),
                    (row + side < rows).then_some(row + side),
                ];
                for column in around.into_iter().flatten() {
                    columns.push(column as u32);
                    values.push(if column == row { 4 } else { -1 });
                }
            }
            offsets.push(columns.len() as u32);
        }
        Host { offsets, columns, values }
    }
}

impl Host {
    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    fn entries(&self, row: usize) -> std::ops::Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    fn upload<T: Number>(&self, queue: &Queue) -> Result<Csr<T>> {
        let values: Vec<_> = self.values.iter().map(|&value| T::from(value)).collect();
        Csr::from_slices(queue, [self.rows(); 2], &self.offsets, &self.columns, &values)
    }

    fn is(&self, queue: &Queue, matrix: &Csr<f64>) -> Result<bool> {
        let values = queue.download(&matrix.values())?;
        Ok(queue.download(&matrix.offsets())? == self.offsets
            && queue.download(&matrix.columns())? == self.columns
            && values.into_iter().eq(self.values.iter().map(|&value| f64::from(value))))
    }
}

trait Number: Inexact + Element + From<i8> + Into<f64> {}
impl Number for f32 {}
impl Number for f64 {}

pub fn cases(size: Size) -> Vec<Case> {
    use Pattern::{LongRows, OneRow, Poisson, PowerLaw};
    type Job = fn(&Queue, &Host, usize) -> Result<Measured>;
    let most: usize = size.pick(1 << 12, 1 << 20, 1 << 24);
    let case = |job: &str, pattern: Pattern, rows, kind: &str, width: usize, run: Job| {
        let columns = if width > 1 { format!("_x{width}") } else { String::new() };
        let name = format!("{job}_{}_{kind}{columns}", pattern.name());
        let parameters = json!({
            "job": job, "pattern": pattern.name(), "rows": rows, "type": kind, "width": width,
            "iterations": ITERATIONS,
        });
        Case::new(name, parameters, move |queue| run(queue, &pattern.make(rows), width))
    };
    let mut cases = Vec::new();
    for (pattern, rows) in
        [(Poisson, most), (PowerLaw, most / 4), (LongRows, most / 64), (OneRow, most)]
    {
        cases.push(case("product", pattern, rows, "f64", 1, product::<f64>));
        cases.push(case("product", pattern, rows, "f32", 1, product::<f32>));
    }
    for pattern in [Poisson, PowerLaw] {
        for width in [3, 8, 50] {
            cases.push(case("product", pattern, most / 16, "f32", width, product::<f32>));
        }
        cases.push(case("transpose", pattern, most / 4, "f64", 1, transpose));
        cases.push(case("triplets", pattern, most / 4, "f64", 1, triplets));
    }
    cases.push(case("gradients", Poisson, most, "f64", 1, gradients));
    cases.push(case("small_gradients", Poisson, most / 256, "f64", 1, gradients));
    cases
}

fn product<T: Number>(queue: &Queue, host: &Host, width: usize) -> Result<Measured> {
    let (matrix, rows) = (host.upload::<T>(queue)?, host.rows());
    let x_at = |place: usize| (place % 7) as i8 - 2;
    let x: Vec<_> = (0..rows * width).map(|place| T::from(x_at(place))).collect();
    let x = Array::from_slice(queue, [rows, width], &x)?;
    let timing = Timing::of(queue, || matrix.matmul(queue, &x).map(drop))?;
    let y = matrix.matmul(queue, &x)?.to_vec(queue)?;
    let verified = y.into_iter().enumerate().all(|(place, got)| {
        let term = |at: usize| {
            f64::from(host.values[at] * x_at(host.columns[at] as usize * width + place % width))
        };
        let wanted: f64 = host.entries(place / width).map(term).sum();
        (got.into() - wanted).abs() <= 1e-4 * wanted.abs()
    });
    let bytes = matrix.nnz() * (4 + size_of::<T>()) + 4 * rows + 2 * x.len() * size_of::<T>();
    Ok(Measured { timing, bytes: Some(bytes), verified })
}

fn transpose(queue: &Queue, host: &Host, _: usize) -> Result<Measured> {
    let matrix = host.upload::<f64>(queue)?;
    let timing = Timing::of(queue, || matrix.transpose(queue).map(drop))?;
    let turned = matrix.transpose(queue)?;
    let mut starts = vec![0; host.rows() + 1];
    host.columns.iter().for_each(|&column| starts[column as usize + 1] += 1);
    (0..host.rows()).for_each(|row| starts[row + 1] += starts[row]);
    let verified = queue.download(&turned.offsets())? == starts
        && host.is(queue, &turned.transpose(queue)?)?;
    Ok(Measured { timing, bytes: None, verified })
}

/// The triplets are on the device, in reverse order.
fn triplets(queue: &Queue, host: &Host, _: usize) -> Result<Measured> {
    let rows = (0..host.rows()).flat_map(|row| host.entries(row).map(move |_| row as u32));
    let rows = queue.upload(&rows.rev().collect::<Vec<_>>())?;
    let columns = queue.upload(&host.columns.iter().rev().copied().collect::<Vec<_>>())?;
    let values: Vec<_> = host.values.iter().rev().map(|&value| f64::from(value)).collect();
    let values = queue.upload(&values)?;
    let job = || Csr::from_triplet_buffers(queue, [host.rows(); 2], &rows, &columns, &values);
    let timing = Timing::of(queue, || job().map(drop))?;
    Ok(Measured { timing, bytes: None, verified: host.is(queue, &job()?)? })
}

/// Conjugate gradients from x = 0, for a right-hand side of ones.
fn gradients(queue: &Queue, host: &Host, _: usize) -> Result<Measured> {
    let matrix = host.upload::<f64>(queue)?;
    let b = Array::<f64>::ones(queue, [host.rows()])?;
    let job = || {
        let (mut r, mut p, mut rr) =
            (b.eval(queue)?, b.eval(queue)?, b.square().sum().eval(queue)?);
        let mut x = Array::zeros(queue, b.shape())?;
        for _ in 0..ITERATIONS {
            let q = matrix.matmul(queue, &p)?;
            let step = (&rr / (&p * &q).sum()).eval(queue)?;
            let residual = &r - &step * &q;
            let (next_r, next_rr) = (residual.clone(), residual.square().sum()).eval(queue)?;
            (x, p) = (&x + &step * &p, &next_r + &next_rr / &rr * &p).eval(queue)?;
            (r, rr) = (next_r, next_rr);
        }
        Ok((x, r))
    };
    let timing = Timing::of(queue, || job().map(drop))?;
    // The residual is b - A x, and the method makes it orthogonal to x.
    let (x, r) = job()?;
    let drift = (&b - &matrix.matmul(queue, &x)? - &r).abs().max().item(queue)?;
    let slant = (&x * &r).sum().item(queue)?.abs() / x.sum().item(queue)?;
    Ok(Measured { timing, bytes: None, verified: drift < 1e-6 && slant < 1e-6 })
}
