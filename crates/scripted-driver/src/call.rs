//! One call, and where OpenCL's conventions put its parts.

use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS};

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub name: &'static str,
    /// Of a 32-bit argument, only the low half of the word means anything.
    pub arguments: &'a [usize],
}

impl Call<'_> {
    pub(crate) fn is(self, prefix: &str) -> bool {
        self.name.starts_with(prefix)
    }

    /// The argument at this place from the end. The last is 1.
    pub(crate) fn last(self, place: usize) -> usize {
        self.arguments[self.arguments.len() - place]
    }

    /// Whether it returns a new object.
    pub(crate) fn creates(self) -> bool {
        let fills_a_list = matches!(self.name, "clCreateSubDevices" | "clCreateKernelsInProgram");
        (self.is("clCreate") && !fills_a_list) || self.is("clLink") || self.is("clClone")
    }

    /// Where it puts its event, or null.
    pub(crate) fn event(self) -> *mut usize {
        let place = if self.is("clEnqueueMap") { 2 } else { 1 };
        (if self.is("clEnqueue") { self.last(place) } else { 0 }) as *mut usize
    }

    /// The list of words in argument `list`, whose length is in argument `count`. Null is empty.
    ///
    /// # Safety
    ///
    /// Those arguments are such a list and its 32-bit length.
    pub(crate) unsafe fn list(self, list: usize, count: usize) -> Vec<usize> {
        // SAFETY: the caller's promise.
        unsafe { handles(self.arguments[list], self.arguments[count]) }
    }

    /// The events that it waits for.
    ///
    /// # Safety
    ///
    /// It is an enqueue with valid arguments.
    pub(crate) unsafe fn waits(self) -> Vec<usize> {
        let place = if self.is("clEnqueueMap") { 3 } else { 2 };
        // SAFETY: the caller's promise.
        unsafe { handles(self.last(place), self.last(place + 1)) }
    }

    /// Whether this result tells of success, for a call that returns no new object.
    pub(crate) fn has_succeeded(self, result: usize) -> bool {
        if self.is("clEnqueueMap") { result != 0 } else { result as i32 == CL_SUCCESS }
    }

    /// What it asks, if it is a `clGet*Info` call.
    pub(crate) fn query(self) -> Option<u32> {
        let place = if self.name == "clGetKernelSubGroupInfo" { 6 } else { 4 };
        (self.is("clGet") && self.name.ends_with("Info")).then(|| self.last(place) as u32)
    }

    /// The result of ending the call with `code` and nothing else.
    ///
    /// # Safety
    ///
    /// The arguments are valid for the function.
    pub(crate) unsafe fn end_with(self, code: i32) -> usize {
        if self.creates() || self.is("clEnqueueMap") {
            // SAFETY: the last argument of these is null or takes the code.
            unsafe { store(self.last(1), code) };
            0
        } else if self.is("clSVM") || self.is("clGetExtensionFunctionAddress") {
            0
        } else {
            code as usize
        }
    }

    /// The result of answering a query with these bytes.
    ///
    /// # Safety
    ///
    /// This is a `clGet*Info` call with valid arguments.
    pub(crate) unsafe fn answer(self, bytes: &[u8]) -> usize {
        let (room, value) = (self.last(3), self.last(2) as *mut u8);
        if !value.is_null() {
            if room < bytes.len() {
                return CL_INVALID_VALUE as usize;
            }
            // SAFETY: there is room.
            unsafe { value.copy_from(bytes.as_ptr(), bytes.len()) };
        }
        // SAFETY: the last argument is null or takes the size.
        unsafe { store(self.last(1), bytes.len()) };
        CL_SUCCESS as usize
    }
}

/// Writes an out-parameter, unless the caller passed null.
///
/// # Safety
///
/// `address` is 0 or has room for a `T`.
pub(crate) unsafe fn store<T>(address: usize, value: T) {
    if address != 0 {
        // SAFETY: the caller's promise.
        unsafe { (address as *mut T).write(value) };
    }
}

/// # Safety
///
/// `list` is null or holds `count` handles, where `count` is a 32-bit argument.
pub(crate) unsafe fn handles(list: usize, count: usize) -> Vec<usize> {
    if list == 0 {
        return Vec::new();
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(list as *const usize, count as u32 as usize) }.to_vec()
}
