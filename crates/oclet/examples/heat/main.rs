//! Diffuses heat on a grid, checks the result against the host and draws it.
//!
//! `cargo run --release -p oclet --example heat [PICTURE.png]`

mod plate;

use oclet::{Device, NdRange, Queue};

oclet::kernels! {
    struct Heat = "heat.cl";
    fn diffuse(old: &[f32], new: &mut [f32], nx: u32, ny: u32, rate: f32);
}

fn simulate(field: &[f32], nx: u32, ny: u32, rate: f32, steps: u32) -> oclet::Result<Vec<f32>> {
    assert_eq!(field.len(), nx as usize * ny as usize);
    let queue = Queue::new(&Device::best()?)?;
    println!("{steps} steps on {nx} × {ny} cells, on {}", queue.device());
    let heat = Heat::build(&queue)?;
    let (mut u, mut v) = (queue.upload(field)?, queue.zeros::<f32>(field.len())?);
    for _ in 0..steps {
        // SAFETY: `diffuse` returns outside nx × ny, and both buffers hold that many cells.
        unsafe { heat.diffuse(&u, &mut v, nx, ny, rate).launch(&queue, NdRange::cover([nx, ny]))? };
        std::mem::swap(&mut u, &mut v);
    }
    queue.download(&u)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let start = plate::start();
    let result = simulate(&start, plate::NX, plate::NY, plate::RATE, plate::STEPS)?;
    plate::check(&result, &plate::on_host(start))?;
    plate::draw(&result, std::env::args_os().nth(1).unwrap_or("heat.png".into()).as_ref())
}
