//! Labels and measures of connected regions, checked against a flood fill.

use oclet::array::*;
use oclet::{Queue, Result, filter};
use serde_json::json;

use crate::commands::bench::noise::{Checked, noise, noise_at};
use crate::commands::bench::suite::{Case, Measured, Size};
use crate::commands::bench::timing::Timing;

/// Squares or cubes with a side of `cell`, of which the share `density` is set.
#[derive(Clone)]
struct Mask {
    shape: Vec<usize>,
    cell: usize,
    density: f64,
}

pub fn cases(size: Size) -> Vec<Case> {
    let (side, edge) = size.pick((70, 18), (4096, 256), (8192, 512));
    let picture = |cell, density| Mask { shape: vec![side; 2], cell, density };
    let case = |kind, name, mask: Mask, run: fn(&Queue, &Mask) -> Result<Measured>| {
        let Mask { shape, cell, density } = &mask;
        let parameters = json!({
            "kind": kind, "shape": shape, "type": "float32", "cell": cell, "density": density,
        });
        Case::new(format!("{kind}_{name}_{}d", shape.len()), parameters, move |q| run(q, &mask))
    };
    vec![
        case("label", "noise", picture(1, 0.5), label),
        // Just above this density, one region winds through the whole picture.
        case("label", "maze", picture(1, 0.6), label),
        case("label", "blobs", picture(13, 0.4), label),
        case("label", "blobs", Mask { shape: vec![edge; 3], cell: 5, density: 0.25 }, label),
        case("regions", "blobs", picture(13, 0.4), regions),
    ]
}

impl Mask {
    /// How far apart in row-major order the neighbours along each axis are, the last axis first.
    fn strides(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.shape.len()).map(|k| self.shape[0].pow(k as u32))
    }

    fn elements(&self) -> Vec<bool> {
        let is_set = |place: usize| {
            let within = |stride| place / stride % self.shape[0] % self.cell * stride;
            let corner = place - self.strides().map(within).sum::<usize>();
            noise_at::<f32>(0, corner) < self.density * f64::from(f32::LEVELS)
        };
        (0..self.shape.iter().product()).map(is_set).collect()
    }

    /// The labels with a connectivity of 1, and their count.
    fn flood(&self, elements: &[bool]) -> (Vec<u32>, usize) {
        let (mut labels, mut count, mut stack) = (vec![0; elements.len()], 0, Vec::new());
        for seed in 0..elements.len() {
            if elements[seed] && labels[seed] == 0 {
                count += 1;
                stack.push(seed);
            }
            while let Some(place) = stack.pop() {
                if !elements[place] || labels[place] != 0 {
                    continue;
                }
                labels[place] = count;
                for stride in self.strides() {
                    let index = place / stride % self.shape[0];
                    stack.extend((index > 0).then(|| place - stride));
                    stack.extend((index + 1 < self.shape[0]).then(|| place + stride));
                }
            }
        }
        (labels, count as usize)
    }
}

fn label(queue: &Queue, mask: &Mask) -> Result<Measured> {
    let elements = mask.elements();
    let on_device = Array::from_slice(queue, &mask.shape, &elements)?;
    let timing = Timing::of(queue, || filter::label(queue, &on_device, 1).map(drop))?;
    let (labels, count) = filter::label(queue, &on_device, 1)?;
    let verified = (labels.to_vec(queue)?, count) == mask.flood(&elements);
    Ok(Measured { timing, bytes: Some(elements.len() * (1 + size_of::<u32>())), verified })
}

fn regions(queue: &Queue, mask: &Mask) -> Result<Measured> {
    let (host, count) = mask.flood(&mask.elements());
    let labels = Array::from_slice(queue, &mask.shape, &host)?;
    let values = noise::<f32>(queue, 1, &mask.shape)?;
    let job = || filter::regions(queue, &labels, count, &values);
    let timing = Timing::of(queue, || job().map(drop))?;

    // The size, the sum, the sum of the rows, and the last row.
    let mut expected = vec![[0.0; 4]; count + 1];
    for (place, &label) in host.iter().enumerate() {
        let ([size, sum, rows, _], row) =
            (expected[label as usize], (place / mask.shape[1]) as f64);
        expected[label as usize] = [size + 1.0, sum + noise_at::<f32>(1, place), rows + row, row];
    }
    let found = job()?;
    let (sizes, sums) = (found.sizes().to_vec(queue)?, found.sums().to_vec(queue)?);
    let (centroids, boxes) =
        (found.centroids().to_vec(queue)?, found.bounding_boxes().to_vec(queue)?);
    let is_close = |got: f32, wanted: f64| (f64::from(got) - wanted).abs() <= 1e-5 * wanted;
    let verified = expected[1..].iter().enumerate().all(|(k, &[size, sum, rows, last])| {
        (f64::from(sizes[k]), f64::from(boxes[4 * k + 1])) == (size, last + 1.0)
            && is_close(sums[k], sum)
            && is_close(centroids[2 * k], rows / size)
    });
    Ok(Measured { timing, bytes: Some(host.len() * 2 * size_of::<f32>()), verified })
}
