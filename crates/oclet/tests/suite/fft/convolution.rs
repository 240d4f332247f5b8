//! Convolution and correlation, against their definitions.

use ndarray::{Axis, Dimension, Slice};
use oclet::array::{Inexact, Numeric};
use oclet::fft::Mode;

use super::*;
use crate::common;

/// Sums the products over all axes but the first, along which `b` is repeated. With `correlates`,
/// element `j` of `b` is conjugated and counts as element `m - 1 - j`.
fn by_definition(a: &Host, b: &Host, mode: Mode, correlates: bool) -> Host {
    let lens = || a.shape().iter().zip(b.shape());
    let mut full = Host::zeros(lens().map(|(n, m)| n + m - 1).collect::<Vec<_>>());
    for (i, x) in a.indexed_iter() {
        for (j, y) in b.indexed_iter() {
            let offset = |axis| if correlates { b.shape()[axis] - 1 - j[axis] } else { j[axis] };
            let place: Vec<_> = (0..i.ndim()).map(|axis| i[axis] + offset(axis)).collect();
            full[&place[..]] += x * if correlates { y.conj() } else { *y };
        }
    }
    for (axis, (&n, &m)) in lens().enumerate().skip(1) {
        let kept = match mode {
            Mode::Same => n,
            Mode::Valid => n.abs_diff(m) + 1,
            _ => n + m - 1,
        };
        let start = (n + m - 1 - kept) / 2;
        full.slice_axis_inplace(Axis(axis), Slice::from(start..start + kept));
    }
    full
}

fn check<T: Sample + Inexact>(a: &[usize], b: &[usize], mode: Mode)
where
    Complex<T::Real>: Numeric,
{
    let queue = common::queue();
    if T::Part::runs_on(&queue) {
        let ((a, host_a), (b, host_b)) = (random::<T>(&queue, a), random::<T>(&queue, b));
        let axes: Vec<_> = (1..a.ndim()).collect();
        let convolved = fft::convolve(&queue, &a, &b, &axes, mode).unwrap();
        assert_close(&queue, &convolved, &by_definition(&host_a, &host_b, mode, false));
        let correlated = fft::correlate(&queue, &a, &b, &axes, mode).unwrap();
        assert_close(&queue, &correlated, &by_definition(&host_a, &host_b, mode, true));
    }
}

#[test]
fn each_mode_takes_its_part() {
    // All three have a period of 12, and so share their programs.
    check::<f32>(&[3, 8], &[1, 4], Mode::Full);
    check::<f32>(&[3, 9], &[1, 4], Mode::Same);
    check::<f32>(&[3, 11], &[1, 4], Mode::Valid);
}

#[test]
#[ignore = "builds many programs"]
fn any_two_shapes_and_types_are_convolved() {
    for mode in [Mode::Full, Mode::Same, Mode::Valid] {
        check::<Complex<f32>>(&[2, 9, 14], &[1, 4, 5], mode);
        check::<f64>(&[1, 5], &[1, 16], mode);
        check::<f32>(&[1, 1], &[1, 1], mode);
    }
    check::<Complex<f64>>(&[1, 20_000], &[1, 7], Mode::Same);
}
