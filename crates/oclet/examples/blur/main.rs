//! Blurs a picture with images and a sampler.
//!
//! `cargo run --release -p oclet --example blur IN.png OUT.png [SIGMA]`

mod picture;

use std::path::Path;
use std::process::ExitCode;

use oclet::image::{Rgba, Unorm8};
use oclet::vector::Int2;
use oclet::{Addressing, Coordinates, Device, Filter, Image2d, NdRange, Queue, Sampler};
use picture::Picture;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

oclet::kernels! {
    struct Blur = "blur.cl";
    fn blur(source: &Image2d<Rgba<Unorm8>>, target: &mut Image2d<Rgba<f32>>, edge: &Sampler, direction: Int2, sigma: f32);
    #[name = "blur"]
    fn blur_back(source: &Image2d<Rgba<f32>>, target: &mut Image2d<Rgba<Unorm8>>, edge: &Sampler, direction: Int2, sigma: f32);
}

fn blur(picture: &mut Picture, sigma: f32) -> oclet::Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let kernels = Blur::build(&queue)?;
    let edge =
        Sampler::new(&queue, Coordinates::Pixels, Addressing::CLAMP_TO_EDGE, Filter::NEAREST)?;
    let mut image = Image2d::from_slice(&queue, picture.size, &picture.rgba)?;
    let mut halfway = Image2d::zeros(&queue, picture.size)?;

    let (across, down, range) = ([1, 0].into(), [0, 1].into(), NdRange::cover(picture.size));
    // SAFETY: each work-item within the target writes its own pixel, and the sampler clamps reads.
    unsafe {
        kernels.blur(&image, &mut halfway, &edge, across, sigma).launch(&queue, range)?;
        kernels.blur_back(&halfway, &mut image, &edge, down, sigma).launch(&queue, range)?;
    }
    queue.download_image_into(&image, &mut picture.rgba)
}

fn run() -> Outcome<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let (input, output, sigma) = match &arguments[..] {
        [input, output] => (input, output, Some(3.0)),
        [input, output, sigma] => (input, output, sigma.to_str().and_then(|s| s.parse().ok())),
        _ => return Err("usage: blur IN.png OUT.png [SIGMA]".into()),
    };
    let sigma = sigma.filter(|sigma| (0.1..=100.0).contains(sigma));
    let sigma = sigma.ok_or("SIGMA is a number of pixels from 0.1 to 100")?;

    let mut picture = Picture::read(Path::new(input)).map_err(|e| format!("{input:?}: {e}"))?;
    blur(&mut picture, sigma)?;
    picture.write(Path::new(output)).map_err(|e| format!("{output:?}: {e}"))?;
    println!("blurred {} × {} pixels into {output:?}", picture.size[0], picture.size[1]);
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
