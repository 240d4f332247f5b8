//! Multiplies oclet buffers with CLBlast, between oclet's own commands on other queues.
//!
//! It links with `libclblast` (Debian: `libclblast-dev`). `scripts/check-clblast` runs it.

use std::ffi::c_int;

use oclet::raw::{cl_command_queue, cl_event, cl_mem};
use oclet::{AsView, AsViewMut, Device, Queue, Status, algo};

const ROW_MAJOR: c_int = 101;
const NOT_TRANSPOSED: c_int = 111;

#[link(name = "clblast")]
unsafe extern "C" {
    #[rustfmt::skip]
    fn CLBlastSgemm(
        layout: c_int,
        a_transpose: c_int,
        b_transpose: c_int,
        m: usize,
        n: usize,
        k: usize,
        alpha: f32,
        a: cl_mem,
        a_offset: usize,
        a_stride: usize,
        b: cl_mem,
        b_offset: usize,
        b_stride: usize,
        beta: f32,
        c: cl_mem,
        c_offset: usize,
        c_stride: usize,
        queue: *mut cl_command_queue,
        event: *mut cl_event,
    ) -> c_int;
}

/// A safe wrapper: sets `c` (m × n) to `a` (m × k) times `b` (k × n). It does not wait.
fn multiply(
    queue: &Queue,
    [m, n, k]: [usize; 3],
    a: &impl AsView<f32>,
    b: &impl AsView<f32>,
    c: &mut impl AsViewMut<f32>,
) -> oclet::Result<()> {
    let (a, b, c) = (a.as_view(), b.as_view(), c.as_view_mut());
    let needed = [m.checked_mul(k), k.checked_mul(n), m.checked_mul(n)];
    assert_eq!([a.len(), b.len(), c.len()].map(Some), needed, "the matrices' sizes disagree");
    // SAFETY: the matrices have the sizes given, and CLBlast writes only `c`, through this queue.
    #[rustfmt::skip]
    let code = unsafe {
        queue.lend("sgemm", (a, b, c), |loan| CLBlastSgemm(
            ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, m, n, k,
            1.0, loan.handle(0), loan.offset(0), k,
            loan.handle(1), loan.offset(1), n,
            0.0, loan.handle(2), loan.offset(2), n,
            &mut loan.queue(), loan.event(),
        ))?
    };
    Status::check("CLBlastSgemm", code)
}

fn main() -> oclet::Result<()> {
    let device = Device::best()?;
    let (ours, theirs) = (Queue::new(&device)?, Queue::builder(&device).profiling(true).build()?);

    // Small whole numbers, so that every sum is exact. One buffer holds both factors.
    let [m, n, k] = [70, 50, 30];
    let factors: Vec<f32> = (0..m * k + k * n).map(|index| (index * 7 % 11) as f32).collect();
    let (mut both, mut product) = (ours.zeros(factors.len())?, ours.zeros(m * n)?);
    drop(ours.upload_async(factors.clone(), &mut both)?);
    multiply(&theirs, [m, n, k], &both.slice(..m * k)?, &both.slice(m * k..)?, &mut product)?;
    let sum = algo::sum(&ours, &product)?;

    let (a, b) = factors.split_at(m * k);
    let cell = |index: usize| (0..k).map(|i| a[index / n * k + i] * b[i * n + index % n]).sum();
    let expected: Vec<f32> = (0..m * n).map(cell).collect();
    assert!(ours.download(&product)? == expected, "CLBlast and the host disagree");
    assert_eq!(sum, expected.iter().sum::<f32>());
    println!(
        "{m} × {k} times {k} × {n} on {device} agrees with the host\n{}",
        theirs.take_profile()?
    );
    Ok(())
}
