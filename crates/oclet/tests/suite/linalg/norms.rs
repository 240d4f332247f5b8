//! Norms, at the ends of each type's range.

use oclet::array::*;
use oclet::linalg::{norm, norm_l1, norm_max};

use super::cases::has;
use crate::common;

#[test]
fn the_norm_neither_overflows_nor_underflows() {
    let queue = common::queue();
    for power in [-124, -90, -70, -33, -31, 0, 61, 63, 125] {
        let scale = 2f32.powi(power);
        let x = Array::from_slice(&queue, [2], &[3.0 * scale, -4.0 * scale]).unwrap();
        assert_eq!(norm(&queue, &x).unwrap(), 5.0 * scale, "2^{power}");
    }
    if has::<f64>(&queue) {
        for power in [-1020, -540, -420, 0, 511, 1021] {
            let scale = 2f64.powi(power);
            let x =
                Array::from_slice(&queue, [1], &[Complex::new(3.0 * scale, 4.0 * scale)]).unwrap();
            assert_eq!(norm(&queue, &x).unwrap(), 5.0 * scale, "2^{power}");
        }
    }
}

#[test]
fn norms_of_ordinary_odd_and_empty_arrays() {
    let queue = common::queue();
    let norms = |values: &[f32]| {
        let x = Array::from_slice(&queue, [values.len()], values).unwrap();
        [norm(&queue, &x), norm_l1(&queue, &x), norm_max(&queue, &x)].map(Result::unwrap)
    };
    assert_eq!(norms(&[3.0, -4.0]), [5.0, 7.0, 4.0]);
    assert_eq!(norms(&[0.0, -0.0]), [0.0; 3]);
    assert_eq!(norms(&[]), [0.0; 3]);
    assert_eq!(norms(&[1.0, f32::NEG_INFINITY]), [f32::INFINITY; 3]);
    assert!(norms(&[f32::NAN, 1.0]).iter().all(|norm| norm.is_nan()));
}
