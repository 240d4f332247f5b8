//! Keeps a resource until the commands that use it have ended, where the driver would not.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

use super::{Stamps, Timeline, Usage, watch};

/// Drops `resource` once the commands so far on all of `queues` have ended, without blocking.
///
/// It is leaked if one of them fails, because the commands before a failure may still be running.
pub(crate) fn drop_after<T: Send + Sync + 'static>(queues: Vec<Arc<Timeline>>, resource: T) {
    if queues.is_empty() {
        return;
    }
    let resource = Arc::new(resource);
    for queue in queues {
        let share = ManuallyDrop::new(resource.clone());
        let give_back = move |outcome: crate::Result<()>| {
            if outcome.is_ok() {
                drop(ManuallyDrop::into_inner(share));
            }
        };
        let _ = queue.marker().and_then(|end| watch(&end, Box::new(give_back)));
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
