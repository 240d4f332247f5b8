//! One kernel finds primes and another counts their last digits, with a pipe between them.
//!
//! `cargo run --release -p oclet --example pipes`, on a device that has pipes, such as Intel's.

use oclet::{Device, NdRange, Pipe, Queue};

const LIMIT: u32 = 100_000;

oclet::kernels! {
    #[option("-cl-std=CL3.0")]
    struct Primes = "primes.cl";
    fn sieve(primes: &mut Pipe<u32>, n: u32);
    fn tally(primes: &mut Pipe<u32>, digits: &mut [u32]);
}

fn main() -> oclet::Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    // The pipe comes before the build, because its error says what a device lacks.
    let mut pipe = queue.pipe::<u32>(LIMIT as usize / 2)?;
    let (primes, mut digits) = (Primes::build(&queue)?, queue.zeros::<u32>(10)?);

    let takers = NdRange::cover(pipe.capacity());
    // SAFETY: the only array is `digits`, which has ten elements and is changed atomically.
    unsafe {
        primes.sieve(&mut pipe, LIMIT).launch(&queue, NdRange::cover(LIMIT))?;
        primes.tally(&mut pipe, &mut digits).launch(&queue, takers)?;
    }

    let mut expected = [0; 10];
    let is_prime = |&n: &u32| (2..=n.isqrt()).all(|divisor| n % divisor != 0);
    (2..LIMIT).filter(is_prime).for_each(|prime| expected[prime as usize % 10] += 1);
    let counts = queue.download(&digits)?;
    assert_eq!(counts, expected, "the device and the host disagree");
    println!("last digits of the primes below {LIMIT}, on {}: {counts:?}", queue.device());
    Ok(())
}
