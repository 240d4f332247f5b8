//! Events: the end of a command, to wait for or to time.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use super::clock::Clock;
use super::future::Completion;
use super::signal::Signal;
use super::timeline::Timeline;
use super::watch::watch;
use super::{CommandType, HOW_TO_PROFILE, Recorder};
use crate::context::ContextCore;
use crate::info::{Version, queries, queryable};
use crate::{Context, Error, ErrorKind, Result, ResultExt, Status, sys};

/// The end of a command. Wait for it, `.await` it, or ask how long the command took.
///
/// oclet orders the commands that use a buffer by itself, so events are needed only to learn of
/// progress on the host, or to order commands that share no memory.
///
/// ```
/// use oclet::{Device, EventStatus, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let _buffer = queue.zeros::<f32>(1 << 20)?;
/// let filled = queue.marker()?;
/// filled.wait()?;
/// assert_eq!(filled.status()?, EventStatus::Complete);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Event {
    signal: Signal,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    /// A command of one of our queues, with its number.
    Command(Arc<Timeline>, u64),
    /// A user event, or the event of another library.
    Outside(Arc<ContextCore>),
}

/// How far a command has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventStatus {
    /// It is in the queue.
    Queued,
    /// It has been sent to the device.
    Submitted,
    /// The device is working on it.
    Running,
    /// It has ended well.
    Complete,
    /// It, or something that it waited for, has failed.
    Failed(Status),
}

/// When a command passed each stage, on the device's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// When it was enqueued.
    pub queued: Duration,
    /// When it was sent to the device.
    pub submitted: Duration,
    /// When it started.
    pub started: Duration,
    /// When it ended.
    pub ended: Duration,
    /// When the kernels that it enqueued on the device had ended too.
    pub completed: Duration,
}

impl Timing {
    /// How long the command ran.
    pub fn duration(&self) -> Duration {
        self.ended.saturating_sub(self.started)
    }

    /// Whether the driver made the figures up, as Rusticl does.
    pub fn is_fake(&self) -> bool {
        Recorder::is_fake(self.ended)
    }
}

impl Event {
    /// Blocks until the command has ended, and reports if it failed.
    #[track_caller]
    pub fn wait(&self) -> Result<()> {
        match &self.origin {
            Origin::Command(timeline, count) => timeline.wait(&self.signal, *count).at_caller(),
            Origin::Outside(_) => Ok(self.signal.wait()?),
        }
    }

    /// How far the command has come. Asking sends it on its way, so a loop that polls ends.
    #[track_caller]
    pub fn status(&self) -> Result<EventStatus> {
        self.flush();
        let status = self.signal.status()?;
        if let Some((timeline, count)) = self.command()
            && let Err(error) = timeline.confirm(count)
        {
            return match (error.kind(), error.status()) {
                (ErrorKind::CommandFailed, Some(status)) => Ok(EventStatus::Failed(status)),
                _ => Err(error).at_caller(),
            };
        }
        Ok(match status {
            ..0 => EventStatus::Failed(status.into()),
            sys::CL_COMPLETE => EventStatus::Complete,
            sys::CL_RUNNING => EventStatus::Running,
            sys::CL_SUBMITTED => EventStatus::Submitted,
            _ => EventStatus::Queued,
        })
    }

    /// Calls `callback` once when the command has ended, well or badly.
    ///
    /// It runs at once if the command has already ended, and otherwise on a thread of oclet's,
    /// never inside the driver. It may use oclet freely, but holds up later callbacks and awaits
    /// of the same queue while it runs. Events of no queue count as one queue in this. A panic in
    /// it is reported and goes no further.
    ///
    /// [`Queue::release`](crate::Queue::release) and the drop of a queue's last clone wait for the
    /// callbacks of its commands, so do neither while you hold a lock that they need. If a callback
    /// owns a clone of the queue, yours is not the last: end with `release`.
    #[track_caller]
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let location = Location::caller();
        watch(self, Box::new(move |outcome| callback(outcome.map_err(|e| e.at(location)))))
            .at_caller()
    }

    /// Waits for the command and returns its times. Its queue must profile.
    #[track_caller]
    pub fn timing(&self) -> Result<Timing> {
        if let Some((timeline, _)) = self.command()
            && !timeline.recorder().is_some_and(Recorder::is_profiling)
        {
            return Err(Error::invalid(HOW_TO_PROFILE));
        }
        self.wait()?;
        let device = self.command().map_or(&self.core().devices()[0], |(queue, _)| queue.device());
        let clock = Clock::of(self.core(), device);
        let ended = clock.time(&self.signal, sys::CL_PROFILING_COMMAND_END)?;
        let has_children = self.core().version() >= Version::V2_0;
        let completed =
            has_children.then(|| clock.time(&self.signal, sys::CL_PROFILING_COMMAND_COMPLETE));
        Ok(Timing {
            queued: clock.time(&self.signal, sys::CL_PROFILING_COMMAND_QUEUED)?,
            submitted: clock.time(&self.signal, sys::CL_PROFILING_COMMAND_SUBMIT)?,
            started: clock.time(&self.signal, sys::CL_PROFILING_COMMAND_START)?,
            ended,
            // Drivers without device-side queues refuse this one, or answer 0.
            completed: completed.and_then(Result::ok).map_or(ended, |time| time.max(ended)),
        })
    }

    /// The context of the event.
    pub fn context(&self) -> Context {
        Context::from_core(self.core())
    }

    /// The OpenCL handle, valid while this event lives.
    pub fn as_raw(&self) -> sys::cl_event {
        self.signal.raw()
    }

    /// Drops this handle. If nothing else uses the event, reports the outcome of releasing it.
    #[track_caller]
    pub fn release(self) -> Result<()> {
        Ok(self.signal.release()?)
    }

    pub(super) fn of_command(signal: Signal, timeline: Arc<Timeline>, count: u64) -> Self {
        Self { signal, origin: Origin::Command(timeline, count) }
    }

    pub(crate) fn from_outside(signal: Signal, core: Arc<ContextCore>) -> Self {
        Self { signal, origin: Origin::Outside(core) }
    }

    pub(super) fn signal(&self) -> &Signal {
        &self.signal
    }

    pub(super) fn command(&self) -> Option<(&Arc<Timeline>, u64)> {
        match &self.origin {
            Origin::Command(timeline, count) => Some((timeline, *count)),
            Origin::Outside(_) => None,
        }
    }

    pub(super) fn core(&self) -> &Arc<ContextCore> {
        match &self.origin {
            Origin::Command(timeline, _) => timeline.core(),
            Origin::Outside(core) => core,
        }
    }

    /// Sends the command on its way. A queue that cannot be flushed fails its next wait.
    pub(crate) fn flush(&self) {
        if let Some((timeline, _)) = self.command() {
            let _ = timeline.flush();
        }
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = Completion;

    #[track_caller]
    fn into_future(self) -> Completion {
        Completion::new(self)
    }
}

queryable!(Event, clGetEventInfo, |event| event.core().version());

queries! {
    impl[] Event {
        /// What kind of command this is the end of.
        pub command_type: CommandType = CL_EVENT_COMMAND_TYPE;
        /// The driver's count of references, good only for finding leaks.
        pub reference_count: u32 = CL_EVENT_REFERENCE_COUNT;
        /// The handle of the command's queue. It is null for a user event.
        pub raw_queue: sys::cl_command_queue = CL_EVENT_COMMAND_QUEUE;
    }
}

crate::interop::identified_by_handle!(Event);

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.as_raw()).finish()
    }
}
