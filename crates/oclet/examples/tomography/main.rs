//! Reconstructs a volume from a simulated tomography scan, and checks it against the phantom.
//!
//! `cargo run --release -p oclet --example tomography -- slice.png`
//!
//! The scan and the volume stay in host memory, and pass through the device in slabs of rows.
//! reconstruct.rs is the processing. See docs/tomography.md.

mod phantom;
mod reconstruct;
mod scan;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use oclet::array::*;
use oclet::{Device, Queue};
use reconstruct::reconstruct;
use scan::Scan;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: tomography OUT.png [--shape ANGLES,ROWS,COLUMNS] [--slab ROWS] \
                     [--runs N] [--save FOLDER]";

struct Options {
    picture: PathBuf,
    shape: [usize; 3],
    slab: Option<usize>,
    runs: usize,
    /// Where to leave the scan and the middle slice, for benchmarks/tomography.py.
    save: Option<PathBuf>,
}

impl Options {
    fn parse() -> Outcome<Self> {
        let mut words = std::env::args_os().skip(1);
        let picture = words.next().filter(|word| !word.to_string_lossy().starts_with('-'));
        let picture = picture.ok_or(USAGE)?.into();
        let mut options = Self { picture, shape: [200, 128, 128], slab: None, runs: 1, save: None };
        let number = |text: &str| {
            let number = text.parse().ok().filter(|number| (1..=16_384).contains(number));
            number.ok_or(format!("{text:?} is not a number from 1 to 16384"))
        };
        while let Some(flag) = words.next() {
            let value = words.next().ok_or(USAGE)?;
            let text = value.to_string_lossy();
            match flag.to_str() {
                Some("--shape") => {
                    let lens = text.split(',').map(number).collect::<Result<Vec<_>, _>>()?;
                    options.shape = lens.try_into().map_err(|_| USAGE)?;
                }
                Some("--slab") => options.slab = Some(number(&text)?),
                Some("--runs") => options.runs = number(&text)?,
                Some("--save") => options.save = Some(value.into()),
                _ => return Err(USAGE.into()),
            }
        }
        Ok(options)
    }
}

/// How many rows go in a slab: few enough for half of the device's memory, and for several slabs,
/// since the first upload and the last download overlap nothing.
fn thickness(device: &Device, [angles, rows, side]: [usize; 3]) -> oclet::Result<usize> {
    // A padded row of all projections is the largest array, and about six of those are in use.
    let row_bytes = size_of::<f32>() * (2 * side).next_power_of_two() * angles.max(side);
    let room = (device.global_mem_size()? / 12).min(device.max_mem_alloc_size()? / 2);
    let fitting = (room / row_bytes as u64).max(1) as usize;
    Ok(rows.div_ceil(32).next_multiple_of(8).min(fitting))
}

fn write_png(path: &Path, slice: &[f32], side: usize) -> Outcome<()> {
    // The slice has the absorption of each pixel, and the phantom is two half widths across.
    let white = phantom::DENSEST * 2.0 / side as f32;
    let greys: Vec<_> = slice.iter().map(|value| (255.0 * value / white) as u8).collect();
    let mut file = Vec::new();
    png::Encoder::new(&mut file, side as u32, side as u32)
        .write_header()?
        .write_image_data(&greys)?;
    Ok(fs::write(path, file)?)
}

fn write_raw<const N: usize>(
    path: &Path,
    mut values: impl Iterator<Item = [u8; N]>,
) -> Outcome<()> {
    let mut file =
        BufWriter::new(File::create(path).map_err(|error| format!("{path:?}: {error}"))?);
    values.try_for_each(|bytes| file.write_all(&bytes))?;
    Ok(file.flush()?)
}

fn run() -> Outcome<()> {
    let Options { picture, shape, slab, runs, save } = Options::parse()?;
    let (queue, [angles, rows, side]) = (Queue::new(&Device::best()?)?, shape);
    let thickness = slab.map_or_else(|| thickness(queue.device(), shape), Ok)?.min(rows);
    println!("{angles} projections of {rows} × {side} on {}", queue.device());
    let scan = Scan::simulate(&queue, shape, thickness)?;

    let (mut volume, mut seconds) = (vec![f32::NAN; rows * side * side], Vec::new());
    for _ in 0..runs {
        let start = Instant::now();
        reconstruct(&queue, &scan, thickness, &mut volume, |row| eprint!("\rRow {row} of {rows}"))?;
        seconds.push(start.elapsed().as_secs_f64());
        eprintln!(": {:.3} s", seconds[seconds.len() - 1]);
    }
    let data = (size_of_val(&*scan.counts) + size_of_val(&*volume)) >> 20;
    let peak = queue.context().pool().statistics().peak >> 20;
    println!("{data} MiB passed through {peak} MiB of device memory, in slabs of {thickness} rows");

    let middle = &volume[rows / 2 * side * side..][..side * side];
    write_png(&picture, middle, side).map_err(|error| format!("{picture:?}: {error}"))?;
    if let Some(folder) = save {
        write_raw(&folder.join("counts"), scan.counts.iter().map(|count| count.to_le_bytes()))?;
        let (dark, flat) = (scan.dark.to_vec(&queue)?, scan.flat.to_vec(&queue)?);
        for (name, values) in [("dark", &*dark), ("flat", &flat), ("middle", middle)] {
            write_raw(&folder.join(name), values.iter().map(|value| value.to_le_bytes()))?;
        }
        let report = format!(r#"{{"slab": {thickness}, "seconds": {seconds:?}}}"#);
        fs::write(folder.join("report.json"), report)?;
    }

    let errors = phantom::errors(&queue, &volume, [rows, side], thickness)?;
    let error = (errors.iter().map(|error| error * error).sum::<f32>() / rows as f32).sqrt();
    println!("The RMS error of the density is {error:.4}. The middle slice is in {picture:?}");
    // The rod's density is 1. Noise grows as pixels get smaller, and more angles average it out.
    let tolerance = 0.005 * side as f32 / (angles as f32).sqrt();
    if error < tolerance.max(0.045) {
        Ok(())
    } else {
        Err("the volume does not match the phantom".into())
    }
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
