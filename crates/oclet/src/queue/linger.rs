//! Keeps a resource until the commands that use it have ended, where the driver would not.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

use super::{Stamps, Timeline, Usage, watch};

/// Drops `resource` once the commands so far on all of `queues` have ended, without blocking.
///
/// It is leaked if there is no thread to wait on.
pub(crate) fn drop_after<T: Send + Sync + 'static>(queues: Vec<Arc<Timeline>>, resource: T) {
    if queues.is_empty() {
        return;
    }
    let resource = Arc::new(resource);
    for queue in queues {
        let (share, end) = (ManuallyDrop::new(resource.clone()), queue.marker());
        let give_back = move |has_ended: bool| {
            if has_ended {
                return drop(ManuallyDrop::into_inner(share));
            }
            // The commands before a failure may still be running.
            let _ = std::thread::Builder::new().name("oclet-events".into()).spawn(move || {
                queue.outlast();
                drop(ManuallyDrop::into_inner(share));
            });
        };
        match end {
            Ok(end) => drop(watch(&end, Box::new(|outcome| give_back(outcome.is_ok())))),
            Err(_) => give_back(false),
        }
    }
}

/// A resource that outlives its owner for as long as commands use it.
pub(crate) struct Lingering<T: Send + Sync + 'static> {
    /// Taken only by the drop.
    resource: Option<T>,
    stamps: Stamps,
}

impl<T: Send + Sync> Lingering<T> {
    pub(crate) fn new(resource: T) -> Self {
        Self { resource: Some(resource), stamps: Stamps::default() }
    }

    /// A use by a command, which has nothing to wait for.
    pub(crate) fn usage(&self) -> Usage<'_> {
        Usage { stamps: &self.stamps, writes: false }
    }
}

impl<T: Send + Sync> Deref for Lingering<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.resource.as_ref().expect("only the drop takes the resource")
    }
}

impl<T: Send + Sync> Drop for Lingering<T> {
    fn drop(&mut self) {
        drop_after(self.stamps.busy_queues(), self.resource.take());
    }
}
