use oclet::{Buffer, Local, Queue};

oclet::kernels! {
    struct Blas = source("");
    fn saxpy(y: &mut [f32], x: &[f32], a: f32);
    fn tiled(tile: Local<f32>);
    #[unsafe(vouch(global = 1))]
    fn vouched(a: f32);
}

unsafe fn types(blas: &Blas, y: &mut Buffer<f32>, x: &Buffer<f32>, whole: &Buffer<i32>) {
    let _ = blas.saxpy(y, x, 1.0);
    let _ = blas.saxpy(y, x); //~ takes 3 arguments but 2
    let _ = blas.saxpy(y, x, 1.0, 1.0); //~ takes 3 arguments but 4
    let _ = blas.saxpy(y, x, 1.0f64); //~ expected `f32`, found `f64`
    let _ = blas.saxpy(y, x, 1); //~ expected `f32`, found integer
    let _ = blas.saxpy(y, x, x); //~ expected `f32`, found `&Buffer<f32>`
    let _ = blas.saxpy(y, whole, 1.0); //~ `Buffer<i32>: AsView<f32>` is not satisfied
    let _ = blas.saxpy(y, &0u64, 1.0); //~ `u64: AsView<f32>` is not satisfied
    let _ = blas.saxpy(y, &vec![1.0f32], 1.0); //~ `Vec<f32>: AsView<f32>` is not satisfied
    let _ = blas.saxpy(x, x, 1.0); //~ types differ in mutability
    let _ = blas.tiled(Local::<i32>::new(1)); //~ expected `Local<f32>`, found `Local<i32>`
    let _ = blas.sapxy(y, x, 1.0); //~ no method named `sapxy`
}

unsafe fn aliasing(blas: &Blas, mut y: Buffer<f32>) {
    let _ = blas.saxpy(&mut y, &y, 1.0); //~ also borrowed as mutable
}

unsafe fn dangling(blas: &Blas, queue: &Queue, mut y: Buffer<f32>, x: Buffer<f32>) {
    let call = blas.saxpy(&mut y, &x, 1.0);
    drop(x); //~ because it is borrowed
    let _ = unsafe { call.launch(queue, 1) };
}

fn trust(blas: &Blas, queue: &Queue) {
    let _ = blas.vouched(1.0).launch(queue);
    let _ = blas.tiled(Local::new(1)).launch(queue, 1); //~ requires unsafe
    let _ = Blas::build_with(queue, |builder| builder); //~ requires unsafe
}
