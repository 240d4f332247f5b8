//! Devices and what they say about themselves.

mod capabilities;
mod facts;
mod identity;
mod partition;
mod queries;
mod quirks;
mod rocm;
mod speed;
mod timer;

use std::ffi::{CStr, c_char, c_void};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use capabilities::{
    AffinityDomain, AtomicCapabilities, DeviceEnqueueCapabilities, DeviceType,
    DotProductAcceleration, DotProductCapabilities, ExecutionCapabilities, FpConfig, LocalMemType,
    MemCacheType, PartitionScheme, QueueProperties, SvmCapabilities,
};
pub use facts::DeviceClass;
use facts::Facts;
pub(crate) use facts::Limits;
use partition::Part;
pub use partition::Partition;
pub(crate) use quirks::Quirk;
pub use timer::Timestamps;

use crate::info::{self, Describe, Handle, InfoEntry, InfoValue, Queryable, Version};
use crate::sys::{self, Failure, cl_device_id, cl_platform_id};
use crate::{Platform, Result};

/// A GPU, CPU or accelerator, or a part of one. Clones are cheap.
///
/// There is a getter for every query, named after it: `CL_DEVICE_LOCAL_MEM_SIZE` is
/// [`local_mem_size`](Self::local_mem_size). One that the device is too old for fails with
/// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported).
///
/// ```
/// use oclet::{Device, ResultExt};
///
/// let device = Device::best()?;
/// assert!(device.max_work_group_size()? >= 1);
/// println!("{device}; pipes: {}", device.pipe_support().maybe()?);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    handle: Handle,
    platform: Platform,
    id: DeviceId,
    facts: Facts,
    /// Set for a sub-device.
    part: Option<Part>,
}

/// The index of a platform and of a device on it, as clinfo numbers them. It prints as `1:0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeviceId {
    platform: usize,
    device: usize,
}

impl DeviceId {
    /// The position in [`Platform::all`].
    pub fn platform(self) -> usize {
        self.platform
    }

    /// The position in [`Platform::devices`].
    pub fn device(self) -> usize {
        self.device
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}:{}", self.platform, self.device))
    }
}

impl Device {
    /// Every device of every platform, in the order of their ids.
    ///
    /// A platform that cannot list its devices is left out; [`Platform::note`] says why.
    #[track_caller]
    pub fn all() -> Result<Vec<Self>> {
        Ok(Platform::all()?.iter().flat_map(Platform::devices).flatten().collect())
    }

    pub(crate) fn root(platform: &Platform, raw: cl_device_id, index: usize) -> Self {
        Self::new(platform, raw, DeviceId { platform: platform.index(), device: index }, None)
    }

    fn new(platform: &Platform, raw: cl_device_id, id: DeviceId, part: Option<Part>) -> Self {
        let handle = Handle(raw);
        let facts = Facts::read(handle, platform);
        Self(Arc::new(Inner { handle, platform: platform.clone(), id, facts, part }))
    }

    /// The platform that the device belongs to.
    pub fn platform(&self) -> &Platform {
        &self.0.platform
    }

    /// The device's numbers. A sub-device has those of the whole device.
    pub fn id(&self) -> DeviceId {
        self.0.id
    }

    /// What kind of hardware this is, for ranking.
    pub fn class(&self) -> DeviceClass {
        self.0.facts.class
    }

    /// The [vendor key](Platform::vendor_key) of the device's platform.
    pub fn vendor_key(&self) -> &'static str {
        self.platform().vendor_key()
    }

    /// The version in the device's version string, which decides what may be called.
    pub fn opencl_version(&self) -> Version {
        self.0.facts.version
    }

    /// Whether the device lists this extension, in any letter case.
    pub fn has_extension(&self, name: &str) -> bool {
        info::lists(&self.0.facts.extensions, name)
    }

    /// Whether kernels can launch kernels, by [`Self::device_enqueue_capabilities`].
    #[track_caller]
    pub fn device_enqueue_support(&self) -> Result<bool> {
        Ok(self.device_enqueue_capabilities()?.contains(DeviceEnqueueCapabilities::SUPPORTED))
    }

    /// Every device query with its outcome. One that fails does not spoil the others.
    pub fn report(&self) -> Vec<InfoEntry> {
        self.ask_everything()
    }

    /// Borrows the handle. That of a sub-device is valid while this value or a clone lives.
    pub fn as_raw(&self) -> cl_device_id {
        self.0.handle.0
    }

    /// The name as it is printed and selected: trimmed, with control characters replaced.
    pub(crate) fn label(&self) -> &str {
        &self.0.facts.name
    }

    pub(crate) fn is_part(&self) -> bool {
        self.0.part.is_some()
    }

    #[inline]
    pub(crate) fn has_quirk(&self, quirk: Quirk) -> bool {
        self.0.facts.quirks.contains(quirk)
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.facts.limits
    }

    /// Refuses `feature` unless both the device and its platform have this version.
    #[track_caller]
    pub(crate) fn require(&self, version: Version, feature: &str) -> Result<()> {
        info::require(version, feature, self.opencl_version(), self)?;
        self.platform().require(version, feature)
    }

    #[track_caller]
    fn name_of_platform(&self, raw: cl_platform_id) -> Result<String> {
        Platform::from_raw(raw)?.name()
    }

    /// Copies the strings of an answer that the specification gives as `const char *[]`.
    fn read_c_strings(&self, pointers: Vec<*mut c_char>) -> Result<Vec<String>> {
        let pointers = pointers.into_iter().filter(|pointer| !pointer.is_null());
        // SAFETY: the table passes only the driver's own terminated strings, which outlive the call.
        let strings = pointers.map(|pointer| unsafe { CStr::from_ptr(pointer) });
        Ok(strings.map(|text| text.to_string_lossy().trim().to_owned()).collect())
    }
}

impl Queryable for Device {
    unsafe fn raw_info(
        &self,
        name: u32,
        size: usize,
        value: *mut c_void,
        size_ret: *mut usize,
    ) -> Result<(), Failure> {
        // SAFETY: the handle is valid, and the caller vouches for the pointers.
        unsafe { sys::clGetDeviceInfo(self.as_raw(), name, size, value, size_ret) }
    }

    fn info_version(&self) -> Version {
        self.opencl_version()
    }

    fn info_extension(&self, name: &str) -> bool {
        self.has_extension(name)
    }
}

impl Describe for Device {
    fn describe(&self) -> InfoValue {
        InfoValue::Text(self.to_string())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.0.handle == other.0.handle
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.handle.hash(state);
    }
}

/// The name and the id: `NVIDIA H200 (1:0)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = if self.0.part.is_some() { "part of " } else { "" };
        f.pad(&format!("{} ({part}{})", self.label(), self.id()))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&format_args!("{self}")).finish()
    }
}
