//! The kinds of command, as drivers name them.

crate::info::open_enum! {
    /// What a command does.
    pub struct CommandType(u32) {
        /// A launch.
        NDRANGE_KERNEL = CL_COMMAND_NDRANGE_KERNEL,
        /// A launch of one work-item.
        TASK = CL_COMMAND_TASK,
        /// A call of a host function.
        NATIVE_KERNEL = CL_COMMAND_NATIVE_KERNEL,
        /// A download.
        READ_BUFFER = CL_COMMAND_READ_BUFFER,
        /// An upload.
        WRITE_BUFFER = CL_COMMAND_WRITE_BUFFER,
        /// A copy between buffers.
        COPY_BUFFER = CL_COMMAND_COPY_BUFFER,
        /// A download from an image.
        READ_IMAGE = CL_COMMAND_READ_IMAGE,
        /// An upload to an image.
        WRITE_IMAGE = CL_COMMAND_WRITE_IMAGE,
        /// A copy between images.
        COPY_IMAGE = CL_COMMAND_COPY_IMAGE,
        /// A copy from an image to a buffer.
        COPY_IMAGE_TO_BUFFER = CL_COMMAND_COPY_IMAGE_TO_BUFFER,
        /// A copy from a buffer to an image.
        COPY_BUFFER_TO_IMAGE = CL_COMMAND_COPY_BUFFER_TO_IMAGE,
        /// Mapping a buffer.
        MAP_BUFFER = CL_COMMAND_MAP_BUFFER,
        /// Mapping an image.
        MAP_IMAGE = CL_COMMAND_MAP_IMAGE,
        /// The end of a mapping.
        UNMAP_MEM_OBJECT = CL_COMMAND_UNMAP_MEM_OBJECT,
        /// A marker.
        MARKER = CL_COMMAND_MARKER,
        /// A download of a rectangle.
        READ_BUFFER_RECT = CL_COMMAND_READ_BUFFER_RECT,
        /// An upload of a rectangle.
        WRITE_BUFFER_RECT = CL_COMMAND_WRITE_BUFFER_RECT,
        /// A copy of a rectangle.
        COPY_BUFFER_RECT = CL_COMMAND_COPY_BUFFER_RECT,
        /// A user event.
        USER = CL_COMMAND_USER,
        /// A barrier.
        BARRIER = CL_COMMAND_BARRIER,
        /// A migration.
        MIGRATE_MEM_OBJECTS = CL_COMMAND_MIGRATE_MEM_OBJECTS,
        /// Filling a buffer.
        FILL_BUFFER = CL_COMMAND_FILL_BUFFER,
        /// Filling an image.
        FILL_IMAGE = CL_COMMAND_FILL_IMAGE,
        /// Freeing shared memory.
        SVM_FREE = CL_COMMAND_SVM_FREE,
        /// A copy of shared memory.
        SVM_MEMCPY = CL_COMMAND_SVM_MEMCPY,
        /// Filling shared memory.
        SVM_MEMFILL = CL_COMMAND_SVM_MEMFILL,
        /// Mapping shared memory.
        SVM_MAP = CL_COMMAND_SVM_MAP,
        /// The end of a mapping of shared memory.
        SVM_UNMAP = CL_COMMAND_SVM_UNMAP,
        /// A migration of shared memory.
        SVM_MIGRATE_MEM = CL_COMMAND_SVM_MIGRATE_MEM,
    }
}
