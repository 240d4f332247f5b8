//! Handles exchanged with code that calls OpenCL itself.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::mpsc;
use std::time::Duration;

use oclet::ErrorKind::{InvalidInput, Signature, Unsupported};
use oclet::image::{Any, Rgba};
use oclet::{
    Addressing, Buffer, Context, Coordinates, Device, Event, Filter, Image, Image2d, Image2dArray,
    Kernel, Program, Queue, QueueProperties, Sampler, Status, Version,
};

use crate::common::{Held, beside, isolated, queue, refused, skip};
use crate::plain_opencl::{Handle, call};

const PATIENCE: Duration = Duration::from_secs(30);

/// The other library's copy of `len` elements of `u32`, each side given as a buffer and an offset.
///
/// # Safety
///
/// The handles are live, and `event` is null or writable.
unsafe fn copy(
    queue: Handle,
    from: (Handle, usize),
    to: (Handle, usize),
    len: usize,
    event: *mut Handle,
) {
    // SAFETY: the caller's promise.
    let code = unsafe {
        call!(clEnqueueCopyBuffer(
            queue => Handle, from.0 => Handle, to.0 => Handle, 4 * from.1 => usize, 4 * to.1 => usize,
            4 * len => usize, 0 => u32, null() => *const Handle, event => *mut Handle,
        ) -> i32)
    };
    assert_eq!(code, 0);
}

/// # Safety
///
/// The context is live.
unsafe fn new_buffer(context: Handle, values: &[u32]) -> Handle {
    const READ_WRITE_COPY: u64 = 1 | 32;
    // SAFETY: the caller's promise, and the call copies the values.
    unsafe {
        call!(clCreateBuffer(
            context => Handle, READ_WRITE_COPY => u64, size_of_val(values) => usize,
            values.as_ptr() => *const u32, null_mut() => *mut i32,
        ) -> Handle)
    }
}

#[test]
fn objects_made_by_other_code_are_adopted_and_compute() {
    let device = Device::best().unwrap();
    let source = c"kernel void twice(global uint* x) { x[get_global_id(0)] *= 2; }";
    // SAFETY: each call is as the specification demands, and each reference is adopted once.
    let (queue, kernel, mut x) = unsafe {
        let context = call!(clCreateContext(
            null() => *const isize, 1 => u32, &device.as_raw() => *const Handle,
            null() => *const c_void, null() => *const c_void, null_mut() => *mut i32,
        ) -> Handle);
        let queue = call!(clCreateCommandQueue(
            context => Handle, device.as_raw() => Handle, QueueProperties::PROFILING.bits() => u64,
            null_mut() => *mut i32,
        ) -> Handle);
        let program = call!(clCreateProgramWithSource(
            context => Handle, 1 => u32, &source.as_ptr() => *const *const c_char,
            null() => *const usize, null_mut() => *mut i32,
        ) -> Handle);
        let built = call!(clBuildProgram(
            program => Handle, 0 => u32, null() => *const Handle,
            c"-cl-kernel-arg-info".as_ptr() => *const c_char, null() => *const c_void, null() => *const c_void,
        ) -> i32);
        let kernel = call!(clCreateKernel(
            program => Handle, c"twice".as_ptr() => *const c_char, null_mut() => *mut i32,
        ) -> Handle);
        assert_eq!(built, 0);
        let (buffer, context) =
            (new_buffer(context, &[1, 2, 3]), Context::adopt_raw(context).unwrap());
        let queue = Queue::adopt_raw(&context, queue).unwrap();
        let buffer = Buffer::<u32>::adopt_raw(&queue, buffer).unwrap();
        let program = Program::adopt_raw(&context, program).unwrap();
        (queue, Kernel::adopt_raw(&program, kernel).unwrap(), buffer)
    };
    assert_eq!((queue.device(), x.len(), kernel.reference_count().unwrap()), (&device, 3, 1));
    // SAFETY: there is one work-item for each element.
    unsafe {
        kernel.args((&mut x,)).launch(&queue, 3).unwrap();
        refused(kernel.args((1.5f32,)).launch(&queue, 3), Signature, &["global uint* x"]);
    }
    assert_eq!(queue.download(&x).unwrap(), [2, 4, 6]);
    assert!(queue.take_profile().unwrap().entries().iter().any(|entry| entry.name() == "twice"));
}

