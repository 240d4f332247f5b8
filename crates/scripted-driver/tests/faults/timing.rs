//! Drivers that work late, tell too early, or never tell.

use oclet::{Program, Result};
use opencl_sys::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_RUNNING};
use scripted_driver::{Effect, Remote, Rule, Script};

use crate::job::{self, block_on, counting};
use crate::stage::{on, queue};

fn deferring(rules: impl IntoIterator<Item = Rule>) -> Script {
    Script { defers_copies: true, ..Script::new(rules) }
}

fn polls_say(status: i32) -> Rule {
    Rule::query(CL_EVENT_COMMAND_EXECUTION_STATUS, Effect::Answer(status.to_ne_bytes().into()))
}

fn transfers_arrive(driver: &Remote) -> Result<()> {
    job::memory::transfers(&|| ())?;
    job::memory::pending_transfers(&|| ())?;
    let queue = queue()?;
    block_on(queue.marker()?)?;
    // However a driver times its callbacks, nothing can depend on it.
    assert_eq!(driver.report().count("clSetEventCallback"), 0);
    Ok(())
}

#[test]
fn completion_that_is_announced_early_is_not_trusted() {
    on(deferring([polls_say(CL_COMPLETE)]), transfers_arrive);
}

#[test]
fn completion_that_is_never_announced_is_noticed() {
    on(deferring([polls_say(CL_RUNNING), Rule::new("clFlush", Effect::Ignore)]), transfers_arrive);
}

#[test]
fn storage_outlives_copies_that_start_late() {
    on(deferring([Rule::new("clWaitForEvents", Effect::Delay(30))]), transfers_arrive);
}

#[test]
fn forgotten_transfer_keeps_its_storage() {
    on(deferring([]), |driver| {
        let queue = queue()?;
        let mut buffer = queue.zeros(100)?;
        let pending = Box::into_raw(Box::new(queue.upload_async(counting(100), &mut buffer)?));
        assert_eq!(driver.report().deferred, 1);
        assert_eq!(queue.download(&buffer)?, counting(100));
        // SAFETY: this is the box from above, taken back so that no handle is left.
        drop(unsafe { Box::from_raw(pending) });
        Ok(())
    });
}

#[test]
fn one_queue_makes_no_events() {
    on(Script::default(), |driver| {
        let queue = queue()?;
        let source = "kernel void add(global uint* y, global const uint* x) { *y += *x; }";
        let add = Program::builder().source("add.cl", source).build(&queue)?.kernel("add")?;
        let (mut sum, two) = (queue.zeros::<u32>(1)?, queue.upload(&[2u32])?);
        driver.play(&Script::default());
        for _ in 0..10 {
            let mut scratch = queue.zeros::<u32>(1)?;
            queue.copy(&two, &mut scratch)?;
            // SAFETY: both buffers have the one element that the kernel uses.
            unsafe { add.args((&mut sum, &scratch)).launch(&queue, 1) }?;
        }
        queue.finish()?;
        let report = driver.report();
        assert_eq!(report.count("clEnqueueNDRangeKernel"), 10);
        assert_eq!(report.count("clCreateBuffer"), 1, "the pool serves the other nine");
        assert!(report.calls.iter().all(|call| !call.makes_event), "{:?}", report.calls);
        assert_eq!(queue.download(&sum)?, [20]);
        assert!(driver.report().calls.iter().any(|call| call.makes_event), "the log shows events");
        Ok(())
    });
}

#[test]
fn an_out_of_order_queue_costs_a_few_calls_for_each_command_and_no_marker() {
    const LAUNCHES: usize = 300;
    // No command ever seems to end, as behind a slow kernel.
    on(Script::default(), |driver| {
        let queue = oclet::Queue::builder(&oclet::Device::best()?).out_of_order(true).build()?;
        let (mut target, source) = (queue.zeros::<u32>(1)?, queue.upload(&[2u32])?);
        driver.play(&Script::new([polls_say(CL_RUNNING)]));
        (0..LAUNCHES).try_for_each(|_| queue.copy(&source, &mut target))?;
        queue.finish()?;
        let report = driver.report();
        assert_eq!(report.count("clEnqueue"), LAUNCHES);
        assert!(report.calls.len() < 12 * LAUNCHES, "{} calls", report.calls.len());
        driver.play(&Script::default());
        assert_eq!(queue.download(&target)?, [2]);
        Ok(())
    });
}
