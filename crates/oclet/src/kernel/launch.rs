//! Sets the arguments and enqueues the kernel.

use std::{fmt, ptr};

use super::argument::{Argument, Value};
use super::check::{Data, Offer};
use super::geometry::GroupLimits;
use super::range::Extent;
use super::stand_in::StandIn;
use super::{Kernel, KernelArgs, NdRange, suggestion};
use crate::memory::{Allocation, Span};
use crate::queue::{Command, CommandKind, enqueue};
use crate::sync::lock;
use crate::sys::{self, Failure};
use crate::{AddressSpace, Element, Error, Event, ParameterKind, Queue, Result, ResultExt, Svm};

/// A kernel with its arguments. Nothing happens until it is launched.
#[must_use = "a call does nothing until it is launched"]
pub struct Call<'k, A> {
    pub(super) kernel: &'k Kernel,
    arguments: A,
    reached: Vec<Reached<'k>>,
}

/// Shared memory that the kernel finds through pointers, and whether it may write to it.
type Reached<'a> = (&'a Allocation, bool);

impl<'k, A: KernelArgs> Call<'k, A> {
    pub(super) fn new(kernel: &'k Kernel, arguments: A) -> Self {
        Self { kernel, arguments, reached: Vec::new() }
    }

    /// Lets the kernel read an array that is not among its arguments, through stored pointers.
    pub fn reading<T: Element>(mut self, array: &'k Svm<T>) -> Self {
        self.reached.extend(array.allocation().map(|allocation| (allocation, false)));
        self
    }

    /// Like [`reading`](Self::reading), and lets the kernel write to the array too.
    pub fn writing<T: Element>(mut self, array: &'k mut Svm<T>) -> Self {
        self.reached.extend(Svm::allocation(array).map(|allocation| (allocation, true)));
        self
    }

    /// The local size that the driver would choose for this call, which is not launched.
    ///
    /// It needs OpenCL 3.1 or `cl_khr_suggested_local_work_size`.
    ///
    /// # Safety
    ///
    /// If the signature [is not checked](crate::Signature::is_checked), each argument is of the
    /// kind that the kernel takes.
    #[track_caller]
    pub unsafe fn suggested_local_size(
        &self,
        queue: &Queue,
        range: impl Into<NdRange>,
    ) -> Result<Extent> {
        let Self { kernel, arguments, reached } = self;
        let launch = Launch { kernel, queue, range: range.into(), reached, wants_event: false };
        // SAFETY: the caller's promise.
        let outcome = arguments.with_arguments(|arguments| unsafe { launch.suggest(arguments) });
        outcome.map_err(|error| error.with_details(kernel.name())).at_caller()
    }