#[test]
fn views_of_an_adopted_sub_buffer_are_arguments() {
    const REGION: u32 = 0x1220;
    let queue = queue();
    let source = "kernel void add(global uint* x, uint n) { x[get_global_id(0)] += n; }";
    let program = Program::builder().source("add.cl", source).build(&queue).unwrap();
    let add = program.kernel("add").unwrap();
    let aligned = queue.device().mem_base_addr_align().unwrap() as usize / 32;
    let mut expected = vec![0; 2 * aligned];
    // SAFETY: the region is within the parent, each reference is adopted once, and the parent is
    // only kept to be released.
    let (_parent, mut part) = unsafe {
        let parent = new_buffer(queue.context().as_raw(), &vec![0; 3 * aligned]);
        let part = call!(clCreateSubBuffer(
            parent => Handle, 0 => u64, REGION => u32,
            [4 * aligned, 8 * aligned].as_ptr() => *const usize, null_mut() => *mut i32,
        ) -> Handle);
        let adopt = |raw| Buffer::<u32>::adopt_raw(&queue, raw).unwrap();
        (adopt(parent), adopt(part))
    };
    for (start, amount) in [(0, 1u32), (1, 10), (aligned, 100)] {
        let view = part.slice_mut(start..start + 2).unwrap();
        // SAFETY: there is one work-item for each element.
        unsafe { add.args((view, amount)).launch(&queue, 2) }.unwrap();
        expected[start..start + 2].iter_mut().for_each(|value| *value += amount);
    }
    assert_eq!(queue.download(&part).unwrap(), expected);
}

#[test]
fn borrowing_adds_a_reference_and_giving_away_keeps_it() {
    macro_rules! round_trip {
        ($type:ident, $original:expr $(, $context:expr)?) => {{
            let original = $original;
            let before = original.reference_count().unwrap();
            // SAFETY: `original` keeps the handle alive, and `into_raw` gives the reference adopted.
            unsafe {
                let raw = $type::from_raw($($context,)? original.as_raw()).unwrap().into_raw().unwrap();
                assert_eq!((raw, original.reference_count().unwrap()), (original.as_raw(), before + 1));
                drop($type::adopt_raw($($context,)? raw).unwrap());
                refused($type::from_raw($($context,)? null_mut()), InvalidInput, &["is null"]);
            }
            assert_eq!(original.reference_count().unwrap(), before, stringify!($type));
        }};
    }
    let queue = isolated().build().unwrap();
    let context = queue.context();
    round_trip!(Context, context);
    round_trip!(Queue, &queue, context);
    let sampler = Sampler::new(context, Coordinates::Pixels, Addressing::CLAMP, Filter::NEAREST);
    round_trip!(Sampler, sampler.unwrap(), context);
    round_trip!(Event, oclet::UserEvent::new(context).unwrap().event().clone(), context);
    let program = Program::builder().source("step.cl", "kernel void step(int n) {}");
    let program = program.build(context).unwrap();
    round_trip!(Kernel, program.kernel("step").unwrap(), &program);
    round_trip!(Program, &program, context);
}

#[test]
fn lent_memory_is_ordered_on_both_sides_and_profiled() {
    let writer = isolated().build().unwrap();
    let can_reorder =
        writer.device().queue_properties().unwrap().contains(QueueProperties::OUT_OF_ORDER);
    for out_of_order in [false, can_reorder] {
        let library = beside(&writer).profiling(true).out_of_order(out_of_order).build().unwrap();
        let reader = beside(&writer).build().unwrap();
        let (mut x, mut y) = (writer.zeros::<u32>(4).unwrap(), writer.zeros::<u32>(4).unwrap());
        let held = Held::back(&writer);
        writer.fill(&mut x, 7).unwrap();
        // SAFETY: two elements of `x` are copied to the two of the view, through the queue lent.
        unsafe {
            library.lend("their copy", (&x, y.slice_mut(1..3).unwrap()), |loan| {
                let [from, to] = [0, 1].map(|index| (loan.handle(index), loan.offset(index)));
                copy(loan.queue(), from, to, 2, loan.event());
            })
        }
        .unwrap();
        let pending = reader.download_async(&y, vec![9; 4]).unwrap();
        reader.fill(&mut x, 1).unwrap();
        held.let_go();
        assert_eq!(pending.wait().unwrap(), [0, 7, 7, 0]);
        let profile = library.take_profile().unwrap();
        let [entry] = profile.entries() else { panic!("{profile}") };
        assert_eq!((entry.name(), entry.calls(), entry.bytes()), ("their copy", 1, 24));
    }
    let stranger = queue().zeros::<u32>(1).unwrap();
    // SAFETY: the closures do nothing.
    unsafe {
        refused(
            writer.lend("gemm", (&stranger,), |_| ()),
            InvalidInput,
            &["gemm", "another context"],
        );
        refused(writer.lend("gemm", (2.0f32,), |_| ()), InvalidInput, &["`f32` is not memory"]);
    }
}

