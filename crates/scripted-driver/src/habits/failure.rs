//! Failed user events as other drivers treat them.
//!
//! PoCL is told that such an event has ended well. The commands that the other driver would cancel
//! then run, but report the failure. Any other command that was held back is one that the driver
//! would run, and is an offence.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use opencl_sys::*;

use crate::backend::BACKEND;
use crate::call::Call;
use crate::intercept::offend;

static EVENTS: Mutex<Events> = Mutex::new(Events {
    causes: BTreeMap::new(),
    failed: BTreeSet::new(),
    behind: BTreeMap::new(),
    unprotected: BTreeMap::new(),
});

/// User events, by their handles.
type Causes = BTreeSet<usize>;

struct Events {
    /// For each event that can fail, its queue and the user events that it fails with. These events
    /// are retained for good, so that no other gets the same handle.
    causes: BTreeMap<usize, (usize, Causes)>,
    failed: Causes,
    /// For each queue, the user events that it has waited for and that have not ended well.
    behind: BTreeMap<usize, Causes>,
    /// For each user event, a command that is held back by it but would not fail with it.
    unprotected: BTreeMap<usize, &'static str>,
}

/// # Safety
///
/// The arguments are valid for the function.
pub(super) unsafe fn follow(
    call: Call,
    cancels_all: bool,
    proceed: impl Fn(Call) -> usize,
) -> usize {
    const FAILED: i32 = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    let events = || EVENTS.lock().unwrap();
    if call.name == "clSetUserEventStatus" {
        let event = call.arguments[0];
        events().end(event, call.arguments[1] as i32);
        return proceed(Call { arguments: &[event, CL_COMPLETE as usize], ..call });
    }
    let result = proceed(call);
    // SAFETY: the caller's promise, and each arm reads the arguments of its own function.
    unsafe {
        match call.name {
            "clCreateUserEvent" if result != 0 => events().track(result, 0, [result].into()),
            "clWaitForEvents" if call.list(1, 0).iter().any(|&it| events().has_failed(it)) => {
                return FAILED as usize;
            }
            "clGetEventInfo" if call.query() == Some(CL_EVENT_COMMAND_EXECUTION_STATUS) => {
                let status = call.last(2) as *mut i32;
                let has_ended = !status.is_null() && status.read_unaligned() == CL_COMPLETE;
                if has_ended && events().has_failed(call.arguments[0]) {
                    status.write_unaligned(FAILED);
                }
            }
            _ if call.is("clCreateCommandQueue") => drop(events().behind.remove(&result)),
            _ if call.is("clEnqueue") && call.has_succeeded(result) => {
                events().enqueue(call, cancels_all)
            }
            _ => {}
        }
    }
    result
}

impl Events {
    fn has_failed(&self, event: usize) -> bool {
        self.causes.get(&event).is_some_and(|(_, causes)| !causes.is_disjoint(&self.failed))
    }

    /// # Safety
    ///
    /// The event is live.
    unsafe fn track(&mut self, event: usize, queue: usize, causes: Causes) {
        // SAFETY: the caller's promise.
        unsafe { BACKEND.call("clRetainEvent", &[event]) };
        self.causes.insert(event, (queue, causes));
    }

    fn end(&mut self, event: usize, status: i32) {
        if status == CL_COMPLETE {
            let others = self.causes.values_mut().map(|(_, causes)| causes);
            for causes in others.chain(self.behind.values_mut()) {
                causes.remove(&event);
            }
            self.causes.retain(|_, (_, causes)| !causes.is_empty());
        } else {
            self.failed.insert(event);
            self.judge(event);
        }
    }

    /// # Safety
    ///
    /// The call is an enqueue that has succeeded.
    unsafe fn enqueue(&mut self, call: Call, cancels_all: bool) {
        let queue = call.arguments[0];
        // SAFETY: the caller's promise.
        let (waits, event) = unsafe { (call.waits(), call.event().as_ref()) };
        // AMD's driver does not look at the events of the same queue.
        let heeded = waits.iter().filter_map(|it| self.causes.get(it)).filter(|it| it.0 != queue);
        let mut causes: Causes = heeded.flat_map(|(_, causes)| causes).copied().collect();
        let behind = self.behind.entry(queue).or_default();
        behind.extend(&causes);
        if cancels_all {
            causes.clone_from(behind);
        }
        if !call.is("clEnqueueMarker") && !call.is("clEnqueueBarrier") {
            for missed in &*behind - &causes {
                self.unprotected.insert(missed, call.name);
                self.judge(missed);
            }
        }
        if let Some(&event) = event.filter(|_| !causes.is_empty()) {
            // SAFETY: the call has just made the event.
            unsafe { self.track(event, queue, causes) };
        }
    }

    fn judge(&self, event: usize) {
        if let Some(name) = self.unprotected.get(&event).filter(|_| self.failed.contains(&event)) {
            offend(format!("{name} ran behind a user event that failed"));
        }
    }
}
