//! Transfers, mappings, launches, ordering and failure.

use oclet::{DeviceClass, ErrorKind, NdRange, Program, Queue, UserEvent};

use super::super::trial::{Checked, Trial, ensure, numbers, same};
use super::{Check, check};

pub const CHECKS: &[Check] = &[
    check("transfers", transfers),
    check("mappings", mappings),
    check("launches", launches),
    check("ordering", ordering),
    check("failure", failure),
];

oclet::kernels! {
    struct Own = source("
        typedef struct { uint factor; uint term; } Affine;
        kernel void apply(global uint* x, Affine map, uint len) {
            size_t i = get_global_id(0);
            if (i < len) x[i] = x[i] * map.factor + map.term;
        }
    ");
    fn apply(x: &mut [u32], map: Affine, len: u32);
}

#[derive(Clone, Copy, oclet::Element)]
#[repr(C)]
struct Affine {
    factor: u32,
    term: u32,
}

fn transfers(trial: &Trial) -> Checked {
    // Large enough to go through pinned memory in several pieces.
    let (queue, len) = (&trial.queue, 8 * trial.len);
    let mut host = numbers(1, len, u32::MAX);
    let (mut first, mut second) = (queue.upload(&host)?, queue.zeros(len)?);
    trial.holds("an upload", &first, host.iter().copied())?;
    trial.holds("a buffer of zeros", &second, vec![0; len])?;

    queue.fill(&mut first.slice_mut(3..len / 2)?, 7)?;
    queue.upload_into(&[1, 2, 3], &mut first.slice_mut(1..4)?)?;
    queue.copy(&first.slice(1..)?, &mut second.slice_mut(..len - 1)?)?;
    host[3..len / 2].fill(7);
    host[1..4].copy_from_slice(&[1, 2, 3]);
    trial.holds("a fill and a copy of views", &second, host[1..].iter().copied().chain([0]))
}

fn mappings(trial: &Trial) -> Checked {
    let (queue, len) = (&trial.queue, trial.len);
    let mut buffer = queue.upload(&vec![1u32; len])?;
    {
        let (mut left, mut right) = buffer.split_at_mut(len / 2)?;
        let (mut right, mut left) = (queue.map_mut(&mut right)?, queue.map_mut(&mut left)?);
        left.iter_mut().for_each(|number| *number += 1);
        right.iter_mut().for_each(|number| *number += 2);
    }
    let wanted = || (0..len).map(|at| if at < len / 2 { 2 } else { 3 });
    trial.holds("what two mappings wrote", &buffer, wanted())?;
    same("a mapping", &queue.map(&buffer)?, wanted())
}

fn launches(trial: &Trial) -> Checked {
    let (queue, len) = (&trial.queue, trial.len);
    let host = numbers(2, len, 1000);
    let (own, mut x) = (Own::build(queue)?, queue.upload(&host)?);
    let (map, count) = (Affine { factor: 3, term: 5 }, len as u32 - 1);
    // SAFETY: the kernel keeps within the length, which is the view's.
    unsafe { own.apply(&mut x.slice_mut(1..)?, map, count).launch(queue, NdRange::cover(len))? };
    let wanted = host.iter().enumerate().map(|(at, x)| if at == 0 { *x } else { x * 3 + 5 });
    trial.holds("a kernel's result in a view", &x, wanted)
}

/// Steps that do not commute go to two queues in turn, and nothing waits in between.
fn ordering(trial: &Trial) -> Checked {
    let (queue, len) = (&trial.queue, trial.len);
    let other = Queue::builder(queue.device()).context(queue.context());
    let reorders = queue
        .device()
        .queue_on_host_properties()
        .is_ok_and(|properties| properties.contains(oclet::QueueProperties::OUT_OF_ORDER));
    let other = other.out_of_order(reorders).build()?;
    let (own, mut x, mut wanted) = (Own::build(queue)?, queue.zeros::<u32>(len)?, 0u32);
    for term in 0..24 {
        let (turn, map) = (if term % 3 == 0 { queue } else { &other }, Affine { factor: 3, term });
        // SAFETY: the kernel keeps within the length.
        unsafe { own.apply(&mut x, map, len as u32).launch(turn, NdRange::cover(len))? };
        wanted = wanted.wrapping_mul(3).wrapping_add(term);
    }
    trial.holds("the work of two queues", &x, vec![wanted; len])
}

fn failure(trial: &Trial) -> Checked {
    let queue = &trial.queue;
    let broken =
        Program::builder().source("broken.cl", "kernel void k() { nonsense; }").build(queue);
    ensure(broken.is_err(), "a program with an error was built")?;
    // A simulator runs commands inside the call that would hold them back.
    if queue.device().class() == DeviceClass::Simulator {
        return Ok(());
    }

    let (source, mut target) = (queue.upload(&[7u32; 64])?, queue.zeros::<u32>(64)?);
    let go = UserEvent::new(queue.context())?;
    queue.wait_for(go.event())?;
    queue.copy(&source, &mut target)?;
    go.complete()?;
    trial.holds("work behind a user event", &target, [7; 64])?;

    let stop = UserEvent::new(queue.context())?;
    queue.wait_for(stop.event())?;
    queue.copy(&source, &mut target)?;
    stop.fail()?;
    let is_reported =
        queue.download(&target).is_err_and(|error| error.kind() == ErrorKind::CommandFailed);
    ensure(is_reported, "work behind a failed event was not reported as failed")
}
