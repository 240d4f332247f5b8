//! OpenCL's rules for mapped buffers, which PoCL does not check.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use opencl_sys::*;

use crate::call::Call;
use crate::intercept::offend;

static BUFFERS: Mutex<Buffers> =
    Mutex::new(Buffers { mappings: Vec::new(), parents: BTreeMap::new(), bound: BTreeMap::new() });

struct Buffers {
    mappings: Vec<Mapping>,
    /// The buffer of each sub-buffer.
    parents: BTreeMap<usize, usize>,
    /// For each kernel, the values of those arguments that have the size of a handle.
    bound: BTreeMap<usize, BTreeMap<u32, usize>>,
}

struct Mapping {
    buffer: usize,
    range: Range<usize>,
    address: usize,
    writes: bool,
}

/// # Safety
///
/// The arguments are valid for the function.
pub(super) unsafe fn follow(
    call: Call,
    refuses_touching: bool,
    proceed: impl Fn(Call) -> usize,
) -> usize {
    let (arguments, buffers) = (call.arguments, || BUFFERS.lock().unwrap());
    if call.name == "clEnqueueMapBuffer" {
        let (buffer, writes) = (arguments[1], arguments[3] as u64 != CL_MAP_READ);
        let range = arguments[4]..arguments[4] + arguments[5];
        let touches = |other: &Mapping| {
            other.buffer == buffer
                && range.start < other.range.end
                && range.end >= other.range.start
        };
        if refuses_touching && writes && buffers().mappings.iter().any(touches) {
            // SAFETY: the caller's promise.
            return unsafe { call.end_with(CL_INVALID_OPERATION) };
        }
        let address = proceed(call);
        buffers().mappings.extend((address != 0).then_some(Mapping {
            buffer,
            range,
            address,
            writes,
        }));
        return address;
    }
    let result = proceed(call);
    let mut buffers = buffers();
    if call.creates() {
        buffers.forget(result);
    }
    match call.name {
        "clCreateSubBuffer" => drop(buffers.parents.insert(result, arguments[0])),
        "clEnqueueUnmapMemObject" => {
            let is_it = |it: &Mapping| (it.buffer, it.address) == (arguments[1], arguments[2]);
            if let Some(index) = buffers.mappings.iter().position(is_it) {
                buffers.mappings.remove(index);
            }
        }
        "clSetKernelArg" if arguments[2] == size_of::<usize>() && arguments[3] != 0 => {
            // SAFETY: the value has the size that is stated.
            let value = unsafe { (arguments[3] as *const usize).read_unaligned() };
            buffers.bound.entry(arguments[0]).or_default().insert(arguments[1] as u32, value);
        }
        // Which of its buffers a kernel writes is not known.
        "clEnqueueNDRangeKernel" => {
            let values = buffers.bound.get(&arguments[1]).into_iter().flatten();
            values.for_each(|(_, &value)| buffers.judge(call, value, false));
        }
        "clEnqueueCopyBuffer" | "clEnqueueCopyBufferRect" => {
            buffers.judge(call, arguments[1], false);
            buffers.judge(call, arguments[2], true);
        }
        _ if call.is("clEnqueueReadBuffer") => buffers.judge(call, arguments[1], false),
        _ if call.is("clEnqueueWriteBuffer") || call.is("clEnqueueFillBuffer") => {
            buffers.judge(call, arguments[1], true);
        }
        _ => {}
    }
    result
}

impl Buffers {
    /// A new object may have the handle of one that has been freed.
    fn forget(&mut self, handle: usize) {
        self.mappings.retain(|mapping| mapping.buffer != handle);
        self.parents.remove(&handle);
        self.bound.remove(&handle);
    }

    fn judge(&self, call: Call, buffer: usize, writes: bool) {
        let whole = |buffer| *self.parents.get(&buffer).unwrap_or(&buffer);
        if self.mappings.iter().any(|it| whole(it.buffer) == whole(buffer) && (writes || it.writes))
        {
            offend(format!("{} used a buffer that is mapped", call.name));
        }
    }
}
