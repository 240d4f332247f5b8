//! What an allocation remembers of the commands that used it.
//!
//! For each queue it keeps the number of the last command that read it and of the last that wrote
//! it. While one in-order queue is the only user, that is all: no event, no heap allocation.
//! A command on another queue waits for the writes, and for the reads too if it writes.
//!
//! Rust's borrows keep a write from being issued at the same time as any other use of the same
//! elements. So it is safe to look at the stamps, enqueue, and update them, as three steps.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::signal::Signal;
use super::timeline::Timeline;
use crate::sync::lock;

/// One use of an allocation by a command.
#[derive(Clone, Copy)]
pub(crate) struct Usage<'a> {
    pub stamps: &'a Stamps,
    pub writes: bool,
}

/// A command of some queue: its number, 0 for none, and its event if it has one.
#[derive(Clone, Default)]
pub(super) struct Mark {
    pub count: u64,
    pub signal: Option<Signal>,
}

/// A command that another must wait for.
pub(super) struct Dependency {
    pub timeline: Arc<Timeline>,
    pub mark: Mark,
}

struct User {
    timeline: Arc<Timeline>,
    read: Mark,
    write: Mark,
}

impl User {
    fn is_done(&self) -> bool {
        self.timeline.has_done(&self.read) && self.timeline.has_done(&self.write)
    }
}

#[derive(Default)]
pub(crate) struct Stamps {
    /// The address of the in-order queue that alone has used the allocation, or one of the two
    /// values below. It lets that queue skip the lock.
    home: AtomicUsize,
    users: Mutex<Vec<User>>,
}

const UNUSED: usize = 0;
const SEVERAL: usize = 1;

impl Stamps {
    /// Whether a command on `timeline` has nothing to wait for.
    #[inline]
    pub(super) fn is_at_home(&self, timeline: &Timeline) -> bool {
        let home = self.home.load(Ordering::Acquire);
        home == address(timeline) || (home == UNUSED && timeline.is_in_order())
    }

    /// Adds what a command on `timeline` must wait for.
    pub(super) fn dependencies(&self, timeline: &Timeline, writes: bool, to: &mut Vec<Dependency>) {
        let mut users = lock(&self.users);
        users.retain(|user| !user.is_done());
        for user in users.iter().filter(|user| !is_ordered_after(timeline, &user.timeline)) {
            let marks = [Some(&user.write), writes.then_some(&user.read)];
            to.extend(
                (marks.into_iter().flatten())
                    .filter(|mark| !user.timeline.has_done(mark))
                    .map(|mark| Dependency { timeline: user.timeline.clone(), mark: mark.clone() }),
            );
        }
    }

    /// Notes a command that has been enqueued.
    #[inline]
    pub(super) fn record(&self, timeline: &Arc<Timeline>, writes: bool, mut mark: Mark) {
        let mut users = lock(&self.users);
        let known = users.iter().position(|user| Arc::ptr_eq(&user.timeline, timeline));
        let index = known.unwrap_or_else(|| {
            let alone = timeline.is_in_order() && self.home.load(Ordering::Relaxed) == UNUSED;
            self.home.store(if alone { address(timeline) } else { SEVERAL }, Ordering::Release);
            let (read, write) = Default::default();
            users.push(User { timeline: timeline.clone(), read, write });
            users.len() - 1
        });
        let last = if writes { &mut users[index].write } else { &mut users[index].read };
        // Out of order, this command's end says nothing of an earlier one that it did not wait
        // for. Without an event, whoever depends on the mark waits for the whole queue.
        if !timeline.is_in_order() && !timeline.has_done(last) {
            mark.signal = None;
        }
        *last = mark;
    }

    /// The queues with a command that may still use the allocation.
    pub(crate) fn busy_queues(&self) -> Vec<Arc<Timeline>> {
        let users = lock(&self.users);
        users.iter().filter(|user| !user.is_done()).map(|user| user.timeline.clone()).collect()
    }

    /// Prepares for a new owner on `timeline`, unless that owner would have to wait for another
    /// queue, whose delays and failures are none of its business.
    pub(crate) fn try_hand_over(&mut self, timeline: &Timeline) -> bool {
        let mut users = lock(&self.users);
        users.retain(|user| std::ptr::eq(&*user.timeline, timeline) || !user.is_done());
        let home = match &users[..] {
            [] => UNUSED,
            [user] if is_ordered_after(timeline, &user.timeline) => address(timeline),
            [user] if std::ptr::eq(&*user.timeline, timeline) => SEVERAL,
            _ => return false,
        };
        self.home.store(home, Ordering::Release);
        true
    }
}

fn address(timeline: &Timeline) -> usize {
    std::ptr::from_ref(timeline).addr()
}

fn is_ordered_after(timeline: &Timeline, earlier: &Timeline) -> bool {
    timeline.is_in_order() && std::ptr::eq(timeline, earlier)
}