    /// Checks the arguments and the range, and enqueues the kernel. It does not wait.
    ///
    /// The kernel runs after the earlier commands that use the same memory, on whatever queue.
    ///
    /// # Safety
    ///
    /// With these arguments and this range the kernel has no undefined behaviour. It stays within
    /// its arrays, writes only to those passed by `&mut`, has no data races, and brings all
    /// work-items of a group to each barrier. If the signature [is not
    /// checked](crate::Signature::is_checked), each argument is also of the kind that it takes.
    #[inline]
    #[track_caller]
    pub unsafe fn launch(self, queue: &Queue, range: impl Into<NdRange>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.submit(queue, range.into(), false) }.map(drop)
    }

    /// Like [`launch`](Self::launch), with a range that `range` makes from the length of an array
    /// among the arguments. `parameter` is that array's name in the kernel's source.
    ///
    /// The call holds the borrow of an array that it writes, so `launch` cannot be given `y.len()`.
    ///
    /// ```
    /// use oclet::{Device, NdRange, Queue};
    ///
    /// oclet::kernels! {
    ///     struct Ramp = source("kernel void ramp(global uint* y) {
    ///         y[get_global_id(0)] = get_global_id(0);
    ///     }");
    ///     fn ramp(y: &mut [u32]);
    /// }
    ///
    /// let queue = Queue::new(&Device::best()?)?;
    /// let mut y = queue.zeros(3)?;
    /// // SAFETY: there is one work-item for each element.
    /// unsafe { Ramp::build(&queue)?.ramp(&mut y).launch_over(&queue, "y", NdRange::new)? };
    /// assert_eq!(queue.download(&y)?, [0, 1, 2]);
    /// # oclet::Result::<()>::Ok(())
    /// ```
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[track_caller]
    pub unsafe fn launch_over(
        self,
        queue: &Queue,
        parameter: &str,
        range: impl FnOnce(usize) -> NdRange,
    ) -> Result<()> {
        let len = self.arguments.with_arguments(|all| array_len(self.kernel, all, parameter));
        let len = len.map_err(|error| error.with_details(self.kernel.name())).at_caller()?;
        // SAFETY: the caller's promise.
        unsafe { self.launch(queue, range(len)) }
    }

    /// Like [`launch`](Self::launch), and returns an event that ends when the results are in place.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[track_caller]
    pub unsafe fn launch_with_event(
        self,
        queue: &Queue,
        range: impl Into<NdRange>,
    ) -> Result<Event> {
        // SAFETY: the caller's promise.
        match unsafe { self.submit(queue, range.into(), true) }? {
            Some(event) => Ok(event),
            None => queue.marker(),
        }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[inline]
    #[track_caller]
    unsafe fn submit(
        self,
        queue: &Queue,
        range: NdRange,
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let Self { kernel, arguments, reached } = &self;
        let launch = Launch { kernel, queue, range, reached, wants_event };
        // SAFETY: the caller's promise.
        let outcome = arguments.with_arguments(|arguments| unsafe { launch.run(arguments) });
        outcome.map_err(|error| error.with_details(kernel.name())).at_caller()
    }
}

impl<A> fmt::Debug for Call<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("kernel", self.kernel).finish_non_exhaustive()
    }
}

/// The number of elements in the array that is given for the parameter with this name.
fn array_len(kernel: &Kernel, arguments: &[Argument], name: &str) -> Result<usize> {
    kernel.check(arguments.iter().map(|argument| argument.offer))?;
    let signature = kernel.signature();
    let Some(place) = signature.parameters().iter().position(|other| other.name() == name) else {
        return Err(Error::invalid(format!("no parameter is named `{name}`: {signature}")));
    };
    match arguments[place].offer {
        Offer::Array(Data::Typed(element), _) => Ok(arguments[place].bytes() / element.size()),
        Offer::Null => Ok(0),
        other => Err(Error::invalid(format!(
            "`{name}` gets {other}, which has no number of elements; give `launch` a range"
        ))),
    }
}

/// The part of a launch that does not depend on the arguments' types.
struct Launch<'a> {
    kernel: &'a Kernel,
    queue: &'a Queue,
    range: NdRange,
    reached: &'a [Reached<'a>],
    wants_event: bool,
}

