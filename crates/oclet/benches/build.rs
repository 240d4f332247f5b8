//! What a build costs in a fresh process: `cargo bench -p oclet --bench build [-- ROUNDS]`.
//!
//! Each sample is a new process, timed from an open queue to a kernel object, and on to the end of
//! its first launch, since some drivers compile only then. "Uncached" misses every cache, as after
//! an edit. "The driver's cache" is raw OpenCL calls on a text that the driver has seen before.

mod common;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use common::{Handle, NULL, enqueue, raw, report};
use oclet::{Buffer, Device, Program, ProgramCache, Queue, Result};

const HEADER: &str = "typedef float real;
real weight(int distance) { return exp(-0.5f * distance * distance); }
";
const KERNELS: &str = "
kernel void blur(global real* out) {
    real sum = 0;
    for (int k = -8; k <= 8; k++) sum += weight(k);
    out[get_global_id(0)] = sum;
}
kernel void wave(global real* x, real t) { size_t i = get_global_id(0); x[i] = sin(x[i] + t); }
kernel void gemm(global const real* a, global const real* b, global real* c, uint n) {
    size_t x = get_global_id(0), y = get_global_id(1);
    real sum = 0;
    for (uint k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}
";
const MODES: [&str; 3] = ["cached", "uncached", "driver"];

fn main() -> Result<()> {
    if let [_, mode, folder] = &std::env::args().collect::<Vec<_>>()[..]
        && MODES.contains(&mode.as_str())
    {
        return sample(mode, Path::new(folder));
    }
    let rounds: usize = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(21);
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("real.h"), HEADER)?;
    std::fs::write(folder.path().join("k.cl"), format!("#include \"real.h\"\n{KERNELS}"))?;
    let mut samples = MODES.map(|_| Vec::new());
    // The first round fills the caches. The modes take turns, so that noise hits them alike.
    for round in 0..=rounds {
        for index in (0..MODES.len()).map(|turn| (turn + round) % MODES.len()) {
            let mut child = Command::new(std::env::current_exe()?);
            let output = child.arg(MODES[index]).arg(folder.path()).output()?;
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let text = String::from_utf8_lossy(&output.stdout);
            let times = text.split_whitespace().map(|n| Duration::from_nanos(n.parse().unwrap()));
            samples[index].extend((round > 0).then(|| times.collect::<Vec<_>>()));
        }
    }
    println!("{}", Device::best()?);
    for (stage, what) in ["cached, to a kernel", "cached, to a first result"].iter().enumerate() {
        let [cached, uncached, driver] = samples.each_mut().map(|times| {
            times.select_nth_unstable_by_key(rounds / 2, |times| times[stage]).1[stage]
        });
        report(what, cached, ("uncached", uncached), 1);
        report(what, cached, ("the driver's cache", driver), 1);
    }
    Ok(())
}

/// Prints the nanoseconds to a kernel, and to its result.
fn sample(mode: &str, folder: &Path) -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let mut out = queue.upload(&[0f32])?;
    let start = Instant::now();
    let built;
    if mode == "driver" {
        let kernel = build_raw(&queue);
        built = start.elapsed();
        launch_raw(&queue, kernel, &mut out);
    } else {
        let mut program = Program::builder().file(folder.join("k.cl"));
        program = match mode {
            "cached" => program.cache(Some(ProgramCache::new(folder.join("cache")))),
            _ => program.cache(None).source("edit.cl", unique_function()),
        };
        let kernel = program.build(&queue)?.kernel("blur")?;
        built = start.elapsed();
        // SAFETY: one work-item writes one element.
        unsafe { kernel.args((&mut out,)).launch(&queue, oclet::NdRange::new(1).local(1)) }?;
    }
    let result = queue.download(&out)?[0];
    println!("{} {}", built.as_nanos(), start.elapsed().as_nanos());
    assert!((result - std::f32::consts::TAU.sqrt()).abs() < 1e-3, "wrong result {result}");
    Ok(())
}

/// Code that no cache has seen.
fn unique_function() -> String {
    format!(
        "ulong edited() {{ return {}; }}",
        SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros()
    )
}

fn build_raw(queue: &Queue) -> Handle {
    let (texts, lens) = ([HEADER.as_ptr(), KERNELS.as_ptr()], [HEADER.len(), KERNELS.len()]);
    let context = queue.context().as_raw();
    // SAFETY: the context is live, and the two texts have these lengths.
    unsafe {
        let program = raw!(clCreateProgramWithSource(context, 2u32, &texts, &lens, NULL) -> Handle);
        raw!(clBuildProgram(program, 0u32, NULL, NULL, NULL, NULL));
        raw!(clCreateKernel(program, c"blur".as_ptr(), NULL) -> Handle)
    }
}

fn launch_raw(queue: &Queue, kernel: Handle, out: &mut Buffer<f32>) {
    // SAFETY: the handles are live, and one work-item writes one element.
    unsafe {
        raw!(clSetKernelArg(kernel, 0u32, size_of::<Handle>(), &out.object().unwrap().as_raw()));
        enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1u32, NULL, &1usize, &1usize));
    }
}
