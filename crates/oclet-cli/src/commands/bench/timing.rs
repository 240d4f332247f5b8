//! The method of timing. The peers in `benchmarks/` use the same.

use std::time::{Duration, Instant};

use oclet::{Queue, Result};

const MIN_SAMPLES: usize = 3;
const MAX_SAMPLES: usize = 1001;
const SAMPLING_TIME: Duration = Duration::from_millis(150);

/// The median wall time of `run` in seconds, from an idle queue to a finished one.
pub fn median(queue: &Queue, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    median_after(queue, &mut (), |()| Ok(()), |()| run())
}

/// Like [`median`], for a job that changes `data`. `restore` runs first each time, untimed.
pub fn median_after<Data>(
    queue: &Queue,
    data: &mut Data,
    restore: impl Fn(&mut Data) -> Result<()>,
    mut run: impl FnMut(&mut Data) -> Result<()>,
) -> Result<f64> {
    let mut sample = || -> Result<Duration> {
        restore(data)?;
        queue.finish()?;
        let start = Instant::now();
        run(data)?;
        queue.finish()?;
        Ok(start.elapsed())
    };
    // The first call builds the kernels and fills the pool.
    sample()?;
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < MIN_SAMPLES
        || (samples.len() < MAX_SAMPLES && start.elapsed() < SAMPLING_TIME)
    {
        samples.push(sample()?);
    }
    samples.sort_unstable();
    Ok(samples[samples.len() / 2].as_secs_f64())
}
