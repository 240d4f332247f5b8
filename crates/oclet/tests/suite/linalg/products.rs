//! Each kernel against the host. Every new layout or type is another program to compile, so the
//! quick tests take a sample and the large ones sweep.

use oclet::algo::Path;
use oclet::array::*;
use oclet::linalg::{self, MatrixElement};
use oclet::{DeviceClass, Queue};

use super::cases::Layout::{Dense, Inset, Scattered, Transposed};
use super::cases::{LAYOUTS, Sample, check, has};
use crate::algo::on_each_path;
use crate::common;

#[test]
fn tiles_cover_a_matrix_with_ragged_edges() {
    on_each_path(|queue| {
        check::<f32>(queue, [&[68, 20], &[20, 72]], [Dense; 3], false);
        check::<f32>(queue, [&[67, 35], &[35, 9]], [Transposed, Scattered, Inset], true);
    });
}

#[test]
fn a_long_inner_dimension_is_summed_in_slices() {
    on_each_path(|queue| {
        let k = if Path::of(queue).unwrap() == Path::Cpu { 4100 } else { 520 };
        check::<f32>(queue, [&[5, k], &[k, 6]], [Transposed, Dense, Inset], true);
    });
}

#[test]
fn vectors_go_on_either_side() {
    on_each_path(|queue| {
        check::<f32>(queue, [&[9, 520], &[520]], [Dense; 3], false);
        check::<f32>(queue, [&[70], &[70, 37]], [Scattered, Inset, Scattered], true);
    });
}

#[test]
fn batches_of_tiny_matrices_broadcast() {
    let queue = common::queue();
    check::<f32>(&queue, [&[50, 4, 4], &[50, 4, 4]], [Dense; 3], false);
    check::<f32>(&queue, [&[2, 1, 3, 3, 5], &[4, 1, 5, 3]], [Inset, Transposed, Scattered], true);
}

#[test]
fn complex_and_double_precision_products() {
    on_each_path(|queue| {
        if has::<Complex<f64>>(queue) {
            check::<Complex<f64>>(
                queue,
                [&[2, 19, 9], &[2, 9, 18]],
                [Dense, Transposed, Dense],
                true,
            );
        }
    });
}

#[cfg(feature = "half")]
#[test]
fn halves_are_summed_in_single_precision() {
    on_each_path(|queue| {
        // No f16 holds 683 × 3, or the sum of 33 such products.
        let a = Array::from_slice(queue, [8, 33], &[half::f16::from_f32(683.0); 8 * 33]).unwrap();
        let b = Array::from_slice(queue, [33, 8], &[half::f16::from_f32(3.0); 8 * 33]).unwrap();
        assert_eq!(linalg::matmul(queue, &a, &b).unwrap().to_vec(queue).unwrap(), [67617f32; 64]);
    });
}

#[test]
fn rounded_results_are_close_and_repeat_bit_for_bit() {
    on_each_path(|queue| {
        let k = if queue.device().class() == DeviceClass::Simulator { 1040 } else { 1 << 20 };
        let mut random = fastrand::Rng::with_seed(5);
        let host: Vec<f32> = (0..k).map(|_| random.f32()).collect();
        let exact: f64 = host.iter().map(|&x| f64::from(x).powi(2)).sum();
        let x = Array::from_slice(queue, [k], &host).unwrap();
        let sums = [(); 3].map(|()| linalg::dot(queue, &x, &x).unwrap());
        assert!(sums.iter().all(|sum| sum.to_bits() == sums[0].to_bits()), "{sums:?}");
        assert!((f64::from(sums[0]) / exact - 1.0).abs() < 2e-6, "{sums:?} for {exact}");
    });
}

/// A shape for each kernel and each class of tiling, as m, k and n.
const SHAPES: [[usize; 3]; 9] = [
    [136, 72, 200],
    [131, 45, 50],
    [24, 3000, 32],
    [300, 1000, 1],
    [1, 5001, 88],
    [1, 70_000, 1],
    [3, 2000, 4],
    [100, 3, 77],
    [2056, 40, 2064],
];

fn sweep<T: Sample + MatrixElement<Sum: Sample>>(seed: u64) {
    on_each_path(|queue: &Queue| {
        if !has::<T>(queue) {
            return;
        }
        let mut random = fastrand::Rng::with_seed(seed + Path::of(queue).unwrap() as u64);
        for [m, k, n] in SHAPES {
            // Dense and transposed operands are read in wide packs.
            let packed = [(); 3].map(|()| LAYOUTS[random.usize(..2)]);
            check::<T>(queue, [&[m, k], &[k, n]], packed, random.bool());
            if m * n < 1 << 20 {
                let any = [(); 3].map(|()| LAYOUTS[random.usize(..4)]);
                let [m, k, n] = [m, k, n].map(|len| len + random.usize(..len.min(8)));
                check::<T>(queue, [&[2, 1, m, k], &[2, k, n]], any, random.bool());
            }
        }
    });
}

macro_rules! sweeps {
    ($($(#[$condition:meta])* $name:ident: $type:ty, $seed:literal;)*) => {$(
        $(#[$condition])*
        #[test]
        #[ignore = "large: compiles dozens of programs"]
        fn $name() {
            sweep::<$type>($seed);
        }
    )*};
}

sweeps! {
    seeded_shapes_and_layouts_of_f32: f32, 10;
    seeded_shapes_and_layouts_of_f64: f64, 20;
    seeded_shapes_and_layouts_of_complex_f32: Complex<f32>, 30;
    seeded_shapes_and_layouts_of_complex_f64: Complex<f64>, 40;
    #[cfg(feature = "half")]
    seeded_shapes_and_layouts_of_f16: half::f16, 50;
}

/// The operands repeat a row and a column, so they need no memory and the result is known.
#[test]
#[ignore = "large: needs a GPU with 20 GB"]
fn a_product_can_have_more_than_2_to_the_32_elements() {
    let (queue, side) = (common::queue(), 66_000);
    if queue.device().max_mem_alloc_size().unwrap() < 4 * (side * side) as u64 {
        return common::skip("an allocation of 18 GB");
    }
    let a = Array::<f32>::range(&queue, 0.0, side as f32, 1.0).unwrap();
    let a = a.insert_axis(1).unwrap().broadcast([side, 40]).unwrap();
    let ones = Array::<f32>::ones(&queue, [40, side]).unwrap();
    let c = linalg::matmul(&queue, a, &ones).unwrap();
    for row in [0, 33_000, side - 1] {
        let found = c.slice(s![row, ..]).unwrap().to_vec(&queue).unwrap();
        assert!(found.iter().all(|&sum| sum == 40.0 * row as f32), "row {row}");
    }
}
