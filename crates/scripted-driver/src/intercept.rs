//! What happens to each call: the script's effect, or PoCL's work and the book-keeping for it.

use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use opencl_sys::{CL_INVALID_VALUE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_SUCCESS};

use crate::backend::BACKEND;
use crate::call::{Call, handles, store};
use crate::ledger::Ledger;
use crate::remote::{IS_UNATTENDED, first_script};
use crate::{Effect, Logged, Script, deferral, habits};

pub(crate) struct State {
    pub script: Script,
    pub calls: Vec<Logged>,
    pub offences: Vec<String>,
    pub ledger: Ledger,
}

/// Never held during a call to PoCL.
pub(crate) fn state() -> MutexGuard<'static, State> {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(|| {
        let (script, ledger) = (first_script(), Ledger::new());
        Mutex::new(State { script, calls: Vec::new(), offences: Vec::new(), ledger })
    });
    STATE.lock().unwrap()
}

/// # Safety
///
/// The arguments are valid for the function of this name.
pub(crate) unsafe fn intercept(name: &'static str, arguments: &[usize]) -> usize {
    let call = Call { name, arguments };
    // SAFETY: the caller's promise. Scripts give `Answer` and `Size` to queries only.
    unsafe {
        crate::sources::keep(call);
        match choose_effect(call, BACKEND.subject(call)) {
            None => {
                let habits = state().script.habits.clone();
                habits::perform_with(&habits, call)
            }
            Some(ref effect @ (Effect::Fail(code) | Effect::Lose(code))) => {
                let ends_commands = is_wait(call) || name == "clSetUserEventStatus";
                if is_release(call) || (ends_commands && matches!(effect, Effect::Lose(_))) {
                    perform(call);
                }
                call.end_with(code)
            }
            Some(Effect::Ignore) => call.end_with(CL_SUCCESS),
            Some(Effect::Answer(bytes)) => call.answer(&bytes),
            Some(Effect::Size(size)) => {
                let result = perform(call);
                store(call.last(1), size);
                result
            }
            Some(Effect::Shorten) => {
                const SIZE: usize = 4;
                let mut arguments = arguments.to_vec();
                arguments[SIZE] -= 1;
                perform(Call { name, arguments: &arguments })
            }
            Some(Effect::Delay(milliseconds)) => {
                std::thread::sleep(Duration::from_millis(milliseconds));
                perform(call)
            }
            Some(Effect::Crash) => std::process::abort(),
        }
    }
}

/// Notes that the program has done what OpenCL forbids, or what would do harm on another driver.
pub(crate) fn offend(offence: String) {
    if *IS_UNATTENDED {
        eprintln!("scripted driver: {offence}");
        std::process::abort();
    }
    state().offences.push(offence);
}

/// Logs the call, and finds the rule for it.
fn choose_effect(call: Call, subject: Option<usize>) -> Option<Effect> {
    let mut state = state();
    let mut matching = state.script.rules.iter_mut().filter(|rule| {
        call.is(&rule.prefix)
            && rule.query.is_none_or(|query| call.query() == Some(query))
            && rule.subject.is_none_or(|index| subject == Some(index))
    });
    let effect = matching.find_map(|rule| {
        if rule.skip > 0 {
            rule.skip -= 1;
            return None;
        }
        rule.times = rule.times.checked_sub(1)?;
        Some(rule.effect.clone())
    });
    if *IS_UNATTENDED {
        return effect;
    }
    state.calls.push(Logged {
        name: call.name.to_owned(),
        query: call.query(),
        makes_event: !call.event().is_null() || call.name == "clCreateUserEvent",
        is_scripted: effect.is_some(),
    });
    effect
}

fn is_wait(call: Call) -> bool {
    matches!(call.name, "clWaitForEvents" | "clFinish")
}

fn is_release(call: Call) -> bool {
    call.is("clRelease") || call.name == "clSVMFree"
}

/// Does what a sound driver would.
///
/// # Safety
///
/// The arguments are valid for the function.
pub(crate) unsafe fn perform(call: Call) -> usize {
    let bytes = if call.name == "clCreateBuffer" { call.arguments[2] } else { 0 };
    let mut state = state();
    // SAFETY: the caller's promise.
    unsafe {
        if bytes > 0 && bytes > state.script.memory.saturating_sub(state.ledger.bytes()) {
            return call.end_with(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        }
        // This comes first: once PoCL has freed an object, another can get its address.
        if !given_up(call).iter().all(|&handle| state.ledger.remove(handle)) {
            drop(state);
            offend(format!("{} without a reference", call.name));
            return call.end_with(CL_INVALID_VALUE);
        }
        let is_deferred = state.script.defers_copies && deferral::is_copy(call);
        drop(state);

        if is_wait(call) {
            deferral::release_all();
        }
        let result = if is_deferred { deferral::defer(call) } else { BACKEND.forward(call) };
        for handle in gained(call, result) {
            if call.name != "clSVMAlloc" {
                BACKEND.claim(handle);
            }
            self::state().ledger.add(handle, call.name, bytes);
        }
        result
    }
}

/// The references that a call takes from the program.
///
/// # Safety
///
/// The arguments are valid for the function.
unsafe fn given_up(call: Call) -> Vec<usize> {
    match call.name {
        // SAFETY: these arguments are a count and a list.
        "clEnqueueSVMFree" => unsafe { handles(call.arguments[2], call.arguments[1]) },
        _ if is_release(call) => vec![call.last(1)],
        _ => Vec::new(),
    }
}

/// The references that a call has given to the program.
///
/// # Safety
///
/// The call has been made, with this result.
unsafe fn gained(call: Call, result: usize) -> Vec<usize> {
    // SAFETY: a call that succeeds has filled in its event, or as much of its list as it says.
    unsafe {
        match call.name {
            _ if call.creates() || call.name == "clSVMAlloc" => {
                if result == 0 {
                    Vec::new()
                } else {
                    vec![result]
                }
            }
            _ if !call.has_succeeded(result) => Vec::new(),
            _ if call.is("clRetain") => vec![call.last(1)],
            _ if call.is("clCreate") => {
                let (room, count) = (call.last(3) as u32, call.last(1) as *const u32);
                handles(call.last(2), count.as_ref().map_or(room, |&n| n.min(room)) as usize)
            }
            _ => handles(call.event() as usize, 1),
        }
    }
}
