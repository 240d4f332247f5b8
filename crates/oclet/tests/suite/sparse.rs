//! Sparse matrices against the host. All numbers are small and whole, so every sum is exact.

use std::collections::BTreeMap;

use oclet::array::*;
use oclet::sparse::Csr;
use oclet::{DeviceClass, Element, ErrorKind, Queue};

use crate::algo::{assert_same, has_f64, on_each_path, on_fast_paths};
use crate::common::{self, Held, alone, refused, skip};

type Whole = Complex<i32>;

trait Sample: Inexact + Element {
    /// A real type drops the imaginary part.
    fn of(whole: Whole) -> Self;
    const IS_COMPLEX: bool;
}

macro_rules! samples {
    ($($real:ty),*) => {$(
        impl Sample for $real {
            const IS_COMPLEX: bool = false;
            fn of(whole: Whole) -> Self { whole.re as Self }
        }
        impl Sample for Complex<$real> {
            const IS_COMPLEX: bool = true;
            fn of(whole: Whole) -> Self { Self::new(whole.re as $real, whole.im as $real) }
        }
    )*};
}
samples!(f32, f64);

fn wholes<T: Sample>(seed: u64, len: usize) -> Vec<Whole> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut part = |is_used: bool| if is_used { rng.i32(-3..=3) } else { 0 };
    (0..len).map(|_| Whole::new(part(true), part(T::IS_COMPLEX))).collect()
}

fn converted<T: Sample>(wholes: &[Whole]) -> Vec<T> {
    wholes.iter().map(|whole| T::of(*whole)).collect()
}

/// Triplets in the order of their rows. Their columns are in no order, and may repeat.
struct Host {
    shape: [usize; 2],
    offsets: Vec<u32>,
    rows: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<Whole>,
}

impl Host {
    fn new<T: Sample>(lengths: &[usize], columns: usize) -> Self {
        let (mut offsets, mut rows) = (vec![0], Vec::new());
        for (row, &len) in lengths.iter().enumerate() {
            rows.resize(rows.len() + len, row as u32);
            offsets.push(rows.len() as u32);
        }
        let mut rng = fastrand::Rng::with_seed(rows.len() as u64);
        let (shape, values) = ([lengths.len(), columns], wholes::<T>(1, rows.len()));
        let columns = rows.iter().map(|_| rng.u32(..columns as u32)).collect();
        Self { shape, offsets, rows, columns, values }
    }

    fn upload<T: Sample>(&self, queue: &Queue) -> Csr<T> {
        let values = converted(&self.values);
        Csr::from_slices(queue, self.shape, &self.offsets, &self.columns, &values).unwrap()
    }

    fn triplets(&self) -> impl Iterator<Item = (usize, usize, Whole)> {
        (0..self.rows.len())
            .map(|at| (self.rows[at] as usize, self.columns[at] as usize, self.values[at]))
    }

    fn times(&self, x: &[Whole], width: usize) -> Vec<Whole> {
        let mut y = vec![Whole::ZERO; self.shape[0] * width];
        for (row, column, value) in self.triplets() {
            (0..width).for_each(|nth| y[row * width + nth] += value * x[column * width + nth]);
        }
        y
    }
}

fn check_product<T: Sample>(queue: &Queue, lengths: &[usize], width: usize) {
    let host = Host::new::<T>(lengths, 301);
    let x = wholes::<T>(2, 301 * width);
    let on_device = Array::from_slice(queue, [301, width], &converted::<T>(&x)).unwrap();
    let y = host.upload(queue).matmul(queue, &on_device).unwrap();
    assert_eq!(y.shape(), [lengths.len(), width]);
    assert_same(&y.to_vec(queue).unwrap(), &converted(&host.times(&x, width)));
}

fn triplets_of<T: Sample>(queue: &Queue, matrix: &Csr<T>) -> Vec<(usize, usize, T)> {
    let offsets = queue.download(&matrix.offsets()).unwrap();
    let columns = queue.download(&matrix.columns()).unwrap();
    let values = queue.download(&matrix.values()).unwrap();
    assert_eq!((offsets.len(), columns.len()), (matrix.shape()[0] + 1, matrix.nnz()));
    let entries = offsets
        .windows(2)
        .enumerate()
        .flat_map(|(row, ends)| (ends[0] as usize..ends[1] as usize).map(move |at| (row, at)));
    entries.map(|(row, at)| (row, columns[at] as usize, values[at])).collect()
}

/// Several tiles on any path.
fn scale(queue: &Queue) -> usize {
    if queue.device().class() == DeviceClass::Simulator { 1 } else { 20 }
}

fn short_rows(seed: u64, count: usize) -> Vec<usize> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| [0, 1, 5, 32, rng.usize(..=32)][rng.usize(..5)]).collect()
}

