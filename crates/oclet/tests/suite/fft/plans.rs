//! Explicit plans, normalisations, tuning, and the memory that transforms take.

use oclet::DeviceClass;
use oclet::array::*;
use oclet::fft::{Norm, Options, Plan, RealPlan};
use oclet::tune::{BuiltIn, Tuner};

use super::*;
use crate::common;

/// Other tests build the same programs.
const SHAPE: [usize; 3] = [12, 3, 5];
const AXES: &[usize] = &[2, 0];

#[test]
fn each_normalisation_scales_both_directions() {
    let queue = common::queue();
    let (x, host) = random::<Complex<f32>>(&queue, &SHAPE);
    for (norm, divisor) in
        [(Norm::Backward, 1.0), (Norm::Ortho, 60f64.sqrt()), (Norm::Forward, 60.0)]
    {
        let options = Options::new().norm(norm);
        let expected = reference::fft(&host, AXES).mapv(|z| z / divisor);
        assert_close(&queue, &options.fft(&queue, &x, AXES).unwrap(), &expected);
        let mut back = Array::zeros(&queue, SHAPE).unwrap();
        options.plan(&queue, SHAPE, AXES).unwrap().inverse(&x, &mut back).unwrap();
        assert_close(&queue, &back, &reference::ifft(&host, AXES).mapv(|z| z * divisor));
    }
}

/// How many buffers the context has handed out.
fn allocations(queue: &Queue) -> u64 {
    let statistics = queue.context().pool().statistics();
    statistics.hits + statistics.misses
}

#[test]
fn a_plan_allocates_nothing_for_a_call() {
    let queue = common::isolated().build().unwrap();
    let shape =
        if queue.device().class() == DeviceClass::Simulator { [2, 60] } else { [2, 32_768] };
    let (mut x, host) = random::<Complex<f32>>(&queue, &shape);
    let mut y = Array::zeros(&queue, shape).unwrap();
    let mut plan = Plan::new(&queue, shape, &[1]).unwrap();
    let before = allocations(&queue);
    plan.forward(&x, &mut y).unwrap();
    assert_eq!((allocations(&queue), plan.scratch_bytes()), (before, 0));
    assert_close(&queue, &y, &reference::fft(&host, &[1]));

    plan.forward_in_place(&mut x).unwrap();
    assert_eq!(x.to_vec(&queue).unwrap(), y.to_vec(&queue).unwrap());
    let before = allocations(&queue);
    plan.inverse_in_place(&mut x).unwrap();
    assert_eq!(allocations(&queue), before);
    assert!(plan.scratch_bytes() <= 8 * x.len());
    assert_close(&queue, &x, &host);
}

#[test]
fn a_real_plan_spares_its_input_and_what_lies_around_its_output() {
    let queue = common::queue();
    let mut plan = RealPlan::<f32>::new(&queue, [6, 5], &[1, 0]).unwrap();
    assert_eq!((plan.shape(), plan.spectrum_shape()), (&[6, 5][..], &[4, 5][..]));
    let (spectrum, host) = random::<Complex<f32>>(&queue, &[4, 5]);
    let (mut frame, mut expected) = random::<f32>(&queue, &[8, 7]);
    plan.inverse(&spectrum, frame.slice_mut(s![1..-1;-1, 1..-1]).unwrap()).unwrap();
    expected.slice_mut(ndarray::s![1..7;-1, 1..6]).assign(&reference::irfft(&host, &[1, 0], 6));
    assert_close(&queue, &frame, &expected);
    assert_eq!(download(&queue, &spectrum), host);
}

#[test]
fn threads_share_what_is_cached() {
    let queue = common::isolated().build().unwrap();
    if queue.device().class() == DeviceClass::Simulator {
        return common::skip("a driver that is thread-safe");
    }
    std::thread::scope(|scope| {
        for _ in 0..3 {
            let own = common::beside(&queue).build().unwrap();
            scope.spawn(move || check_complex::<f32>(&own, &[2, 10_007], &[1]));
        }
    });
}

#[test]
#[ignore = "transforms 30 million points"]
fn cached_plans_stay_within_their_bound() {
    let queue = common::isolated().build().unwrap();
    // These share their programs, and each needs a filter of 64 MiB.
    let x = Array::<Complex<f32>>::zeros(&queue, [1 << 22]).unwrap();
    let before = queue.context().pool().statistics().in_use;
    for len in [4_194_301, 4_194_287, 4_194_277, 4_194_271, 4_194_247, 4_194_217, 4_194_199] {
        fft::fft(&queue, x.slice(s![..len]).unwrap(), &[0]).unwrap();
    }
    let kept = queue.context().pool().statistics().in_use - before;
    assert!((200 << 20..260 << 20).contains(&kept), "{kept} bytes are kept");
}

#[test]
fn the_tuner_tries_other_settings_and_finds_them_right() {
    let queue = common::queue();
    if queue.device().class() == DeviceClass::Simulator {
        return common::skip("a faster device");
    }
    let is_wanted =
        |kernel: &BuiltIn| (kernel.name(), kernel.class()) == ("fft.pass", "f32 columns");
    let kernel = BuiltIn::all().into_iter().find(is_wanted).unwrap();
    let report = Tuner::new(&queue).trials(2).run_built_in(&kernel).unwrap();
    assert_eq!(report.trials().iter().filter(|trial| trial.time().is_some()).count(), 2);
}
