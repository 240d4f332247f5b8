//! What the filters promise about memory, odd views, wild maps, other settings and large arrays.

use oclet::algo::Philox;
use oclet::array::*;
use oclet::filter::Interpolation::{Cubic, Linear, Nearest};
use oclet::filter::{self, Interpolation};
use oclet::tune::{BuiltIn, Tuner};
use oclet::{DeviceClass, Queue, Result};

use super::{SciPy, random};
use crate::algo::{on_each_path, on_fast_paths};
use crate::array::is_simulator;
use crate::common;

/// How many arrays of its input's size a filter holds at once, with its result.
fn arrays_held(shape: &[usize], filter: impl Fn(&Queue, &Array<f32>) -> Result<Array<f32>>) -> u64 {
    let queue = &common::isolated().build().unwrap();
    let x = random::<f32>(queue, shape);
    let pool = queue.context().pool();
    let input = pool.statistics().in_use;
    filter(queue, &x).unwrap().to_vec(queue).unwrap();
    // Weights take far less than an array.
    pool.statistics().peak / input - 1
}

#[test]
fn a_filter_of_many_passes_holds_one_temporary() {
    if is_simulator(&common::queue()) {
        return common::skip("a faster device");
    }
    let opening =
        |queue: &Queue, x: &Array<f32>| filter::opening(queue, x, &[3; 3], Border::Reflect);
    assert_eq!(arrays_held(&[16, 32, 64], opening), 2);
    // A margin around these short axes would be many times their size.
    for border in [Border::Wrap, Border::Nearest, Border::Constant(1.0)] {
        let shift =
            |queue: &Queue, x: &Array<f32>| filter::shift(queue, x, &[0.5; 3], Cubic, border);
        assert_eq!(arrays_held(&[4, 8, 1024], shift), 2);
    }
}

#[test]
fn noisy_labels_are_measured_in_less_than_two_temporaries() {
    if is_simulator(&common::queue()) {
        return common::skip("a faster device");
    }
    let held = arrays_held(&[1024, 1024], |queue, x| {
        // No two neighbours have one label. The labels are the first of the two arrays.
        let labels = (Expr::<u32>::index(x.shape(), 1) % 4 + 1).eval(queue)?;
        let found = filter::regions(queue, &labels, 4, 1.0f32)?;
        assert_eq!(found.sums().to_vec(queue)?, [(1 << 18) as f32; 4]);
        found.sums().eval(queue)
    });
    assert_eq!(held, 2);
}

#[test]
fn a_flipped_and_broadcast_view_of_eight_axes_is_resampled() {
    let Some(mut scipy) = SciPy::start() else { return };
    on_fast_paths(|queue| {
        let whole = random::<f32>(queue, &[2, 1, 2, 1, 2, 1, 2, 3]);
        let x = whole.flip(0).unwrap().flip(7).unwrap();
        let x = x.broadcast([2, 2, 2, 2, 2, 2, 2, 3]).unwrap();
        scipy.set(queue, "x", x);
        let distances = [0.25, 0.0, 0.0, -0.5, 0.0, 0.0, 0.0, 1.75];
        let got = filter::shift(queue, x, &distances, Linear, Border::Constant(7.0)).unwrap();
        let expected =
            format!("ndi.shift(x, {distances:?}, order=1, mode='grid-constant', cval=7)");
        scipy.assert_close(queue, &got, &expected, 1e-4);
    });
}

/// Any weighted mean of ones is 1, and a stray read would find the NaN around them.
fn check_wild_matrices(queue: &Queue, how: Interpolation) {
    let mut whole = Array::full(queue, [9, 11], f32::NAN).unwrap();
    whole.slice_mut(s![3..6, 3..8]).unwrap().assign(queue, 1.0).unwrap();
    let ones = whole.slice(s![3..6, 3..8]).unwrap();
    let borders =
        [Border::Reflect, Border::Mirror, Border::Nearest, Border::Wrap, Border::Constant(1.0)];
    // The first two keep the map just within the fixed point, and just take it beyond.
    for wild in [1.4e7, -1.5e7, 3e9, f64::MAX, f64::NEG_INFINITY, f64::NAN] {
        let (matrix, offset) = ([[0.5, wild], [wild, 0.1]], [0.5, -wild]);
        for border in borders {
            let got = filter::affine_transform(queue, ones, &matrix, &offset, [2, 37], how, border);
            let got = got.unwrap().to_vec(queue).unwrap();
            assert!(got.iter().all(|value| (value - 1.0).abs() < 1e-5), "{wild}, {border:?}");
        }
    }
}

#[test]
#[ignore = "large: compiles twenty programs"]
fn wild_matrices_read_only_the_input() {
    on_each_path(|queue| {
        for how in [Nearest, Linear, Cubic] {
            check_wild_matrices(queue, how);
        }
    });
}

/// Near these densities regions start to span the array, so many work-items join the same trees.
#[test]
#[ignore = "large: labels millions of elements many times"]
fn labels_repeat_whatever_the_order_of_the_work_items() {
    on_each_path(|queue| {
        let is_gpu = queue.device().class() <= DeviceClass::IntegratedGpu;
        let (scale, repeats) = if is_gpu { (8, 100) } else { (1, 3) };
        for (shape, density) in [(vec![500 * scale, 2001], 0.6), (vec![60 * scale, 130, 141], 0.32)]
        {
            let chances = Array::<f32>::random_uniform(queue, shape, &mut Philox::new(1)).unwrap();
            let (first, count) = filter::label(queue, chances.lt(density), 1).unwrap();
            for _ in 0..repeats {
                let again = filter::label(queue, chances.lt(density), 1).unwrap();
                assert_eq!(again.1, count);
                assert!(again.0.eq(&first).all().item(queue).unwrap());
            }
        }
    });
}

/// On a GPU the picture has more than 2^31 elements.
#[test]
#[ignore = "large: needs 20 GB on a GPU"]
fn a_huge_grid_of_boxes_is_labelled_and_measured() {
    let queue = &common::queue();
    let is_gpu = queue.device().class() <= DeviceClass::IntegratedGpu;
    let (down, across) = (if is_gpu { 310 } else { 2 }, 70);
    let shape = [100 * down as usize, 1000 * across as usize];
    let [row, column] = [0, 1].map(|axis| Expr::<u32>::index(shape, axis));
    let (labels, count) =
        filter::label(queue, (row % 100).ge(50) & (column % 1000).ge(1), 2).unwrap();
    assert_eq!(count, (down * across) as usize);

    let found = filter::regions(queue, &labels, count, 1.0f32).unwrap();
    assert!(found.sums().to_vec(queue).unwrap() == vec![50.0 * 999.0; count]);
    let corners = (0..down * across).map(|k| (100 * (k / across), 1000 * (k % across)));
    let boxes = corners.flat_map(|(top, left)| [top + 50, top + 100, left + 1, left + 1000]);
    assert!(found.bounding_boxes().to_vec(queue).unwrap().into_iter().eq(boxes));
}

#[test]
#[ignore = "large: compiles fifty programs"]
fn other_settings_of_the_tuner_give_the_same_results() {
    on_each_path(|queue| {
        for kernel in BuiltIn::all().iter().filter(|kernel| kernel.name().starts_with("filter.")) {
            let report = Tuner::new(queue).trials(4).run_built_in(kernel).unwrap();
            assert!(report.trials().len() > 1, "{kernel:?}");
            assert!(report.trials().iter().all(|trial| trial.time().is_some()), "{report:?}");
        }
    });
}
