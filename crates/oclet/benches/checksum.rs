//! The device's part of `Mirror::verify` against a sum: `cargo bench -p oclet --bench checksum`.

mod common;

use common::{medians, report};
use oclet::{Device, DeviceClass, Queue, Result, algo};

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let power = if queue.device().class() == DeviceClass::DiscreteGpu { 28 } else { 24 };
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<u32> = (0..1 << power).map(|_| random.u32(..)).collect();
    let total = values.iter().copied().fold(0, u32::wrapping_add);
    let (buffer, expected) = (queue.upload(&values)?, algo::host_checksum(&values));

    let mut checksum = || assert_eq!(algo::checksum(&queue, &buffer).unwrap(), expected);
    let mut sum = || assert_eq!(algo::sum(&queue, &buffer).unwrap(), total);
    let [checksum, sum] = medians(51, [&mut checksum, &mut sum]);
    println!("{}", queue.device());
    report(&format!("checksum of 2^{power} u32"), checksum, ("sum", sum), 1);
    Ok(())
}