impl Launch<'_> {
    /// Returns the kernel's event if one is wanted and the kernel is the launch's last command.
    ///
    /// # Safety
    ///
    /// As for [`Call::launch`].
    unsafe fn run(mut self, arguments: &[Argument]) -> Result<Option<Event>> {
        let needs_stand_ins = self.check(arguments)?;
        if self.range.global.values.contains(&0) {
            return Ok(None);
        }
        // SAFETY: the checks above, and the caller's promise.
        unsafe {
            if needs_stand_ins {
                self.enqueue_with_stand_ins(arguments)
            } else {
                self.enqueue(arguments)
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Call::suggested_local_size`].
    unsafe fn suggest(mut self, arguments: &[Argument]) -> Result<Extent> {
        suggestion::require(self.queue)?;
        self.check(arguments)?;
        if self.range.global.values.contains(&0) {
            return Err(Error::invalid("a range without work-items has no local size"));
        }
        let _turn = lock(&self.kernel.0.turn);
        // SAFETY: it is our turn, and the arguments have been checked and are still borrowed.
        unsafe {
            self.set_arguments(arguments)?;
            suggestion::ask(self.kernel, self.queue, &self.range)
        }
    }

    /// Checks everything and resolves the range. Returns whether any argument needs a stand-in.
    #[inline]
    fn check(&mut self, arguments: &[Argument]) -> Result<bool> {
        let Self { kernel, queue, .. } = *self;
        kernel.check(arguments.iter().map(|argument| argument.offer))?;
        queue.check_context(kernel.program().core(), "the kernel")?;
        let limits = kernel.limits(queue.device())?;
        self.range = limits.resolve(queue.device(), self.range)?;
        for (allocation, _) in self.reached {
            queue.check_context(&allocation.core, "the shared memory")?;
            self.kernel = kernel.twin()?;
        }
        self.check_memory(arguments, limits)
    }

    /// Checks contexts and sizes. Returns whether any argument needs a stand-in.
    #[inline]
    fn check_memory(&self, arguments: &[Argument], limits: &GroupLimits) -> Result<bool> {
        let device = self.queue.device();
        let (mut local_bytes, mut needs_stand_ins) = (0u64, false);
        for (index, argument) in arguments.iter().enumerate() {
            if let Value::Local(bytes) = argument.value {
                local_bytes = local_bytes.saturating_add(bytes as u64);
            } else if let Some(span) = argument.span() {
                self.check_array(index, span).map_err(|error| self.blame(index, error))?;
                needs_stand_ins |= self.part(index, argument).is_some();
            } else if let Value::Object(object) = argument.value {
                let parameter = self.kernel.signature().parameters()[index].kind();
                object.check(self.queue, parameter).map_err(|error| self.blame(index, error))?;
            }
        }
        let (own, limit) = (limits.own_local_bytes, device.limits().local_mem_size);
        if local_bytes.saturating_add(own) > limit {
            return Err(Error::invalid(format!(
                "needs {local_bytes} bytes of local memory for its arguments and {own} for its \
                 variables, but a work-group on {device} has {limit}"
            )));
        }
        Ok(needs_stand_ins)
    }

    #[inline]
    fn check_array(&self, index: usize, span: Span) -> Result<()> {
        span.on(self.queue)?;
        if !self.overflows_constant(index, span.bytes) {
            return Ok(());
        }
        let (bytes, device) = (span.bytes, self.queue.device());
        Err(Error::invalid(format!(
            "the buffer has {bytes} bytes, but a `constant` one on {device} holds at most {}; \
             declare the pointer `global const`",
            device.limits().max_constant_buffer_size
        )))
    }

    #[inline]
    fn overflows_constant(&self, index: usize, bytes: usize) -> bool {
        let kind = self.kernel.signature().parameters()[index].kind();
        matches!(kind, ParameterKind::Pointer { space: AddressSpace::Constant, .. })
            && bytes as u64 > self.queue.device().limits().max_constant_buffer_size
    }

    /// The buffer and span of an argument for which the whole buffer will not do.
    #[inline]
    fn part<'a>(
        &self,
        index: usize,
        argument: &Argument<'a>,
    ) -> Option<(&'a Allocation, Span<'a>)> {
        let Value::Array(span) = argument.value else { return None };
        let allocation =
            span.allocation.filter(|whole| span.bytes > 0 && whole.svm_address.is_none())?;
        // A view at the start needs no copy. Its sub-buffer only shows a checker where it ends.
        let is_part = !span.is_whole && (span.offset > 0 || allocation.allows_sub_buffers());
        // A block from the pool can be larger than its buffer.
        (is_part || self.overflows_constant(index, allocation.capacity))
            .then_some((allocation, span))
    }

    /// # Safety
    ///
    /// As for `enqueue`, but arrays may be parts of buffers.
    #[cold]
    unsafe fn enqueue_with_stand_ins(&self, originals: &[Argument]) -> Result<Option<Event>> {
        let mut stand_ins = Vec::new();
        for (index, original) in originals.iter().enumerate() {
            if let Some((parent, span)) = self.part(index, original) {
                let is_too_large = |bytes| self.overflows_constant(index, bytes);
                stand_ins.push((index, StandIn::new(self.queue, parent, span, is_too_large)?));
            }
        }
        let mut arguments = originals.to_vec();
        for (index, stand_in) in &stand_ins {
            stand_in.replace(&mut arguments[*index]);
        }
        // SAFETY: the caller's promise, as each stand-in holds the elements of its original.
        let mut event = unsafe { self.enqueue(&arguments) }?;
        for (index, stand_in) in &stand_ins {
            if stand_in.write_back(self.queue, &originals[*index])? {
                event = None;
            }
        }
        Ok(event)
    }

    /// # Safety
    ///
    /// The arguments and the range have been checked, and the kernel is as [`Call::launch`] demands.
    #[inline]
    unsafe fn enqueue(&self, arguments: &[Argument]) -> Result<Option<Event>> {
        let Self { kernel, queue, range, reached, wants_event } = self;
        let reached = reached.iter().map(|&(allocation, writes)| allocation.usage(writes));
        let usages = arguments.iter().filter_map(Argument::usage).chain(reached);
        let usages = usages.chain(kernel.program().usage());
        let bytes = arguments.iter().map(Argument::bytes).sum();
        let command = Command { name: kernel.name(), kind: CommandKind::Kernel, bytes };
        let pointer = |extent: Option<&Extent>| extent.map_or(ptr::null(), |e| e.values.as_ptr());

        let turn = lock(&kernel.0.turn);
        // SAFETY: it is our turn, and the caller has checked the arguments.
        unsafe { self.set_arguments(arguments) }?;
        // SAFETY: every argument is set and still borrowed, and each extent has three values.
        let enqueue = unsafe {
            enqueue!(clEnqueueNDRangeKernel(
                kernel.as_raw(),
                range.global.dimensions as u32,
                pointer(range.offset.as_ref()),
                pointer(Some(&range.global)),
                pointer(range.local.as_ref()),
            ))
        };
        let was_held_back = queue.may_hold_back();
        let event = if *wants_event {
            queue.timeline().submit_with_event(command, usages, enqueue).map(Some)
        } else {
            queue.timeline().submit(command, usages, enqueue).map(|()| None)
        }?;
        drop(turn);
        if was_held_back || queue.may_hold_back() {
            queue.keep_until_run(Kernel::clone(kernel));
        }
        Ok(event)
    }

    /// # Safety
    ///
    /// It is our turn, and each argument is of its parameter's kind.
    #[inline]
    unsafe fn set_arguments(&self, arguments: &[Argument]) -> Result<()> {
        let kernel = self.kernel.as_raw();
        for (index, argument) in arguments.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { set(kernel, index as u32, argument.value) }
                .map_err(|failure| self.blame(index, failure.into()))?;
        }
        if !self.reached.is_empty() {
            let list: Vec<_> =
                self.reached.iter().filter_map(|(array, _)| array.svm_address).collect();
            let (name, bytes) = (sys::CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(&list[..]));
            // SAFETY: these are the addresses of live shared memory, so the platform has the call.
            unsafe { sys::clSetKernelExecInfo(kernel, name, bytes, list.as_ptr().cast()) }?;
        }
        Ok(())
    }

    #[cold]
    fn blame(&self, index: usize, error: Error) -> Error {
        let parameter = &self.kernel.signature().parameters()[index];
        error.with_details(format!("argument {index}, for `{parameter}`"))
    }
}

/// # Safety
///
/// Nobody else uses the live kernel, and its parameter `index` takes this kind of value.
#[inline]
unsafe fn set(kernel: sys::cl_kernel, index: u32, value: Value) -> Result<(), Failure> {
    let handle: sys::cl_mem;
    let (size, pointer) = match value {
        Value::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
        Value::Local(bytes) => (bytes, ptr::null()),
        Value::Array(Span {
            allocation: Some(&Allocation { svm_address: Some(start), .. }),
            offset,
            bytes: 1..,
            ..
        }) => {
            let pointer = ptr::with_exposed_provenance(start + offset);
            // SAFETY: the caller's promise. The pointer is into live shared memory.
            return unsafe { sys::clSetKernelArgSVMPointer(kernel, index, pointer) };
        }
        _ => {
            handle = match value {
                Value::Object(object) => object.raw(),
                Value::SubBuffer(handle, _) => handle,
                Value::Array(Span { allocation: Some(allocation), .. })
                | Value::Base(Span { allocation: Some(allocation), .. }) => allocation.raw(),
                _ => ptr::null_mut(),
            };
            (size_of_val(&handle), (&raw const handle).cast())
        }
    };
    // SAFETY: the caller's promise. The call copies `size` bytes, or none from a null pointer.
    unsafe { sys::clSetKernelArg(kernel, index, size, pointer) }
}
