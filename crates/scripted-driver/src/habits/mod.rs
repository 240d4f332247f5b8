//! Behaviour of other makers' drivers that takes more than a fixed answer to imitate.

mod failure;
mod mappings;

use opencl_sys::*;
use serde::{Deserialize, Serialize};

use crate::backend::BACKEND;
use crate::call::Call;
use crate::intercept::perform;

/// Something that a driver does to every call that it concerns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Habit {
    /// A failed user event fails only the commands that list it, or list such a command of another
    /// queue. Any other command behind it would run, which is an offence.
    RunsCommandsBehindFailure,
    /// A failed user event fails all commands behind it. So it does on PoCL, but PoCL then crashes
    /// unless the program knows it for PoCL.
    CancelsCommandsBehindFailure,
    /// A kernel's largest work-group is the one that it requires, or else 256.
    TakesGroupLimitFromKernel,
    /// A command on a buffer that is mapped is an offence, unless both only read.
    MindsMappings,
    /// As `MindsMappings`, and a mapping for writing is refused if it ends where another starts.
    RefusesTouchingMappings,
    /// Commands are timed in ticks of 125/3 nanoseconds.
    TimesInMachTicks,
    /// Source with a variadic macro is refused, as OpenCL C 1.2 has none.
    RefusesVariadicMacros,
}

/// Makes the call as a driver with these habits would.
///
/// # Safety
///
/// The arguments are valid for the function.
pub(crate) unsafe fn perform_with(habits: &[Habit], call: Call) -> usize {
    let Some((habit, rest)) = habits.split_first() else {
        // SAFETY: the caller's promise.
        return unsafe { perform(call) };
    };
    // SAFETY: the caller's promise, which each of these passes on.
    unsafe {
        let proceed = |call: Call| perform_with(rest, call);
        match habit {
            Habit::RunsCommandsBehindFailure => failure::follow(call, false, proceed),
            Habit::CancelsCommandsBehindFailure => failure::follow(call, true, proceed),
            Habit::TakesGroupLimitFromKernel => limit_groups(call, proceed),
            Habit::MindsMappings => mappings::follow(call, false, proceed),
            Habit::RefusesTouchingMappings => mappings::follow(call, true, proceed),
            Habit::TimesInMachTicks => count_ticks(call, proceed),
            Habit::RefusesVariadicMacros => refuse_variadic_macros(call, proceed),
        }
    }
}

/// # Safety
///
/// The arguments are valid for the function.
unsafe fn limit_groups(call: Call, proceed: impl Fn(Call) -> usize) -> usize {
    let limit = |kernel: usize| {
        let mut required = [0usize; 3];
        let (query, size) = (CL_KERNEL_COMPILE_WORK_GROUP_SIZE as usize, size_of_val(&required));
        let arguments = [kernel, 0, query, size, &raw mut required as usize, 0];
        // SAFETY: the kernel is live, and the answer has the room that is stated.
        unsafe { BACKEND.call("clGetKernelWorkGroupInfo", &arguments) };
        Some(required.iter().product()).filter(|&items| items > 0).unwrap_or(256usize)
    };
    // SAFETY: the caller's promise. A launch has a local size for each of its dimensions, or none.
    unsafe {
        if call.query() == Some(CL_KERNEL_WORK_GROUP_SIZE) {
            return call.answer(&limit(call.arguments[0]).to_ne_bytes());
        }
        if call.name == "clEnqueueNDRangeKernel" {
            let local = call.list(5, 2);
            if local.iter().product::<usize>() > limit(call.arguments[1]) {
                return call.end_with(CL_INVALID_WORK_GROUP_SIZE);
            }
        }
    }
    proceed(call)
}

/// # Safety
///
/// The arguments are valid for the function.
unsafe fn count_ticks(call: Call, proceed: impl Fn(Call) -> usize) -> usize {
    let result = proceed(call);
    if call.name == "clGetEventProfilingInfo" && result as i32 == CL_SUCCESS {
        let time = call.last(2) as *mut u64;
        if !time.is_null() {
            // SAFETY: the call has just written a time there.
            unsafe { time.write_unaligned(time.read_unaligned() / 125 * 3) };
        }
    }
    result
}

/// # Safety
///
/// The arguments are valid for the function.
unsafe fn refuse_variadic_macros(call: Call, proceed: impl Fn(Call) -> usize) -> usize {
    const WORD: &[u8] = b"__VA_ARGS__";
    if call.name != "clCreateProgramWithSource" {
        return proceed(call);
    }
    // SAFETY: the arguments are a count, the texts and their lengths. A text that has no length is
    // terminated.
    unsafe {
        let lengths = call.list(3, 1);
        for (index, &start) in call.list(2, 1).iter().enumerate() {
            let text = match lengths.get(index) {
                Some(&len @ 1..) => std::slice::from_raw_parts(start as *const u8, len),
                _ => std::ffi::CStr::from_ptr(start as *const _).to_bytes(),
            };
            if text.windows(WORD.len()).any(|word| word == WORD) {
                return call.end_with(CL_BUILD_PROGRAM_FAILURE);
            }
        }
    }
    proceed(call)
}
