//! What a lock costs, and how long a freed device stands idle while a job waits for it.

use std::fs::File;
use std::thread;
use std::time::{Duration, Instant};

use oclet::{Context, Device, Result, Selector, Wait};

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("OCLET_LOCK_DIR", folder.path()) };
    let device = Device::best()?;
    let selector: Selector = device.id().to_string().parse()?;
    println!("{device}\n{:<44}{:>12}{:>12}", "", "median", "worst");

    // A lease includes the device's context, whose price is the driver's.
    report("a context alone, made and released", 20, || timed(|| Context::shared(&device)))?;
    report("lock and release, with a new context", 20, || timed(|| selector.lock(Wait::No)))?;
    let _context = Context::shared(&device)?;
    report("lock and release, with the context there", 1000, || timed(|| selector.lock(Wait::No)))?;
    report("one bare open, flock and close", 1000, || {
        timed(|| Ok(File::create(folder.path().join("bare"))?.lock()?))
    })?;
    report("asking whether it is in use", 100, || timed(|| device.in_use()))?;
    report("a waiter taking over after a release", 30, || takeover(&selector))
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    drop(work()?);
    Ok(start.elapsed())
}

/// Locks belong to open files, so a thread competes just as a process does.
fn takeover(selector: &Selector) -> Result<Duration> {
    let lease = selector.lock(Wait::No)?;
    thread::scope(|scope| {
        let waiter = scope.spawn(|| selector.lock(Wait::Forever).map(|_| Instant::now()));
        // Long enough for the waiter's pauses to reach their longest.
        thread::sleep(Duration::from_millis(fastrand::u64(400..500)));
        let released = Instant::now();
        drop(lease);
        let taken = waiter.join().expect("the waiter panicked")?;
        Ok(taken.checked_duration_since(released).expect("both held the device at once"))
    })
}

fn report(what: &str, repeats: usize, mut once: impl FnMut() -> Result<Duration>) -> Result<()> {
    let mut times = (0..repeats).map(|_| once()).collect::<Result<Vec<_>>>()?;
    times.sort();
    let [median, worst] = [repeats / 2, repeats - 1].map(|at| times[at].as_secs_f64() * 1e3);
    println!("{what:<44}{median:>9.3} ms{worst:>9.3} ms");
    Ok(())
}
