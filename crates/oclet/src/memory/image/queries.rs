//! What the driver says of an image.

use super::Image;
use crate::info::{queries, queryable};
use crate::sys;

impl<S, P> Image<S, P> {
    /// The OpenCL handle, valid while this image lives.
    pub fn as_raw(&self) -> sys::cl_mem {
        self.texture.raw()
    }
}

queryable!([S, P] Image<S, P>, clGetImageInfo, |image| image.texture.allocation.core.version());

queries! {
    impl[S, P] Image<S, P> {
        /// The size of a pixel in bytes.
        pub element_size: usize = CL_IMAGE_ELEMENT_SIZE;
        /// The bytes between rows, as the driver stores them.
        pub row_pitch: usize = CL_IMAGE_ROW_PITCH;
        /// The bytes between slices or layers, as the driver stores them, or 0.
        pub slice_pitch: usize = CL_IMAGE_SLICE_PITCH;
        /// The handle of the buffer that holds the pixels, or null.
        pub raw_buffer: sys::cl_mem = CL_IMAGE_BUFFER;
        /// The number of mipmap levels, which is 0 without `cl_khr_mipmap_image`.
        pub num_mip_levels: u32 = CL_IMAGE_NUM_MIP_LEVELS;
        /// The samples in a pixel, which is 0 without `cl_khr_gl_msaa_sharing`.
        pub num_samples: u32 = CL_IMAGE_NUM_SAMPLES;
    }
}
