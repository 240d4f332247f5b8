//! Pipes: queues of packets between kernels.

use std::fmt;
use std::marker::PhantomData;

use super::allocation::checked_size;
use super::{Allocation, MemoryObject};
use crate::info::{queries, queryable};
use crate::{Device, Element, Error, ErrorKind, Queue, Result, ResultExt, Version, sys};

/// Packets that one kernel writes and a later one reads, first in, first out.
///
/// Reading takes packets out, so both ends are passed as `&mut Pipe`, and launches that use one
/// pipe run one after another. The host cannot see the packets.
///
/// ```
/// use oclet::{Device, Queue, ResultExt};
///
/// let queue = Queue::new(&Device::best()?)?;
/// if let Some(pipe) = queue.pipe::<f32>(1024).maybe()?.ok() {
///     assert_eq!((pipe.packet_size()?, pipe.max_packets()?), (4, 1024));
/// }
/// # oclet::Result::<()>::Ok(())
/// ```
pub struct Pipe<T> {
    pub(crate) allocation: Allocation,
    packet: PhantomData<T>,
}

impl Queue {
    /// Makes an empty pipe with room for `capacity` packets.
    #[track_caller]
    pub fn pipe<T: Element>(&self, capacity: usize) -> Result<Pipe<T>> {
        let (core, packet) = (self.context().core(), size_of::<T>());
        core.devices().iter().try_for_each(|device| check_packet(device, packet)).at_caller()?;
        let bytes = checked_size::<T>(self.device(), capacity).at_caller()?;
        let Ok(capacity @ 1..) = u32::try_from(capacity) else {
            return Err(Error::invalid(format!(
                "a pipe holds 1 to {} packets, not {capacity}",
                u32::MAX
            )));
        };
        // SAFETY: the live context's devices have pipes, and no flags ask for the usual ones.
        let handle =
            unsafe { sys::clCreatePipe(core.raw(), 0, packet as u32, capacity, std::ptr::null()) }?;
        Ok(Pipe { allocation: Allocation::adopt(handle, core, bytes), packet: PhantomData })
    }
}

fn check_packet(device: &Device, bytes: usize) -> Result<()> {
    device.require(Version::V2_0, "a pipe")?;
    // OpenCL 3 made pipes optional. A device without them answers 0 here, as one of any version can.
    let message = match device.pipe_max_packet_size()? as usize {
        0 => format!("a pipe needs CL_DEVICE_PIPE_SUPPORT, which {device} lacks; use a buffer"),
        limit if bytes > limit => {
            format!("a packet has {bytes} bytes, but those on {device} have at most {limit}")
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Unsupported, message))
}

impl<T> Pipe<T> {
    /// How many packets it has room for.
    pub fn capacity(&self) -> usize {
        self.allocation.capacity / size_of::<T>()
    }

    /// The OpenCL object, for queries and interop.
    pub fn object(&self) -> MemoryObject<'_> {
        MemoryObject(&self.allocation)
    }

    /// The OpenCL handle, valid while this pipe lives.
    pub fn as_raw(&self) -> sys::cl_mem {
        self.allocation.raw()
    }
}

queryable!([T] Pipe<T>, clGetPipeInfo, |pipe| pipe.allocation.core.version());

queries! {
    impl[T] Pipe<T> {
        /// The size of a packet in bytes.
        pub packet_size: u32 = CL_PIPE_PACKET_SIZE;
        /// Its capacity.
        pub max_packets: u32 = CL_PIPE_MAX_PACKETS;
        /// The list of properties that it was made with, if it was made with a list.
        pub properties: Vec<isize> = CL_PIPE_PROPERTIES, since(V3_0);
    }
}

impl<T: Element> fmt::Debug for Pipe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipe<{}>({} packets)", T::LAYOUT, self.capacity())
    }
}
