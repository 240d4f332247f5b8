//! OpenCL without oclet, to play the other library.

use std::ffi::c_void;
use std::sync::LazyLock;

use libloading::Library;

/// Any OpenCL object.
pub type Handle = *mut c_void;

pub static LOADER: LazyLock<Library> = LazyLock::new(|| {
    let names =
        ["libOpenCL.so.1", "OpenCL.dll", "/System/Library/Frameworks/OpenCL.framework/OpenCL"];
    // SAFETY: this is the loader that oclet itself opens.
    names.into_iter().find_map(|name| unsafe { Library::new(name) }.ok()).expect("an OpenCL loader")
});

/// Calls a function of the loader: `call!(clFlush(queue => Handle) -> i32)`. Use it inside an
/// `unsafe` block.
macro_rules! call {
    ($name:ident($($value:expr => $type:ty),* $(,)?) -> $result:ty) => {{
        type Function = unsafe extern "system" fn($($type),*) -> $result;
        $crate::plain_opencl::LOADER.get::<Function>(stringify!($name)).unwrap()($($value),*)
    }};
}
pub(crate) use call;
