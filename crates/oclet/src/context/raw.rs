//! Contexts shared with other code.

use super::{Context, ContextCore};
use crate::interop::{self, adopt_raw, ask_raw, check_handle, into_raw};
use crate::sys::{self, Owned};
use crate::{Device, Error, Result, ResultExt, Version};

impl Context {
    /// Wraps a context that other code has made, and adds a reference to it.
    ///
    /// Each call gives the context a pool and a cache of its own, so wrap it once and clone that.
    ///
    /// # Safety
    ///
    /// `raw` is a live context of the loader that oclet uses.
    #[track_caller]
    pub unsafe fn from_raw(raw: sys::cl_context) -> Result<Self> {
        check_handle(raw, "context")?;
        // SAFETY: the context is live, and so are its devices.
        let (handle, devices) = unsafe {
            let listed: Vec<_> = ask_raw!(clGetContextInfo(raw, CL_CONTEXT_DEVICES))?;
            let devices = listed.into_iter().map(|device| Device::from_raw(device));
            (Owned::retain(raw)?, devices.collect::<Result<Vec<_>>>().at_caller()?)
        };
        if devices.is_empty() {
            return Err(Error::invalid("the context has no devices"));
        }
        Ok(Self::from_core(&ContextCore::new(handle, devices)))
    }

    adopt_raw!(Context, cl_context);
    into_raw!(Context, cl_context);

    /// Runs `callback` on a thread of its own when the driver destroys the context, which is after
    /// the last object in it has gone. It needs OpenCL 3.0.
    #[track_caller]
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        self.devices()[0].platform().require(Version::V3_0, "a context's destructor callback")?;
        // SAFETY: the context is live, and its platform has the call.
        interop::on_release(Box::new(callback), |notify, data| unsafe {
            sys::clSetContextDestructorCallback(self.as_raw(), notify, data)
        })
    }
}