/// Rows of all lengths, runs of empty ones, and a huge one at each end.
fn mixed_rows(seed: u64, scale: usize) -> Vec<usize> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut lengths = vec![4500 * scale];
    lengths.extend((0..40 * scale).map(|_| rng.usize(..700) >> rng.u32(..9)));
    lengths.extend(vec![0; 2100 * scale]);
    lengths.extend([33, 32, 33, 2100 * scale]);
    lengths
}

#[test]
fn a_product_with_a_vector_is_right_for_any_rows() {
    on_each_path(|queue| {
        check_product::<f32>(queue, &short_rows(1, 400 * scale(queue)), 1);
        check_product::<f32>(queue, &mixed_rows(2, scale(queue)), 1);
        check_product::<f32>(queue, &[1], 1);
        if scale(queue) > 1 {
            // A row ends just before, at and just after the end of a tile.
            for len in (2010..2020).chain(12_284..12_292) {
                check_product::<f32>(queue, &[len, 40, 0, len], 1);
            }
            // More tiles than a team has lanes.
            check_product::<f32>(queue, &[3, 500_000, 3], 1);
        }
    });
}

#[test]
fn a_product_with_a_dense_matrix_is_right() {
    on_each_path(|queue| {
        let lengths: Vec<_> =
            mixed_rows(3, 1).into_iter().step_by(3 / scale(queue).min(3)).collect();
        check_product::<f32>(queue, &lengths, 3);
        check_product::<f32>(queue, &lengths[..30], 11);
    });
}

#[test]
fn complex_doubles_are_multiplied() {
    on_fast_paths(|queue| {
        if has_f64(queue) {
            check_product::<Complex<f64>>(queue, &mixed_rows(4, 1), 1);
        }
    });
}

#[test]
fn views_and_expressions_are_multiplied_without_waiting() {
    let queue = common::isolated().build().unwrap();
    let mut matrix =
        Csr::from_slices(&queue, [2, 3], &[0u32, 2, 3], &[0u32, 2, 1], &[0.0f32; 3]).unwrap();
    queue.upload_into(&[1.0, 2.0, 3.0], &mut matrix.values_mut()).unwrap();
    let x = Array::from_slice(&queue, [4], &[1.0f32, 10.0, 100.0, 1000.0]).unwrap();
    let held = Held::back(&queue);
    let inputs = [x.slice(s![1..]).unwrap(), x.slice(s![..3;-1]).unwrap()];
    let results = inputs.map(|x| matrix.matmul(&queue, x).unwrap());
    held.let_go();
    assert_eq!(results[0].shape(), [2]);
    assert_eq!(results.map(|y| y.to_vec(&queue).unwrap()), [[2010.0, 300.0], [102.0, 30.0]]);
}

fn check_assembly<T: Sample>(queue: &Queue, lengths: &[usize], columns: usize) {
    let host = Host::new::<T>(lengths, columns);
    let mut triplets: Vec<_> = host.triplets().collect();
    let mut turned: Vec<_> = host.triplets().map(|(i, j, value)| (j, i, T::of(value))).collect();
    turned.sort_by_key(|triplet| triplet.0);
    let transpose = host.upload::<T>(queue).transpose(queue).unwrap();
    assert_eq!(transpose.shape(), [columns, lengths.len()]);
    assert_same(&triplets_of(queue, &transpose), &turned);

    let (mut sums, mut diagonal) = (BTreeMap::new(), vec![Whole::ZERO; lengths.len().min(columns)]);
    for &(row, column, value) in &triplets {
        *sums.entry((row, column)).or_insert(Whole::ZERO) += value;
        if row == column {
            diagonal[row] += value;
        }
    }
    let got = host.upload::<T>(queue).diagonal(queue).unwrap().to_vec(queue).unwrap();
    assert_same(&got, &converted(&diagonal));

    fastrand::Rng::with_seed(5).shuffle(&mut triplets);
    let (rows, columns): (Vec<_>, Vec<_>) =
        triplets.iter().map(|t| (t.0 as u32, t.1 as u32)).unzip();
    let values: Vec<_> = triplets.iter().map(|triplet| T::of(triplet.2)).collect();
    let matrix = Csr::from_triplets(queue, host.shape, &rows, &columns, &values).unwrap();
    let sums: Vec<_> = sums.into_iter().map(|((i, j), sum)| (i, j, T::of(sum))).collect();
    assert_same(&triplets_of(queue, &matrix), &sums);
}

#[test]
fn triplets_are_summed_and_the_transpose_and_diagonal_are_right() {
    let queue = common::queue();
    check_assembly::<f32>(&queue, &[500, 0, 3, 40 * scale(&queue), 0, 0, 9], 5);
    check_assembly::<f32>(&queue, &[2, 0, 700], 70_000 / (21 - scale(&queue)));
}

