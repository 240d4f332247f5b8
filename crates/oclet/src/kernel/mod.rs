//! Kernels: their arguments, their ranges and the launch.

mod argument;
mod arguments;
mod check;
pub(crate) mod declared;
mod geometry;
mod launch;
mod object;
mod queries;
mod range;
mod raw;
mod stand_in;
mod suggestion;

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) use argument::BytesOf;
#[cfg(feature = "array")]
pub(crate) use argument::{Argument, AsArgument, ReadArray};
pub use argument::{KernelArg, Local, Null, ReadOnly, Untyped};
pub use arguments::KernelArgs;
use geometry::GroupLimits;
pub use launch::Call;
pub use range::{Extent, NdRange};
pub use raw::Loan;

use crate::sys::{self, Owned, kind};
use crate::{Device, Error, Program, Result, ResultExt, Signature};

/// One kernel of a [`Program`]. Clones are the same kernel, and threads can share it.
///
/// Every launch checks its arguments against the [`Signature`], and its range against the limits of
/// the kernel and the device.
///
/// ```
/// use oclet::{Device, Program, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let source = "kernel void saxpy(global float* y, global const float* x, float a) {
///     y[get_global_id(0)] += a * x[get_global_id(0)];
/// }";
/// let saxpy = Program::builder().source("saxpy.cl", source).build(&queue)?.kernel("saxpy")?;
/// let (x, mut y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[10.0f32, 20.0])?);
///
/// // SAFETY: each work-item uses one element of each buffer, and there are as many of both.
/// unsafe { saxpy.args((&mut y, &x, 2.0f32)).launch(&queue, x.len())? };
/// assert_eq!(queue.download(&y)?, [12.0, 24.0]);
/// # oclet::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Kernel(Arc<Inner>);

struct Inner {
    handle: Owned<kind::Kernel>,
    /// Held from the first argument to the enqueue, because arguments are state of the handle.
    turn: Mutex<()>,
    signature: Arc<Signature>,
    /// For each device of the context, in its order.
    limits: Vec<GroupLimits>,
    program: Program,
    /// A second handle, for the launches that list shared memory beside their arguments. A list
    /// cannot be taken back, and would outlive that memory on the first.
    twin: OnceLock<Kernel>,
}

impl Program {
    /// The kernel of this name. If there is none, the error suggests the nearest.
    #[track_caller]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let (handle, signature) = self.create_kernel(name)?;
        Kernel::new(handle, signature, self.clone()).at_caller()
    }
}

impl Kernel {
    fn new(
        handle: Owned<kind::Kernel>,
        signature: Arc<Signature>,
        program: Program,
    ) -> Result<Self> {
        let devices = program.core().devices().iter();
        let limits = devices.map(|device| GroupLimits::read(&handle, device));
        let limits = limits.collect::<Result<_>>()?;
        let (turn, twin) = Default::default();
        Ok(Self(Arc::new(Inner { handle, turn, signature, limits, program, twin })))
    }

    fn twin(&self) -> Result<&Self> {
        if let Some(twin) = self.0.twin.get() {
            return Ok(twin);
        }
        let twin = self.program().kernel(self.name())?;
        Ok(self.0.twin.get_or_init(|| twin))
    }

    /// Its name in the source (`CL_KERNEL_FUNCTION_NAME`).
    pub fn name(&self) -> &str {
        self.signature().name()
    }

    /// Its parameters (`CL_KERNEL_NUM_ARGS` and every `CL_KERNEL_ARG_…` query).
    pub fn signature(&self) -> &Signature {
        &self.0.signature
    }

    /// Its program (`CL_KERNEL_PROGRAM`), and through that its context (`CL_KERNEL_CONTEXT`).
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// Gives the kernel its arguments, ready to [`launch`](Call::launch).
    pub fn args<A: KernelArgs>(&self, arguments: A) -> Call<'_, A> {
        Call::new(self, arguments)
    }

    /// The range that a launch on `device` would have: checked, with [`NdRange::cover`] rounded up
    /// and the local size filled in unless it is left to the driver.
    #[track_caller]
    pub fn resolve(&self, device: &Device, range: impl Into<NdRange>) -> Result<NdRange> {
        let resolved = self.limits(device).and_then(|limits| limits.resolve(device, range.into()));
        resolved.map_err(|error| error.with_details(self.name())).at_caller()
    }

    /// The OpenCL handle, valid while this kernel lives.
    pub fn as_raw(&self) -> sys::cl_kernel {
        self.0.handle.raw()
    }

    /// Drops this handle. If it was the last, reports the outcome of releasing the kernel.
    #[track_caller]
    pub fn release(self) -> Result<()> {
        Ok(Arc::into_inner(self.0).map_or(Ok(()), |inner| inner.handle.release())?)
    }

    #[inline]
    #[track_caller]
    fn limits(&self, device: &Device) -> Result<&GroupLimits> {
        match self.program().core().devices().iter().position(|known| known == device) {
            Some(index) => Ok(&self.0.limits[index]),
            None => Err(Error::invalid(format!("the kernel was not built for {device}"))),
        }
    }
}

crate::interop::identified_by_handle!(Kernel);

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({})", self.signature())
    }
}
