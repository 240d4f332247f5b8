//! Tunes a transpose the first time that it runs on a device, and uses the winner from then on.
//!
//! `oclet tune --forget example` removes what it has stored.

use std::time::Duration;

use oclet::tune::{Settings, Space, Tunable, Tuner};
use oclet::{Device, Queue, Result};

oclet::kernels! {
    #[define(TILE = tile, PAD = pad)]
    struct Transpose<T>(tile: usize, pad: usize, height: usize) = "transpose.cl";

    // SAFETY: each group has a tile of its own, and stays within rows × columns in both arrays.
    #[unsafe(vouch(
        global = [columns.next_multiple_of(tile), rows.div_ceil(tile) * height],
        local = [tile, height],
        input.len() >= rows * columns,
        output.len() >= rows * columns,
        tile <= 64 && pad <= 1,
    ))]
    fn transpose(output: &mut [T], input: &[T], rows: u32, columns: u32);
}

const ROWS: usize = 2000;
const COLUMNS: usize = 3000;

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let input = queue.upload(&(0..ROWS * COLUMNS).map(|i| i as f32).collect::<Vec<_>>())?;
    let expected: Vec<_> =
        (0..ROWS * COLUMNS).map(|i| (i % ROWS * COLUMNS + i / ROWS) as f32).collect();
    let mut output = queue.zeros::<f32>(expected.len())?;

    let space = Space::new()
        .parameter("tile", [16, 32, 64])
        .parameter("pad", [0, 1])
        .parameter("height", [16, 2, 4, 8])
        .require(|settings| settings["tile"] * settings["height"] <= 512);
    let tunable = Tunable::new("example.transpose", &Transpose::<f32>::builder(0, 0, 0), space)?;
    let build = |s: &Settings| Transpose::<f32>::build(&queue, s["tile"], s["pad"], s["height"]);
    let launch = |kernels: &Transpose<f32>, _: &Settings, output: &mut _| {
        kernels.transpose(output, &input, ROWS as u32, COLUMNS as u32).launch(&queue)
    };

    if !tunable.is_tuned(&queue, &[ROWS, COLUMNS])? {
        let report = Tuner::new(&queue)
            .budget(Duration::from_secs(10))
            .on_progress(|progress| eprint!("\r{:3.0}%", progress.fraction() * 100.0))
            .run(&tunable, &[ROWS, COLUMNS], &mut output, build, launch, |output| {
                Ok(queue.download(output)? == expected)
            })?;
        println!("\r{report}stored in {}", report.save()?.path().display());
    }

    let settings = tunable.settings(&queue, &[ROWS, COLUMNS])?;
    launch(&build(&settings)?, &settings, &mut output)?;
    assert!(queue.download(&output)? == expected);
    println!("transposed with {settings}");
    Ok(())
}
