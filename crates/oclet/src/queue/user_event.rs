//! Events that the host ends.

use super::event::Event;
use super::health::between_enqueues;
use super::signal::Signal;
use crate::device::Quirk;
use crate::{Context, Result, Status, sys};

/// An event that ends when you say so. Queues hold their work back for it with
/// [`Queue::wait_for`](crate::Queue::wait_for).
///
/// Dropping it fails it, so an early return or a panic cannot leave a queue waiting for ever.
/// The commands behind a failed event do not run, and everything that depends on them reports
/// [`CommandFailed`](crate::ErrorKind::CommandFailed).
///
/// ```
/// use oclet::{Device, Queue, UserEvent};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut numbers = queue.zeros::<u32>(4)?;
/// let go = UserEvent::new(queue.context())?;
/// queue.wait_for(go.event())?;
/// queue.fill(&mut numbers, 7)?; // held back
/// go.complete()?;
/// assert_eq!(queue.download(&numbers)?, [7; 4]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct UserEvent {
    event: Event,
    is_open: bool,
    /// The event's anchor, until that has been ended.
    anchor: Option<Signal>,
}

impl UserEvent {
    /// Makes an event that has not ended.
    #[track_caller]
    pub fn new(context: &Context) -> Result<Self> {
        // SAFETY: the context is live.
        let create = || unsafe { sys::clCreateUserEvent(context.as_raw()) };
        let needs_anchor = context.core().has_quirk(Quirk::StartsCommandsWhileCancelling);
        let anchor = needs_anchor.then(create).transpose()?.map(Signal::new);
        let signal = Signal::anchored(create()?, anchor.clone());
        let event = Event::from_outside(signal, context.core().clone());
        Ok(Self { event, is_open: true, anchor })
    }

    /// The event, for others to wait for. They must not end it through its raw handle.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Ends the event well, so that the work behind it starts.
    #[track_caller]
    pub fn complete(mut self) -> Result<()> {
        Ok(self.end(sys::CL_COMPLETE)?)
    }

    /// Ends the event badly, so that the work behind it is cancelled.
    #[track_caller]
    pub fn fail(mut self) -> Result<()> {
        Ok(self.cancel()?)
    }

    fn cancel(&mut self) -> Result<(), sys::Failure> {
        between_enqueues(|| self.end(Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST.code()))
    }

    fn end(&mut self, status: i32) -> Result<(), sys::Failure> {
        let mut outcome = Ok(());
        if self.is_open {
            // SAFETY: this is a live user event that has not been ended.
            outcome = unsafe { sys::clSetUserEventStatus(self.event.as_raw(), status) };
            self.is_open = outcome.is_err();
        }
        // Also after a refusal: the event may have ended anyway, and the anchor would hang the queue.
        if let Some(anchor) = &self.anchor {
            // SAFETY: the anchor is a live user event that has not been ended.
            unsafe { sys::clSetUserEventStatus(anchor.raw(), sys::CL_COMPLETE) }?;
            self.anchor = None;
        }
        outcome
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        // Left open it hangs its queues, so a refusal is worth one more try.
        if (self.is_open || self.anchor.is_some()) && self.cancel().is_err() {
            let _ = self.cancel();
        }
    }
}
