//! Platforms: one for each installed driver.

use std::ffi::{CString, c_void};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::info::{
    Handle, InfoEntry, NameVersion, Queryable, Version, list_handles, lists, printable, queries,
    require,
};
use crate::sys::{self, Failure, cl_platform_id};
use crate::{Device, Error, ErrorKind, Result};

/// Held during enumeration: PoCL loses devices when threads make the first one together.
static DISCOVERY: Mutex<()> = Mutex::new(());

/// Words in a platform's vendor or name, and the key that each gives. The first match wins.
const VENDOR_KEYS: [(&str, &str); 10] = [
    ("pocl", "pocl"),
    ("portable computing language", "pocl"),
    ("mesa", "mesa"),
    ("rusticl", "mesa"),
    ("clover", "mesa"),
    ("nvidia", "nvidia"),
    ("advanced micro devices", "amd"),
    ("amd", "amd"),
    ("intel", "intel"),
    ("apple", "apple"),
];

/// An installed OpenCL driver. Clones are cheap.
///
/// ```
/// for platform in oclet::Platform::all()? {
///     println!("{} by {}", platform.name()?, platform.vendor()?);
///     for device in platform.devices()? {
///         println!("  {device}: {} bytes", device.global_mem_size()?);
///     }
/// }
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Platform(Arc<Inner>);

struct Inner {
    handle: Handle,
    index: usize,
    name: String,
    vendor_key: &'static str,
    version: Version,
    extensions: String,
    devices: OnceLock<Vec<Device>>,
}

impl Platform {
    /// Every platform, in the order that clinfo numbers them.
    ///
    /// Fails with [`ErrorKind::NoDriver`] if there is no loader or no platform.
    #[track_caller]
    pub fn all() -> Result<Vec<Self>> {
        static PLATFORMS: OnceLock<Vec<Platform>> = OnceLock::new();
        let _turn = DISCOVERY.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(platforms) = PLATFORMS.get() {
            return Ok(platforms.clone());
        }
        // SAFETY: `list_handles` passes room for `room` handles or null, and a writable count.
        let call = |room, handles, count| unsafe { sys::clGetPlatformIDs(room, handles, count) };
        let handles = match sys::keeping_lists(|| list_handles("clGetPlatformIDs", call)) {
            Err(error) if error.status() == Some(sys::CL_PLATFORM_NOT_FOUND_KHR.into()) => vec![],
            listed => listed?,
        };
        if handles.is_empty() {
            return Err(no_driver());
        }
        let platforms = handles.into_iter().enumerate().map(|(index, raw)| Self::new(raw, index));
        Ok(PLATFORMS.get_or_init(|| platforms.collect()).clone())
    }

    /// A platform that fails its queries is still listed, so that the others keep their numbers.
    fn new(raw: cl_platform_id, index: usize) -> Self {
        let text = |name| {
            // SAFETY: the loader gave the handle, and `get` passes valid pointers.
            let call = |size, to, ret| unsafe { sys::clGetPlatformInfo(raw, name, size, to, ret) };
            crate::info::insist::<String>(call).unwrap_or_default()
        };
        let name = printable(&text(sys::CL_PLATFORM_NAME));
        let maker = format!("{} {name}", text(sys::CL_PLATFORM_VENDOR)).to_lowercase();
        let known = VENDOR_KEYS.iter().find(|(word, _)| maker.contains(word));
        let version = Version::from_description(&text(sys::CL_PLATFORM_VERSION));
        Self(Arc::new(Inner {
            handle: Handle(raw),
            index,
            name,
            vendor_key: known.map_or("other", |(_, key)| key),
            version: version.unwrap_or(Version::V1_0),
            extensions: text(sys::CL_PLATFORM_EXTENSIONS),
            devices: OnceLock::new(),
        }))
    }

    /// The platform's devices, in the order that clinfo numbers them. There may be none.
    #[track_caller]
    pub fn devices(&self) -> Result<Vec<Device>> {
        let _turn = DISCOVERY.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(devices) = self.0.devices.get() {
            return Ok(devices.clone());
        }
        // SAFETY: `list_handles` passes room for `room` handles or null, and a writable count.
        let call = |room, handles, count| unsafe {
            sys::clGetDeviceIDs(self.as_raw(), sys::CL_DEVICE_TYPE_ALL, room, handles, count)
        };
        let handles = match list_handles("clGetDeviceIDs", call) {
            Err(error) if error.status() == Some(sys::CL_DEVICE_NOT_FOUND.into()) => vec![],
            listed => listed?,
        };
        // Devices point back at their platform. Both live as long as the process, as in the driver.
        let devices = handles.into_iter().enumerate();
        let devices = devices.map(|(index, raw)| Device::root(self, raw, index)).collect();
        Ok(self.0.devices.get_or_init(|| devices).clone())
    }

    /// Why the platform offers no device, if so: `platform 2 (Clover) has no devices`.
    pub fn note(&self) -> Option<String> {
        let problem = match self.devices() {
            Ok(devices) if !devices.is_empty() => return None,
            Ok(_) => "has no devices".to_owned(),
            Err(error) => format!("cannot list its devices: {error:#}"),
        };
        Some(format!("platform {} ({self}) {problem}", self.index()))
    }

