//! Awaiting an event, on any executor.

use std::panic::Location;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use super::event::Event;
use super::watch::watch;
use crate::Result;
use crate::sync::lock;

/// The future of an [`Event`]. It is woken once, when the command has ended.
#[derive(Debug)]
#[must_use = "futures do nothing unless awaited"]
pub struct Completion {
    /// Taken by the first poll.
    event: Option<Event>,
    shared: Arc<Mutex<Shared>>,
    location: &'static Location<'static>,
}

#[derive(Debug, Default)]
struct Shared {
    outcome: Option<Result<()>>,
    waker: Option<Waker>,
}

impl Completion {
    #[track_caller]
    pub(super) fn new(event: Event) -> Self {
        Self { event: Some(event), shared: Arc::default(), location: Location::caller() }
    }
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<()>> {
        if let Some(event) = self.event.take() {
            let shared = self.shared.clone();
            let deliver = move |outcome| {
                let mut shared = lock(&shared);
                shared.outcome = Some(outcome);
                let waker = shared.waker.take();
                drop(shared);
                waker.into_iter().for_each(Waker::wake);
            };
            if let Err(error) = watch(&event, Box::new(deliver)) {
                return Poll::Ready(Err(error.at(self.location)));
            }
        }
        let mut shared = lock(&self.shared);
        match shared.outcome.take() {
            Some(outcome) => Poll::Ready(outcome.map_err(|error| error.at(self.location))),
            None => {
                shared.waker = Some(task.waker().clone());
                Poll::Pending
            }
        }
    }
}
