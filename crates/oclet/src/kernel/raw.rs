//! Kernels shared with other code, and memory lent to its commands.

use std::sync::Arc;
use std::{fmt, ptr};

use super::argument::{Argument, Value};
use super::check::{Data, Offer};
use super::{Kernel, KernelArgs};
use crate::interop::{adopt_raw, ask_raw, check_handle, into_raw};
use crate::sys::{self, Owned};
use crate::{Error, Program, Queue, Result, ResultExt};

impl Kernel {
    /// Wraps a kernel of `program` that other code has made, and adds a reference to it.
    ///
    /// # Safety
    ///
    /// `raw` is a live kernel. Other code neither sets its arguments nor enqueues it while oclet
    /// launches it, and does not count on its arguments afterwards.
    #[track_caller]
    pub unsafe fn from_raw(program: &Program, raw: sys::cl_kernel) -> Result<Self> {
        check_handle(raw, "kernel")?;
        // SAFETY: the caller's promise.
        let (handle, owner, symbol): (_, sys::cl_program, String) = unsafe {
            (
                Owned::retain(raw)?,
                ask_raw!(clGetKernelInfo(raw, CL_KERNEL_PROGRAM))?,
                ask_raw!(clGetKernelInfo(raw, CL_KERNEL_FUNCTION_NAME))?,
            )
        };
        if owner != program.as_raw() {
            return Err(Error::invalid(
                "the kernel belongs to another program; wrap that one with Program::from_raw",
            ));
        }
        // PoCL puts this before the names that are also those of built-in functions.
        let unprefixed = symbol.strip_prefix("_cl_").unwrap_or(&symbol);
        let signature = program.signature(&symbol).or_else(|_| program.signature(unprefixed));
        Self::new(handle, Arc::new(signature.at_caller()?.clone()), program.clone()).at_caller()
    }

    adopt_raw!(Kernel, cl_kernel, program: &Program);
    into_raw!(Kernel, cl_kernel);
}

/// The handles that [`Queue::lend`] lends. Each is numbered by its place in the list given there.
pub struct Loan<'a> {
    queue: &'a Queue,
    name: &'a str,
    objects: &'a [Argument<'a>],
    event: sys::cl_event,
    is_open: bool,
}

impl Queue {
    /// Lets other code enqueue commands on this queue that use oclet's memory.
    ///
    /// `objects` lists buffers, views, shared memory and images as a launch does, with `&` for those
    /// that are read and `&mut` for those that are written. The commands are ordered against all
    /// others that use them, on any queue, and appear in profiles as `name`.
    ///
    /// ```
    /// # use oclet::{Device, Queue, raw::*};
    /// # unsafe fn foreign_scale(_: cl_command_queue, _: cl_mem, _: usize, _: *mut cl_event) -> i32 { 0 }
    /// let queue = Queue::new(&Device::best()?)?;
    /// let mut x = queue.upload(&[1.0f32, 2.0])?;
    /// // SAFETY: the library writes only to `x`, through this queue, and keeps no handle.
    /// let code = unsafe {
    ///     queue.lend("scale", (&mut x,), |loan| {
    ///         foreign_scale(loan.queue(), loan.handle(0), loan.offset(0), loan.event())
    ///     })?
    /// };
    /// oclet::Status::check("foreign_scale", code)?;
    /// # oclet::Result::<()>::Ok(())
    /// ```
    ///
    /// # Safety
    ///
    /// By the time that `work` returns, every command that uses the objects is in this queue or
    /// has ended. Those commands use them only as they are borrowed, and have no undefined behaviour.
    #[track_caller]
    pub unsafe fn lend<R>(
        &self,
        name: &str,
        objects: impl KernelArgs,
        work: impl FnOnce(&mut Loan<'_>) -> R,
    ) -> Result<R> {
        let lend = |objects: &[Argument]| {
            objects.iter().try_for_each(|object| self.check_lent(object))?;
            self.timeline().fence(objects.iter().filter_map(Argument::usage))?;
            let mut loan =
                Loan { queue: self, name, objects, event: ptr::null_mut(), is_open: true };
            let outcome = work(&mut loan);
            loan.end().map(|()| outcome)
        };
        objects.with_arguments(lend).map_err(|error| error.with_details(name)).at_caller()
    }

    fn check_lent(&self, argument: &Argument) -> Result<()> {
        match (argument.span(), argument.value) {
            (Some(span), _) => span.on(self).map(drop),
            (_, Value::Object(object)) => object.check_context(self),
            _ => Err(Error::invalid(format!("{} is not memory to lend", argument.offer))),
        }
    }
}

impl Loan<'_> {
    /// The queue to enqueue on.
    pub fn queue(&self) -> sys::cl_command_queue {
        self.queue.as_raw()
    }

    /// The handle of an object. For a view it is that of the whole buffer, and for an empty buffer
    /// it is null.
    ///
    /// # Panics
    ///
    /// If fewer objects were lent.
    pub fn handle(&self, index: usize) -> sys::cl_mem {
        match (self.objects[index].span(), self.objects[index].value) {
            (_, Value::Object(object)) => object.raw(),
            (span, _) => span.and_then(|span| span.allocation).map_or(ptr::null_mut(), |a| a.raw()),
        }
    }

    /// How many elements after the start of its buffer a view begins. It is 0 for anything else.
    ///
    /// # Panics
    ///
    /// If fewer objects were lent.
    pub fn offset(&self, index: usize) -> usize {
        let bytes = self.objects[index].span().map_or(0, |span| span.offset);
        match self.objects[index].offer {
            Offer::Array(Data::Typed(layout), _) => bytes / layout.size(),
            _ => bytes,
        }
    }

    /// Where one command can put its event, so that it is timed. oclet releases that event. The
    /// pointer is null if the queue keeps no times.
    pub fn event(&mut self) -> *mut sys::cl_event {
        self.record_event();
        if self.queue.timeline().is_timed() { &raw mut self.event } else { ptr::null_mut() }
    }

    fn record_event(&mut self) {
        let event = std::mem::replace(&mut self.event, ptr::null_mut());
        if !event.is_null() {
            let bytes = self.objects.iter().map(Argument::bytes).sum();
            // SAFETY: an enqueue has put a new event there, whose reference is ours.
            self.queue.timeline().record_foreign(self.name, bytes, unsafe { Owned::adopt(event) });
        }
    }

    fn end(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_open) {
            return Ok(());
        }
        self.record_event();
        self.queue.timeline().fence(self.objects.iter().filter_map(Argument::usage))
    }
}

/// The commands that were enqueued before a panic must be ordered too.
impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

impl fmt::Debug for Loan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loan").field("name", &self.name).finish_non_exhaustive()
    }
}
