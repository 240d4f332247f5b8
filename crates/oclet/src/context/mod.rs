//! Contexts.
//!
//! A context has three parts, and each holds only those before it, so that all of it can die.
//!
//! | Part | Holds | Is held by |
//! |---|---|---|
//! | The core | The OpenCL handle | Every object of the context |
//! | The code cache | The built-in programs, and facts about the devices | Memory objects, `Context` and `Queue` |
//! | The cache | Pooled memory, and any other value | `Context` and `Queue` |
//!
//! So a function that makes a queue of its own for the caller's buffer builds nothing again.

mod cache;
mod raw;

use std::convert::Infallible;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, ptr, slice};

pub(crate) use cache::Cache;

use crate::device::Quirk;
use crate::info::{Version, queries, queryable};
use crate::sync::lock;
use crate::sys::{self, Owned, kind};
use crate::{Device, Error, Result, ResultExt};

/// Devices that can use the same buffers and programs.
///
/// [`Queue::new`](crate::Queue::new) uses one shared context per device, so you need this type only
/// for several devices, for isolation or for interop. Clones are the same context.
///
/// ```
/// use oclet::{Context, Device, Queue};
///
/// let device = Device::best()?;
/// let private = Context::new(&[device.clone()])?;
/// let queue = Queue::builder(&device).context(&private).build()?;
/// assert_ne!(queue.context(), Queue::new(&device)?.context());
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Context {
    cache: Arc<Cache>,
    code: Arc<Cache>,
    core: Arc<ContextCore>,
}

pub(crate) struct ContextCore {
    handle: Owned<kind::Context>,
    devices: Vec<Device>,
    cache: Mutex<Weak<Cache>>,
    code: Mutex<Weak<Cache>>,
}

/// The cache that others hold, or else a new one.
fn revive(known: &Mutex<Weak<Cache>>) -> Arc<Cache> {
    let mut known = lock(known);
    let cache = known.upgrade().unwrap_or_default();
    *known = Arc::downgrade(&cache);
    cache
}

impl ContextCore {
    fn new(handle: Owned<kind::Context>, devices: Vec<Device>) -> Arc<Self> {
        Arc::new(Self { handle, devices, cache: Mutex::default(), code: Mutex::default() })
    }

    /// The code cache, which lives for as long as this is held.
    pub(crate) fn code(&self) -> Arc<Cache> {
        revive(&self.code)
    }

    pub(crate) fn raw(&self) -> sys::cl_context {
        self.handle.raw()
    }

    /// Never empty, and all of one platform.
    pub(crate) fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// Whether the context's driver has the quirk, judged by its first device.
    pub(crate) fn has_quirk(&self, quirk: Quirk) -> bool {
        self.devices[0].has_quirk(quirk)
    }

    /// The version that says which calls exist for this context.
    pub(crate) fn version(&self) -> Version {
        self.devices.iter().map(Device::opencl_version).min().unwrap_or(Version::V1_2)
    }
}

impl Context {
    /// Makes a new context for devices of one platform.
    #[track_caller]
    pub fn new(devices: &[Device]) -> Result<Self> {
        let Some(first) = devices.first() else {
            return Err(Error::invalid("a context needs at least one device"));
        };
        for (index, device) in devices.iter().enumerate() {
            if device.platform() != first.platform() {
                return Err(Error::invalid(format!(
                    "{first} and {device} are of different platforms and cannot share a context; \
                     give each a queue of its own and use Queue::copy_from"
                )));
            }
            if devices[..index].contains(device) {
                return Err(Error::invalid(format!("{device} is listed twice for one context")));
            }
        }
        let handles: Vec<_> = devices.iter().map(Device::as_raw).collect();
        let properties = [sys::CL_CONTEXT_PLATFORM, first.platform().as_raw() as _, 0];
        // SAFETY: the devices are live, the count is theirs, and the properties end with 0.
        let handle = unsafe {
            let (count, no_data) = (handles.len() as u32, ptr::null_mut());
            sys::clCreateContext(properties.as_ptr(), count, handles.as_ptr(), None, no_data)
        }?;
        Ok(Self::from_core(&ContextCore::new(handle, devices.to_vec())))
    }

    /// The context that all ordinary queues of `device` share. It is made on first use, and
    /// released with the last object in it.
    #[track_caller]
    pub fn shared(device: &Device) -> Result<Self> {
        static SHARED: Mutex<Vec<Weak<ContextCore>>> = Mutex::new(Vec::new());
        let mut shared = lock(&SHARED);
        shared.retain(|core| core.strong_count() > 0);
        let mut live = shared.iter().filter_map(Weak::upgrade);
        if let Some(core) = live.find(|core| core.devices[0] == *device) {
            return Ok(Self::from_core(&core));
        }
        let context = Self::new(slice::from_ref(device))?;
        shared.push(Arc::downgrade(&context.core));
        Ok(context)
    }

    /// The devices.
    pub fn devices(&self) -> &[Device] {
        &self.core.devices
    }

    /// Returns the value of type `T` kept under `key`, calling `make` if there is none yet.
    ///
    /// This is how a library builds its programs once per context. Values are dropped with the
    /// last `Context` or `Queue`, so a value must hold neither. Failures are not kept, and `make`
    /// must not ask for its own key.
    #[track_caller]
    pub fn cached<K, T>(&self, key: K, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>>
    where
        K: Eq + Hash + Send + 'static,
        T: Send + Sync + 'static,
    {
        self.cache.get_or_make(key, make).at_caller()
    }

    /// The OpenCL handle, valid while this context lives.
    pub fn as_raw(&self) -> sys::cl_context {
        self.core.raw()
    }

    /// Drops this handle. If nothing else uses the context, reports the outcome of releasing it.
    #[track_caller]
    pub fn release(self) -> Result<()> {
        drop((self.cache, self.code));
        Ok(Arc::into_inner(self.core).map_or(Ok(()), |core| core.handle.release())?)
    }

    /// The context's one value of a private type.
    pub(crate) fn local<T: Send + Sync + 'static>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let Ok(value) = self.cache.get_or_make((), || Ok::<_, Infallible>(make()));
        value
    }

    /// Like [`cached`](Self::cached), for programs and facts about the devices. Any memory object
    /// keeps these values, so they must hold no memory object, `Queue` or `Context`.
    #[track_caller]
    pub(crate) fn cached_code<K, T>(
        &self,
        key: K,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>>
    where
        K: Eq + Hash + Send + 'static,
        T: Send + Sync + 'static,
    {
        self.code.get_or_make(key, make).at_caller()
    }

    pub(crate) fn core(&self) -> &Arc<ContextCore> {
        &self.core
    }

    pub(crate) fn from_core(core: &Arc<ContextCore>) -> Self {
        Self { cache: revive(&core.cache), code: core.code(), core: core.clone() }
    }
}

queryable!(Context, clGetContextInfo, |context| context.core.version());

queries! {
    impl[] Context {
        /// The driver's count of references, good only for finding leaks.
        pub reference_count: u32 = CL_CONTEXT_REFERENCE_COUNT;
        /// How many devices the context has.
        pub num_devices: u32 = CL_CONTEXT_NUM_DEVICES;
        /// The names and values that the context was made with, ending with 0.
        pub properties: Vec<isize> = CL_CONTEXT_PROPERTIES;
    }
}

impl AsRef<Self> for Context {
    fn as_ref(&self) -> &Self {
        self
    }
}

crate::interop::identified_by_handle!(Context);

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("devices", &self.devices()).finish_non_exhaustive()
    }
}
