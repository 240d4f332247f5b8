//! Shapes, factors and refusals.

use oclet::array::*;
use oclet::{ErrorKind, Queue, linalg};

use crate::common::{self, refused};

fn filled(queue: &Queue, shape: &[usize], value: f32) -> Array<f32> {
    Array::from_slice(queue, shape, &vec![value; shape.iter().product()]).unwrap()
}

#[test]
fn shapes_follow_numpy_and_may_be_empty() {
    let queue = common::queue();
    let cases: [[&[usize]; 3]; 8] = [
        [&[3], &[3], &[]],
        [&[3], &[2, 3, 3], &[2, 3]],
        [&[2, 3, 3], &[3], &[2, 3]],
        [&[0, 3], &[3, 4], &[0, 4]],
        [&[2, 3], &[3, 0], &[2, 0]],
        [&[0, 2, 3], &[1, 3, 4], &[0, 2, 4]],
        [&[3, 0], &[0, 3], &[3, 3]],
        [&[0], &[0], &[]],
    ];
    for [a, b, shape] in cases {
        let c = linalg::matmul(&queue, &filled(&queue, a, 1.0), &filled(&queue, b, 2.0)).unwrap();
        assert_eq!(c.shape(), shape);
        assert_eq!(c.to_vec(&queue).unwrap(), vec![2.0 * a[a.len() - 1] as f32; c.len()], "{a:?}");
    }
}

#[test]
fn shapes_that_do_not_fit_are_refused_with_both() {
    let queue = common::queue();
    let of = |shape: &[usize]| filled(&queue, shape, 1.0);
    let cases: [(&[usize], &[usize], &str); 4] = [
        (&[2, 3], &[4, 5], "3 and 4"),
        (&[3], &[4], "3 and 4"),
        (&[2, 1, 1], &[3, 1, 1], "broadcast"),
        (&[], &[3], "scalar"),
    ];
    for (a, b, reason) in cases {
        let shapes = format!("{a:?} and {b:?}");
        refused(
            linalg::matmul(&queue, &of(a), &of(b)),
            ErrorKind::InvalidInput,
            &[&shapes, reason],
        );
    }
    let (a, mut c) = (of(&[2, 3]), of(&[2, 3]));
    let product = linalg::gemm(&queue, 1.0, &a, a.t(), 0.0, &mut c);
    refused(product, ErrorKind::InvalidInput, &["[2, 3] and [3, 2]", "[2, 2]"]);
    assert_eq!(c.to_vec(&queue).unwrap(), [1.0; 6]);
    refused(linalg::dot(&queue, &a, &of(&[3])), ErrorKind::InvalidInput, &["[2, 3] and [3]"]);
}

#[test]
fn a_zero_factor_hides_what_it_multiplies() {
    let queue = common::queue();
    let (nan, mut c) = (filled(&queue, &[3, 3], f32::NAN), filled(&queue, &[3, 3], 2.0));
    linalg::gemm(&queue, 0.0, &nan, &nan, 3.0, &mut c).unwrap();
    assert_eq!(c.to_vec(&queue).unwrap(), [6.0; 9]);
    linalg::gemm(&queue, 1.0, &nan, &nan, 1.0, &mut c).unwrap();
    assert!(c.to_vec(&queue).unwrap().iter().all(|sum| sum.is_nan()));
    linalg::gemm(&queue, 0.0, &nan, &nan, 0.0, &mut c).unwrap();
    assert_eq!(c.to_vec(&queue).unwrap(), [0.0; 9]);
}

#[test]
fn expressions_and_repeating_views_are_operands() {
    let queue = common::queue();
    let row = Array::from_slice(&queue, [3], &[1f32, 2.0, 3.0]).unwrap();
    let c = linalg::matmul(&queue, row.broadcast([2, 3]).unwrap(), &row * 2.0).unwrap();
    assert_eq!(c.to_vec(&queue).unwrap(), [28.0; 2]);
}

#[test]
fn a_device_with_small_groups_gets_smaller_tiles() {
    if common::queue().device().vendor_key() != "pocl" {
        return common::skip("a driver whose limit on work-groups can be lowered");
    }
    if common::alone(&[("POCL_MAX_WORK_GROUP_SIZE", "32"), ("OCLET_ALGO_PATH", "portable")]) {
        let layouts = [super::cases::Layout::Dense; 3];
        super::cases::check::<f32>(&common::queue(), [&[68, 20], &[20, 72]], layouts, true);
    }
}
