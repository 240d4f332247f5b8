//! Runs code when an event ends.
//!
//! Drivers' own callbacks may come inline, late or never, and must not call most of OpenCL. So a
//! thread of ours sleeps in `clWaitForEvents`, the one call that tells the truth everywhere.
//! Commands of an in-order queue end in order, so one thread serves a rising run of them.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::event::Event;
use crate::Result;
use crate::sync::lock;

type Callback = Box<dyn FnOnce(Result<()>) + Send>;

/// The work of one thread.
struct Lane {
    id: u64,
    /// The event added last. Only what ends after it may join.
    last: Event,
    jobs: VecDeque<(Event, Callback)>,
}

static LANES: Mutex<Vec<Lane>> = Mutex::new(Vec::new());

/// Calls `callback` once, with the outcome of waiting for `event`. If that cannot be arranged,
/// the callback is leaked, because it may own memory that the command still uses.
pub(crate) fn watch(event: &Event, callback: Callback) -> Result<()> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    // Oclgrind, which allows no second thread, does all its work in a flush.
    event.flush();
    if event.signal().status().is_ok_and(|status| status <= 0) {
        run(event, callback);
        return Ok(());
    }
    let mut lanes = lock(&LANES);
    if let Some(lane) = lanes.iter_mut().find(|lane| ends_after(event, &lane.last)) {
        lane.jobs.push_back((event.clone(), callback));
        lane.last = event.clone();
        return Ok(());
    }
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    let thread = std::thread::Builder::new().name("oclet-events".into()).spawn(move || {
        while let Some((event, callback)) = next_job(id) {
            run(&event, callback);
        }
    });
    if let Err(error) = thread {
        std::mem::forget(callback);
        return Err(crate::Error::from(error).with_details("starting a thread to await an event"));
    }
    lanes.push(Lane { id, last: event.clone(), jobs: [(event.clone(), callback)].into() });
    Ok(())
}

fn ends_after(event: &Event, other: &Event) -> bool {
    match (event.command(), other.command()) {
        (Some((timeline, count)), Some((other_timeline, other_count))) => {
            Arc::ptr_eq(timeline, other_timeline) && timeline.is_in_order() && count >= other_count
        }
        _ => event.signal().is(other.signal()),
    }
}

/// The lane's next job. A lane that has none is closed.
fn next_job(id: u64) -> Option<(Event, Callback)> {
    let mut lanes = lock(&LANES);
    let index = lanes.iter().position(|lane| lane.id == id)?;
    let job = lanes[index].jobs.pop_front();
    if job.is_none() {
        let closed = lanes.swap_remove(index);
        // Releasing the last reference to a queue can be slow.
        drop((lanes, closed));
    }
    job
}

fn run(event: &Event, callback: Callback) {
    let outcome = event.wait();
    // The panic hook has reported it, and the lane's other jobs must go on.
    let _ = catch_unwind(AssertUnwindSafe(|| callback(outcome)));
}
