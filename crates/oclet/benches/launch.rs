//! What a checked launch, a pooled allocation and each kind of queue cost:
//! `cargo bench -p oclet --bench launch`.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use common::{Handle, NULL, enqueue, medians, raw, report};
use oclet::{Buffer, Context, Device, Kernel, NdRange, Program, Queue, Result, algo};

const SOURCE: &str = "kernel void saxpy(global float* y, global const float* x, float a, uint n) {
    if (get_global_id(0) < n) y[get_global_id(0)] += a * x[get_global_id(0)];
}";
const LEN: usize = 64;
const BATCH: usize = 500;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    println!("{}", queue.device());
    let saxpy = Program::builder().source("saxpy.cl", SOURCE).build(&queue)?.kernel("saxpy")?;
    let x = queue.upload(&[1f32; LEN])?;
    against_raw_calls(&queue, &saxpy, &x)?;
    with_a_new_buffer(&queue, &saxpy, &x)?;
    with_a_new_queue(&queue)?;
    out_of_order(&queue)
}

fn launch(queue: &Queue, saxpy: &Kernel, y: &mut Buffer<f32>, x: &Buffer<f32>) {
    let call = saxpy.args((y, x, 1f32, LEN as u32));
    // SAFETY: both buffers have at least `LEN` elements.
    unsafe { call.launch(queue, NdRange::new(LEN).local(LEN)) }.unwrap();
}

fn against_raw_calls(queue: &Queue, saxpy: &Kernel, x: &Buffer<f32>) -> Result<()> {
    let (mut ours, theirs) = (queue.zeros::<f32>(LEN)?, queue.zeros::<f32>(LEN)?);
    let (kernel, raw_y, raw_x) =
        (saxpy.as_raw(), theirs.object().unwrap().as_raw(), x.object().unwrap().as_raw());
    let (a, n) = (1f32, LEN as u32);
    let mut allocations = 0;

    let mut checked = || {
        launch(queue, saxpy, &mut ours, x);
        let before = ALLOCATIONS.load(Ordering::Relaxed);
        (1..BATCH).for_each(|_| launch(queue, saxpy, &mut ours, x));
        allocations += ALLOCATIONS.load(Ordering::Relaxed) - before;
        queue.finish().unwrap();
    };
    let mut plain = || {
        for _ in 0..BATCH {
            // SAFETY: the handles are live, and the arguments are those of `launch`.
            unsafe {
                raw!(clSetKernelArg(kernel, 0u32, size_of::<Handle>(), &raw_y));
                raw!(clSetKernelArg(kernel, 1u32, size_of::<Handle>(), &raw_x));
                raw!(clSetKernelArg(kernel, 2u32, 4usize, &a));
                raw!(clSetKernelArg(kernel, 3u32, 4usize, &n));
                enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1u32, NULL, &LEN, &LEN));
            }
        }
        queue.finish().unwrap();
    };
    let rounds = 301;
    let [checked, plain] = medians(rounds, [&mut checked, &mut plain]);

    let expected = [((rounds + 1) * BATCH) as f32; LEN];
    assert_eq!(
        (queue.download(&ours)?, queue.download(&theirs)?),
        (expected.into(), expected.into())
    );
    report("launch with four arguments", checked, ("raw calls", plain), BATCH);
    println!("heap allocations in {} launches: {allocations}", (rounds + 1) * (BATCH - 1));
    Ok(())
}

fn with_a_new_buffer(queue: &Queue, saxpy: &Kernel, x: &Buffer<f32>) -> Result<()> {
    let len = (256 << 20) / size_of::<f32>();
    let mut kept = queue.zeros::<f32>(len)?;
    drop(queue.zeros::<f32>(len)?);
    let mut pooled = || {
        // SAFETY: the pool gives back the block that has just been zeroed.
        launch(queue, saxpy, &mut unsafe { queue.uninit(len) }.unwrap(), x);
        queue.finish().unwrap();
    };
    let mut alone = || {
        launch(queue, saxpy, &mut kept, x);
        queue.finish().unwrap();
    };
    let [pooled, alone] = medians(5001, [&mut pooled, &mut alone]);
    report("allocate 256 MiB, launch, free", pooled, ("the launch alone", alone), 1);
    Ok(())
}

/// Only the buffer keeps its context between the calls.
fn with_a_new_queue(kept: &Queue) -> Result<()> {
    let device = kept.device();
    let queue_in = |context: Context| Queue::builder(device).context(&context).build();
    let apart = queue_in(Context::new(std::slice::from_ref(device))?)?.upload(&[1u32; LEN])?;
    let beside = kept.upload(&[1u32; LEN])?;
    let mut fresh = || {
        let queue = queue_in(apart.object().unwrap().context()).unwrap();
        assert_eq!(algo::sum(&queue, &apart).unwrap(), LEN as u32);
    };
    let mut same = || assert_eq!(algo::sum(kept, &beside).unwrap(), LEN as u32);
    let [fresh, same] = medians(101, [&mut fresh, &mut same]);
    report("a sum on a new queue", fresh, ("on one queue", same), 1);
    Ok(())
}

/// The kernel is slow enough for the host to get far ahead of it.
fn out_of_order(ordered: &Queue) -> Result<()> {
    const CHURN: &str = "kernel void churn(global uint* x, global const uint* by) {
        uint value = *x;
        for (uint i = 0; i < 20000; i++) value = value * 1664525u + (value >> 7) + *by;
        *x = value;
    }";
    let Ok(unordered) = Queue::builder(ordered.device()).out_of_order(true).build() else {
        return Ok(());
    };
    let churn = Program::builder().source("churn.cl", CHURN).build(ordered)?.kernel("churn")?;
    for launches in [1000, 4000] {
        let chain = |queue: &Queue| {
            let (mut x, by) = (queue.zeros::<u32>(1).unwrap(), queue.upload(&[1u32]).unwrap());
            for _ in 0..launches {
                // SAFETY: the one work-item uses the one element of each buffer.
                unsafe { churn.args((&mut x, &by)).launch(queue, 1) }.unwrap();
            }
            queue.finish().unwrap();
        };
        let [ours, theirs] = medians(9, [&mut || chain(&unordered), &mut || chain(ordered)]);
        report(&format!("one of {launches}, out of order"), ours, ("in order", theirs), launches);
    }
    Ok(())
}
