//! Sets of axes, views and expressions.

use ndarray::{Axis, Slice};
use oclet::array::*;

use super::*;
use crate::common;

#[test]
fn several_axes_are_transformed_in_any_order() {
    on_each_path(|queue| check_complex::<f32>(queue, &[12, 3, 5], &[2, 0]));
    // The axis that is halved is the last one named, not the last one of the array.
    check_real::<f32>(&common::queue(), &[6, 5], &[1, 0]);
}

/// A reversed and thinned out part of a permuted array, and the same on the host.
fn scrambled<'a, T: Value>(
    x: &'a Array<T>,
    host: &Host,
    order: [usize; 3],
) -> (ArrayView<'a, T>, Host) {
    let view = x.permute(order).unwrap().slice(s![1.., ..;-1, 1..;2]).unwrap();
    let mut host = host.view().permuted_axes(&order[..]);
    for (axis, (start, step)) in [(1, 1), (0, -1), (1, 2)].into_iter().enumerate() {
        host.slice_axis_inplace(Axis(axis), Slice::new(start, None, step));
    }
    (view, host.to_owned())
}

fn check_real_view(queue: &Queue, shape: &[usize], order: [usize; 3], axes: &[usize]) {
    let (x, host) = random::<f32>(queue, shape);
    let (view, host) = scrambled(&x, &host, order);
    assert_close(queue, &fft::rfft(queue, view, axes).unwrap(), &reference::rfft(&host, axes));
}

#[test]
fn views_are_read_where_they_lie() {
    on_each_path(|queue| check_real_view(queue, &[7, 4, 6], [1, 2, 0], &[1]));
}

#[test]
fn an_expression_feeds_the_first_pass() {
    let queue = common::isolated().build().unwrap();
    let (x, host) = random::<Complex<f32>>(&queue, &[50, 7]);
    let (gain, host_gain) = random::<f32>(&queue, &[7]);
    let pool = queue.context().pool();
    let before = pool.statistics().in_use;
    let filtered = fft::irfft(&queue, &x * &gain, &[1], 12).unwrap();
    // A temporary would be as large as `x`. The tables are much smaller.
    let extra = pool.statistics().peak - before - 4 * filtered.len() as u64;
    assert!(extra < 4 * x.len() as u64, "{extra} more bytes were used");
    assert_close(&queue, &filtered, &reference::irfft(&(host * host_gain), &[1], 12));
}

#[test]
fn a_nan_stays_within_its_line() {
    let queue = common::queue();
    let mut values = [1.0; 9 * 7];
    values[10] = f64::NAN;
    if f64::runs_on(&queue) {
        let x = Array::from_slice(&queue, [9, 7], &values).unwrap();
        let spectrum = fft::rfft(&queue, &x, &[1]).unwrap().to_vec(&queue).unwrap();
        for (index, z) in spectrum.iter().enumerate() {
            assert_eq!(z.is_nan(), index / 4 == 1, "element {index} is {z}");
        }
    }
}

#[test]
fn an_empty_batch_gives_an_empty_result() {
    let queue = common::queue();
    let x = Array::<f32>::zeros(&queue, [0, 6]).unwrap();
    let spectrum = fft::rfft(&queue, &x, &[1]).unwrap();
    assert_eq!(spectrum.shape(), [0, 4]);
    assert_eq!(fft::irfft(&queue, &spectrum, &[1], 7).unwrap().shape(), [0, 7]);
}

#[test]
#[ignore = "builds many programs"]
fn every_set_of_axes_is_accurate() {
    let sets: [&[usize]; 9] =
        [&[0], &[1], &[2], &[0, 1], &[2, 0], &[1, 2], &[2, 1], &[0, 1, 2], &[1, 2, 0]];
    on_each_path(|queue| {
        for axes in sets {
            check_complex::<f32>(queue, &[37, 40, 9], axes);
            check_real::<f32>(queue, &[37, 40, 9], axes);
        }
        check_complex::<f32>(queue, &[2, 1, 2, 3, 1, 2, 3, 2], &[7, 1, 3, 0]);
    });
}

#[test]
#[ignore = "builds many programs"]
fn every_order_of_a_view_is_accurate() {
    on_each_path(|queue| {
        let (x, host) = random::<Complex<f32>>(queue, &[21, 40, 13]);
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let (view, host) = scrambled(&x, &host, order);
            for axes in [[0], [1], [2]] {
                assert_close(
                    queue,
                    &fft::fft(queue, view, &axes).unwrap(),
                    &reference::fft(&host, &axes),
                );
            }
            check_real_view(queue, &[21, 40, 13], order, &[order[0]]);
        }
    });
}

#[test]
#[ignore = "builds many programs"]
fn long_columns_are_accurate() {
    on_each_path(|queue| {
        for shape in [[2, 20_000, 3], [2, 10_007, 5], [1, 4096, 70]] {
            check_complex::<f32>(queue, &shape, &[1]);
            check_real::<f32>(queue, &shape, &[1]);
        }
        check_complex::<f32>(queue, &[2048, 2048], &[0, 1]);
        check_real::<f64>(queue, &[2500, 300], &[0, 1]);
    });
}

#[test]
#[ignore = "builds many programs"]
fn expressions_feed_every_strategy() {
    on_each_path(|queue| {
        for (shape, axis) in [([9, 13], 1), ([74, 9], 0), ([2, 40_000], 1), ([20_014, 3], 0)] {
            let (x, host) = random::<f32>(queue, &shape);
            let (row, host_row) = random::<Complex<f32>>(queue, &shape[1..]);
            let (axes, product) = (&[axis], &host * &host_row);
            let real = fft::rfft(queue, x.flip(0).unwrap() * 2.0, axes).unwrap();
            let flipped = host.slice_axis(Axis(0), Slice::new(0, None, -1)).mapv(|z| z * 2.0);
            assert_close(queue, &real, &reference::rfft(&flipped, axes));
            let complex = fft::ifft(queue, &x * &row, axes).unwrap();
            assert_close(queue, &complex, &reference::ifft(&product, axes));
            let len = 2 * shape[axis] - 2;
            let signal = fft::irfft(queue, &x * &row, axes, len).unwrap();
            assert_close(queue, &signal, &reference::irfft(&product, axes, len));
        }
        // Repeated elements are read from where they lie.
        let (row, host) = random::<Complex<f32>>(queue, &[30]);
        let spectrum = fft::fft(queue, row.broadcast([4, 30]).unwrap(), &[0, 1]).unwrap();
        let host = host.broadcast(&[4, 30][..]).unwrap().to_owned();
        assert_close(queue, &spectrum, &reference::fft(&host, &[0, 1]));
    });
}
