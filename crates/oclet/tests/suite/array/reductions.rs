//! What reductions give, and how exactly.

use oclet::array::*;

use super::{host, is_simulator, on_each_path, vector};
use crate::common;

#[test]
fn each_reduction_over_some_axes() {
    let queue = &common::queue();
    let values: Vec<_> = (0..60).map(|place| (place * 7 % 5 - 1) as f32).collect();
    let x = Array::from_slice(queue, [3, 2, 10], &values).unwrap();
    let line = |middle: usize| values.chunks(10).skip(middle).step_by(2).flatten().copied();
    let over = x.over([2, 0]);
    let (mean, var, std, min, argmax) =
        (over.mean(), over.var(1.0), over.std(0.0), over.min(), over.argmax()).eval(queue).unwrap();
    assert_eq!(line(0).sum::<f32>(), 30.0);
    assert_eq!(host(queue, &mean), [1.0; 2]);
    assert!(host(queue, &var).iter().all(|var| (var - 60.0 / 29.0).abs() < 1e-6));
    assert!(host(queue, &std).iter().all(|std| (std - 2f32.sqrt()).abs() < 1e-6));
    assert_eq!((host(queue, &min), host(queue, &argmax)), (vec![-1.0; 2], vec![2; 2]));
    assert_eq!(over.clone().keep_axes().sum().shape().unwrap(), [1, 2, 1]);

    let is_large = x.gt(2.5);
    let tests = (is_large.any(), is_large.all(), is_large.count(), x.lt(9.0).all());
    let (any, all, count, all_small) = tests.eval(queue).unwrap();
    assert_eq!([&any, &all, &all_small].map(|test| test.item(queue).unwrap()), [true, false, true]);
    assert_eq!(count.item(queue).unwrap(), 12);
}

#[test]
fn nan_wins_and_the_first_of_equals() {
    on_each_path(|queue| {
        let mut values = vec![f32::INFINITY; 3 * 700];
        (values[700 + 300], values[700 + 699], values[1400 + 5], values[1400 + 650]) =
            (f32::NAN, f32::NAN, 1.0, 1.0);
        let x = Array::from_slice(queue, [3, 700], &values).unwrap();
        let (places, least, spread) =
            (x.argmin_axis(1), x.min_axis(1), x.var_axis(1, 0.0)).eval(queue).unwrap();
        assert_eq!(host(queue, &places), [0, 300, 5]);
        assert_eq!(format!("{:?}", host(queue, &least)), "[inf, NaN, 1.0]");
        assert!(host(queue, &spread).iter().all(|var| var.is_nan()));
    });
}

#[test]
fn sums_are_accurate_and_repeat_and_variance_does_not_cancel() {
    on_each_path(|queue| {
        let rows = if is_simulator(queue) { 2_000 } else { 1 << 20 };
        let value = |place: usize| if place % 4 < 2 { 0.1 } else { 1e6 + (place / 4 % 7) as f32 };
        let values: Vec<_> = (0..4 * rows).map(value).collect();
        let x = Array::from_slice(queue, [rows, 4], &values).unwrap();
        let run = || {
            let (sums, spreads) = (x.sum_axis(0), x.var_axis(0, 0.0)).eval(queue).unwrap();
            (host(queue, &sums), host(queue, &spreads))
        };
        let (sums, spreads) = run();
        for column in 0..4 {
            let line = || values[column..].iter().step_by(4).map(|&value| f64::from(value));
            let sum: f64 = line().sum();
            let var =
                line().map(|value| (value - sum / rows as f64).powi(2)).sum::<f64>() / rows as f64;
            assert!((f64::from(sums[column]) / sum - 1.0).abs() < 2e-6, "{sums:?}");
            assert!((f64::from(spreads[column]) - var).abs() <= 1e-5 * var + 1e-12, "{spreads:?}");
        }
        assert_eq!(run(), (sums, spreads));
    });
}

#[test]
fn a_large_running_sum_still_takes_up_small_elements() {
    let queue = &common::queue();
    let len = if is_simulator(queue) { 9_000 } else { 1 << 17 };
    let x =
        Expr::<u32>::index([len], 0).eq(0).select(2f32.powi(25), (len as f32).recip() * 65_536.0);
    // Only those that are added in a row with the large one may be lost.
    let gained = host(queue, x.cumsum(0))[len - 1] - 2f32.powi(25);
    assert!((32_000.0..72_000.0).contains(&gained), "{gained}");
}

#[test]
fn short_lines_have_a_variance_too() {
    let queue = &common::queue();
    let x =
        Array::from_slice(queue, [2, 3], &[1e6f32, 1e6 + 1.0, 1e6 + 2.0, 5.0, 5.0, 5.0]).unwrap();
    assert_eq!(host(queue, x.var_axis(1, 1.0)), [1.0, 0.0]);
    assert!(host(queue, x.var_axis(1, 3.0)).iter().all(|var| var.is_nan()));
}

#[test]
fn no_elements_give_the_identity() {
    let queue = &common::queue();
    let x = Array::<f32>::zeros(queue, [0, 2]).unwrap();
    assert_eq!(host(queue, x.sum_axis(0) + x.product_axis(0)), [1.0, 1.0]);
    assert!(x.mean().item(queue).unwrap().is_nan());
    assert_eq!(host(queue, x.max_axis(1)), [0f32; 0]);
    assert_eq!(host(queue, x.cumsum(0).t().sin()), [0f32; 0]);
    assert!(x.gt(0.0).all().item(queue).unwrap());
    assert_eq!(host(queue, vector(queue, &[5]).over([]).sum()), [5]);
}

#[test]
fn the_nearest_centre_is_found_in_one_kernel() {
    on_each_path(|queue| {
        let (points, centres) = (super::scrambled(300 * 16), super::scrambled(21 * 16));
        let p = Array::from_slice(queue, [300, 1, 16], &points).unwrap();
        let c = Array::from_slice(queue, [21, 16], &centres).unwrap();
        let nearest = (&p - &c).square().sum_axis(2).argmin_axis(1);
        let wanted = points.chunks(16).map(|point| {
            let distance = |&k: &usize| {
                point.iter().zip(&centres[16 * k..]).map(|(a, b)| (a - b).pow(2)).sum::<i32>()
            };
            (0..21).min_by_key(distance).unwrap() as u64
        });
        assert_eq!(host(queue, &nearest), wanted.collect::<Vec<_>>());
        assert_eq!(nearest.explain(queue).unwrap().len(), 1);
    });
}
