//! What the driver says of a memory object.

use std::ffi::c_void;
use std::fmt;

use super::{Allocation, AsView, Buffer};
use crate::info::{flags, open_enum, queries, queryable};
use crate::{Context, Element, sys};

/// The OpenCL object behind a buffer, for queries and interop.
#[derive(Clone, Copy)]
pub struct MemoryObject<'a>(pub(crate) &'a Allocation);

impl<T: Element> Buffer<T> {
    /// The OpenCL object. An empty buffer has none.
    pub fn object(&self) -> Option<MemoryObject<'_>> {
        self.as_view().span.allocation.map(MemoryObject)
    }
}

impl MemoryObject<'_> {
    /// The context that it belongs to.
    pub fn context(&self) -> Context {
        Context::from_core(&self.0.core)
    }

    /// The OpenCL handle, valid while its owner lives.
    pub fn as_raw(&self) -> sys::cl_mem {
        self.0.raw()
    }
}

queryable!(MemoryObject<'_>, clGetMemObjectInfo, |object| object.0.core.version());

queries! {
    impl[] MemoryObject<'_> {
        /// Whether it is a buffer, a pipe or some kind of image.
        pub memory_type: MemoryType = CL_MEM_TYPE;
        /// The flags that it was made with.
        pub flags: MemoryFlags = CL_MEM_FLAGS;
        /// Its size in bytes. A block from the pool can be larger than its buffer.
        pub size: usize = CL_MEM_SIZE;
        /// The host memory that it was made to use, or null.
        pub host_ptr: *mut c_void = CL_MEM_HOST_PTR;
        /// How many mappings it has.
        pub map_count: u32 = CL_MEM_MAP_COUNT;
        /// The driver's count of references, good only for finding leaks.
        pub reference_count: u32 = CL_MEM_REFERENCE_COUNT;
        /// The object that it is a part or a view of, or null.
        pub associated_memobject: sys::cl_mem = CL_MEM_ASSOCIATED_MEMOBJECT;
        /// Where a sub-buffer starts in its parent, in bytes.
        pub offset: usize = CL_MEM_OFFSET;
        /// Whether its storage is shared virtual memory.
        pub uses_svm_pointer: bool = CL_MEM_USES_SVM_POINTER, since(V2_0);
        /// The list of properties that it was made with, if it was made with a list.
        pub properties: Vec<u64> = CL_MEM_PROPERTIES, since(V3_0);
    }
}

flags! {
    /// How a memory object may be used, and where it lives.
    pub struct MemoryFlags {
        /// Kernels may read and write it.
        READ_WRITE = CL_MEM_READ_WRITE,
        /// Kernels may only write it.
        WRITE_ONLY = CL_MEM_WRITE_ONLY,
        /// Kernels may only read it.
        READ_ONLY = CL_MEM_READ_ONLY,
        /// Its storage is the program's own memory.
        USE_HOST_PTR = CL_MEM_USE_HOST_PTR,
        /// Its storage is host memory of the driver's.
        ALLOC_HOST_PTR = CL_MEM_ALLOC_HOST_PTR,
        /// It began as a copy of host memory.
        COPY_HOST_PTR = CL_MEM_COPY_HOST_PTR,
        /// The host may only write it.
        HOST_WRITE_ONLY = CL_MEM_HOST_WRITE_ONLY,
        /// The host may only read it.
        HOST_READ_ONLY = CL_MEM_HOST_READ_ONLY,
        /// The host may not use it.
        HOST_NO_ACCESS = CL_MEM_HOST_NO_ACCESS,
    }
}

open_enum! {
    /// What kind of thing a memory object is.
    pub struct MemoryType(u32) {
        /// A buffer.
        BUFFER = CL_MEM_OBJECT_BUFFER,
        /// A 1-D image.
        IMAGE1D = CL_MEM_OBJECT_IMAGE1D,
        /// An array of 1-D images.
        IMAGE1D_ARRAY = CL_MEM_OBJECT_IMAGE1D_ARRAY,
        /// A 1-D image stored in a buffer.
        IMAGE1D_BUFFER = CL_MEM_OBJECT_IMAGE1D_BUFFER,
        /// A 2-D image.
        IMAGE2D = CL_MEM_OBJECT_IMAGE2D,
        /// An array of 2-D images.
        IMAGE2D_ARRAY = CL_MEM_OBJECT_IMAGE2D_ARRAY,
        /// A 3-D image.
        IMAGE3D = CL_MEM_OBJECT_IMAGE3D,
        /// A pipe.
        PIPE = CL_MEM_OBJECT_PIPE,
    }
}

impl fmt::Debug for MemoryObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MemoryObject").field(&self.as_raw()).finish()
    }
}
