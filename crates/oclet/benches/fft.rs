//! Transforms on a CPU against rustfft on as many threads: `cargo bench -p oclet --bench fft`.

mod common;

use std::thread;

use common::{medians, report};
use oclet::algo::Philox;
use oclet::array::*;
use oclet::fft::Plan;
use oclet::{Device, DeviceClass, Queue, Result};
use rustfft::{FftNum, FftPlanner};

fn compare<T: Float + FftNum + Into<f64>>(queue: &Queue, len: usize) -> Result<()>
where
    Complex<T>: Numeric,
{
    let threads = queue.device().max_compute_units()? as usize;
    let lines_per_thread = ((1 << 21) / len).max(1);
    let shape = [threads * lines_per_thread, len];
    let mut random = Philox::new(1);
    let mut part = || Array::<T>::random_normal(queue, shape, &mut random);
    let input = Expr::from_parts(&part()?, &part()?).eval(queue)?;
    let mut output = Array::zeros(queue, shape)?;
    let mut plan = Plan::new(queue, shape, &[1])?;
    let mut ours = || plan.forward(&input, &mut output).and_then(|()| queue.finish()).unwrap();

    let peer = FftPlanner::<T>::new().plan_fft_forward(len);
    let host_input = input.to_vec(queue)?;
    let mut host_output = host_input.clone();
    let mut scratch = vec![vec![host_input[0]; peer.get_immutable_scratch_len()]; threads];
    let mut theirs = || {
        let share = lines_per_thread * len;
        let shares = host_input.chunks(share).zip(host_output.chunks_mut(share));
        thread::scope(|scope| {
            for ((input, output), scratch) in shares.zip(&mut scratch) {
                scope.spawn(|| peer.process_immutable_with_scratch(input, output, scratch));
            }
        });
    };
    let [ours, theirs] = medians(9, [&mut ours, &mut theirs]);

    // A typical element of the result is as large as the square root of the length.
    let tolerance = 1e-10 * len as f64;
    let agree = |(a, b): (&Complex<T>, &Complex<T>)| (a - b).norm_sqr().into() < tolerance;
    assert!(output.to_vec(queue)?.iter().zip(&host_output).all(agree));
    let name = format!("{} × {len}, {}", shape[0], std::any::type_name::<T>());
    report(&name, ours, ("rustfft", theirs), 1);
    Ok(())
}

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    println!("{}", queue.device());
    if queue.device().class() != DeviceClass::Cpu {
        println!("This is no CPU. Name one in OCLET_DEVICE for a fair comparison.");
    }
    for len in [16, 64, 1000, 1024, 4096, 65_536, 1 << 20, 1009, 4099, 10_007, 500_009] {
        compare::<f32>(&queue, len)?;
    }
    [1000, 4096, 1 << 20].into_iter().try_for_each(|len| compare::<f64>(&queue, len))
}
