//! What each wrapper costs over the raw calls: `cargo bench -p oclet --bench wrappers`.
//!
//! The objects are tiny, so that little but the cost of the call is timed.

mod common;

use common::{BLOCKING, Handle, NULL, enqueue, medians, raw, report};
use oclet::image::Rgba;
use oclet::{
    Addressing, Coordinates, Destination, Device, ErrorKind, Filter, Grain, Image2d, Kernel,
    NdRange, Program, Queue, Result, Sampler,
};

const BATCH: usize = 100;
const SIDE: usize = 16;
const ORIGIN: &[usize; 3] = &[0; 3];
const REGION: &[usize; 3] = &[SIDE, SIDE, 1];
const CHANNELS: usize = 4 * SIDE * SIDE;
const MAP_READ: u64 = 1;

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    println!("{}", queue.device());
    for part in [image_transfers, image_launch, shared_memory, pipes, migration, timers] {
        match part(&queue) {
            Err(error) if error.kind() == ErrorKind::Unsupported => println!("skipped: {error:#}"),
            outcome => outcome?,
        }
    }
    Ok(())
}

/// Times batches of each. Both take the object, so that they work on the very same memory.
fn compare<T>(
    what: &str,
    (queue, object): (&Queue, &mut T),
    mut ours: impl FnMut(&mut T) -> Result<()>,
    mut theirs: impl FnMut(&mut T),
) {
    let object = std::cell::RefCell::new(object);
    let batch = |call: &mut dyn FnMut(&mut T)| {
        (0..BATCH).for_each(|_| call(&mut object.borrow_mut()));
        queue.finish().unwrap();
    };
    let mut ours = || batch(&mut |object| ours(object).unwrap());
    let [ours, theirs] = medians(201, [&mut ours, &mut || batch(&mut theirs)]);
    report(what, ours, ("raw", theirs), BATCH);
}

fn kernel(queue: &Queue, options: &str, source: &str) -> Result<Kernel> {
    Program::builder().source("k.cl", source).option(options).build(queue)?.kernel("k")
}

fn one_item() -> NdRange {
    NdRange::new(1).local(1)
}

/// # Safety
///
/// The kernel's arguments are set, and it is safe to run on one work-item.
unsafe fn launch_raw(queue: &Queue, kernel: &Kernel) {
    // SAFETY: the caller's promise.
    unsafe {
        enqueue!(clEnqueueNDRangeKernel(queue, kernel.as_raw(), 1u32, NULL, &1usize, &1usize))
    }
}

/// # Safety
///
/// The parameter takes this live object.
unsafe fn set_raw(kernel: &Kernel, index: u32, object: Handle) {
    // SAFETY: the caller's promise.
    unsafe { raw!(clSetKernelArg(kernel.as_raw(), index, size_of::<Handle>(), &object)) }
}

fn image_transfers(queue: &Queue) -> Result<()> {
    let other = Image2d::<Rgba<u8>>::zeros(queue, [SIDE; 2])?;
    let mut image = Image2d::<Rgba<u8>>::zeros(queue, [SIDE; 2])?;
    let buffer = queue.zeros::<u8>(CHANNELS)?;
    let (raw, raw_buffer) = (image.as_raw(), buffer.object().unwrap().as_raw());
    let (pixels, mut copies, zero) = ([7u8; CHANNELS], [[0u8; CHANNELS]; 2], 0usize);
    let [our_copy, their_copy] = &mut copies;

    compare(
        "upload_image_into",
        (queue, &mut image),
        |image| queue.upload_image_into(&pixels, image),
        // SAFETY: the host has all the pixels. A blocking write may return early, so it finishes.
        |_| unsafe {
            enqueue!(clEnqueueWriteImage(
                queue, raw, BLOCKING, ORIGIN, REGION, zero, zero, &pixels
            ));
            raw!(clFinish(queue.as_raw()));
        },
    );
    compare(
        "download_image_into",
        (queue, &mut image),
        |image| queue.download_image_into(&*image, our_copy),
        // SAFETY: the host has room for all the pixels, and the call blocks.
        |_| unsafe {
            let host = their_copy.as_mut_ptr();
            enqueue!(clEnqueueReadImage(queue, raw, BLOCKING, ORIGIN, REGION, zero, zero, host))
        },
    );
    assert_eq!(copies, [pixels; 2]);
    let color = oclet::vector::Uint4::new([1, 2, 3, 4]);
    compare(
        "fill_image",
        (queue, &mut image),
        |image| queue.fill_image(image, [1, 2, 3, 4]),
        // SAFETY: the region is the image.
        |_| unsafe { enqueue!(clEnqueueFillImage(queue, raw, &color, ORIGIN, REGION)) },
    );
    compare(
        "copy_image",
        (queue, &mut image),
        |image| queue.copy_image(&other, image),
        // SAFETY: the region is each image.
        |_| unsafe {
            enqueue!(clEnqueueCopyImage(queue, other.as_raw(), raw, ORIGIN, ORIGIN, REGION))
        },
    );
    compare(
        "copy_buffer_to_image",
        (queue, &mut image),
        |image| queue.copy_buffer_to_image(&buffer, image),
        // SAFETY: the buffer has all the pixels.
        |_| unsafe {
            enqueue!(clEnqueueCopyBufferToImage(queue, raw_buffer, raw, zero, ORIGIN, REGION))
        },
    );
    compare(
        "map_image",
        (queue, &mut image),
        |image| queue.map_image(&*image)?.unmap(),
        // SAFETY: the region is the image, and the mapping ends at once.
        |_| unsafe {
            let (mut row, mut slice) = (zero, zero);
            let rows = raw!(clEnqueueMapImage(
                queue.as_raw(), raw, BLOCKING, MAP_READ, ORIGIN, REGION, &mut row, &mut slice,
                0u32, NULL, NULL, NULL,
            ) -> Handle);
            enqueue!(clEnqueueUnmapMemObject(queue, raw, rows));
        },
    );
    Ok(())
}

