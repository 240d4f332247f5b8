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

/// Calls a function of the loader. The arguments and the result must have its very types.
macro_rules! raw {
    (@type $argument:expr) => { _ };
    ($name:ident($($argument:expr),* $(,)?) -> $result:ty) => {{
        use std::sync::LazyLock;
        static ADDRESS: LazyLock<unsafe extern "system" fn()> =
            LazyLock::new(|| $crate::common::function(stringify!($name)));
        let function: unsafe extern "system" fn($(raw!(@type $argument)),*) -> $result =
            std::mem::transmute_copy(&*ADDRESS);
        function($($argument),*)
    }};
    ($name:ident($($argument:expr),* $(,)?)) => {
        assert_eq!(raw!($name($($argument),*) -> i32), 0, stringify!($name))
    };
}

/// Like `raw!` for a command, with no wait list and no event.
macro_rules! enqueue {
    ($name:ident($queue:expr $(, $argument:expr)* $(,)?)) => {
        raw!($name($queue.as_raw(), $($argument,)* 0u32, $crate::common::NULL, $crate::common::NULL))
    };
}
pub(crate) use {enqueue, raw};

pub fn function(name: &str) -> unsafe extern "system" fn() {
    // SAFETY: whoever calls the function gives it its true type first.
    *unsafe { LOADER.get(name) }.unwrap()
}

pub const NULL: *const std::ffi::c_void = std::ptr::null();
pub const BLOCKING: u32 = 1;

/// Any OpenCL object.
pub type Handle = *mut std::ffi::c_void;