    /// The platform's position in [`Platform::all`].
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// `nvidia`, `amd`, `intel`, `apple`, `pocl`, `mesa`, or else `other`.
    pub fn vendor_key(&self) -> &'static str {
        self.0.vendor_key
    }

    /// The version in the platform's version string, which decides what may be called.
    pub fn opencl_version(&self) -> Version {
        self.0.version
    }

    /// Whether the platform lists this extension, in any letter case.
    pub fn has_extension(&self, name: &str) -> bool {
        lists(&self.0.extensions, name)
    }

    /// Every platform query with its outcome. One that fails does not spoil the others.
    pub fn report(&self) -> Vec<InfoEntry> {
        self.ask_everything()
    }

    /// Lets the driver free its compiler. The next build loads it again.
    #[track_caller]
    pub fn unload_compiler(&self) -> Result<()> {
        self.require(Version::V1_2, "unloading the compiler")?;
        // SAFETY: the handle is valid, and the platform has the function.
        Ok(unsafe { sys::clUnloadPlatformCompiler(self.as_raw()) }?)
    }

    /// The address of an extension's function on this platform, if it has one of that name.
    ///
    /// Drivers return addresses for functions that their devices cannot run, so check
    /// [`Device::has_extension`] before you cast the address to an `extern "system" fn`.
    #[track_caller]
    pub fn extension_function(&self, name: &str) -> Result<Option<NonNull<c_void>>> {
        self.require(Version::V1_2, "looking up extension functions")?;
        let Ok(name) = CString::new(name) else {
            return Err(Error::invalid(format!("the function name {name:?} holds a NUL")));
        };
        // SAFETY: the handle is valid, the name is terminated, and the platform has the function.
        let address =
            unsafe { sys::clGetExtensionFunctionAddressForPlatform(self.as_raw(), name.as_ptr()) }?;
        Ok(NonNull::new(address))
    }

    /// The handle, which is valid for the life of the process.
    pub fn as_raw(&self) -> cl_platform_id {
        self.0.handle.0
    }

    /// The platform that has this handle.
    ///
    /// The handle is only compared with the loader's list, and platforms have no owner, so this
    /// is safe.
    #[track_caller]
    pub fn from_raw(raw: cl_platform_id) -> Result<Self> {
        match Self::all()?.into_iter().find(|platform| platform.as_raw() == raw) {
            Some(platform) => Ok(platform),
            None => Err(Error::invalid(format!("{raw:?} is not a platform of the OpenCL loader"))),
        }
    }

    #[track_caller]
    pub(crate) fn require(&self, version: Version, feature: &str) -> Result<()> {
        require(version, feature, self.opencl_version(), format_args!("the platform {self}"))
    }
}

queries! {
    impl[] Platform, report = ask_everything {
        /// The name of the platform.
        pub name: String = CL_PLATFORM_NAME;
        /// Who made the driver.
        pub vendor: String = CL_PLATFORM_VENDOR;
        /// The OpenCL version, followed by the vendor's own words. See [`Self::opencl_version`].
        pub version: String = CL_PLATFORM_VERSION;
        /// The OpenCL version as a number.
        pub numeric_version: Version = CL_PLATFORM_NUMERIC_VERSION, since(V3_0);
        /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
        pub profile: String = CL_PLATFORM_PROFILE;
        /// The extensions, separated by spaces. See [`Self::has_extension`].
        pub extensions: String = CL_PLATFORM_EXTENSIONS;
        /// The extensions and their versions.
        pub extensions_with_version: Vec<NameVersion> = CL_PLATFORM_EXTENSIONS_WITH_VERSION,
            since(V3_0);
        /// The step of [`Device::host_timer`], or 0 if there is no such timer.
        pub host_timer_resolution: u64 = CL_PLATFORM_HOST_TIMER_RESOLUTION,
            since(V2_1), unit(Nanoseconds);
        /// The suffix by which the loader routes this vendor's extension functions.
        pub icd_suffix: String = CL_PLATFORM_ICD_SUFFIX_KHR, extension("cl_khr_icd");
    }
}

impl Queryable for Platform {
    unsafe fn raw_info(
        &self,
        name: u32,
        size: usize,
        value: *mut c_void,
        size_ret: *mut usize,
    ) -> Result<(), Failure> {
        // SAFETY: the handle is valid, and the caller vouches for the pointers.
        unsafe { sys::clGetPlatformInfo(self.as_raw(), name, size, value, size_ret) }
    }

    fn info_version(&self) -> Version {
        self.opencl_version()
    }

    fn info_extension(&self, name: &str) -> bool {
        self.has_extension(name)
    }
}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        self.0.handle == other.0.handle
    }
}

impl Eq for Platform {}

impl Hash for Platform {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.handle.hash(state);
    }
}

/// The name, with control characters replaced.
impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.name)
    }
}

impl fmt::Debug for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Platform")
            .field("index", &self.0.index)
            .field("name", &self.0.name)
            .finish()
    }
}

#[track_caller]
fn no_driver() -> Error {
    let mut message = "the OpenCL loader found no driver".to_owned();
    let variables = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"];
    let set = variables.map(|name| Some(format!("{name}={:?}", std::env::var_os(name)?)));
    let set: Vec<_> = set.into_iter().flatten().collect();
    if !set.is_empty() {
        message += &format!(" with {}", set.join(" and "));
    } else if cfg!(target_os = "linux") {
        message += " in /etc/OpenCL/vendors";
    }
    message += "; install your GPU's driver";
    if cfg!(target_os = "linux") {
        message += ", or on Debian and Ubuntu run `apt install pocl-opencl-icd` to use the CPU";
    }
    Error::new(ErrorKind::NoDriver, message + "; `oclet doctor` tells more")
        .with_call("clGetPlatformIDs", Some(sys::CL_PLATFORM_NOT_FOUND_KHR.into()))
}
