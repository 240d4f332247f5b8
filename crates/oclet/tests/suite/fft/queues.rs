//! What transforms leave in a context, and how they share it between queues.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use oclet::{DeviceClass, UserEvent, Version};

use super::*;
use crate::common::{beside, gate, isolated, skip};

/// Long enough for a busy machine to build the programs.
const PATIENCE: Duration = Duration::from_secs(120);

/// A prime that is too long for one group, so that its filter is kept in a buffer.
const FILTERED: usize = 10_007;

/// Runs `work`, which must end while the gate is shut, and gives the gate back.
fn while_shut(gate: UserEvent, work: impl FnOnce() + Send) -> UserEvent {
    let (done, news) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            work();
            done.send(()).unwrap();
        });
        if news.recv_timeout(PATIENCE).is_err() {
            gate.complete().unwrap();
            panic!("the work failed, or waited for the gate");
        }
        gate
    })
}

/// A queue in a new context. Simulators run commands inside a flush, so they cannot be held back.
fn holdable() -> Option<Queue> {
    let queue = isolated().build().unwrap();
    if queue.device().class() == DeviceClass::Simulator {
        skip("a device that runs commands by itself");
        return None;
    }
    Some(queue)
}

#[test]
fn a_context_is_released_after_a_transform() {
    let (queue, (gone, news)) = (isolated().build().unwrap(), mpsc::channel());
    if queue.device().platform().opencl_version() < Version::V3_0 {
        return skip("OpenCL 3.0");
    }
    queue.context().on_release(move || gone.send(()).unwrap()).unwrap();
    check_complex::<f32>(&queue, &[256], &[0]);
    drop(queue);
    assert_eq!(news.recv_timeout(PATIENCE), Ok(()));
}

#[test]
fn the_first_transform_of_a_length_does_not_wait_for_the_queue() {
    let Some(queue) = holdable() else { return };
    let (x, host) = random::<Complex<f32>>(&queue, &[256]);
    let mut spectrum = None;
    let work = || spectrum = Some(fft::fft(&queue, &x, &[0]).unwrap());
    while_shut(gate(&queue), work).complete().unwrap();
    assert_close(&queue, &spectrum.unwrap(), &reference::fft(&host, &[0]));
}

#[test]
fn a_filter_does_not_depend_on_the_queue_that_first_needed_it() {
    let Some(held) = holdable() else { return };
    let other = beside(&held).build().unwrap();
    let (x, host) = random::<Complex<f32>>(&other, &[FILTERED]);
    let expected = reference::fft(&host, &[0]);
    let check = || assert_close(&other, &fft::fft(&other, &x, &[0]).unwrap(), &expected);
    let gate = gate(&held);
    // The filter must not take the pool's blocks that are busy behind the gate.
    (10..20).for_each(|power| drop(held.zeros::<u8>(1 << power).unwrap()));
    let gate = while_shut(gate, || {
        let _spectrum = fft::fft(&held, &x, &[0]).unwrap();
        check();
    });
    gate.fail().unwrap();
    check();
}
