//! Keeps the loader from damaging the environment.
//!
//! Khronos's loader, which NVIDIA ships, splits its lists of libraries inside the environment's own
//! strings. A child process would then find only the first driver, and silently run on it.

use std::ffi::{CStr, c_char};

const LISTS: [&CStr; 2] = [c"OCL_ICD_FILENAMES", c"OPENCL_LAYERS"];

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *mut c_char;
}

/// Runs the call in which the loader looks for drivers, and mends the lists afterwards.
pub(crate) fn keeping_lists<T>(call: impl FnOnce() -> T) -> T {
    // SAFETY: the names end with NUL. Whoever changes the environment promises that nobody reads it.
    let find = || LISTS.map(|name| unsafe { getenv(name.as_ptr()) });
    let before = find();
    // SAFETY: a value is null or a string.
    let copies =
        before.map(|list| (!list.is_null()).then(|| unsafe { CStr::from_ptr(list) }.to_owned()));
    let outcome = call();
    for ((list, now), copy) in before.into_iter().zip(find()).zip(copies) {
        if let Some(copy) = copy.filter(|_| list == now) {
            // SAFETY: this is still the string that was copied.
            unsafe { mend(list, &copy) };
        }
    }
    outcome
}

/// Puts back the separators that have become NUL. That is safe among threads, as `setenv` is not.
///
/// # Safety
///
/// `list` has as many bytes as `original`, and is writable if it has been changed.
unsafe fn mend(list: *mut c_char, original: &CStr) {
    for (index, &byte) in original.to_bytes().iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe {
            if list.add(index).read() == 0 {
                list.add(index).write(byte as c_char);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_list_that_was_cut_is_whole_again() {
        let mut list = *b"libpocl.so\0libnvidia.so\0c.so\0";
        let original = c"libpocl.so:libnvidia.so:c.so";
        // SAFETY: the two have one length.
        unsafe { super::mend(list.as_mut_ptr().cast(), original) };
        assert_eq!(list, original.to_bytes_with_nul());
    }
}
