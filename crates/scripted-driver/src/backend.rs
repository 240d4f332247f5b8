//! PoCL, and the platforms that we show in its place.
//!
//! The first word of every OpenCL object points to the table that the loader calls through. We point
//! that word of PoCL's objects at our table, so their handles need no translation.

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use libloading::Library;
use opencl_sys::*;

use crate::call::{Call, store};
use crate::remote::{POCL_ICD, first_script};
use crate::table::{FIRST_SLOT_OF_2_0, FUNCTIONS, Function, MOST_ARGUMENTS, SLOTS};

pub(crate) static BACKEND: LazyLock<Backend> = LazyLock::new(Backend::open);

pub(crate) struct Backend {
    ours: &'static [usize; SLOTS],
    theirs: &'static [usize; SLOTS],
    real_platform: usize,
    devices: Vec<usize>,
    /// Each platform's handle, and the devices that it lists.
    platforms: Vec<(usize, Vec<usize>)>,
}

type ListPlatforms = unsafe extern "system" fn(u32, *mut usize, *mut u32) -> i32;

impl Backend {
    fn open() -> Self {
        let script = first_script();
        let ours = Box::leak(Box::new([0; SLOTS]));
        let end = if script.lacks_later_entries { FIRST_SLOT_OF_2_0 } else { SLOTS };
        for function in FUNCTIONS.iter().filter(|function| function.slot < end) {
            ours[function.slot] = (function.entry)();
        }

        let name = std::fs::read_to_string(POCL_ICD).expect("PoCL is installed");
        let mut real_platform = 0;
        // SAFETY: these are the steps of the `cl_khr_icd` extension, and the library stays open.
        let theirs = unsafe {
            let library = Box::leak(Box::new(Library::new(name.trim()).expect("PoCL loads")));
            type Find = unsafe extern "system" fn(*const c_char) -> Option<ListPlatforms>;
            let find = library.get::<Find>("clGetExtensionFunctionAddress").unwrap();
            let list = find(c"clIcdGetPlatformIDsKHR".as_ptr()).unwrap();
            assert_eq!(list(1, &mut real_platform, std::ptr::null_mut()), CL_SUCCESS);
            *(real_platform as *const &[usize; SLOTS])
        };
        let mut backend = Self { ours, theirs, real_platform, devices: vec![], platforms: vec![] };

        let (mut devices, mut count) = ([0usize; 8], 0u32);
        let (list, count_at) = (devices.as_mut_ptr() as usize, &raw mut count as usize);
        let arguments = [real_platform, CL_DEVICE_TYPE_ALL as usize, devices.len(), list, count_at];
        // SAFETY: the list has the room that is stated, and is filled with PoCL's devices.
        unsafe {
            backend.call("clGetDeviceIDs", &arguments);
            backend.devices = devices[..count as usize].to_vec();
            backend.devices.iter().for_each(|&device| backend.claim(device));
        }
        for indices in script.platforms.iter().map(|listed| script.visible(listed)) {
            let handle = Box::into_raw(Box::new(backend.ours)) as usize;
            backend.platforms.push((handle, indices.iter().map(|&index| devices[index]).collect()));
        }
        backend
    }

    /// Routes the loader's calls on an object to us.
    ///
    /// # Safety
    ///
    /// `object` is a live object of PoCL's.
    pub(crate) unsafe fn claim(&self, object: usize) {
        // SAFETY: its first word is the table, which PoCL itself never reads.
        unsafe { store(object, self.ours) };
    }

    /// Which of our platforms or of PoCL's devices a call is about.
    ///
    /// # Safety
    ///
    /// The arguments are valid for the function.
    pub(crate) unsafe fn subject(&self, call: Call) -> Option<usize> {
        let handle = match call.name {
            // SAFETY: this is a list of at least one device.
            "clCreateContext" => unsafe { *(call.arguments[2] as *const usize) },
            _ => call.arguments[0],
        };
        self.platform_index(handle).or(self.devices.iter().position(|&device| device == handle))
    }

    fn platform_index(&self, handle: usize) -> Option<usize> {
        self.platforms.iter().position(|(platform, _)| *platform == handle)
    }

    /// Makes a call on PoCL, with its platform in place of ours.
    ///
    /// # Safety
    ///
    /// The arguments are valid for the function.
    pub(crate) unsafe fn forward(&self, call: Call) -> usize {
        let mut arguments = call.arguments.to_vec();
        let platform = self.platform_index(arguments[0]);
        // SAFETY: the caller's promise, and each arm reads the arguments of its own function.
        unsafe {
            if let Some(index) = platform {
                if call.name == "clGetDeviceIDs" {
                    return list(&self.platforms[index].1, call, CL_DEVICE_NOT_FOUND);
                }
                arguments[0] = self.real_platform;
            } else if call.name == "clCreateContext" {
                // The properties only name the platform, and PoCL has no other.
                arguments[0] = 0;
            } else if call.query() == Some(CL_DEVICE_PLATFORM)
                && let Some((platform, _)) =
                    self.platforms.iter().find(|(_, devices)| devices.contains(&arguments[0]))
            {
                return call.answer(&platform.to_ne_bytes());
            }
            self.call(call.name, &arguments)
        }
    }

    /// Makes a call on PoCL as it stands.
    ///
    /// # Safety
    ///
    /// The arguments are valid for the function.
    pub(crate) unsafe fn call(&self, name: &str, arguments: &[usize]) -> usize {
        type W = usize;
        type Widest = unsafe extern "system" fn(W, W, W, W, W, W, W, W, W, W, W, W, W, W) -> W;
        let mut words = [0; MOST_ARGUMENTS];
        words[..arguments.len()].copy_from_slice(arguments);
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = words;
        // SAFETY: the slot holds that function, and a C function ignores further arguments.
        unsafe {
            let function: Option<Widest> = std::mem::transmute(self.theirs[function(name).slot]);
            function.expect("PoCL has the function")(a, b, c, d, e, f, g, h, i, j, k, l, m, n)
        }
    }
}

fn function(name: &str) -> &'static Function {
    FUNCTIONS.iter().find(|function| function.name == name).expect("it is in the table")
}

/// Answers a call that ends with the room in a list, the list and where to put the count.
///
/// # Safety
///
/// Those three arguments are valid.
unsafe fn list(handles: &[usize], call: Call, if_empty: i32) -> usize {
    if handles.is_empty() {
        return if_empty as usize;
    }
    let (room, list) = (call.last(3) as u32 as usize, call.last(2) as *mut usize);
    // SAFETY: no more is written than there is room for.
    unsafe {
        if !list.is_null() {
            list.copy_from(handles.as_ptr(), handles.len().min(room));
        }
        store(call.last(1), handles.len() as u32);
    }
    CL_SUCCESS as usize
}

extern "system" fn list_platforms(room: usize, platforms: usize, count: usize) -> usize {
    let handles: Vec<_> = BACKEND.platforms.iter().map(|(handle, _)| *handle).collect();
    let call = Call { name: "clIcdGetPlatformIDsKHR", arguments: &[room, platforms, count] };
    // SAFETY: the loader passes valid arguments.
    unsafe { list(&handles, call, CL_PLATFORM_NOT_FOUND_KHR) }
}

/// How a loader finds the driver.
///
/// # Safety
///
/// `name` is a terminated string.
#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> usize {
    // SAFETY: the caller's promise.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"clIcdGetPlatformIDsKHR" => list_platforms as *const () as usize,
        b"clGetPlatformInfo" => (function("clGetPlatformInfo").entry)(),
        _ => 0,
    }
}
