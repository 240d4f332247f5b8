//! Copies that do not start until someone waits. Each stands behind a user event of ours.

use std::ops::Range;
use std::sync::Mutex;

use opencl_sys::{CL_COMPLETE, CL_QUEUE_CONTEXT, CL_SUCCESS};

use crate::backend::BACKEND;
use crate::call::Call;

struct Deferred {
    gate: usize,
    call: &'static str,
    host: usize,
}

static DEFERRED: Mutex<Vec<Deferred>> = Mutex::new(Vec::new());

/// Whether the call starts a copy to or from the host, and returns without waiting for it.
pub(crate) fn is_copy(call: Call) -> bool {
    (call.is("clEnqueueRead") || call.is("clEnqueueWrite")) && call.arguments[2] as u32 == 0
}

/// Makes the call, with one more event to wait for.
///
/// # Safety
///
/// It is a copy with valid arguments.
pub(crate) unsafe fn defer(call: Call) -> usize {
    let (count, list) = (call.last(3) as u32 as usize, call.last(2) as *const usize);
    let mut context = 0usize;
    // SAFETY: the first argument is the queue, and the last three are the waits and the event.
    unsafe {
        let (size, value) = (size_of_val(&context), &raw mut context as usize);
        let query = [call.arguments[0], CL_QUEUE_CONTEXT as usize, size, value, 0];
        BACKEND.call("clGetCommandQueueInfo", &query);
        let gate = BACKEND.call("clCreateUserEvent", &[context, 0]);
        let waits: Vec<_> = (0..count).map(|index| *list.add(index)).chain([gate]).collect();
        let own = &call.arguments[..call.arguments.len() - 3];
        let arguments = [own, &[waits.len(), waits.as_ptr() as usize, call.last(1)]].concat();

        // A wait on another thread must not slip in between the call and its record.
        let mut deferred = DEFERRED.lock().unwrap();
        let result = BACKEND.call(call.name, &arguments);
        let host = if result as i32 == CL_SUCCESS { call.last(4) } else { 0 };
        deferred.push(Deferred { gate, call: call.name, host });
        result
    }
}

/// Lets every copy start.
pub(crate) fn release_all() {
    let all = std::mem::take(&mut *DEFERRED.lock().unwrap());
    for Deferred { gate, .. } in all {
        // SAFETY: the user event is ours, and has not ended.
        unsafe {
            BACKEND.call("clSetUserEventStatus", &[gate, CL_COMPLETE as usize]);
            BACKEND.call("clReleaseEvent", &[gate]);
        }
    }
}

pub(crate) fn count() -> usize {
    DEFERRED.lock().unwrap().len()
}

/// The call of a copy that has yet to use host memory in this range.
pub(crate) fn user_of(memory: Range<usize>) -> Option<&'static str> {
    DEFERRED.lock().unwrap().iter().find(|copy| memory.contains(&copy.host)).map(|copy| copy.call)
}
