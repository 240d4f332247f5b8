//! Transfers of every size against the driver's own: `cargo bench -p oclet --bench transfers`.

mod common;

use std::time::Duration;

use common::{BLOCKING, enqueue, medians, raw};
use oclet::{Device, Queue, Result};

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let most = queue.device().max_mem_alloc_size()?.min(1 << 30) as usize;
    println!("{}", queue.device());
    println!("From and to a plain slice; then the rate with a pinned array.");
    println!(
        "{:>11}{:>12}{:>12}{:>8}{:>8}{:>8}",
        "bytes", "oclet µs", "driver µs", "faster", "GB/s", "pinned"
    );
    for bytes in [2, 8, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30].map(|power| 1 << power) {
        if bytes <= most {
            compare(&queue, bytes)?;
        }
    }
    Ok(())
}

fn compare(queue: &Queue, bytes: usize) -> Result<()> {
    let rounds = ((1 << 29) / bytes).clamp(5, 1001);
    let mut values = vec![0u8; bytes];
    fastrand::Rng::with_seed(1).fill(&mut values);
    let mut pinned = queue.pinned(bytes)?;
    pinned.copy_from_slice(&values);
    let [mut ours, theirs, mut third] = [(); 3].map(|()| queue.zeros::<u8>(bytes).unwrap());
    let buffer = theirs.object().unwrap().as_raw();

    let mut plain = || {
        let host = values.as_ptr();
        // SAFETY: both sides have `bytes` bytes, and the call blocks.
        unsafe { enqueue!(clEnqueueWriteBuffer(queue, buffer, BLOCKING, 0usize, bytes, host)) };
        // A blocking write may return while the data is still on its way.
        queue.finish().unwrap();
    };
    let mut staged = || queue.upload_into(&values, &mut ours).unwrap();
    let mut direct = || queue.upload_into(&pinned, &mut third).unwrap();
    print_row("up", bytes, medians(rounds, [&mut staged, &mut plain, &mut direct]));

    pinned.fill(0);
    let (mut our_copy, mut their_copy) = (vec![0u8; bytes], vec![0u8; bytes]);
    let mut plain = || {
        let host = their_copy.as_mut_ptr();
        // SAFETY: both sides have `bytes` bytes, and the call blocks.
        unsafe { enqueue!(clEnqueueReadBuffer(queue, buffer, BLOCKING, 0usize, bytes, host)) };
    };
    let mut staged = || queue.download_into(&ours, &mut our_copy).unwrap();
    let mut direct = || queue.download_into(&third, &mut pinned).unwrap();
    print_row("down", bytes, medians(rounds, [&mut staged, &mut plain, &mut direct]));
    assert!(our_copy == values && their_copy == values && *pinned == values, "data was lost");
    queue.context().pool().trim();
    Ok(())
}

fn print_row(direction: &str, bytes: usize, times: [Duration; 3]) {
    let [ours, driver, pinned] = times.map(|time| time.as_secs_f64() * 1e6);
    let (faster, [rate, pinned]) =
        (driver / ours, [ours, pinned].map(|time| bytes as f64 / time / 1e3));
    println!("{bytes:11}{ours:12.1}{driver:12.1}{faster:7.2}×{rate:8.1}{pinned:8.1}  {direction}");
}