#[test]
fn empty_matrices_work() {
    let queue = common::queue();
    for [rows, columns] in [[0, 0], [0, 3], [3, 0], [200, 2]] {
        let matrix =
            Csr::<f32>::from_triplets::<u32>(&queue, [rows, columns], &[], &[], &[]).unwrap();
        let times = |shape: &[usize]| {
            let x = vec![f32::NAN; shape.iter().product()];
            matrix.matmul(&queue, &Array::from_slice(&queue, shape, &x).unwrap()).unwrap()
        };
        assert_eq!(times(&[columns]).to_vec(&queue).unwrap(), vec![0.0; rows]);
        assert_eq!(times(&[columns, 0]).shape(), [rows, 0]);
        assert_eq!(matrix.transpose(&queue).unwrap().shape(), [columns, rows]);
        assert_eq!(matrix.diagonal(&queue).unwrap().shape(), [rows.min(columns)]);
    }
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let queue = common::queue();
    let values = [1.0f32; 3];
    let bad = |offsets: &[i64], columns: &[i64], parts: &[&str]| {
        let matrix = Csr::from_slices(&queue, [3, 4], offsets, columns, &values);
        refused(matrix, ErrorKind::InvalidInput, parts);
    };
    let (offsets, columns) = (&[0, 1, 1, 3], &[3, 0, 1]);
    bad(&[1, 1, 1, 3], columns, &["`offsets[0]` is 1", "first must be 0"]);
    bad(&[0, 2, 1, 3], columns, &["`offsets[2]` is 1", "`offsets[1]` is 2"]);
    bad(&[0, -1, 1, 3], columns, &["`offsets[1]` is -1", "fall"]);
    bad(&[0, 1, 1 << 32 | 1, 3], columns, &["`offsets[2]` is 4294967297", "3 entries"]);
    bad(&[0, 1, 1, 2], columns, &["`offsets[3]` is 2", "the last"]);
    bad(&[0, 1, 3], columns, &["3 rows need 4 offsets, not 3"]);
    bad(offsets, &[3, 4, 5], &["`columns[1]` is 4", "4 columns"]);
    bad(offsets, &[3, 0, -1], &["`columns[2]` is -1"]);
    bad(offsets, &[1 << 32, 0, 1], &["`columns[0]` is 4294967296"]);
    bad(offsets, &[3, 0], &["`columns` has 2 elements", "`values` has 3"]);

    let triplets = |shape, rows: &[i64]| Csr::from_triplets(&queue, shape, rows, columns, &values);
    refused(triplets([3, 4], &[0, 3, 1]), ErrorKind::InvalidInput, &["`rows[1]` is 3", "3 rows"]);
    refused(triplets([3, 4], &[0]), ErrorKind::InvalidInput, &["`rows` has 1 elements"]);
    refused(triplets([usize::MAX, 4], &[0, 1, 2]), ErrorKind::InvalidInput, &["at most"]);

    let matrix = Csr::from_slices(&queue, [3, 4], offsets, columns, &values).unwrap();
    for shape in [&[3][..], &[], &[2, 2], &[4, 1, 1]] {
        let x = Array::from_slice(&queue, shape, &vec![0.0; shape.iter().product()]).unwrap();
        let parts = ["[3, 4]", &format!("not {shape:?}")];
        refused(matrix.matmul(&queue, &x), ErrorKind::InvalidInput, &parts);
    }
    let elsewhere = common::isolated().build().unwrap();
    let x = Array::from_slice(&elsewhere, [4], &[0.0; 4]).unwrap();
    refused(matrix.matmul(&elsewhere, &x), ErrorKind::InvalidInput, &["context"]);
}

#[test]
fn a_small_device_takes_smaller_tiles() {
    let variables = [
        ("POCL_MAX_WORK_GROUP_SIZE", "64"),
        ("POCL_CPU_LOCAL_MEM_SIZE", "16384"),
        ("OCLGRIND_MAX_WGSIZE", "64"),
        ("OCLGRIND_LOCAL_MEM_SIZE", "16384"),
    ];
    if alone(&variables) {
        let queue = common::queue();
        if queue.device().local_mem_size().unwrap() != 16_384 {
            return skip("PoCL 7 or Oclgrind, whose local memory can be set");
        }
        oclet::algo::Path::Portable.force(&queue).unwrap();
        check_product::<Complex<f64>>(&queue, &mixed_rows(6, 1), 1);
    }
}

#[test]
#[ignore = "large: builds a hundred programs"]
fn every_type_width_and_kind_of_rows_is_right() {
    fn sweep<T: Sample>(queue: &Queue) {
        for width in [1, 2, 7, 8, 33, 100] {
            for seed in 0..3 {
                check_product::<T>(queue, &short_rows(seed, 3000), width);
                check_product::<T>(queue, &mixed_rows(seed, 7), width);
            }
        }
        check_assembly::<T>(queue, &mixed_rows(7, 20), 1000);
        check_assembly::<T>(queue, &short_rows(8, 50_000), 1 << 20);
    }
    on_each_path(|queue| {
        sweep::<f32>(queue);
        sweep::<Complex<f32>>(queue);
        if has_f64(queue) {
            sweep::<f64>(queue);
            sweep::<Complex<f64>>(queue);
        }
    });
}
