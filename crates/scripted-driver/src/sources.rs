//! Keeps a copy of each program that is built, for other compilers to try.

use std::ffi::CStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use opencl_sys::CL_PROGRAM_SOURCE;

use crate::backend::BACKEND;
use crate::call::Call;

/// Names the folder for the copies. Each starts with a comment that holds its build options.
const VARIABLE: &str = "OCLET_TEST_SOURCES";

/// # Safety
///
/// The arguments are valid for the function.
pub(crate) unsafe fn keep(call: Call) {
    let ("clBuildProgram", Some(folder)) = (call.name, std::env::var_os(VARIABLE)) else { return };
    let (program, options) = (call.arguments[0], call.arguments[3] as *const std::ffi::c_char);
    // SAFETY: the program is live, the answer has the room that is stated, and oclet always passes
    // terminated options.
    let (source, options) = unsafe {
        let ask = |room: usize, answer: usize, size: usize| {
            let arguments = [program, CL_PROGRAM_SOURCE as usize, room, answer, size];
            BACKEND.call("clGetProgramInfo", &arguments)
        };
        let mut size = 0usize;
        ask(0, 0, &raw mut size as usize);
        let mut source = vec![0u8; size];
        ask(size, source.as_mut_ptr() as usize, 0);
        (source, CStr::from_ptr(options).to_bytes())
    };
    let text = [b"// ", options, b"\n", source.strip_suffix(b"\0").unwrap_or(&source)].concat();
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    std::fs::write(Path::new(&folder).join(format!("{:016x}.cl", hasher.finish())), text).unwrap();
}