fn image_launch(queue: &Queue) -> Result<()> {
    let image = Image2d::<Rgba<u8>>::from_slice(queue, [1, 1], &[9; 4])?;
    let sampler = Sampler::new(queue, Coordinates::Pixels, Addressing::CLAMP, Filter::NEAREST)?;
    let source = "kernel void k(read_only image2d_t image, sampler_t sampler, global uint* red) {
        *red = read_imageui(image, sampler, (int2)0).x;
    }";
    let (kernel, mut red) = (kernel(queue, "", source)?, queue.zeros::<u32>(1)?);
    let handles = [image.as_raw(), sampler.as_raw(), red.object().unwrap().as_raw()];
    compare(
        "launch with an image and a sampler",
        (queue, &mut red),
        // SAFETY: one work-item writes one element.
        |red| unsafe { kernel.args((&image, &sampler, red)).launch(queue, one_item()) },
        // SAFETY: the same launch.
        |_| unsafe {
            (0..).zip(handles).for_each(|(index, handle)| set_raw(&kernel, index, handle));
            launch_raw(queue, &kernel);
        },
    );
    assert_eq!(queue.download(&red)?, [9]);
    Ok(())
}

fn shared_memory(queue: &Queue) -> Result<()> {
    let mut shared = queue.svm::<u32>(1, Grain::Coarse)?;
    let kernel = kernel(queue, "", "kernel void k(global uint* x) { *x = 5; }")?;
    let address = shared.as_ptr();
    compare(
        "launch with shared memory",
        (queue, &mut shared),
        // SAFETY: one work-item writes one element.
        |shared| unsafe { kernel.args((shared,)).launch(queue, one_item()) },
        // SAFETY: the same launch.
        |_| unsafe {
            raw!(clSetKernelArgSVMPointer(kernel.as_raw(), 0u32, address));
            launch_raw(queue, &kernel);
        },
    );
    compare(
        "map shared memory",
        (queue, &mut shared),
        |shared| queue.map(shared)?.unmap(),
        // SAFETY: the array has four bytes, and the mapping ends at once.
        |_| unsafe {
            enqueue!(clEnqueueSVMMap(queue, BLOCKING, MAP_READ, address, 4usize));
            enqueue!(clEnqueueSVMUnmap(queue, address));
        },
    );
    assert_eq!(queue.download(&shared)?, [5]);
    Ok(())
}

fn pipes(queue: &Queue) -> Result<()> {
    let mut pipe = queue.pipe::<u32>(16)?;
    let source = "kernel void k(read_only pipe uint p) { uint x; read_pipe(p, &x); }";
    let kernel = kernel(queue, "-cl-std=CL3.0", source)?;
    compare(
        "launch with a pipe",
        (queue, &mut pipe),
        // SAFETY: an empty pipe may be read.
        |pipe| unsafe { kernel.args((pipe,)).launch(queue, one_item()) },
        // SAFETY: the same launch.
        |pipe| unsafe {
            set_raw(&kernel, 0, pipe.as_raw());
            launch_raw(queue, &kernel);
        },
    );
    Ok(())
}

fn migration(queue: &Queue) -> Result<()> {
    let mut buffer = queue.zeros::<u8>(CHANNELS)?;
    let raw = buffer.object().unwrap().as_raw();
    compare(
        "migrate",
        (queue, &mut buffer),
        |buffer| queue.migrate(buffer, Destination::Device),
        // SAFETY: the list is one live buffer.
        |_| unsafe {
            enqueue!(clEnqueueMigrateMemObjects(queue, 1u32, &raw, 0u64));
            raw!(clFlush(queue.as_raw()));
        },
    );
    Ok(())
}

fn timers(queue: &Queue) -> Result<()> {
    let device = queue.device();
    device.host_timer()?;
    compare(
        "host_timer",
        (queue, &mut 0u64),
        |_| device.host_timer().map(drop),
        // SAFETY: the device has timers.
        |time| unsafe { raw!(clGetHostTimer(device.as_raw(), time)) },
    );
    Ok(())
}
