//! The method of timing. The peers in `benchmarks/` use the same.

use std::time::{Duration, Instant};

use oclet::{Queue, Result};

const MIN_SAMPLES: usize = 3;
const MIN_SAMPLES_IN_A_SUITE: usize = 9;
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
    run: impl FnMut(&mut Data) -> Result<()>,
) -> Result<f64> {
    Ok(time(queue, MIN_SAMPLES, data, restore, run)?.median)
}

/// The wall times of a job, in seconds.
pub struct Timing {
    /// The first call, which builds the kernels and fills the pool.
    pub first: f64,
    pub median: f64,
    pub quartiles: [f64; 2],
}

impl Timing {
    /// Times `run` from an idle queue to a finished one.
    pub fn of(queue: &Queue, mut run: impl FnMut() -> Result<()>) -> Result<Self> {
        time(queue, MIN_SAMPLES_IN_A_SUITE, &mut (), |()| Ok(()), |()| run())
    }

    /// Like [`of`](Self::of), for a job that changes `data`. `restore` runs first each time, untimed.
    pub fn after<Data>(
        queue: &Queue,
        data: &mut Data,
        restore: impl Fn(&mut Data) -> Result<()>,
        run: impl FnMut(&mut Data) -> Result<()>,
    ) -> Result<Self> {
        time(queue, MIN_SAMPLES_IN_A_SUITE, data, restore, run)
    }
}

fn time<Data>(
    queue: &Queue,
    min_samples: usize,
    data: &mut Data,
    restore: impl Fn(&mut Data) -> Result<()>,
    mut run: impl FnMut(&mut Data) -> Result<()>,
) -> Result<Timing> {
    let mut sample = || -> Result<Duration> {
        restore(data)?;
        queue.finish()?;
        let start = Instant::now();
        run(data)?;
        queue.finish()?;
        Ok(start.elapsed())
    };
    let first = sample()?.as_secs_f64();
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < min_samples
        || (samples.len() < MAX_SAMPLES && start.elapsed() < SAMPLING_TIME)
    {
        samples.push(sample()?);
    }
    samples.sort_unstable();
    let [low, median, high] = [1, 2, 3].map(|k| samples[k * samples.len() / 4].as_secs_f64());
    Ok(Timing { first, median, quartiles: [low, high] })
}
