#![forbid(unsafe_code)]

use std::ptr::null_mut;

use oclet::algo::{self, Operator, Predicate, Snippet};
use oclet::image::Rgba;
use oclet::*;

fn host_memory_in_a_transfer(queue: &Queue, mut x: Buffer<u8>, pinned: Pinned<u8>) {
    let (mut changed, dropped) = (vec![0; 4], vec![0; 4]);
    let _pending = queue.upload_async(changed, &mut x);
    changed[0] = 1; //~ moved value
    let _pending = queue.download_async(&x, dropped);
    drop(dropped); //~ moved value
    let _pending = queue.download_async(&x, pinned);
    let _early = pinned[0]; //~ moved value
}

fn mapping_outlives_its_buffer(queue: &Queue, x: Buffer<u8>) {
    let _mapped = queue.map(&x).unwrap();
    drop(x); //~ because it is borrowed
}

fn slice_outlives_its_mapping(queue: &Queue, x: Buffer<u8>) -> u8 {
    let mapped = queue.map(&x).unwrap();
    let slice = &mapped[..];
    let _ = mapped.unmap(); //~ because it is borrowed
    slice[0]
}

fn mapping_beside_a_write(queue: &Queue, mut x: Buffer<u8>) {
    let _mapped = queue.map(&x).unwrap();
    let _ = queue.fill(&mut x, 1); //~ also borrowed as immutable
}

fn mutable_mapping_beside_anything(queue: &Queue, mut x: Buffer<u8>) {
    let _mapped = queue.map_mut(&mut x).unwrap();
    let _ = queue.map(&x); //~ also borrowed as mutable
    let _ = queue.map_mut(&mut x); //~ more than once
    let _ = queue.download_async(&x, vec![0; 4]); //~ also borrowed as mutable
}

fn view_of_a_mutable_view(queue: &Queue, mut x: ViewMut<u8>) {
    let copy = x.as_view().slice(..).unwrap().cast::<i8>().unwrap();
    let _mapped = queue.map(&copy).unwrap();
    let _ = queue.fill(&mut x, 1); //~ also borrowed as immutable
}

fn overlapping_views(queue: &Queue, mut x: Buffer<u8>) {
    let source = x.slice(..2).unwrap();
    let _ = queue.copy(&source, &mut x.slice_mut(1..3).unwrap()); //~ also borrowed as immutable
}

fn indices_that_change(queue: &Queue, input: Buffer<u32>, mut x: Buffer<u32>) {
    let _ = algo::scatter(queue, &input, &x, &mut x); //~ also borrowed as immutable
}

fn flags_that_change(queue: &Queue, input: Buffer<u32>, mut x: Buffer<u32>) {
    let _ = algo::partition(queue, &input, Predicate::flags(&x), &mut x); //~ also borrowed
}

fn shared_memory_in_place(queue: &Queue, mut x: Svm<u8>) -> u8 {
    let slice = x.as_slice(queue).unwrap();
    let _ = queue.fill(&mut x, 1); //~ also borrowed as immutable
    drop(x); //~ because it is borrowed
    slice[0]
}

fn image_beside_its_buffer(queue: &Queue, mut image: Image1dBuffer<Rgba<u8>>) {
    let _mapped = queue.map_image(&image).unwrap();
    let _ = image.buffer_mut(); //~ also borrowed as immutable
}

fn rows_twice(mut mapped: MappedImageMut<Rgba<u8>>) {
    let _rows = mapped.rows_mut();
    let _ = mapped.rows(); //~ also borrowed as mutable
}

fn raw_handles(queue: &Queue, context: &Context, program: &Program) {
    let _ = Device::from_raw(null_mut()); //~ requires unsafe
    let _ = Context::from_raw(null_mut()); //~ requires unsafe
    let _ = Queue::from_raw(context, null_mut()); //~ requires unsafe
    let _ = Event::from_raw(context, null_mut()); //~ requires unsafe
    let _ = Buffer::<u8>::from_raw(queue, null_mut()); //~ requires unsafe
    let _ = <Image>::from_raw(queue, null_mut()); //~ requires unsafe
    let _ = Sampler::from_raw(context, null_mut()); //~ requires unsafe
    let _ = Program::from_raw(context, null_mut()); //~ requires unsafe
    let _ = Kernel::from_raw(program, null_mut()); //~ requires unsafe
    let _ = Device::adopt_raw(null_mut()); //~ requires unsafe
    let _ = Buffer::<u8>::adopt_raw(queue, null_mut()); //~ requires unsafe
    let _ = queue.lend("", (), |_| ()); //~ requires unsafe
}

fn unchecked_code_and_memory(queue: &Queue, kernel: &Kernel) {
    let _ = queue.uninit::<u8>(1); //~ requires unsafe
    let _ = Program::from_binaries(queue, &[[0]]); //~ requires unsafe
    let _ = ProgramObject::from_binaries(queue, &[[0]]); //~ requires unsafe
    let _ = Program::spirv([0]).build(queue); //~ requires unsafe
    let _ = Program::builder().unchecked_option("-I"); //~ requires unsafe
    let _ = Operator::new("a / b", 1); //~ requires unsafe
    let _ = Operator::<u8>::sum().definitions(""); //~ requires unsafe
    let _ = Predicate::new("x"); //~ requires unsafe
    let _ = algo::map(queue, Snippet::new("").definitions("")); //~ requires unsafe
    let _ = algo::map_reduce(queue, "".into(), &Operator::<u8>::sum()); //~ requires unsafe
    let _ = __private::vouch(kernel.args(()), Ok(1.into())); //~ requires unsafe
    let _ = __private::Kernels::<(), ()>::build(Program::builder(), queue, &[], ()); //~ requires unsafe
}
