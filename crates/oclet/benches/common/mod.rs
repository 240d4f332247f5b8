//! What the benchmarks share: fair timing, and OpenCL without oclet.

// Each benchmark uses its own part of this module.
#![allow(dead_code, unused_imports, unused_macros)]

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use libloading::Library;

/// The median time of each job. The jobs take turns, so that noise hits them alike.
pub fn medians<const N: usize>(rounds: usize, mut jobs: [&mut dyn FnMut(); N]) -> [Duration; N] {
    jobs.iter_mut().for_each(|warm_up| warm_up());
    let mut times = [(); N].map(|()| Vec::with_capacity(rounds));
    for round in 0..rounds {
        for index in (0..N).map(|turn| (turn + round) % N) {
            let start = Instant::now();
            jobs[index]();
            times[index].push(start.elapsed());
        }
    }
    times.map(|mut times| *times.select_nth_unstable(rounds / 2).1)
}

/// Prints the time of one of `calls` calls beside that of its peer.
pub fn report(what: &str, ours: Duration, peer: (&str, Duration), calls: usize) {
    let micros = |time: Duration| time.as_secs_f64() * 1e6 / calls as f64;
    let (name, theirs) = peer;
    let ratio = ours.div_duration_f64(theirs);
    println!("{what:34}{:10.2} µs   {name} {:.2} µs   {ratio:.3}×", micros(ours), micros(theirs));
}

pub static LOADER: LazyLock<Library> = LazyLock::new(|| {
    let name = match std::env::consts::OS {
        "windows" => "OpenCL.dll",
        "macos" => "/System/Library/Frameworks/OpenCL.framework/OpenCL",
        _ => "libOpenCL.so.1",
    };
    // SAFETY: this is the loader that oclet itself has opened.
    unsafe { Library::new(name) }.expect("an OpenCL loader")
});

/// A function of the loader, by its name and C type: `raw!(clFinish(Handle) -> i32)`.
macro_rules! raw {
    ($name:ident($($parameter:ty),* $(,)?) -> $result:ty) => {{
        type Function = unsafe extern "system" fn($($parameter),*) -> $result;
        // SAFETY: the benchmark gives the type that the specification does.
        *unsafe { $crate::common::LOADER.get::<Function>(stringify!($name)) }.unwrap()
    }};
}
pub(crate) use raw;

/// Any OpenCL object.
pub type Handle = *mut std::ffi::c_void;
