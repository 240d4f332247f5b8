//! One counted reference to an OpenCL object.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use super::{Failure, functions};

/// A kind of reference-counted object. In C their handles are all the same pointer type.
pub(crate) trait Object {
    const RETAIN: unsafe fn(*mut c_void) -> Result<(), Failure>;
    const RELEASE: unsafe fn(*mut c_void) -> Result<(), Failure>;
}

/// The kinds of object, as in `Owned<kind::Event>`.
pub(crate) mod kind {
    use super::{Failure, Object, c_void, functions};

    macro_rules! kinds {
        ($($kind:ident: $retain:ident, $release:ident;)*) => {$(
            pub(crate) enum $kind {}

            impl Object for $kind {
                const RETAIN: unsafe fn(*mut c_void) -> Result<(), Failure> = functions::$retain;
                const RELEASE: unsafe fn(*mut c_void) -> Result<(), Failure> = functions::$release;
            }
        )*};
    }

    kinds! {
        Device: clRetainDevice, clReleaseDevice;
        Context: clRetainContext, clReleaseContext;
        Queue: clRetainCommandQueue, clReleaseCommandQueue;
        Event: clRetainEvent, clReleaseEvent;
        Memory: clRetainMemObject, clReleaseMemObject;
        Sampler: clRetainSampler, clReleaseSampler;
        Program: clRetainProgram, clReleaseProgram;
        Kernel: clRetainKernel, clReleaseKernel;
    }
}

/// A reference that is released on drop. Share it with `Arc`, because retaining can fail.
pub(crate) struct Owned<K: Object> {
    raw: *mut c_void,
    kind: PhantomData<K>,
}

// SAFETY: OpenCL objects may be used and released from any thread. The one exception, setting a
// kernel's arguments, is an unsafe call that the kernel module makes under a lock.
unsafe impl<K: Object> Send for Owned<K> {}
// SAFETY: as for `Send`.
unsafe impl<K: Object> Sync for Owned<K> {}

impl<K: Object> Owned<K> {
    /// Takes over one reference.
    ///
    /// # Safety
    ///
    /// `raw` is a live object of this kind, and the caller gives up one reference to it.
    pub(crate) unsafe fn adopt(raw: *mut c_void) -> Self {
        Self { raw, kind: PhantomData }
    }

    /// Adds a reference.
    ///
    /// # Safety
    ///
    /// `raw` is a live object of this kind.
    pub(crate) unsafe fn retain(raw: *mut c_void) -> Result<Self, Failure> {
        // SAFETY: the object is live, and the reference adopted is the one just added.
        unsafe { K::RETAIN(raw).map(|()| Self::adopt(raw)) }
    }

    pub(crate) fn raw(&self) -> *mut c_void {
        self.raw
    }

    /// Gives the reference to the caller.
    pub(crate) fn into_raw(self) -> *mut c_void {
        ManuallyDrop::new(self).raw
    }

    /// Releases the reference and reports the outcome, which dropping cannot.
    pub(crate) fn release(self) -> Result<(), Failure> {
        // SAFETY: this is our reference, and `into_raw` keeps `drop` from releasing it again.
        unsafe { K::RELEASE(self.into_raw()) }
    }
}

impl<K: Object> Drop for Owned<K> {
    fn drop(&mut self) {
        // SAFETY: this is our reference, and it is not used again.
        let _ = unsafe { K::RELEASE(self.raw) };
    }
}

impl<K: Object> fmt::Debug for Owned<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}
