//! Streams more data than its device buffers hold, with upload, kernel and download overlapping.
//!
//! Each stage has a queue of its own. There are no events here: oclet orders the commands that
//! share a buffer, and leaves the rest free to run at once.

use std::time::{Duration, Instant};

use oclet::{Buffer, Device, DeviceClass, Kernel, NdRange, Pinned, Program, Queue, Result};

const SOURCE: &str = "
kernel void stir(global uint* words, uint len, uint rounds) {
    if (get_global_id(0) >= len) return;
    uint word = words[get_global_id(0)];
    for (uint round = 0; round < rounds; round++) word = (word ^ word >> 15) * 0x2c1b3c6du + 1;
    words[get_global_id(0)] = word;
}";
const CHUNKS: usize = 24;

fn stir(word: u32, rounds: u32) -> u32 {
    (0..rounds).fold(word, |word, _| (word ^ word >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(1))
}

/// The host's side of the job, in pinned memory, which the bus moves without the host's help.
struct Job {
    kernel: Kernel,
    rounds: u32,
    inputs: Vec<Pinned<u32>>,
    outputs: Vec<Pinned<u32>>,
}

impl Job {
    fn run(
        &mut self,
        [up, work, down]: [&Queue; 3],
        slots: &mut [Buffer<u32>],
    ) -> Result<Duration> {
        self.outputs.iter_mut().for_each(|output| output.fill(0));
        let start = Instant::now();
        let mut under_way = Vec::new();
        for (index, (input, output)) in
            self.inputs.drain(..).zip(self.outputs.drain(..)).enumerate()
        {
            let (len, slot) = (input.len(), &mut slots[index % slots.len()]);
            let upload = up.upload_async(input, slot)?;
            let call = self.kernel.args((&mut *slot, len as u32, self.rounds));
            // SAFETY: the kernel stops at `len`, which is the length of the slot.
            unsafe { call.launch(work, NdRange::cover(len))? };
            under_way.push((upload, down.download_async(slot, output)?));
        }
        for (upload, download) in under_way {
            self.inputs.push(upload.wait()?);
            self.outputs.push(download.wait()?);
        }
        let time = start.elapsed();
        self.check();
        Ok(time)
    }

    /// The host is far slower at this than a GPU, so it repeats a sample from all over each chunk.
    fn check(&self) {
        for (input, output) in self.inputs.iter().zip(&self.outputs) {
            for index in (0..input.len()).step_by(4099).chain([input.len() - 1]) {
                assert_eq!(output[index], stir(input[index], self.rounds));
            }
        }
    }
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let [up, work, down] = [Queue::new(&device)?, Queue::new(&device)?, Queue::new(&device)?];
    // On a large GPU, the kernel then takes a little longer than either transfer.
    let (len, rounds) = match device.class() {
        DeviceClass::DiscreteGpu => (1 << 22, 700),
        _ => (1 << 18, 4),
    };
    let kernel = Program::builder().source("stir.cl", SOURCE).build(&work)?.kernel("stir")?;
    let chunks = || (0..CHUNKS).map(|_| up.pinned(len)).collect::<Result<Vec<_>>>();
    let mut job = Job { kernel, rounds, inputs: chunks()?, outputs: chunks()? };
    job.inputs
        .iter_mut()
        .flat_map(|chunk| chunk.iter_mut())
        .zip(0..)
        .for_each(|(word, i)| *word = i);
    let mut slots = [work.zeros(len)?, work.zeros(len)?, work.zeros(len)?, work.zeros(len)?];

    let mut median = |queues| -> Result<f64> {
        let mut times = (0..5).map(|_| job.run(queues, &mut slots)).collect::<Result<Vec<_>>>()?;
        times.sort();
        Ok(times[2].as_secs_f64() * 1e3)
    };
    let (series, overlapped) = (median([&work; 3])?, median([&up, &work, &down])?);
    let mebibytes = (len * size_of::<u32>()) >> 20;
    println!("{} MiB through 4 buffers of {mebibytes} MiB on {device}", CHUNKS * mebibytes);
    println!("in series   {series:8.1} ms");
    println!("overlapped  {overlapped:8.1} ms, {:.2} times as fast", series / overlapped);
    Ok(())
}
