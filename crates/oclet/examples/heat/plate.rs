//! The parts that need no device: the problem, the reference and the picture.

use std::error::Error;
use std::path::Path;

pub const NX: u32 = 1000;
pub const NY: u32 = 777;
pub const RATE: f32 = 0.2;
pub const STEPS: u32 = 200;

const HOT: f32 = 100.0;
/// A device may fuse a multiplication with an addition, which rounds differently.
const TOLERANCE: f32 = 1e-5 * HOT;

/// Hot rings on a cold plate, thinner towards the edges, which they reach.
pub fn start() -> Vec<f32> {
    let temperature = |x: u32, y: u32| {
        let radius = (x as f32 - 0.4 * NX as f32).hypot(y as f32 - 0.45 * NY as f32);
        if (radius * radius / 4500.0).cos() > 0.3 { HOT } else { 0.0 }
    };
    (0..NY).flat_map(|y| (0..NX).map(move |x| temperature(x, y))).collect()
}

pub fn on_host(mut old: Vec<f32>) -> Vec<f32> {
    let (nx, ny) = (NX as usize, NY as usize);
    let mut new = old.clone();
    for _ in 0..STEPS {
        for (y, target) in new.chunks_mut(nx).enumerate() {
            let [above, row, below] =
                [y.saturating_sub(1), y, (y + 1).min(ny - 1)].map(|y| &old[y * nx..][..nx]);
            for x in 0..nx {
                let around =
                    row[x.saturating_sub(1)] + row[(x + 1).min(nx - 1)] + above[x] + below[x];
                target[x] = row[x] + RATE * (around - 4.0 * row[x]);
            }
        }
        std::mem::swap(&mut old, &mut new);
    }
    old
}

pub fn check(result: &[f32], reference: &[f32]) -> Result<(), String> {
    let differences = result.iter().zip(reference).map(|(a, b)| (a - b).abs());
    // This order puts a NaN above every number.
    let largest = differences.max_by(f32::total_cmp).unwrap_or(f32::NAN);
    if largest.is_nan() || largest > TOLERANCE {
        return Err(format!("the result differs from the host's by up to {largest} degrees"));
    }
    println!("agrees with the host: the largest difference is {largest:.1e} degrees");
    Ok(())
}

/// Writes a PNG that goes from black through red and yellow to white.
pub fn draw(field: &[f32], path: &Path) -> Result<(), Box<dyn Error>> {
    let colour = |heat: &f32| [0.0, 1.0, 2.0].map(|from| (255.0 * (3.0 * heat / HOT - from)) as u8);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, NX, NY);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&field.iter().flat_map(colour).collect::<Vec<_>>())?;
    std::fs::write(path, file)
        .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}
