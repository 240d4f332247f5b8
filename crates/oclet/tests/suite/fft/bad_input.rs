//! What is refused, and that nothing is written then.

use oclet::ErrorKind::{InvalidInput, OutOfMemory, Unsupported};
use oclet::array::*;
use oclet::fft::{Mode, Plan, RealPlan};

use super::*;
use crate::common::{self, refused};

#[test]
fn bad_axes_are_named() {
    let queue = common::queue();
    let x = Array::<Complex<f32>>::zeros(&queue, [4, 0, 6]).unwrap();
    refused(fft::fft(&queue, &x, &[0, 2, 0]), InvalidInput, &["[0, 2, 0] repeats axis 0"]);
    refused(fft::ifft(&queue, &x, &[3]), InvalidInput, &["[4, 0, 6] has no axis 3"]);
    refused(fft::fft(&queue, &x, &[]), InvalidInput, &["at least one axis"]);
    refused(fft::rfft(&queue, x.re(), &[0, 1]), InvalidInput, &["axis 1", "length 0"]);
    refused(fft::irfft(&queue, &x, &[1], 0), InvalidInput, &["axis 1", "length 0"]);
    refused(fft::fftshift(&x, &[2, 2]), InvalidInput, &["repeats axis 2"]);
    refused(Plan::<f32>::new(&queue, [], &[0]), InvalidInput, &["[] has no axis 0"]);
    refused(RealPlan::<f32>::new(&queue, [1 << 33], &[0]), Unsupported, &["8589934592"]);
}

#[test]
fn a_length_must_fit_its_spectrum() {
    let queue = common::queue();
    let spectrum = Array::<Complex<f32>>::zeros(&queue, [1, 5]).unwrap();
    for len in [0, 7, 10, usize::MAX] {
        refused(
            fft::irfft(&queue, &spectrum, &[1], len),
            InvalidInput,
            &["8 or 9", &len.to_string()],
        );
    }
    refused(fft::irfft(&queue, &spectrum, &[0], 0), InvalidInput, &["length of 1, not 0"]);
}

#[test]
fn a_plan_takes_only_its_own_shape() {
    let queue = common::queue();
    let mut plan = Plan::new(&queue, [12, 3, 5], &[2, 0]).unwrap();
    let mut right = Array::<Complex<f32>>::zeros(&queue, [12, 3, 5]).unwrap();
    let (mut wrong, host) = random::<Complex<f32>>(&queue, &[12, 5, 3]);
    refused(
        plan.forward(&wrong, &mut right),
        InvalidInput,
        &["input", "[12, 3, 5], not [12, 5, 3]"],
    );
    refused(plan.inverse(&right, &mut wrong), InvalidInput, &["output", "not [12, 5, 3]"]);
    refused(plan.forward_in_place(&mut wrong), InvalidInput, &["not [12, 5, 3]"]);
    assert_eq!(download(&queue, &wrong), host);
}

#[test]
fn scratch_that_does_not_fit_is_reported() {
    let queue = common::queue();
    // The arrays would fit, but the padded lines take more than twice as much.
    let lines = queue.device().max_mem_alloc_size().unwrap() as usize / (8 * 100_003);
    refused(Plan::<f32>::new(&queue, [lines, 100_003], &[1]), OutOfMemory, &["scratch"]);
    refused(Plan::<f32>::new(&queue, [1 << 46, 100_003], &[1]), InvalidInput, &["overflows"]);
}

#[test]
fn convolved_shapes_must_agree() {
    let queue = common::queue();
    let zeros = |shape: &[usize]| Array::<f32>::zeros(&queue, shape).unwrap();
    let a = zeros(&[4, 6]);
    let convolve =
        |b: &[usize], axes: &[usize], mode| fft::convolve(&queue, &a, &zeros(b), axes, mode);
    refused(convolve(&[3], &[0], Mode::Full), InvalidInput, &["[4, 6] and [3]", "numbers of axes"]);
    refused(convolve(&[3, 2], &[1], Mode::Same), InvalidInput, &["do not broadcast"]);
    refused(convolve(&[5, 2], &[0, 1], Mode::Valid), InvalidInput, &["neither lies within"]);
    refused(convolve(&[4, 0], &[1], Mode::Full), InvalidInput, &["length 0"]);
    refused(fft::correlate(&queue, &a, &a, &[2], Mode::Full), InvalidInput, &["no axis 2"]);
}

#[test]
fn frequencies_need_samples_and_a_spacing() {
    refused(fft::fftfreq::<f32>(0, 1.0), InvalidInput, &["0 samples"]);
    refused(fft::rfftfreq::<f32>(8, 0.0), InvalidInput, &["spacing of 0"]);
    refused(fft::fftfreq::<f64>(8, f64::NAN), InvalidInput, &["NaN"]);
}
