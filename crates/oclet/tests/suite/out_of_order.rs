//! On an out-of-order queue a command waits for those that share its memory, and for no other.

use std::sync::atomic::{AtomicU32, Ordering};

use oclet::{EventStatus, Grain, Result};

use crate::common::{beside, gate, isolated, reordering, skip};

oclet::kernels! {
    struct Kernels = source("
        kernel void spin(volatile global uint* stop) {
            for (ulong turn = 0; turn < 1UL << 35 && !*stop; turn++) {}
        }
        kernel void step(global uint* x, global const uint* by) { *x = *x * 3 + *by; }
    ");
    fn spin(stop: &mut [u32]);
    // SAFETY: the one work-item uses the first element of each array.
    #[unsafe(vouch(global = 1, !x.is_empty(), !by.is_empty()))]
    fn step(x: &mut [u32], by: &[u32]);
}

#[test]
fn a_chain_of_commands_overtakes_unrelated_work() -> Result<()> {
    let Some(queue) = reordering(isolated()) else { return Ok(()) };
    let has_two_cores = queue.device().max_compute_units()? > 1;
    let Some(mut stop) = queue.svm::<u32>(1, Grain::FineWithAtomics).ok().filter(|_| has_two_cores)
    else {
        skip("two compute units, and shared memory with atomics");
        return Ok(());
    };
    let (kernels, mut x, one) = (Kernels::build(&queue)?, queue.zeros(1)?, queue.upload(&[1])?);
    queue.finish()?;
    // SAFETY: the kernel only reads the one element.
    let spinning = unsafe { kernels.spin(&mut stop).launch_with_event(&queue, 1) }?;
    (0..4).try_for_each(|_| kernels.step(&mut x, &one).launch(&queue))?;
    assert_eq!(queue.download(&x)?, [40]);
    assert_ne!(spinning.status()?, EventStatus::Complete);
    // SAFETY: the memory is live and aligned, and its grain lets both sides use it at once.
    unsafe { AtomicU32::from_ptr(stop.as_ptr()) }.store(1, Ordering::SeqCst);
    spinning.wait()
}

#[test]
fn a_write_waits_for_every_read_before_it() -> Result<()> {
    let Some(queue) = reordering(isolated()) else { return Ok(()) };
    let (slow, kernels) = (beside(&queue).build()?, Kernels::build(&queue)?);
    let mut by = queue.upload(&[5])?;
    let mut sums: Vec<_> = (0..40).map(|_| queue.zeros(1)).collect::<Result<_>>()?;
    // The first read is held back through its other argument, and later ones may overtake it.
    let gate = gate(&slow);
    slow.fill(&mut sums[0], 0)?;
    sums.iter_mut().try_for_each(|sum| kernels.step(sum, &by).launch(&queue))?;
    queue.fill(&mut by, 9)?;
    queue.flush()?;
    gate.complete()?;
    assert!(sums.iter().all(|sum| queue.download(sum).unwrap() == [5]));
    Ok(())
}