#[test]
fn buffers_and_events_keep_their_order_when_they_change_hands() {
    let ours = isolated().build().unwrap();
    let (theirs, context) = (beside(&ours).build().unwrap(), ours.context());
    let mut x = ours.zeros::<u32>(3).unwrap();
    let held = Held::back(&ours);
    ours.fill(&mut x, 5).unwrap();
    let given = x.into_raw(&theirs).unwrap();
    assert_eq!(context.pool().statistics().held, 0, "the pool must not reuse what it gave away");
    // SAFETY: both buffers have three elements, and each reference is adopted or released once.
    let (y, copied) = unsafe {
        let (made, mut event) = (new_buffer(context.as_raw(), &[1, 2, 3]), null_mut());
        copy(theirs.as_raw(), (given, 0), (made, 1), 2, &mut event);
        assert_eq!(call!(clReleaseMemObject(given => Handle) -> i32), 0);
        (
            Buffer::<u32>::adopt_raw(&theirs, made).unwrap(),
            Event::adopt_raw(context, event).unwrap(),
        )
    };
    let pending = beside(&ours).build().unwrap().download_async(&y, vec![0; 3]).unwrap();
    held.let_go();
    assert_eq!(pending.wait().unwrap(), [1, 5, 5]);
    copied.wait().unwrap();
}

#[test]
fn images_come_back_with_their_shape_and_wrong_objects_are_refused() {
    let (queue, other) = (isolated().build().unwrap(), queue());
    let pixels: Vec<u8> = (0..96).collect();
    let image = Image2dArray::<Rgba<u8>>::from_slice(&queue, [4, 3, 2], &pixels).unwrap();
    let (format, raw) = (image.format(), image.into_raw(&queue).unwrap());
    let buffer = queue.zeros::<u8>(6).unwrap();
    let plain = buffer.object().unwrap().as_raw();
    // SAFETY: both objects are live, and only the last call takes a reference.
    let image = unsafe {
        refused(
            Buffer::<u8>::adopt_raw(&queue, raw),
            InvalidInput,
            &["IMAGE2D_ARRAY, not a buffer"],
        );
        refused(Image2d::<Rgba<u8>>::adopt_raw(&queue, raw), InvalidInput, &["not an image2d_t"]);
        refused(Image::<Any, Any>::from_raw(&queue, plain), InvalidInput, &["not an image"]);
        refused(Buffer::<u32>::from_raw(&queue, plain), InvalidInput, &["6 bytes", "the 4 of u32"]);
        refused(Buffer::<u8>::from_raw(&other, plain), InvalidInput, &["another context"]);
        refused(
            Queue::from_raw(other.context(), queue.as_raw()),
            InvalidInput,
            &["another context"],
        );
        Image::<Any, Any>::adopt_raw(&queue, raw).unwrap()
    };
    assert_eq!((image.size(), image.layers(), image.format()), ([4, 3, 2], 2, format));
    assert_eq!(queue.download_image(&image).unwrap(), pixels);
}

#[test]
fn a_buffer_s_destructor_callback_runs_although_there_is_a_pool() {
    let (queue, (gone, news)) = (isolated().build().unwrap(), mpsc::channel());
    let buffer = queue.zeros::<u32>(4).unwrap();
    buffer.object().unwrap().on_release(move || gone.send(7).unwrap()).unwrap();
    queue.finish().unwrap();
    assert!(news.try_recv().is_err());
    drop(buffer);
    // Some drivers hold on to a queue's last command until the next.
    queue.marker().unwrap().wait().unwrap();
    assert_eq!(news.recv_timeout(PATIENCE), Ok(7));
}

#[test]
fn a_context_s_destructor_callback_runs_after_its_last_object() {
    let (queue, (gone, news)) = (isolated().build().unwrap(), mpsc::channel());
    let outcome = queue.context().on_release(move || gone.send(7).unwrap());
    if queue.device().platform().opencl_version() < Version::V3_0 {
        refused(outcome, Unsupported, &["needs OpenCL 3.0"]);
        return skip("OpenCL 3.0");
    }
    outcome.unwrap();
    let buffer = queue.upload(&[1]).unwrap();
    drop(queue);
    assert!(news.recv_timeout(Duration::from_millis(30)).is_err());
    drop(buffer);
    assert_eq!(news.recv_timeout(PATIENCE), Ok(7));
}

#[test]
fn an_extension_s_function_can_be_called() {
    type ListPlatforms = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> i32;
    let platform = Device::best().unwrap().platform().clone();
    let Some(address) = platform.extension_function("clIcdGetPlatformIDsKHR").unwrap() else {
        return skip("a driver that shows clIcdGetPlatformIDsKHR");
    };
    let mut listed = [null_mut(); 8];
    // SAFETY: cl_khr_icd gives the function this type, and the list has room for eight.
    let code = unsafe {
        std::mem::transmute::<*mut c_void, ListPlatforms>(address.as_ptr())(
            8,
            listed.as_mut_ptr(),
            &mut 0,
        )
    };
    Status::check("clIcdGetPlatformIDsKHR", code).unwrap();
    assert!(listed.contains(&platform.as_raw()));
}
