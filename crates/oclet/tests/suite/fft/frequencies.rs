//! The helpers, against what NumPy and SciPy give.

use super::*;
use crate::common;

#[test]
fn frequencies_follow_numpy() {
    let queue = common::queue();
    let full = |len, spacing| fft::fftfreq::<f32>(len, spacing).unwrap().to_vec(&queue).unwrap();
    assert_eq!(full(5, 0.1), [0.0, 2.0, 4.0, -4.0, -2.0]);
    assert_eq!(full(4, 1.0), [0.0, 0.25, -0.5, -0.25]);
    let half = |len, spacing| fft::rfftfreq::<f32>(len, spacing).unwrap().to_vec(&queue).unwrap();
    assert_eq!(half(5, 0.1), [0.0, 2.0, 4.0]);
    assert_eq!(half(4, 1.0), [0.0, 0.25, 0.5]);
}

#[test]
fn shifts_move_frequency_zero_to_the_middle_and_back() {
    let queue = common::queue();
    let x = Array::from_slice(&queue, [2, 3], &[0, 1, 2, 3, 4, 5]).unwrap();
    assert_eq!(fft::fftshift(&x, &[0, 1]).unwrap().to_vec(&queue).unwrap(), [5, 3, 4, 2, 0, 1]);
    assert_eq!(fft::ifftshift(&x, &[1]).unwrap().to_vec(&queue).unwrap(), [1, 2, 0, 4, 5, 3]);
}

#[test]
fn the_next_fast_length_is_the_next_with_small_factors() {
    let without = |n: usize, prime: &usize| {
        std::iter::successors(Some(n), |n| (n % prime == 0).then(|| n / prime)).last().unwrap()
    };
    for len in (0..600).chain([1_000_003]) {
        let expected = (len.max(1)..).find(|&n| [2, 3, 5, 7].iter().fold(n, without) == 1);
        assert_eq!(Some(fft::next_fast_len(len)), expected);
    }
    assert_eq!(fft::next_fast_len(usize::MAX), usize::MAX);
}
