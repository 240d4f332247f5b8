//! The unit in which a driver times commands. It should be a nanosecond.

use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{ptr, thread};

use super::signal::Signal;
use crate::context::ContextCore;
use crate::device::Quirk;
use crate::sys::{self, Owned};
use crate::{Device, Result, info};

/// The least time between two commands whose ends are compared with the host's clock.
const PAUSE: Duration = Duration::from_millis(10);

const ATTEMPTS: usize = 3;

#[derive(Clone, Copy, Default)]
pub(super) enum Clock {
    #[default]
    Nanoseconds,
    /// Those of Apple silicon, 24 million to the second.
    MachTicks,
}

impl Clock {
    /// The clock of a device of the context. If there is a doubt, it is measured once.
    pub(super) fn of(core: &ContextCore, device: &Device) -> Self {
        static MEASURED: OnceLock<Clock> = OnceLock::new();
        if !device.has_quirk(Quirk::MayTimeInMachTicks) {
            return Self::Nanoseconds;
        }
        *MEASURED.get_or_init(|| {
            let mut outcomes = (0..ATTEMPTS).map(|_| Self::measure(core, device));
            outcomes.find_map(|outcome| outcome.ok()?).unwrap_or(Self::MachTicks)
        })
    }

    /// When the event's command passed this stage.
    #[track_caller]
    pub(super) fn time(self, signal: &Signal, stage: sys::cl_profiling_info) -> Result<Duration> {
        // SAFETY: the event is live, and `get` passes a buffer of the size that it states.
        let count = info::get(|size, value, size_ret| unsafe {
            sys::clGetEventProfilingInfo(signal.raw(), stage, size, value, size_ret)
        })?;
        Ok(self.scale(Duration::from_nanos(count)))
    }

    /// The true length of a time that was taken for nanoseconds.
    fn scale(self, time: Duration) -> Duration {
        match self {
            Self::Nanoseconds => time,
            Self::MachTicks => time * 125 / 3,
        }
    }

    /// It is `None` if the host was held up for so long that either clock would fit.
    fn measure(core: &ContextCore, device: &Device) -> Result<Option<Self>> {
        let (context, profiling) = (core.raw(), sys::CL_QUEUE_PROFILING_ENABLE);
        // SAFETY: the device is one of the live context's, and no host memory is involved.
        let (queue, buffer) = unsafe {
            (
                sys::clCreateCommandQueue(context, device.as_raw(), profiling)?,
                sys::clCreateBuffer(context, sys::CL_MEM_READ_WRITE, 4, ptr::null_mut())?,
            )
        };
        let end_of_a_fill = || {
            let (queue, buffer, zero) = (queue.raw(), buffer.raw(), [0u8; 4]);
            let (pattern, none, mut event) = (zero.as_ptr().cast(), ptr::null(), ptr::null_mut());
            // SAFETY: the range is the whole buffer, the call copies the pattern, and the event is
            // made for us.
            let signal = unsafe {
                sys::clEnqueueFillBuffer(queue, buffer, pattern, 4, 0, 4, 0, none, &raw mut event)?;
                if event.is_null() {
                    return Err(sys::Failure::Null { call: "clEnqueueFillBuffer" }.into());
                }
                Signal::new(Owned::adopt(event))
            };
            signal.wait()?;
            Self::Nanoseconds.time(&signal, sys::CL_PROFILING_COMMAND_END)
        };
        let (start, first) = (Instant::now(), end_of_a_fill()?);
        thread::sleep(PAUSE);
        let (apart, at_most) = (end_of_a_fill()?.saturating_sub(first), start.elapsed());
        let fits = |clock: Self| (PAUSE / 2..2 * at_most).contains(&clock.scale(apart));
        Ok(match (fits(Self::Nanoseconds), fits(Self::MachTicks)) {
            (true, false) => Some(Self::Nanoseconds),
            (false, true) => Some(Self::MachTicks),
            _ => None,
        })
    }
}
