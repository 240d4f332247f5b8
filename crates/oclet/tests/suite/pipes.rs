//! Pipes, and queues on the device.

use oclet::ErrorKind::{InvalidInput, Signature, Unsupported};
use oclet::{DeviceQueue, Queue};

use crate::common::{Held, beside, isolated, queue, refused, skip};

oclet::kernels! {
    #[option("-cl-std=CL3.0")]
    struct Pipes = source("
        kernel void produce(write_only pipe uint out, uint n) {
            for (uint i = 1; i <= n; i++) { uint square = i * i; write_pipe(out, &square); }
        }
        kernel void consume(read_only pipe uint in, global uint* out, uint n) {
            for (uint i = 0; i < n; i++) { uint packet; out[i] = read_pipe(in, &packet) ? 0 : packet; }
        }
    ");
    fn produce(out: &mut oclet::Pipe<u32>, n: u32);
    fn consume(packets: &mut oclet::Pipe<u32>, out: &mut [u32], n: u32);
}

oclet::kernels! {
    #[option("-cl-std=CL3.0")]
    struct Parents = source("
        void spawn(queue_t queue, global uint* x, uint n) {
            enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(n),
                           ^{ x[get_global_id(0)] += get_global_id(0) + 1; });
        }
        kernel void named(queue_t queue, global uint* x, uint n) { spawn(queue, x, n); }
        kernel void unnamed(global uint* x, uint n) { spawn(get_default_queue(), x, n); }
    ");
    fn named(children: &DeviceQueue, x: &mut [u32], n: u32);
    fn unnamed(x: &mut [u32], n: u32);
}

fn has_pipes(queue: &Queue) -> bool {
    let has_them = queue.device().pipe_max_packet_size().is_ok_and(|bytes| bytes > 0);
    if !has_them {
        refused(queue.pipe::<u32>(4), Unsupported, &["a pipe needs"]);
        skip("a device with pipes");
    }
    has_them
}

#[test]
fn packets_pass_from_one_queue_to_another_in_order() {
    let first = isolated().build().unwrap();
    if !has_pipes(&first) {
        return;
    }
    let (second, kernels) = (beside(&first).build().unwrap(), Pipes::build(&first).unwrap());
    let (mut pipe, mut out) = (first.pipe::<u32>(8).unwrap(), second.zeros::<u32>(5).unwrap());
    assert_eq!((pipe.capacity(), pipe.max_packets().unwrap()), (8, 8));
    let held = Held::back(&first);
    // SAFETY: one work-item runs each loop, and `out` has five elements.
    unsafe {
        kernels.produce(&mut pipe, 4).launch(&first, 1).unwrap();
        kernels.consume(&mut pipe, &mut out, 5).launch(&second, 1).unwrap();
    }
    second.flush().unwrap();
    drop(pipe);
    held.let_go();
    assert_eq!(second.download(&out).unwrap(), [1, 4, 9, 16, 0]);
}

#[test]
fn wrong_pipes_are_refused() {
    let queue = queue();
    if !has_pipes(&queue) {
        return;
    }
    refused(queue.pipe::<u32>(0), InvalidInput, &["1 to", "not 0"]);
    refused(queue.pipe::<[u8; 1 << 20]>(1), Unsupported, &["1048576 bytes", "at most"]);
    let produce = Pipes::build(&queue).unwrap().program().kernel("produce").unwrap();
    let (mut floats, mut buffer) = (queue.pipe::<f32>(4).unwrap(), queue.zeros::<u32>(4).unwrap());
    // SAFETY: neither is launched.
    unsafe {
        let outcome = produce.args((&mut floats, 1u32)).launch(&queue, 1);
        refused(outcome, Signature, &["got `&mut Pipe<f32>`; pass `&mut Pipe<u32>`"]);
        refused(produce.args((&mut buffer, 1u32)).launch(&queue, 1), Signature, &["Pipe<u32>"]);
    }
}

#[test]
fn kernels_launch_kernels() {
    let queue = isolated().build().unwrap();
    if !queue.device().device_enqueue_support().unwrap_or(false) {
        refused(DeviceQueue::new(&queue, None), Unsupported, &["a device queue needs"]);
        return skip("a device with queues of its own");
    }
    refused(DeviceQueue::new(&queue, Some(0)), InvalidInput, &["not 0"]);
    let (kernels, mut x) = (Parents::build(&queue).unwrap(), queue.zeros::<u32>(4).unwrap());
    let default = DeviceQueue::default_for(&queue, Some(1 << 16)).unwrap().as_raw();
    assert_eq!(queue.raw_device_default().unwrap(), default);
    assert_eq!(DeviceQueue::default_for(&queue, None).unwrap().as_raw(), default);
    let own = DeviceQueue::new(&queue, Some(1 << 16)).unwrap();
    // SAFETY: one work-item enqueues at most four, and `x` has four elements.
    unsafe {
        kernels.unnamed(&mut x, 4).launch(&queue, 1).unwrap();
        kernels.named(&own, &mut x, 3).launch(&queue, 1).unwrap();
        queue.finish().unwrap();
        own.make_default(&queue).unwrap();
        assert_eq!(queue.raw_device_default().unwrap(), own.as_raw());
        drop(own);
        kernels.unnamed(&mut x, 1).launch(&queue, 1).unwrap();
    }
    assert_eq!(queue.download(&x).unwrap(), [3, 4, 6, 4]);
}
