//! What the types that exchange handles with other code have in common.
//!
//! `from_raw` adds a reference and `adopt_raw` takes the caller's. `as_raw` lends the handle and
//! `into_raw` gives a reference away.

use std::ffi::c_void;

use crate::sys::Failure;
use crate::{Error, Result};

/// Asks a `clGet*Info` function about a live handle. Use it inside an `unsafe` block.
macro_rules! ask_raw {
    ($function:ident($raw:expr, $name:ident)) => {
        $crate::info::get(|size, value, size_ret| {
            $crate::sys::$function($raw, $crate::sys::$name, size, value, size_ret)
        })
    };
}

/// Defines `adopt_raw` beside a `from_raw` that has the same parameters.
macro_rules! adopt_raw {
    ($kind:ident, $raw:ident $(, $name:ident: $type:ty)*) => {
        /// Like [`from_raw`](Self::from_raw), but takes over the caller's reference. On failure the
        /// caller keeps it.
        ///
        /// # Safety
        ///
        /// As for `from_raw`. The caller owns a reference, and does not release it after a success.
        #[track_caller]
        pub unsafe fn adopt_raw($($name: $type,)* raw: $crate::sys::$raw) -> $crate::Result<Self> {
            // SAFETY: the caller's promise. The wrapper has a reference of its own.
            unsafe {
                let wrapper = Self::from_raw($($name,)* raw)?;
                drop($crate::sys::Owned::<$crate::sys::kind::$kind>::adopt(raw));
                Ok(wrapper)
            }
        }
    };
}

/// Defines `into_raw` beside `as_raw`.
macro_rules! into_raw {
    ($kind:ident, $raw:ident) => {
        /// Gives the handle to the caller, with a reference that they must release.
        #[track_caller]
        pub fn into_raw(self) -> $crate::Result<$crate::sys::$raw> {
            type Handle = $crate::sys::Owned<$crate::sys::kind::$kind>;
            // SAFETY: `self` keeps the object alive.
            Ok(unsafe { Handle::retain(self.as_raw()) }?.into_raw())
        }
    };
}

/// Makes wrappers of one OpenCL object equal.
macro_rules! identified_by_handle {
    ($type:ty) => {
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.as_raw() == other.as_raw()
            }
        }

        impl Eq for $type {}

        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.as_raw().hash(state);
            }
        }
    };
}

pub(crate) use {adopt_raw, ask_raw, identified_by_handle, into_raw};

/// Refuses a null handle.
#[track_caller]
pub(crate) fn check_handle(raw: *mut c_void, what: &str) -> Result<()> {
    if raw.is_null() { Err(Error::invalid(format!("the {what}'s handle is null"))) } else { Ok(()) }
}

/// Refuses an object whose context is not the one that the caller named.
#[track_caller]
pub(crate) fn check_owner(actual: *mut c_void, named: *mut c_void, what: &str) -> Result<()> {
    if actual == named {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the {what} belongs to another context; wrap that one with Context::from_raw"
    )))
}

type Farewell = Box<dyn FnOnce() + Send>;
type Notify = unsafe extern "system" fn(*mut c_void, *mut c_void);

/// Has `register(function, data)` arrange for the driver to call `function` once, and then runs
/// `callback`.
#[track_caller]
pub(crate) fn on_release(
    callback: Farewell,
    register: impl FnOnce(Option<Notify>, *mut c_void) -> Result<(), Failure>,
) -> Result<()> {
    /// # Safety
    ///
    /// `data` is the box below, and nobody uses it again.
    unsafe extern "system" fn notify(_object: *mut c_void, data: *mut c_void) {
        // SAFETY: this is the box that was registered, and the driver calls only once.
        let callback = unsafe { Box::from_raw(data.cast::<Farewell>()) };
        // The driver holds its locks here, and must be neither called nor unwound into.
        let _ = std::thread::Builder::new().name("oclet-release".into()).spawn(callback);
    }

    let data = Box::into_raw(Box::new(callback));
    if let Err(failure) = register(Some(notify), data.cast()) {
        // SAFETY: the driver has refused the box, so it is still ours.
        drop(unsafe { Box::from_raw(data) });
        return Err(failure.into());
    }
    Ok(())
}
