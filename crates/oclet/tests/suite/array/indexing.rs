//! Views, and reading at computed indices.

use oclet::array::*;

use super::{host, on_each_path, vector};
use crate::common;

#[test]
#[cfg(feature = "ndarray")]
#[expect(clippy::reversed_empty_ranges, reason = "negative bounds count from the end")]
fn slices_are_those_of_ndarray() {
    let queue = &common::queue();
    let values = ndarray::Array::from_iter(0..60).into_shape_with_order((3, 4, 5)).unwrap();
    let x = Array::from_ndarray(queue, &values).unwrap();
    macro_rules! check {
        ($([$($items:tt)*])*) => {$({
            let ours = x.slice(s![$($items)*]).unwrap().to_ndarray(queue).unwrap();
            assert_eq!(ours, values.slice(ndarray::s![$($items)*]).into_dyn(), stringify!($($items)*));
        })*};
    }
    check!([1..-1, ..;2, ..;-2] [-1, 0..4;-3, 1..=3] [2..1, .., -2..] [1, 2, -1] [..=-2, 3.., 0..5;9]);
    assert_eq!(x.slice(s![NewAxis, 1, .., NewAxis, 2usize..]).unwrap().shape(), [1, 4, 1, 3]);
}

#[test]
fn views_rearrange_without_copying() {
    let queue = &common::queue();
    let x = Array::from_slice(queue, [2, 6], &(0..12).collect::<Vec<_>>()).unwrap();
    let even = x.slice(s![.., ..;2]).unwrap().reshape([3, 2]).unwrap();
    assert_eq!((even.strides(), host(queue, even)), (&[4, 2][..], vec![0, 2, 4, 6, 8, 10]));
    assert_eq!(x.t().reshape([2, 3, 2]).unwrap().strides(), [3, 1, 6]);
    let (left, right) = x.split_at(1, 5).unwrap();
    assert_eq!((left.shape(), host(queue, right.flip(0).unwrap())), (&[2, 5][..], vec![11, 5]));
    assert_eq!(right.broadcast([3, 2, 4]).unwrap().strides(), [0, 6, 0]);
    assert_eq!(host(queue, x.t().into_expr().reshape([12]).unwrap())[..4], [0, 6, 1, 7]);
}

#[test]
fn the_halves_of_a_split_are_written_apart() {
    let queue = &common::queue();
    let mut x = Array::from_slice(queue, [2, 4], &[1, 2, 0, 0, 3, 4, 0, 0]).unwrap();
    let (left, right) = x.split_at_mut(1, 2).unwrap();
    right.into_permuted([1, 0]).unwrap().assign(queue, &left * 10).unwrap();
    assert_eq!(host(queue, &x), [1, 2, 10, 30, 3, 4, 20, 40]);
}

#[test]
fn take_gives_zero_for_any_index_out_of_range() {
    on_each_path(|queue| {
        let x = Array::from_slice(queue, [2, 3], &[1, 2, 3, 4, 5, 6]).unwrap();
        let signed = Array::from_slice(queue, [2, 3], &[2, -3, 3, -4, i64::MAX, i64::MIN]).unwrap();
        let taken = x.take(1, &signed);
        assert_eq!(taken.shape().unwrap(), [2, 2, 3]);
        assert_eq!(host(queue, taken), [3, 1, 0, 0, 0, 0, 6, 4, 0, 0, 0, 0]);
        let unsigned = vector(queue, &[1, u64::MAX, 1 << 32]);
        assert_eq!(host(queue, (&x * 2).take(0, &unsigned)), [8, 10, 12, 0, 0, 0, 0, 0, 0]);
        assert_eq!(host(queue, vector::<i32>(queue, &[]).take(0, &unsigned)), [0; 3]);
    });
}

#[test]
fn borders_repeat_beyond_the_axis() {
    let queue = &common::queue();
    let x = vector(queue, &[1, 2, 3]);
    for (border, wanted) in [
        (Border::Reflect, [2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1]),
        (Border::Mirror, [2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]),
        (Border::Nearest, [1, 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3]),
        (Border::Wrap, [2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1]),
        (Border::Constant(9), [9, 9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9]),
    ] {
        assert_eq!(host(queue, x.pad([(5, 4)], border)), wanted, "{border:?}");
        assert_eq!(host(queue, x.pad([(2, 2)], border)), wanted[3..10], "{border:?}");
    }
    let column = x.slice(s![..2, NewAxis]).unwrap();
    assert_eq!(host(queue, column.pad([(1, 0), (0, 1)], Border::Mirror)), [2, 2, 1, 1, 2, 2]);
}

#[test]
fn masks_select_and_parts_join() {
    let queue = &common::queue();
    let x = Array::from_slice(queue, [2, 3], &[1, 2, 3, 4, 5, 6]).unwrap();
    let columns = vector(queue, &[true, false, true]);
    assert_eq!(host(queue, &x.extract(queue, &columns).unwrap()), [1, 3, 4, 6]);
    assert_eq!(x.extract(queue, false).unwrap().shape(), [0]);
    let parts = [x.view(), x.slice(s![.., ..0]).unwrap(), x.slice(s![.., ..1]).unwrap()];
    assert_eq!(host(queue, &concatenate(queue, 1, parts).unwrap()), [1, 2, 3, 1, 4, 5, 6, 4]);
    let stacked = stack(queue, 1, [&x, &x]).unwrap();
    assert_eq!(
        (stacked.shape(), &host(queue, &stacked)[3..9]),
        (&[2, 2, 3][..], &[1, 2, 3, 4, 5, 6][..])
    );
}

#[test]
fn one_axis_can_be_padded_alone() {
    let queue = crate::common::queue();
    let x = Array::from_slice(&queue, [2, 2], &[1, 2, 3, 4]).unwrap();
    let rows = 1..2;
    let padded = x.slice_axis(0, &rows).unwrap().pad_axis(1, (1, 2), Border::Wrap);
    assert_eq!(padded.to_vec(&queue).unwrap(), [4, 3, 4, 3, 4]);
    let beyond = x.pad_axis(2, (1, 1), Border::Wrap).eval(&queue);
    crate::common::refused(beyond, oclet::ErrorKind::InvalidInput, &["axis 2"]);
}
