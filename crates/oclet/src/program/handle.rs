//! The driver's program object, and the time at which it is released.
//!
//! That is at once, unless the driver has [`Quirk::RacesOnProgramRelease`]. There a program is kept
//! until its launches have ended, since the driver would otherwise free it from a thread of its own.
//! Then it is *retired*, which means that it is released as soon as no build is running.

use std::sync::{Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use crate::context::ContextCore;
use crate::device::Quirk;
use crate::queue::{DeferredDrop, Usage};
use crate::sync::lock;
use crate::sys::{Failure, Owned, cl_program, kind};

type Handle = Owned<kind::Program>;

/// Builds that overlap may keep a retired program for this long. Then the next one waits for them.
const LONGEST_DELAY: Duration = Duration::from_secs(2);

/// Builds share this lock, and a release takes it alone.
static COMPILER: RwLock<()> = RwLock::new(());

/// The oldest comes first.
static RETIRED: Mutex<Vec<(Instant, Handle)>> = Mutex::new(Vec::new());

/// One reference to a program.
pub(super) enum Raw {
    Plain(Handle),
    Guarded(DeferredDrop<RetireOnDrop>),
}

impl Raw {
    pub(super) fn new(core: &ContextCore, handle: Handle) -> Self {
        match core.has_quirk(Quirk::RacesOnProgramRelease) {
            true => Self::Guarded(DeferredDrop::new(RetireOnDrop(Some(handle)))),
            false => Self::Plain(handle),
        }
    }

    pub(super) fn raw(&self) -> cl_program {
        match self {
            Self::Plain(handle) => handle.raw(),
            Self::Guarded(guarded) => guarded.0.as_ref().expect("only the drop takes it").raw(),
        }
    }

    #[inline]
    pub(super) fn usage(&self) -> Option<Usage<'_>> {
        match self {
            Self::Plain(_) => None,
            Self::Guarded(guarded) => Some(guarded.usage()),
        }
    }

    /// Releases the reference and reports the outcome, unless the release may have to wait.
    pub(super) fn release(self) -> Result<(), Failure> {
        match self {
            Self::Plain(handle) => handle.release(),
            Self::Guarded(_) => Ok(()),
        }
    }
}

pub(super) struct RetireOnDrop(Option<Handle>);

impl Drop for RetireOnDrop {
    fn drop(&mut self) {
        lock(&RETIRED).extend(self.0.take().map(|handle| (Instant::now(), handle)));
        release_unless_building();
    }
}

/// Makes a call that compiles or links.
pub(super) fn building<T>(core: &ContextCore, call: impl FnOnce() -> T) -> T {
    if !core.has_quirk(Quirk::RacesOnProgramRelease) {
        return call();
    }
    if lock(&RETIRED).first().is_some_and(|(since, _)| since.elapsed() > LONGEST_DELAY) {
        let _alone = COMPILER.write().unwrap_or_else(PoisonError::into_inner);
        lock(&RETIRED).clear();
    }
    let shared = COMPILER.read().unwrap_or_else(PoisonError::into_inner);
    let result = call();
    drop(shared);
    release_unless_building();
    result
}

fn release_unless_building() {
    // The list is locked first, so that one release is never taken for a build by another.
    let mut retired = lock(&RETIRED);
    if let Ok(_alone) = COMPILER.try_write() {
        retired.clear();
    }
}
