//! Work that one thread does in the background, however much of it there is.

use std::sync::Mutex;
use std::{io, mem, thread};

use crate::sync::lock;

/// Items that wait for a thread, which runs only while there are some.
pub(super) struct Backlog<T>(Mutex<State<T>>);

struct State<T> {
    items: Vec<T>,
    has_thread: bool,
}

impl<T> Backlog<T> {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(State { items: Vec::new(), has_thread: false }))
    }

    /// Adds an item, and starts `serve` unless it is running. `serve` calls [`take`](Self::take)
    /// until that gives nothing. If there is no thread to be had, the item waits for the next call.
    pub(super) fn add(&self, item: T, serve: impl FnOnce() + Send + 'static) {
        let mut state = lock(&self.0);
        state.items.push(item);
        state.has_thread = state.has_thread || spawn(serve).is_ok();
    }

    /// All the items. If there are none, the thread must end.
    pub(super) fn take(&self) -> Option<Vec<T>> {
        let mut state = lock(&self.0);
        state.has_thread = !state.items.is_empty();
        state.has_thread.then(|| mem::take(&mut state.items))
    }
}

impl<T> Default for Backlog<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Starts one of the threads that follow events.
pub(super) fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name("oclet-events".into()).spawn(work).map(drop)
}
