//! What an allocation remembers of the commands that used it.
//!
//! For each queue it keeps the number of the last command that read it and of the last that wrote
//! it. While one in-order queue is the only user, that is all: no event, no heap allocation.
//! A command on another queue waits for the writes, and for the reads too if it writes.
//!
//! Rust's borrows keep a write from being issued at the same time as any other use of the same
//! elements. So it is safe to look at the stamps, enqueue, and update them, as three steps.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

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
    /// That queue's last read and write, if they are newer than its entry in `users`, or 0.
    recent: [AtomicU64; 2],
    users: Mutex<Users>,
}

#[derive(Default)]
struct Users {
    /// The queue that `recent` counts the commands of.
    resident: Option<Arc<Timeline>>,
    all: Vec<User>,
}

impl Users {
    fn last(&mut self, timeline: &Arc<Timeline>, writes: bool) -> &mut Mark {
        let known = self.all.iter().position(|user| Arc::ptr_eq(&user.timeline, timeline));
        let index = known.unwrap_or_else(|| {
            let (read, write) = Default::default();
            self.all.push(User { timeline: timeline.clone(), read, write });
            self.all.len() - 1
        });
        if writes { &mut self.all[index].write } else { &mut self.all[index].read }
    }
}

const UNUSED: usize = 0;
const SEVERAL: usize = 1;

impl Stamps {
    /// Locks the users, and brings the resident's entry up to date.
    fn users(&self) -> MutexGuard<'_, Users> {
        let mut users = lock(&self.users);
        for (recent, writes) in self.recent.iter().zip([false, true]) {
            if recent.load(Ordering::Acquire) != 0
                && let Some(resident) = users.resident.clone()
            {
                let count = recent.swap(0, Ordering::AcqRel);
                *users.last(&resident, writes) = Mark { count, signal: None };
            }
        }
        users
    }

    /// Whether a command on `timeline` has nothing to wait for.
    #[inline]
    pub(super) fn is_at_home(&self, timeline: &Timeline) -> bool {
        let home = self.home.load(Ordering::Acquire);
        home == address(timeline) || (home == UNUSED && timeline.is_in_order())
    }

    /// Adds what a command on `timeline` must wait for.
    pub(super) fn dependencies(&self, timeline: &Timeline, writes: bool, to: &mut Vec<Dependency>) {
        let users = &mut self.users().all;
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

    /// Notes a command that has been enqueued. The caller holds the lock of `timeline`.
    #[inline]
    pub(super) fn record(&self, timeline: &Arc<Timeline>, writes: bool, mark: &Mark) {
        if mark.signal.is_none() && self.home.load(Ordering::Acquire) == address(timeline) {
            self.recent[usize::from(writes)].store(mark.count, Ordering::Release);
        } else {
            self.record_under_lock(timeline, writes, mark.clone());
        }
    }

    fn record_under_lock(&self, timeline: &Arc<Timeline>, writes: bool, mut mark: Mark) {
        let mut users = self.users();
        let home = self.home.load(Ordering::Relaxed);
        if home == UNUSED && timeline.is_in_order() {
            users.resident = Some(timeline.clone());
            self.home.store(address(timeline), Ordering::Release);
        } else if home != address(timeline) {
            self.home.store(SEVERAL, Ordering::Release);
        }
        let last = users.last(timeline, writes);
        // Out of order, this command's end says nothing of an earlier one that it did not wait
        // for. Without an event, whoever depends on the mark waits for the whole queue.
        if !timeline.is_in_order() && !timeline.has_done(last) {
            mark.signal = None;
        }
        *last = mark;
    }

    /// The queues with a command that may still use the allocation.
    pub(crate) fn busy_queues(&self) -> Vec<Arc<Timeline>> {
        let users = &self.users().all;
        users.iter().filter(|user| !user.is_done()).map(|user| user.timeline.clone()).collect()
    }

    /// Prepares for a new owner on `timeline`, unless that owner would have to wait for another
    /// queue, whose delays and failures are none of its business.
    pub(crate) fn try_hand_over(&mut self, timeline: &Timeline) -> bool {
        if self.home.load(Ordering::Relaxed) == address(timeline) {
            return true;
        }
        let Users { resident, all } = &mut *self.users();
        all.retain(|user| std::ptr::eq(&*user.timeline, timeline) || !user.is_done());
        let home;
        (home, *resident) = match &all[..] {
            [] => (UNUSED, None),
            [user] if is_ordered_after(timeline, &user.timeline) => {
                (address(timeline), Some(user.timeline.clone()))
            }
            [user] if std::ptr::eq(&*user.timeline, timeline) => (SEVERAL, None),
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
